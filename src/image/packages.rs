//! The packages that an image's metadata files say are installed.

use std::fmt;

use super::requirement::Requirement;
use super::{File, FileTree, Origin};
use crate::build::normalize_name;
use crate::scan::{Content, Listed, Manager, PackageRecord};

pub struct Package<'a> {
    pub manager: Manager,
    pub name: String,
    /// Unknown for a package that an instruction asks for without a pin.
    pub version: Option<String>,
    pub origin: Origin,
    /// conda's build string.
    pub build: Option<String>,
    /// The address or index that it was installed from, where that is recorded.
    pub url: Option<String>,
    /// The extras that an instruction asks for.
    pub extras: Vec<String>,
    pub requires: &'a [String],
    /// The folder that its listed files are relative to: `site-packages`, a conda prefix or the root.
    pub root: Option<File<'a>>,
    pub metadata: Option<File<'a>>,
    pub listed: &'a [Listed],
}

impl<'a> Package<'a> {
    pub fn is_system(&self) -> bool {
        matches!(self.manager, Manager::Dpkg | Manager::Rpm)
    }

    pub fn requirements(&self) -> Vec<Requirement> {
        self.requires.iter().filter_map(|line| Requirement::parse(line)).collect()
    }

    /// Each listed file that exists, with what the list says about it.
    pub fn files(&self) -> impl Iterator<Item = (&'a Listed, File<'a>)> + use<'a> {
        let root = self.root;
        self.listed.iter().filter_map(move |listed| Some((listed, root?.get(&listed.path)?)))
    }

    /// The listed files that no other package has replaced, its own metadata aside.
    pub fn intact_files(&self) -> impl Iterator<Item = File<'a>> + use<'a> {
        let metadata = self.metadata;
        self.files()
            .filter(move |(listed, file)| listed.size.is_none_or(|size| size == file.size()) && Some(*file) != metadata)
            .map(|(_, file)| file)
    }
}

impl fmt::Display for Package<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.version.iter().try_for_each(|version| write!(f, " {version}"))
    }
}

pub fn installed<'a>(tree: &'a FileTree<'a>) -> Vec<Package<'a>> {
    let records = tree.scanned().flat_map(|file| match file.content() {
        Some(Content::Packages(records)) => records.iter().map(|record| package(tree, file, record)).collect(),
        _ => Vec::new(),
    });
    records.collect()
}

fn listing(file: Option<File<'_>>) -> Option<&[Listed]> {
    match file?.content()? {
        Content::Listing(listed) => Some(listed),
        _ => None,
    }
}

fn package<'a>(tree: &'a FileTree<'a>, metadata: File<'a>, record: &'a PackageRecord) -> Package<'a> {
    let folder = metadata.parent();
    let mut package = Package {
        manager: record.manager,
        name: record.name.clone(),
        version: Some(record.version.clone()),
        origin: metadata.origin(),
        build: record.build.clone(),
        url: None,
        extras: Vec::new(),
        requires: &record.requires,
        root: tree.get("/"),
        metadata: Some(metadata),
        listed: &record.files,
    };
    match record.manager {
        Manager::Pip => {
            package.name = normalize_name(&record.name);
            package.root = Some(if metadata.name().ends_with(".egg-info") { folder } else { folder.parent() });
            package.listed =
                listing(folder.get("RECORD")).or(listing(folder.get("installed-files.txt"))).unwrap_or_default();
            let direct = folder
                .get("direct_url.json")
                .and_then(File::text)
                .and_then(|text| serde_json::from_str::<serde_json::Value>(text).ok());
            package.url = direct.and_then(|direct| Some(direct["url"].as_str()?.replace("%2B", "+")));
        }
        Manager::Conda => package.root = Some(folder.parent()),
        // Every install rewrites the database, so a package's own files tell which layer brought it.
        Manager::Dpkg => {
            let list = ["", ":amd64", ":arm64"]
                .iter()
                .find_map(|arch| folder.get(&format!("info/{}{arch}.list", record.name)));
            package.listed = listing(list).unwrap_or_default();
            package.origin.layer = list.map(File::layer).or(package.origin.layer);
        }
        Manager::Rpm => package.origin.layer = package.intact_files().map(File::layer).max().or(package.origin.layer),
    }
    package
}
