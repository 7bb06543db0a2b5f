//! In a program of its own, since it counts every allocation of the process.

use peak_alloc::PeakAlloc;
use repair_core::observe::{Rows, Summary};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

#[test]
fn a_million_rows_summarize_in_constant_memory() {
    let mut record = Rows::new(&include_bytes!("fixtures/ledger-v1.jsonl")[..])
        .map(Result::unwrap)
        .find(|row| !row.faults.is_empty())
        .unwrap();
    let mut summary = Summary::new();
    let mut add = |rows: std::ops::Range<u32>| {
        for row in rows {
            // No two rows share a label or a path, which is the worst case.
            (record.label, record.faults[0].path) = (Some(format!("{row:07}")), format!("{row:07}"));
            summary.add(&record);
        }
        HEAP.current_usage()
    };
    let (early, late) = (add(0..10_000), add(10_000..1_000_000));
    assert!(late < early + 4096, "{early} bytes, then {late}");
    assert_eq!(summary.total().extractions(), 1_000_000);
}
