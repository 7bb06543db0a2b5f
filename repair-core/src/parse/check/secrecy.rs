//! Keeps sensitive values out of messages that we did not write: serde's, and those of users' checks.

use crate::model::issue::{Code, Issue};
use crate::util::text::one_line;

const MASK: &str = "***";

/// A long secret may have been cut off with its message, so its start is enough to find it.
const TELLING_CHARS: usize = 32;

pub(crate) fn scrub(issues: &mut [Issue], mut secrets: Vec<String>) {
    secrets.sort_unstable_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
    secrets.dedup();
    let spellings = secrets.iter().flat_map(|secret| [one_line(secret), one_line(&secret.escape_debug().to_string())]);
    let spellings: Vec<_> = spellings.filter(|spelling| !spelling.is_empty()).collect();
    for issue in issues.iter_mut().filter(|issue| matches!(issue.code, Code::Check | Code::Decode)) {
        for spelling in &spellings {
            let start =
                spelling.char_indices().nth(TELLING_CHARS).map_or(spelling.as_str(), |(end, _)| &spelling[..end]);
            // An echoed value is cut off sooner than a message.
            issue.got.take_if(|got| got.contains(start));
            if !issue.message.contains(start) {
                continue;
            }
            issue.message = issue.message.replace(spelling, MASK);
            if let Some(at) = issue.message.find(start).filter(|_| start.len() < spelling.len()) {
                issue.message.replace_range(at.., MASK);
            }
        }
    }
}
