//! Turns the manual's pages into the modules of `guide`, with links that lead somewhere in the API documentation.

use std::error::Error;
use std::fs;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=manual");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let mut modules = String::new();
    // Where a checkout has no symbolic links, there are no guides.
    for entry in fs::read_dir("manual").into_iter().flatten() {
        let path = entry?.path();
        if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".md")) {
            let page = with_own_links(&fs::read_to_string(&path)?);
            modules += &format!("#[doc = {:?}]\npub mod {} {{}}\n", page.trim_start_matches("# "), module_of(name));
        }
    }
    Ok(fs::write(out.join("guide.rs"), modules)?)
}

fn module_of(page: &str) -> String {
    if page == "loop" { "the_loop".into() } else { page.replace('-', "_") }
}

/// A link to another page goes to its module, and one to a file of the repository becomes its words.
fn with_own_links(mut rest: &str) -> String {
    let mut page = String::new();
    while let Some((before, after)) = rest.split_once("](")
        && let Some((target, after)) = after.split_once(')')
    {
        let (text, words) = before.rsplit_once('[').unwrap_or(("", before));
        page += &match target.split_once(".md") {
            _ if target.starts_with('#') || target.contains("://") => format!("{before}]({target})"),
            Some((name, anchor)) if !name.contains('/') => {
                format!("{before}](crate::guide::{}{anchor})", module_of(name))
            }
            _ => format!("{}{words}", text.trim_end_matches('!')),
        };
        rest = after;
    }
    page + rest
}
