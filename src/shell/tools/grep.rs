//! `grep`.

use super::{Modelled, ToolRun, Unmodelled, lines, unlines};
use crate::shell::posix_regex::{self, Syntax};

impl ToolRun<'_, '_> {
    pub(super) fn grep(&mut self) -> Modelled {
        let options = self.options("EFGcihoqsvwxe:m:")?;
        let mut files = &options.operands[..];
        let mut patterns: Vec<&str> = options.values('e').collect();
        if let ([first, rest @ ..], []) = (files, &patterns[..]) {
            patterns.push(first.require()?);
            files = rest;
        }
        let syntax = match self.name {
            _ if options.has('F') => Syntax::Fixed,
            _ if options.has('E') => Syntax::Extended,
            "fgrep" => Syntax::Fixed,
            "egrep" => Syntax::Extended,
            _ => Syntax::Basic,
        };
        let alternatives = patterns.iter().flat_map(|pattern| pattern.split('\n'));
        let translated: Option<Vec<String>> = alternatives
            .map(|one| posix_regex::translate(one, syntax))
            .collect();
        let mut pattern = format!("(?:{})", translated.ok_or(Unmodelled::Usage)?.join("|"));
        if options.has('x') {
            pattern = format!("^{pattern}$");
        } else if options.has('w') {
            pattern = format!(r"\b{{start-half}}{pattern}\b{{end-half}}");
        }
        if options.has('i') {
            pattern.insert_str(0, "(?i)");
        }
        self.interpreter.spend(4096)?;
        let regex = posix_regex::compile(&pattern).ok_or(Unmodelled::Usage)?;
        if patterns.is_empty() || (files.len() > 1 && !options.has_any("qh")) {
            return Err(Unmodelled::Usage);
        }

        let Some(input) = self.contents(files)? else {
            return Ok(2);
        };
        let input = self.interpreter.spelled(&input)?;
        let most = options
            .value('m')
            .and_then(|most| most.parse().ok())
            .unwrap_or(usize::MAX);
        let selected: Vec<&str> = lines(&input)
            .filter(|line| regex.is_match(line) != options.has('v'))
            .take(most)
            .collect();
        let output = if options.has('q') {
            String::new()
        } else if options.has('c') {
            format!("{}\n", selected.len())
        } else if options.has('o') {
            let found = selected.iter().flat_map(|line| regex.find_iter(line));
            unlines(
                found
                    .map(|found| found.as_str())
                    .filter(|found| !found.is_empty()),
            )
        } else {
            unlines(&selected)
        };
        self.shell.print(&self.interpreter.literal(&output));
        Ok(u8::from(selected.is_empty()))
    }
}
