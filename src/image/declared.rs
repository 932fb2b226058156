//! The packages that build instructions ask for, when there are no files to look at.

use super::requirement::Requirement;
use super::{Origin, Package};
use crate::base::wildcard;
use crate::build::shell::UNKNOWN;
use crate::build::{Install, Instruction, Request};
use crate::cuda::Release;
use crate::data::Data;
use crate::scan::Manager;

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

/// Something of this name is installed, but not which release or flavour.
fn unknown(package: Package<'_>) -> Package<'_> {
    Package { version: None, build: None, url: Some(UNKNOWN.into()), extras: Vec::new(), ..package }
}

/// Each command that reaches the image, with the index of its instruction.
fn installs(instructions: &[Instruction]) -> impl Iterator<Item = (usize, Install)> {
    let all = instructions
        .iter()
        .enumerate()
        .flat_map(|(index, it)| it.installs().into_iter().map(move |install| (index, install)));
    all.filter(|(index, install)| instructions[*index].reach.includes(install.manager))
}

/// Each package that is asked for, in order.
pub fn requests<'a>(instructions: &[Instruction]) -> Vec<Package<'a>> {
    let adding = installs(instructions).filter(|(_, install)| !install.removes);
    adding
        .flat_map(|(index, install)| {
            install.requests.iter().map(|request| package(index, &install, request)).collect::<Vec<_>>()
        })
        .collect()
}

/// What is left at the end.
pub fn packages<'a>(instructions: &[Instruction], data: &Data) -> Vec<Package<'a>> {
    let mut packages: Vec<Package<'_>> = Vec::new();
    for (index, install) in installs(instructions) {
        let is_same =
            |request: &Request, old: &Package<'_>| old.manager == install.manager && wildcard(&request.name, &old.name);
        if install.removes {
            packages.retain(|old| !install.requests.iter().any(|request| is_same(request, old)));
            continue;
        }
        // Once a command replaces one package, the resolver may replace any other that it names.
        let replaces_any = install
            .requests
            .iter()
            .any(|request| packages.iter().any(|old| is_same(request, old) && !satisfies(old, request, &install)));
        for request in &install.requests {
            let (new, old) = (package(index, &install, request), packages.iter().position(|old| is_same(request, old)));
            match old {
                Some(at)
                    if satisfies(&packages[at], request, &install) && (request.version.is_some() || !replaces_any) =>
                {
                    packages[at].extras.extend(new.extras);
                }
                _ if install.is_conditional && new.is_system() => {}
                _ => {
                    packages.retain(|old| !is_same(request, old));
                    packages.push(if install.is_conditional { unknown(new) } else { new });
                }
            }
        }
        if install.manager == Manager::Pip && !install.without_dependencies {
            add_dependencies(&mut packages, index, &install, data);
        }
    }
    packages
}

/// Whether the package manager would leave `old` alone.
fn satisfies(old: &Package<'_>, request: &Request, install: &Install) -> bool {
    let release = old.version.as_deref().and_then(|version| version.split('+').next());
    match &request.version {
        _ if install.reinstalls || request.url.is_some() => false,
        Some(wanted) => old.version.as_ref() == Some(wanted) || release == Some(wanted),
        None => !install.upgrades && Requirement::parse(&request.word).is_none_or(|range| range.admits(release)),
    }
}

/// What the data says that these requests bring along, or replace.
fn add_dependencies(packages: &mut Vec<Package<'_>>, index: usize, install: &Install, data: &Data) {
    for request in &install.requests {
        let known = data.framework_of(&request.name);
        let host = known.and_then(|known| known.built_for.as_ref());
        let brought = data.brings.iter().filter(|(_, users)| users.matches(&request.name)).map(|(name, _)| name);
        for name in brought.chain(host).filter(|name| install.requests.iter().all(|other| other.name != **name)) {
            let dependency = package(
                index,
                install,
                &Request { word: request.word.clone(), name: name.clone(), ..Request::default() },
            );
            let Some(old) = packages.iter_mut().find(|old| old.name == *name) else {
                packages.push(dependency);
                continue;
            };
            // A pinned extension pins its host, and pip swaps the host to match.
            let paired = known.zip(request.version.as_ref()).and_then(|(known, version)| known.paired_release(version));
            let fits = paired
                .zip(old.version.as_deref().and_then(Release::leading))
                .is_some_and(|(wanted, has)| wanted.agrees(&has, 2));
            if Some(name) == host
                && !fits
                && (request.version.is_some() || known.is_some_and(|it| it.built_for_release.is_empty()))
            {
                *old = unknown(dependency);
            }
        }
    }
}
