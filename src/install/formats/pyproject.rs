//! A Python project's own requirements, in `pyproject.toml`.

use std::collections::BTreeSet;

use super::requirements::{ListReader, ListRole, Lister};
use super::{ProjectParts, TextFile, TomlNode, setup};
use crate::base::{Cpu, path, regex};
use crate::install::action::Gap;
use crate::install::request::Request;
use crate::install::unknown::UNKNOWN;
use crate::install::view::{Sight, View};
use crate::package::Requirement;
use crate::package::{PackageName, Pythons, marker_holds};

pub struct Project {
    pub folder: String,
    /// Empty if the project has only a `setup.py`.
    pub file: TextFile,
    pub document: TomlNode,
}

impl Project {
    /// `None` if no file of a project is in sight.
    pub fn read(folder: &str, view: &View<'_, '_>) -> Result<Option<Self>, Gap> {
        let place = path::join(folder, "pyproject.toml");
        let has = |name: &str| view.optional(&path::join(folder, name)).is_some();
        let file = match view.find(&place) {
            Sight::File(file) => file,
            Sight::Unread => return Err(view.unread(&place)),
            Sight::Absent if has("setup.py") || has("setup.cfg") => {
                TextFile::new(&place, None, String::new())
            }
            Sight::Absent => return Ok(None),
        };
        Ok(Some(Self {
            folder: folder.into(),
            document: TomlNode::parse(&file)?,
            file,
        }))
    }

    pub fn name(&self) -> Option<String> {
        let name = self.document["project"]["name"]
            .text()
            .or(self.poetry()["name"].text())?;
        Some(PackageName::python(name).to_string())
    }

    pub fn uv(&self) -> &TomlNode {
        &self.document["tool"]["uv"]
    }

    pub fn poetry(&self) -> &TomlNode {
        &self.document["tool"]["poetry"]
    }

    pub fn pythons(&self) -> Pythons {
        let range = match self.document["project"]["requires-python"].text() {
            Some(range) => range.to_owned(),
            None => poetry_range(
                self.poetry()["dependencies"]["python"]
                    .text()
                    .unwrap_or_default(),
            ),
        };
        range
            .parse()
            .map_or(Pythons::ALL, |range| Pythons::admitted_by(&range))
    }

    /// The same, if its wheel says so. Only Poetry's own backend reads `tool.poetry`.
    pub fn published_pythons(&self) -> Option<Pythons> {
        let backend = self.document["build-system"]["build-backend"].text();
        let is_published = self.document["project"]["requires-python"].exists()
            || backend.is_some_and(|backend| backend.starts_with("poetry"));
        is_published.then(|| self.pythons())
    }

    pub fn extras(&self) -> Vec<String> {
        [
            self.document["project"]["optional-dependencies"].names(),
            self.poetry()["extras"].names(),
        ]
        .concat()
    }

    pub fn groups(&self) -> Vec<String> {
        let mut groups = [
            self.document["dependency-groups"].names(),
            self.poetry()["group"].names(),
        ]
        .concat();
        if self.uv()["dev-dependencies"].exists() || self.poetry()["dev-dependencies"].exists() {
            groups.push("dev".into());
        }
        groups
    }

    /// Adds what it requires to an install.
    pub fn list(&self, selection: &ProjectParts, lister: &mut Lister<'_, '_, '_>) {
        let cpu = lister.view().cpu();
        for mut request in self.requests(selection, cpu) {
            let source = match lister.tool() {
                ListReader::Uv => self.uv_source(&request.name, selection, cpu),
                ListReader::Pip | ListReader::UvWithoutSources => None,
            };
            if let Some(folder) = source.and_then(|source| source["path"].text())
                && !folder.ends_with(".whl")
            {
                let extras = ProjectParts {
                    extras: request.extras,
                    ..ProjectParts::default()
                };
                lister.add_project(&path::join(&self.folder, folder), &extras, request.pythons);
                continue;
            }
            if let Some(source) = source {
                self.apply_uv_source(source, &mut request);
            }
            lister.add_stated(request);
        }
        if !selection.only_groups && !self.states_dependencies() {
            self.list_dynamic(selection, lister);
        }
    }

    /// What `pyproject.toml` itself states, each with the source that a tool takes it from.
    pub fn sourced_requests(
        &self,
        selection: &ProjectParts,
        tool: ListReader,
        cpu: Cpu,
    ) -> Vec<Request> {
        let mut requests = self.requests(selection, cpu);
        for request in &mut requests {
            if tool == ListReader::Uv
                && let Some(source) = self.uv_source(&request.name, selection, cpu)
            {
                self.apply_uv_source(source, request);
            }
        }
        requests
    }

    /// The names of its main dependencies on any platform; `None` if it leaves them to another file.
    pub fn stated_names(&self) -> Option<Vec<String>> {
        let lines = self.document["project"]["dependencies"].texts();
        self.states_dependencies().then(|| {
            lines
                .map(|line| Requirement::name_in(line).to_string())
                .collect()
        })
    }

    fn states_dependencies(&self) -> bool {
        let project = &self.document["project"];
        let is_dynamic = project["dynamic"]
            .texts()
            .any(|field| field == "dependencies");
        (project.exists() && !is_dynamic) || self.poetry()["dependencies"].exists()
    }

    /// The requirements that it leaves to other files.
    fn list_dynamic(&self, selection: &ProjectParts, lister: &mut Lister<'_, '_, '_>) {
        let tool = &self.document["tool"];
        let dynamic = &tool["setuptools"]["dynamic"];
        let mut files: Vec<&str> = dynamic["dependencies"]["file"].texts().collect();
        files.extend(tool["hatch"]["metadata"]["hooks"]["requirements_txt"]["files"].texts());
        if files.is_empty() {
            return setup::list(&self.folder, selection, lister);
        }
        for extra in &selection.extras {
            files.extend(dynamic["optional-dependencies"].named(extra)["file"].texts());
        }
        for file in files {
            lister.read(&path::join(&self.folder, file), ListRole::Requirements);
        }
    }

    /// Those that `pyproject.toml` itself states.
    pub fn requests(&self, selection: &ProjectParts, cpu: Cpu) -> Vec<Request> {
        let project = &self.document["project"];
        let own_name = self.name();
        let mut pending: Vec<&TomlNode> = Vec::new();
        if !selection.only_groups {
            pending.extend(project["dependencies"].items());
        }
        let mut extras = BTreeSet::new();
        let mut groups = BTreeSet::new();
        let mut new_extras = selection.extras.clone();
        let mut new_groups = selection.groups.clone();
        let mut requests = Vec::new();
        // An extra may ask for others of the same project, and a group may include others.
        while !pending.is_empty() || !new_extras.is_empty() || !new_groups.is_empty() {
            for extra in std::mem::take(&mut new_extras) {
                if extras.insert(extra.clone()) {
                    pending.extend(project["optional-dependencies"].named(&extra).items());
                }
            }
            for group in std::mem::take(&mut new_groups) {
                if groups.insert(group.clone()) {
                    pending.extend(self.document["dependency-groups"].named(&group).items());
                    pending.extend(if group == "dev" {
                        self.uv()["dev-dependencies"].items()
                    } else {
                        &[]
                    });
                }
            }
            for node in std::mem::take(&mut pending) {
                new_groups.extend(
                    node["include-group"]
                        .text()
                        .map(|name| PackageName::python(name).to_string()),
                );
                match self.request(node, cpu, &selection.extras) {
                    Some(request) if Some(&request.name) == own_name.as_ref() => {
                        new_extras.extend(request.extras)
                    }
                    request => requests.extend(request),
                }
            }
        }
        requests.extend(self.poetry_requests(selection, cpu));
        requests.retain(|request| !request.pythons.is_empty());
        requests
    }

    pub fn request(&self, node: &TomlNode, cpu: Cpu, extras: &[String]) -> Option<Request> {
        let request = Request::python(node.text()?, cpu, extras)?;
        Some(Request {
            line: self.file.line(node.line),
            ..request
        })
    }

    fn uv_source(&self, name: &str, selection: &ProjectParts, cpu: Cpu) -> Option<&TomlNode> {
        let is_among = |node: &TomlNode, chosen: &[String]| {
            node.text()
                .is_none_or(|name| chosen.contains(&PackageName::python(name).to_string()))
        };
        let applies = |source: &&TomlNode| {
            let holds = marker_holds(
                cpu,
                source["marker"].text().unwrap_or_default(),
                &selection.extras,
            );
            holds.is_ok_and(|pythons| !pythons.is_empty())
                && is_among(&source["extra"], &selection.extras)
                && is_among(&source["group"], &selection.groups)
        };
        self.uv()["sources"]
            .named(name)
            .items()
            .iter()
            .find(applies)
    }

    fn apply_uv_source(&self, source: &TomlNode, request: &mut Request) {
        if let Some(name) = source["index"].text() {
            let index = self.uv()["index"]
                .items()
                .iter()
                .find(|index| index["name"].text() == Some(name));
            request.index = Some(
                index
                    .and_then(|index| index["url"].text())
                    .unwrap_or(UNKNOWN)
                    .into(),
            );
        } else if let Some(address) = ["url", "git", "path"]
            .into_iter()
            .find_map(|key| source[key].text())
        {
            request.set_address(address);
        } else if source["workspace"].is_on() {
            request.set_address(&request.name.clone());
        }
    }

    /// Those under `tool.poetry`.
    fn poetry_requests(&self, selection: &ProjectParts, cpu: Cpu) -> Vec<Request> {
        let poetry = self.poetry();
        let mut tables = Vec::new();
        if !selection.only_groups && !self.document["project"]["dependencies"].exists() {
            tables.push(&poetry["dependencies"]);
        }
        for group in &selection.groups {
            tables.push(&poetry["group"].named(group)["dependencies"]);
            tables.extend((group == "dev").then(|| &poetry["dev-dependencies"]));
        }
        let of_extras = selection
            .extras
            .iter()
            .flat_map(|extra| poetry["extras"].named(extra).texts());
        let optional: BTreeSet<PackageName> = of_extras.map(PackageName::python).collect();
        let mut requests = Vec::new();
        for (name, alternatives) in tables
            .into_iter()
            .flat_map(TomlNode::entries)
            .filter(|(name, _)| *name != "python")
        {
            for dependency in alternatives.items() {
                if dependency["optional"].is_on() && !optional.contains(&PackageName::python(name))
                {
                    continue;
                }
                let mut request = poetry_request(name, dependency, cpu, &selection.extras);
                request.line = self.file.line(dependency.line);
                request.index = dependency["source"]
                    .text()
                    .and_then(|source| self.poetry_source(source));
                requests.push(request);
            }
        }
        requests
    }

    /// The sources that `tool.poetry` names for a dependency, among the entries that apply.
    pub fn poetry_sources(&self, name: &str, selection: &ProjectParts, cpu: Cpu) -> Vec<String> {
        let entries = self.poetry()["dependencies"].named(name).items().iter();
        let applying = entries.filter(|entry| {
            !poetry_request(name, entry, cpu, &selection.extras)
                .pythons
                .is_empty()
        });
        applying
            .filter_map(|entry| self.poetry_source(entry["source"].text()?))
            .collect()
    }

    fn poetry_source(&self, name: &str) -> Option<String> {
        let source = self.poetry()["source"]
            .items()
            .iter()
            .find(|source| source["name"].text() == Some(name))?;
        source["url"].text().map(str::to_owned)
    }
}

/// A dependency as Poetry writes it: a constraint, or a table that holds one.
pub fn poetry_request(name: &str, dependency: &TomlNode, cpu: Cpu, extras: &[String]) -> Request {
    let mut request = Request::named(name);
    request.word = name.into();
    request.set_range(&poetry_range(
        dependency
            .text()
            .or(dependency["version"].text())
            .unwrap_or_default(),
    ));
    request.extras = dependency["extras"]
        .texts()
        .map(|extra| PackageName::python(extra).to_string())
        .collect();
    if let Some(address) = ["url", "git", "path"]
        .into_iter()
        .find_map(|key| dependency[key].text())
    {
        request.set_address(address);
    }
    let marker = dependency["markers"].text().unwrap_or_default();
    request.pythons = marker_holds(cpu, marker, extras).unwrap_or(Pythons::ALL);
    if let Some(range) = dependency["python"]
        .text()
        .and_then(|range| poetry_range(range).parse().ok())
    {
        request.pythons = request.pythons.and(Pythons::admitted_by(&range));
    }
    if dependency["platform"]
        .text()
        .is_some_and(|platform| platform != "linux")
    {
        request.pythons = Pythons::NONE;
    }
    request
}

/// A constraint of Poetry's in PEP 440's terms. One with alternatives is widened to every release.
pub fn poetry_range(constraint: &str) -> String {
    if constraint.contains('|') {
        return String::new();
    }
    let mut specifiers = Vec::new();
    for term in regex!(r"([\^~=<>!]*)\s*v?([0-9][^\s,]*)").captures_iter(constraint) {
        let version = &term[2];
        let numbers: Vec<u64> = version
            .split('.')
            .map_while(|part| part.parse().ok())
            .collect();
        let last = numbers.len().saturating_sub(1);
        let raised = match &term[1] {
            "^" => numbers
                .iter()
                .position(|number| *number != 0)
                .unwrap_or(last),
            "~" => last.min(1),
            "" | "=" => {
                specifiers.push(format!("=={version}"));
                continue;
            }
            operator => {
                specifiers.push(format!("{operator}{version}"));
                continue;
            }
        };
        specifiers.push(format!(">={version}"));
        if let Some(number) = numbers.get(raised) {
            let kept: String = numbers[..raised]
                .iter()
                .map(|number| format!("{number}."))
                .collect();
            specifiers.push(format!("<{kept}{}", number.saturating_add(1)));
        }
    }
    specifiers.join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn poetrys_constraints_mean_what_its_manual_says() {
        assert_eq!(poetry_range("^1.2.3"), ">=1.2.3,<2");
        assert_eq!(poetry_range("^0.2.3"), ">=0.2.3,<0.3");
        assert_eq!(poetry_range("~1.2.3"), ">=1.2.3,<1.3");
        assert_eq!(poetry_range("~1"), ">=1,<2");
        assert_eq!(poetry_range("1.2.*"), "==1.2.*");
        assert_eq!(poetry_range(">= 1.2, < 1.5"), ">=1.2,<1.5");
        assert_eq!(poetry_range("*"), "");
    }
}
