//! Reads inputs, with the connections and the cache that a process has.

use std::path::Path;

use anyhow::{Context, Result, bail};
use tracing::info;

use super::builds;
use super::input::{DockerfileInput, Input};
use super::layers::{Facts, LayerReader};
use super::outcome::{LayerSummary, Unread};
use super::request::{Depth, LintRequest};
use super::resolver::Uv;
use super::subject::{Material, Subject};
use crate::base::Safe;
use crate::base::{PlatformChoice, SecretWords, shorten};
use crate::build::{Build, BuildSetting, align, read_history};
use crate::data::Data;
use crate::engine::WheelReader;
use crate::engine::resolver::BuildResolver;
use crate::host::{read_file, result_of};
use crate::image::Description;
use crate::source::{self, Delivery, Layer, Locator, Manifest, Source, SourceOptions};

pub struct Reader {
    pub source: SourceOptions,
    pub layers: LayerReader,
    /// Set if builds are to be judged by the wheels that they would install.
    pub resolver: Option<Uv>,
    pub wheels: WheelReader,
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

    /// Reads what is not built yet. With a resolver, that goes on to the image that it would build today.
    pub(super) fn read_build(
        &self,
        setting: BuildSetting<'_>,
        read: impl FnOnce(BuildSetting<'_>) -> Result<Subject>,
    ) -> Result<Subject> {
        let Some(uv) = &self.resolver else {
            return read(setting);
        };
        let resolver = BuildResolver::new(uv);
        let subject = read(BuildSetting {
            resolver: Some(&resolver),
            ..setting
        })?;
        resolver.finish()?;
        super::rebuild::rebuilt(subject, self, setting.data)
    }

    pub(super) fn read(
        &self,
        name: &str,
        input: &Input,
        platform: &PlatformChoice,
        request: &LintRequest,
        data: &Data,
    ) -> Result<Subject> {
        let setting = BuildSetting::new(&request.build, &platform.platform, data);
        match input {
            Input::Image(locator) => {
                let mut subject = self.read_image(name, locator, platform, request.depth, data)?;
                if let Some(file) = &request.dockerfile {
                    point_at(file, &mut subject, request, data)?;
                }
                Ok(subject)
            }
            Input::Dockerfile(dockerfile) => {
                self.read_dockerfile(name, dockerfile, request, setting)
            }
            Input::Packages(list) => {
                self.read_build(setting, |setting| Ok(builds::of_list(list, &setting)))
            }
            Input::Wheel => builds::of_wheel(name, &setting),
            Input::Folder => bail!(
                "it is a folder; name the Dockerfile in it, or write docker-daemon:NAME for a local image"
            ),
            Input::Services(_) => {
                bail!("it is a compose or bake file; name one Dockerfile or image")
            }
            Input::Objects(_) => bail!("it holds Kubernetes objects; name one image"),
        }
    }

    /// The manifest, what it says, and the facts of each layer that is read.
    fn receive(
        &self,
        delivery: Delivery,
        platform: &PlatformChoice,
        depth: Depth,
        data: &Data,
    ) -> Result<(Manifest, ImageOutline, Vec<Result<Facts>>)> {
        let (manifest, facts) = match (delivery, depth) {
            (Delivery::Stored(manifest, store), Depth::Layers) => {
                // The first text that is redacted takes about as long as the layers do when they are cached.
                let (outline, facts) = std::thread::scope(|scope| {
                    let outlining = scope.spawn(|| ImageOutline::of(&manifest, data));
                    let facts = self.layers.read_stored(&manifest.layers, &*store);
                    (result_of(outlining), facts)
                });
                return Ok((manifest, outline, facts));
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
        };
        let outline = ImageOutline::of(&manifest, data);
        Ok((manifest, outline, facts))
    }

    fn read_image(
        &self,
        name: &str,
        locator: &Locator,
        platform: &PlatformChoice,
        depth: Depth,
        data: &Data,
    ) -> Result<Subject> {
        let source = self.open(locator, platform)?;
        info!("reading {name} from {}", source.description);
        let (Manifest { digest, layers, .. }, outline, read) =
            self.receive(source.delivery, platform, depth, data)?;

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
            layers: outline.layers,
            description: outline.image,
            assumptions: Vec::new(),
            recipe: None,
            changes: Vec::new(),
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
        name: &str,
        dockerfile: &DockerfileInput,
        request: &LintRequest,
        setting: BuildSetting<'_>,
    ) -> Result<Subject> {
        let name = name.trim_start_matches("./");
        let mut base = None;
        if request.pulls_base {
            let build = dockerfile.build(request, setting)?;
            let base_name = &build.contents.base.name;
            if base_name != "scratch" {
                let pulled = self.pull_base(&build, request.depth, setting.data);
                base = Some(
                    pulled.with_context(|| format!("cannot read the base image `{base_name}`"))?,
                );
            }
        }
        self.read_build(setting, |setting| {
            builds::of_dockerfile(name, dockerfile, base, request, setting)
        })
    }

    fn pull_base(&self, build: &Build, depth: Depth, data: &Data) -> Result<Subject> {
        let choice = PlatformChoice {
            platform: build.platform.clone(),
            required: false,
        };
        self.read_image(
            &build.contents.base.name,
            &Locator::reference(&build.contents.base.name)?,
            &choice,
            depth,
            data,
        )?
        .whole()
    }
}

/// What a manifest and its configuration say of an image.
struct ImageOutline {
    image: Description,
    layers: Vec<LayerSummary>,
}

impl ImageOutline {
    fn of(Manifest { config, layers, .. }: &Manifest, data: &Data) -> Self {
        let instructions = read_history(config, layers.len(), data);
        let image = Description {
            created: config.created.clone(),
            ..Description::new(config.platform(), config.config.clone(), instructions)
        };
        let layers = layers.iter().enumerate();
        let layers = layers
            .map(|(index, layer)| summarise(index, layer, &image))
            .collect();
        Self { image, layers }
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
        instruction: text.map(|text| Safe::new(&shorten(&text, 120))),
    }
}

/// Gives an image's history the lines of the Dockerfile that built it.
fn point_at(file: &Path, subject: &mut Subject, request: &LintRequest, data: &Data) -> Result<()> {
    let name = file.display().to_string();
    let setting = BuildSetting::new(&request.build, &subject.description.platform, data);
    let build = DockerfileInput::on_disk(&name, read_file(file)?)
        .build(request, setting)
        .with_context(|| name.clone())?;
    if align(&mut subject.description.instructions, &build.instructions) == 0 {
        subject.assumptions.push(format!(
            "{name} did not build this image: none of its instructions is in the history"
        ));
    }
    Ok(())
}
