//! Shell scripts as flat lists of simple commands. Nothing is run, so a command in a branch carries its tests.

mod guard;
mod scope;

use brush_parser::ast::{self, AndOr, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList};
use brush_parser::{Parser, ParserOptions};

pub use scope::{Scope, UNKNOWN};

use self::guard::Guard;
use crate::base::{path, regex};

/// The parser recurses and backtracks, so text nested deeper than real scripts are is split into words instead.
const MAX_NESTING: usize = 12;
const MAX_GUARDS: usize = 32;

#[derive(Debug, Default)]
pub struct Command {
    /// `NAME=value` words before the program, unexpanded.
    assignments: Vec<String>,
    words: Vec<String>,
    guards: Vec<Guard>,
}

impl Command {
    /// It runs only if some test comes out one way.
    pub fn is_conditional(&self) -> bool {
        !self.guards.is_empty()
    }

    /// Whether it runs with these variables; `None` if that is unknown.
    pub fn runs(&self, scope: &Scope) -> Option<bool> {
        let outcomes: Vec<Option<bool>> = self.guards.iter().map(|guard| guard.holds(scope)).collect();
        let is_decided = !outcomes.contains(&None) && outcomes.len() < MAX_GUARDS;
        if outcomes.contains(&Some(false)) { Some(false) } else { is_decided.then_some(true) }
    }
}

pub fn is_shell(program: &str) -> bool {
    matches!(path::name(program), "sh" | "bash" | "dash" | "ash" | "zsh")
}

/// The script of `bash -lc SCRIPT`.
pub fn inline_script(words: &[String]) -> Option<&str> {
    let flag = words.iter().position(|word| word.starts_with('-') && !word.starts_with("--") && word.contains('c'))?;
    let only_options = words[1.min(flag)..flag].iter().all(|word| word.starts_with(['-', '+']) || word == "pipefail");
    words.get(flag + 1).filter(|_| is_shell(&words[0]) && only_options).map(String::as_str)
}

fn is_tame(text: &str) -> bool {
    // Brackets and keywords are counted apart, since a `case` closes brackets that it never opened.
    let (mut brackets, mut blocks, mut subscripts) = (0usize, 0usize, 0usize);
    let tokens = regex!(
        r"(?:![ \t]+){8}|\$\[|\$\{[#!]?\w+\[|[(){}\]]|(?-u:\b)(?:if|while|until|do|case|coproc|fi|done|esac)(?-u:\b)"
    );
    tokens.find_iter(text).all(|token| {
        match token.as_str() {
            "(" | "{" => brackets += 1,
            ")" | "}" => brackets = brackets.saturating_sub(1),
            "]" => subscripts = subscripts.saturating_sub(1),
            "fi" | "esac" => blocks = blocks.saturating_sub(1),
            "done" => blocks = blocks.saturating_sub(2),
            other if other.starts_with('$') => subscripts += 1,
            other if other.starts_with('!') => return false,
            _ => blocks += 1,
        }
        brackets.max(blocks) <= MAX_NESTING && subscripts <= 1
    })
}

pub fn parse(script: &str) -> Vec<Command> {
    let code: String = script.lines().filter(|line| !line.trim_start().starts_with('#')).collect::<Vec<_>>().join("\n");
    let source = format!("{script}\n");
    let parsed = is_tame(&code)
        .then(|| Parser::new(source.as_bytes(), &ParserOptions::default()).parse_program().ok())
        .flatten();
    let Some(program) = parsed else { return split_plainly(&code) };
    let mut commands = Vec::new();
    program.complete_commands.iter().for_each(|list| flatten(list, &[], &mut commands));
    commands
}

fn split_plainly(script: &str) -> Vec<Command> {
    let command = |text: &str| {
        let mut assignments: Vec<String> = text.split_whitespace().map(str::to_owned).collect();
        let words = assignments.split_off(assignments.iter().take_while(|word| word.contains('=')).count());
        Command { assignments, words, guards: vec![Guard::Unknown] }
    };
    script.replace("\\\n", " ").split(['\n', ';', '&', '|']).map(command).collect()
}

fn with(guards: &[Guard], more: impl IntoIterator<Item = Guard>) -> Vec<Guard> {
    guards.iter().cloned().chain(more).take(MAX_GUARDS).collect()
}

fn flatten(list: &CompoundList, guards: &[Guard], commands: &mut Vec<Command>) {
    for ast::CompoundListItem(chain, _) in &list.0 {
        // `a && b` is how scripts write a sequence, unless `a` is a test.
        let mut tests: Vec<Guard> = Vec::new();
        let rest = chain.additional.iter().map(|link| match link {
            AndOr::And(pipeline) => (pipeline, false),
            AndOr::Or(pipeline) => (pipeline, true),
        });
        for (pipeline, is_fallback) in [(&chain.first, false)].into_iter().chain(rest) {
            let own = match &tests[..] {
                _ if !is_fallback => with(guards, tests.clone()),
                [only] => with(guards, [only.clone().negated()]),
                _ => with(guards, [Guard::Unknown]),
            };
            pipeline.seq.iter().for_each(|command| add(command, &own, commands));
            if is_fallback {
                tests.clear();
            } else if pipeline.seq.last().is_some_and(is_test) {
                tests = with(&tests, [Guard::of(pipeline)]);
            }
        }
    }
}

fn is_test(command: &ast::Command) -> bool {
    match command {
        ast::Command::Simple(simple) => simple
            .word_or_name
            .as_ref()
            .is_some_and(|name| matches!(&*name.value, "[" | "test" | "command" | "which" | "type" | "grep")),
        other => matches!(other, ast::Command::ExtendedTest(..)),
    }
}

fn add(command: &ast::Command, guards: &[Guard], commands: &mut Vec<Command>) {
    fn words(items: &[Item]) -> impl Iterator<Item = String> {
        items.iter().filter_map(|item| match item {
            Item::Word(word) | Item::AssignmentWord(_, word) => Some(word.value.clone()),
            Item::IoRedirect(_) | Item::ProcessSubstitution(..) => None,
        })
    }
    match command {
        ast::Command::Simple(simple) => {
            let (name, arguments) = (
                simple.word_or_name.iter().map(|name| name.value.clone()),
                simple.suffix.iter().flat_map(|it| words(&it.0)),
            );
            let assignments = simple.prefix.iter().flat_map(|prefix| words(&prefix.0)).collect();
            commands.push(Command { assignments, words: name.chain(arguments).collect(), guards: guards.into() });
        }
        ast::Command::Compound(compound, _) => add_compound(compound, guards, commands),
        ast::Command::Function(function) => add_compound(&function.body.0, &[Guard::Unknown], commands),
        ast::Command::ExtendedTest(..) => {}
    }
}

fn add_compound(compound: &CompoundCommand, guards: &[Guard], commands: &mut Vec<Command>) {
    let maybe = with(guards, [Guard::Unknown]);
    // Each branch runs if its own test holds and no earlier one did.
    let mut branches = |all: Vec<(Option<Guard>, Option<&CompoundList>, Option<&CompoundList>)>| {
        let mut passed = guards.to_vec();
        for (test, condition, body) in all {
            condition.iter().for_each(|list| flatten(list, &maybe, commands));
            body.iter().for_each(|list| flatten(list, &with(&passed, test.clone()), commands));
            passed = with(&passed, test.map(Guard::negated));
        }
    };
    match compound {
        CompoundCommand::BraceGroup(ast::BraceGroupCommand { list, .. })
        | CompoundCommand::Subshell(ast::SubshellCommand { list, .. }) => {
            flatten(list, guards, commands);
        }
        CompoundCommand::IfClause(clause) => {
            let elses = clause.elses.iter().flatten().map(|other| (other.condition.as_ref(), &other.body));
            let all = [(Some(&clause.condition), &clause.then)].into_iter().chain(elses);
            branches(all.map(|(condition, body)| (condition.map(Guard::of_list), condition, Some(body))).collect());
        }
        CompoundCommand::CaseClause(clause) => {
            let test = |case: &ast::CaseItem| {
                let patterns = case.patterns.iter().map(|pattern| pattern.value.clone()).collect();
                Guard::Word { word: clause.value.value.clone(), patterns, matches: true }
            };
            branches(clause.cases.iter().map(|case| (Some(test(case)), None, case.cmd.as_ref())).collect());
        }
        CompoundCommand::ForClause(clause) => {
            commands.push(Command {
                assignments: vec![format!("{}={UNKNOWN}", clause.variable_name)],
                ..Command::default()
            });
            flatten(&clause.body.list, &maybe, commands);
        }
        CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
            [&clause.0, &clause.1.list].into_iter().for_each(|list| flatten(list, &maybe, commands));
        }
        CompoundCommand::ArithmeticForClause(clause) => flatten(&clause.body.list, &maybe, commands),
        CompoundCommand::Arithmetic(_) | CompoundCommand::Coprocess(_) => {}
    }
}
