//! The framework is installed for another Python than the one that starts.

use crate::analysis::{Analysis, Unimportable};
use crate::base::list;
use crate::finding::Findings;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    let container = &analysis.container;
    let Some(python) = &container.python else {
        return;
    };
    for unimportable in &analysis.packages.unimportable {
        match unimportable {
            Unimportable::OtherPython { workload, module } => {
                let workload = &analysis.workloads[*workload];
                findings
                    .about(
                        workload,
                        format!("{workload} was built for another Python than {} ({})", python.path, python.version),
                    )
                    .because(format!("its extension is {module}"))
                    .fix("install it with the Python that runs it, in a stage with the same Python version");
            }
            Unimportable::OffPath {
                package,
                site,
                doubt,
            } => {
                let folders = list(
                    python
                        .search_path
                        .iter()
                        .map(|folder| folder.path())
                        .filter(|folder| folder != "/"),
                );
                let import_path = if folders.is_empty() {
                    "empty"
                } else {
                    &folders
                };
                let module = container
                    .data
                    .framework_of(&package.name)
                    .map_or("", |known| &known.module);
                findings
                    .add(
                        package.name.as_str(),
                        format!(
                            "{package} is installed in {site}, which {} does not import from",
                            python.path
                        ),
                    )
                    .package(&package.name)
                    .at(package.origin.clone())
                    .because(format!(
                        "as {}, its import path is {import_path}",
                        container.launch.user.name
                    ))
                    .symptom(format!("ModuleNotFoundError: No module named '{module}'"))
                    .rests_on(doubt.as_ref());
            }
        }
    }
}
