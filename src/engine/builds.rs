//! Reads what is not built yet: a Dockerfile, a list of packages or a wheel.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::absence::Question;
use super::context::{Checkout, ContextFolder, likely_folders};
use super::input::{DockerfileInput, ListInput, Recipe};
use super::rebuild::python_of;
use super::request::LintRequest;
use super::subject::{Material, Subject};
use super::wheel;
use crate::base::{list, path, regex};
use crate::build::StartOptions;
use crate::build::{AbsenceCause, LocalImage};
use crate::build::{Build, BuildSetting, Dockerfile, OwnRepository, PackageList};
use crate::data::Data;
use crate::host::{folder_of, joined};
use crate::image::Description;
use crate::install::LibcRelease;
use crate::install::{RealBase, RealPackage};
use crate::package::Pythons;
use crate::scan::Manager;
use crate::start::Overrides;

impl DockerfileInput {
    /// Where no context is named, the folder that has most of what it asks for is taken, and the nearest among equals.
    pub fn build(&self, request: &LintRequest, setting: BuildSetting<'_>) -> Result<Build> {
        let mut options = self.options.clone();
        options.arguments.extend(request.build.arguments.clone());
        options.stage = request.build.stage.clone().or(options.stage);
        if options.start == StartOptions::default() {
            options.start = start_options(&request.overrides);
        }
        let checkout = self.checkout.get_or_init(|| {
            // A clone that may be moved to another commit has other files.
            let may_move = regex!(r"git.*(checkout|switch|reset)").is_match(&self.text);
            (self.text.contains("clone") && !may_move).then(|| Checkout::around(&self.file))?
        });
        let own_files = checkout
            .as_ref()
            .map(|checkout| ContextFolder::whole(&*self.tree, &checkout.top_folder));
        let own_repository = checkout
            .as_ref()
            .zip(own_files.as_ref())
            .map(|(checkout, files)| OwnRepository {
                address: checkout.address.clone(),
                files,
            });
        let setting = BuildSetting {
            options: &options,
            own_repository: own_repository.as_ref(),
            ..setting
        };
        let mut bases = Vec::new();
        for base in &self.local_bases {
            let text = base
                .inline
                .clone()
                .map_or_else(|| self.tree.text(&base.file), Ok)?;
            bases.push((
                base,
                text,
                ContextFolder::for_dockerfile(&*self.tree, &base.context, &base.file),
            ));
        }
        let mut local_images = Vec::new();
        for (base, text, context) in &bases {
            local_images.push(LocalImage {
                name: &base.name,
                dockerfile: Dockerfile {
                    name: &base.file,
                    text,
                    context,
                },
                options: &base.options,
            });
        }
        let build_in = |folder: &str, setting: &BuildSetting<'_>| {
            let context = &ContextFolder::for_dockerfile(&*self.tree, folder, &self.file);
            Dockerfile {
                name: &self.file,
                text: &self.text,
                context,
            }
            .build(setting, &local_images, &self.gaps)
        };
        let named = request
            .context
            .as_ref()
            .map(|folder| joined("", &folder.display().to_string()));
        if let Some(folder) = named.as_ref().or(self.context.as_ref()) {
            return Ok(self.explained(build_in(folder, &setting)?, folder, false));
        }
        let offline = BuildSetting {
            resolver: None,
            ..setting
        };
        let folders = likely_folders(&self.file);
        let mut best = build_in(&folders[0], &offline)?;
        let mut best_folder = &folders[0];
        for folder in &folders[1..] {
            if best.misses > 0
                && let other = build_in(folder, &offline)?
                && other.misses < best.misses
            {
                best = other;
                best_folder = folder;
            }
        }
        if setting.resolver.is_some() {
            best = build_in(best_folder, &setting)?;
        }
        Ok(self.explained(best, best_folder, true))
    }

    /// The build, with the cause of each file that its context lacks.
    fn explained(&self, mut build: Build, context: &str, is_context_guessed: bool) -> Build {
        for instruction in &mut build.instructions {
            for file in &mut instruction.absent_files {
                file.cause = self.absences.cause(&Question {
                    tree: &*self.tree,
                    dockerfile: &self.file,
                    context,
                    is_context_guessed,
                    has_other_sources: build.has_found_any,
                    path: &file.path,
                });
            }
        }
        build
    }
}

/// The part of some overrides that decides which scripts a container runs.
pub fn start_options(overrides: &Overrides) -> StartOptions {
    StartOptions {
        entrypoint: overrides.entrypoint.clone(),
        arguments: overrides.arguments.clone(),
        env: overrides.env.clone(),
    }
}

/// A Dockerfile's build, on its real base image if that is the one which was read.
pub fn of_dockerfile(
    name: &str,
    input: &DockerfileInput,
    base: Option<Subject>,
    request: &LintRequest,
    setting: BuildSetting<'_>,
) -> Result<Subject> {
    let real = base.as_ref().map(|base| real_base(base, setting.data));
    let build = input.build(
        request,
        BuildSetting {
            real_base: real.as_ref(),
            ..setting
        },
    )?;
    let base = base.filter(|base| base.input == build.contents.base.name);
    Ok(Subject {
        recipe: Some(Recipe::Dockerfile(
            Box::new(input.clone()),
            setting.platform.clone(),
        )),
        ..subject(name, "Dockerfile", build, base)
    })
}

/// What a Dockerfile needs to know of a base image that was read.
fn real_base(base: &Subject, data: &Data) -> RealBase {
    let mut packages = Vec::new();
    let mut libc = LibcRelease::by_name(&base.input, data);
    base.with_image(data, |image| {
        let glibc = image
            .system_packages()
            .find(|package| package.name == "libc6" || package.name == "glibc");
        if let Some(release) = glibc.and_then(|glibc| glibc.version.as_ref()?.release()) {
            libc = LibcRelease::Glibc(release.field(1));
        } else if image
            .files()
            .is_some_and(|files| !files.glob("/lib/ld-musl-*").is_empty())
        {
            libc = LibcRelease::Musl;
        }
        for package in image
            .packages
            .iter()
            .filter(|package| package.manager == Manager::Pip)
        {
            let label = package
                .flavour()
                .or_else(|| image.conda_twin(package)?.flavour());
            packages.push(RealPackage {
                name: package.name.to_string(),
                version: package.version.clone(),
                label,
            });
        }
    });
    RealBase {
        name: base.input.clone(),
        config: base.description.config.clone(),
        packages,
        pythons: python_of(base, data).map_or(Pythons::ALL, Pythons::of),
        libc,
    }
}

pub fn subject(input: &str, source: &str, build: Build, base: Option<Subject>) -> Subject {
    let cloned = "the build clones this repository, and gets its files as they are here";
    let mut assumptions = Vec::from_iter(build.clones_itself.then(|| cloned.into()));
    let absent = build
        .instructions
        .iter()
        .flat_map(|step| &step.absent_files);
    let supplied = absent.filter(|file| file.cause == AbsenceCause::MayBeSupplied);
    let supplied = supplied.map(|file| &file.word).unique().collect_vec();
    if !supplied.is_empty() {
        assumptions.push(format!(
            "the build is given {}, which its context lacks here",
            list(supplied)
        ));
    }
    Subject {
        input: input.into(),
        source: source.into(),
        digest: None,
        description: Description::of_build(build),
        layers: Vec::new(),
        assumptions,
        unread: Vec::new(),
        material: Material::Dockerfile(base.map(Box::new)),
        recipe: None,
        changes: Vec::new(),
    }
}

const NO_IMAGE: &str =
    "the image gives it the driver's path and any system libraries; only the packages were judged";

pub fn of_list(input: &ListInput, setting: &BuildSetting<'_>) -> Subject {
    let file = &input.file;
    let is_outside = file.starts_with('/') || file.starts_with("..");
    let folder = if is_outside {
        folder_of(file)
    } else {
        String::new()
    };
    let in_context = path::clean(if is_outside { path::name(file) } else { file });
    let list = PackageList {
        format: input.format,
        name: file,
        text: &input.text,
        path: (file != "-").then_some(&in_context),
        context: &ContextFolder::whole(&*input.tree, &folder),
    };
    let mut subject = subject(file, "package list", list.build(setting), None);
    subject.assumptions = vec![
        format!("it is installed by `{}`", list.command()),
        NO_IMAGE.into(),
    ];
    subject.recipe = Some(Recipe::List(input.clone()));
    subject
}

pub fn of_wheel(file: &str, setting: &BuildSetting<'_>) -> Result<Subject> {
    let (name, wheel) =
        wheel::read(Path::new(file), setting.data).context("cannot read the wheel")?;
    let mut platform = setting.platform.clone();
    platform.cpu = wheel::cpu_in(path::name(file)).unwrap_or(platform.cpu);
    let build = Build::of_wheel(
        &name,
        wheel,
        &BuildSetting {
            platform: &platform,
            ..*setting
        },
    );
    let mut subject = subject(file, "wheel", build, None);
    subject.assumptions.push(NO_IMAGE.into());
    Ok(subject)
}
