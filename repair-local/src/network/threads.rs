//! Work on candle's own threads: they spin between its products, so any others would compete with them.

use std::sync::{Mutex, PoisonError};

use candle_core::utils::barrier_pool;

pub(super) fn share<T>(tasks: impl Iterator<Item = T> + Send, run: impl Fn(T) + Sync) {
    let tasks = Mutex::new(tasks);
    let next = || tasks.lock().unwrap_or_else(PoisonError::into_inner).next();
    barrier_pool().execute(|_| {
        while let Some(task) = next() {
            run(task);
        }
    });
}
