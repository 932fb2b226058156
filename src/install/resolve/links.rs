//! A virtual environment holds only a link to its Python, which a `COPY --from` leaves behind.

use super::installation::Installation;
use crate::data::Data;
use crate::install::Invocation;
use crate::install::action::{Gap, GapKind};

/// Where a base image has its Python, if its name tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PythonHome {
    #[default]
    Unknown,
    /// Docker's own images of Python.
    UsrLocal,
    /// A bare system, which has none until a package puts one in `/usr/bin`.
    Packaged,
    /// uv has downloaded one into the user's home, because the system has none or because it was told to.
    OfUv,
}

impl PythonHome {
    pub fn of_base(name: &str, data: &Data) -> Self {
        match data.plain_base(name) {
            Some(base) if base.has_python => Self::UsrLocal,
            Some(_) => Self::Packaged,
            None => Self::Unknown,
        }
    }
}

/// A virtual environment that was copied, and where its Python was.
#[derive(Clone)]
pub struct LinkedEnvironment {
    pub key: String,
    pub home: PythonHome,
}

impl Installation {
    /// Takes in a command that makes a virtual environment.
    pub(super) fn note_download_of_python(&mut self, invocation: &Invocation) {
        let variables = &invocation.variables;
        let mut settings = invocation
            .words
            .iter()
            .chain(variables.get("UV_PYTHON_PREFERENCE"));
        let wants_its_own = variables.contains_key("UV_MANAGED_PYTHON")
            || settings.any(|word| word == "--managed-python" || word.ends_with("only-managed"));
        let has_none = self.python_home == PythonHome::Packaged && self.seen_python().is_none();
        if invocation.program() == "uv" && (wants_its_own || has_none) {
            // A folder of the build's own choosing is there to be copied.
            let is_placed = variables.contains_key("UV_PYTHON_INSTALL_DIR");
            self.python_home = if is_placed {
                PythonHome::Unknown
            } else {
                PythonHome::OfUv
            };
        }
    }

    /// Where the Python lies that the stage is seen to have.
    pub(super) fn seen_python(&self) -> Option<PythonHome> {
        let mut names = self.system.keys();
        // The tools that add package sources are written in Python.
        let has_package =
            names.any(|name| name.starts_with("python") || name == "software-properties-common");
        match self.python_home {
            home @ (PythonHome::UsrLocal | PythonHome::OfUv) => Some(home),
            PythonHome::Packaged if has_package => Some(PythonHome::Packaged),
            _ => None,
        }
    }

    /// One for each copied environment whose Python this stage is not seen to have in the same place.
    pub(super) fn dangling_links(&self) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for LinkedEnvironment { key, home } in &self.linked {
            if self.python_home == PythonHome::Unknown || self.seen_python() == Some(*home) {
                continue;
            }
            let folder = match home {
                PythonHome::UsrLocal => "/usr/local/bin",
                PythonHome::OfUv => "~/.local/share/uv",
                _ => "/usr/bin",
            };
            let why = format!(
                "the Python of {key} is a link into {folder}, where this stage is not seen to have one"
            );
            gaps.push(Gap {
                environment: Some(key.clone()),
                ..Gap::new(GapKind::Adds, key, why)
                    .advising("give both stages the same Python, or lint the built image")
            });
        }
        gaps
    }
}
