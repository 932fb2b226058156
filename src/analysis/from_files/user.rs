//! What the imported packages need of the user that they run as.

use itertools::Itertools;

use crate::analysis::facts::{Analysis, Unprepared};
use crate::base::path;
use crate::container::Container;
use crate::data::UserNeed;
use crate::image::{File, FileTree, Lookup};
use crate::python::{Certainty, Provenance, Site};
use crate::scan::python::{Usage, top_name};

pub fn unprepared<'a>(analysis: &Analysis<'a>, files: &'a FileTree<'a>) -> Vec<Unprepared<'a>> {
    let container = &analysis.container;
    // A runtime that runs as its caller brings that user's account and home along.
    if container.launch.user.identity.uid == 0 || analysis.target.runtime.runs_as_caller {
        return Vec::new();
    }
    let rows = container.data.python.user_needs.iter();
    let lacks = rows.filter_map(|need| lack(need, analysis, files));
    lacks.unique_by(|lack| lack.folder.clone()).collect()
}

fn lack<'a>(
    need: &'a UserNeed,
    analysis: &Analysis<'a>,
    files: &'a FileTree<'a>,
) -> Option<Unprepared<'a>> {
    let container = &analysis.container;
    let launch = &container.launch;
    let imported = &analysis.imported;
    if let Some(name) = &need.package {
        let package = container.distributions.get(name)?;
        need.versions
            .admits_or_newest(package.version.as_ref())
            .then_some(())?;
    }
    if need
        .variables
        .iter()
        .any(|variable| imported.may_set(variable, launch))
    {
        return None;
    }
    let folder = need
        .folder
        .as_ref()
        .map(|folder| path::join(launch.variable("HOME").unwrap_or(&launch.user.home), folder));
    let is_prepared = match &folder {
        Some(folder) => {
            launch.doubt_about(&["HOME"]).is_some() || can_make(folder, container, files)
        }
        None => launch.user.has_account() || may_change("/etc/passwd", container),
    };
    if is_prepared {
        return None;
    }
    let (used, site) = uses(need, analysis).into_iter().find(|(_, site)| {
        let beside = imported.modules[site.module].file.map(File::parent);
        let can_cache_beside = beside.is_some_and(|folder| {
            can_make(&path::join(&folder.path(), "__pycache__"), container, files)
        });
        !(need.caching && can_cache_beside)
    })?;
    Some(Unprepared {
        need,
        used: used.into(),
        chain: imported.chain_to(site),
        folder,
    })
}

/// The calls and imports that bring a need about.
fn uses<'u>(need: &UserNeed, analysis: &'u Analysis<'_>) -> Vec<(&'u str, Site)> {
    let imported = &analysis.imported;
    let is_own = |site: Site| imported.modules[site.module].provenance == Provenance::Own;
    let counts = |site: Site| {
        is_own(site) || (!need.by_own_code && imported.certainty(site) == Certainty::Certain)
    };
    let mut found = Vec::new();
    for one in &imported.uses {
        let fits = match one.usage {
            Usage::CachingCall => true,
            Usage::Call => !need.caching,
            Usage::Value | Usage::InRoute => false,
        };
        // A package's calls of its own functions are not what its row is about.
        let is_internal = || top_name(&one.name) == imported.modules[one.site.module].top_name();
        if fits && need.uses.matches(&one.name) && counts(one.site) && !is_internal() {
            found.push((&*one.name, one.site));
        }
    }
    for module in &imported.modules {
        if let Some(site) = module.importer
            && counts(site)
            && need.uses.0.contains(&module.name)
        {
            found.push((&module.name, site));
        }
    }
    found
}

/// Whether a volume or the entry script may change a path.
fn may_change(file: &str, container: &Container<'_>) -> bool {
    let mut volumes = container.config.volumes.keys();
    container.launch.changes.touches(file)
        || volumes.any(|volume| {
            path::below(file, volume).is_some() || path::below(volume, file).is_some()
        })
}

/// Whether the user can write in a folder, or make it.
fn can_make<'a>(folder: &str, container: &Container<'a>, files: &'a FileTree<'a>) -> bool {
    let launch = &container.launch;
    // An entry script that starts as root commonly hands folders over before it becomes the user.
    if may_change(folder, container)
        || launch.follows_a_program()
        || path::below(folder, "/tmp").is_some()
    {
        return true;
    }
    let mut nearest = folder;
    loop {
        match files.look_up(nearest, &launch.user.identity) {
            Lookup::Found(found) => {
                return nearest != "/" && found.can_write(&launch.user.identity);
            }
            Lookup::Denied(_) => return false,
            Lookup::Missing => nearest = path::parent(nearest),
        }
    }
}
