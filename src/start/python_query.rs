//! `$(python -c '...; print(...)')`, as far as it prints the folders of Python and of its packages.

use std::collections::BTreeMap;

use ruff_python_ast::{Expr, ExprCall, InterpolatedStringElement, Operator, Stmt};

use super::interpreter::Python;
use super::launch::Launch;
use super::python_command::PythonProgram;
use super::system::{ImageSystem, SEARCH_STEPS, Spawned};
use crate::base::path;
use crate::image::File;
use crate::scan::python::top_name;
use crate::shell::{Interpreter, Shell, Status, Text};

/// Such a program is one line. The limit also bounds how deep it can nest, and how much it can print.
const MAX_TEXT: usize = 600;
const MAX_VALUE: usize = 4096;

/// Why a program's output is not worked out.
enum Stop {
    /// It raises, and so prints no more.
    Fails,
    Unknown,
}

#[derive(Clone)]
enum Value {
    /// A module or something in one, by its full name.
    Named(String),
    Text(String),
    Path(String),
    List(Vec<String>),
    /// The `__file__` of a namespace package.
    None,
    /// What `sysconfig.get_paths()` gives.
    Paths,
}

struct Query<'q, 'a> {
    python: &'q Python<'a>,
    names: BTreeMap<String, Value>,
    printed: String,
}

impl<'a> ImageSystem<'_, 'a> {
    /// Runs Python for its output, if that can be worked out.
    pub(super) fn python_query(
        &self,
        interpreter: &mut Interpreter<'_>,
        started: &Spawned<'a>,
    ) -> Option<Shell> {
        let mut process = started.process.clone();
        process.output.as_ref()?;
        let launch = Launch {
            program: started.program.clone(),
            arguments: started
                .arguments
                .iter()
                .map(|word| word.known().map(str::to_owned))
                .collect::<Option<_>>()?,
            ..Launch::in_process(&process)
        };
        let PythonProgram::Text(text) = launch.python_command().program else {
            return None;
        };
        if text.len() > MAX_TEXT
            || launch
                .unknown_among(&["PYTHONPATH", "PYTHONHOME"])
                .is_some()
            || self.last_install(&process).is_some()
        {
            return None;
        }
        interpreter.count_steps(SEARCH_STEPS);
        let python = Python::new(self.files.tree, &started.program.as_ref()?.path, &launch)?;
        let mut query = Query {
            python: &python,
            names: BTreeMap::new(),
            printed: String::new(),
        };
        let program = ruff_python_parser::parse_module(text).ok()?;
        let result = program.suite().iter().try_for_each(|stmt| query.run(stmt));
        process.print(&Text::from(query.printed));
        match result {
            Ok(()) => Some(process.with_code(0)),
            Err(Stop::Fails) => Some(process.complain(1).with_status(Status::Failure)),
            Err(Stop::Unknown) => None,
        }
    }
}

impl<'a> Query<'_, 'a> {
    fn run(&mut self, stmt: &Stmt) -> Result<(), Stop> {
        match stmt {
            Stmt::Import(import) => {
                for alias in &import.names {
                    self.import(&alias.name)?;
                    let top = top_name(&alias.name);
                    let (bound, full) = alias
                        .asname
                        .as_ref()
                        .map_or((top, top), |name| (name.as_str(), alias.name.as_str()));
                    self.names.insert(bound.into(), Value::Named(full.into()));
                }
            }
            Stmt::ImportFrom(import) => {
                let module = import.module.as_ref().ok_or(Stop::Unknown)?;
                self.import(module)?;
                for alias in &import.names {
                    self.names.insert(
                        alias.asname.as_ref().unwrap_or(&alias.name).to_string(),
                        Value::Named(format!("{module}.{}", alias.name)),
                    );
                }
            }
            Stmt::Assign(assign) => {
                let [Expr::Name(name)] = &assign.targets[..] else {
                    return Err(Stop::Unknown);
                };
                self.names
                    .insert(name.id.to_string(), self.value(&assign.value)?);
            }
            Stmt::Expr(bare) => {
                let is_print = |call: &&ExprCall| {
                    call.func
                        .as_name_expr()
                        .is_some_and(|name| name.id.as_str() == "print")
                        && call.arguments.keywords.is_empty()
                };
                let call = bare
                    .value
                    .as_call_expr()
                    .filter(is_print)
                    .ok_or(Stop::Unknown)?;
                let parts: Vec<String> = call
                    .arguments
                    .args
                    .iter()
                    .map(|part| self.shown(part))
                    .collect::<Result<_, _>>()?;
                self.printed += &(parts.join(" ") + "\n");
            }
            _ => return Err(Stop::Unknown),
        }
        Ok(())
    }

    /// A module that is absent may be made in some way, so only one that is found gives an answer.
    fn import(&self, module: &str) -> Result<(), Stop> {
        let is_standard = matches!(
            module,
            "os" | "os.path" | "sys" | "site" | "sysconfig" | "pathlib"
        );
        if is_standard {
            Ok(())
        } else {
            self.folders_of(module).map(drop)
        }
    }

    /// A package's `__path__`.
    fn folders_of(&self, module: &str) -> Result<Vec<File<'a>>, Stop> {
        let mut folders = self.python.search_path.clone();
        for name in module.split('.') {
            folders = folders
                .iter()
                .filter_map(|folder| folder.get(name))
                .filter(|folder| folder.is_dir())
                .collect();
            if let Some(regular) = folders
                .iter()
                .find(|folder| folder.get("__init__.py").is_some())
            {
                folders = vec![*regular];
            }
        }
        Some(folders)
            .filter(|folders| !folders.is_empty())
            .ok_or(Stop::Unknown)
    }

    fn shown(&self, expr: &Expr) -> Result<String, Stop> {
        match self.value(expr)? {
            Value::Text(text) | Value::Path(text) => Ok(text),
            Value::None => Ok("None".into()),
            _ => Err(Stop::Unknown),
        }
    }

    fn text(&self, expr: &Expr) -> Result<String, Stop> {
        match self.value(expr)? {
            Value::Text(text) | Value::Path(text) if text.len() <= MAX_VALUE => Ok(text),
            // NVIDIA's later wheels have no `__init__.py`, which breaks the instructions that were written for earlier ones.
            Value::None => Err(Stop::Fails),
            _ => Err(Stop::Unknown),
        }
    }

    fn value(&self, expr: &Expr) -> Result<Value, Stop> {
        Ok(match expr {
            Expr::StringLiteral(literal) => Value::Text(literal.value.to_str().into()),
            Expr::FString(formatted) => {
                let mut text = String::new();
                for element in &formatted
                    .as_single_part_fstring()
                    .ok_or(Stop::Unknown)?
                    .elements
                {
                    match element {
                        InterpolatedStringElement::Literal(literal) => text += &literal.value,
                        InterpolatedStringElement::Interpolation(blank) => {
                            text += &self.text(&blank.expression)?
                        }
                    }
                }
                Value::Text(text)
            }
            Expr::Name(name) => self
                .names
                .get(name.id.as_str())
                .cloned()
                .unwrap_or(Value::Named(name.id.to_string())),
            Expr::List(list) => Value::List(
                list.elts
                    .iter()
                    .map(|item| self.text(item))
                    .collect::<Result<_, _>>()?,
            ),
            Expr::Attribute(attribute) => {
                self.attribute(self.value(&attribute.value)?, attribute.attr.as_str())?
            }
            Expr::BinOp(joined) => match joined.op {
                Operator::Add => Value::Text(self.text(&joined.left)? + &self.text(&joined.right)?),
                Operator::Div => Value::Path(path::join(
                    &self.text(&joined.left)?,
                    &self.text(&joined.right)?,
                )),
                _ => return Err(Stop::Unknown),
            },
            Expr::Subscript(item) => match (self.value(&item.value)?, &*item.slice) {
                (Value::List(items), Expr::NumberLiteral(number)) => {
                    let index = number
                        .value
                        .as_int()
                        .and_then(|index| index.as_usize())
                        .ok_or(Stop::Unknown)?;
                    Value::Text(items.get(index).ok_or(Stop::Unknown)?.clone())
                }
                (Value::Paths, key) => self.scheme_path(key)?,
                _ => return Err(Stop::Unknown),
            },
            Expr::Call(call) if call.arguments.keywords.is_empty() => self.call(call)?,
            _ => return Err(Stop::Unknown),
        })
    }

    fn attribute(&self, holder: Value, name: &str) -> Result<Value, Stop> {
        Ok(match (holder, name) {
            (Value::Named(module), "__file__") => match self.folders_of(&module)?[0] {
                folder if folder.get("__init__.py").is_some() => {
                    Value::Text(path::join(&folder.path(), "__init__.py"))
                }
                _ => Value::None,
            },
            (Value::Named(module), "__path__") => Value::List(
                self.folders_of(&module)?
                    .into_iter()
                    .map(File::path)
                    .collect(),
            ),
            (Value::Named(module), "prefix") if module == "sys" => {
                Value::Text(self.python.prefix.clone())
            }
            (Value::Named(module), "pathsep") if module == "os" => Value::Text(":".into()),
            (Value::Named(module), _) => Value::Named(format!("{module}.{name}")),
            (Value::Path(file), "parent") => Value::Path(path::parent(&file).into()),
            _ => return Err(Stop::Unknown),
        })
    }

    /// The folder that packages are installed into.
    fn own_site(&self) -> Result<String, Stop> {
        let own = self
            .python
            .sites
            .iter()
            .map(|site| site.path())
            .find(|site| path::below(site, &self.python.prefix).is_some());
        own.ok_or(Stop::Unknown)
    }

    fn scheme_path(&self, key: &Expr) -> Result<Value, Stop> {
        match self.text(key)?.as_str() {
            "purelib" | "platlib" => Ok(Value::Text(self.own_site()?)),
            _ => Err(Stop::Unknown),
        }
    }

    fn call(&self, call: &ExprCall) -> Result<Value, Stop> {
        let arguments = &*call.arguments.args;
        if let (Expr::Attribute(method), [items]) = (&*call.func, arguments)
            && method.attr.as_str() == "join"
            && let (Ok(Value::Text(joint)), Value::List(items)) =
                (self.value(&method.value), self.value(items)?)
        {
            return Ok(Value::Text(items.join(&joint)));
        }
        let Value::Named(function) = self.value(&call.func)? else {
            return Err(Stop::Unknown);
        };
        Ok(match (function.as_str(), arguments) {
            ("os.path.dirname", [file]) => Value::Text(path::parent(&self.text(file)?).into()),
            ("os.path.abspath" | "os.path.realpath" | "os.path.normpath", [file])
                if self.text(file)?.starts_with('/') =>
            {
                Value::Text(path::clean(&self.text(file)?))
            }
            ("os.path.join", [first, rest @ ..]) => {
                let mut whole = self.text(first)?;
                for part in rest {
                    whole = path::join(&whole, &self.text(part)?);
                }
                Value::Text(whole)
            }
            ("pathlib.Path", [file]) => Value::Path(self.text(file)?),
            ("str", [value]) => Value::Text(self.shown(value)?),
            ("list", [items]) => self.value(items)?,
            ("site.getsitepackages", []) => Value::List(vec![self.own_site()?]),
            ("sysconfig.get_paths", []) => Value::Paths,
            ("sysconfig.get_path", [key]) => self.scheme_path(key)?,
            _ => return Err(Stop::Unknown),
        })
    }
}
