//! Second copies of CUDA libraries that nothing loads.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::base::{bytes, path};
use crate::finding::Findings;
use crate::image::File;
use crate::runtime::Container;

const WORTH_SAYING: u64 = 100_000_000;

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let Some(files) = container.image.files else { return };
    let is_cuda = |file: &File<'_>| container.data.libraries.cuda.matches(path::library_stem(file.name()));
    let objects = container.workloads.iter().flat_map(|workload| workload.own());
    let loaded = objects.filter_map(|(_, object)| object.file).filter(is_cuda).unique().collect_vec();
    let is_spare = |file: &File<'_>| {
        !loaded.contains(file)
            && loaded.iter().any(|used| path::library_stem(used.name()) == path::library_stem(file.name()))
    };
    let spare = files.scanned().filter(is_cuda).filter(is_spare).unique().collect_vec();
    let total: u64 = spare.iter().map(|file| file.size()).sum();
    let Some(largest) = spare.iter().max_by_key(|file| file.size()).filter(|_| total >= WORTH_SAYING) else { return };

    let mut by_folder = BTreeMap::new();
    for file in &spare {
        *by_folder.entry(file.parent().path()).or_insert(0) += file.size();
    }
    let mut folders: Vec<_> = by_folder.into_iter().collect();
    folders.sort_by_key(|(_, size)| std::cmp::Reverse(*size));
    findings
        .add("cuda", format!("{} of CUDA libraries are second copies that nothing is seen to load", bytes(total)))
        .at(largest.origin())
        .and(folders.into_iter().take(4).map(|(folder, size)| format!("{} in {folder}", bytes(size))));
}
