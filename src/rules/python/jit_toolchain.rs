//! A package that compiles code at run time lacks a tool.

use itertools::Itertools;

use crate::analysis::{Analysis, Importance, Stakes, ToolState, ToolUse, Workload};
use crate::base::list;
use crate::finding::Findings;

/// A tool that will not do, and what is lacking.
struct Lack<'l, 'a> {
    user: &'l Workload<'a>,
    tool_use: &'l ToolUse<'a>,
    what: String,
}

fn is_on_request(user: &Workload<'_>) -> bool {
    user.known.is_some_and(|known| known.compiles_on_request)
}

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    let mut lacks: Vec<Lack<'_, '_>> = analysis
        .packages
        .tools
        .iter()
        .filter_map(|tool_use| lack(tool_use, analysis))
        .collect();
    // What compiles only on request matters least: with a target, and where nothing else is to be said.
    if !analysis.target.is_given() || lacks.iter().any(|lack| !is_on_request(lack.user)) {
        lacks.retain(|lack| !is_on_request(lack.user));
    }
    let Some(first) = lacks.first().map(|lack| lack.user) else {
        return;
    };
    let (verb, importance) = if is_on_request(first) {
        ("can compile", Importance::OnRequest)
    } else {
        ("compiles", Importance::Feature)
    };

    let lacking = list(lacks.iter().map(|lack| &lack.what).unique());
    let finding = findings.about(
        first,
        format!("{first} {verb} code at run time, and lacks {lacking}"),
    );
    finding.stakes(&Stakes::new(importance));
    finding.fix(format!(
        "install {}",
        list(
            lacks
                .iter()
                .map(|lack| &lack.tool_use.tool.install)
                .unique()
        )
    ));
    for lack in &lacks {
        if lack.user.name != first.name {
            finding.because(format!("{} is affected too", lack.user));
        }
        if let ToolState::Absent(doubt) = &lack.tool_use.state {
            finding.rests_on(doubt.as_ref());
        }
    }
}

fn lack<'l, 'a>(tool_use: &'l ToolUse<'a>, analysis: &'l Analysis<'a>) -> Option<Lack<'l, 'a>> {
    let tool = tool_use.tool;
    let what = match tool_use.state {
        ToolState::Absent(_) if !tool.optional => tool.what.clone(),
        ToolState::Present(Some(release)) if tool.must_know_gpu => {
            let gpu = analysis.target.gpu.as_ref()?;
            if release >= gpu.first_cuda? {
                return None;
            }
            format!(
                "a newer {}: it is of CUDA {release}, which does not know the {gpu}",
                tool.what
            )
        }
        _ => return None,
    };
    Some(Lack {
        user: &analysis.workloads[tool_use.workload],
        tool_use,
        what,
    })
}
