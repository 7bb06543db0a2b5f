//! The README and the docs say what the code does.

use repair_tests::types::Contact;

use crate::support::*;

const README: &str = include_str!("../../README.md");

#[test]
fn every_page_is_listed_and_its_snippets_are_doctests() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap().map(Result::unwrap) {
        let page = format!("docs/{}", entry.file_name().display());
        let has_snippets = std::fs::read_to_string(entry.path()).is_ok_and(|text| text.contains("```rust"));
        assert!(README.contains(&page), "{page}");
        assert_eq!(include_str!("../src/manual.rs").contains(&page), has_snippets, "{page}");
    }
}

#[test]
fn the_readme_shows_the_quickstart() {
    let code = include_str!("../../examples/quickstart.rs").lines().skip(2);
    assert!(README.lines().skip_while(|line| !line.starts_with("use ")).take_while(|line| *line != "```").eq(code));
}

#[test]
fn the_readme_shows_real_feedback() {
    let feedback = issues::<Contact>(r#"{"name": "Mira Voss", "age": 340, "email": "mira at example.com"}"#);
    assert!(feedback.lines().count() == 2 && feedback.lines().all(|line| README.contains(line)), "{feedback}");
}
