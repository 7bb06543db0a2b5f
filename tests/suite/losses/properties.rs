//! `ROUNDS=250000` runs each property for a million cases or more.

use std::sync::Mutex;

use fastrand::Rng;
use futures_util::{StreamExt, stream};
use repair_core::client::{Chunk, ReplyStream, from_fn};
use repair_core::{Client, ClientError, Extractor, Path, Reply, Request, async_trait, parse, validate};
use serde_json::{Value, json};

use super::damage::Damager;
use super::family::{Flattened, Member, Nested, Party, Sparse, Stop};

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("ROUNDS").map_or(500, |rounds| rounds.parse().unwrap())
}

/// A valid value, and a damaged reply that means it.
fn case<T: Member>(rng: &mut Rng) -> (T, String) {
    let truth = T::random(rng);
    let draft = json!(T::random(rng));
    let reply = Damager::new(rng).reply(&json!(truth), &draft);
    (truth, reply)
}

/// Shows the first few cases that break a property.
#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults[..faults.len().min(8)].join("\n\n"));
}

#[test]
fn a_damaged_reply_gives_its_value_or_an_issue() {
    fn holds<T: Member>(faults: &mut Vec<String>) {
        let mut accepted = 0;
        for seed in seeds() {
            let (truth, reply) = case::<T>(&mut Rng::with_seed(seed));
            match parse::<T>(&reply) {
                Ok(parsed) if parsed.value != truth => faults.push(format!("{reply}\n{:?}\n{truth:?}", parsed.value)),
                outcome => accepted += u64::from(outcome.is_ok()),
            }
        }
        assert!(accepted > seeds().end / 2, "refusing all is no proof: {accepted}");
    }
    let mut faults = Vec::new();
    for holds in [holds::<Sparse>, holds::<Nested>, holds::<Flattened>, holds::<Vec<Party>>, holds::<Vec<String>>] {
        holds(&mut faults);
    }
    assert_none(&faults);
}

/// Puts another value in one place, so that a rule may break.
fn falsify(value: &mut Value, rng: &mut Rng) {
    let children: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    match rng.choice(children) {
        Some(child) if rng.u8(..8) > 0 => falsify(child, rng),
        _ => *value = rng.choice([json!(0), json!(200), json!(999_999), json!(["x", 99_999]), json!(null)]).unwrap(),
    }
}

#[test]
fn what_is_accepted_passes_its_rules() {
    fn holds<T: Member>(faults: &mut Vec<String>) {
        let mut accepted = 0;
        for seed in seeds() {
            let rng = &mut Rng::with_seed(seed);
            let mut value = json!(T::random(rng));
            falsify(&mut value, rng);
            let reply = Damager::new(rng).reply(&value, &Value::Null);
            let Ok(parsed) = parse::<T>(&reply) else { continue };
            accepted += 1;
            faults.extend(validate(&parsed.value).err().map(|issues| format!("{reply}\n{issues}")));
        }
        assert!(accepted > seeds().end / 20, "{accepted}");
    }
    let mut faults = Vec::new();
    for holds in [holds::<Sparse>, holds::<Nested>, holds::<Flattened>, holds::<Vec<Party>>] {
        holds(&mut faults);
    }
    assert_none(&faults);
}

/// The true value of each key that a request asks for, or the whole truth.
fn true_answer(request: &Request, truth: &Value) -> Value {
    let schema = request.schema().to_value();
    if !request.messages().iter().any(|message| message.text().contains("Give only these values")) {
        return truth.clone();
    }
    let keys = schema["properties"].as_object().unwrap().keys();
    keys.map(|key| (key.clone(), truth.pointer(&Path::from(key.as_str()).pointer()).cloned())).collect()
}

#[tokio::test]
async fn a_truthful_model_ends_with_the_truth() {
    async fn holds<T: Member>(faults: &mut Vec<String>) {
        let mut repaired = 0;
        for seed in seeds() {
            let rng = &mut Rng::with_seed(seed);
            let truth = T::random(rng);
            let true_json = json!(truth);
            let mut first = true_json.clone();
            // Only a fault that a rule can see is the loop's to mend.
            let numbers = ["/age_years", "/owner_card/age_years", "/stop_list/0/distance_metres", "/1/staff_size"];
            for pointer in numbers.into_iter().chain(["/other_party/staff_size"]) {
                if let Some(number) = first.pointer_mut(pointer).filter(|number| number.is_number()) {
                    *number = json!(999_999);
                }
            }
            let first = Damager::new(rng).reply(&first, &json!(T::random(&mut Rng::with_seed(!seed))));
            let opening = first.clone();
            let model = from_fn(move |request| {
                let text = if request.attempt() == 1 {
                    opening.clone()
                } else {
                    true_answer(&request, &true_json).to_string()
                };
                std::future::ready(Ok(Reply::text(text)))
            });
            match Extractor::new(model).extract::<T>("text").with_report().await {
                Ok(done) if done.value == truth => repaired += u64::from(done.report.attempts().len() > 1),
                other => faults.push(format!("{first}\n{:?}\n{truth:?}", other.map(|done| done.value))),
            }
        }
        assert!(repaired > seeds().end / 4, "{repaired}");
    }
    let mut faults = Vec::new();
    holds::<Sparse>(&mut faults).await;
    holds::<Nested>(&mut faults).await;
    holds::<Flattened>(&mut faults).await;
    holds::<Vec<Party>>(&mut faults).await;
    assert_none(&faults);
}

/// Gives one reply, in pieces.
struct Pieces(Mutex<Vec<String>>);

#[async_trait]
impl Client for Pieces {
    async fn complete(&self, _: &Request) -> Result<Reply, ClientError> {
        Err(ClientError::from_status(400, "only streams"))
    }

    async fn stream(&self, _: &Request) -> Result<ReplyStream, ClientError> {
        let pieces = std::mem::take(&mut *self.0.lock().unwrap());
        let done = Chunk::Done(Reply::text(pieces.concat()));
        Ok(Box::pin(stream::iter(pieces.into_iter().map(Chunk::Text).chain([done]).map(Ok))))
    }
}

async fn streamed<T: Member>(pieces: Vec<&str>) -> Vec<Option<T>> {
    let client = Pieces(Mutex::new(pieces.into_iter().map(str::to_owned).collect()));
    Extractor::new(client).max_attempts(1).extract_items::<T>("text").map(Result::ok).collect().await
}

#[tokio::test]
async fn a_stream_and_parse_agree_however_the_text_is_cut() {
    async fn holds<T: Member>(faults: &mut Vec<String>) {
        for seed in seeds() {
            let rng = &mut Rng::with_seed(seed);
            let truth = json!(Vec::<T>::random(rng));
            let draft = json!(Vec::<T>::random(rng));
            let reply = Damager::new(rng).reply(&truth, &draft);
            let size = rng.u8(1..30);
            let in_pieces = streamed::<T>(reply.split_inclusive(|_| rng.u8(..size) == 0).collect()).await;
            let at_once = streamed::<T>(vec![&reply]).await;
            let is_alike = in_pieces == at_once;
            let parsed = parse::<Vec<T>>(&reply).ok().map(|parsed| parsed.value);
            if !is_alike || in_pieces.into_iter().collect::<Option<Vec<_>>>() != parsed {
                faults.push(format!("{reply}\n{at_once:?}\n{parsed:?}"));
            }
        }
    }
    let mut faults = Vec::new();
    holds::<Stop>(&mut faults).await;
    holds::<Sparse>(&mut faults).await;
    holds::<Party>(&mut faults).await;
    holds::<String>(&mut faults).await;
    assert_none(&faults);
}
