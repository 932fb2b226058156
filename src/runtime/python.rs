//! A Python interpreter and its import path, worked out as `getpath` and `site` do.

use itertools::Itertools;

use super::Launch;
use crate::base::{path, regex};
use crate::image::{File, FileTree, Image, Lookup, Package};
use crate::scan::Manager;

pub struct Python<'a> {
    /// As it was started: a virtual environment's own link is not resolved.
    pub path: String,
    pub executable: Option<File<'a>>,
    /// Such as `3.11`, or `3.13t` for a free-threaded build.
    pub version: String,
    /// The prefix that holds the standard library.
    pub base: String,
    /// The folders of `sys.path` that exist and that the user can read, in order.
    pub search_path: Vec<File<'a>>,
}

/// The value of a key in `pyvenv.cfg`.
fn setting<'t>(config: &'t str, key: &str) -> Option<&'t str> {
    config
        .lines()
        .filter_map(|line| line.split_once('='))
        .find(|(name, _)| name.trim() == key)
        .map(|(_, value)| value.trim())
}

/// The prefix at or above `dir` that holds a standard library, and that library's version.
fn find_base(files: &FileTree<'_>, dir: &str, version: Option<&str>) -> Option<(String, String)> {
    let mut prefixes = std::iter::successors(Some(dir), |dir| (*dir != "/").then(|| path::parent(dir)));
    prefixes.find_map(|prefix| {
        let library = files.glob(&format!("{prefix}/lib*/python{}/os.py", version.unwrap_or("*"))).pop()?;
        Some((prefix.to_owned(), files.get(path::parent(&library))?.name().trim_start_matches("python").to_owned()))
    })
}

impl<'a> Python<'a> {
    pub fn new(files: &'a FileTree<'a>, started_as: &str, launch: &Launch<'a>) -> Option<Self> {
        let executable = files.get(started_as)?;
        let options = launch
            .arguments
            .iter()
            .take_while(|word| launch.is_python() && word.starts_with('-') && !matches!(word.as_str(), "-c" | "-m"));
        let flags: String = options
            .filter(|word| !word.starts_with("--") && !word.starts_with("-W") && !word.starts_with("-X"))
            .map(String::as_str)
            .collect();
        let variable = |name| launch.variable(name).filter(|_| !flags.contains(['I', 'E']));

        let bin = path::parent(started_as);
        let venv = [bin, path::parent(bin)].into_iter().find_map(|dir| files.text(&path::join(dir, "pyvenv.cfg")));
        let named = regex!(r"^python([23]\.[0-9]+t?)").captures(executable.name()).map(|found| found[1].to_owned());
        let real_bin = executable.parent().path();
        let homes = variable("PYTHONHOME")
            .into_iter()
            .chain([real_bin.as_str()])
            .chain(venv.and_then(|config| setting(config, "home")));
        let site_version = || {
            Some(
                path::name(path::parent(&files.glob(&format!("{bin}/../lib/python*/*-packages")).pop()?))
                    .trim_start_matches("python")
                    .to_owned(),
            )
        };
        let named = named.or_else(|| venv.and_then(|_| site_version()));
        let found = homes.into_iter().find_map(|home| find_base(files, home, named.as_deref()));
        let (base, version) =
            found.or_else(|| Some((path::parent(&real_bin).to_owned(), named.clone().or_else(site_version)?)))?;

        let site = |prefix: &str| ["lib64", "lib"].map(|lib| format!("{prefix}/{lib}/python{version}/site-packages"));
        let mut sites: Vec<String> = venv.iter().flat_map(|_| site(path::parent(bin))).collect();
        if venv.is_none_or(|config| {
            setting(config, "include-system-site-packages").is_none_or(|value| value.eq_ignore_ascii_case("true"))
        }) {
            if variable("PYTHONNOUSERSITE").is_none() && !flags.contains(['I', 's']) {
                let home = launch.variable("HOME").unwrap_or(&launch.user.home);
                sites
                    .extend(site(&launch.variable("PYTHONUSERBASE").map_or(path::join(home, ".local"), str::to_owned)));
            }
            // Distributions patch their own interpreter.
            if base == "/usr" && files.get("/etc/debian_version").is_some() {
                let dirs = [
                    format!("local/lib/python{version}"),
                    format!("lib/python{}", version.get(..1)?),
                    format!("lib/python{version}"),
                ];
                sites.extend(dirs.map(|dir| format!("/usr/{dir}/dist-packages")));
            } else {
                sites.extend(site("/usr/local").into_iter().filter(|_| base == "/usr").chain(site(&base)));
            }
        }

        let folder = |dir: &str| match files.look_up(&path::join(&launch.cwd, dir), &launch.user.identity) {
            Lookup::Found(folder) if folder.is_dir() && folder.can_read(&launch.user.identity) => Some(folder),
            _ => None,
        };
        let script = launch
            .arguments
            .iter()
            .find(|word| !word.starts_with('-'))
            .filter(|word| word.ends_with(".py") || word.starts_with('/'));
        let first = (launch.is_python() && !flags.contains(['I', 'P']))
            .then(|| script.filter(|it| it.contains('/')).map_or(".", |it| path::parent(it)));
        let mut search_path: Vec<File<'a>> = first
            .into_iter()
            .chain(variable("PYTHONPATH").into_iter().flat_map(|it| it.split(':')))
            .filter_map(folder)
            .collect();
        for site in sites.iter().filter(|_| !flags.contains('S')).filter_map(|dir| folder(dir)) {
            search_path.push(site);
            let lists = site
                .children()
                .filter(|file| file.name().ends_with(".pth") && !file.name().starts_with('.'))
                .filter_map(|file| file.follow()?.text());
            let lines = lists
                .flat_map(str::lines)
                .map(str::trim_end)
                .filter(|line| !line.is_empty() && !line.starts_with('#') && !line.starts_with("import "));
            search_path.extend(lines.filter_map(|line| folder(&path::join(&site.path(), line))));
        }
        Some(Self {
            path: path::clean(started_as),
            executable: Some(executable),
            version,
            base,
            search_path: search_path.into_iter().unique().collect_vec(),
        })
    }

    /// A stand-in for an environment whose interpreter cannot be found.
    pub fn for_site(site: File<'a>) -> Self {
        let version = site.parent().name().trim_start_matches("python").to_owned();
        Self {
            path: site.path(),
            executable: None,
            version,
            base: site.parent().parent().parent().path(),
            search_path: vec![site],
        }
    }

    /// The distributions on the import path, in its order. A name may come more than once.
    pub fn distributions(&self, image: &'a Image<'a>) -> Vec<&'a Package<'a>> {
        let place = |package: &Package<'a>| {
            self.search_path.iter().position(|dir| package.manager == Manager::Pip && Some(*dir) == package.root)
        };
        let mut found: Vec<_> = image.packages.iter().filter_map(|package| Some((place(package)?, package))).collect();
        // Of two records in one folder, the later install wrote the files.
        found.sort_by_key(|(place, package)| (*place, std::cmp::Reverse(package.origin.layer)));
        found.into_iter().map(|(_, package)| package).collect()
    }

    /// The folders of the import path that hold a top-level package, in order.
    pub fn holders(&self, module: &str) -> impl Iterator<Item = File<'a>> {
        let marker = format!("{module}/__init__.py");
        self.search_path.iter().copied().filter(move |dir| dir.get(&marker).is_some())
    }

    /// The matches of a pattern in the first folder that has any. A regular package is looked for in one folder only.
    pub fn glob(&self, files: &'a FileTree<'a>, pattern: &str) -> Vec<String> {
        let holder = self
            .holders(pattern.split('/').next().unwrap_or_default())
            .next()
            .filter(|_| !pattern.starts_with("nvidia/"));
        let dirs = self.search_path.iter().filter(|dir| holder.is_none_or(|holder| holder == **dir));
        dirs.map(|dir| files.glob(&path::join(&dir.path(), pattern)))
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    }

    /// False for an extension module whose name says that it is for another Python.
    pub fn can_import(&self, file_name: &str) -> bool {
        let Some((_, tag)) = file_name.split_once(".cpython-") else { return true };
        let built_for = tag.split(['-', '.']).next().unwrap_or_default().trim_end_matches(['m', 'u', 'd']);
        !self.version.contains('.') || built_for == self.version.replace('.', "")
    }
}
