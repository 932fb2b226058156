//! conda-forge picks a framework's CPU build when it sees no driver, as in every image build.

use crate::base::regex;
use crate::build::Request;
use crate::finding::Findings;
use crate::image::Origin;
use crate::runtime::Container;
use crate::scan::Manager;

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    for (index, invocation) in super::commands(container) {
        let install = container.image.instructions[index].installs_of(&invocation).into_iter().next();
        let Some(install) = install.filter(|it| it.manager == Manager::Conda && !it.removes) else { continue };
        // Other channels' builds do not depend on the driver being seen.
        let uses_forge =
            install.channels.first().map_or(invocation.program() != "conda", |first| first.contains("conda-forge"));
        let is_decided = |request: &Request| {
            request.build.is_some() || regex!("^(cpuonly|pytorch-cuda)$|-cpu$").is_match(&request.name)
        };
        let is_framework = |request: &&Request| {
            container.data.framework_of(&request.name).is_some_and(|known| known.framework && !known.one_build)
        };
        let Some(request) = install.requests.iter().find(is_framework) else { continue };
        if uses_forge
            && !invocation.variables.contains_key("CONDA_OVERRIDE_CUDA")
            && !install.requests.iter().any(is_decided)
        {
            findings
                .add(
                    &request.name,
                    format!("conda sees no GPU during a build, so it will not pick a CUDA build of {}", request.name),
                )
                .package(&request.name)
                .at(Origin::instruction(index, &request.word));
        }
    }
}
