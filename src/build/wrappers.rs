//! Programs that only run another, and the commands that activate an environment.

use super::run::rendered;
use crate::base::path;
use crate::shell::{Shell, Text};

/// Stands for wherever conda is installed. An environment below it is known by its name alone.
const CONDA_ROOT: &str = "/opt/conda";

/// The prefix of the conda environment with this name or path.
pub fn conda_prefix(name: &str, folder: &str) -> String {
    match name {
        "" | "base" | "root" => CONDA_ROOT.into(),
        _ if name.contains('/') => path::clean(&path::join(folder, name)),
        _ => format!("{CONDA_ROOT}/envs/{name}"),
    }
}

#[derive(Clone, Copy)]
pub enum Activation {
    Venv,
    Conda,
}

impl Activation {
    fn variable(self) -> &'static str {
        match self {
            Self::Venv => "VIRTUAL_ENV",
            Self::Conda => "CONDA_PREFIX",
        }
    }

    pub fn enter(self, prefix: &str, shell: &mut Shell) {
        self.leave(shell);
        let mut folders = Text::from(format!("{prefix}/bin:"));
        folders.push(&shell.variables.value("PATH").unwrap_or_default());
        shell.variables.export("PATH", folders);
        shell.variables.export(self.variable(), prefix);
    }

    pub fn leave(self, shell: &mut Shell) {
        let Some(prefix) = shell.variables.known(self.variable()) else {
            return;
        };
        let own = format!("{prefix}/bin");
        let mut folders = shell.variables.value("PATH").unwrap_or_default().split(':');
        folders.retain(|folder| !folder.is(&own));
        shell.variables.export("PATH", Text::join(&folders, ":"));
        shell.variables.unset(self.variable());
    }
}

/// How a wrapper's own arguments end.
struct Wrapper {
    /// Its options that take a value.
    options: &'static [&'static str],
    /// How many operands come before the command.
    operands: usize,
}

fn wrapper(name: &str) -> Option<Wrapper> {
    let (options, operands): (&[&str], usize) = match name {
        "time" | "eatmydata" | "nohup" | "setsid" | "proxychains" | "proxychains4" | "unbuffer" => {
            (&[], 0)
        }
        "sudo" | "doas" | "runuser" => (&["-u", "--user", "-g", "--group"], 0),
        "env" => (&["-u", "--unset"], 0),
        "nice" | "ionice" => (&["-n", "-c"], 0),
        "stdbuf" => (&["-i", "-o", "-e"], 0),
        "xvfb-run" => (&["-s", "-n"], 0),
        "xargs" => (&["-n", "-L", "-P", "-d"], 0),
        "timeout" => (&["-s", "--signal", "-k", "--kill-after"], 1),
        "gosu" | "su-exec" | "flock" | "taskset" => (&[], 1),
        _ => return None,
    };
    Some(Wrapper { options, operands })
}

/// The command that a wrapper runs: `pip ...` for `timeout 900 pip ...`. `None` if it is no wrapper.
pub fn inner(words: &[Text], process: &mut Shell) -> Option<Vec<Text>> {
    let (program, arguments) = words.split_first()?;
    let name = path::name(program.known().unwrap_or_default());
    // `$SUDO apt-get ...`, where nothing sets the variable.
    if !arguments.is_empty() && rendered(program).is_empty() {
        return Some(arguments.to_vec());
    }
    if name == "su" || (name == "runuser" && arguments.iter().any(|word| word.is("-c"))) {
        let script = arguments.iter().skip_while(|word| !word.is("-c")).nth(1)?;
        return Some(vec!["sh".into(), "-c".into(), script.clone()]);
    }
    if matches!(name, "conda" | "mamba" | "micromamba") && arguments.first()?.is("run") {
        return Some(conda_run(&arguments[1..], process).to_vec());
    }
    let Wrapper {
        options,
        mut operands,
    } = wrapper(name)?;
    let mut rest = arguments;
    while let [word, after @ ..] = rest {
        if word.known_start().starts_with('-') {
            let takes_value = options.contains(&word.known_start());
            rest = after.get(usize::from(takes_value)..).unwrap_or_default();
        } else if operands > 0 {
            operands -= 1;
            rest = after;
        } else if let Some((name, value)) = word.split_once('=') {
            process.variables.export(name, value);
            rest = after;
        } else {
            break;
        }
    }
    let mut command = rest.to_vec();
    if name == "xargs" {
        if command.is_empty()
            || arguments
                .iter()
                .any(|word| word.known_start().starts_with("-I"))
        {
            return None;
        }
        match process.input.take().as_ref().and_then(Text::known) {
            Some(input) => command.extend(input.split_whitespace().map(Text::from)),
            None => command.push(super::UNKNOWN.into()),
        }
    }
    Some(command)
}

fn conda_run<'w>(mut arguments: &'w [Text], process: &mut Shell) -> &'w [Text] {
    while let [word, after @ ..] = arguments {
        let option = rendered(word);
        if !option.starts_with('-') {
            break;
        }
        arguments = after;
        let (name, mut value) = match option.split_once('=') {
            Some((name, value)) => (name, Some(value.to_owned())),
            None => (option.as_str(), None),
        };
        let names_environment = matches!(name, "-n" | "--name" | "-p" | "--prefix");
        if value.is_none() && (names_environment || matches!(name, "--cwd" | "-r")) {
            value = after.first().map(rendered);
            arguments = after.get(1..).unwrap_or_default();
        }
        if names_environment && let Some(value) = value {
            let prefix = conda_prefix(&value, &rendered(&process.folder));
            Activation::Conda.enter(&prefix, process);
        }
    }
    arguments
}

/// Does what `source venv/bin/activate`, `conda activate x` or their opposites do. Says whether it was one of those.
pub fn activate(words: &[Text], shell: &mut Shell) -> bool {
    let words: Vec<String> = words.iter().take(4).map(rendered).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let folder = rendered(&shell.folder);
    match words[..] {
        ["conda" | "mamba" | "micromamba", "activate", ref rest @ ..] => {
            Activation::Conda.enter(&conda_prefix(rest.last().unwrap_or(&""), &folder), shell);
        }
        [
            "conda" | "mamba" | "micromamba" | "source" | ".",
            "deactivate",
        ] => Activation::Conda.leave(shell),
        ["deactivate"] => Activation::Venv.leave(shell),
        ["source" | ".", script, name] if path::name(script) == "activate" => {
            Activation::Conda.enter(&conda_prefix(name, &folder), shell);
        }
        ["source" | ".", script] if script.ends_with("bin/activate") => {
            let prefix = path::clean(&path::join(&folder, &format!("{script}/../..")));
            Activation::Venv.enter(&prefix, shell);
        }
        _ => return false,
    }
    true
}
