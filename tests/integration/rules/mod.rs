//! Each rule, firing and staying quiet. Every assertion covers all findings, so one cause must give one finding.

mod build;
mod diagnostics;
mod driver;
mod frameworks;
mod gpu_code;
mod imports;
mod injection;
mod libraries;
mod python;
mod start;
