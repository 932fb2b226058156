//! The packages that build instructions ask for, when there are no files to look at.

use super::{Origin, Package};
use crate::dockerfile::Instruction;
use crate::text::wildcard;

pub fn packages<'a>(instructions: &[Instruction]) -> Vec<Package<'a>> {
    let mut packages: Vec<Package<'_>> = Vec::new();
    for (index, instruction) in instructions.iter().enumerate() {
        for install in instruction.installs() {
            for request in &install.requests {
                let same = |package: &Package<'_>| {
                    package.manager == install.manager && wildcard(&request.name, &package.name)
                };
                // Asking again with no pin leaves what is installed.
                if !install.removes
                    && request.version.is_none()
                    && request.extras.is_empty()
                    && packages.iter().any(same)
                {
                    continue;
                }
                packages.retain(|package| !same(package));
                if !install.removes {
                    packages.push(Package {
                        manager: install.manager,
                        name: request.name.clone(),
                        version: request.version.clone(),
                        origin: Origin::instruction(index, &request.word),
                        build: request.build.clone(),
                        url: request.url.clone().or((!install.indexes.is_empty()).then(|| install.indexes.join(" "))),
                        extras: request.extras.clone(),
                        requires: &[],
                        root: None,
                        metadata: None,
                        listed: &[],
                    });
                }
            }
        }
    }
    packages
}
