//! Reply text to a validated value: read, align, decode, validate.

mod layers;
mod loose;
mod origins;
mod parts;
mod preview;
mod reading;
#[cfg(feature = "json-schema")]
mod run_time;

use std::any::Any;
use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use repair_document::Document;

use self::layers::{Layers, undecodable};
pub(crate) use self::loose::{Fragment, fragment, loose_json};
use self::parts::FurtherRules;
pub(crate) use self::preview::Previewer;
pub(crate) use self::reading::{Given, Panicked, Reading, contained};
#[cfg(feature = "json-schema")]
pub use self::run_time::SchemaError;
use crate::model::issue::{Findings, Fix, Issue, Issues};
use crate::model::rules::{DayOrder, Locale};
use crate::model::schema::{Framing, Schema, Shape};
use crate::parse::check::{Checker, Context, Pass, Repairable, scrub};
use crate::parse::search::SearchIndex;

/// Offsets in the tree have 32 bits, and mended text adds to them.
const LARGEST_REPLY_LIMIT: usize = 1 << 28;

/// The JSON Schema (2020-12) of `T`, built once a type.
///
/// ```
/// #[derive(serde::Deserialize, repair_core::Repairable)]
/// struct Person {
///     #[range(0, 120)]
///     age: u8,
/// }
///
/// assert_eq!(repair_core::schema::<Person>().to_value()["properties"]["age"]["maximum"], 120);
/// ```
pub fn schema<T: Repairable>() -> Schema {
    Schema::of::<T>().clone()
}

/// Reads a model's reply as a `T`. Short for `Parser::new().parse(reply)`.
///
/// ```
/// let parsed = repair_core::parse::<Vec<u8>>("Sure!\n```json\n[1, \"2\",]\n```")?;
/// assert_eq!(parsed.value, [1, 2]);
/// assert_eq!(parsed.fixes.len(), 3);
/// # Ok::<(), repair_core::Issues>(())
/// ```
///
/// # Errors
///
/// Every fault that has no single reading, of syntax, structure and rules at once.
pub fn parse<T: Repairable>(reply: &str) -> Result<Parsed<T>, Issues> {
    Parser::new().parse(reply)
}

/// Runs the rules on a value built by hand. Short for `Parser::new().validate(value)`.
///
/// # Errors
///
/// Every broken rule.
pub fn validate<T: Repairable>(value: &T) -> Result<(), Issues> {
    Parser::new().validate(value)
}

/// A value that has passed every rule, and what was mended on the way.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parsed<T> {
    /// The value.
    pub value: T,
    /// Empty if the reply was valid JSON that fitted the type.
    pub fixes: Vec<Fix>,
    /// How many more fixes there were past [`Parser::max_fixes`].
    pub omitted_fixes: usize,
    /// The broken rules that stand inside `warn(…)`.
    pub warnings: Vec<Issue>,
}

/// Parses and validates with an input, contexts or limits of your own.
///
/// ```
/// use repair_core::{Code, Parser};
///
/// let issues = Parser::<Vec<u8>>::new().strict().parse("[1, 2,]").unwrap_err();
/// assert_eq!(issues.iter().next().map(|issue| issue.code()), Some(Code::Strict));
/// ```
pub struct Parser<T> {
    schema: Cow<'static, Schema>,
    options: Options,
    #[cfg(feature = "json-schema")]
    validator: Option<Arc<run_time::Validator<T>>>,
    output: PhantomData<fn() -> T>,
}

/// All of a parser that does not depend on its type.
#[derive(Clone)]
struct Options {
    input: Option<Arc<SearchIndex>>,
    contexts: Vec<Context>,
    further_rules: Option<Arc<FurtherRules>>,
    strict: bool,
    locale: Locale,
    /// What is read is a serialized value of the user's, not a model's reply.
    is_by_hand: bool,
    max_reply_bytes: usize,
    max_depth: usize,
    max_issues: usize,
    max_fixes: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            input: None,
            contexts: Vec::new(),
            further_rules: None,
            strict: false,
            locale: Locale::default(),
            is_by_hand: false,
            max_reply_bytes: 16 << 20,
            max_depth: 128,
            max_issues: 100,
            max_fixes: 100,
        }
    }
}

impl Options {
    fn findings(&self) -> Findings {
        Findings::new(self.max_issues, self.max_fixes)
    }

    fn checker(&self, pass: Pass, shape: &Shape) -> Checker<'_> {
        let mut checker = Checker::new(pass, self.findings(), self.input.as_deref(), &self.contexts);
        checker.has_secrets = shape.needs.secrecy;
        checker.locale = self.locale;
        checker.is_by_hand = self.is_by_hand;
        checker
    }
}

impl<T: Repairable> Parser<T> {
    /// A parser with the default limits.
    pub fn new() -> Self {
        Self::with(Cow::Borrowed(Schema::of::<T>()), Options::default())
    }

    fn with(schema: Cow<'static, Schema>, options: Options) -> Self {
        Self {
            schema,
            options,
            #[cfg(feature = "json-schema")]
            validator: None,
            output: PhantomData,
        }
    }

    /// The text that `grounded` values must occur in.
    #[must_use]
    pub fn input(mut self, text: impl Into<String>) -> Self {
        self.options.input = Some(Arc::new(SearchIndex::new(text.into().into())));
        self
    }

    /// Lends a value to the checks declared with `context = C`. Call it once for each type.
    #[must_use]
    pub fn context<C: Any + Send + Sync>(mut self, context: C) -> Self {
        self.options.contexts.push(Context::new(context));
        self
    }

    /// Turns every fix into an issue.
    #[must_use]
    pub fn strict(mut self) -> Self {
        self.options.strict = true;
        self
    }

    /// Settles numbers such as `1.234` and `1,234`, in replies and in the input. Any mark but `.` and `,` settles none.
    ///
    /// A bare JSON number is read anew only for an integer: with `,`, `25.000` is then 25000.
    #[must_use]
    pub fn decimal_mark(mut self, mark: char) -> Self {
        self.options.locale.decimal_mark = matches!(mark, '.' | ',').then_some(mark);
        self
    }

    /// Reads `05/03/2024` as 5 March, in replies and in the input.
    #[must_use]
    pub fn day_first(mut self) -> Self {
        self.options.locale.day_order = Some(DayOrder::DayFirst);
        self
    }

    /// Reads `05/03/2024` as 3 May, in replies and in the input.
    #[must_use]
    pub fn month_first(mut self) -> Self {
        self.options.locale.day_order = Some(DayOrder::MonthFirst);
        self
    }

    /// Refuses a longer reply without reading it. The default is 16 MiB, and the most is 256 MiB.
    #[must_use]
    pub fn max_reply_bytes(mut self, bytes: usize) -> Self {
        self.options.max_reply_bytes = bytes.min(LARGEST_REPLY_LIMIT);
        self
    }

    /// Refuses deeper nesting. The default is 128; each level costs stack, so a far higher limit needs a larger one.
    #[must_use]
    pub fn max_depth(mut self, levels: usize) -> Self {
        self.options.max_depth = levels;
        self
    }

    /// Keeps this many issues, at least one, and counts the rest. The default is 100.
    #[must_use]
    pub fn max_issues(mut self, count: usize) -> Self {
        self.options.max_issues = count;
        self
    }

    /// Keeps this many fixes and counts the rest. The default is 100.
    #[must_use]
    pub fn max_fixes(mut self, count: usize) -> Self {
        self.options.max_fixes = count;
        self
    }

    /// The schema that replies are read by.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Reads a model's reply.
    ///
    /// # Errors
    ///
    /// Every fault that has no single reading, of syntax, structure and rules at once.
    pub fn parse(&self, reply: &str) -> Result<Parsed<T>, Issues> {
        self.parse_framed(reply, Framing::default())
    }

    /// Not through `read`, so that a type which is only parsed pays for no `Answer`.
    pub(crate) fn parse_framed(&self, reply: &str, framing: Framing) -> Result<Parsed<T>, Issues> {
        let mut value = None;
        let (fixes, warnings) = self.layers().parse(reply, framing, &mut |parts, part| value = parts.value(part))?;
        match value {
            Some(value) => Ok(Parsed { value, omitted_fixes: fixes.omitted(), fixes: fixes.kept, warnings }),
            None => Err(undecodable()),
        }
    }

    /// Runs the rules on a value built by hand. It cannot be changed, so `grounded(or_none)` acts as `grounded`.
    ///
    /// # Errors
    ///
    /// Every broken rule.
    pub fn validate(&self, value: &T) -> Result<(), Issues> {
        #[cfg(feature = "json-schema")]
        if let Some(as_value) = self.validator.as_ref().and_then(|validator| validator.as_value) {
            return self.clone().strict().parse(&as_value(value).to_string()).map(drop);
        }
        let mut checker = self.options.checker(Pass::Rules, self.schema.shape());
        checker.visit(value);
        scrub(&mut checker.findings.issues.kept, checker.observed.secrets);
        checker.findings.take_issues().map_or(Ok(()), Err)
    }

    fn layers(&self) -> Layers<'_> {
        Layers {
            shape: self.schema.shape(),
            options: &self.options,
            #[cfg(feature = "json-schema")]
            keywords: self.validator.as_ref().map(|validator| &validator.keywords),
        }
    }

    /// A parser of a list of the type, with the same input, contexts and limits.
    pub(crate) fn list(&self) -> Parser<Vec<T>> {
        Parser::with(Cow::Owned(self.schema.list()), self.options.clone())
    }

    /// As `list`, for a list that is validated as a whole. For a derived type it is the parser of `Vec<T>` itself, so
    /// that a profile of that type fits it.
    pub(crate) fn whole_list(&self) -> Parser<Vec<T>> {
        if let Cow::Borrowed(_) = self.schema {
            return Parser { options: self.options.clone(), ..Parser::new() };
        }
        Parser {
            #[cfg(feature = "json-schema")]
            validator: self.validator.as_ref().map(|validator| Arc::new(validator.for_list())),
            ..self.list()
        }
    }

    /// Takes the settings that a `Spec` holds too.
    pub(crate) fn set_reading(&mut self, locale: Locale, is_strict: bool) {
        self.options.locale = locale;
        self.options.strict = is_strict;
    }

    /// Adds the contexts of `other`, behind its own.
    pub(crate) fn with_contexts_of(mut self, other: &Self) -> Self {
        self.options.contexts.splice(..0, other.options.contexts.iter().cloned());
        self
    }

    /// Sets the input if the parser has none.
    pub(crate) fn grounded_in(mut self, document: &Document) -> Self {
        self.options.input.get_or_insert_with(|| Arc::new(SearchIndex::new(document.clone())));
        self
    }

    /// A parser of a worked example's value, which is grounded in its own input.
    pub(crate) fn for_example(&self, text: &str) -> Self {
        let mut parser = self.clone().input(text);
        parser.options.is_by_hand = true;
        parser
    }

    /// Holds the strings at `path` to `words`.
    pub(crate) fn choose_among(&mut self, path: &str, words: &[String]) -> Result<(), String> {
        self.schema = Cow::Owned(self.schema.with_choices(path, words)?);
        Ok(())
    }

    pub(crate) fn source(&self) -> Option<&Arc<SearchIndex>> {
        self.options.input.as_ref()
    }

    pub(crate) fn locale(&self) -> Locale {
        self.options.locale
    }

    pub(crate) fn reply_limit(&self) -> usize {
        self.options.max_reply_bytes
    }

    pub(crate) fn issue_limit(&self) -> usize {
        self.options.max_issues.max(1)
    }

    pub(crate) fn depth_limit(&self) -> usize {
        self.options.max_depth
    }

    pub(crate) fn is_strict(&self) -> bool {
        self.options.strict
    }

    pub(crate) fn input_text(&self) -> Option<&str> {
        self.options.input.as_ref().map(|input| input.text())
    }

    /// The name of a context that some check needs and this parser lacks.
    pub(crate) fn lacking_context(&self) -> Option<&str> {
        let is_given = |name: &&String| self.options.contexts.iter().any(|context| context.type_name == **name);
        self.schema.shape().needs.contexts.iter().find(|name| !is_given(name)).map(String::as_str)
    }
}

impl<T: Repairable> Default for Parser<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Clone for Parser<T> {
    fn clone(&self) -> Self {
        Self {
            schema: self.schema.clone(),
            options: self.options.clone(),
            #[cfg(feature = "json-schema")]
            validator: self.validator.clone(),
            output: PhantomData,
        }
    }
}

impl<T> fmt::Debug for Parser<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Options { strict, locale, max_reply_bytes, max_depth, max_issues, max_fixes, .. } = &self.options;
        f.debug_struct("Parser")
            .field("type", &self.schema.title())
            .field("strict", strict)
            .field("locale", locale)
            .field("max_reply_bytes", max_reply_bytes)
            .field("max_depth", max_depth)
            .field("max_issues", max_issues)
            .field("max_fixes", max_fixes)
            .finish_non_exhaustive()
    }
}
