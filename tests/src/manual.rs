//! Makes each Rust snippet of the README and the docs a doctest.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme "README.md"
    attributes "docs/attributes.md"
    clients "docs/clients.md"
    cost "docs/cost.md"
    documents "docs/documents.md"
    jobs "docs/jobs.md"
    long_documents "docs/long-documents.md"
    the_loop "docs/loop.md"
    observing "docs/observing.md"
    reading "docs/reading.md"
    streams "docs/streams.md"
    testing "docs/testing.md"
    trust "docs/trust.md"
    tuning "docs/tuning.md"
    tutorial "docs/tutorial.md"
}
