//! What a model has written so far.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;

use crate::model::json::Json;
use crate::parse::parser::Previewer;

/// A snapshot is taken when the text has grown by this part, which keeps all the work linear in the reply.
const GROWTH: usize = 16;
/// Past this size a snapshot surely differs from the last, and is read only if someone looks at it.
const MOST_BYTES_COMPARED: usize = 4096;

pub(super) fn is_snapshot_due(last_size: usize, size: usize) -> bool {
    size.saturating_sub(last_size) > last_size / GROWTH
}

/// Unfinished JSON. No rule has been checked, so it is for display only. It holds nothing `sensitive`.
///
/// It displays and serializes as it is written. [`decode`](Self::decode) gives it by the type.
#[derive(Clone, PartialEq)]
pub struct Partial(Arc<Snapshot>);

struct Snapshot {
    reply: String,
    previewer: Previewer,
    as_written: OnceLock<Option<Json>>,
}

impl Partial {
    pub(super) fn new(reply: String, previewer: Previewer) -> Self {
        Self(Arc::new(Snapshot { reply, previewer, as_written: OnceLock::new() }))
    }

    /// The snapshot as a `Value`.
    pub fn to_value(&self) -> serde_json::Value {
        self.json().to_value()
    }

    /// The snapshot as a twin of your type whose fields are all optional.
    ///
    /// Keys, enum words and numbers are as the type declares them. Half a number or half a word is left out, and so
    /// is a value that does not fit. Half a free text is there.
    ///
    /// # Errors
    ///
    /// If `P` requires what is not written yet.
    pub fn decode<P: DeserializeOwned>(&self) -> Result<P, serde_json::Error> {
        serde_json::from_str(&self.aligned().to_string())
    }

    pub(super) fn aligned(&self) -> Json {
        self.0.previewer.aligned(&self.0.reply).unwrap_or_else(|| self.0.previewer.nothing())
    }

    fn json(&self) -> &Json {
        self.0.as_written().unwrap_or(&Json::Null)
    }
}

impl Snapshot {
    fn as_written(&self) -> Option<&Json> {
        self.as_written.get_or_init(|| self.previewer.as_written(&self.reply)).as_ref()
    }
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.as_written() == other.as_written()
    }
}

impl fmt::Display for Partial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.json())
    }
}

impl fmt::Debug for Partial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Partial").field(self.json()).finish()
    }
}

impl serde::Serialize for Partial {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

/// The snapshots of one reply.
pub(super) struct Snapshots {
    previewer: Previewer,
    text: String,
    taken_at: usize,
    last: Option<Partial>,
}

impl Snapshots {
    pub(super) fn new(previewer: Previewer) -> Self {
        Self { previewer, text: String::new(), taken_at: 0, last: None }
    }

    /// Gives a snapshot if one is due, and differs from the last.
    pub(super) fn push(&mut self, more: &str) -> Option<Partial> {
        self.text.push_str(more);
        if is_snapshot_due(self.taken_at, self.text.len()) { self.take() } else { None }
    }

    /// Gives a snapshot of all the text so far, if that differs from the last.
    pub(super) fn take(&mut self) -> Option<Partial> {
        if std::mem::replace(&mut self.taken_at, self.text.len()) == self.text.len() {
            return None;
        }
        let partial = Partial::new(self.text.clone(), self.previewer.clone());
        let is_new = match &self.last {
            Some(_) if self.text.len() > MOST_BYTES_COMPARED => true,
            // A number or a word that has just been closed looks the same as written.
            Some(last) => partial.0.as_written().is_some() && (partial != *last || partial.aligned() != last.aligned()),
            None => partial.0.as_written().is_some(),
        };
        if !is_new {
            return None;
        }
        self.last = Some(partial.clone());
        Some(partial)
    }
}
