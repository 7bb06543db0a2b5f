//! A model's answer in each provider's wire format, whole and streamed.

use repair_core::Client;
use repair_core::client::{Anthropic, Gemini, OpenAi};
use serde_json::{Value, json};

use crate::server::Canned;

pub const KEY: &str = "sk-test-0123456789abcdef";
pub const INPUT_TOKENS: u64 = 70;
pub const OUTPUT_TOKENS: u64 = 30;
/// The characters in a piece of a stream, which is also a token.
pub const PIECE: usize = 7;
pub const TOKEN_CHANCE: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Wire {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}

#[derive(Clone, Copy, Debug)]
pub enum Answer<'a> {
    Text(&'a str),
    /// Text after reasoning that the provider has signed.
    Reasoned(&'a str),
    /// Text with token probabilities, where the provider has them. Each token's alternative is `null`.
    Scored(&'a str),
    Cut(&'a str),
    Refused(&'a str),
    /// A tool call with these arguments.
    Call(&'a str),
    RateLimited,
}

impl Answer<'_> {
    fn payload(&self) -> &str {
        match self {
            Self::Text(text)
            | Self::Reasoned(text)
            | Self::Scored(text)
            | Self::Cut(text)
            | Self::Refused(text)
            | Self::Call(text) => text,
            Self::RateLimited => "",
        }
    }

    fn pieces(&self) -> Vec<String> {
        self.payload().chars().collect::<Vec<_>>().chunks(PIECE).map(String::from_iter).collect()
    }

    /// Some of its pieces as OpenAI's two APIs give tokens.
    fn tokens(&self, pieces: &[String]) -> Value {
        if !matches!(self, Self::Scored(_)) {
            return json!([]);
        }
        let token = |text: &str, chance: f64| json!({"token": text, "bytes": text.as_bytes(), "logprob": chance.ln()});
        let with_alternatives = |piece: &String| {
            let mut chosen = token(piece, TOKEN_CHANCE);
            chosen["top_logprobs"] = json!([chosen, token("null", 1.0 - TOKEN_CHANCE)]);
            chosen
        };
        pieces.iter().map(with_alternatives).collect()
    }
}

impl Wire {
    pub const ALL: [Self; 4] = [Self::Chat, Self::Responses, Self::Anthropic, Self::Gemini];

    pub fn client(self, url: &str) -> Box<dyn Client> {
        match self {
            Self::Chat => Box::new(OpenAi::new(format!("{url}/v1"), "m").api_key(KEY)),
            Self::Responses => Box::new(OpenAi::new(format!("{url}/v1"), "m").api_key(KEY).responses_api()),
            Self::Anthropic => Box::new(Anthropic::new(url, "m").api_key(KEY)),
            Self::Gemini => Box::new(Gemini::new(url, "m").api_key(KEY)),
        }
    }

    pub fn respond(self, answer: Answer<'_>, streams: bool) -> Canned {
        match answer {
            Answer::RateLimited => self.rate_limited(),
            _ if !streams => Canned::json(200, &self.whole(answer)),
            _ => {
                let line = |event: &Value| match event["type"].as_str() {
                    Some(name) => format!("event: {name}\ndata: {event}\n\n"),
                    None => format!("data: {event}\n\n"),
                };
                let events: String = self.events(answer).iter().map(line).collect();
                let end = if self == Self::Chat { "data: [DONE]\n\n" } else { "" };
                Canned::new(200, "text/event-stream", format!(": waiting\n\n{events}{end}"))
            }
        }
    }

    fn rate_limited(self) -> Canned {
        let body = match self {
            Self::Chat | Self::Responses => json!({"error": {"message": "slow down", "code": "rate_limit_exceeded"}}),
            Self::Anthropic => json!({"type": "error", "error": {"type": "rate_limit_error", "message": "slow down"}}),
            Self::Gemini => {
                let error = json!({"code": 429, "message": "slow down", "details": [{"retryDelay": "0s"}]});
                return Canned::json(429, &json!({"error": error}));
            }
        };
        Canned::json(429, &body).header("retry-after", "0")
    }

    fn whole(self, answer: Answer<'_>) -> Value {
        match self {
            Self::Chat => chat(answer),
            Self::Responses => response(answer),
            Self::Anthropic => message(answer),
            Self::Gemini => generated(answer),
        }
    }

    fn events(self, answer: Answer<'_>) -> Vec<Value> {
        match self {
            Self::Chat => chat_events(answer),
            Self::Responses => response_events(answer),
            Self::Anthropic => message_events(answer),
            Self::Gemini => generated_events(answer),
        }
    }
}

fn arguments(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn chat(answer: Answer<'_>) -> Value {
    let (mut message, finish) = match answer {
        Answer::Cut(text) => (json!({"content": text}), "length"),
        Answer::Refused(words) => (json!({"content": null, "refusal": words}), "stop"),
        Answer::Reasoned(text) => (json!({"content": text, "reasoning_content": "hm"}), "stop"),
        Answer::Call(text) => {
            let call = json!({"id": "call_7", "type": "function", "function": {"name": "Contact", "arguments": text}});
            (json!({"content": null, "tool_calls": [call]}), "tool_calls")
        }
        _ => (json!({"content": answer.payload()}), "stop"),
    };
    message["role"] = "assistant".into();
    let total = INPUT_TOKENS + OUTPUT_TOKENS;
    let tokens = matches!(answer, Answer::Scored(_)).then(|| json!({"content": answer.tokens(&answer.pieces())}));
    json!({
        "id": "c", "object": "chat.completion", "created": 1, "model": "m",
        "choices": [{"index": 0, "message": message, "finish_reason": finish, "logprobs": tokens}],
        "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, "total_tokens": total, "prompt_tokens_details": {"cached_tokens": 20}},
    })
}

fn chat_events(answer: Answer<'_>) -> Vec<Value> {
    let whole = chat(answer);
    let chunk = |choices: Value, usage: &Value| json!({"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": choices, "usage": usage});
    let step = |delta: Value, finish: &Value| {
        let tokens = delta["content"].as_str().map(|piece| json!({"content": answer.tokens(&[piece.into()])}));
        chunk(json!([{"index": 0, "delta": delta, "finish_reason": finish, "logprobs": tokens}]), &Value::Null)
    };
    let first = match answer {
        Answer::Call(_) => json!({"tool_calls": [{"index": 0, "id": "call_7", "function": {"name": "Contact"}}]}),
        Answer::Reasoned(_) => json!({"reasoning_content": "hm"}),
        _ => json!({"role": "assistant"}),
    };
    let deltas = answer.pieces().into_iter().map(|piece| match answer {
        Answer::Call(_) => json!({"tool_calls": [{"index": 0, "function": {"arguments": piece}}]}),
        Answer::Refused(_) => json!({"refusal": piece}),
        _ => json!({"content": piece}),
    });
    let last = [step(json!({}), &whole["choices"][0]["finish_reason"]), chunk(json!([]), &whole["usage"])];
    [first].into_iter().chain(deltas).map(|delta| step(delta, &Value::Null)).chain(last).collect()
}

fn response(answer: Answer<'_>) -> Value {
    let said =
        |part| json!({"type": "message", "id": "msg", "role": "assistant", "status": "completed", "content": [part]});
    let tokens = answer.tokens(&answer.pieces());
    let text = said(json!({"type": "output_text", "text": answer.payload(), "annotations": [], "logprobs": tokens}));
    let output = match answer {
        Answer::Refused(words) => json!([said(json!({"type": "refusal", "refusal": words}))]),
        Answer::Call(text) => {
            json!([{"type": "function_call", "call_id": "call_7", "name": "Contact", "arguments": text}])
        }
        Answer::Reasoned(_) => {
            json!([{"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "x"}, text])
        }
        _ => json!([text]),
    };
    let is_cut = matches!(answer, Answer::Cut(_));
    json!({
        "id": "r", "object": "response", "created_at": 1, "model": "m", "output": output,
        "status": if is_cut { "incomplete" } else { "completed" },
        "incomplete_details": is_cut.then(|| json!({"reason": "max_output_tokens"})),
        "parallel_tool_calls": false, "tool_choice": "auto", "tools": [],
        "usage": {
            "input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": 20, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 10},
        },
    })
}

fn response_events(answer: Answer<'_>) -> Vec<Value> {
    let whole = response(answer);
    let (kind, mut item) = match answer {
        Answer::Call(_) => ("function_call_arguments", whole["output"][0].clone()),
        Answer::Refused(_) => ("refusal", whole["output"][0].clone()),
        _ => ("output_text", response(Answer::Text(""))["output"][0].clone()),
    };
    item.get_mut("arguments").into_iter().for_each(|arguments| *arguments = "".into());
    let added = json!({"type": "response.output_item.added", "output_index": 0, "item": item});
    let deltas = answer.pieces().into_iter().map(|piece| {
        json!({"type": format!("response.{kind}.delta"), "item_id": "msg", "output_index": 0, "content_index": 0, "delta": piece, "logprobs": []})
    });
    let done = json!({"type": format!("response.{}", whole["status"].as_str().unwrap()), "response": whole});
    let mut events: Vec<_> = [added].into_iter().chain(deltas).chain([done]).collect();
    events.iter_mut().enumerate().for_each(|(index, event)| event["sequence_number"] = index.into());
    events
}

fn message(answer: Answer<'_>) -> Value {
    let text = json!({"type": "text", "text": answer.payload()});
    let (content, stop) = match answer {
        Answer::Cut(_) => (json!([text]), "max_tokens"),
        Answer::Refused(_) => (json!([]), "refusal"),
        Answer::Call(text) => {
            (json!([{"type": "tool_use", "id": "call_7", "name": "Contact", "input": arguments(text)}]), "tool_use")
        }
        Answer::Reasoned(_) => (json!([{"type": "thinking", "thinking": "hm", "signature": "x"}, text]), "end_turn"),
        _ => (json!([text]), "end_turn"),
    };
    json!({
        "id": "msg", "type": "message", "role": "assistant", "model": "m", "content": content, "stop_reason": stop,
        "stop_details": (stop == "refusal").then(|| json!({"type": "refusal", "explanation": answer.payload()})),
        "usage": {"input_tokens": INPUT_TOKENS - 20, "cache_read_input_tokens": 20, "output_tokens": OUTPUT_TOKENS},
    })
}

fn message_events(answer: Answer<'_>) -> Vec<Value> {
    let (whole, mut start) = (message(answer), message(Answer::Text("")));
    (start["content"], start["stop_reason"], start["usage"]["output_tokens"]) = (json!([]), Value::Null, 1.into());
    let mut events = vec![json!({"type": "message_start", "message": start})];
    for (index, block) in whole["content"].as_array().unwrap().iter().enumerate() {
        let mut empty = block.clone();
        let deltas: Vec<_> = match block["type"].as_str() {
            Some("text") => {
                empty["text"] = "".into();
                answer.pieces().iter().map(|piece| json!({"type": "text_delta", "text": piece})).collect()
            }
            Some("tool_use") => {
                empty["input"] = json!({});
                answer.pieces().iter().map(|piece| json!({"type": "input_json_delta", "partial_json": piece})).collect()
            }
            _ => vec![json!({"type": "thinking_delta", "thinking": "hm"})],
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": empty}));
        events
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let delta = json!({"stop_reason": whole["stop_reason"], "stop_details": whole["stop_details"]});
    events.push(json!({"type": "message_delta", "delta": delta, "usage": {"output_tokens": OUTPUT_TOKENS}}));
    events.push(json!({"type": "message_stop"}));
    events
}

fn generated(answer: Answer<'_>) -> Value {
    let said = |parts, finish| json!({"content": {"role": "model", "parts": parts}, "finishReason": finish});
    let mut candidate = match answer {
        Answer::Cut(text) => said(json!([{"text": text}]), "MAX_TOKENS"),
        Answer::Refused(words) => json!({"finishReason": "SAFETY", "finishMessage": words}),
        Answer::Call(text) => {
            said(json!([{"functionCall": {"id": "call_7", "name": "Contact", "args": arguments(text)}}]), "STOP")
        }
        Answer::Reasoned(text) => {
            said(json!([{"text": "hm", "thought": true}, {"text": text, "thoughtSignature": "eA=="}]), "STOP")
        }
        _ => said(json!([{"text": answer.payload()}]), "STOP"),
    };
    if let Answer::Scored(_) = answer {
        candidate["logprobsResult"] = gemini_tokens(&answer.pieces());
    }
    let usage = json!({"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS - 10, "thoughtsTokenCount": 10, "cachedContentTokenCount": 20});
    json!({"candidates": [candidate], "usageMetadata": usage})
}

fn gemini_tokens(pieces: &[String]) -> Value {
    let token = |text: &str, chance: f64| json!({"token": text, "logProbability": chance.ln()});
    let chosen: Vec<_> = pieces.iter().map(|piece| token(piece, TOKEN_CHANCE)).collect();
    let top: Vec<_> = chosen.iter().map(|it| json!({"candidates": [it, token("null", 1.0 - TOKEN_CHANCE)]})).collect();
    json!({"chosenCandidates": chosen, "topCandidates": top})
}

fn generated_events(answer: Answer<'_>) -> Vec<Value> {
    let last = match answer {
        Answer::Text(_) | Answer::Scored(_) => Answer::Text(""),
        Answer::Cut(_) => Answer::Cut(""),
        _ => return vec![generated(answer)],
    };
    let event = |piece: String| {
        let mut candidate = json!({"content": {"role": "model", "parts": [{"text": piece}]}});
        if let Answer::Scored(_) = answer {
            candidate["logprobsResult"] = gemini_tokens(&[piece]);
        }
        json!({"candidates": [candidate]})
    };
    answer.pieces().into_iter().map(event).chain([generated(last)]).collect()
}
