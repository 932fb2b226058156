//! What building a Dockerfile would give, as far as its text tells.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use super::UNKNOWN;
use super::included::BuildContext;
use super::stage::{self, Stage};
use super::syntax::{self, Statement, words};
use super::words::Scope;
use super::{Instruction, MAX_INSTRUCTION, Reach, Variables};
use crate::base::{Doubt, list};
use crate::data::Data;
use crate::source::{Platform, RunConfig};

const MAX_STATEMENTS: usize = 5000;

#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    pub arguments: Variables,
    pub stage: Option<String>,
}

pub struct Build {
    /// The image that the final stage starts from.
    pub base: String,
    /// Its name, or its real configuration, tells what the base holds.
    pub base_known: bool,
    pub platform: Platform,
    pub config: RunConfig,
    /// Those of every stage that gets built, in the order of the file.
    pub instructions: Vec<Instruction>,
    /// The files and images that it takes packages from, and that could not be read.
    pub unread_sources: Vec<Doubt>,
}

pub struct Dockerfile<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub context: &'a dyn BuildContext,
}

impl Dockerfile<'_> {
    /// `pulled` is a base image's name and real configuration, which then stand in for what the name implies.
    pub fn build(
        &self,
        options: &BuildOptions,
        platform: &Platform,
        pulled: Option<(&str, &RunConfig)>,
        data: &Data,
    ) -> Result<Build> {
        let statements = syntax::parse(self.name, self.text);
        ensure!(
            statements.len() <= MAX_STATEMENTS,
            "it has over {MAX_STATEMENTS} instructions"
        );
        if let Some(long) = statements.iter().find(|statement| {
            statement.keyword == "RUN" && statement.script().len() > MAX_INSTRUCTION
        }) {
            bail!(
                "the RUN at line {} is over the limit of 128 KiB",
                long.lines.first().map_or(0, |line| line.number)
            );
        }
        let mut given = options.arguments.clone();
        for (name, value) in [
            ("TARGETARCH", platform.architecture.clone()),
            ("TARGETOS", platform.os.clone()),
            ("TARGETPLATFORM", platform.to_string()),
        ] {
            given.entry(name.into()).or_insert(value);
        }
        let mut global: Variables = given
            .clone()
            .into_iter()
            .filter(|(name, _)| name.starts_with("TARGET"))
            .collect();
        let mut stages: Vec<Stage> = Vec::new();
        for (number, statement) in statements.iter().enumerate() {
            if statement.keyword == "FROM" {
                stages.push(self.begin(
                    number,
                    statement,
                    &Scope::new(global.clone()),
                    &stages,
                    pulled,
                    data,
                ));
            }
            if let Some(stage) = stages.last_mut() {
                let instruction = stage.apply(statement, &given, &global, self.context);
                stage.instructions.push((number, instruction));
            } else if statement.keyword == "ARG" {
                global.extend(stage::arguments(
                    statement,
                    &Scope::new(global.clone()),
                    &given,
                    &Variables::new(),
                ));
            }
        }
        let last = match &options.stage {
            None => stages
                .len()
                .checked_sub(1)
                .context("it has no FROM line, so it is not a Dockerfile")?,
            Some(name) => match position(&stages, name) {
                Some(index) => index,
                None => bail!(
                    "it has no stage named `{name}`; its stages are {}",
                    list(stages.iter().filter_map(|it| it.name.as_ref()))
                ),
            },
        };
        Ok(finish(&stages[..=last], platform))
    }

    fn begin(
        &self,
        number: usize,
        from: &Statement,
        scope: &Scope,
        earlier: &[Stage],
        pulled: Option<(&str, &RunConfig)>,
        data: &Data,
    ) -> Stage {
        let words: Vec<String> = words(&from.rest).map(|word| scope.expand(word)).collect();
        let (base, name) = (
            words.first().cloned().unwrap_or_default(),
            words.get(2).map(|name| name.to_ascii_lowercase()),
        );
        if let Some(parent) = position(earlier, &base) {
            let mut stage = earlier[parent].clone();
            stage.name = name;
            return stage;
        }
        let mut stage = Stage::default();
        (stage.name, stage.platform) = (
            name,
            from.flag("--platform")
                .map(|platform| scope.expand(platform)),
        );
        if let Some((_, config)) = pulled.filter(|(name, _)| *name == base) {
            stage.env = config.variables();
            (stage.config, stage.base_known) = (config.clone(), true);
        } else {
            let mut implied = String::new();
            for (row, found) in data
                .base_images
                .iter()
                .filter_map(|row| Some((row, row.pattern.captures(&base)?)))
            {
                found.expand(&(row.implies.join("\n") + "\n"), &mut implied);
                stage.base_known = true;
            }
            for statement in syntax::parse(self.name, &implied) {
                let instruction = stage.apply(
                    &statement,
                    &Variables::new(),
                    &Variables::new(),
                    self.context,
                );
                stage.instructions.push((
                    number,
                    Instruction {
                        lines: from.lines.clone(),
                        is_implied: true,
                        ..instruction
                    },
                ));
            }
        }
        stage.base = base;
        stage
    }
}

fn position(stages: &[Stage], name: &str) -> Option<usize> {
    let by_number = name.parse().ok().filter(|number| *number < stages.len());
    stages
        .iter()
        .rposition(|stage| {
            stage
                .name
                .as_ref()
                .is_some_and(|own| own.eq_ignore_ascii_case(name))
        })
        .or(by_number)
}

fn unread_image(name: &str) -> Doubt {
    Doubt::new(
        name,
        format!("what the build copies from the image `{name}` is not known"),
        "lint the built image",
    )
}

fn unread_file(file: &str) -> Doubt {
    let why = format!("{file} could not be read from the build context, or the build edits it");
    Doubt::new(
        file,
        why,
        "give the folder that it is copied from with --context, or lint the built image",
    )
}

/// The last of `stages` is the one that is built.
fn finish(stages: &[Stage], platform: &Platform) -> Build {
    let last = &stages[stages.len() - 1];
    let mut reaches = BTreeMap::from([(stages.len() - 1, Reach::All)]);
    let mut unread_sources = Vec::new();
    let mut instructions: BTreeMap<(usize, usize), Instruction> = BTreeMap::new();

    // A stage takes files only from earlier ones, so going backwards meets each with its final reach.
    while let Some((index, reach)) = reaches.pop_last() {
        for (name, part) in &stages[index].sources {
            match position(&stages[..index], name) {
                Some(source) => drop(
                    reaches.insert(
                        source,
                        reach
                            .min(*part)
                            .max(reaches.get(&source).copied().unwrap_or(Reach::Nothing)),
                    ),
                ),
                None if reach.min(*part) > Reach::Nothing => {
                    unread_sources.push(unread_image(name))
                }
                None => {}
            }
        }
        for (place, (number, instruction)) in stages[index].instructions.iter().enumerate() {
            let kept = instructions
                .entry((*number, place))
                .or_insert_with(|| Instruction {
                    reach,
                    ..instruction.clone()
                });
            kept.reach = kept.reach.max(reach);
        }
        if reach > Reach::Nothing {
            unread_sources.extend(stages[index].missing.iter().map(|file| unread_file(file)));
            // A virtual environment takes nothing from the image that it is made in.
            let makes_own = stages[index]
                .instructions
                .iter()
                .any(|(_, step)| step.text.contains("venv"));
            if stages[index].base != last.base && !stages[index].base_known && !makes_own {
                unread_sources.push(unread_image(&stages[index].base));
            }
        }
    }
    let base = last.base.replace(UNKNOWN, "?");
    let env = last
        .env
        .iter()
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    Build {
        base,
        base_known: last.base_known,
        platform: last
            .platform
            .as_ref()
            .and_then(|named| named.parse().ok())
            .unwrap_or(platform.clone()),
        config: RunConfig {
            env,
            ..last.config.clone()
        },
        instructions: instructions.into_values().collect(),
        unread_sources,
    }
}
