//! Each way that a call can go wrong, and its remedy. Time is paused.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use repair_core::client::{Capabilities, ClientErrorKind, Finish, Role, Usage, from_fn};
use repair_core::testing::Scripted;
use repair_core::{Client, ClientError, Dialect, ErrorKind, Extractor, Mode, Reply, Verdict};
use tokio::time::{Instant, advance};

use crate::support::*;

fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn cut() -> Reply {
    Reply::text(GOOD).with_finish(Finish::Length)
}

fn silent() -> impl Client {
    from_fn(|_| std::future::pending())
}

fn failing(errors: impl IntoIterator<Item = ClientError>) -> Scripted {
    errors.into_iter().fold(Scripted::default(), Scripted::then_fail)
}

async fn kind(extractor: &Extractor) -> Option<ErrorKind> {
    extractor.extract::<Person>(TEXT).await.err().map(|error| error.kind())
}

#[tokio::test(start_paused = true)]
async fn wrong_content_goes_back_with_the_input_and_only_the_latest_reply() {
    let (extractor, script) = scripted([aged(150), aged(140), aged(34)]);
    let done = extractor.extract::<Person>(TEXT).with_report().await.unwrap();
    assert_eq!((done.value, done.report.attempts().len()), (mira(), 3));
    let last = &script.requests()[2];
    assert_eq!(
        last.messages().iter().map(|turn| turn.role()).collect::<Vec<_>>(),
        [Role::User, Role::Assistant, Role::User]
    );
    assert!(turns(last).contains(TEXT) && turns(last).contains("age: expected an integer from 0 to 120, got 140"));
    assert!(!turns(last).contains("150") && !last.system().contains("140"));
}

#[tokio::test(start_paused = true)]
async fn the_cap_ends_in_an_error_that_holds_every_attempt_and_shows_no_text() {
    let replies = [150, 140, 130].map(|age| costing(&format!(r#"{{"name": "Secret", "age": {age}}}"#), 10));
    let (extractor, _) = with_script(replies.into_iter().fold(Scripted::default(), Scripted::then_reply));
    let error = extractor.extract::<Person>("Secret is old.").await.unwrap_err();
    assert_eq!((error.kind(), error.report().usage().total_tokens()), (ErrorKind::Exhausted, 30));
    assert!(error.report().attempts()[1].reply().content().contains("140"));
    assert_eq!(
        error.to_string(),
        "exhausted: no valid value after 3 attempts; the last reply had: age: expected an integer from 0 to 120"
    );
    assert!(!format!("{error:#?}").contains("Secret"));
}

#[tokio::test(start_paused = true)]
async fn a_cut_reply_is_not_read_and_gets_twice_the_room_up_to_the_ceiling() {
    let (extractor, script) = with_script((0..4).fold(Scripted::default(), |script, _| script.then_reply(cut())));
    let extractor = extractor.max_attempts(9).max_output_tokens(100).output_token_ceiling(300);
    assert_eq!(kind(&extractor).await, Some(ErrorKind::Truncated));
    let requests = script.requests();
    assert_eq!(
        requests.iter().map(|request| request.max_output_tokens().unwrap()).collect::<Vec<_>>(),
        [100, 200, 300]
    );
    assert!(requests.iter().all(|request| turns(request) == turns(&requests[0])));
}

#[tokio::test(start_paused = true)]
async fn an_unfinished_reply_that_fills_its_room_is_cut_whatever_the_server_says() {
    let fragment = &GOOD[..GOOD.len() / 2];
    for (text, used, rooms) in [(fragment, 100, &[100, 200][..]), (fragment, 60, &[100, 100]), (GOOD, 100, &[100])] {
        let first = Reply::text(text).with_usage(Usage::new(50, used));
        let (extractor, script) = with_script(Scripted::default().then_reply(first).then_reply(Reply::text(GOOD)));
        assert_eq!(kind(&extractor.max_output_tokens(100)).await, None);
        let asked: Vec<_> = script.requests().iter().map(|request| request.max_output_tokens().unwrap()).collect();
        assert_eq!(asked, rooms);
    }
}

#[tokio::test(start_paused = true)]
async fn a_cut_reply_that_ran_on_with_its_own_keys_is_told_to_keep_to_the_form() {
    let open = GOOD.trim_end_matches('}');
    let invented: String = (0..30).map(|number| format!(r#", "rating_{number}": 5"#)).collect();
    for (fragment, is_told) in [
        (format!(r#"{open}{invented}, "rating_"#), true),
        (format!(r#"Here it is: {open}, "note": "one", "more": "tw"#), true),
        (format!(r#"{open}, "ema"#), false),
        (open.to_owned(), false),
        ("Let me think about".to_owned(), false),
    ] {
        let first = Reply::text(&fragment).with_finish(Finish::Length);
        let (extractor, script) = with_script(Scripted::default().then_reply(first).then_reply(Reply::text(GOOD)));
        assert_eq!(kind(&extractor).await, None);
        let retry = format!("{:?}", turns(&script.requests()[1]));
        assert_eq!(retry.contains("only the keys of the form"), is_told, "{fragment}");
        assert!(!retry.contains("rating_"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_full_context_and_a_refusal_end_the_call_at_once() {
    for (finish, wanted) in [(Finish::ContextFull, ErrorKind::Truncated), (Finish::Refused, ErrorKind::Refused)] {
        let (extractor, script) =
            with_script(Scripted::default().then_reply(Reply::text("Not allowed.").with_finish(finish)));
        let error = extractor.extract::<Person>(TEXT).await.unwrap_err();
        assert_eq!((error.kind(), script.requests().len()), (wanted, 1));
        assert_eq!(error.reason() == "Not allowed.", finish == Finish::Refused);
    }
}

#[tokio::test(start_paused = true)]
async fn an_empty_reply_is_asked_again_and_never_replayed() {
    let (extractor, script) = scripted([" \n", GOOD, "", "", ""]);
    assert_eq!(kind(&extractor).await, None);
    assert_eq!(kind(&extractor.max_attempts(9)).await, Some(ErrorKind::Empty));
    assert!(script.requests().iter().flat_map(|request| request.messages()).all(|turn| turn.role() == Role::User));
}

#[tokio::test(start_paused = true)]
async fn a_repeated_answer_changes_the_tactic_once_and_then_stalls() {
    let respaced = "```json\n{\"age\":150,\"name\":\"Mira\"}\n```".to_owned();
    for replies in [vec![aged(150), respaced, aged(150)], vec![aged(150), aged(140), aged(150), aged(140)]] {
        let (extractor, script) = scripted(&replies);
        assert_eq!(kind(&extractor.max_attempts(9)).await, Some(ErrorKind::Stalled));
        let requests = script.requests();
        let fresh = turns(requests.last().unwrap());
        assert_eq!(requests.len(), replies.len());
        assert!(fresh.contains("from 0 to 120") && !fresh.contains("150") && !fresh.contains("140"), "{fresh}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_outage_is_retried_with_backoff_and_is_no_attempt() {
    let outage = || ClientError::from_status(503, "overloaded");
    let (extractor, script) = with_script(failing([outage(), outage()]).then_reply(Reply::text(GOOD)));
    let start = Instant::now();
    let report = extractor.extract::<Person>(TEXT).max_attempts(1).with_report().await.unwrap().report;
    assert_eq!((report.attempts().len(), report.transport_retries()), (1, 2));
    assert!((1125..=1502).contains(&start.elapsed().as_millis()), "0.5 s and 1 s, less up to a quarter");
    assert!(script.requests().windows(2).all(|pair| pair[0] == pair[1]));

    let (extractor, script) = with_script(failing(vec![outage(); 9]));
    assert_eq!((kind(&extractor).await, script.requests().len()), (Some(ErrorKind::Transport), 3));
}

#[tokio::test(start_paused = true)]
async fn the_servers_wait_is_honoured() {
    let limited = ClientError::from_status(429, "slow down").with_retry_after(secs(17));
    let (extractor, _) = with_script(failing([limited]).then_reply(Reply::text(GOOD)));
    let start = Instant::now();
    assert_eq!((kind(&extractor).await, start.elapsed()), (None, secs(17)));
}

#[tokio::test(start_paused = true)]
async fn a_bad_key_a_spent_quota_and_other_client_faults_are_final() {
    for status in [400, 401, 402, 403, 404, 422] {
        let (extractor, script) = with_script(failing([ClientError::from_status(status, "no")]));
        let error = extractor.extract::<Person>(TEXT).await.unwrap_err();
        assert_eq!((error.kind(), error.client_error().unwrap().status()), (ErrorKind::Transport, Some(status)));
        assert_eq!(script.requests().len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_rejected_mode_steps_down_and_is_remembered() {
    let script = failing([ClientError::new(ClientErrorKind::UnsupportedMode, "no schemas here")]);
    let script = script.then_reply(Reply::text(GOOD)).then_reply(Reply::text(GOOD));
    let (extractor, script) = with_script(script.with_capabilities(Capabilities::structured(Dialect::OpenAi)));
    let report = extractor.extract::<Person>(TEXT).max_attempts(1).with_report().await.unwrap().report;
    let step = &report.step_downs()[0];
    assert_eq!((step.from, step.to, step.reason.as_deref()), (Mode::Schema, Mode::Json, Some("no schemas here")));
    assert_eq!(kind(&extractor.clone()).await, None);
    assert_eq!(
        script.requests().iter().map(|request| request.mode()).collect::<Vec<_>>(),
        [Mode::Schema, Mode::Json, Mode::Json]
    );
}

#[tokio::test(start_paused = true)]
async fn a_spent_budget_starts_no_further_call() {
    let script = Scripted::default().then_reply(costing(&aged(150), 60)).then_reply(costing(&aged(140), 60));
    let (extractor, script) = with_script(script);
    assert_eq!((kind(&extractor.token_budget(100)).await, script.requests().len()), (Some(ErrorKind::Budget), 2));
}

#[tokio::test(start_paused = true)]
async fn a_silent_server_times_out_by_default_by_call_and_by_deadline() {
    let extractor = Extractor::new(silent());
    let limited = [
        extractor.clone().transport_retries(0),
        extractor.clone().transport_retries(0).timeout(secs(2)),
        extractor.deadline(secs(7)),
    ];
    for (extractor, limit) in limited.iter().zip([300, 2, 7]) {
        let start = Instant::now();
        assert_eq!((kind(extractor).await, start.elapsed()), (Some(ErrorKind::Timeout), secs(limit)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_large_input_and_bad_settings_are_refused_before_any_call() {
    let (extractor, script) = scripted([GOOD]);
    assert_eq!(kind(&extractor.clone().max_input_bytes(5)).await, Some(ErrorKind::InputTooLarge));
    for wrong in [extractor.clone().max_attempts(0), extractor.clone().votes(0), extractor.temperature(f32::NAN)] {
        assert_eq!(kind(&wrong).await, Some(ErrorKind::Config));
    }
    assert_eq!(script.requests().len(), 0);
}

#[tokio::test(start_paused = true)]
async fn the_breaker_opens_and_a_good_trial_closes_it() {
    let script = failing(vec![ClientError::from_status(401, "no"); 3])
        .then_reply(Reply::text(GOOD))
        .then_reply(Reply::text(GOOD));
    let (extractor, script) = with_script(script);
    let extractor = extractor.circuit_breaker(2, secs(30));
    let (failed, open) = (Some(ErrorKind::Transport), Some(ErrorKind::CircuitOpen));
    for (wait, wanted) in [(0, failed), (0, failed), (29, open), (1, failed), (0, open), (30, None), (0, None)] {
        advance(secs(wait)).await;
        assert_eq!(kind(&extractor).await, wanted);
    }
    assert_eq!(script.requests().len(), 5);
}

#[tokio::test(start_paused = true)]
async fn after_the_cap_comes_the_next_client() {
    let (cheap, strong) = (Scripted::new([aged(150), aged(140)]), Scripted::new([GOOD]));
    let extractor = Extractor::new(cheap.clone()).escalate_to(strong.clone()).max_attempts(2);
    let report = extractor.extract::<Person>(TEXT).id("job-1").with_report().await.unwrap().report;
    let verdicts: Vec<_> = report.attempts().iter().map(|attempt| attempt.verdict()).collect();
    assert_eq!(verdicts, [Verdict::Invalid, Verdict::Invalid, Verdict::Valid]);
    assert_eq!((strong.requests()[0].id(), turns(&strong.requests()[0])), ("job-1", turns(&cheap.requests()[0])));
}

#[tokio::test(start_paused = true)]
async fn a_fallback_is_validated_and_marked_and_the_case_goes_to_review() {
    let (sender, queue) = std::sync::mpsc::channel();
    let extractor = scripted([BAD, BAD]).0.max_attempts(1).on_failure(move |seen| sender.send(seen.case()).unwrap());
    let done = extractor.extract(TEXT).fallback(mira()).with_report().await.unwrap();
    assert!(done.report.is_fallback() && done.value == mira());
    let case = queue.try_recv().unwrap();
    assert_eq!((case.input().text().as_str(), case.attempts[0].reply.as_str()), (TEXT, BAD));

    let error = extractor.extract(TEXT).fallback_with(|_| Person { age: 200, ..mira() }).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
}

#[tokio::test(start_paused = true)]
async fn dropping_the_future_stops_the_call() {
    struct Flag(Arc<AtomicBool>);
    impl Drop for Flag {
        fn drop(&mut self) {
            self.0.store(true, Ordering::SeqCst);
        }
    }
    let stopped = Arc::<AtomicBool>::default();
    let shared = Arc::clone(&stopped);
    let client = from_fn(move |_| {
        let flag = Flag(Arc::clone(&shared));
        async move {
            let _flag = flag;
            std::future::pending().await
        }
    });
    let task = tokio::spawn(Extractor::new(client).extract::<Person>(TEXT));
    advance(secs(1)).await;
    assert!(!stopped.load(Ordering::SeqCst));
    task.abort();
    assert!(task.await.unwrap_err().is_cancelled() && stopped.load(Ordering::SeqCst));
}

#[tokio::test(start_paused = true)]
async fn a_client_that_hangs_until_the_deadline_trips_its_breaker() {
    let hanging = repair_core::client::from_fn(|_| std::future::pending());
    let extractor = Extractor::new(hanging).escalate_to(Scripted::new([GOOD])).deadline(Duration::from_secs(30));
    let extractor = extractor.circuit_breaker(1, Duration::from_secs(600));
    assert_eq!(extractor.extract::<Person>(TEXT).await.unwrap_err().kind(), ErrorKind::Timeout);
    assert_eq!(extractor.extract::<Person>(TEXT).await.unwrap(), mira());
}

#[tokio::test]
async fn a_reply_that_repeats_itself_gets_no_higher_limit() {
    let running_on = format!("[{}", r#""again and again", "#.repeat(200));
    let cut = Reply::text(running_on).with_finish(Finish::Length);
    let (extractor, script) = with_script(Scripted::default().then_reply(cut).then_reply(Reply::text(r#"["once"]"#)));
    let _ = extractor.extract::<Vec<String>>("once").max_output_tokens(1000).await;
    assert!(script.requests().iter().all(|request| request.max_output_tokens() == Some(1000)));
}
