//! The user's schema file.

use std::path::PathBuf;

use anyhow::{Context, bail};
use repair_core::Parser;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::digest::Digest;
use crate::text;

#[derive(clap::Args)]
#[group(id = "schema_arguments")]
pub(crate) struct Arguments {
    /// A JSON Schema, bare or inside a request body
    #[arg(long, value_name = "FILE")]
    pub(crate) schema: PathBuf,
    #[command(flatten)]
    locale: Locale,
}

#[derive(Clone, clap::Args, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Locale {
    /// Settles numbers such as 1.234 and 1,234
    #[arg(long, value_name = "MARK", value_parser = [".", ","], help_heading = READING)]
    decimal_mark: Option<String>,
    /// Reads 05/03/2024 as 5 March
    #[arg(long, conflicts_with = "month_first", help_heading = READING)]
    day_first: bool,
    /// Reads 05/03/2024 as 3 May
    #[arg(long, help_heading = READING)]
    month_first: bool,
}

const READING: &str = "Numbers and dates with two readings";

/// All that a [`Schema`] is built from.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Source {
    text: String,
    locale: Locale,
}

#[derive(Clone)]
pub(crate) struct Schema {
    pub(crate) parser: Parser<Value>,
    /// Of the file's JSON, whatever its layout.
    pub(crate) hash: String,
    /// Whether some value is looked for in the input.
    pub(crate) is_grounded: bool,
    #[cfg(feature = "temporal")]
    pub(crate) source: Source,
}

impl Arguments {
    pub(crate) fn load(&self) -> anyhow::Result<Schema> {
        let source = Source { text: text::read_file(&self.schema)?, locale: self.locale.clone() };
        source.compile().with_context(|| self.schema.display().to_string())
    }
}

impl Source {
    pub(crate) fn compile(&self) -> anyhow::Result<Schema> {
        let mut parser = Parser::from_json_schema_str(&self.text)?;
        if let Some(mark) = self.locale.decimal_mark.as_ref().and_then(|mark| mark.chars().next()) {
            parser = parser.decimal_mark(mark);
        }
        if self.locale.day_first {
            parser = parser.day_first();
        }
        if self.locale.month_first {
            parser = parser.month_first();
        }
        // An example of the wanted value is a valid schema too, and takes anything.
        let published = parser.schema().to_value();
        let telling = ["type", "properties", "items", "$ref", "anyOf", "oneOf", "allOf", "enum", "const"];
        if telling.iter().all(|keyword| published.get(keyword).is_none()) {
            bail!("this schema says nothing of the value; expected a JSON Schema with `type` and `properties`");
        }
        let mut json: Value = serde_json::from_str(&self.text)?;
        json.sort_all_objects();
        Ok(Schema {
            parser,
            hash: Digest::of(json.to_string()).to_string(),
            is_grounded: is_grounded(&json),
            #[cfg(feature = "temporal")]
            source: self.clone(),
        })
    }
}

fn is_grounded(schema: &Value) -> bool {
    match schema {
        Value::Object(keywords) => {
            keywords.get("x-grounded").is_some_and(|it| *it != false) || keywords.values().any(is_grounded)
        }
        Value::Array(parts) => parts.iter().any(is_grounded),
        _ => false,
    }
}
