//! Tests without a model: scripted and recorded clients, and assertions on replies. Needs the feature `testing`.

mod assertions;
mod first_format;
mod recorder;
mod recording;
mod replay;
mod scripted;

pub use self::assertions::{assert_rejected, assert_rejected_for, assert_valid, assert_valid_for};
pub use self::recorder::Recorder;
pub use self::replay::Replay;
pub use self::scripted::Scripted;
use crate::client::{Chunk, Reply, ReplyStream};

/// A reply in pieces of about a token.
fn in_pieces(reply: Reply) -> ReplyStream {
    const PIECE_CHARS: usize = 4;

    let chars: Vec<_> = reply.answer().chars().collect();
    let pieces: Vec<_> = chars.chunks(PIECE_CHARS).map(|piece| Chunk::Text(piece.iter().collect())).collect();
    Box::pin(futures_util::stream::iter(pieces.into_iter().chain([Chunk::Done(reply)]).map(Ok)))
}
