use crate::util::named::named_enum;

named_enum! {
    /// The stage of parsing that found an issue.
    Layer {
        /// The text holds no whole JSON value, or several.
        Syntax = "syntax",
        /// The JSON does not have the type's shape.
        Structure = "structure",
        /// A value of the right shape breaks a rule.
        Semantic = "semantic",
    }
}

named_enum! {
    /// The kind of an [`Issue`](crate::Issue).
    Code {
        /// The reply holds no JSON.
        NoJson = "no_json",
        /// The reply ends in the middle of a value.
        Truncated = "truncated",
        /// The JSON is broken in a way that has no single reading.
        Syntax = "syntax",
        /// The reply holds several different answers.
        Ambiguous = "ambiguous",
        /// The reply is past the size limit.
        TooLarge = "too_large",
        /// The reply is past the nesting limit.
        TooDeep = "too_deep",
        /// A value is of the wrong type, or does not fit in its type.
        Type = "type",
        /// A required field is absent.
        Missing = "missing",
        /// A key is not allowed, or looks like a misspelt field.
        UnknownKey = "unknown_key",
        /// A key stands twice with different values.
        DuplicateKey = "duplicate_key",
        /// A word is not one of an enum's.
        UnknownVariant = "unknown_variant",
        /// The reply is the schema, not data.
        SchemaEcho = "schema_echo",
        /// The type's own `Deserialize` refused the value.
        Decode = "decode",
        /// The reply needs a fix, and the parser is strict.
        Strict = "strict",
        /// A `range` rule is broken.
        Range = "range",
        /// A `length` rule is broken.
        Length = "length",
        /// A `pattern` rule is broken.
        Pattern = "pattern",
        /// An `email` rule is broken.
        Email = "email",
        /// A `url` rule is broken.
        Url = "url",
        /// A `non_blank` rule is broken.
        NonBlank = "non_blank",
        /// A `one_of` rule is broken.
        OneOf = "one_of",
        /// A list or set holds an item twice.
        UniqueItems = "unique_items",
        /// A `cross` rule is broken.
        Cross = "cross",
        /// A check of your own failed.
        Check = "check",
        /// A `grounded` value does not occur in the input.
        Grounded = "grounded",
        /// Another keyword of a run-time schema is broken.
        Schema = "schema",
        /// A rule lacks the input or context that it needs.
        MissingContext = "missing_context",
        /// Only as a warning: a part of the document could not be read.
        Unread = "unread",
        /// Only as a warning: a list may lack an item, since no item has some text that looks like one.
        Incomplete = "incomplete",
        /// Only in a ledger's row: a code of a later release.
        Unknown = "unknown",
    }
}

impl Code {
    pub(super) fn layer(self) -> Layer {
        use Code::*;
        match self {
            NoJson | Truncated | Syntax | Ambiguous | TooLarge | TooDeep => Layer::Syntax,
            Type | Missing | UnknownKey | DuplicateKey | UnknownVariant | SchemaEcho | Decode | Strict => {
                Layer::Structure
            }
            Range | Length | Pattern | Email | Url | NonBlank | OneOf | UniqueItems | Cross | Check | Grounded
            | Schema | MissingContext | Unread | Incomplete | Unknown => Layer::Semantic,
        }
    }
}
