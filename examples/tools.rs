//! An agent loop of your own: tool calls are validated, a risky one needs a person's approval, and a call that is sent
//! twice is paid once. The model's calls are scripted; answer the question on standard input.

use std::collections::HashMap;

use repair_core::client::{ToolCall, ToolResult};
use repair_core::{Dialect, Parser, Repairable, Tool};
use repair_examples::Outcome;

const NEEDS_APPROVAL_ABOVE: u32 = 100;

/// Pays an order back.
#[derive(serde::Deserialize, Repairable)]
struct Refund {
    #[pattern("^A-[0-9]+$")]
    order: String,
    #[range(1, 500)]
    euros: u32,
}

/// Stands for a payment service, which acts once for each idempotency key.
#[derive(Default)]
struct Payments(HashMap<String, String>);

impl Payments {
    fn refund(&mut self, key: &str, refund: &Refund) -> &str {
        self.0.entry(key.into()).or_insert_with(|| {
            println!("  paying {} euros for {}", refund.euros, refund.order);
            format!("Refunded {} euros.", refund.euros)
        })
    }
}

fn is_approved(refund: &Refund) -> bool {
    println!("  refund {} euros for {}? [y/N]", refund.euros, refund.order);
    std::io::stdin().lines().next().is_some_and(|line| line.is_ok_and(|line| line.trim() == "y"))
}

fn main() -> Outcome {
    let (tool, mut payments) = (Tool::new(Parser::<Refund>::new(), Dialect::OpenAi), Payments::default());
    println!("tool {}: {}", tool.definition().name(), tool.definition());
    let calls = [
        ("call_1", r#"{"order": "1042", "euros": 4000}"#),
        ("call_2", r#"{"order": "A-1042", "euros": 40}"#),
        ("call_2", r#"{"order": "A-1042", "euros": 40}"#),
        ("call_3", r#"{"order": "A-1043", "euros": 400}"#),
    ];
    for call in calls.map(|(id, arguments)| ToolCall::new(id, "Refund", arguments)) {
        println!("\n{}: {}", call.id, call.arguments);
        let result = match tool.arguments(&call) {
            Err(result) => result,
            Ok(refund) if refund.euros > NEEDS_APPROVAL_ABOVE && !is_approved(&refund) => {
                ToolResult::error(&call, "A person did not approve this refund. Do not try again.")
            }
            Ok(refund) => ToolResult::ok(&call, payments.refund(&call.id, &refund)),
        };
        println!("  to the model: {}", result.text.replace('\n', "\n    "));
    }
    Ok(())
}
