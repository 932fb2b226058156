//! From the container's command to the program that ends up running, and its surroundings.

mod activate;
mod exec;
mod launch;
mod script;
mod user;

use std::collections::BTreeMap;

pub use launch::{Changes, Launch, Program, Role};

use self::launch::is_python;
use self::user::User;
use crate::base::{Doubt, path};
use crate::build::Variables;
use crate::build::shell::UNKNOWN;
use crate::data::Data;
use crate::image::{File, FileTree, Lookup};
use crate::source::RunConfig;

const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/// Commands followed in all, which bounds scripts that call each other.
const MAX_STEPS: usize = 5000;
const MAX_DEPTH: usize = 24;

/// A program about to run.
#[derive(Clone)]
struct State<'a> {
    /// The path that it was started by, and the file there.
    pub program: Option<(String, File<'a>)>,
    pub arguments: Vec<String>,
    pub env: Variables,
    pub cwd: String,
    pub user: User,
    pub ran_ldconfig: bool,
    /// Folders that a script adds to `LD_LIBRARY_PATH` only if some test passes.
    pub possible_library_path: Vec<String>,
    /// A script changes the environment in a way that only running it would tell.
    pub opaque: bool,
}

impl<'a> State<'a> {
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.env.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The launch, and another if the library path may be longer.
    fn launches(self) -> Vec<Launch<'a>> {
        let doubt = Doubt::new(
            "entry script",
            "the entry script sets the environment in a way that only running it would show",
            "give the variables with --env and the final command with --entrypoint",
        );
        let mut env = self.env;
        let mut unknown = BTreeMap::new();
        for (name, value) in env.iter_mut().filter(|(_, value)| value.contains(UNKNOWN)) {
            unknown.insert(name.clone(), doubt.clone());
            *value = value.split(':').filter(|entry| !entry.contains(UNKNOWN)).collect::<Vec<_>>().join(":");
        }
        let mut launch = Launch {
            program: self.program.map(|(path, file)| Program { path, file }),
            arguments: self.arguments,
            env,
            unknown,
            cwd: self.cwd,
            user: self.user,
            role: Role::Main,
            only_if: None,
            not_followed: None,
            changes: Changes { ldconfig: self.ran_ldconfig.then(Vec::new) },
            opaque: self.opaque.then(|| doubt.clone()),
        };
        if self.possible_library_path.is_empty() {
            return vec![launch];
        }
        if self.ran_ldconfig {
            launch.changes.ldconfig = Some(self.possible_library_path);
            return vec![launch];
        }
        launch.only_if = Some(doubt);
        let mut longer = launch.clone();
        longer.env.insert("LD_LIBRARY_PATH".into(), self.possible_library_path.join(":"));
        vec![launch, longer]
    }

    /// The paths that `name` may mean.
    fn candidates(&self, name: &str) -> Vec<String> {
        if name.contains('/') {
            return vec![path::join(&self.cwd, name)];
        }
        self.variable("PATH")
            .unwrap_or(DEFAULT_PATH)
            .split(':')
            .map(|dir| path::join(&path::join(&self.cwd, dir), name))
            .collect()
    }

    /// The program that the user gets by this name.
    pub fn which(&self, name: &str, files: &'a FileTree<'a>) -> Option<(String, File<'a>)> {
        self.candidates(name).into_iter().find_map(|path| match files.look_up(&path, &self.user.identity) {
            Lookup::Found(file) if !file.is_dir() && file.can_execute(&self.user.identity) => Some((path, file)),
            _ => None,
        })
    }

    pub fn is_python(&self) -> bool {
        self.program.as_ref().is_some_and(|(path, file)| is_python(path::name(path)) || is_python(file.name()))
    }
}

/// Why the container would stop before its program runs.
#[derive(Clone)]
pub struct StartFault<'a> {
    pub message: String,
    pub symptom: String,
    pub fix: String,
    pub file: Option<File<'a>>,
    /// Why the container may start after all.
    pub doubt: Option<Doubt>,
}

pub struct Start<'a> {
    /// Never empty.
    pub launches: Vec<Launch<'a>>,
    pub fault: Option<StartFault<'a>>,
}

/// Follows commands without running them.
struct Walk<'a> {
    files: &'a FileTree<'a>,
    data: &'a Data,
    volumes: Vec<String>,
    fault: Option<StartFault<'a>>,
    /// No program has run yet that could have changed the files, and no branch has been guessed.
    certain: bool,
    steps: usize,
    depth: usize,
}

impl<'a> Start<'a> {
    pub fn new(
        files: Option<&'a FileTree<'a>>,
        config: &RunConfig,
        mut env: Variables,
        unknown: BTreeMap<String, Doubt>,
        data: &'a Data,
    ) -> Self {
        env.extend(unknown.keys().map(|name| (name.clone(), UNKNOWN.to_string())));
        let user = &config.user;
        let found = files.map_or(Some(User::root()), |files| User::find(user, files));
        let fault = found.is_none().then(|| StartFault {
            message: format!(
                "the container runs as `{user}`, which the image's /etc/passwd or /etc/group does not list"
            ),
            symptom: format!("unable to find user {user}: no matching entries in passwd file"),
            fix: "create the user in the image, or give a numeric ID".into(),
            file: None,
            doubt: None,
        });
        let (user, cwd) = (found.unwrap_or_else(User::root), path::clean(&config.working_dir));
        let mut launch = State {
            program: None,
            arguments: Vec::new(),
            env,
            cwd,
            user,
            ran_ldconfig: false,
            possible_library_path: Vec::new(),
            opaque: false,
        };
        launch.env.entry("HOME".into()).or_insert(launch.user.home.clone());
        launch.env.entry("PATH".into()).or_insert(DEFAULT_PATH.into());
        let Some(files) = files else { return Self { launches: launch.launches(), fault } };
        let volumes = config.volumes.keys().cloned().collect();
        let mut walk = Walk { files, data, volumes, fault, certain: true, steps: 0, depth: 0 };
        Self {
            launches: walk.exec(&[&config.entrypoint[..], &config.cmd].concat(), launch).launches(),
            fault: walk.fault,
        }
    }
}
