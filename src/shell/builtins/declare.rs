//! `export`, `local`, `readonly`, `declare` and `unset`.

use std::rc::Rc;

use super::leading_letters;
use crate::shell::expand::Expanded;
use crate::shell::run::Assigned;
use crate::shell::variables::{Contents, Export, Variable, is_name};
use crate::shell::{Dialect, Flow, Interpreter, Shell, Status, Text};

/// An argument of a builtin that declares variables.
pub enum Declared {
    Assignment(Assigned),
    /// An option, a name, or what became `name=value` only once it was expanded.
    Word(Text),
}

/// The options that a declaration turns on with `-` and off with `+`.
#[derive(Default)]
struct Attributes {
    on: String,
    off: String,
    is_local: bool,
}

pub fn declare_words(
    interpreter: &mut Interpreter<'_>,
    words: &[Text],
    shell: Shell,
) -> Vec<Shell> {
    let arguments: Vec<Declared> = words[1..].iter().cloned().map(Declared::Word).collect();
    vec![interpreter.declare(words[0].known_start(), &arguments, shell)]
}

impl Interpreter<'_> {
    pub fn declare(&mut self, builtin: &str, arguments: &[Declared], mut shell: Shell) -> Shell {
        if shell.dialect == Dialect::Dash && super::is_only_in_bash(builtin) {
            return self.needs_bash(&format!("`{builtin}`"), shell);
        }
        let (attributes, operands) = attributes(builtin, arguments);
        if attributes.on.contains(['f', 'F']) {
            return self.declare_functions(&attributes, operands, shell);
        }
        if operands.is_empty() || attributes.on.contains('p') {
            return shell.unknown_result(self.cause("lists variables"));
        }
        if attributes.on.contains(['n', 'l', 'u']) {
            return shell
                .become_opaque(self.cause("declares a kind of variable that is not followed"));
        }
        let mut status = Status::Known(0);
        for operand in operands {
            let (name, assigned) = match operand {
                Declared::Assignment(assigned) => (assigned.name.clone(), Some(assigned.clone())),
                Declared::Word(word) => {
                    match (Assigned::parse(word), word.splitting().or(word.cause())) {
                        (Some(assigned), _) => (assigned.name.clone(), Some(assigned)),
                        (None, None) => (word.to_string(), None),
                        (None, Some(cause)) => {
                            shell.opaque.get_or_insert(cause.clone());
                            continue;
                        }
                    }
                }
            };
            if !is_name(&name) {
                status = Status::Failure;
                shell.flow = if shell.dialect == Dialect::Dash {
                    Flow::Exit
                } else {
                    Flow::Next
                };
            } else if let Err(stop) = self.declare_one(&name, assigned, &attributes, &mut shell) {
                return stop.apply(shell);
            }
        }
        shell.with_status(status)
    }

    fn declare_one(
        &mut self,
        name: &str,
        assigned: Option<Assigned>,
        attributes: &Attributes,
        shell: &mut Shell,
    ) -> Expanded<()> {
        let mut variable = shell.variables.get(name);
        if attributes.is_local && shell.variables.make_local(name) && shell.dialect != Dialect::Dash
        {
            variable = Variable {
                export: variable.export,
                ..Variable::default()
            };
        }
        if variable.contents == Contents::Unset && attributes.on.contains('A') {
            variable.contents = Contents::Associative(Default::default());
        }
        variable.is_integer |= attributes.on.contains('i');
        // Declaring a constant again only prints a message.
        let assigned = if variable.is_readonly { None } else { assigned };
        shell.variables.put(name, variable);
        if let Some(assigned) = assigned {
            self.apply(assigned, shell)?;
        }
        let mut variable = shell.variables.get(name);
        variable.is_readonly |= attributes.on.contains('r');
        if attributes.off.contains('x') {
            variable.export = Export::No;
        } else if attributes.on.contains('x') {
            variable.export = Export::Yes;
        }
        shell.variables.put(name, variable);
        Ok(())
    }

    fn declare_functions(
        &self,
        attributes: &Attributes,
        names: &[Declared],
        mut shell: Shell,
    ) -> Shell {
        let mut all_exist = true;
        for name in names {
            let Declared::Word(name) = name else { continue };
            match Rc::make_mut(&mut shell.functions).get_mut(name.known_start()) {
                Some(function) => function.is_exported |= attributes.on.contains('x'),
                None => all_exist = false,
            }
        }
        if all_exist && !attributes.on.contains('x') {
            shell.print(&Text::unknown(self.cause("prints a function")));
        }
        shell.with_status(Ok(all_exist).into())
    }
}

fn attributes<'d>(builtin: &str, arguments: &'d [Declared]) -> (Attributes, &'d [Declared]) {
    let mut attributes = Attributes::default();
    let mut rest = arguments;
    while let [Declared::Word(option), after @ ..] = rest {
        match option.known().and_then(|option| option.split_at_checked(1)) {
            Some(("-", "n")) if builtin == "export" => attributes.off.push('x'),
            Some(("-", letters)) => attributes.on.push_str(letters),
            Some(("+", letters)) => attributes.off.push_str(letters),
            _ => break,
        }
        rest = after;
    }
    match builtin {
        "export" => attributes.on.push('x'),
        "readonly" => attributes.on.push('r'),
        _ => attributes.is_local = !attributes.on.contains('g'),
    }
    (attributes, rest)
}

pub fn unset(interpreter: &mut Interpreter<'_>, words: &[Text], mut shell: Shell) -> Vec<Shell> {
    let (letters, names) = leading_letters(&words[1..]);
    for name in names {
        let name = match name.require() {
            Ok(name) => name,
            Err(cause) => return vec![shell.become_opaque(cause)],
        };
        let variable = shell.variables.get(name);
        let may_be_function =
            letters.is_empty() && shell.dialect != Dialect::Dash && variable == Variable::default();
        if let Some((array, _)) = name.split_once('[') {
            shell.assign_contents(
                array,
                Contents::Unknown(interpreter.cause("removes an array's item")),
            );
        } else if letters.contains('f') || (may_be_function && shell.functions.contains_key(name)) {
            Rc::make_mut(&mut shell.functions).remove(name);
        } else if !variable.is_readonly {
            shell.variables.unset(name);
        }
    }
    vec![shell.with_code(0)]
}
