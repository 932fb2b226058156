//! What has been withdrawn or changed since a Dockerfile was written. `rules/data/outdated.yaml` explains each field.

use serde::Deserialize;

use crate::base::Pattern;
use crate::package::VersionRange;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Outdated {
    pub missing_bases: Vec<MissingBase>,
    pub refused_commands: Vec<RefusedCommand>,
    pub dropped_by_pip: Vec<String>,
    pub dropped_by_cmake: Vec<DroppedOption>,
    pub built_with_torch: Vec<Pattern>,
    pub unbuildable: Vec<Unbuildable>,
}

/// Tags that their registry does not have.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MissingBase {
    pub pattern: Pattern,
    pub why: String,
}

/// A command that fails on some bases.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RefusedCommand {
    pub base: Pattern,
    pub command: Pattern,
    pub after: Option<Pattern>,
    pub unless: Option<Pattern>,
    pub why: String,
    pub symptom: String,
    pub fix: String,
    pub mended_by: Pattern,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DroppedOption {
    pub package: String,
    pub versions: VersionRange,
    pub option: String,
    pub successor: String,
}

/// Releases that have to be built from their sources, which today's build tools no longer do.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unbuildable {
    /// The requirement that leaves those releases out, with a marker for the Pythons under which they fail.
    pub needs: String,
    pub why: String,
    pub symptom: String,
}

impl Outdated {
    pub(super) fn extend(&mut self, other: Self) {
        self.missing_bases.extend(other.missing_bases);
        self.refused_commands.extend(other.refused_commands);
        self.dropped_by_pip.extend(other.dropped_by_pip);
        self.dropped_by_cmake.extend(other.dropped_by_cmake);
        self.built_with_torch.extend(other.built_with_torch);
        self.unbuildable.extend(other.unbuildable);
    }

    pub(super) fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let of_bases = self.missing_bases.iter().map(|row| &row.pattern);
        let of_commands = self.refused_commands.iter().flat_map(|row| {
            [&row.base, &row.command, &row.mended_by]
                .into_iter()
                .chain(&row.after)
                .chain(&row.unless)
        });
        of_bases.chain(of_commands).chain(&self.built_with_torch)
    }
}
