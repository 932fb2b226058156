//! An extension imports symbols that the installed framework does not export.

use crate::analysis::{AbiMismatch, Analysis};
use crate::base::{count, shorten};
use crate::finding::Findings;

const MAX_SYMBOL: usize = 160;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    for AbiMismatch {
        workload,
        host,
        stakes,
        file,
        symbols,
    } in &analysis.packages.abi_mismatches
    {
        let extension = &analysis.workloads[*workload];
        let host = &analysis.workloads[*host];
        let symbol = &symbols[0];
        findings
            .about(
                extension,
                format!("{extension} was compiled against another {} than the installed {host}", host.name),
            )
            .stakes(stakes)
            .because(format!("{file} needs {} that it lacks", count(symbols.len(), "symbol")))
            .because(format!("one is {}", shorten(&demangled(symbol).unwrap_or(symbol.clone()), MAX_SYMBOL)))
            .may_move(extension, &[]).symptom(format!("undefined symbol: {}", shorten(symbol, MAX_SYMBOL)))
            .fix(format!(
                "install the {} that was built for {host}, or build it from source with --no-build-isolation \
                 --no-cache-dir",
                extension.name
            ));
    }
}

fn demangled(symbol: &str) -> Option<String> {
    cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok()
}
