//! The conditions of rules that are written wholly in YAML.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::Needs;
use crate::base::{Glob, Pattern, shorten};
use crate::build::normalize_name;
use crate::data::{Data, SystemKind, Versions};
use crate::finding::Findings;
use crate::image::Origin;
use crate::runtime::Container;
use crate::target::Gpu;

/// Every key that is given must hold.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    package: Option<PackageTest>,
    file: Option<String>,
    env: Option<ValueTest>,
    label: Option<ValueTest>,
    history: Option<Pattern>,
    target: Option<TargetTest>,
    all: Vec<Condition>,
    any: Vec<Condition>,
    not: Option<Box<Condition>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PackageTest {
    name: Option<Glob>,
    kind: Option<SystemKind>,
    version: Versions,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct ValueTest {
    name: String,
    matches: Option<Pattern>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct TargetTest {
    name: Option<Glob>,
    gpu: Option<Glob>,
    driver: Option<Versions>,
    runtime: Option<Glob>,
}

/// One thing in the image that made a condition true.
struct Witness {
    evidence: String,
    package: Option<String>,
    origin: Origin,
}

/// `None` if the condition is false; an error, with the reason, if it cannot be decided.
type Verdict = Result<Option<Vec<Witness>>, &'static str>;

fn witnessed(found: Option<(String, Origin)>) -> Verdict {
    Ok(found.map(|(evidence, origin)| vec![Witness { evidence, package: None, origin }]))
}

impl Condition {
    fn parts(&self) -> impl Iterator<Item = &Self> {
        self.all.iter().chain(&self.any).chain(self.not.as_deref())
    }

    pub fn validate(&self, data: &Data) -> Result<()> {
        let tests = [
            self.package.is_some(),
            self.file.is_some(),
            self.env.is_some(),
            self.label.is_some(),
            self.history.is_some(),
            self.target.is_some(),
        ];
        ensure!(tests.contains(&true) || self.parts().next().is_some(), "a condition is empty");
        ensure!(self.package.iter().all(|it| it.name.is_some() || it.kind.is_some()), "`package` needs a `name`");
        let values = self.env.iter().chain(&self.label).flat_map(|test| &test.matches);
        values.chain(&self.history).try_for_each(Pattern::check)?;
        let mut gpus = self.target.iter().flat_map(|test| &test.gpu).flat_map(|names| &names.0);
        gpus.try_for_each(|name| Gpu::parse(name, data).map(drop))?;
        self.parts().try_for_each(|part| part.validate(data))
    }

    pub fn check(&self, summary: &str, container: &Container<'_>, findings: &mut Findings) -> Result<(), &'static str> {
        let Some(witnesses) = self.evaluate(container)? else { return Ok(()) };
        let package = witnesses.iter().find_map(|witness| witness.package.as_deref());
        let finding = findings.add(package.unwrap_or("image"), summary);
        if let Some(package) = package {
            finding.package(package);
        }
        finding.at(witnesses.first().map(|first| first.origin.clone()).unwrap_or_default());
        finding.and(witnesses.into_iter().take(8).map(|witness| witness.evidence));
        Ok(())
    }

    fn evaluate(&self, container: &Container<'_>) -> Verdict {
        let image = container.image;
        let mut verdicts: Vec<Verdict> = self.package.iter().map(|test| test.evaluate(container)).collect();
        verdicts.extend(self.file.iter().map(|pattern| {
            Needs::Layers.met_by(container)?;
            let file = image.files.and_then(|files| files.get(files.glob(pattern).first()?));
            witnessed(file.map(|file| (format!("the image has {}", file.path()), file.origin())))
        }));
        verdicts.extend(self.env.iter().map(|test| {
            witnessed(
                test.describe(container.env.get(&test.name).map(String::as_str))
                    .map(|text| (text, image.origin_of_variable(&test.name))),
            )
        }));
        verdicts.extend(self.label.iter().map(|test| {
            let value = image.config.labels.get(&test.name).map(|value| value.as_deref().unwrap_or_default());
            witnessed(test.describe(value).map(|text| (text, image.origin_of_keyword(&["LABEL"]))))
        }));
        verdicts.extend(self.history.iter().map(|pattern| {
            witnessed(image.steps().find_map(|(index, instruction)| {
                let text = instruction.to_string();
                let word = pattern.captures(&text)?.get(0)?.as_str();
                Some((format!("an instruction holds `{}`", shorten(word, 100)), Origin::instruction(index, word)))
            }))
        }));
        verdicts.extend(self.target.iter().map(|test| Ok(test.holds(container)?.then(Vec::new))));
        verdicts.extend(self.all.iter().map(|part| part.evaluate(container)));
        verdicts.extend(self.not.iter().map(|part| Ok(part.evaluate(container)?.is_none().then(Vec::new))));
        if !self.any.is_empty() {
            let rank = |verdict: &Verdict| verdict.as_ref().map_or(1, |found| if found.is_some() { 0 } else { 2 });
            verdicts.extend(self.any.iter().map(|part| part.evaluate(container)).min_by_key(rank));
        }
        // One false part settles it, whatever is unknown.
        if verdicts.iter().any(|verdict| matches!(verdict, Ok(None))) {
            return Ok(None);
        }
        Ok(Some(verdicts.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().flatten().collect()))
    }
}

impl PackageTest {
    fn evaluate(&self, container: &Container<'_>) -> Verdict {
        let names = self.name.as_ref().map(|names| Glob(names.0.iter().map(|name| normalize_name(name)).collect()));
        let matching = container.image.packages.iter().filter(|package| {
            // Debian puts an epoch before some versions.
            let version = package.version.as_deref().and_then(|version| version.rsplit(':').next());
            names.as_ref().is_none_or(|names| names.matches(&normalize_name(&package.name)))
                && self.kind.is_none_or(|kind| package.is_system() && container.data.is_kind(&package.name, kind))
                && self.version.contains(version)
        });
        let witness = |package: &crate::image::Package<'_>| Witness {
            evidence: format!("{package} is installed"),
            package: Some(package.name.clone()),
            origin: package.origin.clone(),
        };
        Ok(Some(matching.map(witness).collect::<Vec<_>>()).filter(|found| !found.is_empty()))
    }
}

impl ValueTest {
    fn describe(&self, value: Option<&str>) -> Option<String> {
        let value = value.filter(|value| self.matches.as_ref().is_none_or(|pattern| pattern.is_match(value)))?;
        Some(format!("{}={}", self.name, shorten(value, 100)))
    }
}

impl TargetTest {
    fn holds(&self, container: &Container<'_>) -> Result<bool, &'static str> {
        let target = container.target;
        if self.name.as_ref().is_some_and(|names| !target.name.as_ref().is_some_and(|name| names.matches(name)))
            || self.runtime.as_ref().is_some_and(|names| !names.matches(&target.runtime.name))
        {
            return Ok(false);
        }
        self.gpu.iter().try_for_each(|_| Needs::Gpu.met_by(container))?;
        self.driver.iter().try_for_each(|_| Needs::Driver.met_by(container))?;
        let is_gpu = |name: &String, gpu: &Gpu| {
            Gpu::parse(name, container.data)
                .is_ok_and(|named| named.name == gpu.name || named.name == gpu.capability.to_string())
        };
        let gpu = self
            .gpu
            .as_ref()
            .zip(target.gpu.as_ref())
            .is_none_or(|(names, gpu)| names.0.iter().any(|name| is_gpu(name, gpu)));
        let driver = self.driver.as_ref().zip(target.driver.as_ref());
        Ok(gpu
            && driver
                .is_none_or(|(range, it)| [&it.min, &it.max].iter().all(|end| range.contains(Some(&end.to_string())))))
    }
}
