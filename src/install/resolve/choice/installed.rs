//! Whether an installer keeps the release of a package that is there already.

use super::demands::Demand;
use super::{Choice, Chooser, is_satisfied, may_admit};
use crate::install::Supply;
use crate::install::request::Request;
use crate::install::resolve::releases::{Possibility, Releases};
use crate::package::PackageVersion;

impl Chooser<'_> {
    /// Keeps what is installed, if the installer would.
    pub(super) fn weigh_installed(
        &self,
        name: &str,
        installed: &Releases,
        demands: &[Demand],
        is_viable: bool,
        choice: &mut Choice,
    ) {
        if self.covers(&self.install.reinstalls, name) {
            return;
        }
        let upgrades = self.covers(&self.install.upgrades, name);
        let old = installed.newest();
        let new = choice.releases.newest();
        let release =
            |candidate: &Possibility| candidate.version.as_ref().and_then(PackageVersion::pep440);
        let is_same = release(old).is_some()
            && release(old) == release(new)
            && installed.only().is_some()
            && !choice.releases.is_open;
        let suits_command = self
            .stated(name)
            .iter()
            .all(|request| is_satisfied(request, old));
        let suits_others = demands
            .iter()
            .filter_map(|demand| demand.requests.last())
            .all(|request| is_satisfied(request, old));
        let is_undisputed = suits_others && !self.would_steer_another(name, old, &choice.extras);
        let is_acceptable = suits_command && (is_same || (is_undisputed && is_viable));
        let order = |candidate: &Possibility| (release(candidate), candidate.supply.local_label());
        choice.is_kept = if self.install.ignores_installed {
            let is_on_offer = new.supply != Supply::Unknown && choice.releases.obstacle.is_none();
            is_same && suits_command && order(old) == order(new) && is_on_offer
        } else if upgrades {
            // An upgrade never goes down: what is there stays unless the indexes have a build that sorts higher.
            let is_comparable =
                release(old).is_some() && release(new).is_some() && !choice.releases.is_open;
            let has_none = choice
                .releases
                .obstacle
                .as_ref()
                .is_some_and(|obstacle| !obstacle.is_conflict && obstacle.unless.is_none());
            is_acceptable && (has_none || (is_comparable && order(old) >= order(new)))
        } else {
            is_acceptable
        };
        if choice.is_kept {
            choice.releases = installed.clone();
        } else if upgrades || self.install.ignores_installed {
            // The indexes alone decide, unless uv takes the lock of an earlier sync as it is.
            if self.install.ignores_installed
                && suits_command
                && let Some(obstacle) = &mut choice.releases.obstacle
            {
                let lock = "the lock that an earlier command wrote still serves";
                obstacle.unless.get_or_insert(lock.into());
            }
        } else if suits_command
            && old.version.is_some()
            && !choice.is_pinned
            && self.named.contains_key(name)
            && is_viable
        {
            // Whether the installer keeps it and takes an older release of what needs it depends on the order of its search.
            let either = [choice.releases.candidates(), installed.candidates()].concat();
            choice.releases = Releases::of(either, choice.releases.is_open);
        } else if old.version.is_none() && !choice.is_pinned {
            // What is there may well be in the range.
            choice.releases = Releases::unknown();
        }
    }

    /// Whether what is installed meets a requirement, and the command lets it stay though its indexes may lack it.
    pub(super) fn may_stay(&self, request: &Request) -> bool {
        let name = request.name.as_str();
        let Some(installed) = self.environment.packages.get(name) else {
            return false;
        };
        let mut requests = self.stated(name).into_iter().chain([request]);
        !self.install.ignores_installed
            && !self.covers(&self.install.reinstalls, name)
            && requests.all(|request| is_satisfied(request, installed.releases.newest()))
    }

    /// Whether an installed release needs another than what is there of a package that the command leaves a choice of.
    ///
    /// An installer that settles that package first takes its newest, and then replaces this one.
    fn would_steer_another(&self, name: &str, installed: &Possibility, extras: &[String]) -> bool {
        let is_steered = |need: &Request| {
            let there = self.environment.packages.get(&need.name);
            self.is_added(&need.name)
                && there.is_some_and(|there| !may_admit(need, there.releases.newest()))
        };
        self.named.contains_key(name)
            && !self.install.without_dependencies
            && self
                .requires(name, installed, extras)
                .is_some_and(|needs| needs.iter().any(is_steered))
    }
}
