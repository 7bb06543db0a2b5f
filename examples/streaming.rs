//! The items of a list as they arrive, then one value as it is written. It uses a real model.

use std::time::Instant;

use futures_util::StreamExt;
use repair_core::{Event, Repairable};
use repair_examples::{Outcome, exit, extractor};

#[derive(Debug, serde::Serialize, serde::Deserialize, Repairable)]
struct Person {
    #[repair(grounded)]
    name: String,
    #[range(0, 120)]
    age: u8,
}

async fn run() -> Outcome {
    let (extractor, start) = (extractor().await?, Instant::now());
    let sample = [("Ann", 7), ("Bo", 52)].map(|(name, age)| Person { name: name.into(), age });
    let people = extractor
        .extract_items("Mira is 34, Tomas is 61, Ines is 19 and Kofi is 45.")
        .instructions("List every person.");
    let mut people = people.example("Ann is 7 and Bo is 52.", &sample);
    while let Some(person) = people.next().await {
        println!("{:>5.1} s  {:?}", start.elapsed().as_secs_f32(), person?);
    }

    let mut events = extractor.extract::<Person>("Mira Voss is 34.").events();
    while let Some(event) = events.next().await {
        match event? {
            Event::Started { attempt, .. } => println!("\nattempt {attempt}"),
            Event::Partial(partial) => println!("  so far: {partial}"),
            Event::Failed(attempt) => {
                attempt.issues().into_iter().flatten().for_each(|issue| println!("  issue: {issue}"))
            }
            Event::Done(done) => println!("  valid: {:?}", done.value),
            _ => {}
        }
    }
    Ok(())
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    exit(run().await)
}
