//! Lists of commands, `&&` and `||`, pipelines, and `set -e`.

use brush_parser::ast::{self, AndOr, CompoundList, CompoundListItem, SeparatorOperator};

use crate::shell::merge::merge_all;
use crate::shell::{Flow, Interpreter, Job, Shell, Status, Text};

/// Paths sorted by the status of their last command.
#[derive(Default)]
pub(super) struct Branches {
    pub passed: Vec<Shell>,
    pub failed: Vec<Shell>,
    /// Those that go elsewhere, as after `exit`.
    pub gone: Vec<Shell>,
}

impl Branches {
    pub fn of(shells: Vec<Shell>) -> Self {
        let mut branches = Self::default();
        for mut shell in shells {
            match shell.status.is_success() {
                _ if !shell.is_running() => branches.gone.push(shell),
                Ok(true) => branches.passed.push(shell),
                Ok(false) => branches.failed.push(shell),
                Err(test) => {
                    branches
                        .passed
                        .push(shell.clone().with_code(0).decided(&test, true));
                    shell.status = Status::Failure;
                    branches.failed.push(shell.decided(&test, false));
                }
            }
        }
        branches
    }
}

impl Interpreter<'_> {
    pub fn list(&mut self, list: &CompoundList, mut shells: Vec<Shell>) -> Vec<Shell> {
        let outer = self.has_sequel;
        for (place, CompoundListItem(chain, separator)) in list.0.iter().enumerate() {
            self.has_sequel = outer || place + 1 < list.0.len();
            if !shells.iter().any(Shell::is_running) {
                break;
            }
            shells = match separator {
                SeparatorOperator::Sequence => self.chain(chain, shells),
                SeparatorOperator::Async => {
                    self.then(shells, |this, shell| this.background(chain, &shell))
                }
            };
        }
        self.has_sequel = outer;
        shells
    }

    /// Runs something whose status decides a branch.
    pub fn tested<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.provides_for_failure, true);
        let result = self.without_errexit(run);
        self.provides_for_failure = outer;
        result
    }

    fn without_errexit<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_tested, true);
        let result = run(self);
        self.is_tested = outer;
        result
    }

    fn background(&mut self, chain: &ast::AndOrList, shell: &Shell) -> Vec<Shell> {
        let children = self.chain(chain, vec![shell.subshell(Job::Background)]);
        children
            .into_iter()
            .map(|child| shell.after_starting(child))
            .collect()
    }

    /// Runs `a && b || c`.
    fn chain(&mut self, chain: &ast::AndOrList, shells: Vec<Shell>) -> Vec<Shell> {
        let mut links = &chain.additional[..];
        let mut shells = self.link(&chain.first, links, shells);
        while let [link, rest @ ..] = links {
            let Branches {
                passed,
                failed,
                gone,
            } = Branches::of(shells);
            shells = gone;
            match link {
                AndOr::And(pipeline) => {
                    shells.extend([self.link(pipeline, rest, passed), failed].concat())
                }
                AndOr::Or(pipeline) => {
                    shells.extend([passed, self.link(pipeline, rest, failed)].concat())
                }
            }
            shells = self.settle(shells);
            links = rest;
        }
        shells
    }

    fn link(&mut self, pipeline: &ast::Pipeline, rest: &[AndOr], shells: Vec<Shell>) -> Vec<Shell> {
        if rest.is_empty() {
            return self.then(shells, |this, shell| this.pipeline(pipeline, shell));
        }
        let run = |this: &mut Self| this.then(shells, |this, shell| this.pipeline(pipeline, shell));
        let has_fallback = rest.iter().any(|link| matches!(link, AndOr::Or(_)));
        let mut shells = if has_fallback {
            self.tested(run)
        } else {
            self.without_errexit(run)
        };
        let is_sequence = !self.is_tested && matches!(&rest[0], AndOr::And(next) if !is_jump(next));
        for shell in &mut shells {
            if is_sequence && matches!(shell.status, Status::LikelySuccess(_)) {
                shell.set_status(Status::Known(0));
            }
        }
        shells
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, shell: Shell) -> Vec<Shell> {
        if !pipeline.bang {
            let shells = self.stages(&pipeline.seq, shell);
            return if heeds_errexit(&pipeline.seq) {
                self.errexit(shells)
            } else {
                shells
            };
        }
        let mut shells = self.tested(|this| this.stages(&pipeline.seq, shell));
        for shell in shells.iter_mut().filter(|shell| shell.is_running()) {
            shell.set_status(shell.status.is_success().map(|passed| !passed).into());
        }
        shells
    }

    /// Ends the paths on which `set -e` meets a failure.
    fn errexit(&mut self, shells: Vec<Shell>) -> Vec<Shell> {
        let mut next = Vec::new();
        for mut shell in shells {
            if self.is_tested || !shell.switches.errexit || !shell.is_running() {
                next.push(shell);
                continue;
            }
            if shell.status.is_success() != Ok(true) {
                let mut failed = shell.clone().with_flow(Flow::Exit);
                if let Err(test) = shell.status.is_success() {
                    failed.status = Status::Failure;
                    failed = failed.decided(&test, false);
                }
                next.push(failed);
            }
            if !shell.status.is_failure() {
                // Its error stays, in case this is the script's last command.
                shell.status = Status::Known(0);
                next.push(shell);
            }
        }
        next
    }

    /// Runs `a | b`, one after the other.
    fn stages(&mut self, commands: &[ast::Command], shell: Shell) -> Vec<Shell> {
        let Some((last, earlier)) = commands.split_last() else {
            return vec![shell.with_code(0)];
        };
        if earlier.is_empty() {
            return self.command(last, shell);
        }
        let mut piped = shell.clone();
        let mut earlier_failure = Status::Known(0);
        let outer = self.feeds_pipe;
        self.feeds_pipe |= !shell.switches.pipefail;
        for command in earlier {
            let child = self.capture(&piped, Job::Foreground, |this, child| {
                this.command(command, child)
            });
            if child.status != Status::Known(0) {
                earlier_failure = last_failure(&earlier_failure, &child.status);
            }
            piped = Shell {
                input: child.output.clone(),
                output: shell.output.clone(),
                ..shell.beside(child)
            };
            piped.status = shell.status.clone();
        }
        self.feeds_pipe = outer;
        let mut shells = Vec::new();
        for child in self.command(last, piped.subshell(Job::Foreground)) {
            let mut parent = Shell {
                input: shell.input.clone(),
                ..shell.after(child)
            };
            if shell.switches.pipefail && !parent.status.is_failure() {
                parent.set_status(last_failure(&earlier_failure, &parent.status));
            }
            shells.push(parent);
        }
        shells
    }

    /// Runs something in a child whose output is read, and gives one shell that covers all the ways it may end.
    pub fn capture(
        &mut self,
        parent: &Shell,
        job: Job,
        run: impl FnOnce(&mut Self, Shell) -> Vec<Shell>,
    ) -> Shell {
        let child = Shell {
            output: Some(Text::default()),
            errors_join_output: false,
            ..parent.subshell(job)
        };
        let mut ended = Vec::new();
        for child in run(self, child) {
            ended.push(match child.flow.clone() {
                Flow::Lost(cause) => parent.beside(child.unknown_result(cause)),
                Flow::Endless => {
                    parent.beside(child.unknown_result(self.cause("reads output that never ends")))
                }
                _ => parent.beside(child),
            });
        }
        merge_all(ended).unwrap_or_else(|| parent.clone())
    }
}

/// The status of two stages under `pipefail`.
fn last_failure(earlier: &Status, later: &Status) -> Status {
    match (earlier.is_success(), later.is_success()) {
        (_, Ok(true)) => earlier.clone(),
        (Ok(false), Err(_)) => Status::Failure,
        _ => later.clone(),
    }
}

/// `set -e` looks at the commands inside `if`, `{ }` and loops, and not at those as a whole.
fn heeds_errexit(commands: &[ast::Command]) -> bool {
    use ast::CompoundCommand::{Arithmetic, Subshell};
    match commands {
        [ast::Command::Compound(compound, _)] => matches!(compound, Subshell(_) | Arithmetic(_)),
        _ => true,
    }
}

/// In `a && break`, `a` is a test.
fn is_jump(pipeline: &ast::Pipeline) -> bool {
    let [ast::Command::Simple(command)] = &pipeline.seq[..] else {
        return false;
    };
    command
        .word_or_name
        .as_ref()
        .is_some_and(|name| matches!(&*name.value, "break" | "continue" | "return" | "exit"))
}
