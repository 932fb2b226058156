//! What the packages of an install ask of each other.

use std::collections::BTreeMap;
use std::rc::Rc;

use itertools::Itertools;

use super::{Choice, Chooser};
use crate::data::Catalogue;
use crate::install::comes_with_a_build;
use crate::install::request::Request;
use crate::install::resolve::releases::Possibility;

/// What one package asks of another.
#[derive(PartialEq)]
pub struct Demand {
    pub cause: Request,
    /// The package that makes it.
    pub parent: String,
    /// The parent is only there already, so an installer may take another release of it instead.
    pub may_yield: bool,
    /// For each of its candidates, the oldest first. Empty if it is not known which releases it takes.
    pub requests: Vec<Request>,
    /// A later release of it may ask for anything.
    is_open: bool,
}

pub type Demands = BTreeMap<String, Vec<Demand>>;

impl Demand {
    /// Whether one of its requests has to be met.
    pub fn is_firm(&self) -> bool {
        !self.may_yield && !self.is_open && !self.requests.is_empty()
    }

    /// Its request, if that is one pin whichever release is taken.
    pub fn pin(&self) -> Option<&Request> {
        match &self.requests[..] {
            [only] if only.pin.is_some() && !self.is_open => Some(only),
            _ => None,
        }
    }
}

impl Chooser<'_> {
    pub(super) fn demands(&self, choices: &BTreeMap<String, Choice>) -> Demands {
        let data = self.step.data;
        let mut demands = Demands::new();
        for (name, choice) in choices {
            let mut add = |dependency: &str, requests: Vec<Request>| {
                let demand = Demand {
                    cause: choice.cause.clone(),
                    parent: name.clone(),
                    may_yield: choice.is_kept && !choice.is_pinned,
                    requests,
                    is_open: choice.releases.is_open,
                };
                demands.entry(dependency.into()).or_default().push(demand);
            };
            let candidates = choice.releases.candidates().iter();
            let required: Option<Vec<_>> = candidates
                .map(|candidate| self.requires(name, candidate, &choice.extras))
                .collect();
            for dependency in required
                .iter()
                .flat_map(|all| all.last())
                .flat_map(|newest| newest.iter())
            {
                let of_release = |requests: &Rc<Vec<Request>>| {
                    let own = requests
                        .iter()
                        .find(|request| request.name == dependency.name);
                    own.cloned()
                        .unwrap_or_else(|| Request::named(&dependency.name))
                };
                add(
                    &dependency.name,
                    required.iter().flatten().map(of_release).dedup().collect(),
                );
            }
            let host = data
                .framework_of(name)
                .and_then(|known| known.built_for.as_ref());
            let brought = data
                .brings
                .iter()
                .filter(|(_, users)| users.matches(name))
                .map(|(framework, _)| framework);
            for framework in brought.chain(host) {
                add(framework, vec![Request::named(framework)]);
            }
            if let Some(need) = self.need_of_newest(name, choice) {
                add(&need.name.clone(), vec![need]);
            }
            if required.is_none() && !choice.is_kept {
                for (framework, _) in data.pins.iter().filter(|(_, users)| users.matches(name)) {
                    add(framework, Vec::new());
                }
            }
        }
        demands
    }

    /// What the newest release of a package that the catalogue lacks needs, if nothing makes the installer take another.
    fn need_of_newest(&self, name: &str, choice: &Choice) -> Option<Request> {
        let line = self.step.data.newest_needs.get(name)?;
        let need = Request::python(line, self.step.cpu, &[])?;
        let is_free = !choice.is_kept
            && self.stated(name).iter().all(|request| request.is_open())
            && self.stated(&need.name).is_empty()
            && self.install.preferences.is_empty();
        (is_free && need.pythons.and(self.pythons) == self.pythons).then_some(need)
    }

    /// What a release requires with these extras, but for the libraries that come with its own build.
    pub(super) fn requires(
        &self,
        name: &str,
        candidate: &Possibility,
        extras: &[String],
    ) -> Option<Rc<Vec<Request>>> {
        let wheel = Catalogue::wheel(self.step.cpu, name, candidate.version.as_ref()?)?;
        let mut required = self.required.borrow_mut();
        let requests = required
            .entry(format!("{name} {} {extras:?}", wheel.version))
            .or_insert_with(|| {
                let lines = wheel
                    .requires
                    .iter()
                    .filter(|line| !comes_with_a_build(line));
                Rc::new(self.read_requirements(name, &lines.collect_vec(), extras))
            });
        Some(Rc::clone(requests))
    }

    fn read_requirements(&self, name: &str, lines: &[&String], extras: &[String]) -> Vec<Request> {
        let parse = |line: &&String| Request::python(line, self.step.cpu, extras);
        let mut requests = lines.iter().filter_map(parse).collect_vec();
        requests.retain(|request| !request.pythons.and(self.pythons).is_empty());
        // An extra may ask for others of the same package.
        let own = requests
            .iter()
            .filter(|request| request.name == name)
            .flat_map(|request| &request.extras);
        let all_extras = extras.iter().chain(own).unique().cloned().collect_vec();
        if all_extras.len() > extras.len() {
            return self.read_requirements(name, lines, &all_extras);
        }
        requests.retain(|request| request.name != name);
        // Of several requirements on one package, the pin says most.
        requests.sort_by_key(|request| request.pin.is_none());
        requests
            .into_iter()
            .unique_by(|request| request.name.clone())
            .collect()
    }
}
