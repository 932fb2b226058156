//! A launcher's command line.

use crate::base::regex;
use crate::data::{Launcher, LauncherOption, LauncherStyle};
use crate::shell::{Shell, Text};

/// A launcher's command line, understood.
#[derive(Default)]
pub struct LauncherLine {
    /// Each option with its value, which is empty if it takes none.
    pub options: Vec<(LauncherOption, Text)>,
    pub assignments: Vec<(String, Text)>,
    pub operands: Vec<Text>,
    pub command: Vec<Text>,
    /// The last word before the command is an option that the data does not list, so it may take a value.
    pub ends_with_unlisted: bool,
}

impl LauncherLine {
    pub fn read(launcher: &Launcher, arguments: &[Text]) -> Self {
        let mut line = Self::default();
        let mut rest = arguments;
        let mut takes_options = true;
        while let [word, after @ ..] = rest {
            let assignment = word
                .split_once('=')
                .filter(|(name, _)| regex!(r"^\w+$").is_match(name));
            let needs_operand = line.operands.len() < launcher.operands
                && line.value(LauncherOption::User).is_none();
            if takes_options && word.is("--") {
                takes_options = false;
                line.ends_with_unlisted = false;
            } else if takes_options && word.known_start().starts_with('-') {
                rest = line.add_options(launcher, word, after);
                continue;
            } else if let Some((name, value)) = assignment {
                line.assignments.push((name.into(), value));
            } else if needs_operand {
                line.operands.push(word.clone());
                line.ends_with_unlisted = false;
            } else {
                break;
            }
            rest = after;
        }
        line.command = rest.to_vec();
        line
    }

    /// Adds `--user=x`, `-u x` or `-Eux`, and gives the words after those that it takes.
    fn add_options<'w>(
        &mut self,
        launcher: &Launcher,
        word: &Text,
        after: &'w [Text],
    ) -> &'w [Text] {
        let start = word.known_start();
        self.ends_with_unlisted = false;
        if let Some(meaning) = word.known().and_then(|whole| launcher.option(whole)) {
            return self.add(meaning, after);
        }
        if start.starts_with("--") || launcher.whole_options {
            match word.split_once('=') {
                Some((name, value)) => self
                    .options
                    .extend(launcher.option(name).map(|meaning| (meaning, value))),
                None => self.ends_with_unlisted = true,
            }
            return after;
        }
        for (at, letter) in start.char_indices().skip(1) {
            let attached = word.skip(at + letter.len_utf8());
            match launcher.option(&format!("-{letter}")) {
                Some(meaning) if attached.is("") => return self.add(meaning, after),
                Some(meaning) if meaning.values() == 0 => {
                    self.options.push((meaning, Text::default()))
                }
                Some(meaning) => {
                    self.options.push((meaning, attached));
                    return after;
                }
                None => self.ends_with_unlisted = attached.is(""),
            }
        }
        after
    }

    fn add<'w>(&mut self, meaning: LauncherOption, after: &'w [Text]) -> &'w [Text] {
        let (values, rest) = after.split_at(meaning.values().min(after.len()));
        self.options.push((
            meaning,
            values.first().cloned().unwrap_or_default().unsplit(),
        ));
        rest
    }

    pub fn values(&self, meaning: LauncherOption) -> impl Iterator<Item = &Text> {
        self.options
            .iter()
            .filter(move |(own, _)| *own == meaning)
            .map(|(_, value)| value)
    }

    pub fn value(&self, meaning: LauncherOption) -> Option<&Text> {
        self.values(meaning).last()
    }

    pub fn has(&self, meaning: LauncherOption) -> bool {
        self.value(meaning).is_some()
    }

    /// The user that the command runs as, if the launcher changes that.
    pub fn user(&self, launcher: &Launcher) -> Option<Text> {
        let operand = self.operands.last().filter(|_| launcher.sets_user);
        let named = self.value(LauncherOption::User).or(operand).cloned();
        named.or(launcher.default_user.as_deref().map(Text::from))
    }

    /// Whether it is told to leave the whole environment as it is.
    pub fn keeps_environment(&self) -> bool {
        self.values(LauncherOption::Keep).any(|names| names.is(""))
    }

    /// Of those that change the user, only `setpriv` leaves HOME alone unless it is told otherwise.
    pub fn sets_home(&self, launcher: &Launcher) -> bool {
        (launcher.sets_user || launcher.default_user.is_some()) && !self.keeps_environment()
    }

    /// The command, inside the shell that the launcher starts for it, if it starts one.
    pub fn full_command(&self, style: LauncherStyle, shell: &str) -> Vec<Text> {
        let mut words = vec![Text::from(shell)];
        if self.has(LauncherOption::Login) {
            words.push("-l".into());
        }
        if let Some(script) = self.value(LauncherOption::Script) {
            words.extend(["-c".into(), script.clone()]);
        } else if style == LauncherStyle::Su && !self.has(LauncherOption::User) {
            // The words after the user are the shell's own arguments.
        } else if !self.has(LauncherOption::Login) && !self.has(LauncherOption::Shell) {
            let split = self
                .values(LauncherOption::Split)
                .flat_map(|words| words.split(' '));
            words = split.filter(|word| !word.is("")).collect();
        } else if !self.command.is_empty() {
            words.extend(["-c".into(), r#"exec "$@""#.into(), shell.into()]);
        }
        words.extend_from_slice(&self.command);
        words
    }

    /// Sets and removes the variables that the line names.
    pub fn set_variables(&self, process: &mut Shell) {
        for name in self.values(LauncherOption::Unset) {
            process.variables.unset(name.known_start());
        }
        for word in self.values(LauncherOption::Export) {
            if let Some((name, value)) = word.split_once('=') {
                process.variables.export(name, value);
            }
        }
        for (name, value) in &self.assignments {
            process.variables.export(name, value.clone());
        }
    }
}
