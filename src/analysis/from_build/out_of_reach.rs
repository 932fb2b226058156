//! Packages that the build installs where the container's Python does not look.
//!
//! Only the built image would show that for certain, so each of these is a doubt.

use super::surroundings::{commands, says};
use crate::analysis::Analysis;
use crate::base::{Doubt, path, regex, without_group};
use crate::install::{Contents, Described, Invocation, PythonHome};
use crate::package::Pythons;
use crate::scan::Manager;
use crate::start::is_python;

pub fn doubts(analysis: &Analysis<'_>, contents: &Contents) -> Vec<Doubt> {
    let all = [
        in_home_of_root(analysis),
        for_system_python(analysis, contents),
        in_folder_of_other_python(analysis, contents),
    ];
    all.into_iter().flatten().collect()
}

/// Docker's Python keeps its packages in `site-packages`, and that of Debian and Ubuntu looks only into `dist-packages`.
fn in_folder_of_other_python(analysis: &Analysis<'_>, contents: &Contents) -> Option<Doubt> {
    let container = &analysis.container;
    let mut copies = container
        .image
        .steps()
        .filter(|(_, step)| step.keyword == "COPY");
    let folder = copies.find_map(|(_, step)| {
        regex!(r" (/usr/local/lib/python3\.[0-9]+/site-packages)/?$").captures(&step.text)
    })?;
    let folder = &folder[1];
    // A step may build such a Python, or link the one folder to the other.
    let is_mended = container.env.contains_key("PYTHONPATH")
        || commands(container.image)
            .any(|command| says(command, regex!(r"dist-packages|/configure$")));
    (PythonHome::of_base(&contents.base.name, container.data) == PythonHome::Packaged && !is_mended)
        .then(|| {
            Doubt::new(
                folder,
                format!("the system's own Python does not look into {folder}"),
                "copy the packages into dist-packages, or lint the built image",
            )
        })
}

/// What `pip install --user` has put in root's home is not on another user's import path.
fn in_home_of_root(analysis: &Analysis<'_>) -> Option<Doubt> {
    let container = &analysis.container;
    let user = without_group(&container.config.user);
    let mut steps = container.image.steps();
    let is_copied = steps.any(|(_, step)| {
        step.keyword == "COPY" && regex!(r" /root/\.local/?$").is_match(&step.text)
    });
    let is_installed = commands(container.image).any(|command| {
        let is_by_root = command
            .variables
            .get("HOME")
            .is_some_and(|home| home == "/root");
        let has_other_base = command.variables.contains_key("PYTHONUSERBASE");
        command.installs().next().is_some()
            && says(command, regex!("^--user$"))
            && is_by_root
            && !has_other_base
    });
    let is_redirected = ["PYTHONPATH", "PYTHONUSERBASE", "HOME"].iter().any(|name| {
        container
            .env
            .get(*name)
            .is_some_and(|value| value.contains("/root"))
    });
    ((is_copied || is_installed) && !is_redirected && !matches!(user, "" | "root" | "0")).then(
        || {
            Doubt::new(
                "/root/.local",
                format!(
                    "the container runs as {user}, whose Python does not look into /root/.local"
                ),
                "copy the packages into that user's home, or lint the built image",
            )
        },
    )
}

/// apt's pip serves the system's own Python, also where the build installs a newer one and starts that.
fn for_system_python(analysis: &Analysis<'_>, contents: &Contents) -> Option<Doubt> {
    let container = &analysis.container;
    let image = container.image;
    let is_by_bare_pip = |command: &Invocation| {
        let mut installs = command.installs();
        matches!(
            command.words.first().map(String::as_str),
            Some("pip" | "pip3")
        ) || installs.all(|install| install.manager == Manager::Dpkg)
    };
    // Its first line names /usr/bin/python3, and so it follows that link.
    let may_move_pip = |command: &Invocation| {
        says(command, regex!("get-pip|ensurepip|^venv$|bin/pip3?$"))
            || linked_python(command, "/usr/bin/python3").is_some()
    };
    let has_system_pip = image
        .system_packages()
        .any(|package| package.name == "python3-pip");
    let mut packages = container.distributions.all();
    let is_elsewhere = packages.any(|package| super::environment_of(package).is_some());
    if is_elsewhere
        || !has_system_pip
        || !commands(image).all(is_by_bare_pip)
        || commands(image).any(may_move_pip)
    {
        return None;
    }

    let [ending] = &contents.start.endings[..] else {
        return None;
    };
    let started = match path::name(&ending.program) {
        "python" => commands(image)
            .filter_map(|command| linked_python(command, "/usr/bin/python"))
            .last()?,
        name => name,
    };
    let minor = Pythons::named_in(started)
        .filter(|_| is_python(started))?
        .usual();
    let own = Described::by_name(&contents.base.name, container.data).pythons;
    (!own.has(minor)).then(|| {
        Doubt::new(
            "environment",
            format!(
                "the container starts {started}, but apt's pip installs for the system's own Python"
            ),
            format!("install with `{started} -m pip`"),
        )
    })
}

/// The name of the program that a command makes a link lead to.
fn linked_python<'c>(command: &'c Invocation, link: &str) -> Option<&'c str> {
    let (program, made) = match (command.program(), &command.words[..]) {
        ("ln", [.., program, made]) => (program, made),
        ("update-alternatives", [_, _install, made, _name, program, ..]) => (program, made),
        _ => return None,
    };
    (path::clean(&path::join(&command.folder, made)) == link).then(|| path::name(program))
}
