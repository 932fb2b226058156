//! pip, pip-tools and `setup.py`.

use itertools::Itertools;

use super::arguments::Arguments;
use super::{ToolPython, wheels};
use crate::base::path;
use crate::base::shorten;
use crate::install::UNKNOWN;
use crate::install::action::{Action, Destination, Effect, Install, Obstacle, PipCall};
use crate::install::compilers;
use crate::install::formats::pyproject::Project;
use crate::install::formats::requirements::{ListReader, ListRole, Lister};
use crate::install::formats::{ProjectParts, setup};
use crate::install::installers::pip_settings;
use crate::install::request::Request;
use crate::install::view::View;
use crate::package::Pythons;
use crate::scan::Manager;

pub fn actions(words: &[String], python: &ToolPython, view: &mut View<'_, '_>) -> Vec<Action> {
    let arguments = pip_settings::parse(words, view);
    match arguments.operand(0) {
        "install" if !arguments.has("--dry-run") => {
            into_place(listed(&arguments, view), &arguments, python, view)
        }
        "uninstall" => into_place(
            Install {
                effect: Effect::Remove,
                ..listed(&arguments, view)
            },
            &arguments,
            python,
            view,
        ),
        "wheel" | "download" => {
            let install = listed(&arguments, view);
            wheels::of_requests(
                install,
                arguments.value("-w --wheel-dir -d --dest").unwrap_or("."),
                view,
            )
        }
        "config" if arguments.operand(1) == "set" => {
            pip_settings::set_config(&arguments, view);
            Vec::new()
        }
        _ => Vec::new(),
    }
}

/// OpenMMLab's `mim install` hands its arguments to pip, with a page of links to its own wheels.
pub fn of_mim(
    words: &[String],
    python: &ToolPython,
    view: &mut View<'_, '_>,
) -> Option<Vec<Action>> {
    words.first().filter(|command| *command == "install")?;
    let links = [
        "--find-links".into(),
        "https://download.openmmlab.com/mmcv/dist".into(),
    ];
    Some(actions(&[words, &links].concat(), python, view))
}

/// `pip-sync`.
pub fn sync(words: &[String], python: &ToolPython, view: &mut View<'_, '_>) -> Vec<Action> {
    let arguments = pip_settings::parse(words, view);
    let install = Install {
        effect: Effect::Sync,
        ..of_lists(&arguments, "requirements.txt", view)
    };
    into_place(install, &arguments, python, view)
}

/// `pip-compile`.
pub fn compile(words: &[String], view: &mut View<'_, '_>) -> Vec<Action> {
    let arguments = pip_settings::parse(words, view);
    let install = of_lists(&arguments, "requirements.in", view);
    let beside = arguments
        .operand(0)
        .strip_suffix(".in")
        .map(|stem| format!("{stem}.txt"));
    let output = arguments.value("-o --output-file").or(beside.as_deref());
    export(&install, output.or(Some("requirements.txt")), view);
    Vec::new()
}

pub fn of_setup(
    script: &str,
    words: &[String],
    python: &ToolPython,
    view: &mut View<'_, '_>,
) -> Vec<Action> {
    let folder = path::parent(&view.absolute(script)).to_owned();
    let has = |command: &str| words.iter().any(|word| word == command);
    if has("bdist_wheel") {
        return wheels::of_project(&folder, &path::join(&folder, "dist"), view);
    }
    let mut install = Install {
        place: python.place.clone(),
        pythons: python.pythons,
        ..Install::new(Manager::Pip)
    };
    install.without_dependencies = !has("install") && !has("develop");
    if install.without_dependencies && !has("build") && !has("build_ext") {
        return Vec::new();
    }
    let mut lister = Lister::new(install, ListReader::Pip, view);
    lister.add_project(&folder, &ProjectParts::default(), Pythons::ALL);
    vec![lister.install.into()]
}

fn of_lists(arguments: &Arguments, default: &str, view: &View<'_, '_>) -> Install {
    let mut lister = Lister::new(
        pip_settings::install(arguments, view),
        ListReader::Pip,
        view,
    );
    lister.selection.extras = arguments.names("--extra");
    if arguments.operands.is_empty() {
        lister.read(default, ListRole::Requirements);
    }
    for file in &arguments.operands {
        lister.read(file, ListRole::Requirements);
    }
    lister.install
}

fn listed(arguments: &Arguments, view: &View<'_, '_>) -> Install {
    let mut lister = Lister::new(
        pip_settings::install(arguments, view),
        ListReader::Pip,
        view,
    );
    add_operands(arguments, 1, &mut lister);
    let mut install = lister.install;

    let mut call = PipCall {
        options: arguments.written(),
        isolates_builds: pip_settings::isolates_builds(arguments, view),
        may_have_wheels: arguments.has("-f --find-links")
            || !view.memory().wheels.borrow().is_empty(),
        ..PipCall::default()
    };
    for place in &install.projects {
        match Project::read(place, view) {
            Ok(Some(project)) if setup::lacks_torch(&project, view) => {
                call.importing_torch.push(place.clone())
            }
            Ok(None) => call.unseen_projects.push(place.clone()),
            _ => {}
        }
    }
    install.pip = Some(call);
    install
}

/// Takes the packages that `pip install` and `uv pip install` are given, from this operand on.
pub fn add_operands(arguments: &Arguments, first: usize, lister: &mut Lister<'_, '_, '_>) {
    for file in arguments.values("-r --requirement --requirements") {
        lister.read(file, ListRole::Requirements);
    }
    for operand in arguments.values("-e --editable") {
        lister.add_editable(operand);
    }
    for group in arguments.values("--group") {
        let (file, name) = group.rsplit_once(':').unwrap_or(("pyproject.toml", group));
        let selection = ProjectParts {
            groups: vec![name.into()],
            only_groups: true,
            ..ProjectParts::default()
        };
        lister.add_project(
            path::parent(&lister.view().absolute(file)),
            &selection,
            Pythons::ALL,
        );
    }
    // `name @ URL` may be three words, and `torch == 2.5` is too where a list is split into words.
    let operands = arguments
        .operands_from(first)
        .join("\n")
        .replace("\n@\n", " @ ")
        .replace("\n==\n", "==");
    for operand in operands.lines() {
        // `name==$VERSION`, where nothing in sight sets the variable.
        if let Some(name) = operand.strip_suffix("==") {
            let obstacle = Obstacle {
                unless: Some("a build argument gives one".into()),
                ..Obstacle::new(
                    format!("{operand} names no version"),
                    "give the variable a value in this stage",
                )
            };
            lister.install.refusal = Some((name.into(), obstacle));
        }
        if !lister.add_operand(operand, None, ListRole::Requirements) {
            lister
                .install
                .not_understood(&shorten(&operand.replace(UNKNOWN, "..."), 80));
        }
    }
    // The projects are then held to that release, and not to the environment's.
    if arguments.has("--python-version") {
        lister.install.project_pythons.clear();
    }
    let view = lister.view();
    lister.install.cmake = compilers::told_to_cmake(
        arguments.values("-C --config-settings --config-setting"),
        view,
    );
    wheels::follow_links(&mut lister.install, view);
}

/// Aims an install at the environment or folder that the options name.
pub fn into_place(
    mut install: Install,
    arguments: &Arguments,
    python: &ToolPython,
    view: &View<'_, '_>,
) -> Vec<Action> {
    let named = arguments
        .value("--python")
        .filter(|python| python.contains("bin/"));
    let python = named.map_or(python.clone(), |program| ToolPython::of(program, view));
    install.place = python.place;
    install.pythons = python.pythons;
    let Some(folder) = arguments.value("-t --target --prefix --root") else {
        return vec![install.into()];
    };
    let prefix = view.absolute(folder);
    install.place = Destination::At(prefix.clone());
    vec![
        Action::Create {
            prefix,
            pythons: install.pythons,
        },
        install.into(),
    ]
}

/// Writes requests as a requirements file, or prints them. If any is not known, neither is the text.
pub fn export(install: &Install, output: Option<&str>, view: &mut View<'_, '_>) {
    let output = output.filter(|file| *file != "-");
    if !install.gaps.is_empty() {
        if let Some(file) = output {
            view.forget(file);
        }
        return;
    }
    let mut lines = Vec::new();
    lines.extend(
        install
            .indexes
            .main
            .iter()
            .map(|index| format!("--index-url {index}")),
    );
    lines.extend(
        install
            .indexes
            .extra
            .iter()
            .map(|index| format!("--extra-index-url {index}")),
    );
    for request in &install.requests {
        let line = request.as_line() + &python_marker(request);
        if let Some(first) = &request.line {
            view.memory()
                .first_lines
                .borrow_mut()
                .insert(line.clone(), first.clone());
        }
        lines.push(line);
    }
    let text = lines.join("\n") + "\n";
    if let Some(file) = output {
        view.write(file, &text);
    }
    view.output = Some(text);
}

fn python_marker(request: &Request) -> String {
    if request.pythons == Pythons::ALL {
        return String::new();
    }
    let tests = request
        .pythons
        .minors()
        .map(|minor| format!("python_version == '3.{minor}'"));
    format!(" ; {}", tests.format(" or "))
}
