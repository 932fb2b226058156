//! Where a process starts to import: its start-up files, and the program that it is given.

use std::rc::Rc;

use tracing::info;

use super::failure::ImportError;
use super::module::{Certainty, Module, ModuleId, ModuleKind, Provenance, Site};
use super::record::Root;
use super::runner::{App, Arguments};
use super::walk::{Imported, Walk};
use crate::base::{path, regex};
use crate::data::Runner;
use crate::image::File;
use crate::scan::python::{Whose, summarise, top_name};
use crate::start::{PythonCommand, PythonProgram, Role};

pub fn is_module_name(name: &str) -> bool {
    regex!(r"^[A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z0-9_]+)*$").is_match(name)
}

/// Why the scan has no summary of a file that Python would run.
pub fn why_unread(file: File<'_>) -> &'static str {
    if file.size() > crate::scan::python::MAX_MODULE {
        "it is over 1 MiB"
    } else {
        "it is compiled, packed, too deeply nested, or not named as Python is"
    }
}

impl<'a> Walk<'_, 'a> {
    /// Notes that some of the team's own code was never read, so that nothing is known of its imports.
    pub fn note_unread(&mut self, code: &str, why: &str, site: Site) {
        let why = format!("the imports of {code} were not followed: {why}");
        let next = "copy the code into the image as plain Python, or accept this in the config";
        self.done
            .doubts
            .push((site, crate::base::Doubt::new(code, why, next)));
    }
    /// Notes that a line runs code which only the running program can name. Packages do that for their own parts.
    pub fn note_computed_code(&mut self, how: &str, site: Site) {
        if self.module(site.module).provenance == Provenance::Own {
            let code = format!("the code that {} runs", self.done.label(site));
            self.note_unread(&code, &format!("it is given to `{how}`"), site);
        }
    }

    /// Starts a line of imports. `label` says what makes them.
    pub fn root(
        &mut self,
        label: &str,
        certainty: Certainty,
        work: impl FnOnce(&mut Self, Site) -> Imported<'a, ()>,
    ) -> Option<ImportError<'a>> {
        let module = self.add(Module::new(label, ModuleKind::Command, Provenance::Own));
        let site = Site {
            module,
            by: module,
            line: 0,
            certainty: Certainty::Certain,
        };
        let error = work(self, site).err();
        self.done.roots.push(Root {
            module,
            certainty,
            error: error.clone(),
        });
        error
    }

    /// Runs the code in `.pth` files, and `sitecustomize`. Python goes on whatever becomes of them.
    pub fn start_up(&mut self) {
        let mut lines = Vec::new();
        for site in &self.python.sites {
            for file in site.children().filter(|file| file.name().ends_with(".pth")) {
                let text = file.follow().and_then(File::text).unwrap_or_default();
                lines.extend(text.lines().filter(|line| line.starts_with("import ")));
            }
        }
        self.root("Python's start", Certainty::Possible, |walk, site| {
            walk.done.modules[site.module].provenance = Provenance::Installed;
            walk.unsure(
                super::value::Place::at_top(site),
                |walk, super::value::Place { site, .. }| {
                    for line in lines {
                        drop(walk.run_text(line, Whose::Installed, site));
                    }
                    for name in ["sitecustomize", "usercustomize"] {
                        drop(walk.import(name, site));
                    }
                },
            );
            Ok(())
        });
        self.excuses.start_up = self.done.modules.len();
    }

    /// Follows the program that Python is given, and then the one that this may be a runner for.
    pub fn run_entry(&mut self) {
        let launch = &self.container.launch;
        let command = launch.python_command();
        let name = match command.program {
            PythonProgram::Script(script) => path::name(script),
            PythonProgram::Module(module) => module,
            // A script often asks Python a question in this way, and goes on whatever the answer.
            PythonProgram::Text(_) | PythonProgram::Input
                if launch.role == Role::Earlier && !launch.is_needed =>
            {
                return;
            }
            PythonProgram::Text(_) | PythonProgram::Input => "",
        };
        if self.run_program(&command).is_some() {
            return;
        }
        let mut runners = self.container.data.python.runners.iter();
        if let Some(runner) = runners.rfind(|runner| runner.names.matches(name)) {
            self.done.has_entry = false;
            self.run_app(name, runner, command.arguments);
        }
    }

    fn run_program(&mut self, command: &PythonCommand<'_>) -> Option<ImportError<'a>> {
        match command.program {
            PythonProgram::Script(script) => self.root("", Certainty::Certain, |walk, site| {
                match walk.script(script, site) {
                    Some(file) => walk.run_script(file, site),
                    None => Ok(()),
                }
            }),
            PythonProgram::Module(name) if is_module_name(name) => {
                let label = format!("python -m {name}");
                self.root(&label, Certainty::Certain, |walk, site| {
                    walk.run_main(name, site)
                })
            }
            PythonProgram::Text(text) => self.root("", Certainty::Certain, |walk, site| {
                walk.run_text(text, Whose::Own, site)
            }),
            PythonProgram::Input => {
                let input = self
                    .container
                    .launch
                    .input
                    .as_ref()
                    .filter(|_| self.container.launch.is_python())?;
                self.root("", Certainty::Certain, |walk, site| match input.known() {
                    Some("") => Ok(()),
                    Some(text) => walk.run_text(text, Whose::Own, site),
                    None => {
                        walk.note_unread("Python's standard input", "its text is not known", site);
                        Ok(())
                    }
                })
            }
            PythonProgram::Module(_) => None,
        }
    }

    /// A script of the image, unless a volume may stand in its place.
    fn script(&mut self, written: &str, site: Site) -> Option<File<'a>> {
        let launch = &self.container.launch;
        let named = path::clean(&path::join(&launch.cwd, written));
        let script = if self.is_in_volume(&named) {
            named
        } else {
            launch.changes.original(&named, self.files)
        };
        // Python runs a folder by the `__main__.py` in it.
        let file = self.files.get(&script).and_then(|found| {
            if found.is_dir() {
                found.get("__main__.py")
            } else {
                Some(found)
            }
        });
        let why = if self.is_in_volume(&script) {
            "it lies in a volume".to_owned()
        } else if launch.changes.touches(&script) {
            "the entry script writes it".to_owned()
        } else if let Some(writer) = launch.writer_of(&script) {
            // What the image has there is likely to stay much the same, so it is still followed.
            self.note_unread(&script, &format!("{writer}, which may write it"), site);
            return file;
        } else if file.is_some() {
            return file;
        } else {
            // With nothing that could bring it, the start has a fault to report.
            format!("{}, which may bring it", launch.last_install.as_ref()?)
        };
        self.note_unread(&script, &why, site);
        None
    }

    fn run_script(&mut self, file: File<'a>, site: Site) -> Imported<'a, ()> {
        let Some(summary) = file.summary() else {
            self.note_unread(&file.path(), why_unread(file), site);
            return Ok(());
        };
        info!("following the imports of {}", file.path());
        self.done.has_entry = true;
        let script = Module {
            file: Some(file),
            root: Some(file),
            summary: Some(Rc::new(summary)),
            ..Module::new("__main__", ModuleKind::Source, Provenance::Own)
        };
        self.run_unnamed(script, site)
    }

    fn run_text(&mut self, text: &str, whose: Whose, site: Site) -> Imported<'a, ()> {
        let Some(summary) = summarise(text, whose) else {
            return Ok(());
        };
        self.done.has_entry |= whose == Whose::Own;
        let provenance = self.module(site.module).provenance;
        let module = Module {
            summary: Some(Rc::new(summary)),
            ..Module::new("python -c", ModuleKind::Command, provenance)
        };
        self.main = Some(module.name.clone());
        self.run_unnamed(module, site)
    }

    /// Runs code that nothing can import.
    fn run_unnamed(&mut self, module: Module<'a>, site: Site) -> Imported<'a, ()> {
        let id = self.add(module);
        self.note_import(id, site);
        self.run(id);
        self.module(id).error().map_or(Ok(()), Err)
    }

    /// `python -m name`.
    fn run_main(&mut self, name: &str, site: Site) -> Imported<'a, ()> {
        info!("following the imports of {name}");
        self.main = Some(name.into());
        let mut main = self.import_entry(name, site)?;
        if !self.module(main).folders.is_empty() {
            let name = format!("{name}.__main__");
            self.main = Some(name.clone());
            main = self.import(&name, site)?;
        }
        self.done.has_entry = self.module(main).summary.is_some();
        Ok(())
    }

    /// Imports a module that the command line names. What a volume may replace is not followed.
    fn import_entry(&mut self, name: &str, site: Site) -> Imported<'a, ModuleId> {
        let top = top_name(name);
        let mut holders = self.search_path.iter().map(|folder| folder.path());
        if holders.any(|folder| self.is_in_volume(&path::join(&folder, top)))
            && !self.is_installed(top)
        {
            self.note_unread(name, "it may lie in a volume", site);
            return Ok(self.add(Module::new(name, ModuleKind::Opaque, Provenance::Own)));
        }
        self.import(name, site)
    }

    /// Whether a top-level module is an installed one. Nobody mounts a volume to replace that.
    fn is_installed(&self, name: &str) -> bool {
        let places = [&self.python.sites[..], &self.standard.folders].concat();
        self.standard.may_hold(name) || super::finder::find(self.python, &places, name).is_some()
    }

    fn run_app(&mut self, name: &str, runner: &Runner, words: &[String]) {
        let launch = &self.container.launch;
        let arguments = Arguments { runner, words };
        self.excuses.is_configured = runner.configured_by.iter().any(|setting| {
            arguments.has(setting)
                || launch.variable(setting).is_some()
                || self.files.get(&path::join(&launch.cwd, setting)).is_some()
        });
        let Some(app) = arguments.app() else { return };
        if let App::Script(script) = app {
            self.root("", Certainty::Certain, |walk, site| {
                let Some(file) = walk.script(script, site) else {
                    return Ok(());
                };
                walk.put_first(&[&file.parent().path()]);
                walk.run_script(file, site)
            });
            return;
        }
        let mut folders = arguments.folders();
        folders.push(".");
        self.put_first(&folders);
        self.root(
            &format!("{name} {app}"),
            Certainty::Certain,
            |walk, site| match app {
                App::Main(module) => walk.run_main(module, site),
                App::Object { module, attribute } => walk.load_object(module, attribute, site),
                App::Within(dotted) => walk.load_within(dotted, site),
                App::Script(_) => Ok(()),
            },
        );
    }

    fn load_object(&mut self, name: &str, attribute: &str, site: Site) -> Imported<'a, ()> {
        let module = self.import_entry(name, site)?;
        self.done.has_entry = self.module(module).summary.is_some();
        self.read_attribute(module, attribute, super::value::Place::at_top(site))
            .map(drop)
    }

    /// Imports as much of a dotted name as is modules.
    fn load_within(&mut self, dotted: &str, site: Site) -> Imported<'a, ()> {
        let mut parts = dotted.split('.');
        let mut module = self.import_entry(parts.next().unwrap_or(dotted), site)?;
        for part in parts {
            if !self.has_submodule(module, part) {
                break;
            }
            let name = format!("{}.{part}", self.module(module).name);
            module = self.import_below(Some(module), &name, site)?;
        }
        self.done.has_entry = self.module(module).kind != ModuleKind::Opaque;
        Ok(())
    }

    /// Puts folders at the start of the import path. What they hold hides what the runner has imported.
    pub fn put_first(&mut self, folders: &[&str]) {
        for folder in folders.iter().rev() {
            let launch = &self.container.launch;
            let absolute = launch
                .changes
                .original(&path::clean(&path::join(&launch.cwd, folder)), self.files);
            if let Some(found) = self.files.get(&absolute) {
                self.search_path.insert(0, found);
                self.by_name.retain(|name, _| {
                    let top = top_name(name);
                    let hiding = [format!("{top}.py"), format!("{top}/__init__.py")];
                    hiding.iter().all(|file| found.get(file).is_none())
                });
            }
            self.excuses.given_folders.push(absolute);
        }
    }
}
