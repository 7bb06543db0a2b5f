//! Times `Local` beside llama.cpp's server, on the same rows.

use std::path::PathBuf;
use std::time::Instant;

use futures_util::StreamExt;
use repair_core::client::{Local, OpenAi};
use repair_core::{Client, Extractor};
use serde::Deserialize;

use crate::Failure;
use crate::score::is_same;
use crate::tasks::plain::Restaurant;
use crate::tasks::{self, FIRST_LIMIT, INSTRUCTION, Row};

const ROWS: usize = 32;
const EXAMPLES: usize = 4;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The folder of tasks.
    tasks: PathBuf,
    /// The address of a server with the same model. Give one for each setting of its --parallel.
    #[arg(long)]
    url: Vec<String>,
    #[arg(long, default_value = "HuggingFaceTB/SmolLM2-360M-Instruct")]
    model: String,
    /// The first of the 32 rows, from 1.
    #[arg(long, default_value_t = 41)]
    first: usize,
}

pub(crate) async fn run(options: &Options) -> Result<String, Failure> {
    let all = tasks::rows(&options.tasks, "restaurant")?;
    let examples = all.get(90..90 + EXAMPLES).ok_or("examples come from rows 91 to 94")?;
    let rows = all.get(options.first.saturating_sub(1)..).and_then(|rows| rows.get(..ROWS)).ok_or("too few rows")?;
    let mut table =
        String::from("| client | at a time | rows a second | fields right | valid | tokens read, written |\n");
    table += &"| --- ".repeat(6);
    table += "|";
    for at_a_time in [1, 8] {
        // Loaded anew, so that it has seen no row before.
        let local = Local::new(&options.model);
        local.load().await?;
        table += &format!("\n| `Local` | {}", measure(local, at_a_time, examples, rows).await?);
        for url in &options.url {
            let server = OpenAi::new(url, "default");
            table += &format!("\n| {url} | {}", measure(server, at_a_time, examples, rows).await?);
        }
    }
    Ok(table)
}

async fn measure(
    client: impl Client + 'static,
    at_a_time: usize,
    examples: &[Row],
    rows: &[Row],
) -> Result<String, Failure> {
    let extractor = Extractor::new(client).instructions(INSTRUCTION).temperature(0.0).max_output_tokens(FIRST_LIMIT);
    let mut batch =
        extractor.batch::<Restaurant>(rows.iter().map(|row| (row.id.clone(), row.text.clone()))).concurrency(at_a_time);
    for example in examples {
        batch = batch.example(&example.text, &Restaurant::deserialize(&example.gold)?);
    }
    let start = Instant::now();
    let results: Vec<_> = batch.with_report().collect().await;
    let rate = rows.len() as f64 / start.elapsed().as_secs_f64();

    let mut right = 0;
    let mut usages = Vec::new();
    for (id, result) in results {
        let Ok(done) = result else { continue };
        let value = serde_json::to_value(done.value)?;
        let row = rows.iter().find(|row| row.id == id).ok_or("a result has an unknown id")?;
        right += row.gold.iter().filter(|(name, gold)| is_same(&value[name], gold)).count();
        usages.push(done.report.usage());
    }
    let share = 100.0 * right as f64 / rows.iter().map(|row| row.gold.len()).sum::<usize>() as f64;
    let read: u64 = usages.iter().map(|usage| usage.input_tokens() - usage.cached_tokens()).sum();
    let written: u64 = usages.iter().map(|usage| usage.output_tokens()).sum();
    Ok(format!("{at_a_time} | {rate:.2} | {share:.1}% | {} | {read}, {written} |", usages.len()))
}
