//! The packages that an installer is told to change as the container starts.

use crate::base::Doubt;
use crate::image::Package;
use crate::install::{UNKNOWN, pip_arguments, rendered};
use crate::package::Requirement;
use crate::shell::{Cause, Text};

/// One requirement on the command line of pip or uv.
#[derive(Clone, PartialEq)]
pub struct Replacement {
    cause: String,
    word: String,
    /// It is installed anew, even if what is there would do.
    is_forced: bool,
}

impl Replacement {
    /// Those that an installer's arguments name.
    pub(super) fn all(arguments: &[Text], cause: &Cause) -> Vec<Self> {
        let words: Vec<String> = arguments.iter().map(rendered).collect();
        let arguments = pip_arguments(&words);
        let Some(verb) = arguments.operands.iter().position(|word| word == "install") else {
            return Vec::new();
        };
        let is_forced = arguments.has("-U --upgrade --force-reinstall --reinstall");
        let mut found = Vec::new();
        for word in arguments.operands_from(verb + 1) {
            if !word.contains(UNKNOWN) && Requirement::parse(word).is_some() {
                found.push(Self {
                    cause: cause.to_string(),
                    word: word.clone(),
                    is_forced,
                });
            }
        }
        found
    }

    pub fn name(&self) -> String {
        Requirement::name_in(&self.word).to_string()
    }

    /// Whether the installer has anything to do, given what the image has of that name.
    pub fn has_effect(&self, installed: Option<&Package<'_>>) -> bool {
        let Some((installed, wanted)) = installed.zip(Requirement::parse(&self.word)) else {
            return true;
        };
        self.is_forced || wanted.address.is_some() || wanted.excludes(installed.version.as_ref())
    }

    pub fn doubt_about(&self, name: &str) -> Doubt {
        Doubt::new(
            name,
            format!("{} for {}, which may replace {name}", self.cause, self.word),
            "install it when the image is built",
        )
    }
}
