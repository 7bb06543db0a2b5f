//! The README and the docs say what the code does.

const README: &str = include_str!("../../README.md");

#[test]
fn every_page_is_listed_and_its_snippets_are_doctests() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap().map(Result::unwrap) {
        let page = format!("docs/{}", entry.file_name().display());
        let has_snippets = std::fs::read_to_string(entry.path()).is_ok_and(|text| text.contains("```rust"));
        assert!(README.contains(&page) || !page.ends_with(".md"), "{page}");
        assert_eq!(include_str!("../src/manual.rs").contains(&page), has_snippets, "{page}");
    }
}

#[test]
fn the_readme_shows_the_type_that_its_command_runs() {
    let example = include_str!("../../examples/invoice.rs");
    let start = example.find("/// An invoice.").unwrap();
    let end = start + example[start..].find("\n}\n").unwrap();
    assert!(README.contains(&example[start..end]));
}
