//! The parts of a build whose effects its text does not tell.

use crate::base::{Doubt, path, regex, shorten};
use crate::build::{Install, Instruction, Invocation, Reach};
use crate::data::Data;
use crate::image::{Base, Basis, Image};
use crate::scan::Manager;

const BUILD_IT: &str = "lint the built image";

#[derive(Default)]
pub struct Gaps {
    /// What the base image holds.
    pub base: Option<Doubt>,
    /// Files and images that packages come from, and that were not read.
    pub unread: Vec<Doubt>,
    /// A lock file, which may replace any package.
    pub lock_file: Option<Doubt>,
    /// Scripts and projects, which may install anything.
    pub installers: Vec<Doubt>,
}

impl Gaps {
    pub fn of(image: &Image<'_>, data: &Data) -> Self {
        let mut gaps = Self {
            unread: image.unread_sources.to_vec(),
            ..Self::default()
        };
        if let Basis::Dockerfile(Base::Unknown(name)) = image.basis {
            let why = format!("what the base image `{name}` holds is not known");
            gaps.base = Some(Doubt::new(
                name,
                why,
                "give --pull-base, or lint the built image",
            ));
        }
        let runs = image
            .instructions
            .iter()
            .filter(|step| step.keyword == "RUN" && step.reach > Reach::Nothing);
        for instruction in runs.filter(|instruction| !instruction.is_implied) {
            gaps.lock_file = gaps.lock_file.or_else(|| lock_file(instruction));
            gaps.installers
                .extend(downloaded_scripts(instruction, data));
            for invocation in instruction.invocations().iter() {
                gaps.installers.extend(called_script(invocation, data));
                let Some(install) = Install::of(invocation).filter(|install| !install.removes)
                else {
                    continue;
                };
                gaps.installers.extend(project(invocation, &install));
                if matches!(image.basis, Basis::History) {
                    gaps.unread
                        .extend(install.files.iter().map(|file| unread_list(file)));
                }
            }
        }
        gaps
    }

    pub fn all(&self) -> impl Iterator<Item = &Doubt> {
        self.hiding_packages()
            .chain(&self.lock_file)
            .chain(&self.installers)
    }

    /// Those behind which there are probably more packages and libraries.
    pub fn hiding_packages(&self) -> impl Iterator<Item = &Doubt> {
        self.base.iter().chain(&self.unread)
    }
}

fn lock_file(instruction: &Instruction) -> Option<Doubt> {
    let command = regex!(r"\b(uv +sync|(poetry|pdm|pipenv|pixi|conda-lock) +(install|sync))\b")
        .find(&instruction.text)?;
    Some(Doubt::new(
        command.as_str(),
        "what the build installs from a lock file is not known",
        BUILD_IT,
    ))
}

fn unread_list(file: &str) -> Doubt {
    Doubt::new(
        file,
        format!("the history does not tell what {file} lists"),
        "lint the image without --quick",
    )
}

fn installs_a_tool(script: &str, data: &Data) -> bool {
    data.tool_installers
        .iter()
        .any(|pattern| pattern.is_match(script))
}

/// Scripts that go from the network straight into a shell or Python.
fn downloaded_scripts(instruction: &Instruction, data: &Data) -> Vec<Doubt> {
    let piped = regex!(
        r"\b(?:curl|wget) ([^;&|\n]*)\|\s*(?:(?:sudo|env|-\S+|\w+=\S*) +)*(?:\S*/)?(?:(?:ba|da|z)?sh|python[0-9.]*)\b"
    );
    let substituted = regex!(r#"(?:sh|source|eval|\.) +(?:-c +)?"?[<$]\((?:curl|wget) ([^)\n]*)"#);
    let mut doubts = Vec::new();
    for found in piped
        .captures_iter(&instruction.text)
        .chain(substituted.captures_iter(&instruction.text))
    {
        let operands = found[1]
            .split_whitespace()
            .filter(|word| !word.starts_with('-'));
        let address = operands
            .max_by_key(|word| (word.contains('/'), word.len()))
            .unwrap_or_default()
            .trim_matches(['"', '\'']);
        if !installs_a_tool(address, data) {
            let address = shorten(address, 120);
            doubts.push(Doubt::new(
                &address,
                format!("what the script from {address} installs is not known"),
                BUILD_IT,
            ));
        }
    }
    doubts
}

/// A script in a file that was not read.
fn called_script(invocation: &Invocation, data: &Data) -> Option<Doubt> {
    let mut operands = invocation
        .words
        .iter()
        .filter(|word| !word.starts_with('-'));
    let first = operands.next()?;
    let script = if matches!(path::name(first), "sh" | "bash" | "source" | ".") {
        operands.next()?
    } else {
        first
    };
    let is_script = script.ends_with(".sh") && !script.contains("/profile.d/");
    // Installers of conda are saved under any name, but take the same options.
    let is_conda_installer = invocation
        .words
        .iter()
        .any(|word| matches!(word.as_str(), "-b" | "-bfp" | "-bp"));
    if !is_script || is_conda_installer || installs_a_tool(script, data) {
        return None;
    }
    Some(Doubt::new(
        script,
        format!("what the script {script} installs is not known"),
        BUILD_IT,
    ))
}

/// A project in a folder or a repository, whose requirements were not read.
fn project(invocation: &Invocation, install: &Install) -> Option<Doubt> {
    if install.manager != Manager::Pip || install.without_dependencies {
        return None;
    }
    let place = install.projects.first()?;
    let why = format!(
        "what `{} install {place}` brings with it is not known",
        invocation.program()
    );
    Some(Doubt::new(place, why, BUILD_IT))
}
