//! A `COPY` or an `ADD` names a file that the build's context lacks.

use crate::analysis::Analysis;
use crate::build::{AbsenceCause, AbsentFile};
use crate::finding::Findings;
use crate::image::Origin;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    for (index, instruction) in analysis.container.image.instructions.iter().enumerate() {
        for AbsentFile { word, path, cause } in &instruction.absent_files {
            let (why, fix) = match cause {
                AbsenceCause::MayBeSupplied => continue,
                AbsenceCause::LeftOut => (
                    "the build's .dockerignore leaves it out".to_owned(),
                    "take it out of the ignore file, or out of this step if it must not reach the image".to_owned(),
                ),
                AbsenceCause::OtherCase(name) => (
                    "Linux tells capitals from small letters".to_owned(),
                    format!("write it as {name}"),
                ),
                AbsenceCause::Nowhere => (
                    "git neither has nor ignores it, and no other file of the project names it".to_owned(),
                    "commit it or correct its name; if it is made before the build, list it in .gitignore".to_owned(),
                ),
            };
            findings
                .add(path, format!("the build's context has no `{word}`"))
                .because(&why)
                .fix(&fix)
                .at(Origin::instruction(index, word));
        }
    }
}
