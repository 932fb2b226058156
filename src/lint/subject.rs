//! An input, read: everything that judging it needs, whatever the target.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::input::context_of;
use super::layers::Facts;
use super::outcome::{LayerSummary, Unread};
use super::{Input, Linter};
use crate::base::{printable, shorten};
use crate::build::{Build, BuildContext, Dockerfile, Instruction, Reach, align, read_history};
use crate::data::Data;
use crate::host::read_file;
use crate::image::{Basis, FileTree, Image};
use crate::source::{self, Content, Locator, Manifest, Options, Platform, PlatformChoice, RunConfig};

pub struct Subject {
    pub input: String,
    pub source: String,
    pub digest: Option<String>,
    pub basis: Basis,
    pub platform: Platform,
    pub config: RunConfig,
    pub instructions: Vec<Instruction>,
    pub layers: Vec<LayerSummary>,
    pub assumptions: Vec<String>,
    /// If any layer is here, the image's files are unknown and it is not judged.
    pub unread: Vec<Unread>,
    /// A Dockerfile's real base image, set to start as the Dockerfile says.
    pub base: Option<Box<Subject>>,
    facts: Vec<Facts>,
}

impl Subject {
    /// Stacks the layers for as long as `look` runs.
    pub fn with_image<T>(&self, data: &Data, look: impl FnOnce(&Image<'_>) -> T) -> T {
        let files = (self.basis == Basis::Layers).then(|| FileTree::stack(self.facts.iter().map(|facts| &**facts)));
        look(&Image::new(
            self.basis,
            self.platform.clone(),
            &self.config,
            self.instructions.clone(),
            files.as_ref(),
            data,
        ))
    }

    /// Fails unless every layer was read.
    pub fn whole(self) -> Result<Self> {
        match self.unread.first() {
            Some(Unread { what, why }) => bail!("cannot read {what}: {why}"),
            None => Ok(self),
        }
    }
}

impl Linter {
    pub fn read(&self, name: &str, input: &Input, platform: &PlatformChoice) -> Result<Subject> {
        match input {
            Input::Image(locator) => {
                let mut subject = self.read_image(name, locator, platform)?;
                self.dockerfile.iter().try_for_each(|file| self.point_at(file, &mut subject))?;
                Ok(subject)
            }
            Input::Dockerfile { text, context } => {
                let on_disk = context_of(Path::new(name), self.context.as_deref());
                let context = context.as_deref().map_or(&on_disk as &dyn BuildContext, |context| context);
                self.read_dockerfile(&Dockerfile { name: name.trim_start_matches("./"), text, context }, platform)
            }
            Input::Workloads(_) => bail!("it holds Kubernetes objects; name one image"),
        }
    }

    pub(super) fn open(&self, locator: &Locator, platform: &PlatformChoice) -> Result<source::Source> {
        source::open(locator, &Options { platform: platform.clone(), ..self.source.clone() })
    }

    fn read_image(&self, name: &str, locator: &Locator, platform: &PlatformChoice) -> Result<Subject> {
        self.read_source(name, self.open(locator, platform)?, platform)
    }

    pub(super) fn read_source(&self, name: &str, source: source::Source, platform: &PlatformChoice) -> Result<Subject> {
        let (manifest, read) = match source.content {
            Content::Stored(manifest, _) if self.quick => (manifest, Vec::new()),
            Content::Stored(manifest, store) => {
                let read = self.layers.read_stored(&manifest.layers, &*store);
                (manifest, read)
            }
            Content::Streamed(stream) if self.quick => match &stream.describe {
                Some(describe) => (describe()?, Vec::new()),
                None => (stream.read(platform, &self.layers.meter, |_, _| ())?.0, Vec::new()),
            },
            Content::Streamed(stream) => self.layers.read_streamed(stream, platform)?,
        };
        let Manifest { digest, config, layers } = manifest;
        let instructions = read_history(&config, layers.len());
        let summary = |(index, layer): (usize, &source::Layer)| {
            let instruction = instructions
                .iter()
                .find(|it| it.layer == Some(index))
                .map(|it| printable(&shorten(&it.to_string(), 120)));
            LayerSummary { digest: layer.digest.to_string(), size: layer.size, instruction }
        };
        let failed = layers.iter().zip(&read).zip(1..).filter_map(|((layer, facts), number)| {
            Some(Unread::new(
                &format!("layer {number} ({})", layer.digest),
                &format!("{:#}; copy or push the image again", facts.as_ref().err()?),
            ))
        });
        Ok(Subject {
            input: name.into(),
            source: source.description,
            digest: Some(digest.to_string()),
            basis: if self.quick { Basis::History } else { Basis::Layers },
            platform: config.platform(),
            layers: layers.iter().enumerate().map(summary).collect(),
            assumptions: self
                .quick
                .then(|| "the history tells all that was installed, since no layer was read".into())
                .into_iter()
                .collect(),
            unread: failed.collect(),
            config: config.config,
            instructions,
            base: None,
            facts: read.into_iter().flatten().collect(),
        })
    }

    /// Gives an image's history the lines of the Dockerfile that built it.
    fn point_at(&self, file: &Path, subject: &mut Subject) -> Result<()> {
        let (name, text, context) =
            (file.display().to_string(), read_file(file)?, context_of(file, self.context.as_deref()));
        let dockerfile = Dockerfile { name: name.trim_start_matches("./"), text: &text, context: &context };
        let build =
            dockerfile.build(&self.build, &subject.platform, None, &self.config.data).with_context(|| name.clone())?;
        if align(&mut subject.instructions, &build.instructions) == 0 {
            subject
                .assumptions
                .push(format!("{name} did not build this image: none of its instructions is in the history"));
        }
        Ok(())
    }

    fn read_dockerfile(&self, dockerfile: &Dockerfile<'_>, choice: &PlatformChoice) -> Result<Subject> {
        let mut build = dockerfile.build(&self.build, &choice.platform, None, &self.config.data)?;
        let mut base = None;
        if self.pull_base && build.base != "scratch" {
            let (name, choice) =
                (build.base.clone(), PlatformChoice { platform: build.platform.clone(), required: false });
            let pulled =
                Locator::reference(&name).and_then(|locator| self.read_image(&name, &locator, &choice)?.whole());
            let mut pulled = pulled.with_context(|| format!("cannot read the base image `{name}`"))?;
            build =
                dockerfile.build(&self.build, &choice.platform, Some((&name, &pulled.config)), &self.config.data)?;
            // The entry program and the user may not exist until the rest is built.
            pulled.config = RunConfig { env: build.config.env.clone(), ..RunConfig::default() };
            let from = build.instructions.iter().find(|it| it.keyword == "FROM" && it.reach == Reach::All);
            pulled.instructions.iter_mut().zip(from.into_iter().cycle()).for_each(|(it, from)| it.stand_for(from));
            pulled.instructions.extend(build.instructions.iter().filter(|it| it.keyword == "ENV").cloned());
            base = Some(Box::new(pulled));
        }
        let Build { base_known, platform, config, instructions, assumptions, .. } = build;
        Ok(Subject {
            input: dockerfile.name.into(),
            source: "Dockerfile".into(),
            digest: None,
            basis: Basis::Dockerfile { base_known: base_known && base.is_none() },
            platform,
            config,
            instructions,
            layers: Vec::new(),
            assumptions,
            unread: Vec::new(),
            base,
            facts: Vec::new(),
        })
    }
}
