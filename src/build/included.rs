//! The `requirements.txt` and `environment.yml` files that a command names.

use serde::Deserialize;
use serde_json::Value;

use super::{Install, Request, SourceLine};
use crate::base::{path, regex};
use crate::scan::Manager;

const MAX_FILES: usize = 64;

/// The files that a build may copy in.
pub trait BuildContext {
    /// The name to show for a file, and its text. `path` is relative to the context, and stays inside it.
    fn read(&self, path: &str) -> Option<(String, String)>;
}

/// How a path in the image leads back to a file.
#[derive(Clone)]
pub enum Copied {
    FromContext { source: String, destination: String },
    Heredoc { destination: String, text: String },
}

impl Copied {
    pub fn read(&self, file: &str, context: &dyn BuildContext) -> Option<(Option<String>, String)> {
        let in_context = |source: &str| {
            context
                .read(&path::clean(source)[1..])
                .map(|(name, text)| (Some(name), text))
        };
        match self {
            Self::Heredoc { destination, text } => {
                (file == destination).then(|| (None, text.clone()))
            }
            Self::FromContext {
                source,
                destination,
            } => match path::below(file, destination)? {
                "" => in_context(source),
                rest if crate::base::wildcard(path::name(source), rest) => {
                    in_context(&format!("/{source}/../{rest}"))
                }
                rest => in_context(&format!("{source}/{rest}")),
            },
        }
    }
}

/// Reads the files of one `RUN`.
pub struct Includer<'a> {
    pub context: &'a dyn BuildContext,
    pub copies: &'a [Copied],
    pub lines: Vec<SourceLine>,
    /// Files that could not be found, so that what they install is unknown.
    pub missing: Vec<String>,
    pub seen: Vec<String>,
}

impl Includer<'_> {
    /// What a file asks for, as an install of its own; an `environment.yml` may make a second one for pip.
    pub fn read(&mut self, manager: Manager, file: &str) -> Vec<Install> {
        let file = path::clean(file);
        if self.seen.contains(&file) || self.seen.len() >= MAX_FILES {
            return Vec::new();
        }
        self.seen.push(file.clone());
        let Some((name, text)) = self
            .copies
            .iter()
            .rev()
            .find_map(|copy| copy.read(&file, self.context))
        else {
            self.missing.push(file);
            return Vec::new();
        };
        self.lines
            .extend(name.iter().flat_map(|name| SourceLine::all(name, &text)));
        let is_yaml = file.ends_with(".yml") || file.ends_with(".yaml");
        let installs = if is_yaml {
            environment(&text)
        } else {
            Some(vec![listed(manager, text.replace("\\\n", " ").lines())])
        };
        self.missing
            .extend(installs.is_none().then(|| file.clone()));
        let mut installs = installs.unwrap_or_default();
        for install in &mut installs {
            for nested in std::mem::take(&mut install.files) {
                self.read(install.manager, &path::join(path::parent(&file), &nested))
                    .iter()
                    .for_each(|more| install.absorb(more));
            }
        }
        installs
    }
}

fn listed<'a>(manager: Manager, lines: impl Iterator<Item = &'a str>) -> Install {
    let mut install = Install::new(manager);
    for line in lines.map(|line| {
        regex!(r"(^|\s)(#.*|--hash.*)")
            .replace(line, "")
            .replace('\t', " ")
    }) {
        match regex!(r"^\s*(--[a-z-]+|-[a-z])[ =]*(\S*)").captures(&line) {
            Some(option) => install.option(&option[1], &option[2]),
            None if regex!(r#";.*==\s*["'](?i:darwin|win32|windows)"#).is_match(&line) => {}
            None => install
                .requests
                .extend(Request::parse(manager, line.trim())),
        }
    }
    install
}

fn environment(text: &str) -> Option<Vec<Install>> {
    #[derive(Deserialize)]
    struct Environment {
        channels: Option<Vec<String>>,
        dependencies: Option<Vec<Value>>,
    }
    let Environment {
        channels,
        dependencies,
    } = serde_saphyr::from_str(text).ok()?;
    let dependencies = dependencies.unwrap_or_default();
    let conda = Install {
        channels: channels.unwrap_or_default(),
        ..listed(
            Manager::Conda,
            dependencies.iter().filter_map(Value::as_str),
        )
    };
    let pip = dependencies
        .iter()
        .filter_map(|item| item["pip"].as_array())
        .flatten()
        .filter_map(Value::as_str);
    Some(vec![conda, listed(Manager::Pip, pip)])
}
