//! The tools with which packages compile code at run time.

use crate::analysis::facts::{Analysis, ToolNeed, ToolState, ToolUse, Workload};
use crate::container::Container;
use crate::data::{Framework, Tool};
use crate::image::{File, FileTree};
use crate::python::Certainty;
use crate::scan::python::{Usage, top_name};

pub fn uses<'a>(analysis: &Analysis<'a>, files: &'a FileTree<'a>) -> Vec<ToolUse<'a>> {
    let container = &analysis.container;
    let named = |name: &String| container.data.tools.iter().find(|tool| tool.name == *name);
    let mut uses = Vec::new();
    for (place, workload) in analysis.workloads.iter().enumerate() {
        let Some(known) = workload.known.filter(|_known| has_gpu(workload, analysis)) else {
            continue;
        };
        let chain = request_to_compile(known, analysis);
        for tool in container.data.tools_of(known) {
            uses.push(ToolUse {
                workload: place,
                chain: chain.clone(),
                tool,
                need: need(tool, known, workload, analysis),
                state: state(tool, container, files),
            });
        }
    }
    let imported = &analysis.imported;
    for call in imported.uses.iter().filter(|one| one.usage != Usage::Value) {
        let Some(tools) = container.data.python.compilers.get(&*call.name) else {
            continue;
        };
        let Some(workload) = analysis.place_of(top_name(&call.name)) else {
            continue;
        };
        for tool in tools.iter().filter_map(named) {
            uses.push(ToolUse {
                workload,
                chain: Some(imported.chain_to(call.site)),
                tool,
                need: match imported.certainty(call.site) {
                    Certainty::Certain => ToolNeed::AtImport,
                    Certainty::Possible => ToolNeed::AtFirstUse,
                },
                state: state(tool, container, files),
            });
        }
    }
    uses
}

/// The imports that lead to a call which makes a package compile.
fn request_to_compile(known: &Framework, analysis: &Analysis<'_>) -> Option<String> {
    let imported = &analysis.imported;
    if known.compiles_for.0.is_empty() {
        return None;
    }
    let call = imported
        .uses
        .iter()
        .find(|one| known.compiles_for.matches(&one.name))?;
    Some(imported.chain_to(call.site))
}

fn need<'a>(
    tool: &Tool,
    known: &Framework,
    workload: &Workload<'a>,
    analysis: &Analysis<'a>,
) -> ToolNeed {
    let imported = &analysis.imported;
    let first = workload
        .package
        .and_then(|package| imported.first_of(package));
    let is_certain = first.is_some_and(|id| imported.modules[id].certainty == Certainty::Certain);
    let range = known.tests_tools_at_import.as_ref();
    let is_tested = range.is_some_and(|range| range.admits(workload.version()) == Some(true))
        && known.compiles_with.first() == Some(&tool.name);
    if is_tested && is_certain && analysis.target.is_given() {
        ToolNeed::AtImport
    } else if known.compiles_on_request || (range.is_some() && !is_tested) {
        ToolNeed::OnRequest
    } else {
        ToolNeed::AtFirstUse
    }
}

/// Whether it uses CUDA, or imports something that does.
fn has_gpu(workload: &Workload<'_>, analysis: &Analysis<'_>) -> bool {
    let mut hosts = workload
        .hosts
        .iter()
        .filter_map(|name| analysis.place_of(name));
    workload.uses_cuda() || hosts.any(|host| analysis.workloads[host].uses_cuda())
}

fn state<'a>(tool: &Tool, container: &Container<'a>, files: &'a FileTree<'a>) -> ToolState {
    let copies = find(tool, container, files);
    if copies.is_empty() {
        let variables: Vec<&str> = tool
            .variable
            .as_deref()
            .into_iter()
            .chain(["PATH"])
            .collect();
        return ToolState::Absent(container.launch.doubt_about(&variables).cloned());
    }
    let releases: Option<Vec<_>> = copies.iter().map(|file| file.elf()?.compiler()).collect();
    ToolState::Present(releases.and_then(|releases| releases.into_iter().max()))
}

fn find<'a>(tool: &Tool, container: &Container<'a>, files: &'a FileTree<'a>) -> Vec<File<'a>> {
    let launch = &container.launch;
    let program = |name: &str| launch.which(name, files).map(|program| program.file);
    if let Some(command) = tool
        .variable
        .as_ref()
        .and_then(|name| launch.variable(name))
    {
        return Vec::from_iter(command.split_whitespace().next().and_then(program));
    }
    let mut found: Vec<File<'a>> = tool
        .programs
        .iter()
        .filter_map(|name| program(name))
        .collect();
    let Some(python) = &container.python else {
        return found;
    };
    for pattern in &tool.files {
        let filled = pattern
            .replace("{base}", &python.base)
            .replace("{version}", &python.version);
        let Some(pattern) = launch.expand(&filled) else {
            continue;
        };
        let paths = if pattern.starts_with('/') {
            files.glob(&pattern)
        } else {
            python.glob(files, &pattern)
        };
        found.extend(paths.iter().filter_map(|path| files.get(path)));
    }
    found
}
