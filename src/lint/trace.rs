//! Who loads a library, where the loader looks, and which copy wins.

use serde::Serialize;

use crate::base::{path, printable, wildcard};
use crate::runtime::{Container, Fault, Loader, Place, Via, Workload};

#[derive(Serialize)]
pub struct Trace {
    pub library: String,
    pub loads: Vec<Load>,
    /// Every copy in the image.
    pub copies: Vec<String>,
}

#[derive(Serialize)]
pub struct Load {
    pub name: String,
    /// The package or program that brings it in.
    pub by: String,
    pub chain: String,
    /// False if it is opened at run time.
    pub is_linked: bool,
    pub searched: Vec<Searched>,
    /// The real path of the copy that loads; `None` if none is found.
    pub winner: Option<String>,
}

#[derive(Serialize)]
pub struct Searched {
    pub path: String,
    pub via: String,
    pub result: &'static str,
}

/// `library` is a soname, a name without its version, or a pattern with `*`.
pub fn trace(container: &Container<'_>, library: &str) -> Trace {
    let is_meant = |name: &str| {
        wildcard(library, name) || name.strip_prefix(library).is_some_and(|rest| rest.starts_with(['.', '-']))
    };
    let mut loads = Vec::new();
    for (workload, loader) in container.workloads.iter().zip(container.loader.iter().cycle()) {
        for (index, object) in
            workload.own().filter(|(_, object)| is_meant(object.name()) || is_meant(path::name(&object.path)))
        {
            let requested =
                object.requester.map(|requester| load(workload, loader, &object.aliases[0], requester, Some(index)));
            loads.extend(requested);
        }
        for failure in &workload.failures {
            if let Fault::Missing(name) | Fault::Invalid(name, _) = &failure.problem.fault {
                loads.extend(is_meant(name).then(|| load(workload, loader, name, failure.problem.object, None)));
            }
        }
    }
    let files = container.image.files.iter().flat_map(|files| files.scanned());
    let copies = files.filter(|file| {
        file.elf().is_some_and(|elf| is_meant(file.name()) || elf.soname.as_deref().is_some_and(is_meant))
    });
    Trace { library: library.into(), loads, copies: copies.map(|file| printable(&file.path())).collect() }
}

fn load<'a>(workload: &Workload<'a>, loader: &Loader<'a>, name: &str, requester: usize, loaded: Option<usize>) -> Load {
    let object = loaded.map(|index| &workload.process.objects[index]);
    let mut is_over = false;
    let searched = |Place { path, via }: Place| {
        let wins = !is_over && object.is_some_and(|object| object.path == path);
        let result = match (wins, is_over, loader.visible(&path)) {
            (true, ..) if object.is_some_and(|object| object.file.is_none()) => "wins, mounted from the host",
            (true, ..) => "wins",
            (_, true, Some(_)) => "comes too late",
            (_, true, None) => return None,
            (_, false, Some(_)) => "is for another CPU, or no library",
            (_, false, None) => "not there",
        };
        is_over |= wins;
        let via = match via {
            Via::Rpath(holder) | Via::Runpath(holder) => {
                format!("{via} of {}", path::name(&workload.process.objects[holder].path))
            }
            _ => via.to_string(),
        };
        Some(Searched { path: printable(&path::clean(&path)), via: printable(&via), result })
    };
    Load {
        name: printable(object.map_or(name, |object| object.name())),
        by: printable(&workload.to_string()),
        chain: printable(&workload.chain(requester)),
        is_linked: workload.process.objects[requester]
            .elf()
            .is_some_and(|elf| elf.needed.iter().any(|needed| needed == name)),
        searched: loader.places(&workload.process, name, requester).into_iter().filter_map(searched).collect(),
        winner: object.map(|object| printable(&object.real_path())),
    }
}
