//! Seeded sets of packages, each with one mutation, imported by the real Python and by the model.

use fastrand::Rng;

use super::Project;
use crate::support::*;

const PACKAGES: usize = 6;
const PROJECTS: u64 = 60;

/// A way to use a package, of those that real code has.
fn usage(package: usize, random: &mut Rng) -> String {
    let name = format!("p{package}");
    let plain = match random.u8(..6) {
        0 => format!("import {name}"),
        1 => format!("from {name} import f{package}"),
        2 => format!("import {name}.core as c; c.f{package}"),
        3 => format!("from {name}.core import *"),
        4 => format!("from {name} import core"),
        _ => format!("import {name}; x = {name}.f{package}"),
    };
    match random.u8(..12) {
        0 => format!("try:\n    {plain}\nexcept Exception:\n    pass\n"),
        1 => format!("if os.environ.get('UNSET'):\n    {plain}\n"),
        2 => format!("if sys.version_info >= (3, 6):\n    {plain}\n"),
        3 => format!("if sys.platform.startswith('win'):\n    {plain}\n"),
        4 => format!(
            "try:\n    {plain}\nexcept ImportError as error:\n    raise RuntimeError() from error\n"
        ),
        _ => plain + "\n",
    }
}

/// A module that uses some of the packages from `first` on.
fn module(first: usize, random: &mut Rng) -> String {
    let mut text = "import os, sys\n".to_owned();
    for package in first..PACKAGES {
        if random.u8(..5) < 2 {
            text += &usage(package, random);
        }
    }
    text
}

fn mutated_project(random: &mut Rng) -> Project {
    let mut project = Project::default();
    let files = &mut project.0;
    files.insert("app/main.py".into(), module(0, random) + "import p0\n");
    for package in 0..PACKAGES {
        let offer = if random.bool() {
            "*".into()
        } else {
            format!("f{package}")
        };
        let init = format!("from .core import {offer}\n{}", module(package + 1, random));
        let core = format!("{}def f{package}(): pass\n", module(package + 1, random));
        files.insert(format!("site/p{package}/__init__.py"), init);
        files.insert(format!("site/p{package}/core.py"), core);
    }
    let victim = random.usize(1..PACKAGES);
    let folder = format!("site/p{victim}/");
    match random.u8(..3) {
        0 => files.retain(|path, _| !path.starts_with(&folder)),
        1 => drop(files.remove(&format!("{folder}core.py"))),
        // A release in which the function has another name.
        _ => {
            for (_, text) in files
                .iter_mut()
                .filter(|(path, _)| path.starts_with(&folder))
            {
                *text = text.replace(&format!("f{victim}"), "renamed");
            }
        }
    }
    project
}

#[test]
fn no_predicted_failure_is_false_and_nearly_every_real_one_is_predicted() {
    if !has("python3") {
        return;
    }
    let mut failing = 0;
    let mut predicted = 0;
    for seed in 0..PROJECTS {
        let project = mutated_project(&mut Rng::with_seed(seed));
        let real = project.real_failure();
        let prediction = project.predicted_failure();
        assert!(
            prediction.is_none() || real.is_some(),
            "seed {seed}: {prediction:?} in {:#?}",
            project.0
        );
        failing += usize::from(real.is_some());
        predicted += usize::from(prediction.is_some());
    }
    assert!(
        failing > 20 && failing < PROJECTS as usize,
        "{failing} really fail"
    );
    assert!(
        predicted * 10 >= failing * 9,
        "{predicted} of {failing} were predicted"
    );
}
