//! What one command asks a package manager for.

use super::request::Request;
use crate::base::Doubt;
use crate::install::compilers::Compilation;
use crate::package::Pythons;
use crate::scan::Manager;

/// What a command does to the packages of an image.
#[derive(Clone, Debug)]
pub enum Action {
    /// It makes a virtual or conda environment.
    Create {
        prefix: String,
        /// `None` for the Python that runs the command.
        pythons: Option<Pythons>,
    },
    /// It makes a virtual environment that sees the default one's packages, and so is one with it.
    CreateShared {
        prefix: String,
    },
    Install(Box<Install>),
    /// It runs a script with this name, whose text is not known.
    RunScript(String),
    /// It runs a program that is no installer, and that may do this much unless the data knows it to be harmless.
    RunProgram {
        name: String,
        kind: GapKind,
    },
    Compile(Box<Compilation>),
    /// It deletes the environments at or below this path.
    Delete(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Add,
    /// It also removes all that it does not ask for.
    Sync,
    Remove,
}

/// Which Python environment a command changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    OnPath,
    /// The first on `PATH` that is no virtual environment.
    OutsideVenvs,
    /// The first on `PATH` that the build has made, or else `.venv` in the working folder or above it.
    NearestVenv,
    /// The one with this prefix, if the build has made it; otherwise the default one.
    At(String),
}

/// Which packages an option such as `--upgrade` applies to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    Only(Vec<String>),
    /// Those that the command asks for.
    Named,
    /// Their dependencies too.
    All,
}

/// How an installer chooses among several indexes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Strategy {
    /// The best release on any of them, as pip and Poetry do.
    #[default]
    BestMatch,
    /// The first that has the package is its only source, as uv does.
    FirstIndex,
    /// The first that has a release in range.
    FirstMatch,
}

/// Where an installer looks for wheels.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Indexes {
    /// In place of the default one.
    pub main: Option<String>,
    /// In the order in which uv searches them, before the main one.
    pub extra: Vec<String>,
    /// They serve only what the others lack.
    pub supplemental: Vec<String>,
    /// Pages and folders of links.
    pub links: Vec<String>,
    /// `--no-index`.
    pub links_only: bool,
    pub strategy: Strategy,
    pub torch_backend: Option<String>,
}

impl Indexes {
    /// Takes in settings that are stronger than its own.
    pub fn absorb(&mut self, other: &Self) {
        self.main = other.main.clone().or(self.main.take());
        self.extra.splice(..0, other.extra.clone());
        self.links.extend_from_slice(&other.links);
        self.torch_backend = other.torch_backend.clone().or(self.torch_backend.take());
    }

    pub fn addresses(&self) -> impl Iterator<Item = &String> {
        let indexes = self
            .main
            .iter()
            .chain(&self.extra)
            .chain(&self.supplemental);
        indexes.chain(&self.links)
    }
}

/// The packages of an install that a setting bears on.
#[derive(Clone, Debug)]
pub enum Reach {
    /// Those whose release the installer chooses.
    Unpinned,
    Named(Vec<String>),
    All,
}

/// Why an install cannot succeed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    /// As a clause.
    pub why: String,
    pub fix: String,
    /// What the tool prints, unless that is the usual "no matching distribution".
    pub symptom: Option<String>,
    /// Set if something that is not seen, such as a private index, may get round it.
    pub unless: Option<String>,
    /// The requirements contradict each other.
    pub is_conflict: bool,
}

impl Obstacle {
    pub fn new(why: String, fix: &str) -> Self {
        Self {
            why,
            fix: fix.into(),
            symptom: None,
            unless: None,
            is_conflict: false,
        }
    }

    pub fn showing(self, symptom: &str) -> Self {
        Self {
            symptom: Some(symptom.into()),
            ..self
        }
    }
}

/// One command's request to one package manager.
#[derive(Clone, Debug)]
pub struct Install {
    pub manager: Manager,
    pub effect: Effect,
    pub place: Destination,
    /// The Pythons that it may run under, if it says.
    pub pythons: Option<Pythons>,
    pub upgrades: Extent,
    pub reinstalls: Extent,
    pub without_dependencies: bool,
    /// It settles on its builds with no regard to those that are there, as a tool that keeps a lock does.
    pub ignores_installed: bool,
    pub requests: Vec<Request>,
    /// Limits on packages, which hold only if something asks for those.
    pub constraints: Vec<Request>,
    /// The same, but they replace what is asked for.
    pub overrides: Vec<Request>,
    /// The pins of an outdated lock, which hold where nothing is against them.
    pub preferences: Vec<Request>,
    /// The packages that it leaves alone, whatever asks for them.
    pub excluded: Vec<String>,
    pub indexes: Indexes,
    pub channels: Vec<String>,
    /// The folders and repositories that it builds from source.
    pub projects: Vec<String>,
    /// The names of those that it installs only under some Pythons, and those Pythons.
    pub project_pythons: Vec<(String, Pythons)>,
    pub gaps: Vec<Gap>,
    /// Why some packages may come in other releases or builds than are worked out.
    pub doubts: Vec<(Reach, Doubt)>,
    /// Why the tool refuses to start, and the file that is at fault.
    pub refusal: Option<(String, Obstacle)>,
    /// What CMake is told, for the packages that it builds.
    pub cmake: Option<Compilation>,
    /// `None` for another installer than pip.
    pub pip: Option<PipCall>,
}

/// What decides whether a newer pip takes a command that an older one took.
#[derive(Clone, Debug, Default)]
pub struct PipCall {
    /// Each as `--name=value`.
    pub options: Vec<String>,
    /// It may build each project in an environment that holds only what the project asks for.
    pub isolates_builds: bool,
    /// It is given a page of links, or the build has made wheels of its own.
    pub may_have_wheels: bool,
    /// The projects whose `setup.py` imports torch without asking for it.
    pub importing_torch: Vec<String>,
    /// Those whose files are not in sight.
    pub unseen_projects: Vec<String>,
}

impl Install {
    pub fn new(manager: Manager) -> Self {
        Self {
            manager,
            effect: Effect::Add,
            place: Destination::OnPath,
            pythons: None,
            upgrades: Extent::Only(Vec::new()),
            reinstalls: Extent::Only(Vec::new()),
            without_dependencies: false,
            ignores_installed: false,
            requests: Vec::new(),
            constraints: Vec::new(),
            overrides: Vec::new(),
            indexes: Indexes::default(),
            channels: Vec::new(),
            projects: Vec::new(),
            project_pythons: Vec::new(),
            gaps: Vec::new(),
            preferences: Vec::new(),
            excluded: Vec::new(),
            doubts: Vec::new(),
            refusal: None,
            cmake: None,
            pip: None,
        }
    }

    /// Notes an option or a setting whose meaning is not known. It may add packages, or change those that are asked for.
    pub fn not_understood(&mut self, setting: &str) {
        let why = format!("what the installer's setting `{setting}` does is not known");
        let gap = Gap::new(GapKind::Adds, setting, why);
        self.doubts.push((Reach::All, gap.doubt.clone()));
        self.gaps.push(gap);
    }

    /// Notes a setting that is known to steer some packages, in a way that is not followed.
    pub fn steered_by(&mut self, setting: &str, reach: Reach) {
        let why = format!("which build `{setting}` leads to is not known");
        self.doubts
            .push((reach, Doubt::new(setting, why, "lint the built image")));
    }

    /// Takes the requests that a file lists, or notes why it could not be read.
    pub fn add(&mut self, listed: Result<Vec<Request>, Gap>) {
        match listed {
            Ok(requests) => self.requests.extend(requests),
            Err(gap) => self.gaps.push(gap),
        }
    }

    /// The same for a lock file, which lists every dependency too.
    pub fn add_locked(&mut self, listed: Result<Vec<Request>, Gap>) {
        self.without_dependencies = true;
        self.add(listed);
    }
}

impl From<Install> for Action {
    fn from(install: Install) -> Self {
        Self::Install(Box::new(install))
    }
}

/// What the unknown part of a build may do, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapKind {
    /// It may add packages.
    Adds,
    /// It may add a framework as a dependency, and is taken to leave alone one that is there.
    Brings,
    /// It may also replace those that are there.
    Replaces,
    /// It is likely to be where the image's packages come from.
    Hides,
}

/// A part of a build whose effect is not known.
#[derive(Clone, Debug)]
pub struct Gap {
    pub kind: GapKind,
    pub doubt: Doubt,
    /// The environment that it affects; `None` for the default one.
    pub environment: Option<String>,
}

impl Gap {
    pub fn new(kind: GapKind, subject: &str, why: String) -> Self {
        Self {
            kind,
            doubt: Doubt::new(subject, why, "lint the built image"),
            environment: None,
        }
    }

    pub fn advising(mut self, next: &str) -> Self {
        self.doubt.next = next.into();
        self
    }
}
