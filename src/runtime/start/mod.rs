//! From the container's command to the program that ends up running, and its surroundings.

mod activate;
mod exec;
mod script;
mod user;

use self::user::User;
use crate::base::{path, regex};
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
pub struct Launch<'a> {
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

impl<'a> Launch<'a> {
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.env.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// Fills in a leading `$NAME`; `None` if that variable is not set.
    pub fn expand(&self, pattern: &str) -> Option<String> {
        let Some(rest) = pattern.strip_prefix('$') else { return Some(pattern.into()) };
        let (name, below) = rest.split_once('/').unwrap_or((rest, ""));
        Some(path::join(self.variable(name)?, below))
    }

    pub fn library_path(&self) -> Vec<String> {
        self.variable("LD_LIBRARY_PATH")
            .into_iter()
            .flat_map(|value| value.split([':', ';']))
            .map(str::to_owned)
            .collect()
    }

    pub fn preloads(&self, files: &FileTree<'_>) -> Vec<String> {
        let lists = self.variable("LD_PRELOAD").into_iter().chain(files.text("/etc/ld.so.preload"));
        lists.flat_map(|list| list.split([':', ' ', '\n'])).filter(|name| !name.is_empty()).map(str::to_owned).collect()
    }

    /// Whether anything that decides which library or package loads is unknown.
    pub fn is_uncertain(&self) -> bool {
        self.opaque
            || ["LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH"]
                .iter()
                .any(|name| self.variable(name).is_some_and(|value| value.contains(UNKNOWN)))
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

pub fn is_python(name: &str) -> bool {
    regex!(r"^python([23](\.[0-9]+)?[mt]?)?$").is_match(name)
}

/// Why the container would stop before its program runs.
pub struct StartFault<'a> {
    pub message: String,
    pub symptom: String,
    pub fix: String,
    pub file: Option<File<'a>>,
}

pub struct Start<'a> {
    pub launch: Launch<'a>,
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
    pub fn new(files: Option<&'a FileTree<'a>>, config: &RunConfig, env: Variables, data: &'a Data) -> Self {
        let user = &config.user;
        let found = files.map_or(Some(User::root()), |files| User::find(user, files));
        let fault = found.is_none().then(|| StartFault {
            message: format!(
                "the container runs as `{user}`, which the image's /etc/passwd or /etc/group does not list"
            ),
            symptom: format!("unable to find user {user}: no matching entries in passwd file"),
            fix: "create the user in the image, or give a numeric ID".into(),
            file: None,
        });
        let (user, cwd) = (found.unwrap_or_else(User::root), path::clean(&config.working_dir));
        let mut launch = Launch {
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
        let Some(files) = files else { return Self { launch, fault } };
        let volumes = config.volumes.keys().cloned().collect();
        let mut walk = Walk { files, data, volumes, fault, certain: true, steps: 0, depth: 0 };
        Self { launch: walk.exec(&[&config.entrypoint[..], &config.cmd].concat(), launch), fault: walk.fault }
    }
}
