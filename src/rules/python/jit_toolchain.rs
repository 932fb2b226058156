//! A package that compiles code at run time lacks a tool.

use itertools::Itertools;

use crate::base::list;
use crate::data::Tool;
use crate::finding::{Findings, Severity};
use crate::image::File;
use crate::runtime::{Container, Workload};

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let on_request = |workload: &Workload<'_>| workload.known.is_some_and(|known| known.compiles_on_request);
    let has_gpu = |workload: &Workload<'_>| {
        workload.uses_cuda
            || workload.hosts.iter().filter_map(|name| container.workload_of(name)).any(|host| host.uses_cuda)
    };
    let mut gaps: Vec<(&Workload<'_>, &Tool, String)> = Vec::new();
    for workload in
        container.workloads.iter().filter(|it| has_gpu(it) && (container.target.is_given() || !on_request(it)))
    {
        let tools = container
            .data
            .tools
            .iter()
            .filter(|tool| workload.known.is_some_and(|known| known.compiles_with.contains(&tool.name)));
        gaps.extend(tools.filter_map(|tool| Some((workload, tool, gap(container, tool)?))));
    }
    if gaps.iter().any(|(workload, ..)| !on_request(workload)) {
        gaps.retain(|(workload, ..)| !on_request(workload));
    }
    let Some((first, ..)) = gaps.first() else { return };
    let (verb, severity) =
        if on_request(first) { ("can compile", Severity::Note) } else { ("compiles", Severity::Warning) };
    findings
        .about(
            first,
            format!(
                "{first} {verb} code at run time, and lacks {}",
                list(gaps.iter().map(|(.., gap)| gap).unique().collect_vec())
            ),
        )
        .at_most(severity)
        .and(
            gaps.iter()
                .filter(|(other, ..)| other.name != first.name)
                .map(|(other, ..)| format!("{other} is affected too")),
        )
        .fix(format!("install {}", list(gaps.iter().map(|(_, tool, _)| &tool.install).unique().collect_vec())));
}

/// What is wrong with a tool, if anything.
fn gap(container: &Container<'_>, tool: &Tool) -> Option<String> {
    let found = find(container, tool);
    if found.is_empty() {
        return (!tool.optional && !container.start.launch.is_uncertain()).then(|| tool.what.clone());
    }
    let gpu = container.target.gpu.as_ref().filter(|_| tool.must_know_gpu)?;
    let newest = found.iter().map(|file| file.elf()?.compiler()).collect::<Option<Vec<_>>>()?.into_iter().max()?;
    (newest < gpu.first_cuda?)
        .then(|| format!("a newer {}: it is of CUDA {newest}, which does not know the {gpu}", tool.what))
}

fn find<'a>(container: &Container<'a>, tool: &Tool) -> Vec<File<'a>> {
    let (Some(files), Some(python), launch) = (container.image.files, &container.python, &container.start.launch)
    else {
        return Vec::new();
    };
    let program = |name: &str| launch.which(name, files).map(|(_, file)| file);
    if let Some(value) = tool.variable.as_ref().and_then(|name| launch.variable(name)) {
        return value.split_whitespace().next().and_then(program).into_iter().collect();
    }
    let patterns = tool
        .files
        .iter()
        .filter_map(|it| launch.expand(&it.replace("{base}", &python.base).replace("{version}", &python.version)));
    let paths = patterns
        .flat_map(|pattern| if pattern.starts_with('/') { files.glob(&pattern) } else { python.glob(files, &pattern) });
    tool.programs.iter().filter_map(|name| program(name)).chain(paths.filter_map(|path| files.get(&path))).collect()
}
