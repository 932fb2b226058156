//! A build step needs a GPU, which builds do not have.

use super::commands::{self, WrittenCommand};
use crate::analysis::Analysis;
use crate::base::regex;
use crate::build::{Install, Invocation};
use crate::data::Data;
use crate::finding::Findings;
use crate::image::Origin;
use crate::scan::Manager;

/// At most one finding for each instruction.
pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    let mut last_reported = None;
    for command in commands::all(analysis) {
        if last_reported == Some(command.index) || command.instruction.text.contains("--device") {
            continue;
        }
        if let Some(test) = failing_test(&command) {
            let message = format!("`{test}` fails here, because a build has no GPU and no driver");
            findings
                .add(test, message)
                .at(Origin::instruction(command.index, test));
            last_reported = Some(command.index);
        } else if let Some(name) = blind_build(&command, analysis.container.data) {
            findings
                .add(
                    name.to_lowercase(),
                    format!("{name} is compiled with no GPU to look at, so it gets no CUDA code or fails to build"),
                )
                .at(Origin::instruction(command.index, name))
                .symptom("RuntimeError: Not compiled with GPU support")
                .fix("before it, set ENV FORCE_CUDA=1 and TORCH_CUDA_ARCH_LIST to your GPUs, such as \"8.0;8.9;9.0\"");
            last_reported = Some(command.index);
        }
    }
}

/// The test for a GPU that a command makes, unless the build goes on when that fails.
fn failing_test(
    WrittenCommand {
        instruction,
        invocation,
        ..
    }: &WrittenCommand<'_>,
) -> Option<&'static str> {
    if invocation.is_conditional || invocation.may_fail {
        return None;
    }
    if invocation.program().starts_with("python")
        && regex!(r"assert +torch\.cuda\.is_available").is_match(&instruction.text)
    {
        return Some("torch.cuda.is_available");
    }
    (invocation.program() == "nvidia-smi").then_some("nvidia-smi")
}

/// The extension that a command builds from source with nothing to say which GPUs to build for.
fn blind_build<'c>(command: &WrittenCommand<'c>, data: &Data) -> Option<&'c str> {
    let told_by = [
        "TORCH_CUDA_ARCH_LIST",
        "FORCE_CUDA",
        "TCNN_CUDA_ARCHITECTURES",
    ];
    let invocation = &command.invocation;
    if !builds_from_source(invocation)
        || told_by
            .iter()
            .any(|name| invocation.variables.contains_key(*name))
    {
        return None;
    }
    data.source_extensions
        .iter()
        .find_map(|pattern| pattern.group(&command.instruction.text))
}

fn builds_from_source(invocation: &Invocation) -> bool {
    let is_source = |word: &String| {
        regex!(r"git\+|^\.|^/|^-e$|setup\.py$").is_match(word)
            && !word.ends_with(".whl")
            && !word.ends_with(".txt")
    };
    let is_pip = Install::of(invocation).is_some_and(|install| install.manager == Manager::Pip);
    (is_pip || invocation.program().starts_with("python"))
        && invocation.words.iter().skip(1).any(is_source)
}
