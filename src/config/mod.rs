//! `.imagelint.yaml`, ignores and baselines.

mod baseline;
mod file;
mod ignore;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde_saphyr::Spanned;

pub use baseline::Baseline;
pub use file::{Level, schema};
pub use ignore::Ignore;

use self::file::ConfigFile;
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
    pub fail_on: Option<Severity>,
    pub levels: BTreeMap<String, Level>,
    pub ignores: Vec<Ignore>,
    pub baseline: Option<PathBuf>,
    pub images: Vec<String>,
}

/// The nearest config at or above the working folder, within its repository.
pub fn discover() -> Option<PathBuf> {
    let mut folder = PathBuf::new();
    for _ in std::env::current_dir().ok()?.ancestors() {
        let found = [FILE_NAME, ".imagelint.yml"].into_iter().map(|name| folder.join(name)).find(|file| file.exists());
        if found.is_some() || folder.join(".git").exists() {
            return found;
        }
        folder.push("..");
    }
    None
}

impl Config {
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let (mut data, mut rules) = (Data::built_in()?, Rules::built_in()?);
        let (name, folder) = (
            path.map(|path| path.display().to_string()).unwrap_or_default(),
            path.and_then(Path::parent).unwrap_or(Path::new("")),
        );
        let file = path
            .map(|path| from_yaml::<Option<ConfigFile>>(&name, &read_file(path)?))
            .transpose()?
            .flatten()
            .unwrap_or_default();
        let place = |location: &serde_saphyr::Location| format!("{name}:{}", location.line());

        for listed in &file.data {
            each_file(&folder.join(&listed.value), |name, text| data.extend(name, text))
                .with_context(|| place(&listed.referenced))?;
        }
        for listed in &file.custom_rules {
            each_file(&folder.join(&listed.value), |name, text| rules.extend(name, text, &data))
                .with_context(|| place(&listed.referenced))?;
        }
        let known_rule = |id: &str, location| {
            let guess = || nearest(id, rules.pages().map(|page| page.id.as_str())).unwrap_or_default();
            rules
                .page(id)
                .map(drop)
                .ok_or_else(|| anyhow!("{}: there is no rule `{id}`; did you mean `{}`?", place(location), guess()))
        };
        let mut targets = Vec::new();
        for (name, Spanned { value, referenced, .. }) in &file.targets {
            let (gpu, driver, runtime, platform) =
                (value.gpu.clone(), value.driver.clone(), value.runtime.clone(), value.platform.clone());
            let spec = TargetSpec { name: Some(name.clone()), gpu, driver, runtime, platform };
            Target::new(&spec, &data).with_context(|| format!("{}: target `{name}`", place(referenced)))?;
            targets.push(spec);
        }
        file.rules.iter().try_for_each(|(id, level)| known_rule(id, &level.referenced))?;
        let mut ignores = Vec::new();
        for Spanned { value, referenced, .. } in &file.ignore {
            value.rule.iter().try_for_each(|id| known_rule(id, referenced))?;
            ignores.push(Ignore::new(value.clone(), place(referenced)).with_context(|| place(referenced))?);
        }
        let levels = file.rules.iter().map(|(id, level)| (id.clone(), level.value)).collect();
        let baseline = file.baseline.map(|baseline| folder.join(baseline));
        Ok(Self { data, rules, targets, fail_on: file.fail_on, levels, ignores, baseline, images: file.images })
    }
}

/// Reads a file, or each YAML file in a folder.
fn each_file(path: &Path, mut take: impl FnMut(&str, &str) -> Result<()>) -> Result<()> {
    let mut files = vec![path.to_owned()];
    if path.is_dir() {
        files = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
        files.retain(|file| file.extension().is_some_and(|end| end == "yaml" || end == "yml"));
        files.sort();
        ensure!(!files.is_empty(), "{} holds no YAML file", path.display());
    }
    files.iter().try_for_each(|file| take(&file.display().to_string(), &read_file(file)?))
}
