//! What one install by pip, uv or Poetry ends up with.
//!
//! Only the catalogue's packages have known dependencies. Each package keeps every release that could be chosen, and
//! a package that is there stays unless something that is known asks for another.

mod demands;
mod installed;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use itertools::Itertools;

use self::demands::{Demand, Demands};
use super::BuildStep;
use super::environment::Environment;
use super::releases::{Possibility, Releases};
use crate::data::Catalogue;
use crate::install::Supply;
use crate::install::action::{Extent, Install, Obstacle, Strategy};
use crate::install::comes_with_a_build;
use crate::install::request::Request;
use crate::install::resolve::available::Search;
use crate::install::resolve::available::conflict;
use crate::package::Requirement;
use crate::package::{Flavour, PackageVersion, Pythons};

/// The longest chain of dependencies that is followed.
const MAX_DEPTH: usize = 6;

pub struct Choice {
    /// The request that decided it, which may be for a package that depends on it.
    pub cause: Request,
    /// The address of the one wheel or repository that it comes from.
    pub address: Option<String>,
    pub extras: Vec<String>,
    pub releases: Releases,
    /// What was there stays.
    pub is_kept: bool,
    /// The install names its one release, so nothing that came before it matters.
    pub is_pinned: bool,
}

pub struct Chooser<'c> {
    install: &'c Install,
    environment: &'c Environment,
    pythons: Pythons,
    is_musl: bool,
    step: &'c BuildStep<'c>,
    named: BTreeMap<&'c str, Vec<&'c Request>>,
    constraints: BTreeMap<&'c str, Vec<&'c Request>>,
    overrides: BTreeMap<&'c str, Vec<&'c Request>>,
    allowed: RefCell<HashMap<String, Rc<Releases>>>,
    required: RefCell<HashMap<String, Rc<Vec<Request>>>>,
}

fn by_name(requests: &[Request], pythons: Pythons) -> BTreeMap<&str, Vec<&Request>> {
    let mut named: BTreeMap<&str, Vec<&Request>> = BTreeMap::new();
    for request in requests
        .iter()
        .filter(|request| !request.pythons.and(pythons).is_empty())
    {
        named.entry(&request.name).or_default().push(request);
    }
    named
}

/// Whether a release may be one that a request takes.
fn may_admit(request: &Request, candidate: &Possibility) -> bool {
    let version = candidate.version.as_ref().and_then(PackageVersion::pep440);
    version.is_none_or(|version| request.admits(&version))
}

/// Whether an installer leaves an installed release alone.
fn is_satisfied(request: &Request, installed: &Possibility) -> bool {
    let label = request.pin.as_ref().and_then(PackageVersion::local);
    let has_other_label =
        label.is_some_and(|label| Flavour::in_text(label) != installed.supply.flavour());
    let is_in_range =
        request.range.is_empty() || (installed.version.is_some() && may_admit(request, installed));
    is_in_range && !has_other_label && !request.is_unknown && request.address.is_none()
}

impl<'c> Chooser<'c> {
    pub fn new(
        install: &'c Install,
        environment: &'c Environment,
        pythons: Pythons,
        is_musl: bool,
        step: &'c BuildStep<'c>,
    ) -> Self {
        Self {
            install,
            environment,
            pythons,
            is_musl,
            step,
            named: by_name(&install.requests, pythons),
            constraints: by_name(&install.constraints, pythons),
            overrides: by_name(&install.overrides, pythons),
            allowed: RefCell::default(),
            required: RefCell::default(),
        }
    }

    /// By the packages' names.
    pub fn choose_all(&self) -> BTreeMap<String, Choice> {
        let mut demands = Demands::new();
        let mut choices = BTreeMap::new();
        for _ in 0..MAX_DEPTH {
            let names: BTreeSet<&str> = self
                .named
                .keys()
                .copied()
                .chain(demands.keys().map(String::as_str))
                .collect();
            let wanted = names.into_iter().filter(|name| !self.is_left_out(name));
            choices = wanted
                .map(|name| (name.to_owned(), self.choose(name, &demands)))
                .collect();
            let next = if self.install.without_dependencies {
                Demands::new()
            } else {
                self.demands(&choices)
            };
            if next == demands {
                break;
            }
            demands = next;
        }
        choices
    }

    fn is_left_out(&self, name: &str) -> bool {
        // An override takes the place of every requirement on its package, even where its own marker does not hold.
        let is_overridden = self
            .install
            .overrides
            .iter()
            .any(|request| request.name == name);
        self.install.excluded.iter().any(|other| other == name)
            || (is_overridden && !self.overrides.contains_key(name))
    }

    /// What the command and its files say of a package.
    fn stated(&self, name: &str) -> Vec<&'c Request> {
        let asked = self.overrides.get(name).or(self.named.get(name));
        asked
            .into_iter()
            .chain(self.constraints.get(name))
            .flatten()
            .copied()
            .collect()
    }

    /// The releases that the command and its files allow, whatever other packages ask for.
    fn allowed(&self, name: &str) -> Rc<Releases> {
        let mut allowed = self.allowed.borrow_mut();
        let releases = allowed
            .entry(name.into())
            .or_insert_with(|| Rc::new(self.available(name, &self.stated(name))));
        Rc::clone(releases)
    }

    /// The releases that meet some requests under any of the Pythons.
    fn available(&self, name: &str, requests: &[&Request]) -> Releases {
        let any = Request::named(name);
        let applying = |minor: &u32| {
            requests
                .iter()
                .positions(|request| request.pythons.has(*minor))
                .collect_vec()
        };
        let mut candidates = Vec::new();
        let mut is_open = false;
        let mut obstacles = Vec::new();
        for (places, minors) in &self.pythons.minors().chunk_by(applying) {
            let mut together = places.iter().map(|place| requests[*place]).collect_vec();
            if together.is_empty() && self.named.contains_key(name) {
                continue;
            }
            together.push(&any);
            let search = Search {
                name,
                requests: &together,
                indexes: &self.install.indexes,
                pythons: minors.collect(),
                is_musl: self.is_musl,
                step: self.step,
            };
            let releases = search.releases();
            obstacles.push(releases.obstacle.clone());
            is_open |= releases.is_open;
            candidates.extend_from_slice(releases.candidates());
        }
        // Under a Python for which the catalogue has no wheel, the install fails.
        if candidates
            .iter()
            .any(|candidate| candidate.version.is_some())
            && !requests.iter().any(|request| request.is_unknown)
        {
            candidates.retain(|candidate| candidate.version.is_some());
        }
        let obstacle = if obstacles.iter().all(Option::is_some) {
            obstacles.pop().flatten()
        } else {
            None
        };
        Releases::of(candidates, is_open).blocked_by(obstacle)
    }

    /// What a release requires, and the command or another of its packages rules out.
    fn unmet(
        &self,
        name: &str,
        candidate: &Possibility,
        extras: &[String],
        demands: &Demands,
    ) -> Option<Request> {
        if self.install.without_dependencies {
            return None;
        }
        let can_be_met = |request: &Request| {
            let dependency = request.name.as_str();
            if self.overrides.contains_key(dependency) || self.is_left_out(dependency) {
                return true;
            }
            let mut others = demands
                .get(dependency)
                .into_iter()
                .flatten()
                .filter(|demand| demand.parent != name && demand.is_firm());
            let suits_others = others.all(|demand| {
                demand
                    .requests
                    .iter()
                    .any(|other| other.may_agree_with(request))
            });
            let allowed = self.allowed(dependency);
            suits_others
                && (self.stated(dependency).is_empty()
                    || self.may_stay(request)
                    || allowed
                        .candidates()
                        .iter()
                        .any(|other| may_admit(request, other))
                    || self.is_on_later_index(request))
        };
        let unmet = self
            .requires(name, candidate, extras)?
            .iter()
            .find(|request| !can_be_met(request))
            .cloned();
        unmet.or_else(|| self.contradicted(name, candidate, extras))
    }

    /// Whether uv goes on to another index for a requirement that the first one with the package cannot meet.
    fn is_on_later_index(&self, request: &Request) -> bool {
        self.install.indexes.strategy == Strategy::FirstMatch && {
            let together = [&self.stated(&request.name)[..], &[request]].concat();
            self.available(&request.name, &together).obstacle.is_none()
        }
    }

    /// The releases that uv goes on to, once none of those on the first index with the package goes with the rest.
    fn on_later_index(&self, name: &str, tried: &Releases) -> Option<Releases> {
        let versions = tried
            .candidates()
            .iter()
            .filter_map(|one| one.version.as_ref());
        let others = versions
            .map(|version| format!("!={}", version.public()))
            .join(",");
        let others = Request::ranged(name, &others);
        let later = self.available(name, &[&self.stated(name)[..], &[&others]].concat());
        later.obstacle.is_none().then_some(later)
    }

    /// What a release asks of a package that is not followed, such as NumPy or cuDNN, and the command itself rules out.
    fn contradicted(
        &self,
        name: &str,
        candidate: &Possibility,
        extras: &[String],
    ) -> Option<Request> {
        // The pip of a system with Python 3.8 or older may predate the resolver, and then only warns.
        if self.pythons.minors().all(|minor| minor <= 8) {
            return None;
        }
        let wheel = Catalogue::wheel(self.step.cpu, name, candidate.version.as_ref()?)?;
        // Another build of the release pins other libraries.
        let of_build = wheel.requires.iter().filter(|line| {
            comes_with_a_build(line)
                && candidate.supply == Supply::Default
                && self.install.indexes.addresses().next().is_none()
        });
        for line in of_build.chain(&wheel.limits) {
            let dependency = Requirement::name_in(line);
            if !self.named.contains_key(dependency.as_str())
                || self.overrides.contains_key(dependency.as_str())
                || self.is_left_out(&dependency)
            {
                continue;
            }
            let Some(need) = Request::python(line, self.step.cpu, extras) else {
                continue;
            };
            let holds_always =
                |request: &Request| request.pythons.and(self.pythons) == self.pythons;
            if holds_always(&need)
                && self
                    .stated(&dependency)
                    .iter()
                    .any(|stated| holds_always(stated) && !stated.overlaps(&need))
            {
                return Some(need);
            }
        }
        None
    }

    fn covers(&self, extent: &Extent, name: &str) -> bool {
        match extent {
            Extent::Only(names) => names.iter().any(|other| other == name),
            Extent::Named => self.named.contains_key(name),
            Extent::All => true,
        }
    }

    /// Takes the release that an outdated lock holds, if it still will do.
    fn prefer_locked(&self, name: &str, releases: &mut Releases) {
        let mut locked = self.install.preferences.iter();
        let Some(old) =
            locked.find(|old| old.name == name && !old.pythons.and(self.pythons).is_empty())
        else {
            return;
        };
        let version = old.pin.as_ref().and_then(PackageVersion::pep440);
        if self.covers(&self.install.upgrades, name)
            || !self
                .stated(name)
                .iter()
                .all(|request| request.may_agree_with(old))
        {
            return;
        }
        let is_same = |candidate: &&Possibility| {
            candidate
                .version
                .as_ref()
                .is_none_or(|own| own.pep440() == version)
        };
        let label = old.pin.as_ref().and_then(PackageVersion::local);
        // A lock holds one build, and on another index that is not to be had.
        let has_its_build = |same: &&Possibility| {
            label.is_none() || same.supply.flavour() == label.and_then(Flavour::in_text)
        };
        if let Some(same) = releases
            .candidates()
            .iter()
            .rfind(is_same)
            .filter(has_its_build)
        {
            let version = same.version.clone().or(old
                .pin
                .as_ref()
                .map(|pin| PackageVersion::new(pin.public())));
            *releases =
                Releases::one(version, same.supply.clone()).blocked_by(releases.obstacle.clone());
        }
    }

    /// Whether the command names a package with no pin, and no old lock holds it.
    fn is_added(&self, name: &str) -> bool {
        self.named.contains_key(name)
            && !self.stated(name).iter().any(|request| request.is_exact())
            && !self.install.preferences.iter().any(|old| old.name == name)
    }

    /// Whether a package is there, though the command's indexes do not have what it asks for.
    fn is_only_installed(&self, name: &str) -> bool {
        self.environment.packages.contains_key(name) && self.allowed(name).obstacle.is_some()
    }

    /// Whether the command pins a dependency below what the newest release needs, as `torch==2.0.1 torchvision>=0.18` does.
    ///
    /// A release past the catalogue needs no older one. One before it may, and so may a build from source.
    fn is_left_behind(&self, name: &str, releases: &Releases, need: &Request) -> bool {
        let oldest = Catalogue::of(self.step.cpu, name).map(|all| &all.wheels[0].version);
        let takes_oldest = |request: &&Request| {
            let version = oldest.and_then(PackageVersion::pep440);
            version.is_none_or(|version| request.admits(&version))
        };
        let is_too_old = |stated: &&Request| {
            stated.pin.as_ref().is_some_and(|pin| {
                let up_to_pin = Request::ranged(&need.name, &format!("<={}", pin.public()));
                !need.overlaps(&up_to_pin)
            })
        };
        self.step.data.only_wheels.matches(name)
            && releases.newest().supply == Supply::Default
            && !self.stated(name).iter().all(takes_oldest)
            && self.stated(&need.name).iter().any(is_too_old)
    }

    fn choose(&self, name: &str, all_demands: &Demands) -> Choice {
        let stated = self.stated(name);
        let demands = all_demands.get(name).map_or(&[][..], Vec::as_slice);
        let binding = if self.overrides.contains_key(name) {
            &[]
        } else {
            demands
        };
        let demanded = binding.iter().filter_map(|demand| demand.requests.last());
        let extras = stated
            .iter()
            .copied()
            .chain(demanded)
            .flat_map(|request| request.extras.clone());
        let extras = extras.sorted().dedup().collect_vec();
        let pinning = binding
            .iter()
            .filter(|demand| demand.pin().is_some())
            .min_by_key(|demand| demand.may_yield);
        let own_pin = stated.iter().rev().find(|request| request.is_exact());

        let mut releases = match pinning.and_then(Demand::pin) {
            Some(pin) if own_pin.is_none() => self.available(name, &[&stated[..], &[pin]].concat()),
            _ => Releases::clone(&self.allowed(name)),
        };
        let unmet = |candidate: &Possibility| self.unmet(name, candidate, &extras, all_demands);
        let has_fit =
            |releases: &Releases| releases.candidates().iter().any(|one| unmet(one).is_none());
        if self.install.indexes.strategy == Strategy::FirstMatch
            && !has_fit(&releases)
            && let Some(later) = self.on_later_index(name, &releases)
            && has_fit(&later)
        {
            releases = later;
        }
        let was_open = releases.is_open;
        if !releases.narrow(|candidate| unmet(candidate).is_none())
            && let Some(request) = unmet(releases.newest())
            && let is_settled = (!was_open || self.is_left_behind(name, &releases, &request))
            && (is_settled || self.is_only_installed(&request.name))
        {
            let why = format!(
                "{name} needs {}, which the install rules out",
                request.as_line()
            );
            releases.obstacle.get_or_insert(Obstacle {
                unless: (!is_settled)
                    .then(|| "the index has a release that the tables lack".into()),
                ..conflict(why)
            });
        }
        for demand in binding {
            releases.narrow(|candidate| {
                demand
                    .requests
                    .iter()
                    .any(|request| may_admit(request, candidate))
            });
        }
        // Whether uv keeps a locked release, or moves it for the newest of a package that was added, depends on their order.
        if !binding.iter().any(|demand| self.is_added(&demand.parent)) {
            self.prefer_locked(name, &mut releases);
        }
        let is_pinned = own_pin.is_some() || pinning.is_some();
        let vague = binding.iter().find(|demand| demand.requests.is_empty());
        if vague.is_some() && !is_pinned {
            releases = Releases::unknown();
        }

        let of_demand = pinning.or(vague).map(|demand| &demand.cause);
        let asked = self
            .named
            .get(name)
            .and_then(|requests| requests.last().copied());
        let cause = own_pin
            .copied()
            .or(of_demand)
            .or(asked)
            .or(demands.first().map(|demand| &demand.cause));
        let mut choice = Choice {
            cause: cause.cloned().unwrap_or_default(),
            address: own_pin.and_then(|request| request.address.clone()),
            extras,
            releases,
            is_kept: false,
            is_pinned,
        };
        if let Some(installed) = self.environment.packages.get(name)
            && (vague.is_none() || is_pinned)
        {
            let is_viable = self
                .unmet(
                    name,
                    installed.releases.newest(),
                    &choice.extras,
                    all_demands,
                )
                .is_none();
            self.weigh_installed(name, &installed.releases, binding, is_viable, &mut choice);
        }
        choice
    }
}
