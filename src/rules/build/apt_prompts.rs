//! An apt install will wait for an answer that never comes.

use crate::base::regex;
use crate::build::Install;
use crate::data::SystemKind;
use crate::finding::Findings;
use crate::image::{Basis, Origin};
use crate::runtime::Container;
use crate::scan::Manager;

pub fn check(container: &Container<'_>, findings: &mut Findings) {
    let image = container.image;
    let lacks_tzdata = image.basis == (Basis::Dockerfile { base_known: true })
        && !image.packages.iter().any(|it| it.name == "tzdata" && image.is_implied(it));
    for (index, invocation) in super::commands(container) {
        let Some(install) = Install::of(&invocation).filter(|it| it.manager == Manager::Dpkg && !it.removes) else {
            continue;
        };
        let so_far =
            |pattern: &regex::Regex| container.image.instructions[..=index].iter().any(|it| pattern.is_match(&it.text));
        let says_yes =
            invocation.words.iter().any(|word| regex!("^-[a-z]*(y|qq)[a-z]*$|^--(assume-)?yes|^-q=?2$").is_match(word));
        let is_quiet = invocation
            .variables
            .get("DEBIAN_FRONTEND")
            .is_some_and(|value| value.eq_ignore_ascii_case("noninteractive"));
        let asks = |name: &str| {
            container.data.is_kind(name, SystemKind::Prompts)
                && !(name == "tzdata" && (!lacks_tzdata || so_far(regex!("/etc/(localtime|timezone)"))))
        };
        if !says_yes && !so_far(regex!(r"(?i)assume-yes|\byes *\|")) {
            findings
                .add("-y", format!("`{} install` has no -y, so it stops to ask", invocation.program()))
                .at(Origin::instruction(index, install.requests.first().map_or("install", |request| &request.word)))
                .symptom("Do you want to continue? [Y/n] Abort.")
                .fix("add -y");
        } else if let Some(request) = install
            .requests
            .iter()
            .find(|it| asks(&it.name))
            .filter(|_| !is_quiet && !so_far(regex!("debconf-set-selections")))
        {
            let message = format!("installing {} asks questions, and the build will wait for answers", request.name);
            findings.add(&request.name, message).package(&request.name).at(Origin::instruction(index, &request.word));
        }
    }
}
