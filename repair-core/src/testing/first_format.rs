//! Recordings of version 1, which hold only the rendered prompt, with our words and the caller's mixed.
//!
//! Where no prompt matches word for word, a first request is known by the caller's lines, and a later one by being the
//! next in its conversation.

use std::collections::{HashMap, HashSet};

use super::recording::{Asked, Exchange, add_lines, add_turns};
use crate::client::{Mode, Request};
use crate::model::schema::{Detail, remarks};
use crate::util::hash::stable;

/// The line by which version 1 asked for some fields alone.
const FIELDS_LINE: &str = "user: Give only these values, in this form:";

/// The lines that we add to a first request, beside the type. One that is reworded must be added here.
const OWN_LINES: [&str; 8] = [
    "Reply with JSON only.",
    "Reply with JSON only, in this form:",
    "Call the tool with JSON arguments.",
    "Call the tool with JSON arguments, in this form:",
    "Think inside <think></think> tags, then reply with JSON.",
    "Think inside <think></think> tags, then reply with JSON, in this form:",
    "If the input holds no such thing, give \"no_answer\". Never make one up.",
    "Give the JSON.",
];

/// A request as version 1 wrote it.
pub(super) fn asked(request: &Request) -> Asked {
    let mut lines = Vec::new();
    add_lines(&mut lines, "system", &unabridged_system(request));
    add_turns(&mut lines, "", request.messages());
    Asked {
        mode: request.mode(),
        sample: request.sample(),
        temperature: request.temperature(),
        max_output_tokens: request.max_output_tokens(),
        log_probabilities: false,
        attempt: 0,
        follows: None,
        lines,
    }
}

/// With instructions, examples and a strict schema, today's prompt leaves out remarks on the type that version 1 had.
fn unabridged_system(request: &Request) -> String {
    let origin = request.origin();
    let shape = origin.schema.shape();
    let is_abridged = request.mode() == Mode::Schema
        && request.schema().is_strict()
        && !request.schema().is_wrapped()
        && !origin.examples.is_empty()
        && !origin.asks_for_fields
        && !origin.settings.contains(&"may_decline");
    let halves = origin.instructions.as_deref().and_then(|own| Some((own, request.system().split_once(own)?)));
    let [Some(least), Some(described), Some(all)] =
        [Detail::Least, Detail::Description, Detail::Rules].map(|detail| remarks(shape, |_| detail))
    else {
        return request.system().to_owned();
    };
    let (true, Some((instructions, (before, after)))) = (is_abridged, halves) else {
        return request.system().to_owned();
    };
    let is_remark = |line: &&str| least.lines().chain(described.lines()).any(|remark| remark == *line);
    let rest = after.lines().skip(1).skip_while(is_remark);
    let lines: Vec<_> = [instructions].into_iter().chain(all.lines()).chain(rest).collect();
    format!("{before}{}", lines.join("\n"))
}

pub(super) struct Conversations {
    /// The exchanges that hold each line, in order.
    holders: HashMap<u64, Vec<usize>>,
    /// The last exchange given to each extraction and vote.
    latest: HashMap<(String, u32), usize>,
    uses: Vec<u64>,
}

impl Conversations {
    pub(super) fn new(exchanges: &mut [Exchange]) -> Self {
        let mut holders = HashMap::<_, Vec<_>>::new();
        for (index, exchange) in exchanges.iter_mut().enumerate() {
            let lines = &exchange.request.lines;
            exchange.for_fields = lines.iter().any(|line| line == FIELDS_LINE);
            for line in lines.iter().map(stable).collect::<HashSet<_>>() {
                holders.entry(line).or_default().push(index);
            }
        }
        Self { holders, latest: HashMap::new(), uses: vec![0; exchanges.len()] }
    }

    /// The exchange for a request: the one that matches word for word if there is one.
    pub(super) fn follow(
        &mut self,
        exchanges: &[Exchange],
        request: &Request,
        asked: &Asked,
        exact: Option<usize>,
    ) -> Option<usize> {
        let conversation = (request.id().to_owned(), request.sample());
        let found = exact.or_else(|| self.reworded(exchanges, request, asked))?;
        self.uses[found] += 1;
        if let Some((list, _)) = item_of(request.id()) {
            self.latest.entry((list.to_owned(), 0)).and_modify(|latest| *latest = found.max(*latest));
        }
        self.latest.insert(conversation, found);
        Some(found)
    }

    fn reworded(&self, exchanges: &[Exchange], request: &Request, asked: &Asked) -> Option<usize> {
        let mut input = Vec::new();
        add_turns(&mut input, "", request.origin().input.messages());
        let holders = input.iter().map(|line| self.holders.get(&stable(line)).map_or(&[][..], Vec::as_slice));
        let mut candidates = holders.min_by_key(|holders| holders.len())?;

        let is_first = request.attempt() == 1;
        if !is_first {
            let id = request.id();
            let of = |id: &str| self.latest.get(&(id.to_owned(), request.sample()));
            let latest = of(id).or_else(|| of(item_of(id)?.0))?;
            candidates = &candidates[candidates.partition_point(|index| index <= latest)..];
        }
        let is_alike =
            |old: &Asked| (old.mode, old.sample, old.temperature) == (asked.mode, asked.sample, asked.temperature);
        let alike = candidates.iter().copied().filter(|index| is_alike(&exchanges[*index].request));
        if is_first {
            let openings = alike.filter(|index| is_same_opening(&exchanges[*index].request, asked));
            return openings.min_by_key(|index| self.uses[*index]);
        }
        let own_words = request.origin().own_words.iter().flat_map(|words| words.split("{…}").flat_map(str::lines));
        let own_words: Vec<_> = own_words.collect();
        let mut later = alike.filter(|index| {
            let lines = &exchanges[*index].request.lines;
            holds_in_order(lines.iter(), input.iter())
                && own_words.iter().all(|words| lines.iter().any(|line| line.contains(words)))
        });
        let first = later.next()?;
        // Conversations about equal inputs may have been recorded side by side.
        let is_less_used = |index: &usize| self.uses[*index] < self.uses[first];
        Some(if self.uses[first] == 0 { first } else { later.find(is_less_used).unwrap_or(first) })
    }
}

/// The id of the list and the index, for a request that repairs an item.
fn item_of(id: &str) -> Option<(&str, usize)> {
    let (list, index) = id.rsplit_once('/')?;
    Some((list, index.parse().ok()?))
}

/// The recording has all of the caller's lines, and beside them no more than could be ours in other words.
fn is_same_opening(recorded: &Asked, asked: &Asked) -> bool {
    let old = callers_lines(recorded);
    let new = callers_lines(asked);
    let recognised = recorded.lines.len() - old.len();
    let ours = asked.lines.len() - new.len();
    recorded.max_output_tokens == asked.max_output_tokens
        && old.len() <= new.len() + ours.saturating_sub(recognised)
        && holds_in_order(old.into_iter(), new.into_iter())
}

fn callers_lines(asked: &Asked) -> Vec<&str> {
    let lines = asked.lines.iter().map(|line| line.strip_prefix("system: ").unwrap_or(line));
    lines.filter(|line| !is_own_line(line.strip_prefix("user: ").unwrap_or(line))).collect()
}

fn is_own_line(line: &str) -> bool {
    let accepts_example = line.starts_with("(result example") && line.ends_with("Accepted.");
    accepts_example || OWN_LINES.contains(&line)
}

fn holds_in_order<L: PartialEq>(mut lines: impl Iterator<Item = L>, mut wanted: impl Iterator<Item = L>) -> bool {
    wanted.all(|wanted| lines.any(|line| line == wanted))
}
