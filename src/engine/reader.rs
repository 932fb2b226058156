//! Reads inputs, with the connections and the cache that a process has.

use std::path::Path;

use anyhow::{Context, Result, bail};
use tracing::info;

use super::folder::ContextFolders;
use super::input::Input;
use super::layers::{Facts, LayerReader};
use super::outcome::{LayerSummary, Unread};
use super::request::{Depth, LintRequest};
use super::subject::{Material, Subject};
use crate::base::{SecretWords, printable, shorten};
use crate::build::{Build, BuildContext, Dockerfile, align, read_history};
use crate::data::Data;
use crate::host::read_file;
use crate::image::Description;
use crate::source::{
    self, Delivery, Layer, Locator, Manifest, PlatformChoice, Source, SourceOptions,
};

pub struct Reader {
    pub source: SourceOptions,
    pub layers: LayerReader,
}

impl Reader {
    pub fn open(&self, locator: &Locator, platform: &PlatformChoice) -> Result<Source> {
        source::open(
            locator,
            &SourceOptions {
                platform: platform.clone(),
                ..self.source.clone()
            },
            self.layers.manifests(),
        )
    }

    pub(super) fn read(
        &self,
        name: &str,
        input: &Input,
        platform: &PlatformChoice,
        request: &LintRequest,
        data: &Data,
    ) -> Result<Subject> {
        match input {
            Input::Image(locator) => {
                let mut subject = self.read_image(name, locator, platform, request.depth)?;
                if let Some(file) = &request.dockerfile {
                    point_at(file, &mut subject, request, data)?;
                }
                Ok(subject)
            }
            Input::Dockerfile { text, context } => {
                let on_disk = ContextFolders::of(Path::new(name), request.context.as_deref());
                let context = context
                    .as_deref()
                    .map_or(&on_disk as &dyn BuildContext, |context| context);
                self.read_dockerfile(
                    &Dockerfile {
                        name: name.trim_start_matches("./"),
                        text,
                        context,
                    },
                    platform,
                    request,
                    data,
                )
            }
            Input::Objects(_) => bail!("it holds Kubernetes objects; name one image"),
        }
    }

    /// The manifest, and the facts of each layer that is read.
    fn receive(
        &self,
        delivery: Delivery,
        platform: &PlatformChoice,
        depth: Depth,
    ) -> Result<(Manifest, Vec<Result<Facts>>)> {
        Ok(match (delivery, depth) {
            (Delivery::Stored(manifest, store), Depth::Layers) => {
                let facts = self.layers.read_stored(&manifest.layers, &*store);
                (manifest, facts)
            }
            (Delivery::Streamed(stream), Depth::Layers) => {
                self.layers.read_streamed(stream, platform)?
            }
            (Delivery::Stored(manifest, _), Depth::History) => (manifest, Vec::new()),
            (Delivery::Streamed(stream), Depth::History) => match &stream.describe {
                Some(describe) => (describe()?, Vec::new()),
                None => (
                    stream.read(platform, &self.layers.meter, |_, _| ())?.0,
                    Vec::new(),
                ),
            },
        })
    }

    fn read_image(
        &self,
        name: &str,
        locator: &Locator,
        platform: &PlatformChoice,
        depth: Depth,
    ) -> Result<Subject> {
        let source = self.open(locator, platform)?;
        info!("reading {name} from {}", source.description);
        let (
            Manifest {
                digest,
                config,
                layers,
            },
            read,
        ) = self.receive(source.delivery, platform, depth)?;
        let instructions = read_history(&config, layers.len());
        let description = Description {
            created: config.created.clone(),
            ..Description::new(config.platform(), config.config, instructions)
        };

        let mut facts = Vec::new();
        let mut unread = Vec::new();
        for (index, result) in read.into_iter().enumerate() {
            match result {
                Ok(of_layer) => facts.push(of_layer),
                Err(error) => {
                    let what = format!("layer {} ({})", index + 1, layers[index].digest);
                    unread.push(Unread::new(
                        &what,
                        &format!("{error:#}; copy or push the image again"),
                    ));
                }
            }
        }
        Ok(Subject {
            input: name.into(),
            source: source.description,
            digest: Some(digest.to_string()),
            layers: layers
                .iter()
                .enumerate()
                .map(|(index, layer)| summarise(index, layer, &description))
                .collect(),
            description,
            assumptions: Vec::new(),
            unread,
            material: if depth == Depth::Layers {
                Material::Layers(facts)
            } else {
                Material::History
            },
        })
    }

    fn read_dockerfile(
        &self,
        dockerfile: &Dockerfile<'_>,
        choice: &PlatformChoice,
        request: &LintRequest,
        data: &Data,
    ) -> Result<Subject> {
        let mut build = dockerfile.build(&request.build, &choice.platform, None, data)?;
        let material = if request.pulls_base && build.base != "scratch" {
            let name = build.base.clone();
            let base = self
                .pull_base(&build, request.depth)
                .with_context(|| format!("cannot read the base image `{name}`"))?;
            build = dockerfile.build(
                &request.build,
                &choice.platform,
                Some((&name, &base.description.config)),
                data,
            )?;
            Material::PulledBase(Box::new(base))
        } else if build.base_known {
            Material::ImpliedBase
        } else {
            Material::UnknownBase(build.base)
        };
        let mut description = Description::new(build.platform, build.config, build.instructions);
        description.unread_sources = build.unread_sources;
        Ok(Subject {
            input: dockerfile.name.into(),
            source: "Dockerfile".into(),
            digest: None,
            description,
            layers: Vec::new(),
            assumptions: Vec::new(),
            unread: Vec::new(),
            material,
        })
    }

    fn pull_base(&self, build: &Build, depth: Depth) -> Result<Subject> {
        let choice = PlatformChoice {
            platform: build.platform.clone(),
            required: false,
        };
        self.read_image(
            &build.base,
            &Locator::reference(&build.base)?,
            &choice,
            depth,
        )?
        .whole()
    }
}

fn summarise(index: usize, layer: &Layer, description: &Description) -> LayerSummary {
    let made_by = description
        .instructions
        .iter()
        .find(|instruction| instruction.layer == Some(index));
    let text = made_by.map(|instruction| {
        let text = instruction.to_string();
        description.secrets.hide(&SecretWords::of(&text).hide())
    });
    LayerSummary {
        digest: layer.digest.to_string(),
        size: layer.size,
        instruction: text.map(|text| printable(&shorten(&text, 120))),
    }
}

/// Gives an image's history the lines of the Dockerfile that built it.
fn point_at(file: &Path, subject: &mut Subject, request: &LintRequest, data: &Data) -> Result<()> {
    let name = file.display().to_string();
    let text = read_file(file)?;
    let context = ContextFolders::of(file, request.context.as_deref());
    let dockerfile = Dockerfile {
        name: name.trim_start_matches("./"),
        text: &text,
        context: &context,
    };
    let build = dockerfile
        .build(&request.build, &subject.description.platform, None, data)
        .with_context(|| name.clone())?;
    if align(&mut subject.description.instructions, &build.instructions) == 0 {
        subject.assumptions.push(format!(
            "{name} did not build this image: none of its instructions is in the history"
        ));
    }
    Ok(())
}
