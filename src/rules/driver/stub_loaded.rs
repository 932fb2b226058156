//! The toolkit's link-time stub wins the search for the driver.

use crate::base::path;
use crate::finding::Findings;
use crate::image::Origin;
use crate::rules::stakes;
use crate::runtime::{Container, DriverFile, LIBCUDA, Object, Via, Workload};

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    if container.image.files.is_none() {
        return in_instructions(container, findings);
    }
    let is_stub = |object: &&Object<'_>| {
        container.data.driver_capability(object.name()).is_some()
            && object.file.and_then(DriverFile::of) == Some(DriverFile::Stub)
    };
    let has_stub = |workload: &&Workload<'_>| workload.process.objects.iter().any(|object| is_stub(&object));
    let Some((user, severity)) = stakes::gravest(container, container.workloads.iter().filter(has_stub)) else {
        return;
    };
    let Some(stub) = user.process.objects.iter().find(is_stub) else { return };
    let origin = match stub.via {
        Via::LibraryPath => container.image.origin_of_variable("LD_LIBRARY_PATH"),
        _ => container
            .image
            .files
            .and_then(|files| files.entry(&stub.path))
            .map(|link| link.origin())
            .unwrap_or_default(),
    };
    findings
        .add("driver", format!("{user} loads the link-time stub {} in place of the driver", stub.path))
        .of(user)
        .at(Origin { path: Some(stub.path.clone()), ..origin })
        .at_most(severity)
        .because(format!("it is found through {}, before the host's driver", stub.via));
}

/// The stub has another name than the loader asks for, so it loads only once the build has made a link.
fn in_instructions(container: &Container<'_>, findings: &mut Findings) {
    let mut link = None;
    for (index, instruction) in container.image.steps() {
        for invocation in instruction.invocations() {
            let Some(last) = invocation.words.last().filter(|word| path::name(word) == LIBCUDA) else { continue };
            match invocation.program() {
                "ln" | "cp" if invocation.words.iter().any(|word| word.contains("stubs/")) => {
                    link = Some((index, last.clone()))
                }
                "rm" | "unlink" => link = None,
                _ => {}
            }
        }
    }
    let library_path = container.start.launch.library_path();
    if let Some((index, link)) =
        link.filter(|(_, link)| library_path.iter().any(|dir| path::clean(dir) == path::parent(link)))
    {
        findings
            .add("driver", format!("the link-time stub {link} would load in place of the driver"))
            .at(Origin::instruction(index, &link))
            .because(format!("{} is on LD_LIBRARY_PATH, which comes before the host's driver", path::parent(&link)));
    }
}
