//! `if`, `case`, groups and subshells.

use brush_parser::ast::{self, CaseItemPostAction, CompoundCommand};

use super::list::Branches;
use crate::shell::expand::Expanded;
use crate::shell::{Cause, Dialect, Flow, Interpreter, Job, Shell, Status, Text};

impl Interpreter<'_> {
    pub(super) fn command(&mut self, command: &ast::Command, shell: Shell) -> Vec<Shell> {
        self.note_line(command);
        self.has_substituted_process = false;
        let stopped_before = self.stopped.len();
        let mut shells = self.step(shell, |this, shell| this.dispatch(command, shell));
        shells.extend(self.stopped.drain(stopped_before..));
        shells
    }

    fn note_line(&mut self, command: &ast::Command) {
        let span = match command {
            ast::Command::Simple(simple) => first_word(simple).and_then(|word| word.loc.as_ref()),
            ast::Command::ExtendedTest(test, _) => Some(&test.loc),
            ast::Command::Compound(CompoundCommand::CaseClause(clause), _) => Some(&clause.loc),
            ast::Command::Compound(CompoundCommand::ForClause(clause), _) => Some(&clause.loc),
            ast::Command::Compound(CompoundCommand::Arithmetic(command), _) => Some(&command.loc),
            _ => None,
        };
        if let (Some(span), Some(lines_before)) = (span, self.position.lines_before) {
            self.position.line = lines_before + span.start.line;
        }
    }

    fn dispatch(&mut self, command: &ast::Command, mut shell: Shell) -> Vec<Shell> {
        match command {
            ast::Command::Simple(simple) => self.simple_command(simple, shell),
            ast::Command::Compound(compound, redirects) => {
                self.redirected_compound(compound, redirects, shell)
            }
            ast::Command::Function(definition) => vec![self.define(definition, shell)],
            ast::Command::ExtendedTest(test, _) => match self.extended_test(&test.expr, &mut shell)
            {
                Ok(holds) => vec![shell.with_status(holds.into())],
                Err(stop) => vec![stop.apply(shell)],
            },
        }
    }

    pub(super) fn redirected_compound(
        &mut self,
        compound: &CompoundCommand,
        redirects: &Option<ast::RedirectList>,
        shell: Shell,
    ) -> Vec<Shell> {
        let redirects: Vec<_> = redirects.iter().flat_map(|list| &list.0).collect();
        self.redirected(&redirects, shell, |this, shell| {
            this.compound(compound, shell)
        })
    }

    fn compound(&mut self, compound: &CompoundCommand, shell: Shell) -> Vec<Shell> {
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(&group.list, vec![shell]),
            CompoundCommand::Subshell(subshell) => self.subshell(&subshell.list, &shell),
            CompoundCommand::IfClause(clause) => self.if_clause(clause, shell),
            CompoundCommand::CaseClause(clause) => self.case_clause(clause, shell),
            CompoundCommand::ForClause(clause) => self.for_loop(clause, shell),
            CompoundCommand::ArithmeticForClause(clause) => self.counting_loop(clause, shell),
            CompoundCommand::WhileClause(clause) => self.while_loop(clause, shell),
            CompoundCommand::UntilClause(clause) => self.until_loop(clause, shell),
            CompoundCommand::Arithmetic(command) => {
                vec![self.arithmetic_command(&command.expr.value, shell)]
            }
            CompoundCommand::Coprocess(_) => {
                vec![shell.unknown_result(self.cause("starts a coprocess"))]
            }
        }
    }

    fn subshell(&mut self, list: &ast::CompoundList, shell: &Shell) -> Vec<Shell> {
        let outer_loops = self.loops;
        if shell.dialect != Dialect::Dash {
            self.loops = 0;
        }
        let children = self.list(list, vec![shell.subshell(Job::Foreground)]);
        self.loops = outer_loops;
        children
            .into_iter()
            .map(|child| shell.after(child))
            .collect()
    }

    pub fn arithmetic_command(&mut self, expression: &str, mut shell: Shell) -> Shell {
        match self.arithmetic(expression, &mut shell) {
            Ok(number) => shell.with_status(number.map(|number| number != 0).into()),
            Err(stop) => stop.apply(shell),
        }
    }

    fn if_clause(&mut self, clause: &ast::IfClauseCommand, shell: Shell) -> Vec<Shell> {
        let others = clause
            .elses
            .iter()
            .flatten()
            .map(|other| (other.condition.as_ref(), &other.body));
        let mut done = Vec::new();
        let mut undecided = vec![shell];
        for (condition, body) in [(Some(&clause.condition), &clause.then)]
            .into_iter()
            .chain(others)
        {
            let Some(condition) = condition else {
                done.extend(self.list(body, undecided));
                return done;
            };
            let branches = Branches::of(self.tested(|this| this.list(condition, undecided)));
            done.extend(branches.gone);
            done.extend(self.list(body, branches.passed));
            done = self.settle(done);
            undecided = branches.failed;
        }
        done.extend(undecided.into_iter().map(|shell| shell.with_code(0)));
        done
    }

    fn case_clause(&mut self, clause: &ast::CaseClauseCommand, mut shell: Shell) -> Vec<Shell> {
        let subject = match self.expand_to_text(&clause.value.value, &mut shell) {
            Ok(subject) => subject,
            Err(stop) => return vec![stop.apply(shell)],
        };
        let mut done = Vec::new();
        let mut unmatched = vec![shell];
        let mut falling = Vec::new();
        for item in &clause.cases {
            let mut matched = std::mem::take(&mut falling);
            for mut shell in std::mem::take(&mut unmatched) {
                match self.case_matches(item, &subject, &mut shell) {
                    Ok(Ok(true)) => matched.push(shell),
                    Ok(Ok(false)) => unmatched.push(shell),
                    Ok(Err(test)) => {
                        matched.push(shell.clone().decided(&test, true));
                        unmatched.push(shell.decided(&test, false));
                    }
                    Err(stop) => done.push(stop.apply(shell)),
                }
            }
            let ran = match &item.cmd {
                Some(body) => self.list(body, matched),
                None => matched
                    .into_iter()
                    .map(|shell| shell.with_code(0))
                    .collect(),
            };
            for shell in ran {
                match item.post_action {
                    _ if shell.flow != Flow::Next => done.push(shell),
                    CaseItemPostAction::ExitCase => done.push(shell),
                    CaseItemPostAction::UnconditionallyExecuteNextCaseItem => falling.push(shell),
                    CaseItemPostAction::ContinueEvaluatingCases => unmatched.push(shell),
                }
            }
            done = self.settle(done);
            unmatched = self.settle(unmatched);
        }
        done.extend(falling);
        done.extend(
            unmatched
                .into_iter()
                .map(|shell| shell.with_status(Status::Known(0))),
        );
        done
    }

    fn case_matches(
        &mut self,
        item: &ast::CaseItem,
        subject: &Text,
        shell: &mut Shell,
    ) -> Expanded<Result<bool, Cause>> {
        let mut matches = Ok(false);
        for pattern in &item.patterns {
            match self.matches_pattern(subject, &pattern.value, shell)? {
                Ok(true) => return Ok(Ok(true)),
                Ok(false) => {}
                Err(cause) => matches = Err(cause),
            }
        }
        Ok(matches)
    }
}

fn first_word(command: &ast::SimpleCommand) -> Option<&ast::Word> {
    match command.prefix.as_ref().and_then(|prefix| prefix.0.first()) {
        Some(ast::CommandPrefixOrSuffixItem::AssignmentWord(_, word)) => Some(word),
        _ => command.word_or_name.as_ref(),
    }
}
