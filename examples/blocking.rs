//! Drives `RepairLoop` with a blocking HTTP client and no async runtime.
//!
//!     cargo run --example blocking -- http://127.0.0.1:8080/v1 default

use repair_core::client::{ClientErrorKind, Finish};
use repair_core::{ClientError, Parser, RepairLoop, Repairable, Reply, Request};
use repair_examples::{Outcome, exit, show};
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize, Repairable)]
struct Person {
    name: String,
    #[range(0, 120)]
    age: u8,
}

#[derive(Deserialize)]
struct Completion {
    choices: [Choice; 1],
}

#[derive(Deserialize)]
struct Choice {
    message: Said,
    finish_reason: String,
}

#[derive(Deserialize)]
struct Said {
    content: String,
}

fn complete(url: &str, model: &str, request: &Request) -> Result<Reply, ClientError> {
    let turns = request.messages().iter().map(|turn| json!({"role": turn.role(), "content": turn.text()}));
    let messages: Vec<_> = [json!({"role": "system", "content": request.system()})].into_iter().chain(turns).collect();
    let body = json!({"model": model, "messages": messages, "max_tokens": request.max_output_tokens()});
    let response = ureq::post(format!("{url}/chat/completions")).send_json(body);
    let Completion { choices: [choice] } =
        response.and_then(|mut it| it.body_mut().read_json()).map_err(|error| match error {
            ureq::Error::StatusCode(status) => ClientError::from_status(status, "the server refused"),
            other => ClientError::new(ClientErrorKind::Unavailable, other),
        })?;
    let finish = if choice.finish_reason == "length" { Finish::Length } else { Finish::Complete };
    Ok(Reply::text(choice.message.content).with_finish(finish))
}

fn run() -> Outcome {
    let [_, url, model] =
        <[String; 3]>::try_from(Vec::from_iter(std::env::args())).map_err(|_| "usage: blocking URL MODEL")?;
    let mut repair = RepairLoop::new(Parser::<Person>::new(), "Mira Voss is 34.").max_output_tokens(100);
    let done = loop {
        match complete(&url, &model, &repair.request()?).map(|reply| repair.reply(reply)) {
            Ok(Some(done)) => break done,
            Ok(None) => {}
            Err(error) => std::thread::sleep(repair.failure(error)),
        }
    };
    show(&done.report);
    println!("{} is {}", done.value.name, done.value.age);
    Ok(())
}

fn main() -> std::process::ExitCode {
    exit(run())
}
