//! The variables that the CUDA driver reads. What it makes of odd values was seen on an H100 with driver 580.

use super::{CodeKind, CodeSet};
use crate::base::Variables;

/// Of each pair the first one counts if it is set, whatever its value.
const FORCE_JIT: [&str; 2] = ["CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT"];
const DISABLE_JIT: [&str; 2] = ["CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT"];

/// The number that a text starts with, as C's `strtol` reads it.
fn leading_number(text: &str) -> Option<i64> {
    let text = text.trim_start();
    let sign = usize::from(text.starts_with(['+', '-']));
    let digits = text[sign..].bytes().take_while(u8::is_ascii_digit).count();
    text[..sign + digits].parse().ok()
}

/// Why a list of devices shows no GPU, however many the node has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoDevices {
    /// It is one of the usual ways to say so.
    OnPurpose,
    /// It starts with something that names no GPU, such as `all`.
    BadEntry,
    /// It names its first GPU twice.
    Repeated,
}

impl NoDevices {
    /// Reads `CUDA_VISIBLE_DEVICES`, which ends at its first entry that is no GPU.
    pub fn in_list(list: &str) -> Option<Self> {
        let mut entries = list.split(',');
        let first = entries.next().unwrap_or_default().trim();
        if first.starts_with("GPU-") || first.starts_with("MIG-") {
            return None;
        }
        let means_none = ["", "none", "void", "NoDevFiles"]
            .iter()
            .any(|word| list.trim().eq_ignore_ascii_case(word));
        match leading_number(first) {
            None if means_none => Some(Self::OnPurpose),
            None => Some(Self::BadEntry),
            Some(..0) => Some(Self::OnPurpose),
            index if index == entries.next().and_then(leading_number) => Some(Self::Repeated),
            Some(_) => None,
        }
    }
}

/// The variables, if any, that keep the driver from using cubins and from using PTX.
#[derive(Clone, Copy, Default)]
pub struct JitSwitches {
    pub forces_jit: Option<&'static str>,
    pub disables_jit: Option<&'static str>,
}

impl JitSwitches {
    pub fn of(variables: &Variables) -> Self {
        let switched_on = |names: [&'static str; 2]| {
            let name = names
                .into_iter()
                .find(|name| variables.contains_key(*name))?;
            (leading_number(&variables[name]) == Some(1)).then_some(name)
        };
        Self {
            forces_jit: switched_on(FORCE_JIT),
            disables_jit: switched_on(DISABLE_JIT),
        }
    }

    /// The part of some code that the driver may still use.
    pub fn allowed(self, code: &CodeSet) -> CodeSet {
        let allowed = code.0.iter().filter(|code| match code.kind {
            CodeKind::Cubin => self.forces_jit.is_none(),
            CodeKind::Ptx(_) => self.disables_jit.is_none(),
        });
        CodeSet(allowed.copied().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_devices_is_read_as_the_driver_reads_it() {
        let shown = [
            "0", "-0", "+0", "0,1", "0,-1,0", "0,x,0", "0,", " 0", "0 1", "00", "0x0", "0abc",
            "0-3", "GPU-2486",
        ];
        for (expected, lists) in [
            (None, &shown[..]),
            (
                Some(NoDevices::OnPurpose),
                &["", " ", "-1", "-2,0", "None", "NoDevFiles"],
            ),
            (
                Some(NoDevices::BadEntry),
                &[
                    ",0", "all", "\"0,1\"", "cuda:0", "[0]", "gpu-2486", "é", "-",
                ],
            ),
            (Some(NoDevices::Repeated), &["0,0", "0, 0", "0,00,1"]),
        ] {
            for list in lists {
                assert_eq!(NoDevices::in_list(list), expected, "{list}");
            }
        }
    }
}
