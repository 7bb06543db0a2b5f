//! An agent whose next step is a tagged enum: every action is one variant, and only a faulty argument is asked for
//! again. The model is scripted, so that this runs anywhere.

use repair_core::client::Message;
use repair_core::testing::Scripted;
use repair_core::{Extractor, Repairable};
use repair_examples::{Outcome, exit, show};
use serde::{Deserialize, Serialize};

const MOST_STEPS: usize = 5;

/// The next thing to do.
#[derive(Debug, Serialize, Deserialize, Repairable)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Step {
    /// Finds out where an order is.
    LookUp {
        #[pattern("^[A-Z]-[0-9]+$")]
        order: String,
    },
    /// Ends the task with words for the customer.
    Answer {
        #[non_blank]
        text: String,
    },
}

async fn run() -> Outcome {
    let model = Scripted::new([
        r#"{"action": "look_up", "order": "a1042"}"#,
        r#"{"order": "A-1042"}"#,
        r#"{"action": "answer", "text": "Your order left on Monday."}"#,
    ]);
    let extractor = Extractor::new(model).instructions("Help the customer, one step at a time.");
    let mut talk = vec![Message::user("Where is my order A-1042?")];
    for _ in 0..MOST_STEPS {
        let step = extractor.extract::<Step>(talk.clone()).with_report().await?;
        show(&step.report);
        talk.push(Message::assistant(serde_json::to_string(&step.value)?));
        match step.value {
            Step::LookUp { order } => talk.push(Message::user(format!("{order} was shipped on Monday."))),
            Step::Answer { text } => {
                println!("{text}");
                return Ok(());
            }
        }
    }
    Err("the agent did not finish".into())
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    exit(run().await)
}
