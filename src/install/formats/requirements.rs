//! pip's requirements files, and the operands of `pip install`, which have the same forms.

use std::collections::HashSet;

use super::pyproject::Project;
use super::{ProjectParts, TextFile, pylock};
use crate::base::{SourceLine, path, regex, shorten};
use crate::install::action::Reach;
use crate::install::action::{Gap, GapKind, Install};
use crate::install::request::Request;
use crate::install::unknown::UNKNOWN;
use crate::install::view::View;
use crate::package::{Pythons, extra_names, marker_holds, split_marker};
use crate::scan::Manager;

const MAX_FILES: usize = 256;

/// Whether each line of a text is a requirement or an option, and one has a version.
pub fn looks_like(text: &str) -> bool {
    let entry = regex!(
        r"^(#.*|-[-a-z].*|\S+://\S+|[A-Za-z0-9][\w.-]*(\[[\w, .-]*\])?\s*([=<>~!]=|[<>@;#\\]|$).*|)$"
    );
    regex!(r"(?m)^\s*[\w.\[\],-]+\s*[=><~]=\s*[0-9]").is_match(text)
        && text.lines().all(|line| entry.is_match(line.trim()))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ListRole {
    Requirements,
    Constraints,
    Overrides,
    Exclusions,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListReader {
    Pip,
    /// It also follows a project's `tool.uv.sources`.
    Uv,
    UvWithoutSources,
}

/// Fills an install from operands and files.
pub struct Lister<'l, 'v, 'i> {
    pub install: Install,
    /// What is asked for of a `pyproject.toml` that is given as a list.
    pub selection: ProjectParts,
    view: &'l View<'v, 'i>,
    tool: ListReader,
    seen: HashSet<(String, ListRole)>,
}

impl<'l, 'v, 'i> Lister<'l, 'v, 'i> {
    pub fn new(install: Install, tool: ListReader, view: &'l View<'v, 'i>) -> Self {
        Self {
            install,
            selection: ProjectParts::default(),
            view,
            tool,
            seen: HashSet::new(),
        }
    }

    pub fn read(&mut self, file: &str, role: ListRole) {
        let place = self.view.absolute(file);
        if !self.seen.insert((place.clone(), role)) {
            return;
        }
        if self.seen.len() > MAX_FILES || file.contains("://") {
            return self.install.gaps.push(self.view.unread(file));
        }
        match path::name(file) {
            "pyproject.toml" | "setup.py" | "setup.cfg" => {
                let selection = self.selection.clone();
                self.add_project(path::parent(&place), &selection, Pythons::ALL);
            }
            name if pylock::is_name(name) => {
                let locked = self
                    .view
                    .require(file)
                    .and_then(|file| pylock::read(&file, &self.selection, self.view.cpu()));
                self.install.add_locked(locked);
            }
            _ => match self.view.require(file) {
                Ok(file) => self.read_lines(&file, role),
                Err(gap) => self.install.gaps.push(gap),
            },
        }
    }

    fn read_lines(&mut self, file: &TextFile, role: ListRole) {
        let mut joined = String::new();
        let mut first = 1;
        for (text, number) in file.text.lines().chain([""]).zip(1..) {
            if joined.is_empty() {
                first = number;
            }
            let code = regex!(r"(^|\s)#").split(text).next().unwrap_or_default();
            if let Some(continued) = code.trim_end().strip_suffix('\\') {
                joined.push_str(continued);
                continue;
            }
            joined.push_str(code);
            let entry = std::mem::take(&mut joined);
            if !entry.trim().is_empty()
                && !self.add_entry(&entry, file, self.view.line_of(file, first), role)
            {
                self.install
                    .gaps
                    .push(file.damaged(first, "it is no requirement"));
            }
        }
    }

    /// Takes one line of a list that lies in `file`. Says whether it was understood.
    pub fn add_entry(
        &mut self,
        entry: &str,
        file: &TextFile,
        line: Option<SourceLine>,
        role: ListRole,
    ) -> bool {
        let value_of =
            |found: &regex::Captures<'_>| self.view.variable(&found[1]).unwrap_or(UNKNOWN.into());
        let entry = regex!(r"\$\{([A-Z0-9_]+)\}").replacen(entry.trim(), 16, value_of);
        if !entry.starts_with('-') {
            let requirement = regex!(r"\s--[a-z]")
                .split(&entry)
                .next()
                .unwrap_or_default();
            return self.add_operand(requirement.trim(), line, role);
        }
        for option in regex!(r"(?:^|\s)(--[a-z-]+|-[a-z])[\s=]*([^\s-]\S*)?").captures_iter(&entry)
        {
            let value = option
                .get(2)
                .map_or("", |value| value.as_str().trim_matches(['"', '\'']));
            let beside = if value.contains("://") {
                value.to_owned()
            } else {
                path::join(path::parent(&file.path), value)
            };
            match &option[1] {
                "-r" | "--requirement" => self.read(&beside, role),
                "-c" | "--constraint" => self.read(&beside, ListRole::Constraints),
                "-e" | "--editable" => self.add_editable(value),
                "-i" | "--index-url" => {
                    self.install.indexes.main = Some(value.into());
                    // pip starts its list of indexes afresh here, and so forgets even those of its command line.
                    if self.tool == ListReader::Pip {
                        self.install.indexes.extra.clear();
                    }
                }
                "--extra-index-url" => self.install.indexes.extra.push(value.into()),
                "-f" | "--find-links" => self.install.indexes.links.push(value.into()),
                "--no-index" => self.install.indexes.links_only = true,
                "--no-binary" => {
                    let reach = if value == ":all:" {
                        Reach::All
                    } else {
                        Reach::Named(extra_names(value))
                    };
                    self.install.steered_by("--no-binary", reach);
                }
                "--pre" | "--prefer-binary" | "--only-binary" | "--trusted-host"
                | "--require-hashes" | "--use-feature" | "--hash" | "--config-settings"
                | "--all-releases" | "--only-final" => {}
                other => self.install.not_understood(other),
            }
        }
        true
    }

    pub fn add_editable(&mut self, operand: &str) {
        let is_bare = !operand.contains('/') && !operand.starts_with('.');
        self.add_operand(
            &if is_bare {
                format!("./{operand}")
            } else {
                operand.into()
            },
            None,
            ListRole::Requirements,
        );
    }

    /// Takes a requirement, a wheel, a repository or a folder. Says whether it was one of those.
    pub fn add_operand(&mut self, operand: &str, line: Option<SourceLine>, role: ListRole) -> bool {
        let cpu = self.view.cpu();
        let (wanted, marker) = split_marker(operand);
        let pythons = marker_holds(cpu, marker, &[]).unwrap_or(Pythons::ALL);
        let (place, extras) = match regex!(r"^(.*)\[([\w, .-]*)\]$").captures(wanted.trim()) {
            Some(found) => (found[1].to_owned(), extra_names(&found[2])),
            None => (wanted.trim().to_owned(), Vec::new()),
        };
        let is_file =
            regex!(r"\.(whl|zip|tar\.gz|tgz|tar\.bz2)$").is_match(&place) && !place.contains('@');
        let request = match Request::python(operand, cpu, &[]) {
            // An override that never applies still takes the place of every requirement on its package.
            Some(request) if role == ListRole::Overrides && !is_file => request,
            _ if pythons.is_empty() => return true,
            _ if self.add_built_wheel(&place, &extras) => return true,
            Some(request) if !is_file => request,
            _ if place.contains("://") || is_file => Request {
                extras,
                pythons,
                ..of_address(&place)
            },
            _ if place.starts_with(UNKNOWN) || place.contains('*') => {
                let why = "a package that the build installs is named only as it runs".to_owned();
                self.install
                    .gaps
                    .push(Gap::new(GapKind::Hides, "install", why));
                return true;
            }
            _ if place.starts_with(['.', '/', '~'])
                || (place.contains('/') && !place.contains(' ')) =>
            {
                let project = self.add_project(
                    &place,
                    &ProjectParts {
                        extras,
                        ..ProjectParts::default()
                    },
                    pythons,
                );
                if role == ListRole::Requirements && pythons == Pythons::ALL {
                    let limit = project.and_then(|project| self.pythons_of(&project));
                    self.install.project_pythons.extend(limit);
                }
                return true;
            }
            _ => return false,
        };
        self.add_request(Request { line, ..request }, role);
        true
    }

    /// A project's name, and the Pythons under which this tool installs it.
    fn pythons_of(&self, project: &Project) -> Option<(String, Pythons)> {
        let stated = project.published_pythons()?;
        let oldest = stated.minors().next()?;
        let taken = match self.tool {
            ListReader::Pip => stated,
            // uv takes no notice of an upper bound.
            ListReader::Uv | ListReader::UvWithoutSources => {
                let all = Pythons::ALL.minors();
                all.filter(|minor| *minor >= oldest).collect()
            }
        };
        Some((project.name()?, taken))
    }

    fn add_request(&mut self, request: Request, role: ListRole) {
        match role {
            ListRole::Requirements => {
                if let Some(address) = request.address.as_deref()
                    && Request::of_wheel(address).is_none()
                {
                    self.note_source(address);
                }
                self.install.requests.push(request);
            }
            ListRole::Constraints => self.install.constraints.push(request),
            ListRole::Overrides => self.install.overrides.push(request),
            ListRole::Exclusions => self.install.excluded.push(request.name),
        }
    }

    /// Notes a project that is built from sources which are not in sight.
    fn note_source(&mut self, place: &str) {
        self.install.projects.push(place.into());
        if !self.install.without_dependencies {
            let place = shorten(&place.replace(UNKNOWN, "..."), 120);
            let why = format!("what `pip install {place}` brings with it is not known");
            self.install
                .gaps
                .push(Gap::new(GapKind::Brings, &place, why));
        }
    }

    /// Takes what a wheel that the build itself has made or downloaded stands for. Says whether it is one.
    fn add_built_wheel(&mut self, file: &str, extras: &[String]) -> bool {
        let Some(built) = self
            .view
            .memory()
            .wheels
            .borrow()
            .get(path::name(file))
            .cloned()
        else {
            return false;
        };
        if let Some(project) = built.projects.first()
            && !extras.is_empty()
        {
            self.add_project(
                project,
                &ProjectParts {
                    extras: extras.into(),
                    ..ProjectParts::default()
                },
                Pythons::ALL,
            );
        } else if built.projects.is_empty() || !self.install.without_dependencies {
            self.install.without_dependencies &= built.without_dependencies;
            self.install.indexes.absorb(&built.indexes);
            self.install.requests.extend(built.requests);
            self.install.gaps.extend(built.gaps);
            self.install.doubts.extend(built.doubts);
        }
        true
    }

    /// Takes the project in a folder, and returns it if it could be read.
    pub fn add_project(
        &mut self,
        folder: &str,
        selection: &ProjectParts,
        pythons: Pythons,
    ) -> Option<Project> {
        let folder = self.view.absolute(folder);
        let project = match Project::read(&folder, self.view) {
            Ok(Some(project)) => project,
            Ok(None) => {
                self.view.files.note_miss();
                self.note_source(&folder);
                return None;
            }
            Err(gap) => {
                self.install.gaps.push(gap);
                return None;
            }
        };
        self.install.projects.push(folder.clone());
        if self.install.without_dependencies {
            return Some(project);
        }
        let mut listed = Lister::new(Install::new(Manager::Pip), self.tool, self.view);
        listed.seen = std::mem::take(&mut self.seen);
        if listed.seen.len() <= MAX_FILES
            && listed.seen.insert((
                format!("{folder}{:?}", selection.extras),
                ListRole::Requirements,
            ))
        {
            project.list(selection, &mut listed);
        }
        self.seen = listed.seen;
        for mut request in listed.install.requests {
            request.pythons = request.pythons.and(pythons);
            self.install.requests.push(request);
        }
        self.install.gaps.extend(listed.install.gaps);
        Some(project)
    }

    /// Takes a requirement that a project states.
    pub fn add_stated(&mut self, request: Request) {
        if !request.pythons.is_empty() {
            self.add_request(request, ListRole::Requirements);
        }
    }

    pub fn tool(&self) -> ListReader {
        self.tool
    }

    pub fn view(&self) -> &'l View<'v, 'i> {
        self.view
    }
}

/// The request that the address of a wheel, an archive or a repository makes.
fn of_address(address: &str) -> Request {
    if let Some(wheel) = Request::of_wheel(address) {
        return wheel;
    }
    let egg = regex!(r"[#&]egg=([\w.-]+)").captures(address);
    let last = || {
        regex!(r"(?:^|/)([\w.-]+?)(?:-[0-9][^/]*|\.git|\.zip|\.tar\.gz)?(?:@[^:]*|/archive/.*)?/?(?:[#?].*)?$").captures(address)
    };
    let name = egg
        .or_else(last)
        .map_or("project".into(), |found| found[1].to_owned());
    Request {
        word: address.into(),
        address: Some(address.into()),
        ..Request::named(&name)
    }
}
