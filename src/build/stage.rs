//! One stage of a build: its statements applied in turn.

use super::files::BuildFiles;
use super::included::{BuildContext, Copied, Includer};
use super::syntax::{Statement, words};
use super::words::Scope;
use super::{Install, Instruction, Reach, Variables};
use crate::base::{path, regex};
use crate::source::RunConfig;

#[derive(Clone, Default)]
pub struct Stage {
    pub name: Option<String>,
    /// The image at the root of its line of stages.
    pub base: String,
    pub base_known: bool,
    pub platform: Option<String>,
    pub config: RunConfig,
    pub env: Variables,
    pub arguments: Variables,
    /// Its own instructions and those that it inherits, each with its statement's number.
    pub instructions: Vec<(usize, Instruction)>,
    /// The stages that it takes files from, and how much of each it gets.
    pub sources: Vec<(String, Reach)>,
    pub missing: Vec<String>,
    copies: Vec<Copied>,
    /// The names of the files that `sed -i` has changed since they were copied.
    edited: Vec<String>,
}

impl Stage {
    fn variables(&self) -> Variables {
        self.arguments
            .clone()
            .into_iter()
            .chain(self.env.clone())
            .collect()
    }

    /// `given` holds the values that an `ARG` takes in place of its default, and `global` those for one with no default.
    pub fn apply(
        &mut self,
        statement: &Statement,
        given: &Variables,
        global: &Variables,
        context: &dyn BuildContext,
    ) -> Instruction {
        let scope = Scope::new(self.variables());
        let mut instruction = Instruction {
            keyword: statement.keyword.clone(),
            text: statement.script(),
            variables: self.variables(),
            lines: statement.lines.clone(),
            ignores: statement.ignores.clone(),
            ..Instruction::default()
        };
        let command = || {
            statement
                .exec_form()
                .unwrap_or_else(|| vec!["/bin/sh".into(), "-c".into(), statement.rest.clone()])
        };
        match statement.keyword.as_str() {
            "ARG" => self
                .arguments
                .extend(arguments(statement, &scope, given, global)),
            "ENV" => self.env.extend(pairs(&statement.rest, &scope)),
            "LABEL" => self.config.labels.extend(
                pairs(&statement.rest, &scope)
                    .into_iter()
                    .map(|(name, value)| (name, Some(value))),
            ),
            "USER" => self.config.user = scope.expand(&statement.rest),
            "WORKDIR" => self.config.working_dir = self.absolute(&scope.expand(&statement.rest)),
            "ENTRYPOINT" => self.config.entrypoint = command(),
            "CMD" => self.config.cmd = command(),
            "COPY" | "ADD" => self.copy(statement, &scope),
            "RUN" => self.include(statement, &scope, context, &mut instruction),
            _ => {}
        }
        instruction
    }

    fn absolute(&self, path: &str) -> String {
        path::clean(&path::join(&self.config.working_dir, path))
    }

    fn copy(&mut self, statement: &Statement, scope: &Scope) {
        let operands = statement.exec_form().unwrap_or_else(|| {
            words(&statement.rest)
                .map(|word| scope.expand(word))
                .collect()
        });
        let Some((destination, sources)) = operands.split_last() else {
            return;
        };
        let destination = self.absolute(destination);
        if let Some(from) = statement.flag("--from") {
            let is_environment = |source: &String| {
                regex!(r"(?i)env|conda|mamba|-packages|/python|\.local|^/(usr(/local)?(/lib)?|install|opt)/?$")
                    .is_match(source)
            };
            let reach = match () {
                () if sources.iter().any(|source| source == "/") => Reach::All,
                () if sources.iter().any(is_environment) => Reach::PythonPackages,
                () => Reach::Nothing,
            };
            self.sources.push((scope.expand(from), reach));
        } else if let [(_, text)] = &statement.heredocs[..] {
            self.copies.push(Copied::Heredoc {
                destination,
                text: text.clone(),
            });
        } else {
            self.copies
                .extend(sources.iter().map(|source| Copied::FromContext {
                    source: source.clone(),
                    destination: destination.clone(),
                }));
        }
    }

    /// Reads the files that a `RUN` installs from.
    fn include(
        &mut self,
        statement: &Statement,
        scope: &Scope,
        context: &dyn BuildContext,
        instruction: &mut Instruction,
    ) {
        let mut copies = self.copies.clone();
        for mount in statement
            .flags
            .iter()
            .filter_map(|flag| flag.strip_prefix("--mount="))
            .map(|mount| scope.expand(mount))
        {
            let field = |names: &[&str]| {
                mount
                    .split(',')
                    .filter_map(|it| it.split_once('='))
                    .find(|(name, _)| names.contains(name))
                    .map(|(_, value)| value)
            };
            if let Some(from) = field(&["from"]) {
                self.sources.push((from.into(), Reach::Nothing));
            } else if let Some(target) = field(&["target", "dst", "destination"])
                .filter(|_| field(&["type"]).is_none_or(|kind| kind == "bind"))
            {
                copies.push(Copied::FromContext {
                    source: field(&["source", "src"]).unwrap_or(".").into(),
                    destination: self.absolute(target),
                });
            }
        }
        let mut includer = Includer {
            context,
            copies: &copies,
            lines: Vec::new(),
            missing: Vec::new(),
            seen: Vec::new(),
        };
        let files = BuildFiles::new(context, &copies);
        for invocation in instruction
            .interpreted(&self.absolute("."), &files)
            .to_vec()
        {
            if invocation.program() == "sed"
                && invocation.words.iter().any(|word| word.starts_with("-i"))
            {
                self.edited.extend(
                    invocation
                        .words
                        .iter()
                        .map(|word| path::name(word).to_owned()),
                );
            }
            let Some(install) = Install::of(&invocation) else {
                continue;
            };
            for file in &install.files {
                if self.edited.iter().any(|name| name == path::name(file)) {
                    includer.missing.push(file.clone());
                    continue;
                }
                let installs =
                    includer.read(install.manager, &path::join(&invocation.folder, file));
                instruction
                    .included
                    .entry(file.clone())
                    .or_default()
                    .extend(installs);
            }
        }
        instruction.lines.extend(files.into_used_lines());
        instruction.lines.extend(includer.lines);
        self.missing.extend(includer.missing);
    }
}

pub fn arguments(
    statement: &Statement,
    scope: &Scope,
    given: &Variables,
    global: &Variables,
) -> Variables {
    let argument = |word: &str| {
        let (name, default) = word.split_once('=').map_or((word, None), |(name, value)| {
            (name, Some(scope.expand(value)))
        });
        Some((
            name.to_owned(),
            given
                .get(name)
                .cloned()
                .or(default)
                .or(global.get(name).cloned())?,
        ))
    };
    words(&statement.rest).filter_map(argument).collect()
}

/// `A=1 B="two words"`, or the older `A two words`.
fn pairs(text: &str, scope: &Scope) -> Vec<(String, String)> {
    let all: Vec<&str> = words(text).collect();
    match all.split_first() {
        Some((name, value)) if !name.contains('=') => {
            vec![(
                (*name).into(),
                value
                    .iter()
                    .map(|word| scope.expand(word))
                    .collect::<Vec<_>>()
                    .join(" "),
            )]
        }
        _ => all
            .iter()
            .filter_map(|word| word.split_once('='))
            .map(|(name, value)| (scope.expand(name), scope.expand(value)))
            .collect(),
    }
}
