//! `.imagelint.yaml`, ignores and baselines.

mod baseline;
mod file;
mod ignore;
mod policy;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_saphyr::Spanned;

pub use baseline::Baseline;
pub use file::schema;
pub use policy::Policy;

use self::file::ConfigFile;
use self::ignore::Ignore;
use crate::base::nearest;
use crate::data::{Data, from_yaml};
use crate::finding::Severity;
use crate::host::read_file;
use crate::rules::Rules;
use crate::target::{Target, TargetSpec};

pub const FILE_NAME: &str = ".imagelint.yaml";

/// A project's settings, with the data and rules that they extend.
pub struct Config {
    pub data: Data,
    pub rules: Rules,
    pub targets: Vec<TargetSpec>,
    /// Its baseline is not read yet, since a run may be about to write it.
    pub policy: Policy,
    pub baseline: Option<PathBuf>,
    pub images: Vec<String>,
}

/// The nearest config at or above the working folder, within its repository.
pub fn discover() -> Option<PathBuf> {
    let mut folder = PathBuf::new();
    for _ in std::env::current_dir().ok()?.ancestors() {
        let found = [FILE_NAME, ".imagelint.yml"]
            .into_iter()
            .map(|name| folder.join(name))
            .find(|file| file.exists());
        if found.is_some() || folder.join(".git").exists() {
            return found;
        }
        folder.push("..");
    }
    None
}

impl Config {
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let written = Written::read(path)?;
        let data = written.data()?;
        let rules = written.rules(&data)?;
        Ok(Self {
            targets: written.targets(&data)?,
            policy: written.policy(&rules)?,
            baseline: written
                .file
                .baseline
                .as_ref()
                .map(|baseline| written.folder.join(baseline)),
            images: written.file.images,
            data,
            rules,
        })
    }
}

/// A config file, and where it lies.
#[derive(Default)]
struct Written {
    file: ConfigFile,
    name: String,
    folder: PathBuf,
}

impl Written {
    fn read(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else {
            return Ok(Self::default());
        };
        let name = path.display().to_string();
        let file: Option<ConfigFile> = from_yaml(&name, &read_file(path)?)?;
        Ok(Self {
            file: file.unwrap_or_default(),
            name,
            folder: path.parent().unwrap_or(Path::new("")).to_owned(),
        })
    }

    /// The file and line of a value.
    fn place<T>(&self, value: &Spanned<T>) -> String {
        format!("{}:{}", self.name, value.referenced.line())
    }

    fn data(&self) -> Result<Data> {
        let mut data = Data::built_in()?;
        for listed in &self.file.data {
            each_file(&self.folder.join(&listed.value), |name, text| {
                data.extend(name, text)
            })
            .with_context(|| self.place(listed))?;
        }
        Ok(data)
    }

    fn rules(&self, data: &Data) -> Result<Rules> {
        let mut rules = Rules::built_in()?;
        for listed in &self.file.custom_rules {
            each_file(&self.folder.join(&listed.value), |name, text| {
                rules.extend(name, text, data)
            })
            .with_context(|| self.place(listed))?;
        }
        Ok(rules)
    }

    fn targets(&self, data: &Data) -> Result<Vec<TargetSpec>> {
        let mut targets = Vec::new();
        for (name, pool) in &self.file.targets {
            let spec = TargetSpec {
                name: Some(name.clone()),
                gpu: pool.value.gpu.clone(),
                driver: pool.value.driver.clone(),
                runtime: pool.value.runtime.clone(),
                platform: pool.value.platform.clone(),
                fabric: pool.value.fabric,
                ..TargetSpec::default()
            };
            Target::new(&spec, data)
                .with_context(|| format!("{}: target `{name}`", self.place(pool)))?;
            targets.push(spec);
        }
        Ok(targets)
    }

    fn policy(&self, rules: &Rules) -> Result<Policy> {
        let mut levels = BTreeMap::new();
        for (id, level) in &self.file.rules {
            check_rule_exists(id, rules).with_context(|| self.place(level))?;
            levels.insert(id.clone(), level.value);
        }
        let mut ignores = Vec::new();
        for entry in &self.file.ignore {
            if let Some(id) = &entry.value.rule {
                check_rule_exists(id, rules).with_context(|| self.place(entry))?;
            }
            ignores.push(
                Ignore::new(entry.value.clone(), self.place(entry))
                    .with_context(|| self.place(entry))?,
            );
        }
        let fail_on = self.file.fail_on.unwrap_or(Severity::Error);
        Ok(Policy {
            fail_on,
            is_strict: self.file.strict.unwrap_or(false),
            levels,
            ignores,
            baseline: None,
            owner_keys: self.file.owner.0.clone(),
        })
    }
}

fn check_rule_exists(id: &str, rules: &Rules) -> Result<()> {
    if rules.page(id).is_none() {
        let guess = nearest(id, rules.pages().map(|page| page.id.as_str())).unwrap_or_default();
        bail!("there is no rule `{id}`; did you mean `{guess}`?");
    }
    Ok(())
}

/// Reads a file, or each YAML file in a folder.
fn each_file(path: &Path, mut take: impl FnMut(&str, &str) -> Result<()>) -> Result<()> {
    let mut files = vec![path.to_owned()];
    if path.is_dir() {
        files = path
            .read_dir()?
            .map(|entry| Ok(entry?.path()))
            .collect::<Result<_>>()?;
        files.retain(|file| {
            file.extension()
                .is_some_and(|end| end == "yaml" || end == "yml")
        });
        files.sort();
        ensure!(!files.is_empty(), "{} holds no YAML file", path.display());
    }
    for file in files {
        take(&file.display().to_string(), &read_file(&file)?)?;
    }
    Ok(())
}
