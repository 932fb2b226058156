//! The framework is installed for another Python than the one that starts.

use crate::base::list;
use crate::finding::Findings;
use crate::runtime::Container;

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let Some(python) = container.python.as_ref().filter(|_| !container.start.launch.is_uncertain()) else { return };
    for workload in &container.workloads {
        if let Some(module) = workload.for_other_python {
            findings
                .about(
                    workload,
                    format!("{workload} was built for another Python than {} ({})", python.path, python.version),
                )
                .because(format!("its extension is {}", module.name()))
                .fix("install it with the Python that runs it, in a stage with the same Python version");
        }
    }
    let has_framework = container.distributions.iter().any(|package| container.is_framework(package));
    if has_framework || container.cuda_users().next().is_some() {
        return;
    }
    let elsewhere: Vec<_> = container
        .image
        .packages
        .iter()
        .filter(|it| container.is_framework(it) && it.root.is_some_and(Container::is_site))
        .collect();
    let Some((first, site)) = elsewhere.first().and_then(|first| Some((first, first.root?))) else { return };
    let path: Vec<String> =
        python.search_path.iter().map(|folder| folder.path()).filter(|folder| folder != "/").collect();
    findings
        .add(
            &first.name,
            format!("{first} is installed in {}, which {} does not import from", site.path(), python.path),
        )
        .package(&first.name)
        .at(first.origin.clone())
        .because(format!(
            "as {}, its import path is {}",
            container.start.launch.user.name,
            if path.is_empty() { "empty".into() } else { list(path) }
        ))
        .symptom(format!(
            "ModuleNotFoundError: No module named '{}'",
            container.data.framework_of(&first.name).map_or("", |known| &known.module)
        ));
}
