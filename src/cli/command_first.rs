//! Lets flags come before a command, as in `imagelint -q inspect IMAGE`.
//!
//! Linting has no command word, so the parser would take any word after a flag for the name of an image.

use std::ffi::OsString;

use clap::{Arg, Command};

/// Moves the command's words to the front, just after the program's name.
pub fn reorder(mut arguments: Vec<OsString>, root: &Command) -> Vec<OsString> {
    let mut command = root;
    let mut front = 1;
    while let Some(place) = first_operand(&arguments, front, root) {
        let Some(named) = command.find_subcommand(&arguments[place]) else {
            break;
        };
        arguments[front..=place].rotate_right(1);
        command = named;
        front += 1;
    }
    arguments
}

/// The place of the first word from `start` on that is neither a flag nor a flag's value.
fn first_operand(arguments: &[OsString], start: usize, root: &Command) -> Option<usize> {
    let mut place = start;
    loop {
        let word = arguments.get(place)?.to_str()?;
        if word == "--" {
            return None;
        }
        if word == "-" || !word.starts_with('-') {
            return Some(place);
        }
        place += if is_followed_by_value(word, root) {
            2
        } else {
            1
        };
    }
}

/// The flags of a command and of all those below it.
fn all_flags(command: &Command) -> Vec<&Arg> {
    command
        .get_arguments()
        .chain(command.get_subcommands().flat_map(all_flags))
        .collect()
}

fn is_followed_by_value(flag: &str, root: &Command) -> bool {
    let mut with_values = all_flags(root);
    with_values.retain(|known| known.get_action().takes_values());
    if let Some(long) = flag.strip_prefix("--") {
        return with_values
            .iter()
            .any(|known| known.get_long() == Some(long));
    }
    // In `-qj4`, the first letter that takes a value has the rest of the word for it.
    let takes_value = |letter: char| {
        with_values
            .iter()
            .any(|known| known.get_short() == Some(letter))
    };
    flag.find(takes_value) == Some(flag.len() - 1)
}
