//! Second copies of CUDA libraries that nothing loads.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::analysis::Analysis;
use crate::base::bytes;
use crate::finding::Findings;

const WORTH_SAYING: u64 = 100_000_000;
const MOST_FOLDERS: usize = 4;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    let spare = &analysis.libraries.spare;
    let Some(largest) = spare.iter().max_by_key(|copy| copy.size) else {
        return;
    };
    let total: u64 = spare.iter().map(|copy| copy.size).sum();
    if total < WORTH_SAYING {
        return;
    }
    let mut by_folder = BTreeMap::new();
    for copy in spare {
        *by_folder.entry(&copy.folder).or_insert(0) += copy.size;
    }
    let message = format!(
        "{} of CUDA libraries are second copies that nothing is seen to load",
        bytes(total)
    );
    let finding = findings.add("cuda", message).at(largest.origin.clone());
    for (folder, size) in by_folder
        .into_iter()
        .sorted_by_key(|(_, size)| std::cmp::Reverse(*size))
        .take(MOST_FOLDERS)
    {
        finding.because(format!("{} in {folder}", bytes(size)));
    }
}
