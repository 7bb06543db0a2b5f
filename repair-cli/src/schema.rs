//! The user's schema file.

use std::path::PathBuf;

use anyhow::{Context, bail};
use repair_core::{DayOrder, Parser, Spec};
use serde_json::Value;

use crate::inputs::read_text;

#[derive(clap::Args)]
#[group(id = "schema_arguments")]
pub(crate) struct Arguments {
    /// A JSON Schema, bare or inside a request body
    #[arg(long, value_name = "FILE")]
    pub(crate) schema: PathBuf,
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

impl Arguments {
    pub(crate) fn text(&self) -> anyhow::Result<String> {
        read_text(&self.schema)
    }

    pub(crate) fn parser(&self) -> anyhow::Result<Parser<Value>> {
        let mut parser = compile(&self.text()?).with_context(|| self.schema.display().to_string())?;
        let Spec { decimal_mark, day_order, .. } = self.locale();
        if let Some(mark) = decimal_mark {
            parser = parser.decimal_mark(mark);
        }
        Ok(match day_order {
            Some(DayOrder::DayFirst) => parser.day_first(),
            Some(_) => parser.month_first(),
            None => parser,
        })
    }

    pub(crate) fn locale(&self) -> Spec {
        let mut spec = Spec::default();
        spec.decimal_mark = self.decimal_mark.as_ref().and_then(|mark| mark.chars().next());
        spec.day_order =
            self.day_first.then_some(DayOrder::DayFirst).or(self.month_first.then_some(DayOrder::MonthFirst));
        spec
    }
}

pub(crate) fn compile(text: &str) -> anyhow::Result<Parser<Value>> {
    let parser = Parser::from_json_schema_str(text)?;
    // An example of the wanted value is a valid schema too, and takes anything.
    let published = parser.schema().to_value();
    let telling = ["type", "properties", "items", "$ref", "anyOf", "oneOf", "allOf", "enum", "const"];
    if telling.iter().all(|keyword| published.get(keyword).is_none()) {
        bail!("this schema says nothing of the value; expected a JSON Schema with `type` and `properties`");
    }
    Ok(parser)
}
