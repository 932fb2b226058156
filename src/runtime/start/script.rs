//! Wrapper scripts: what they export, activate and finally run.

use super::{MAX_DEPTH, MAX_STEPS, State, Walk};
use crate::base::path;
use crate::build::Variables;
use crate::build::shell::{self, Scope, UNKNOWN};
use crate::scan::Content;

/// Commands that change neither files nor which libraries load.
const HARMLESS: [&str; 23] = [
    "popd", ":", "[", "test", "true", "false", "echo", "printf", "set", "shopt", "shift", "trap", "umask", "ulimit",
    "wait", "exit", "return", "read", "alias", "hash", "command", "type", "sleep",
];

/// One shell process.
struct Session<'a> {
    scope: Scope,
    /// Everything but the variables, which `scope` holds.
    state: State<'a>,
    /// The program that the script is there to start, and whether `exec` started it.
    main: Option<(State<'a>, bool)>,
    replaced: bool,
}

impl<'a> Session<'a> {
    fn new(state: State<'a>) -> Self {
        Self { scope: Scope::new(state.env.clone()), state, main: None, replaced: false }
    }

    fn launch(&self, env: Variables) -> State<'a> {
        State { env, ..self.state.clone() }
    }
}

impl<'a> Walk<'a> {
    /// Follows a shell that `launch` has just started.
    pub(super) fn shell(&mut self, launch: State<'a>) -> State<'a> {
        let arguments = launch.arguments.clone();
        let (options, operands) = arguments
            .split_at(arguments.iter().take_while(|word| word.starts_with(['-', '+']) || *word == "pipefail").count());
        let has = |flag: char| {
            options.iter().any(|word| !word.starts_with("--") && word.starts_with('-') && word.contains(flag))
        };
        let is_bash = launch.program.as_ref().is_some_and(|(_, file)| file.name() == "bash");
        let home = launch.variable("HOME").unwrap_or("/").to_owned();

        let mut startup: Vec<String> =
            launch.variable("BASH_ENV").filter(|_| is_bash).map(str::to_owned).into_iter().collect();
        if has('l') || options.iter().any(|word| word == "--login") {
            startup.extend(self.files.glob("/etc/profile.d/*.sh"));
            startup.extend(
                [".bash_profile", ".profile"]
                    .iter()
                    .map(|name| path::join(&home, name))
                    .find(|file| self.files.get(file).is_some()),
            );
        } else if is_bash && (has('i') || operands.is_empty()) {
            startup.push(path::join(&home, ".bashrc"));
        }
        let mut session = Session::new(launch);
        let certain = std::mem::replace(&mut self.certain, false);
        let opaque = session.state.opaque;
        startup.iter().for_each(|file| self.source(&mut session, file, false));
        // Distributions' start-up files are full of evals and loops that have nothing to do with libraries.
        (self.certain, session.main, session.replaced, session.state.opaque) =
            (certain && startup.is_empty(), None, false, opaque);

        match operands {
            [script, rest @ ..] if has('c') => {
                session.scope.arguments = rest.to_vec();
                self.commands(&mut session, script, false);
            }
            [file, ..] => {
                session.scope.arguments = operands.to_vec();
                self.source(&mut session, file, false);
            }
            [] => {}
        }
        session.main.take().map_or_else(|| session.launch(session.scope.exported.clone()), |(main, _)| main)
    }

    fn source(&mut self, session: &mut Session<'a>, file: &str, conditional: bool) {
        let path = path::join(&session.state.cwd, file);
        match self.files.get(&path).map(|file| file.content()) {
            Some(Some(Content::Text { text, whole: true })) if self.depth < MAX_DEPTH => {
                self.depth += 1;
                self.commands(session, text, conditional);
                self.depth -= 1;
            }
            None if conditional && !file.contains(UNKNOWN) => {}
            _ => session.state.opaque = true,
        }
    }

    fn commands(&mut self, session: &mut Session<'a>, script: &str, conditional: bool) {
        let commands = shell::parse(script);
        for (index, command) in commands.iter().enumerate() {
            self.steps += 1;
            if session.replaced || self.steps > MAX_STEPS {
                return;
            }
            let (conditional, before) =
                (conditional || command.is_conditional(), session.scope.exported.get("LD_LIBRARY_PATH").cloned());
            if let Some((words, env)) = session.scope.run(command) {
                // A script goes on after a command that is not found, and that command may be its own function.
                let is_function = || {
                    [format!("{}()", words[0]), format!("{} ()", words[0]), format!("function {}", words[0])]
                        .iter()
                        .any(|it| script.contains(it))
                };
                self.certain &= HARMLESS.contains(&words[0].as_str())
                    || matches!(&*words[0], "exec" | "cd")
                    || (index + 1 == commands.len() && !is_function());
                self.command(session, &words, env, conditional);
            }
            // A folder that is added only sometimes may supply a library, but is never blamed for hiding one.
            if conditional && session.scope.exported.get("LD_LIBRARY_PATH") != before.as_ref() {
                let added = session.scope.exported.remove("LD_LIBRARY_PATH").unwrap_or_default();
                session.state.opaque |= added.contains(UNKNOWN);
                session
                    .state
                    .possible_library_path
                    .extend(added.split(':').filter(|dir| !dir.is_empty()).map(str::to_owned));
                session.scope.exported.extend(before.map(|value| ("LD_LIBRARY_PATH".into(), value)));
            }
        }
    }

    fn command(&mut self, session: &mut Session<'a>, words: &[String], env: Variables, conditional: bool) {
        let word = |index: usize| words.get(index).map(String::as_str);
        match (path::name(&words[0]), word(1)) {
            ("set", Some("--")) => {
                session.scope.arguments =
                    [session.scope.arguments.get(..1).unwrap_or(&words[..1]), &words[2..]].concat()
            }
            (name, _) if HARMLESS.contains(&name) => {}
            ("cd" | "pushd", Some(dir)) => session.state.cwd = path::clean(&path::join(&session.state.cwd, dir)),
            ("ldconfig", _) if session.state.user.identity.uid == 0 => {
                session.state.ran_ldconfig = true;
                session
                    .state
                    .possible_library_path
                    .extend(words[1..].iter().filter(|word| word.starts_with('/')).cloned());
            }
            ("eval", code) => session.state.opaque |= code.is_some_and(|code| !code.ends_with("hook")),
            ("source" | ".", Some(file)) if path::name(file) == "activate" => {
                let prefix = match word(2).or((file == "activate").then_some("base")) {
                    Some(name) => self.conda_prefix(name, &session.launch(env)),
                    None => Some(path::parent(path::parent(&path::join(&session.state.cwd, file))).to_owned()),
                };
                self.activate_in(session, prefix);
            }
            // These only define the shell function whose `activate` is understood below.
            ("source" | ".", Some(file)) if matches!(path::name(file), "conda.sh" | "mamba.sh" | "micromamba.sh") => {}
            ("source" | ".", Some(file)) => self.source(session, file, conditional),
            ("conda" | "mamba" | "micromamba", Some("activate")) => {
                let name = words[2..].iter().find(|word| !word.starts_with('-')).map_or("base", String::as_str);
                let prefix = self.conda_prefix(name, &session.launch(env));
                self.activate_in(session, prefix);
            }
            ("exec", None) => {}
            (name, _) => {
                let is_exec = name == "exec";
                self.certain &= !conditional;
                let mut command = &words[usize::from(is_exec)..];
                while let [option, rest @ ..] = command
                    && option.starts_with('-')
                {
                    command = rest.get(usize::from(option == "-a")..).unwrap_or_default();
                }
                let launch = self.exec(command, session.launch(env));
                self.certain = false;
                session.state.ran_ldconfig |= launch.ran_ldconfig;
                session.replaced = is_exec && !conditional;
                let matters = launch.is_python()
                    || launch
                        .program
                        .as_ref()
                        .and_then(|(_, file)| file.elf())
                        .is_some_and(|elf| is_application(&elf.needed));
                if is_exec || (matters && !session.main.as_ref().is_some_and(|(_, by_exec)| *by_exec && conditional)) {
                    session.main = Some((launch, is_exec));
                }
            }
        }
    }

    fn activate_in(&mut self, session: &mut Session<'a>, prefix: Option<String>) {
        let Some(prefix) = prefix else { return session.state.opaque = true };
        super::activate::enter(&prefix, &mut session.scope.exported, self.files);
        self.source_drop_ins(session, &format!("{prefix}/etc/conda/activate.d/*.sh"));
    }

    /// Takes what they export, and nothing else of what they do.
    fn source_drop_ins(&mut self, session: &mut Session<'a>, pattern: &str) {
        let (certain, opaque, main) =
            (std::mem::replace(&mut self.certain, false), session.state.opaque, session.main.take());
        for script in self.files.glob(pattern) {
            self.source(session, &script, false);
        }
        (self.certain, session.state.opaque, session.main) = (certain, opaque, main);
    }

    /// The environment that a launcher with a folder of scripts gives a command.
    pub(super) fn after_drop_ins(&mut self, launch: &State<'a>, pattern: &str) -> State<'a> {
        let mut session = Session::new(launch.clone());
        self.source_drop_ins(&mut session, pattern);
        session.launch(session.scope.exported.clone())
    }

    /// The environment that `conda run` gives a command.
    pub(super) fn activated(&mut self, launch: &State<'a>, prefix: Option<String>) -> State<'a> {
        let mut session = Session::new(launch.clone());
        self.activate_in(&mut session, prefix);
        session.launch(session.scope.exported.clone())
    }
}

/// Whether a program links to more than the tools that scripts use along the way do.
fn is_application(needed: &[String]) -> bool {
    needed
        .iter()
        .any(|name| name.starts_with("libstdc++") || (name.starts_with("libcu") && !name.starts_with("libcurl")))
}
