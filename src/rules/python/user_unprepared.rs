//! The user has no account or no cache folder, and a package needs one.

use crate::analysis::{Analysis, Unprepared};
use crate::finding::Findings;

pub fn check(analysis: &Analysis<'_>, findings: &mut Findings) {
    let container = &analysis.container;
    let user = &container.launch.user;
    for Unprepared {
        need,
        used,
        chain,
        folder,
    } in &analysis.imports.unprepared
    {
        let variable = need.variables.first();
        let (subject, message, fix) = match folder {
            Some(folder) => (
                need.folder.as_deref().unwrap_or(folder),
                format!(
                    "{used} needs a cache folder, and the user {} cannot write {folder}",
                    user.name
                ),
                match variable {
                    Some(name) => format!(
                        "ENV {name}=/tmp/{}, or give the user a home",
                        need.package.as_deref().unwrap_or("cache")
                    ),
                    None => "give the user a home that it can write".into(),
                },
            ),
            None => (
                "/etc/passwd",
                format!(
                    "{used} needs the user's name, and /etc/passwd has no line for the UID {}",
                    user.name
                ),
                format!(
                    "RUN useradd -u {} -m app{}",
                    user.name,
                    if need.variables.iter().any(|name| name == "USER") {
                        ", or ENV USER=app"
                    } else {
                        ""
                    }
                ),
            ),
        };
        let symptom = need
            .symptom
            .replace("{uid}", &user.identity.uid.to_string())
            .replace("{folder}", folder.as_deref().unwrap_or_default());
        let finding = findings.add(subject, message);
        finding
            .at(container.image.origin_of_keyword(&["USER"]))
            .because(chain)
            .symptom(symptom)
            .fix(fix);
        if let Some(package) = &need.package {
            finding.package(package);
        }
    }
}
