//! What building a Dockerfile would give, as far as its text and its context tell.

use anyhow::Context;
use anyhow::{Result, ensure};

use super::context::{BuildContext, OwnRepository};
use super::files::Sources;
use super::plan::{Planned, StagePlan, StageRole};
use super::stage::{Stage, Surroundings};
use super::syntax::{self, Statement};
use super::{Instruction, MAX_INSTRUCTION};
use crate::base::{Platform, RunConfig, Variables, path};
use crate::build::StartOptions;
use crate::build::recognise::other_front_end;
use crate::data::Data;
use crate::install::FailedInstall;
use crate::install::Gap;
use crate::install::GapKind;
use crate::install::{BuildStep, Contents, RealBase, Resolver, UNKNOWN};

const MAX_STATEMENTS: usize = 5000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BuildOptions {
    pub arguments: Variables,
    pub stage: Option<String>,
    /// The only platforms that a compose or bake file builds it for; empty for any.
    pub platforms: Vec<Platform>,
    pub start: StartOptions,
}

/// All that a build depends on, besides its files.
#[derive(Clone, Copy)]
pub struct BuildSetting<'a> {
    pub options: &'a BuildOptions,
    pub platform: &'a Platform,
    pub data: &'a Data,
    /// It takes the place of what its name says.
    pub real_base: Option<&'a RealBase>,
    pub resolver: Option<&'a dyn Resolver>,
    pub own_repository: Option<&'a OwnRepository<'a>>,
}

impl<'a> BuildSetting<'a> {
    /// One that needs no network.
    pub fn new(options: &'a BuildOptions, platform: &'a Platform, data: &'a Data) -> Self {
        Self {
            options,
            platform,
            data,
            real_base: None,
            resolver: None,
            own_repository: None,
        }
    }

    pub(super) fn step(&self, instruction: usize) -> BuildStep<'a> {
        BuildStep {
            instruction,
            cpu: self.platform.cpu,
            data: self.data,
            resolver: self.resolver,
        }
    }

    /// The values that an `ARG` takes in place of its default.
    fn arguments(&self) -> Variables {
        let mut given = self.options.arguments.clone();
        for side in ["TARGET", "BUILD"] {
            let platform = self.platform;
            given
                .entry(format!("{side}ARCH"))
                .or_insert(platform.cpu.to_string());
            given
                .entry(format!("{side}OS"))
                .or_insert(platform.os.clone());
            given
                .entry(format!("{side}PLATFORM"))
                .or_insert(platform.to_string());
        }
        given
    }
}

pub struct Build {
    pub platform: Platform,
    pub config: RunConfig,
    /// Those of every stage that gets built, in the order of the file.
    pub instructions: Vec<Instruction>,
    pub contents: Contents,
    /// How many files it asks for that its context lacks.
    pub misses: usize,
    /// Its context has a file or a folder that it names, and so is likely to be the one that is meant.
    pub has_found_any: bool,
    /// It clones the repository that it lies in, and was given that repository's files as they are here.
    pub clones_itself: bool,
}

pub struct Dockerfile<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub context: &'a dyn BuildContext,
}

/// An image that the same repository builds.
pub struct LocalImage<'a> {
    /// As a `FROM` names it.
    pub name: &'a str,
    pub dockerfile: Dockerfile<'a>,
    pub options: &'a BuildOptions,
}

/// The images that a Dockerfile's build starts from.
pub fn images_named(text: &str, options: &BuildOptions) -> Vec<String> {
    let statements = syntax::parse("", text);
    let plan = StagePlan::new(&statements, &options.arguments, options.stage.as_deref());
    plan.iter()
        .flat_map(StagePlan::base_images)
        .cloned()
        .collect()
}

/// One build, with those of the repository's images that it starts from.
struct Builder<'b> {
    sources: &'b Sources<'b>,
    local_images: &'b [LocalImage<'b>],
    /// Of every stage that has been built so far.
    instructions: Vec<Instruction>,
    failures: Vec<FailedInstall>,
    /// The contexts of the Dockerfiles that are under way, so that images which start from each other end.
    open: Vec<usize>,
}

impl Dockerfile<'_> {
    /// `gaps` has what is not understood of the file that says how to build it.
    pub fn build(
        &self,
        setting: &BuildSetting<'_>,
        local_images: &[LocalImage<'_>],
        gaps: &[Gap],
    ) -> Result<Build> {
        let platforms = &setting.options.platforms;
        let nearest = platforms
            .iter()
            .min_by_key(|platform| platform.cpu != setting.platform.cpu);
        let setting = &BuildSetting {
            platform: nearest.unwrap_or(setting.platform),
            ..*setting
        };
        let of_images = local_images.iter().map(|image| image.dockerfile.context);
        let mut sources = Sources::new(
            [self.context].into_iter().chain(of_images).collect(),
            setting.platform.cpu,
        );
        if let Some(repository) = setting.own_repository {
            sources.add_own_repository(repository);
        }
        let mut builder = Builder {
            sources: &sources,
            local_images,
            instructions: Vec::new(),
            failures: Vec::new(),
            open: Vec::new(),
        };
        let mut stage = builder.last_stage(self, 0, setting)?;
        let Builder {
            mut instructions,
            failures,
            ..
        } = builder;

        let is_start = |step: &Instruction| {
            !step.is_in_helper_stage && matches!(step.keyword.as_str(), "ENTRYPOINT" | "CMD")
        };
        let index = instructions
            .iter()
            .rposition(is_start)
            .unwrap_or(instructions.len() - 1);
        let step = setting.step(index);
        let start = stage.start(
            &setting.options.start,
            &mut instructions[index].lines,
            &sources,
            &step,
        );
        for gap in gaps {
            stage
                .installation
                .add_general_gap(gap, &setting.step(instructions.len()));
        }
        let mut contents = stage.installation.contents(stage.base.clone());
        contents.start = start;
        if step.resolver.is_some() {
            contents.files = super::copied::all(&stage.files, &sources);
        }
        contents.listed_folders = listed_folders(&stage, &sources);
        contents.activated_at_login = stage.activated_at_login.clone();
        contents.failures = joined_failures(failures, contents.failures);
        let named = stage.platform.as_ref().and_then(|named| named.parse().ok());
        Ok(Build {
            platform: named.unwrap_or(setting.platform.clone()),
            config: config_of(&stage),
            instructions,
            contents,
            misses: sources.misses.get(),
            has_found_any: sources.has_found_any.get(),
            clones_itself: sources.has_cloned_itself.get(),
        })
    }
}

impl Builder<'_> {
    fn last_stage(
        &mut self,
        dockerfile: &Dockerfile<'_>,
        context: usize,
        setting: &BuildSetting<'_>,
    ) -> Result<Stage> {
        let statements = syntax::parse(dockerfile.name, dockerfile.text);
        check_limits(&statements)?;
        let given = setting.arguments();
        let plan = StagePlan::new(&statements, &given, setting.options.stage.as_deref())?;
        let sources = self.sources;
        self.open.push(context);
        let mut stages: Vec<Option<Stage>> = Vec::new();
        for planned in &plan.stages {
            if planned.role == StageRole::Unused {
                stages.push(None);
                continue;
            }
            let around = |instruction: usize| Surroundings {
                sources,
                plan: &plan,
                given: &given,
                earlier: &stages,
                context,
                step: setting.step(instruction),
            };
            let first = self.instructions.len();
            let mut stage = self.begin(planned, setting, &around(first))?;
            let named = stage
                .platform
                .as_ref()
                .and_then(|named| named.parse::<Platform>().ok());
            stage.installation.cpu = named.map(|platform| platform.cpu);
            let triggers = std::mem::take(&mut stage.triggers);
            let (from, rest) = planned.statements.split_at(1);
            for statement in from.iter().chain(&triggers).chain(rest) {
                let instruction = stage.apply(statement, &around(self.instructions.len()));
                self.instructions.push(instruction);
            }
            // A stage or an image of the repository's hands on the name of its own base.
            let is_read = setting
                .real_base
                .is_some_and(|real| real.name == planned.base);
            if planned.parent.is_none() && stage.base.name == planned.base && !is_read {
                self.instructions[first].pulls = Some(planned.base.clone());
            }
            if let Some(front_end) = other_front_end(dockerfile.text) {
                stage.note_unknown(front_end, GapKind::Adds, &around(first));
            }
            for instruction in &mut self.instructions[first..] {
                instruction.is_in_helper_stage |= planned.role == StageRole::Helper;
            }
            self.failures = joined_failures(
                std::mem::take(&mut self.failures),
                stage.installation.failures(),
            );
            stage.number = sources.keep(stage.files.clone());
            stages.push(Some(stage));
        }
        self.open.pop();
        stages.pop().flatten().context("it has no stage to build")
    }

    fn begin(
        &mut self,
        planned: &Planned<'_>,
        setting: &BuildSetting<'_>,
        around: &Surroundings<'_>,
    ) -> Result<Stage> {
        if let Some(parent) = planned
            .parent
            .and_then(|parent| around.earlier[parent].as_ref())
        {
            return Ok(parent.clone());
        }
        let name = planned.base.replace(UNKNOWN, "?");
        let local = self
            .local_images
            .iter()
            .position(|image| image.name == name);
        if let Some(place) = local.filter(|place| !self.open.contains(&(place + 1)))
            && self.instructions.len() <= MAX_STATEMENTS
        {
            let image = &self.local_images[place];
            let stage = self.last_stage(
                &image.dockerfile,
                place + 1,
                &BuildSetting {
                    options: image.options,
                    ..*setting
                },
            );
            return stage
                .with_context(|| format!("{}, which builds `{name}`", image.dockerfile.name));
        }
        let mut stage = match setting.real_base {
            Some(real) if real.name == name => Stage::on_real(real, &around.step),
            _ => Stage::on_named(&name, around),
        };
        stage.platform = planned.platform.clone();
        Ok(stage)
    }
}

/// A stage has the failures of the one that it starts from too.
fn joined_failures(
    mut earlier: Vec<FailedInstall>,
    later: Vec<FailedInstall>,
) -> Vec<FailedInstall> {
    for failure in later {
        if !earlier.contains(&failure) {
            earlier.push(failure);
        }
    }
    earlier
}

fn check_limits(statements: &[Statement]) -> Result<()> {
    ensure!(
        statements.len() <= MAX_STATEMENTS,
        "it has over {MAX_STATEMENTS} instructions"
    );
    for statement in statements {
        let line = statement.lines.first().map_or(0, |line| line.number);
        ensure!(
            statement.keyword != "RUN" || statement.script().len() <= MAX_INSTRUCTION,
            "the RUN at line {line} is over the limit of 128 KiB"
        );
    }
    Ok(())
}

/// `ldconfig` reads the files in the order of their names, and Debian lists the system's folders in `x86_64-linux-gnu.conf`.
fn listed_folders(stage: &Stage, sources: &Sources<'_>) -> Vec<String> {
    const FOLDER: &str = "/etc/ld.so.conf.d";
    let mut folders = Vec::new();
    for name in sources.names(&stage.files, FOLDER, 0).unwrap_or_default() {
        let place = path::join(FOLDER, &name);
        let file = sources
            .node(&stage.files, &place, 0)
            .and_then(|node| sources.open(&node, &place));
        if let Some(file) = file
            && name.ends_with(".conf")
            && name.as_str() < sources.cpu.machine()
        {
            folders.extend(file.text.lines().map(|line| line.trim().to_owned()));
        }
    }
    folders
}

fn config_of(stage: &Stage) -> RunConfig {
    RunConfig {
        env: stage
            .env
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect(),
        entrypoint: stage.entrypoint.clone(),
        cmd: stage.cmd.clone(),
        healthcheck: stage.healthcheck.clone(),
        user: stage.user.clone(),
        working_dir: stage.working_dir.clone(),
        labels: stage
            .labels
            .iter()
            .map(|(name, value)| (name.clone(), Some(value.clone())))
            .collect(),
        ..RunConfig::default()
    }
}
