//! Workflows of version 1, which an earlier release may have left on the server.

use repair_core::FailureScope;
use serde_json::{Value, json};

/// The task in today's form. One of a later version stays as it is.
pub(super) fn upgraded(mut task: Value) -> Value {
    if task["version"] != 1 {
        return task;
    }
    let job = task["job"].take();
    let settings = &job["settings"];
    let locale = &job["schema"]["locale"];
    let spec = json!({
        "instructions": settings["instructions"],
        "chunked": settings["chunk_bytes"],
        "votes": settings["votes"],
        "temperature": settings["temperature"],
        "max_attempts": settings["max_attempts"],
        "max_output_tokens": settings["max_output_tokens"],
        "token_budget": settings["token_budget"],
        "timeout": settings["timeout"].as_u64().map(std::time::Duration::from_secs),
        "decimal_mark": locale["decimal_mark"],
        "day_order": (["day_first", "month_first"].into_iter().find(|order| locale[order] == true)),
        "log_probabilities": true,
    });
    let content = &task["content"];
    let document = match content.get("text") {
        Some(text) => json!({"text": text["text"], "warnings": Vec::from_iter(text["warning"].get("message"))}),
        None => json!({"media": [content["file"]]}),
    };
    let order = json!({"schema": job["schema"]["text"], "spec": spec, "profile": job["profile"]});
    json!({"version": 2, "order": order, "id": task["id"], "document": document})
}

/// What a result of version 1 has under `omen`.
pub(super) fn omen(scope: Option<FailureScope>) -> &'static str {
    match scope {
        Some(FailureScope::Outage) => "outage",
        Some(FailureScope::Account) => "refusal",
        Some(FailureScope::Setup) => "mistake",
        _ => "nothing",
    }
}
