//! One stage of a build: its statements applied in turn.

use itertools::Itertools;

use super::copy::CopyTarget;
use super::files::{BuildFiles, FileChange, FileLog, Side, Sources, StageFile};
use super::plan::StagePlan;
use super::run::{self, RunScript, usual_home};
use super::syntax::{self, Statement, words};
use super::words::Scope;
use super::{AbsentFile, Instruction};
use crate::base::Healthcheck;
use crate::base::{SourceLine, Variables, path, regex};
use crate::build::StartOptions;
use crate::build::glob::PathPattern;
use crate::build::start;
use crate::install::Gap;
use crate::install::GapKind;
use crate::install::StartOutline;
use crate::install::{
    Base, BuildStep, Described, Installation, Invocation, RealBase, SharedVariables, UNKNOWN,
    activation_in, conda_prefix, known_part,
};
use crate::shell::is_shell;
use crate::shell::{DEFAULT_PATH, Overlay, OverlayEntry};

/// A clone shares nearly all its memory with the original.
#[derive(Clone, Default)]
pub struct Stage {
    /// The image at the root of its line of stages.
    pub base: Base,
    pub platform: Option<String>,
    pub env: SharedVariables,
    pub labels: SharedVariables,
    /// `env`, with the arguments.
    scope: Scope,
    pub user: String,
    pub working_dir: String,
    pub entrypoint: Vec<String>,
    pub cmd: Vec<String>,
    pub healthcheck: Healthcheck,
    /// The words of its `SHELL`.
    shell: String,
    /// The prefix of the environment that a shell's start-up file activates.
    pub activated_at_login: Option<String>,
    pub files: FileLog,
    pub installation: Installation,
    /// Its `ONBUILD` instructions.
    pub triggers: Vec<Statement>,
    /// What its files are known by, once it is finished.
    pub number: usize,
}

/// What a statement is applied with.
pub struct Surroundings<'s> {
    pub sources: &'s Sources<'s>,
    pub plan: &'s StagePlan<'s>,
    /// The values that an `ARG` takes in place of its default.
    pub given: &'s Variables,
    /// By their numbers; `None` for those that are not built.
    pub earlier: &'s [Option<Stage>],
    /// The number of its Dockerfile's context.
    pub context: usize,
    pub step: BuildStep<'s>,
}

impl Surroundings<'_> {
    fn stage_named(&self, name: &str) -> Option<(usize, &Stage)> {
        let number = self.plan.stage_before(self.earlier.len(), name)?;
        let stage = self.earlier[number].as_ref()?;
        Some((stage.number, stage))
    }
}

impl Stage {
    /// One that starts from an image which is known by its name alone.
    pub fn on_named(name: &str, around: &Surroundings<'_>) -> Self {
        let described = Described::by_name(name, around.step.data);
        let mut stage = Self {
            base: described.base.clone(),
            working_dir: described.working_dir.clone().unwrap_or_default(),
            installation: Installation::of_described(&described, &around.step),
            ..Self::default()
        };
        stage.set_variables([("PATH".into(), DEFAULT_PATH.into())].into());
        stage.set_variables(described.env);
        for statement in syntax::parse("", &described.instructions.join("\n")) {
            stage.apply(&statement, around);
        }
        stage.installation.mark_as_base();
        stage
    }

    pub fn on_real(real: &RealBase, step: &BuildStep<'_>) -> Self {
        let variables = real.config.variables();
        let toolkit = real.toolkit();
        let labels = real.config.labels.iter();
        let mut stage = Self {
            base: Base {
                name: real.name.clone(),
                toolkit,
                libc: real.libc,
                ..Base::default()
            },
            labels: labels
                .map(|(name, value)| (name.clone(), value.clone().unwrap_or_default()))
                .collect(),
            user: real.config.user.clone(),
            working_dir: real.config.working_dir.clone(),
            entrypoint: real.config.entrypoint.clone(),
            cmd: real.config.cmd.clone(),
            healthcheck: real.config.healthcheck.clone(),
            installation: Installation::of_real(real, step),
            ..Self::default()
        };
        stage.set_variables(variables);
        stage.installation.mark_as_base();
        stage
    }

    fn set_variables(&mut self, variables: Variables) {
        for (name, value) in variables {
            self.env.insert_mut(name.clone(), value.clone());
            self.scope.0.insert_mut(name, value);
        }
    }

    pub fn absolute(&self, file: &str) -> String {
        path::clean(&path::join(&self.working_dir, file))
    }

    pub fn apply(&mut self, statement: &Statement, around: &Surroundings<'_>) -> Instruction {
        let mut instruction = Instruction {
            keyword: statement.keyword.clone(),
            text: statement.script(),
            variables: self.scope.0.clone(),
            folder: self.absolute("."),
            lines: statement.lines.clone(),
            ignores: statement.ignores.clone(),
            ..Instruction::default()
        };
        if statement.is_trigger {
            self.triggers.push(Statement {
                is_trigger: false,
                ..statement.clone()
            });
            return Instruction {
                keyword: "ONBUILD".into(),
                ..instruction
            };
        }
        if let Some(word) = statement.not_understood() {
            self.note_unknown(word, GapKind::Adds, around);
        }
        let in_shell = || vec!["/bin/sh".into(), "-c".into(), statement.rest.clone()];
        match statement.keyword.as_str() {
            "ARG" => {
                instruction.assigned =
                    declared_arguments(statement, &self.scope, around.given, &around.plan.global);
                for (name, value) in &instruction.assigned {
                    self.scope.0.insert_mut(name.clone(), value.clone());
                }
            }
            "ENV" => {
                instruction.assigned = pairs(&statement.rest, &self.scope);
                self.set_variables(instruction.assigned.clone());
            }
            "LABEL" => {
                for (name, value) in pairs(&statement.rest, &self.scope) {
                    self.labels.insert_mut(name, value);
                }
            }
            "USER" => self.user = self.scope.expand(&statement.rest),
            "WORKDIR" => self.working_dir = self.absolute(&self.scope.expand(&statement.rest)),
            "ENTRYPOINT" => self.entrypoint = statement.exec_form().unwrap_or_else(in_shell),
            "CMD" => self.cmd = statement.exec_form().unwrap_or_else(in_shell),
            "HEALTHCHECK" => self.healthcheck = statement.healthcheck(),
            "SHELL" => {
                let words = statement.exec_form().unwrap_or_default();
                let is_understood = |word: &String| is_shell(path::name(word)) || word == "run";
                if !words.iter().any(is_understood) {
                    self.note_unknown(&format!("SHELL {}", statement.rest), GapKind::Adds, around);
                }
                self.shell = words.join(" ");
            }
            "COPY" | "ADD" => self.copy(statement, &mut instruction.absent_files, around),
            "RUN" => {
                let files = self.mounted(statement, around);
                let invocations = self.run(&mut instruction, files, around);
                instruction.invocations.get_or_init(|| invocations.into());
            }
            _ => {}
        }
        instruction
    }

    /// Notes a part of the Dockerfile whose meaning is not known.
    pub fn note_unknown(&mut self, what: &str, kind: GapKind, around: &Surroundings<'_>) {
        let why = format!("what `{what}` does in a Dockerfile is not known");
        self.installation
            .add_general_gap(&Gap::new(kind, what, why), &around.step);
    }

    /// Packages that are copied in, and not installed, leave no trace in any command.
    fn note_copied_packages(&mut self, source: &str, destination: &str, around: &Surroundings<'_>) {
        let is_site = regex!(r"(site|dist)-packages(/torch\w*)?$").is_match(destination);
        let is_file = regex!(r"\.(py|pth|so|json|patch)$").is_match(source);
        let is_packed_environment =
            regex!(r"(?i)(env|conda)[^/]*\.(tar(\.\w+)?|tgz)$").is_match(source);
        if (is_site && !is_file) || is_packed_environment {
            let why = format!("which packages the build copies from {source} is not known");
            self.installation
                .add_general_gap(&Gap::new(GapKind::Replaces, source, why), &around.step);
        }
    }

    fn copy(
        &mut self,
        statement: &Statement,
        absent: &mut Vec<AbsentFile>,
        around: &Surroundings<'_>,
    ) {
        let written = statement
            .exec_form()
            .unwrap_or_else(|| words(&statement.rest).map(str::to_owned).collect());
        let operands = written
            .iter()
            .map(|word| self.scope.expand(word))
            .collect_vec();
        let Some((last, patterns)) = operands.split_last() else {
            return;
        };
        let destination = CopyTarget {
            path: self.absolute(last),
            is_folder: patterns.len() > 1 || last.ends_with('/') || path::name(last) == ".",
            keeps_parents: statement
                .flags
                .iter()
                .any(|flag| flag == "--parents" || flag == "--parents=true"),
            excluded: statement
                .flag_values("--exclude")
                .map(|pattern| PathPattern::new(&self.scope.expand(pattern)))
                .collect(),
            is_fresh: self.base.doubt.is_none(),
        };
        let pitfalls = &mut self.installation.pitfalls;
        pitfalls.note_download(&patterns.join(" "));
        pitfalls.note_mend(&patterns.join(" "), around.step.data);
        pitfalls.note_mend(&destination.path, around.step.data);
        // A tree that is laid over the system's may hold any of its settings.
        if matches!(destination.path.as_str(), "/" | "/etc")
            && patterns
                .iter()
                .any(|source| !path::name(source).contains('.'))
        {
            pitfalls.forget();
        }

        for (name, text) in &statement.heredocs {
            let path = if destination.is_folder {
                path::join(&destination.path, name)
            } else {
                destination.path.clone()
            };
            let is_quoted = regex!(r#"<<-?["']"#).is_match(&statement.rest);
            let text = if is_quoted {
                text.clone()
            } else {
                self.filled(text)
            };
            self.files.push_front_mut(FileChange::Put {
                path,
                node: StageFile::Written(text.into()),
            });
        }
        let from = statement.flag("--from").map(|name| self.scope.expand(name));
        let from = from
            .filter(|name| !name.is_empty())
            .or_else(|| Some(around.plan.global.expand(statement.flag("--from")?)));
        for (pattern, word) in patterns.iter().zip(&written) {
            if pattern.starts_with("<<") {
                continue;
            }
            let Some(from) = &from else {
                if !pattern.contains("://") && !pattern.starts_with("git@") {
                    let side = Side::Context(around.context);
                    absent.extend(AbsentFile::of(word, pattern, side, around.sources));
                    destination.copy(side, pattern, &mut self.files, around.sources);
                }
                self.note_copied_packages(pattern, &destination.path, around);
                continue;
            };
            let source = path::clean(pattern);
            // Another Python may come with it, and be first on the path from then on. None comes with packages alone.
            let may_hold_python = regex!(r"^/(usr(/local)?(/bin)?|opt)?$|(?i)python|conda|mamba")
                .is_match(&source)
                && destination.path.starts_with("/usr")
                || source.contains("conda");
            if may_hold_python && !source.ends_with("-packages") {
                self.installation.note_other_pythons("pyenv");
            }
            match around.stage_named(from) {
                Some((number, stage)) => {
                    destination.copy(
                        Side::Stage(number),
                        pattern,
                        &mut self.files,
                        around.sources,
                    );
                    self.installation.copy_from(
                        &stage.installation,
                        &source,
                        &destination.path,
                        &around.step,
                    );
                }
                None => {
                    let image = Self::on_named(from, around).installation;
                    self.installation
                        .copy_from(&image, &source, &destination.path, &around.step);
                }
            }
        }
    }

    /// The text of a heredoc, with the values of the variables that it names.
    fn filled(&self, text: &str) -> String {
        let value = |found: &regex::Captures<'_>| {
            let name = found[0].trim_matches(['$', '{', '}']);
            self.scope
                .0
                .get(name)
                .cloned()
                .unwrap_or_else(|| found[0].to_owned())
        };
        let mut filled = String::new();
        for line in text.split_inclusive('\n') {
            if filled.len() > super::MAX_INSTRUCTION {
                return UNKNOWN.into();
            }
            filled += &regex!(r"\$\{\w+\}|\$\w+").replacen(line, 16, value);
        }
        filled
    }

    /// The files that a `RUN` sees, with its bind mounts.
    fn mounted(&mut self, statement: &Statement, around: &Surroundings<'_>) -> FileLog {
        let mut files = self.files.clone();
        for mount in statement
            .mounts()
            .map(|mount| self.scope.expand(mount))
            .collect_vec()
        {
            let field = |names: &[&str]| {
                let mut fields = mount.split(',').filter_map(|field| field.split_once('='));
                fields
                    .find(|(name, _)| names.contains(name))
                    .map(|(_, value)| value)
            };
            let Some(target) = field(&["target", "dst", "destination"]) else {
                continue;
            };
            let destination = self.absolute(target);
            self.installation
                .pitfalls
                .note_mend(&destination, around.step.data);
            let source = path::clean(field(&["source", "src"]).unwrap_or("."));
            let side = match (field(&["type"]).unwrap_or("bind"), field(&["from"])) {
                ("bind", None) => Some(Side::Context(around.context)),
                ("bind", Some(name)) => around.stage_named(name).map(|(number, stage)| {
                    // A stage's files are mounted in order to install them.
                    self.installation
                        .take_compiled(&stage.installation, &source, &destination);
                    Side::Stage(number)
                }),
                ("secret", _) => {
                    files.push_front_mut(FileChange::Put {
                        path: destination,
                        node: StageFile::Changed,
                    });
                    continue;
                }
                _ => None,
            };
            if let Some(side) = side {
                if matches!(side, Side::Context(_))
                    && around.sources.node_on(side, &source, 0).is_none()
                {
                    around.sources.note_miss();
                }
                files.push_front_mut(FileChange::Copied {
                    side,
                    source,
                    destination,
                    is_whole: false,
                    excluded: Vec::new(),
                });
            }
        }
        files
    }

    /// The prefix of the environment that the shell of a `RUN` starts in.
    fn activated(&self, script: &str) -> Option<String> {
        if let Some(found) = regex!(r"(?:conda|mamba) run .*?(?:-n|--name|-p|--prefix)[ =](\S+)")
            .captures(&self.shell)
        {
            return Some(conda_prefix(&self.scope.expand(&found[1]), "/"));
        }
        let logs_in =
            regex!(r"sh(?: +-\S+)* +(?:--login|-[a-z]*[li][a-z]*)\b|(?:source|\.) +\S*bashrc");
        if logs_in.is_match(&self.shell) || logs_in.is_match(script) {
            return self.activated_at_login.clone();
        }
        None
    }

    /// Follows the container's command, and applies what it installs first, as `uv run` does.
    pub fn start(
        &mut self,
        options: &StartOptions,
        lines: &mut Vec<SourceLine>,
        sources: &Sources<'_>,
        step: &BuildStep<'_>,
    ) -> StartOutline {
        let mut variables = self.env.clone();
        for (name, value) in &options.env {
            variables.insert_mut(name.clone(), value.clone());
        }
        let data = step.data;
        let setting = RunScript {
            text: "",
            variables: &variables,
            folder: &self.absolute("."),
            home: &usual_home(&self.user),
            activated: None,
            launchers: &data.launchers,
            is_start: true,
        };
        let files = BuildFiles::new(sources, self.files.clone());
        // A file that only a volume brings is no sign of a wrong context.
        let misses = sources.misses.get();
        let (outline, invocations) = start::follow(
            options.command(&self.entrypoint, &self.cmd),
            &setting,
            &files,
            data,
        );
        sources.misses.set(misses);
        self.installation.run("", &invocations, step);
        lines.extend(files.into_used_lines());
        lines.extend(asking_lines(&invocations));
        outline
    }

    /// Interprets the text of an instruction, and applies what it writes and installs.
    fn run(
        &mut self,
        instruction: &mut Instruction,
        files: FileLog,
        around: &Surroundings<'_>,
    ) -> Vec<Invocation> {
        let home = usual_home(&self.user);
        let activated = self.activated(&instruction.text);
        let script = RunScript {
            home: &home,
            activated: activated.as_deref(),
            launchers: &around.step.data.launchers,
            ..instruction.script()
        };
        let files = BuildFiles::new(around.sources, files);
        let interpreted = run::interpret(&script, &files);
        if files.has_run_program() {
            self.files.push_front_mut(FileChange::ProgramRan);
        }
        for invocation in &interpreted.invocations {
            if let Some(change) = around.sources.cloned(&invocation.words, &invocation.folder) {
                self.files.push_front_mut(change);
            }
        }
        self.keep(&interpreted.written);
        for (path, _) in interpreted.written.iter() {
            self.installation.pitfalls.note_mend(path, around.step.data);
        }
        let invocations = interpreted.invocations;
        self.installation
            .run(&instruction.text, &invocations, &around.step);

        instruction.lines.extend(files.into_used_lines());
        instruction.lines.extend(asking_lines(&invocations));
        invocations
    }

    /// Keeps what a `RUN` has written for those that follow.
    fn keep(&mut self, written: &Overlay) {
        for (path, entry) in written.iter() {
            let node = match entry {
                OverlayEntry::File { text, .. } => known_part(text)
                    .map_or(StageFile::Changed, |text| StageFile::Written(text.into())),
                OverlayEntry::Folder => StageFile::Folder,
                OverlayEntry::Link(to) => StageFile::Link(to.clone()),
                OverlayEntry::Removed => StageFile::Missing,
                OverlayEntry::Unknown(_) => StageFile::Changed,
            };
            if let StageFile::Written(text) = &node
                && regex!(r"bashrc$|profile($|\.d/)").is_match(path)
                && let Some(prefix) = activation_in(text, &self.working_dir)
            {
                self.activated_at_login = Some(prefix);
            }
            self.files.push_front_mut(FileChange::Put {
                path: path.into(),
                node,
            });
        }
    }
}

/// The lines of other files that ask for the packages of some commands.
fn asking_lines(invocations: &[Invocation]) -> Vec<SourceLine> {
    let requests = invocations
        .iter()
        .flat_map(Invocation::installs)
        .flat_map(|install| &install.requests);
    requests
        .filter_map(|request| request.line.as_ref())
        .unique()
        .cloned()
        .collect()
}

/// `given` holds the values that an `ARG` takes in place of its default, and `global` those for one with no default.
pub fn declared_arguments(
    statement: &Statement,
    scope: &Scope,
    given: &Variables,
    global: &Scope,
) -> Variables {
    let mut declared = Variables::new();
    // Each default sees those before it on the line.
    let mut scope = scope.clone();
    for word in words(&statement.rest) {
        let (name, default) = match word.split_once('=') {
            Some((name, value)) => (name, Some(scope.expand(value))),
            None => (word, None),
        };
        if let Some(value) = given
            .get(name)
            .cloned()
            .or(default)
            .or(global.0.get(name).cloned())
        {
            scope.0.insert_mut(name.into(), value.clone());
            declared.insert(name.into(), value);
        }
    }
    declared
}

/// `A=1 B="two words"`, or the older `A two words`.
fn pairs(text: &str, scope: &Scope) -> Variables {
    let all: Vec<&str> = words(text).collect();
    if let Some((name, value)) = all.split_first()
        && !name.contains('=')
    {
        let value = value.iter().map(|word| scope.expand(word)).join(" ");
        return [((*name).into(), value)].into();
    }
    let assignments = all.iter().filter_map(|word| word.split_once('='));
    assignments
        .map(|(name, value)| (scope.expand(name), scope.expand(value)))
        .collect()
}
