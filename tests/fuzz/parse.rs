//! No reply panics; an accepted value passes its rules and reads back unchanged; valid JSON means what serde_json says.
//!
//!     cargo fuzz run --fuzz-dir tests/fuzz --sanitizer none parse

#![no_main]

#[path = "../src/types.rs"]
mod types;

use repair_core::{Repairable, parse, validate};
use serde::Serialize;
use serde_json::Value;

use self::types::*;

fn holds<T: Repairable + Serialize>(reply: &str) {
    match parse::<T>(reply) {
        Ok(parsed) => {
            validate(&parsed.value).unwrap();
            let json = serde_json::to_string(&parsed.value).unwrap();
            let again = parse::<T>(&json).unwrap();
            assert_eq!((serde_json::to_string(&again.value).unwrap(), again.fixes), (json, vec![]));
        }
        Err(issues) => assert!(!issues.to_string().is_empty()),
    }
}

libfuzzer_sys::fuzz_target!(|reply: &str| {
    let types = [
        holds::<Contact>,
        holds::<Contacts>,
        holds::<Order>,
        holds::<Ticket>,
        holds::<Priority>,
        holds::<Note>,
        holds::<Action>,
        holds::<Outline>,
        holds::<Scores>,
    ];
    types.iter().for_each(|holds| holds(reply));
    if let (Ok(ours), Ok(theirs)) = (parse::<Value>(reply), reply.parse::<Value>()) {
        assert_eq!(ours.value, theirs);
    }
});
