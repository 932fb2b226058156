//! The packages that an image's files show to be installed.

use rustc_hash::FxHashSet;

use super::file::File;
use super::package::Package;
use super::tree::FileTree;
use crate::base::path;
use crate::data::{Data, Framework};
use crate::package::{PackageName, PackageSource, PackageVersion};
use crate::scan::{Content, Listed, Manager, PackageRecord};

/// A metadata file, and the folders that it is seen in. Through a link, those are not its own.
#[derive(Clone, Copy)]
struct Metadata<'a> {
    file: File<'a>,
    /// Holds its companions, such as `RECORD`.
    folder: File<'a>,
    /// Holds that folder.
    site: File<'a>,
}

pub fn packages<'a>(tree: &'a FileTree<'a>, data: &Data) -> Vec<Package<'a>> {
    let mut packages = Vec::new();
    for metadata in tree.notable().filter_map(metadata_at) {
        if let Some(Content::Packages(records)) = metadata.file.content() {
            packages.extend(records.iter().map(|record| package(tree, metadata, record)));
        }
    }
    let unlisted = without_metadata(tree, data, &packages);
    packages.extend(unlisted);
    packages
}

/// The metadata that an entry is or links to. uv can link each file of a package, and Nix links its folders.
fn metadata_at(entry: File<'_>) -> Option<Metadata<'_>> {
    let is_info =
        |file: File<'_>| file.name().ends_with(".dist-info") || file.name().ends_with(".egg-info");
    let folder = entry.parent();
    if entry.link().is_some() && !is_info(entry) && !is_info(folder) {
        return None;
    }
    let file = entry.follow()?;
    if file.is_dir() {
        let inside = file.get("METADATA").or(file.get("PKG-INFO"))?;
        return Some(Metadata {
            file: inside,
            folder: file,
            site: folder,
        });
    }
    let site = if is_info(entry) {
        folder
    } else {
        folder.parent()
    };
    Some(Metadata { file, folder, site })
}

fn listing(file: Option<File<'_>>) -> Option<&[Listed]> {
    match file?.content()? {
        Content::Listing(listed) => Some(listed),
        _ => None,
    }
}

/// The address in a distribution's `direct_url.json`.
fn direct_address(folder: File<'_>) -> Option<String> {
    let direct: serde_json::Value =
        serde_json::from_str(folder.get("direct_url.json")?.text()?).ok()?;
    let decoded = percent_encoding::percent_decode_str(direct["url"].as_str()?);
    Some(decoded.decode_utf8_lossy().into_owned())
}

fn package<'a>(
    tree: &'a FileTree<'a>,
    metadata: Metadata<'a>,
    record: &'a PackageRecord,
) -> Package<'a> {
    let Metadata { file, folder, site } = metadata;
    let mut package = Package {
        version: Some(PackageVersion::new(&record.version)),
        build: record.build.clone(),
        requires: &record.requires,
        root: tree.get("/"),
        metadata: Some(file),
        listed: &record.files,
        ..Package::named(
            record.manager,
            PackageName::exact(&record.name),
            file.origin(),
        )
    };
    match record.manager {
        Manager::Pip => {
            package.name = PackageName::python(&record.name);
            package.root = Some(site);
            let listed =
                listing(folder.get("RECORD")).or(listing(folder.get("installed-files.txt")));
            package.listed = listed.unwrap_or_default();
            package.source =
                direct_address(folder).map_or(PackageSource::Default, PackageSource::Address);
        }
        Manager::Conda => package.root = Some(site),
        // Every install rewrites the database, so a package's own files tell which layer brought it.
        Manager::Dpkg => {
            let list_for = |arch: &str| folder.get(&format!("info/{}{arch}.list", record.name));
            let list = ["", ":amd64", ":arm64"].into_iter().find_map(list_for);
            package.listed = listing(list).unwrap_or_default();
            package.origin.layer = list.map(File::layer).or(package.origin.layer);
        }
        Manager::Rpm => {
            package.origin.layer = package
                .intact_files()
                .map(File::layer)
                .max()
                .or(package.origin.layer)
        }
    }
    package
}

/// The known packages that can be imported although their metadata is gone, as in images that were slimmed.
fn without_metadata<'a>(
    tree: &'a FileTree<'a>,
    data: &Data,
    listed: &[Package<'a>],
) -> Vec<Package<'a>> {
    let mut accounted_for = FxHashSet::default();
    for package in listed
        .iter()
        .filter(|package| package.manager == Manager::Pip)
    {
        if let Some(known) = data.framework_of(&package.name) {
            accounted_for.insert((package.root, known.name.as_str()));
        }
    }
    let modules: Vec<(&str, &Framework)> = data
        .frameworks
        .iter()
        .filter_map(|known| Some((known.top_module()?, known)))
        .collect();
    let mut packages = Vec::new();
    for site in tree.folders_outside_packages() {
        for (module, known) in &modules {
            if site.get(module).is_some()
                && !accounted_for.contains(&(Some(site), known.name.as_str()))
            {
                packages.extend(found_by_module(tree, site, module, known));
            }
        }
    }
    packages
}

fn found_by_module<'a>(
    tree: &'a FileTree<'a>,
    site: File<'a>,
    module: &str,
    known: &Framework,
) -> Option<Package<'a>> {
    let marker = site.get(module)?.get("__init__.py")?;
    // A project's own folder may have a framework's name, but not its binaries.
    let has_binaries = |folder: &str| {
        !tree
            .libraries_below(&path::join(&site.path(), folder))
            .is_empty()
    };
    if !known.folders().any(has_binaries) {
        return None;
    }
    let version = known
        .labels
        .get("version")
        .into_iter()
        .flatten()
        .find_map(|label| {
            let text = site.get(label.file.as_ref()?)?.text()?;
            label.pattern.group(text).map(PackageVersion::new)
        });
    let name = PackageName::python(known.distributions.0.first()?);
    Some(Package {
        version,
        root: Some(site),
        ..Package::named(Manager::Pip, name, marker.origin())
    })
}
