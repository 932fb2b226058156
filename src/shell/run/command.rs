//! Simple commands: functions, builtins and programs.

use std::rc::Rc;

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item};

use super::Position;
use super::assign::{Assigned, RightSide};
use crate::shell::builtins::{self, Declared};
use crate::shell::expand::Expanded;
use crate::shell::variables::{Export, Variable};
use crate::shell::{Dialect, Flow, Intercepted, Interpreter, Job, Shell, Text};

#[derive(Clone, Debug)]
pub struct Function {
    body: Rc<ast::FunctionBody>,
    defined_at: Position,
    pub is_exported: bool,
}

/// Two are the same if the same line defined them.
impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.is_exported == other.is_exported
            && self.defined_at.script == other.defined_at.script
            && (Rc::ptr_eq(&self.body, &other.body)
                || self.body.to_string() == other.body.to_string())
    }
}

impl Eq for Function {}

/// A simple command with its words expanded.
#[derive(Default)]
struct Call<'a> {
    assignments: Vec<&'a ast::Assignment>,
    words: Vec<Text>,
    /// For `export` and its like, the arguments with their assignments kept whole.
    declared: Vec<Declared>,
    redirects: Vec<&'a ast::IoRedirect>,
}

impl Interpreter<'_> {
    pub(super) fn define(
        &mut self,
        definition: &ast::FunctionDefinition,
        mut shell: Shell,
    ) -> Shell {
        let function = Function {
            body: Rc::new(definition.body.clone()),
            defined_at: self.position.clone(),
            is_exported: false,
        };
        if let Err(cause) = self.spend(definition.body.to_string().len() * 4) {
            return shell.with_flow(Flow::Lost(cause));
        }
        Rc::make_mut(&mut shell.functions).insert(definition.fname.value.clone(), function);
        shell.with_code(0)
    }

    pub(super) fn simple_command(
        &mut self,
        command: &ast::SimpleCommand,
        mut shell: Shell,
    ) -> Vec<Shell> {
        self.substitution_status = None;
        let call = match self.expand_command(command, &mut shell) {
            Ok(call) => call,
            Err(stop) => return vec![stop.apply(shell)],
        };
        if call.words.is_empty() {
            let shell = self.only_assign(&call.assignments, shell);
            return self.redirected(&call.redirects, shell, |_, shell| vec![shell]);
        }
        if call.words.len() == 1 && call.words[0].is("exec") {
            return vec![self.redirect_for_good(&call.redirects, shell)];
        }
        self.redirected(&call.redirects, shell, |this, shell| {
            this.with_assignments(&call, shell)
        })
    }

    fn expand_command<'c>(
        &mut self,
        command: &'c ast::SimpleCommand,
        shell: &mut Shell,
    ) -> Expanded<Call<'c>> {
        let mut call = Call::default();
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::AssignmentWord(assignment, _) => call.assignments.push(assignment),
                Item::IoRedirect(redirect) => call.redirects.push(redirect),
                Item::Word(_) | Item::ProcessSubstitution(..) => {}
            }
        }
        call.words = self.expand_words(
            command.word_or_name.iter().map(|word| word.value.as_str()),
            shell,
        )?;
        let is_declaration =
            matches!(&call.words[..], [name] if name.known().is_some_and(builtins::declares));
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            match item {
                Item::IoRedirect(redirect) => call.redirects.push(redirect),
                Item::AssignmentWord(assignment, _) if is_declaration => {
                    call.declared.push(Declared::Assignment(
                        self.expand_assignment(assignment, shell)?,
                    ));
                }
                Item::Word(word) if is_declaration => {
                    let fields = self.expand_words([word.value.as_str()], shell)?;
                    call.declared.extend(fields.into_iter().map(Declared::Word));
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    call.words
                        .extend(self.expand_words([word.value.as_str()], shell)?);
                }
                Item::ProcessSubstitution(kind, subshell) => {
                    call.words
                        .push(self.substitute_process(kind, &subshell.list, shell).into());
                }
            }
        }
        Ok(call)
    }

    fn only_assign(&mut self, assignments: &[&ast::Assignment], mut shell: Shell) -> Shell {
        for assignment in assignments {
            let assigned = self.expand_assignment(assignment, &mut shell);
            if let Err(stop) = assigned.and_then(|assigned| self.apply(assigned, &mut shell)) {
                return stop.apply(shell);
            }
        }
        shell.with_status(self.substitution_status.take().unwrap_or_default())
    }

    /// Runs a command with the assignments that stand before it.
    fn with_assignments(&mut self, call: &Call<'_>, mut shell: Shell) -> Vec<Shell> {
        if call.assignments.is_empty() {
            return self.call(call, shell);
        }
        let name = call.words[0].known().unwrap_or_default();
        if shell.dialect == Dialect::Dash && builtins::is_special(name) && name != "exec" {
            let shell = self.only_assign(&call.assignments, shell);
            return self.then(vec![shell], |this, shell| this.call(call, shell));
        }
        shell.variables.enter_call();
        for assignment in &call.assignments {
            let assigned = self.expand_assignment(assignment, &mut shell);
            if let Err(stop) =
                assigned.and_then(|assigned| self.apply_for_one_command(assigned, &mut shell))
            {
                return vec![stop.apply(shell)];
            }
        }
        let mut shells = self.call(call, shell);
        for shell in shells.iter_mut().filter(|shell| !shell.has_ended()) {
            shell.variables.leave_call();
        }
        shells
    }

    fn apply_for_one_command(&mut self, assigned: Assigned, shell: &mut Shell) -> Expanded<()> {
        if !matches!(assigned.right, RightSide::Scalar(_)) {
            return Ok(());
        }
        let name = assigned.name.clone();
        shell.variables.make_local(&name);
        self.apply(assigned, shell)?;
        shell.variables.put(
            &name,
            Variable {
                export: Export::Yes,
                ..shell.variables.get(&name)
            },
        );
        Ok(())
    }

    fn call(&mut self, call: &Call<'_>, shell: Shell) -> Vec<Shell> {
        if !call.declared.is_empty() {
            return vec![self.declare(call.words[0].known_start(), &call.declared, shell)];
        }
        let system = self.system;
        let shell = match system.intercept(self, &call.words, shell) {
            Intercepted::Yes(shells) => return shells,
            Intercepted::No(shell) => *shell,
        };
        let function = call.words[0]
            .known()
            .and_then(|name| shell.functions.get(name));
        match function.cloned() {
            Some(function) => self.call_function(&function, &call.words, shell),
            None => self.builtin_or_program(&call.words, shell),
        }
    }

    fn call_function(
        &mut self,
        function: &Function,
        words: &[Text],
        mut shell: Shell,
    ) -> Vec<Shell> {
        let arguments = std::mem::replace(&mut shell.arguments, Rc::new(words[1..].to_vec()));
        let position = std::mem::replace(&mut self.position, function.defined_at.clone());
        let loops = std::mem::take(&mut self.loops);
        self.calls.push(words[0].to_string());
        shell.variables.enter_call();
        let mut shells = self.redirected_compound(&function.body.0, &function.body.1, shell);
        self.calls.pop();
        self.loops = loops;
        self.position = position;
        for shell in shells.iter_mut().filter(|shell| !shell.has_ended()) {
            shell.variables.leave_call();
            shell.arguments = Rc::clone(&arguments);
            shell.flow = Flow::Next;
        }
        shells
    }

    pub fn builtin_or_program(&mut self, words: &[Text], shell: Shell) -> Vec<Shell> {
        let name = words[0].known().unwrap_or_default();
        if let Some(builtin) = builtins::find(name, shell.dialect) {
            return builtin(self, words, shell);
        }
        if shell.dialect == Dialect::Dash && builtins::is_only_in_bash(name) {
            return vec![self.needs_bash(&format!("`{name}`"), shell)];
        }
        let children = self.run_program(words, shell.subshell(Job::Foreground));
        children
            .into_iter()
            .map(|child| shell.after(child))
            .collect()
    }

    /// Has `process` start a program, and gives each way that it may end.
    pub fn run_program(&mut self, words: &[Text], process: Shell) -> Vec<Shell> {
        let system = self.system;
        self.step(process.executed(), |this, process| {
            system.run(this, words, process)
        })
    }
}
