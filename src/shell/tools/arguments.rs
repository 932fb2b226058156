//! A tool's options and operands, read as GNU's tools read them.

use super::{Modelled, Unmodelled};
use crate::shell::Text;

/// Long options that mean the same to every tool that has them.
const LONG: [(&str, char); 10] = [
    ("--append", 'a'),
    ("--canonicalize", 'f'),
    ("--force", 'f'),
    ("--invert-match", 'v'),
    ("--parents", 'p'),
    ("--quiet", 'q'),
    ("--recursive", 'r'),
    ("--symbolic", 's'),
    ("--user", 'u'),
    ("--version-sort", 'V'),
];

#[derive(Default)]
pub struct ToolArguments {
    /// Each letter with its value, which is empty if it takes none.
    options: Vec<(char, String)>,
    pub operands: Vec<Text>,
}

impl ToolArguments {
    pub(super) fn parse(arguments: &[Text], letters: &str) -> Modelled<Self> {
        if let Some(cause) = arguments.iter().find_map(Text::splitting) {
            return Err(cause.clone().into());
        }
        let mut parsed = Self::default();
        let mut arguments = arguments.iter();
        while let Some(word) = arguments.next() {
            let option = word.known().unwrap_or_default();
            if option == "--" {
                parsed.operands.extend(arguments.by_ref().cloned());
            } else if let Some((_, letter)) = LONG
                .iter()
                .find(|(long, letter)| *long == option && letters.contains(*letter))
            {
                parsed.options.push((*letter, String::new()));
            } else if option.len() > 1 && option.starts_with('-') {
                parsed.add_group(&option[1..], letters, &mut arguments)?;
            } else {
                parsed.operands.push(word.clone());
            }
        }
        Ok(parsed)
    }

    /// Adds the options of a word such as `-sd:`.
    fn add_group<'t>(
        &mut self,
        group: &str,
        letters: &str,
        later: &mut impl Iterator<Item = &'t Text>,
    ) -> Modelled<()> {
        // `head -5` is `head -n 5`.
        if letters.contains("n:") && group.bytes().all(|b| b.is_ascii_digit()) {
            self.options.push(('n', group.into()));
            return Ok(());
        }
        for (at, letter) in group.char_indices() {
            if letter == ':' || !letters.contains(letter) {
                return Err(Unmodelled::Usage);
            }
            if !letters.contains(&format!("{letter}:")) {
                self.options.push((letter, String::new()));
                continue;
            }
            let value = match &group[at + 1..] {
                "" => later.next().ok_or(Unmodelled::Usage)?.require()?,
                attached => attached,
            };
            self.options.push((letter, value.into()));
            break;
        }
        Ok(())
    }

    pub fn has(&self, letter: char) -> bool {
        self.value(letter).is_some()
    }

    pub fn has_any(&self, letters: &str) -> bool {
        letters.chars().any(|letter| self.has(letter))
    }

    pub fn value(&self, letter: char) -> Option<&str> {
        self.values(letter).last()
    }

    pub fn values(&self, letter: char) -> impl Iterator<Item = &str> {
        self.options
            .iter()
            .filter(move |(own, _)| *own == letter)
            .map(|(_, value)| value.as_str())
    }
}
