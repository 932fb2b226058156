//! Loops. One whose end is unknown is run until nothing new can come of another turn.

use brush_parser::ast;

use super::list::Branches;
use crate::shell::merge::{agree_on_essentials, are_equal, go_on_alike, merge};
use crate::shell::{Cause, Flow, Interpreter, Shell, Status, Text};

/// The turns after which a loop's paths are merged with earlier ones, so that what keeps changing becomes unknown.
const EXACT_TURNS: usize = 500;
/// The same, for a loop in which a path may or may not go on.
const EXACT_UNSURE_TURNS: usize = 3;
/// The further turns after which paths are merged even though they differ in something that matters.
const GENTLE_TURNS: usize = 3;
/// The further turns after which a loop that still brings something new is given up.
const LAST_TURNS: usize = 24;

/// The paths after one turn.
#[derive(Default)]
struct Lap {
    again: Vec<Shell>,
    left: Vec<Shell>,
}

impl Lap {
    /// Sorts the paths that come out of a loop's body.
    fn add(&mut self, shells: Vec<Shell>) {
        for shell in shells {
            match shell.flow {
                Flow::Next | Flow::Continue(1) => self.again.push(shell.with_flow(Flow::Next)),
                Flow::Break(1) => self.left.push(shell.with_flow(Flow::Next)),
                Flow::Break(count) => self.left.push(shell.with_flow(Flow::Break(count - 1))),
                Flow::Continue(count) => self.left.push(shell.with_flow(Flow::Continue(count - 1))),
                _ => self.left.push(shell),
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Repeats {
    WhilePassing,
    UntilPassing,
}

impl Interpreter<'_> {
    fn body(&mut self, body: &ast::CompoundList, shells: Vec<Shell>) -> Vec<Shell> {
        self.loops += 1;
        let shells = self.list(body, shells);
        self.loops -= 1;
        shells
    }

    pub(super) fn for_loop(
        &mut self,
        clause: &ast::ForClauseCommand,
        mut shell: Shell,
    ) -> Vec<Shell> {
        let items = match &clause.values {
            Some(words) => {
                self.expand_words(words.iter().map(|word| word.value.as_str()), &mut shell)
            }
            None => Ok(shell.arguments.to_vec()),
        };
        let items = match items {
            Ok(items) => items,
            Err(stop) => return vec![stop.apply(shell)],
        };
        if items.iter().all(|item| item.splitting().is_some()) {
            shell.set_status(Status::Known(0));
        }
        let mut running = vec![shell];
        let mut left = Vec::new();
        for item in items {
            let lap = match item.splitting() {
                Some(cause) => self.unknown_turns(clause, cause, running),
                None => self.turn_with(clause, &item, running),
            };
            left.extend(lap.left);
            left = self.settle(left);
            running = self.settle(lap.again);
        }
        left.extend(running);
        left
    }

    fn turn_with(
        &mut self,
        clause: &ast::ForClauseCommand,
        item: &Text,
        mut shells: Vec<Shell>,
    ) -> Lap {
        for shell in &mut shells {
            shell.assign(&clause.variable_name, item.clone());
        }
        let mut lap = Lap::default();
        lap.add(self.body(&clause.body.list, shells));
        lap
    }

    /// Any number of turns with unknown items.
    fn unknown_turns(
        &mut self,
        clause: &ast::ForClauseCommand,
        cause: &Cause,
        shells: Vec<Shell>,
    ) -> Lap {
        let mut again = Vec::new();
        let item = Text::unknown(cause.clone());
        let mut laps = Laps {
            unsure_turns: EXACT_UNSURE_TURNS,
            ..Laps::default()
        };
        let mut running = laps.new_paths(self, shells);
        while !running.is_empty() {
            again.extend(
                running
                    .iter()
                    .map(|shell| shell.clone().decided(cause, false)),
            );
            again = self.settle(again);
            let entering = running
                .into_iter()
                .map(|shell| shell.decided(cause, true))
                .collect();
            let lap = self.turn_with(clause, &item, entering);
            running = laps.finish_turn(self, lap);
        }
        Lap {
            again,
            left: laps.left,
        }
    }

    pub(super) fn while_loop(
        &mut self,
        clause: &ast::WhileOrUntilClauseCommand,
        shell: Shell,
    ) -> Vec<Shell> {
        self.repeat(shell, |this, shell| {
            this.conditional_turn(clause, Repeats::WhilePassing, shell)
        })
    }

    pub(super) fn until_loop(
        &mut self,
        clause: &ast::WhileOrUntilClauseCommand,
        shell: Shell,
    ) -> Vec<Shell> {
        self.repeat(shell, |this, shell| {
            this.conditional_turn(clause, Repeats::UntilPassing, shell)
        })
    }

    fn conditional_turn(
        &mut self,
        clause: &ast::WhileOrUntilClauseCommand,
        repeats: Repeats,
        shell: Shell,
    ) -> Lap {
        let body_status = shell.status.clone();
        let branches = Branches::of(self.tested(|this| this.body(&clause.0, vec![shell])));
        let (entering, leaving) = match repeats {
            Repeats::WhilePassing => (branches.passed, branches.failed),
            Repeats::UntilPassing => (branches.failed, branches.passed),
        };
        let mut lap = Lap::default();
        lap.left.extend(
            leaving
                .into_iter()
                .map(|shell| shell.with_status(body_status.clone())),
        );
        lap.add(branches.gone);
        lap.add(self.body(&clause.1.list, entering));
        lap
    }

    pub(super) fn counting_loop(
        &mut self,
        clause: &ast::ArithmeticForClauseCommand,
        shell: Shell,
    ) -> Vec<Shell> {
        let shell = self.for_effect(&clause.initializer, shell);
        if !shell.is_running() {
            return vec![shell];
        }
        self.repeat(shell, |this, shell| this.counting_turn(clause, shell))
    }

    fn counting_turn(&mut self, clause: &ast::ArithmeticForClauseCommand, shell: Shell) -> Lap {
        let body_status = shell.status.clone();
        let condition = clause
            .condition
            .as_ref()
            .map(|condition| condition.value.trim());
        let condition = condition
            .filter(|condition| !condition.is_empty())
            .unwrap_or("1");
        let branches = Branches::of(vec![self.arithmetic_command(condition, shell)]);
        let mut lap = Lap {
            left: branches.gone,
            ..Lap::default()
        };
        lap.left.extend(
            branches
                .failed
                .into_iter()
                .map(|shell| shell.with_status(body_status.clone())),
        );
        lap.add(self.body(&clause.body.list, branches.passed));
        for shell in std::mem::take(&mut lap.again) {
            lap.add(vec![self.for_effect(&clause.updater, shell)]);
        }
        lap
    }

    fn for_effect(
        &mut self,
        expression: &Option<ast::UnexpandedArithmeticExpr>,
        mut shell: Shell,
    ) -> Shell {
        let expression = expression
            .as_ref()
            .map_or("", |expression| &expression.value);
        match self.arithmetic(expression, &mut shell) {
            Ok(_) => shell,
            Err(stop) => stop.apply(shell),
        }
    }

    fn repeat(
        &mut self,
        shell: Shell,
        mut turn: impl FnMut(&mut Self, Shell) -> Lap,
    ) -> Vec<Shell> {
        let mut laps = Laps::default();
        let mut running = laps.new_paths(self, vec![shell.with_code(0)]);
        while !running.is_empty() {
            let mut all = Lap::default();
            for shell in running {
                let lap = turn(self, shell);
                all.again.extend(lap.again);
                all.left.extend(lap.left);
            }
            running = laps.finish_turn(self, all);
        }
        // A loop that can be left is taken to be left, sooner or later.
        if !laps.left.iter().any(leaves_on_purpose) {
            laps.left.extend(
                laps.repeating
                    .into_iter()
                    .map(|shell| shell.with_code(0).with_flow(Flow::Endless)),
            );
        }
        laps.left
    }
}

fn leaves_on_purpose(shell: &Shell) -> bool {
    shell.flow != Flow::Exit || !shell.status.is_failure()
}

/// What a loop has been through.
#[derive(Default)]
struct Laps {
    /// Paths as they began a turn.
    seen: Vec<Shell>,
    /// Paths that came round to one of those again.
    repeating: Vec<Shell>,
    left: Vec<Shell>,
    turns: usize,
    unsure_turns: usize,
}

impl Laps {
    /// Gives the paths that need another turn.
    fn finish_turn(&mut self, interpreter: &Interpreter<'_>, lap: Lap) -> Vec<Shell> {
        self.turns += 1;
        if lap.left.iter().any(leaves_on_purpose) || self.unsure_turns >= EXACT_UNSURE_TURNS {
            self.unsure_turns += 1;
        }
        self.left.extend(lap.left);
        self.left = interpreter.settle(std::mem::take(&mut self.left));
        self.new_paths(interpreter, lap.again)
    }

    fn new_paths(&mut self, interpreter: &Interpreter<'_>, shells: Vec<Shell>) -> Vec<Shell> {
        let past_exact = self
            .turns
            .saturating_sub(EXACT_TURNS)
            .max(self.unsure_turns.saturating_sub(EXACT_UNSURE_TURNS));
        if past_exact > LAST_TURNS {
            let lost = Flow::Lost(interpreter.cause("is in a loop that could not be followed"));
            self.left.extend(
                shells
                    .into_iter()
                    .map(|shell| shell.with_flow(lost.clone())),
            );
            return Vec::new();
        }
        let watched = interpreter.system.watched_variables();
        let belong_together = |earlier: &Shell, shell: &Shell| match past_exact {
            0 => are_equal(earlier, shell),
            1..=GENTLE_TURNS => agree_on_essentials(earlier, shell, watched),
            _ => go_on_alike(earlier, shell),
        };
        let mut fresh = Vec::new();
        for shell in interpreter.settle(shells) {
            let Some(earlier) = self
                .seen
                .iter_mut()
                .rev()
                .find(|earlier| belong_together(earlier, &shell))
            else {
                self.seen.push(shell.clone());
                fresh.push(shell);
                continue;
            };
            let merged = merge(earlier, &shell);
            let has_new_events = merged.events.seen.len() > earlier.events.seen.len();
            if are_equal(earlier, &merged) && !has_new_events {
                self.repeating.push(shell);
            } else {
                *earlier = merged.clone();
                fresh.push(merged);
            }
        }
        // Only recent turns are compared with, since a long loop would otherwise take quadratic time.
        const REMEMBERED: usize = 64;
        self.seen
            .drain(..self.seen.len().saturating_sub(REMEMBERED));
        self.repeating = interpreter.settle(std::mem::take(&mut self.repeating));
        fresh
    }
}
