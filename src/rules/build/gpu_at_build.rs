//! A build step needs a GPU, which builds do not have.

use crate::base::regex;
use crate::build::{Install, Invocation};
use crate::finding::Findings;
use crate::image::Origin;
use crate::runtime::Container;
use crate::scan::Manager;

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let mut reported = Vec::new();
    for (index, invocation) in super::commands(container) {
        let instruction = &container.image.instructions[index];
        let is_candidate = invocation.program() == "nvidia-smi"
            || invocation.program().starts_with("python")
            || builds_blind(&invocation);
        if !is_candidate || reported.contains(&index) || instruction.text.contains("--device") {
            continue;
        }
        let may_fail = invocation.is_conditional || instruction.text.contains("||");
        let asserts = invocation.program().starts_with("python")
            && regex!(r"assert +torch\.cuda\.is_available").is_match(&instruction.text);
        if !may_fail && (invocation.program() == "nvidia-smi" || asserts) {
            let word = if asserts { "torch.cuda.is_available" } else { "nvidia-smi" };
            findings
                .add(word, format!("`{word}` fails here, because a build has no GPU and no driver"))
                .at(Origin::instruction(index, word));
            reported.push(index);
        } else if let Some(name) = container
            .data
            .source_extensions
            .iter()
            .find_map(|it| it.group(&instruction.text))
            .filter(|_| builds_blind(&invocation))
        {
            findings
                .add(
                    name.to_lowercase(),
                    format!("{name} is compiled with no GPU to look at, so it gets no CUDA code or fails to build"),
                )
                .at(Origin::instruction(index, name))
                .symptom("RuntimeError: Not compiled with GPU support")
                .fix("before it, set ENV FORCE_CUDA=1 and TORCH_CUDA_ARCH_LIST to your GPUs, such as \"8.0;8.9;9.0\"");
            reported.push(index);
        }
    }
}

/// Whether it builds from source with nothing to say which GPUs to build for.
fn builds_blind(invocation: &Invocation) -> bool {
    let is_source = |word: &String| {
        regex!(r"git\+|^\.|^/|^-e$|setup\.py$").is_match(word) && !word.ends_with(".whl") && !word.ends_with(".txt")
    };
    let is_installer = Install::of(invocation).is_some_and(|it| it.manager == Manager::Pip)
        || invocation.program().starts_with("python");
    let is_told = ["TORCH_CUDA_ARCH_LIST", "FORCE_CUDA", "TCNN_CUDA_ARCHITECTURES"]
        .iter()
        .any(|name| invocation.variables.contains_key(*name));
    is_installer && invocation.words[1..].iter().any(is_source) && !is_told
}
