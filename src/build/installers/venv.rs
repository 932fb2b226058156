//! `python -m venv` and `virtualenv`.

use super::Host;
use super::arguments::Arguments;
use crate::build::install::Action;
use crate::build::view::View;
use crate::package::Pythons;

pub fn actions(words: &[String], host: &Host, view: &View<'_, '_>) -> Vec<Action> {
    let arguments = Arguments::parse(words, "-p --python --prompt");
    let pythons = match arguments.value("-p --python") {
        Some(python) => Some(Pythons::named_in(python).unwrap_or(Pythons::ALL)),
        None => host.pythons,
    };
    let folders = arguments.operands.iter();
    folders
        .map(|folder| create(view.absolute(folder), pythons, &arguments))
        .collect()
}

pub fn create(prefix: String, pythons: Option<Pythons>, arguments: &Arguments) -> Action {
    if arguments.has("--system-site-packages") {
        Action::CreateShared { prefix }
    } else {
        Action::Create { prefix, pythons }
    }
}
