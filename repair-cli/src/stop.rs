//! How a run that has stopped early ends the program.

use anyhow::anyhow;
use repair_job::Stop;

use crate::{Status, progress};

pub(crate) fn report(stop: Stop) -> anyhow::Result<Status> {
    let reason = match stop {
        Stop::Interrupted => {
            progress::say("interrupted");
            return Ok(Status::Interrupted);
        }
        Stop::Mistake(reason) => return Err(anyhow!(reason)),
        Stop::Failed(reason) => reason,
        _ => "--total-token-budget is spent".into(),
    };
    progress::say(format_args!("stopped: {reason}"));
    Ok(Status::Incomplete)
}

/// Ctrl-C, or the signal with which a service is stopped.
pub(crate) async fn interruption() {
    let terminated = async {
        #[cfg(unix)]
        if let Ok(mut signal) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
            return signal.recv().await;
        }
        None
    };
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        Some(()) = terminated => {}
        // Where no handler can be set, the signal ends the process as usual.
        else => std::future::pending().await,
    }
}
