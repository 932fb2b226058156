//! Whether the value that a variable starts with is the one that GPU code gets.

use super::Analysis;
use crate::base::Doubt;
use crate::python::Provenance;

impl Analysis<'_> {
    /// Why a variable may have changed by the time that the GPU is first used.
    pub fn may_set_again(&self, name: &str) -> Option<Doubt> {
        if let Some(doubt) = self.container.launch.unknown.get(name) {
            return Some(doubt.clone());
        }
        let mut own_code = self
            .imported
            .modules
            .iter()
            .filter(|module| module.provenance == Provenance::Own);
        // JAX has a setting for each of its variables, under the same name in lower case.
        let setting = name.to_lowercase();
        let module = own_code.find(|module| module.mentions(name) || module.mentions(&setting))?;
        let why = format!("{} names {name}, and may set it again", module.label());
        Some(Doubt::new(name, why, "take the variable out of the image"))
    }
}
