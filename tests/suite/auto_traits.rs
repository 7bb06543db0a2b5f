//! What a program may rely on without naming it. These hold if they compile.

use std::cell::Cell;
use std::panic::{RefUnwindSafe, UnwindSafe};

use repair_core::client::{Capabilities, Chunk, Input, Usage};
use repair_core::testing::{Replay, Scripted};
use repair_core::{
    Attempt, Batch, Change, ClientError, Draft, Error, Events, Extraction, Extractor, Field, Issues, Items, Parser,
    RepairLoop, Reply, Report, Request, Tool, WithReport,
};

fn shared<T: Send + Sync + Unpin>() {}
fn movable<T: Send + Unpin>() {}
fn unwind_safe<T: UnwindSafe + RefUnwindSafe>() {}
fn equatable<T: Eq + Clone>() {}

/// A value need not be `Sync`.
type Value = Cell<u8>;

const _: fn() = || {
    shared::<(Extractor, Parser<Value>, RepairLoop<Value>, Tool<Value>, Scripted, Replay)>();
    shared::<(Error, Report, Attempt, Issues, Request, Reply, Input, ClientError)>();
    shared::<(Field, Draft<u8>)>();
    movable::<(Extraction<Value>, WithReport<Value>, Events<Value>, Items<Value>, Batch<'static, Value>)>();
    unwind_safe::<(Report, Attempt, Issues, Request, Reply)>();
    equatable::<(Reply, Chunk, Usage, Capabilities, Change, Issues, ClientError, Input)>();
};

#[test]
fn an_error_is_one_word() {
    assert_eq!(size_of::<Error>(), size_of::<usize>());
}
