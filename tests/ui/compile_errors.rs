//! Each mistake gives one error, on its own token. `TRYBUILD=overwrite` rewrites the expected output.

#[test]
fn the_derive_says_what_to_write() {
    trybuild::TestCases::new().compile_fail("derive/*.rs");
}

#[test]
#[rustversion::attr(not(stable(1.95)), ignore = "the expected type errors are laid out as Rust 1.95 does it")]
fn the_compiler_points_at_the_rule() {
    trybuild::TestCases::new().compile_fail("compiler/*.rs");
}
