//! The packages that build instructions ask for, when there are no files to look at.

use super::{Origin, Package};
use crate::dockerfile::{Install, Instruction, Request};
use crate::text::wildcard;

fn package<'a>(index: usize, install: &Install, request: &Request) -> Package<'a> {
    Package {
        manager: install.manager,
        name: request.name.clone(),
        version: request.version.clone(),
        origin: Origin::instruction(index, &request.word),
        build: request.build.clone(),
        url: request.url.clone().or((!install.indexes.is_empty()).then(|| install.indexes.join(" "))),
        extras: request.extras.clone(),
        requires: &[],
        root: None,
        metadata: None,
        listed: &[],
    }
}

/// Each package that is named, in order, and whether it is being removed.
pub fn requests<'a>(instructions: &[Instruction]) -> Vec<(Package<'a>, bool)> {
    let mut found = Vec::new();
    for (index, instruction) in instructions.iter().enumerate() {
        for install in instruction.installs().iter().filter(|install| instruction.reach.includes(install.manager)) {
            found.extend(install.requests.iter().map(|request| (package(index, install, request), install.removes)));
        }
    }
    found
}

/// What is left at the end.
pub fn packages<'a>(instructions: &[Instruction]) -> Vec<Package<'a>> {
    let mut packages: Vec<Package<'_>> = Vec::new();
    for (request, removes) in requests(instructions) {
        let same = |package: &Package<'_>| package.manager == request.manager && wildcard(&request.name, &package.name);
        // Asking again with no pin leaves what is installed.
        if removes || request.version.is_some() || !request.extras.is_empty() || !packages.iter().any(same) {
            packages.retain(|package| !same(package));
            packages.extend((!removes).then_some(request));
        }
    }
    packages
}
