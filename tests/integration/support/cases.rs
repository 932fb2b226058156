//! Tables of named cases.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Checks every case, even after one has failed, and then names those that failed.
#[track_caller]
pub fn each_case<Case>(
    cases: impl IntoIterator<Item = (&'static str, Case)>,
    check: impl Fn(Case),
) {
    let mut failed = Vec::new();
    for (name, case) in cases {
        if catch_unwind(AssertUnwindSafe(|| check(case))).is_err() {
            eprintln!("the failure above is that of the case `{name}`\n");
            failed.push(name);
        }
    }
    assert!(failed.is_empty(), "these cases failed: {failed:#?}");
}
