//! Pure functions from a container to findings. Each has a page in `rules/`, and a simple one is only its page.

mod build;
mod condition;
mod driver;
mod gpu_code;
mod libraries;
mod page;
mod python;
mod stakes;

use anyhow::{Context, Result, ensure};

pub use page::{Group, Needs, Page};
pub use stakes::of_gpu as stake_on_gpu;

use crate::data::{Data, EMBEDDED, embedded_files, from_yaml};
use crate::finding::{Finding, Findings, Skipped};
use crate::image::Basis;
use crate::runtime::Container;

type Check = fn(&Container<'_>, &mut Findings);

/// Each rule's id and its code.
const CHECKS: &[&[(&str, Check)]] =
    &[driver::CHECKS, gpu_code::CHECKS, libraries::CHECKS, python::CHECKS, build::CHECKS];

pub struct Rule {
    pub page: Page,
    check: Option<Check>,
}

pub struct Rules(Vec<Rule>);

impl Rules {
    pub fn built_in() -> Result<Self> {
        let mut rules = Vec::new();
        for (id, text) in embedded_files(&EMBEDDED) {
            let page: Page = from_yaml(id, text)?;
            let check = CHECKS.iter().copied().flatten().find(|(name, _)| *name == id).map(|(_, check)| *check);
            ensure!(page.id == id && check.is_some() != page.when.is_some(), "{id} needs either code or a condition");
            rules.push(Rule { page, check });
        }
        rules.sort_by_key(|rule| rule.page.group);
        Ok(Self(rules))
    }

    /// Adds a user's rule.
    pub fn extend(&mut self, name: &str, text: &str, data: &Data) -> Result<()> {
        let page: Page = from_yaml(name, text)?;
        page.when
            .as_ref()
            .context("a rule needs a `when` condition")
            .and_then(|it| it.validate(data))
            .with_context(|| name.to_owned())?;
        let is_id = !page.id.is_empty() && page.id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        ensure!(is_id, "{name}: a rule's id may hold only lower-case letters, digits and hyphens");
        ensure!(self.page(&page.id).is_none(), "{name}: there is already a rule named `{}`", page.id);
        self.0.push(Rule { page, check: None });
        Ok(())
    }

    pub fn pages(&self) -> impl Iterator<Item = &Page> {
        self.0.iter().map(|rule| &rule.page)
    }

    pub fn page(&self, id: &str) -> Option<&Page> {
        self.pages().find(|page| page.id == id)
    }

    pub fn run(&self, container: &Container<'_>) -> (Vec<Finding>, Vec<Skipped>) {
        let (mut found, mut skipped) = (Vec::new(), Vec::new());
        let is_dockerfile = matches!(container.image.basis, Basis::Dockerfile { .. });
        for Rule { page, check } in self.0.iter().filter(|rule| is_dockerfile || !rule.page.is_for_dockerfiles()) {
            let mut findings = Findings::new(&page.id, page.severity, page.symptom.as_deref(), page.fix.as_deref());
            let outcome = page.needs.iter().try_for_each(|needs| needs.met_by(container)).and_then(|()| {
                check.iter().for_each(|check| check(container, &mut findings));
                page.when.iter().try_for_each(|condition| condition.check(&page.summary, container, &mut findings))
            });
            skipped.extend(outcome.err().map(|why| Skipped { rule: page.id.clone(), why: why.into() }));
            found.extend(findings.finish(container.image, &container.target.key()));
        }
        (found, skipped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_and_data_name_only_rules_that_have_a_page() {
        let (rules, data) = (Rules::built_in().unwrap(), Data::built_in().unwrap());
        let in_data = data
            .errors
            .iter()
            .flat_map(|error| &error.rules)
            .chain(data.frameworks.iter().flat_map(|it| it.symptoms.keys()));
        for id in CHECKS.iter().copied().flatten().map(|(id, _)| *id).chain(in_data.map(String::as_str)) {
            assert!(rules.page(id).is_some(), "{id}");
        }
        rules
            .pages()
            .filter_map(|page| page.when.as_ref())
            .try_for_each(|condition| condition.validate(&data))
            .unwrap();
    }
}
