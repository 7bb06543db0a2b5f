//! Whatever replies and failures come, the loop ends within its caps, gives no invalid value and loses no token.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use repair_core::client::{Capabilities, ClientErrorKind, Finish, ToolCall, from_fn};
use repair_core::{ClientError, Dialect, Extractor, Feedback, Mode, Parser, RepairLoop, Reply, Request, validate};

use crate::support::*;

const MODES: [Mode; 4] = [Mode::Text, Mode::Json, Mode::Schema, Mode::Tool];
const FEEDBACK: [Feedback; 4] = [Feedback::Auto, Feedback::List, Feedback::Inline, Feedback::Fields];

fn answer(rng: &mut Rng) -> Result<Reply, ClientError> {
    let texts = [
        GOOD,
        BAD,
        BAD,
        &aged(rng.u32(..300)),
        r#"{"age": 7}"#,
        r#"{"no_answer": "none"}"#,
        "",
        "No.",
        r#"{"name": "Mi"#,
    ];
    let (text, tokens) = (texts[rng.usize(..texts.len())], rng.u64(1..100));
    Ok(match rng.u8(..20) {
        0 => return Err(ClientError::from_status([401, 408, 429, 500][rng.usize(..4)], "failed")),
        1 | 2 => {
            return Err(ClientError::from_status(429, "wait").with_retry_after(Duration::from_secs(rng.u64(..150))));
        }
        3 => return Err(ClientError::new(ClientErrorKind::UnsupportedMode, "no")),
        4 | 5 => costing(text, tokens).with_finish(Finish::Length),
        6 => {
            costing(text, tokens).with_finish([Finish::Refused, Finish::ContextFull, Finish::Malformed][rng.usize(..3)])
        }
        7 | 8 => costing("", tokens).with_tool_call(ToolCall::new("call", "Person", text)),
        _ => costing(text, tokens),
    })
}

#[tokio::test(start_paused = true)]
async fn any_sequence_ends_within_the_caps_and_accounts_for_every_token() {
    let mut endings = BTreeSet::new();
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let (attempts, retries, votes, clients) =
            (rng.u32(1..6), rng.u32(..3), [1, 1, 3][rng.usize(..3)], rng.u32(1..3));
        let budget = if rng.u8(..4) == 0 { rng.u64(..200) } else { u64::MAX };
        let state = Arc::new(Mutex::new((rng.fork(), 0, 0, 0)));
        let client = || {
            let state = Arc::clone(&state);
            let client = from_fn(move |request: Request| {
                let (rng, calls, replies, tokens) = &mut *state.lock().unwrap();
                assert!(
                    *tokens < budget && request.messages().iter().all(|turn| !turn.content().is_empty()),
                    "seed {seed}"
                );
                assert!(turns(&request).len() < 500, "seed {seed}");
                let answer = answer(rng);
                (*calls, *replies) = (*calls + 1, *replies + u32::from(answer.is_ok()));
                *tokens += answer.as_ref().map_or(0, |reply| reply.usage().unwrap().total_tokens());
                std::future::ready(answer)
            });
            client.with_capabilities(Capabilities::structured(Dialect::OpenAi))
        };
        let extractor = (1..clients).fold(Extractor::new(client()), |extractor, _| extractor.escalate_to(client()));
        let call = extractor.extract::<Person>(TEXT).max_attempts(attempts).transport_retries(retries).votes(votes);
        let call = call.token_budget(budget).mode(MODES[rng.usize(..4)]).feedback(FEEDBACK[rng.usize(..4)]).id("id");
        let result = if rng.bool() { call.may_decline() } else { call }.with_report().await;

        let report = result.as_ref().map_or_else(|error| error.report(), |done| &done.report);
        let (_, calls, replies, tokens) = *state.lock().unwrap();
        let loops = votes * clients;
        assert!(replies <= attempts * loops && calls <= (attempts * (retries + 1) + 3) * loops, "seed {seed}");
        assert_eq!((report.attempts().len() as u32, report.usage().total_tokens()), (replies, tokens), "seed {seed}");
        result.iter().for_each(|done| assert_eq!(validate(&done.value), Ok(()), "seed {seed}"));
        endings.insert(result.map_or_else(|error| error.kind().as_str(), |_| "valid"));
    }
    let all = [
        "budget",
        "declined",
        "empty",
        "exhausted",
        "low_confidence",
        "refused",
        "stalled",
        "timeout",
        "transport",
        "truncated",
        "valid",
    ];
    assert_eq!(endings, all.into());
}

#[test]
fn the_same_replies_give_the_same_requests_and_waits() {
    let play = |seed| {
        let (mut rng, mut steps) = (Rng::with_seed(seed), Vec::new());
        let mut repair = RepairLoop::new(Parser::<Person>::new(), TEXT).mode(MODES[rng.usize(..4)]).max_attempts(6);
        while let Ok(request) = repair.request() {
            steps.push((
                request,
                answer(&mut rng).map(|reply| repair.reply(reply).is_some()).map_err(|error| repair.failure(error)),
            ));
        }
        steps
    };
    (0..300).for_each(|seed| assert_eq!(play(seed), play(seed)));
}
