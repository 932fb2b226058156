//! What one command asks a package manager for.

use super::{Invocation, UNKNOWN};
use crate::base::{path, regex};
use crate::package::PackageName;
use crate::scan::Manager;

#[derive(Clone, Debug)]
pub struct Install {
    pub manager: Manager,
    pub removes: bool,
    /// It takes the newest release of what is already installed, or replaces it whatever its release.
    pub upgrades: bool,
    pub reinstalls: bool,
    pub without_dependencies: bool,
    /// Only running the build would tell whether it happens.
    pub is_conditional: bool,
    pub requests: Vec<Request>,
    /// Package indexes and pages of links, besides the default one.
    pub indexes: Vec<String>,
    /// `requirements.txt` and `environment.yml` files.
    pub files: Vec<String>,
    pub channels: Vec<String>,
    /// Folders and repositories that pip installs from, and words that only running the build would tell.
    pub projects: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// As the user wrote it.
    pub word: String,
    pub name: String,
    /// Set only where the request allows one release, or one minor.
    pub version: Option<String>,
    pub build: Option<String>,
    pub url: Option<String>,
    pub extras: Vec<String>,
}

/// Options whose value is the next word, and so no package.
fn takes_value(manager: Manager, option: &str) -> bool {
    let options = match manager {
        Manager::Dpkg => "-o -t -c --target-release",
        Manager::Rpm => {
            "-x --exclude --enablerepo --disablerepo --repo --setopt --releasever --installroot"
        }
        Manager::Conda => "-n --name -p --prefix -c --channel -r --root-prefix -f --file --solver",
        Manager::Pip => {
            "-r --requirement --requirements -c --constraint -e --editable -i --index-url --extra-index-url --index --default-index \
             -f --find-links -t --target --prefix --root --platform --python --python-version -p --trusted-host --timeout --retries \
             --cache-dir --proxy --cert --no-binary --only-binary -C --config-settings --index-strategy --upgrade-strategy \
             --default-timeout --progress-bar --root-user-action --torch-backend --prerelease --use-feature --use-deprecated"
        }
    };
    options.split_whitespace().any(|known| known == option)
}

impl Install {
    pub(super) fn new(manager: Manager) -> Self {
        Self {
            manager,
            removes: false,
            upgrades: false,
            reinstalls: false,
            without_dependencies: false,
            is_conditional: false,
            requests: Vec::new(),
            indexes: Vec::new(),
            files: Vec::new(),
            channels: Vec::new(),
            projects: Vec::new(),
        }
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.requests.extend_from_slice(&other.requests);
        self.indexes.extend_from_slice(&other.indexes);
        self.channels.extend_from_slice(&other.channels);
    }

    pub fn of(invocation: &Invocation) -> Option<Self> {
        let (manager, arguments) = manager(invocation)?;
        let has = |options: &[&str]| {
            arguments
                .iter()
                .any(|word| options.contains(&word.as_str()))
        };
        let mut install = Self {
            upgrades: has(&["-U", "--upgrade", "-qU", "-Uq", "update"]),
            reinstalls: has(&[
                "--force-reinstall",
                "--reinstall",
                "-I",
                "--ignore-installed",
            ]),
            without_dependencies: has(&["--no-deps", "--no-dependencies"]),
            is_conditional: invocation.is_conditional,
            ..Self::new(manager)
        };
        let (mut operands, mut arguments) = (Vec::new(), arguments.iter().map(String::as_str));
        while let Some(word) = arguments.next() {
            match word.split_once('=') {
                _ if !word.starts_with('-') => operands.push(word),
                Some((option, value)) if word.starts_with("--") => install.option(option, value),
                _ if takes_value(manager, word) => {
                    install.option(word, arguments.next().unwrap_or_default())
                }
                _ => {}
            }
        }
        let mut operands = operands
            .into_iter()
            .skip_while(|word| matches!(*word, "env" | "module"));
        install.removes = match operands.next()? {
            "sync" => {
                install.files.extend(operands.by_ref().map(str::to_owned));
                false
            }
            "install" | "create" | "add" => false,
            "update" if manager == Manager::Conda => false,
            "uninstall" | "remove" | "purge" | "autoremove" | "erase" => true,
            _ => return None,
        };
        // `name @ URL` is one requirement in three words.
        let operands = operands
            .collect::<Vec<_>>()
            .join("\n")
            .replace("\n@\n", " @ ");
        for word in operands.lines() {
            match Request::parse(manager, word) {
                Some(request) => install.requests.push(request),
                None => install.projects.push(word.replace(UNKNOWN, "...")),
            }
        }
        let settings = [
            "PIP_INDEX_URL",
            "PIP_EXTRA_INDEX_URL",
            "PIP_FIND_LINKS",
            "UV_INDEX_URL",
            "UV_EXTRA_INDEX_URL",
            "UV_INDEX",
            "UV_TORCH_BACKEND",
        ];
        if manager == Manager::Pip {
            install.indexes.extend(
                settings
                    .iter()
                    .filter_map(|name| invocation.variables.get(*name))
                    .cloned(),
            );
        }
        Some(install)
    }

    pub fn option(&mut self, option: &str, value: &str) {
        match (self.manager, option) {
            (Manager::Pip, "-r" | "--requirement" | "--requirements")
            | (Manager::Conda, "-f" | "--file") => self.files.push(value.into()),
            (
                Manager::Pip,
                "-i" | "--index-url" | "--extra-index-url" | "--index" | "--default-index" | "-f"
                | "--find-links" | "--torch-backend",
            ) => {
                self.indexes.push(value.into());
            }
            (Manager::Pip, "-e" | "--editable") => self.projects.push(value.into()),
            (Manager::Conda, "-c" | "--channel") => self.channels.push(value.into()),
            _ => {}
        }
    }
}

/// The package manager that a command runs, and its arguments.
fn manager(invocation: &Invocation) -> Option<(Manager, &[String])> {
    let (program, arguments) = (invocation.program(), invocation.words.get(1..)?);
    let after = |word: &str| {
        arguments
            .iter()
            .position(|argument| argument == word)
            .map(|at| &arguments[at + 1..])
    };
    Some(
        match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "apt" | "apt-get" | "aptitude" => (Manager::Dpkg, arguments),
            "dnf" | "yum" | "microdnf" | "tdnf" => (Manager::Rpm, arguments),
            "conda" | "mamba" | "micromamba" => (Manager::Conda, arguments),
            "pip" => (Manager::Pip, arguments),
            "python" => (
                Manager::Pip,
                after("pip").filter(|_| after("-m").is_some())?,
            ),
            "uv" => (Manager::Pip, after("pip").unwrap_or(arguments)),
            _ => return None,
        },
    )
}

impl Request {
    /// `None` for a local folder, or a name that only running the build would tell.
    pub fn parse(manager: Manager, word: &str) -> Option<Self> {
        let request = match manager {
            Manager::Pip => Self::pip(word.split(';').next()?.trim())?,
            Manager::Conda => Self::conda(word.rsplit("::").next()?.trim())?,
            Manager::Dpkg | Manager::Rpm => {
                let (name, version) = word
                    .split_once('=')
                    .map_or((word, None), |(name, version)| (name, Some(version.into())));
                Self {
                    name: name.split([':', '/']).next()?.into(),
                    version,
                    ..Self::default()
                }
            }
        };
        let is_name = request
            .name
            .starts_with(|c: char| c.is_ascii_alphanumeric())
            && !request.name.contains(UNKNOWN);
        is_name.then(|| Self {
            word: word.into(),
            ..request
        })
    }

    fn pip(text: &str) -> Option<Self> {
        let location = text.split_once(" @ ").map_or(text, |(_, url)| url.trim());
        let file = path::name(location.split(['#', '?']).next()?)
            .replace("%2B", "+")
            .replace("%2b", "+");
        if let Some(wheel) = file.strip_suffix(".whl") {
            let mut parts = wheel.split('-');
            let (name, version) = (
                PackageName::python(parts.next()?).to_string(),
                parts.next().map(str::to_owned),
            );
            return Some(Self {
                name,
                version,
                url: Some(location.into()),
                ..Self::default()
            });
        }
        let found =
            regex!(r"^([A-Za-z0-9][A-Za-z0-9._-]*) *(?:\[([^\]]*)\])? *(?:$|@|\(?(===?|~=|[<>!]=?) *([^,) ]+))")
                .captures(text)?;
        let version = found
            .get(4)
            .map(|version| version.as_str())
            .filter(|version| match &found[3] {
                "~=" => version.matches('.').count() >= 2,
                operator => {
                    operator.starts_with('=') && version.trim_end_matches(".*").contains('.')
                }
            });
        Some(Self {
            name: PackageName::python(&found[1]).to_string(),
            version: version.map(|version| version.trim_end_matches(".*").into()),
            extras: found
                .get(2)
                .iter()
                .flat_map(|extras| extras.as_str().split(','))
                .map(|extra| PackageName::python(extra.trim()).to_string())
                .collect(),
            url: (location != text).then(|| location.into()),
            ..Self::default()
        })
    }

    fn conda(text: &str) -> Option<Self> {
        let found = regex!(
            r"^([A-Za-z0-9_][A-Za-z0-9._-]*)(?: *(==?| |[<>!~]=?) *([^ =\[]+)(?:[ =]([^ ]+))?)?(?:\[.*build=([^\],]+))?"
        )
        .captures(text)?;
        let version = found
            .get(3)
            .filter(|_| matches!(&found[2], "=" | "==" | " "))
            .map(|version| version.as_str().trim_end_matches(['*', '.']));
        Some(Self {
            name: found[1].to_ascii_lowercase(),
            version: version
                .filter(|version| version.starts_with(|c: char| c.is_ascii_digit()))
                .map(str::to_owned),
            build: found
                .get(4)
                .or(found.get(5))
                .map(|build| build.as_str().into()),
            ..Self::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::build::Instruction;

    fn requested(script: &str) -> String {
        let run = Instruction {
            keyword: "RUN".into(),
            text: script.into(),
            ..Instruction::default()
        };
        let installs: Vec<_> = run
            .invocations()
            .iter()
            .flat_map(|invocation| run.installs_of(invocation))
            .collect();
        let requests = installs.into_iter().flat_map(|install| install.requests);
        requests
            .map(|request| format!("{}={}", request.name, request.version.unwrap_or_default()))
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn each_package_manager_is_understood() {
        for (script, expected) in [
            (
                "sudo -E apt-get -o A=b install -y cuda-11-0=11.0.3-1 gcc:amd64 ./x.deb",
                "cuda-11-0=11.0.3-1 gcc=",
            ),
            (
                "dnf -y module install nvidia-driver:latest-dkms",
                "nvidia-driver=",
            ),
            (
                "python3.11 -m pip install -U -i URL 'JAX[cuda12]==0.6.2' 'numpy<2' -r r.txt .",
                "jax=0.6.2 numpy=",
            ),
            (
                "V=2.5; bash -c \"uv pip install --system torch==$V.*\"",
                "torch=2.5",
            ),
            (
                "pip install https://x/whl/torch-2.1.0%2Bcu118-cp310-cp310-linux_x86_64.whl",
                "torch=2.1.0+cu118",
            ),
            (
                "micromamba create -y -n a -c conda-forge 'pytorch=1.6.0=cuda101*' 'python>=3.6'",
                "pytorch=1.6.0 python=",
            ),
            ("echo apt-get install x; apt-get update; pip list", ""),
        ] {
            assert_eq!(requested(script), expected, "{script}");
        }
    }
}
