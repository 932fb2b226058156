//! The imports that fail only once one of the team's own functions is called.

use rustc_hash::FxHashSet;

use super::calls::Arguments;
use super::failure::{ImportCause, ImportError};
use super::module::{Certainty, ModuleId, Provenance, Site};
use super::value::{Callable, Place};
use super::walk::Walk;

/// The failures that were met in functions.
#[derive(Default)]
pub struct Later<'a> {
    failures: Vec<ImportError<'a>>,
    /// The lines of those that some handler was seen to survive.
    survived: FxHashSet<(ModuleId, u32)>,
}

impl<'a> Later<'a> {
    pub fn note(&mut self, error: ImportError<'a>) {
        // What only a package calls may hang on an argument or a setting that was not followed.
        if matches!(error.cause, ImportCause::NoModule { .. })
            && error.doubt.is_none()
            && error.package_calls == 0
        {
            self.failures.push(error);
        }
    }

    pub fn note_survived(&mut self, error: &ImportError<'_>) {
        // The import that fails may lie in a package that others import with no handler, so each line counts.
        if error.calls > 0 {
            let inside = error.trace.iter().rev().skip(1).take(1);
            self.survived
                .extend(inside.map(|site| (site.module, site.line)));
        }
    }
}

impl Walk<'_, '_> {
    /// Follows each function of the team's own modules, none of which is certain to run.
    pub fn run_functions(&mut self) {
        let mut next = 0;
        while next < self.done.modules.len() {
            self.run_functions_of(next);
            next += 1;
        }
        let Later {
            mut failures,
            survived,
        } = std::mem::take(&mut self.later);
        // A function whose caller provides for the failure is not at fault.
        failures.retain(|error| {
            error
                .trace
                .last()
                .is_none_or(|site| !survived.contains(&(site.module, site.line)))
        });
        self.done.later = failures;
    }

    fn run_functions_of(&mut self, id: ModuleId) {
        let module = self.module(id);
        let Some(summary) = module
            .summary
            .clone()
            .filter(|_summary| module.provenance == Provenance::Own)
        else {
            return;
        };
        let is_loaded = module.error().is_none();
        // By the time that one function runs, any other may have.
        for definition in &summary.definitions {
            // One that unpacks a data set would excuse every import of the others.
            self.activate(
                id,
                definition
                    .effects
                    .without(crate::scan::python::Trait::WritesCode),
                None,
            );
        }
        let place = Place::at_top(Site {
            module: id,
            by: id,
            line: 0,
            certainty: Certainty::Possible,
        });
        for &definition in &summary.definitions {
            let callable = Callable::new(definition, place);
            let installing = self.excuses.installing;
            let result = self.unsure(place, |walk, place| {
                walk.enter(callable, Arguments::unknown(), place)
            });
            self.excuses.installing = installing;
            if let (Err(error), true) = (result, is_loaded) {
                self.later.note(error);
            }
        }
    }
}
