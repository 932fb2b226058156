//! apt trusts only the key that NVIDIA retired in April 2022, or uses the repository that was retired with it.

use crate::base::regex;
use crate::finding::Findings;
use crate::image::{FileTree, Origin};
use crate::runtime::Container;
use crate::scan::Content;

const OLD_KEY: &str = "7fa2af80";
const NEW_KEY: &str = "3bf863cc";
const ONLY_OLD_KEY: &str = "apt trusts only NVIDIA's retired key 7fa2af80, so `apt-get update` fails";
const OLD_REPOSITORY: &str = "compute/machine-learning/repos";

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    if let Some(files) = container.image.files {
        return in_files(files, findings);
    }
    let commands = super::commands(container);
    let last_with = |text: &str, removing: bool| {
        commands.iter().rposition(|(_, it)| {
            let removes = it.program() == "rm" || it.words.iter().any(|word| word == "del");
            removes == removing && it.words.iter().any(|word| word.to_ascii_lowercase().contains(text))
        })
    };
    let has_new_key = [NEW_KEY, "d42d0685", "cuda-keyring"].iter().any(|key| last_with(key, false).is_some());
    if let Some(at) = last_with(OLD_KEY, false).filter(|_| !has_new_key) {
        findings.add("key", ONLY_OLD_KEY).at(Origin::instruction(commands[at].0, OLD_KEY));
    } else if let Some(at) = last_with(OLD_REPOSITORY, false).filter(|at| last_with("nvidia-ml.list", true) < Some(*at))
    {
        findings
            .add("repository", "the build adds NVIDIA's retired machine-learning repository")
            .at(Origin::instruction(commands[at].0, OLD_REPOSITORY))
            .fix("drop it: cuDNN, NCCL and TensorRT are in the CUDA repository");
    }
}

fn in_files(files: &FileTree<'_>, findings: &mut Findings) {
    let trusts = |key: &str| {
        files
            .scanned()
            .any(|file| matches!(file.content(), Some(Content::Keyring(ids)) if ids.iter().any(|id| id.ends_with(key))))
    };
    let lists =
        ["/etc/apt/sources.list", "/etc/apt/sources.list.d/*.list"].iter().flat_map(|pattern| files.glob(pattern));
    let uses_cuda = |text: &str| {
        regex!(r"(?m)^[ \t]*deb [^#\n]*compute/cuda/repos").is_match(text) && !text.contains("trusted=yes")
    };
    let list = lists.filter_map(|path| files.get(&path)).find(|file| file.text().is_some_and(uses_cuda));
    if let Some(list) = list.filter(|_| trusts(OLD_KEY) && !trusts(NEW_KEY)) {
        findings
            .add("key", ONLY_OLD_KEY)
            .at(list.origin())
            .because("the image still runs, but no build on top of it can install packages");
    }
}
