//! Tools that pick a Python environment and run a command in it.

use super::{State, Walk};
use crate::base::path;
use crate::build::Variables;
use crate::image::FileTree;
use crate::scan::{Content, Manager};

const VALUE_OPTIONS: &str = "-n --name -p --prefix -r --root-prefix --cwd -e --environment --project --directory --python --with --extra --group --package --env-file";

/// Puts an environment first, as activating it does.
pub fn enter(prefix: &str, env: &mut Variables, files: &FileTree<'_>) {
    let rest = env.get("PATH").cloned().unwrap_or_default();
    env.insert("PATH".into(), format!("{prefix}/bin:{rest}"));
    let is_conda = files.get(&format!("{prefix}/conda-meta")).is_some();
    env.insert(if is_conda { "CONDA_PREFIX" } else { "VIRTUAL_ENV" }.into(), prefix.into());
}

impl<'a> Walk<'a> {
    /// For `conda run`, `uv run` and their like: changes `launch` as they would, and gives the command that they run.
    pub(super) fn activate_and_run(
        &mut self,
        program: &str,
        arguments: &[String],
        launch: &mut State<'a>,
    ) -> Option<Vec<String>> {
        let (tool, folder) = (path::name(program), path::parent(program));
        if path::name(folder) == "shims" {
            return Some([&[self.pyenv_program(path::parent(folder), tool, launch)?], arguments].concat());
        }
        if !matches!(tool, "conda" | "mamba" | "micromamba" | "uv" | "poetry" | "pipenv" | "pdm" | "pixi") {
            return None;
        }
        let mut rest = &arguments[arguments.iter().position(|word| word == "run")? + 1..];
        let mut options = Vec::new();
        while let [word, after @ ..] = rest
            && word.starts_with('-')
            && word != "-m"
        {
            let takes_value = VALUE_OPTIONS.split(' ').any(|option| option == word);
            options.extend(
                word.split_once('=')
                    .or(after.first().filter(|_| takes_value).map(|value| (word.as_str(), value.as_str()))),
            );
            rest = after.get(usize::from(takes_value)..).unwrap_or_default();
        }
        let option = |names: &[&str]| options.iter().find(|(name, _)| names.contains(name)).map(|(_, value)| *value);

        let project = path::join(&launch.cwd, option(&["--project", "--directory"]).unwrap_or("."));
        let nearest = |name: &str| {
            let folders = std::iter::successors(Some(path::clean(&project)), |dir| {
                (dir != "/").then(|| path::parent(dir).to_owned())
            });
            folders.map(|dir| path::join(&dir, name)).find(|prefix| self.files.get(&format!("{prefix}/bin")).is_some())
        };
        let prefix = match tool {
            "conda" | "mamba" | "micromamba" => self.conda_prefix(
                option(&["-n", "--name", "-p", "--prefix"]).or(launch.variable("CONDA_PREFIX")).unwrap_or("base"),
                launch,
            ),
            "pixi" => nearest(&format!(".pixi/envs/{}", option(&["-e", "--environment"]).unwrap_or("default"))),
            _ => nearest(launch.variable("UV_PROJECT_ENVIRONMENT").unwrap_or(".venv"))
                .or(launch.variable("VIRTUAL_ENV").map(str::to_owned)),
        };
        // These tools may install the program first, or take its name for a task.
        self.certain &= matches!(tool, "conda" | "mamba" | "micromamba");
        *launch = self.activated(launch, prefix);
        let needs_python = rest.first().is_some_and(|first| first == "-m" || first.ends_with(".py"));
        Some(needs_python.then(|| "python".to_owned()).into_iter().chain(rest.iter().cloned()).collect())
    }

    /// The prefix of the conda environment with this name or path.
    pub(super) fn conda_prefix(&self, name: &str, launch: &State<'a>) -> Option<String> {
        if name.contains('/') {
            return Some(self.files.get(&path::join(&launch.cwd, name))?.path());
        }
        if let Some(root) = launch.variable("MAMBA_ROOT_PREFIX").filter(|_| name == "base") {
            return Some(root.into());
        }
        let is_conda = |content: &Content| matches!(content, Content::Packages(records) if records.iter().any(|it| it.manager == Manager::Conda));
        let mut prefixes =
            self.files.scanned().filter(|file| file.content().is_some_and(is_conda)).map(|file| file.parent().parent());
        let is_named = |prefix: &crate::image::File<'_>| {
            if name == "base" { prefix.parent().name() != "envs" } else { prefix.name() == name }
        };
        prefixes.find(is_named).map(|prefix| prefix.path())
    }

    /// The real program behind one of pyenv's shims.
    fn pyenv_program(&self, root: &str, name: &str, launch: &State<'a>) -> Option<String> {
        let chosen = launch
            .variable("PYENV_VERSION")
            .or(self.files.text(&format!("{root}/version")))
            .and_then(|text| text.split_whitespace().next());
        self.files.glob(&format!("{root}/versions/{}*/bin/{name}", chosen.unwrap_or_default())).pop()
    }
}
