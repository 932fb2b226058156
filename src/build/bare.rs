//! A list of packages or a wheel as an input of its own: a build with no image around it.

use super::context::BuildContext;
use super::dockerfile::{Build, BuildSetting};
use super::files::{BuildFiles, FileChange, FileLog, Side, Sources, StageFile};
use super::{Instruction, run};
use crate::base::{RunConfig, SourceLine, path};
use crate::data::Wheel;
use crate::install::{Base, Installation, ListFormat, SharedVariables};

/// A lock file, a requirements file or a project.
pub struct PackageList<'a> {
    pub format: ListFormat,
    pub name: &'a str,
    pub text: &'a str,
    /// Where it is in the context; `None` for standard input.
    pub path: Option<&'a str>,
    pub context: &'a dyn BuildContext,
}

/// Stands for the context's own folder.
const ROOT: &str = "/project";

impl PackageList<'_> {
    /// The command that it is taken to be installed with.
    pub fn command(&self) -> String {
        self.format
            .command()
            .replace(r#""$FILE""#, path::name(self.name))
    }

    pub fn build(&self, setting: &BuildSetting<'_>) -> Build {
        let step = setting.step(0);
        let sources = Sources::new(vec![self.context], step.cpu);
        let own = format!("{ROOT}{}", self.path.unwrap_or("/list"));
        let folder = path::parent(&own).to_owned();
        let file = if self.format == ListFormat::Requirements {
            own
        } else {
            path::join(&folder, self.format.file_name())
        };
        let node = self.path.map_or_else(
            || StageFile::Written(self.text.into()),
            |path| StageFile::InContext(0, path.into()),
        );
        let context = FileChange::Copied {
            side: Side::Context(0),
            excluded: Vec::new(),
            source: "/".into(),
            destination: ROOT.into(),
            is_whole: true,
        };
        let changes = FileLog::new()
            .push_front(context)
            .push_front(FileChange::Put {
                path: file.clone(),
                node,
            });
        let mut instruction = Instruction {
            text: self.format.command().into(),
            variables: SharedVariables::default().insert("FILE".into(), file),
            folder,
            lines: SourceLine::all(self.name, self.text.lines().next().unwrap_or_default()),
            ..Instruction::default()
        };
        let invocations =
            run::interpret(&instruction.script(), &BuildFiles::new(&sources, changes)).invocations;
        let mut installation = Installation::default();
        installation.run("", &invocations, &step);
        instruction.text = self.command();
        instruction.invocations.get_or_init(|| invocations.into());
        bare(&installation, instruction, setting)
    }
}

impl Build {
    /// Some pinned requirements, without their dependencies.
    pub fn of_releases(requirements: &[String], setting: &BuildSetting<'_>) -> Self {
        let installation = Installation::of_releases(requirements, &setting.step(0));
        bare(&installation, Instruction::default(), setting)
    }

    pub fn of_wheel(name: &str, wheel: Wheel, setting: &BuildSetting<'_>) -> Self {
        let instruction = Instruction {
            text: format!("pip install {name}=={}", wheel.version),
            ..Instruction::default()
        };
        bare(
            &Installation::of_wheel(name, wheel, &setting.step(0)),
            instruction,
            setting,
        )
    }
}

fn bare(
    installation: &Installation,
    instruction: Instruction,
    setting: &BuildSetting<'_>,
) -> Build {
    let mut contents = installation.contents(Base::default());
    contents.is_bare = true;
    // The command that really installs it may name an index, and its Python is not known.
    contents
        .failures
        .retain(|failure| failure.obstacle.is_conflict);
    Build {
        platform: setting.platform.clone(),
        config: RunConfig::default(),
        instructions: vec![instruction],
        contents,
        misses: 0,
        has_found_any: false,
        clones_itself: false,
    }
}
