//! Each mistake gives one error, on its own token. `TRYBUILD=overwrite` rewrites the expected output.

#[test]
fn the_derive_says_what_to_write() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("derive/*.rs");
    // The compiler lays out type errors differently from release to release.
    if rustversion::cfg!(stable(1.95)) {
        cases.compile_fail("compiler/*.rs");
    }
}
