//! Steps that worked when they were written, and that today's tools and sources refuse.

use std::sync::Arc;

use itertools::Itertools;

use super::BuildStep;
use super::contents::{FailedInstall, Installed};
use super::environment::Environment;
use super::installation::{Installation, Occurrence};
use crate::base::{path, regex, shorten};
use crate::data::Data;
use crate::install::action::{Action, Destination, Extent, Install, Obstacle};
use crate::install::invocation::Invocation;
use crate::install::request::Request;
use crate::package::{PackageName, PackageVersion, Pythons};

/// The oldest Python 3 that the newest `get-pip.py` runs on.
const OLDEST_FOR_GET_PIP: u32 = 10;
/// The oldest that an upgrade gives pip 25.3, from which on each project is built in an environment of its own.
const OLDEST_FOR_STRICT_PIP: u32 = 9;
/// The same for the pip that conda puts in a new environment.
const OLDEST_FOR_STRICT_CONDA_PIP: u32 = 10;

/// What a stage has come by that will stop a later step, unless the build mends it first.
#[derive(Clone, Default)]
pub struct Pitfalls {
    /// The places of the base image's rows among the data's refused commands.
    refused: Vec<usize>,
    /// Those of them whose earlier command has not run yet.
    waiting: Vec<usize>,
    has_newest_get_pip: bool,
    /// The last command fetched that, so that a Python which reads its input next runs it.
    is_get_pip_in_pipe: bool,
    /// It refuses its default channels until their terms are accepted.
    has_newest_miniconda: bool,
    has_settled_conda_terms: bool,
    /// One before 1.8, which only warns of a stale lock.
    pub(super) has_old_poetry: bool,
}

impl Pitfalls {
    pub(super) fn of_base(name: &str, data: &Data) -> Self {
        let rows = &data.outdated.refused_commands;
        let refused = rows
            .iter()
            .positions(|row| row.base.is_match(name))
            .collect_vec();
        let waiting = refused.iter().filter(|place| rows[**place].after.is_some());
        Self {
            waiting: waiting.copied().collect(),
            refused,
            ..Self::default()
        }
    }

    /// Takes in a command, or an address that the build fetches.
    pub fn note_download(&mut self, text: &str) {
        if text.contains("get-pip.py") && text.contains("://") {
            // Each Python that pip has left behind keeps a script at an address of its own.
            self.has_newest_get_pip = text.contains("pypa.io/get-pip.py");
            self.is_get_pip_in_pipe = self.has_newest_get_pip;
        }
        if text.contains("://")
            && regex!(r"(?i)(mini|ana)(conda|forge)[0-9]?-|mambaforge-").is_match(text)
        {
            self.has_newest_miniconda = text.contains("/Miniconda3-latest-");
        }
    }

    /// Takes in a command, or a path that the build writes. Whatever touches the settings in question is taken to mend them.
    pub fn note_mend(&mut self, text: &str, data: &Data) {
        let rows = &data.outdated.refused_commands;
        self.refused
            .retain(|row| !rows[*row].mended_by.is_match(text));
        self.has_settled_conda_terms |=
            regex!(r"\btos\b|condarc|\bconfig .*(channel|plugins)").is_match(text);
        self.has_old_poetry |=
            regex!(r"(?i)(poetry[=<~]+|--version[ =])1\.[0-7]\b|poetry<1\.8").is_match(text);
    }

    /// The word of a command that the base image refuses, and why it does.
    fn refusal(&mut self, invocation: &Invocation, data: &Data) -> Option<(String, Obstacle)> {
        let arguments = invocation.words.get(1..)?.join(" ");
        // A program in any other folder is not the system's own.
        let program = invocation.words[0].trim_start_matches("/usr/bin/");
        let text = format!("{program} {arguments}");
        let rows = &data.outdated.refused_commands;
        self.waiting
            .retain(|place| !rows[*place].after.iter().any(|after| after.is_match(&text)));
        for place in self
            .refused
            .iter()
            .filter(|place| !self.waiting.contains(place))
        {
            let row = &rows[*place];
            let Some(found) = row.command.captures(&text) else {
                continue;
            };
            let is_excused = match &row.unless {
                Some(unless) => {
                    let mut variables = invocation.variables.iter();
                    unless.is_match(&text)
                        || variables
                            .any(|(name, value)| unless.is_match(&format!("{name}={value}")))
                }
                None => row.mended_by.is_match(&text),
            };
            if is_excused {
                continue;
            }
            let word = found.get(1).map_or(program, |word| word.as_str());
            let obstacle = Obstacle::new(row.why.replace("{}", word), &row.fix);
            return Some((word.into(), obstacle.showing(&row.symptom)));
        }
        None
    }

    /// Takes in a step that may have changed any setting.
    pub fn forget(&mut self) {
        *self = Self {
            has_settled_conda_terms: true,
            has_old_poetry: self.has_old_poetry,
            ..Self::default()
        };
    }
}

impl Installation {
    /// Notes whether a command is refused, before its actions are applied.
    pub(super) fn meet_pitfalls(&mut self, invocation: &Invocation, step: &BuildStep<'_>) {
        let text = invocation.words.join(" ");
        let is_piped = std::mem::take(&mut self.pitfalls.is_get_pip_in_pipe);
        let refusal = self.pitfalls.refusal(invocation, step.data);
        self.pitfalls.note_mend(&text, step.data);
        // Poetry's own installer takes its release from this.
        if let Some(release) = invocation.variables.get("POETRY_VERSION") {
            self.pitfalls.has_old_poetry |= regex!(r"^1\.[0-7]\b").is_match(release);
        }
        if !invocation.is_conditional {
            self.pitfalls.note_download(&text);
        }
        if invocation
            .actions
            .iter()
            .any(|action| matches!(action, Action::RunScript(_)))
        {
            self.pitfalls.forget();
        }

        let refusal = refusal.or_else(|| {
            let (tool, obstacle) = self
                .unaccepted_terms(invocation)
                .or_else(|| self.run_get_pip(invocation, is_piped))?;
            Some((tool.to_owned(), obstacle))
        });
        if let Some((subject, obstacle)) = refusal
            && Occurrence::of(invocation) == Occurrence::Runs
            && !invocation.is_unchecked
        {
            // One finding says it for all the steps that follow.
            self.pitfalls.refused.clear();
            self.failures
                .push_front_mut(failure(&subject, obstacle, step));
        }
    }

    fn unaccepted_terms(&mut self, invocation: &Invocation) -> Option<(&'static str, Obstacle)> {
        if !self.pitfalls.has_newest_miniconda
            || self.pitfalls.has_settled_conda_terms
            || invocation.program() != "conda"
        {
            return None;
        }
        let mut names = invocation.variables.keys();
        let is_excused = names.any(|name| {
            regex!("^(CI|CONDA_(PLUGINS_.*|NO_PLUGINS|.*CHANNELS)|CONDARC)$").is_match(name)
        }) || invocation
            .words
            .iter()
            .any(|word| word == "--override-channels" || word == "--no-plugins");
        let install = invocation.installs().next()?;
        if is_excused
            || install
                .channels
                .iter()
                .any(|channel| channel == "nodefaults")
        {
            return None;
        }
        self.pitfalls.has_settled_conda_terms = true;
        let why = "today's Miniconda does not use its default channels until their terms of service are accepted";
        let fix = "install Miniforge in its place, or accept the terms with `conda tos accept`";
        Some((
            "conda",
            Obstacle::new(why.into(), fix).showing("CondaToSNonInteractiveError"),
        ))
    }

    /// Either gives the environment the newest pip, or says why not.
    fn run_get_pip(
        &mut self,
        invocation: &Invocation,
        is_piped: bool,
    ) -> Option<(&'static str, Obstacle)> {
        let (program, arguments) = invocation.words.split_first()?;
        let script = arguments.first().map_or("-", String::as_str);
        let runs_it = invocation.program().starts_with("python")
            && ((script == "-" && is_piped) || path::name(script) == "get-pip.py");
        if !self.pitfalls.has_newest_get_pip || !runs_it {
            return None;
        }

        let key = self.key_for(&Destination::OnPath, invocation);
        let mut environment = self.environment(&key);
        let pythons = match Pythons::named_in(invocation.program()) {
            Some(named) => named,
            None if program.contains('/') && !program.starts_with("/usr/") => return None,
            None => environment.pythons,
        };
        let newest = pythons.minors().next_back()?;
        if newest < OLDEST_FOR_GET_PIP {
            let why = format!("today's get-pip.py needs Python 3.{OLDEST_FOR_GET_PIP} or newer");
            return Some((
                "get-pip.py",
                Obstacle::new(
                    why,
                    "fetch the script for this Python, which is at pip/3.N/get-pip.py",
                )
                .showing("ERROR: This script does not work on Python"),
            ));
        }
        let is_held_back = arguments
            .iter()
            .any(|word| regex!("^(pip[=<~]|-c$)").is_match(word));
        environment.strict_pip = at_least(pythons, OLDEST_FOR_GET_PIP)
            .filter(|_| !is_held_back && !invocation.is_conditional);
        self.environments.insert_mut(key, environment);
        None
    }
}

/// One that is the fault of a word of the command, and of no request.
pub(super) fn failure(subject: &str, obstacle: Obstacle, step: &BuildStep<'_>) -> FailedInstall {
    FailedInstall {
        subject: subject.into(),
        obstacle,
        cause: Request {
            word: subject.into(),
            ..Request::default()
        },
        instruction: step.instruction,
    }
}

/// The Pythons, if none is older than a release.
fn at_least(pythons: Pythons, oldest: u32) -> Option<Pythons> {
    pythons
        .minors()
        .all(|minor| minor >= oldest)
        .then_some(pythons)
}

/// Notes what an install by pip or uv makes of pip itself.
pub(super) fn follow_pip(
    environment: &mut Environment,
    install: &Install,
    pythons: Pythons,
    occurrence: Occurrence,
) {
    let all = install.requests.iter().chain(&install.constraints);
    let limits: Vec<&Request> = all.filter(|request| request.name == "pip").collect();
    if !limits.iter().all(|request| request.is_open()) {
        environment.strict_pip = None;
    } else if install.requests.iter().any(|request| request.name == "pip")
        && matches!(install.upgrades, Extent::Named | Extent::All)
        && install.gaps.is_empty()
        && occurrence == Occurrence::Runs
    {
        environment.strict_pip = at_least(pythons, OLDEST_FOR_STRICT_PIP);
    }
}

/// The same for conda, which gives a new environment its newest pip.
pub(super) fn follow_conda_pip(environment: &mut Environment, install: &Install, is_new: bool) {
    let named = |name: &str| install.requests.iter().find(|request| request.name == name);
    if named("pip").is_some_and(|pip| !pip.is_open()) || !install.gaps.is_empty() {
        environment.strict_pip = None;
    } else if is_new
        && !install.without_dependencies
        && named("python").is_some_and(|python| python.build.is_none())
    {
        environment.strict_pip = at_least(environment.pythons, OLDEST_FOR_STRICT_CONDA_PIP);
    }
}

/// Whether a package that the default index has only as sources may be there already, or to be had as a wheel.
pub(super) fn may_have_wheels(environment: &Environment, install: &Install) -> bool {
    // NGC's and the servers' bases hold many packages that their rows do not list.
    let is_of_rich_base = |installed: &Arc<Installed>| {
        let version = installed.releases.newest().version.as_ref();
        installed.is_in_base
            && (!installed.name.starts_with("torch")
                || (installed.name == "torch"
                    && version.is_none_or(PackageVersion::is_between_releases)))
    };
    install
        .pip
        .as_ref()
        .is_some_and(|call| call.may_have_wheels)
        || !install.indexes.links.is_empty()
        || environment.unseen().is_some()
        || environment.packages.values().any(is_of_rich_base)
}

/// Why the newest pip refuses an install that an older one made.
pub(super) fn refused_by_newest_pip(
    environment: &Environment,
    install: &Install,
    pythons: Pythons,
    step: &BuildStep<'_>,
) -> Option<FailedInstall> {
    let call = install.pip.as_ref()?;
    environment
        .strict_pip
        .filter(|strict| strict.and(pythons) == pythons)?;
    let outdated = &step.data.outdated;

    let is_given = |dropped: &&String| {
        call.options
            .iter()
            .any(|option| option.starts_with(*dropped))
    };
    if let Some(option) = outdated.dropped_by_pip.iter().find(is_given) {
        let why = format!("the build takes the newest pip, which no longer has {option}");
        return Some(failure(
            option,
            Obstacle::new(why, "leave the option out, or pin an older pip")
                .showing("no such option"),
            step,
        ));
    }
    if !call.isolates_builds {
        return None;
    }

    let may_have_wheels = may_have_wheels(environment, install);
    let is_built = |request: &&Request| {
        let mut addresses = install.indexes.addresses();
        !may_have_wheels
            && request.address.is_none()
            && request.pythons.and(pythons) == pythons
            && !environment.packages.contains_key(&request.name)
            && addresses.all(|address| address.contains("pytorch.org"))
    };
    let by_name = install
        .requests
        .iter()
        .filter(is_built)
        .map(|request| &request.name);
    let mut unseen = call.unseen_projects.iter().chain(by_name);
    let known = unseen.find(|source| {
        outdated
            .built_with_torch
            .iter()
            .any(|pattern| pattern.is_match(source))
    });
    let source = call.importing_torch.first().or(known)?;

    let why = format!(
        "the setup.py of {} imports torch, and the newest pip builds it where there is none",
        shorten(source, 120)
    );
    let mut failed = failure(
        source,
        Obstacle::new(
            why,
            "install torch first, and then this with --no-build-isolation",
        )
        .showing("ModuleNotFoundError: No module named 'torch'"),
        step,
    );
    if let Some(request) = install
        .requests
        .iter()
        .find(|request| PackageName::python(source) == request.name.as_str())
    {
        failed.cause = request.clone();
    }
    Some(failed)
}
