//! `place`: the node affinity that admits the nodes on which a lint passes.

mod affinity;
mod amd;
mod cover;
mod edit;
mod grid;
mod pools;
mod survey;
mod work;

use crate::gpu::Vendor;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde_json::Value;

use self::affinity::Term;
pub use self::edit::as_yaml;
use self::survey::Survey;
use self::work::{Standing, Work};
use super::containers::PodContainer;
use super::document::{self, YamlNode};
use super::objects::{Objects, kind_of};
use super::workloads::{PodWorkload, Twins, Workloads};
use crate::base::decode;
use crate::engine::{Engine, Input, Verdict};
use crate::source::Locator;
use crate::start::Overrides;
use crate::target::TargetSpec;

/// What is said of one pod or image, beside its affinity.
#[derive(Default)]
struct Answer {
    /// One of these must hold. With none, no node could serve.
    terms: Vec<Term>,
    /// Why some nodes were left out on which a lint may pass.
    left_out: Vec<String>,
    /// The commonest reason for which the other nodes do not serve.
    obstacle: Option<String>,
    /// The pod's own affinity already admits no node that does not serve, as it does after an earlier run.
    is_needless: bool,
}

/// Works out affinities, and gathers what the user must be told.
pub struct Placer<'e> {
    engine: &'e Engine,
    specs: &'e [TargetSpec],
    /// The targets are a cluster's own nodes or pools. Otherwise every node that could exist is considered.
    has_pools: bool,
    /// Many pods start one image in one way.
    surveys: HashMap<(String, Overrides, Vec<TargetSpec>), Rc<Survey>>,
    pub remarks: Vec<String>,
    /// One for each image or pod that no node could serve.
    pub refusals: Vec<String>,
    /// Some GPU work was left as it is, though a node may serve it.
    has_unplaced: bool,
}

impl<'e> Placer<'e> {
    pub fn new(engine: &'e Engine, specs: &'e [TargetSpec]) -> Result<Self> {
        let has_pools = specs
            .iter()
            .all(|spec| spec.name.is_some() || !spec.nodes.is_empty());
        let is_open = specs
            .iter()
            .all(|spec| spec.gpu.is_none() && spec.driver.is_none());
        ensure!(
            has_pools || is_open,
            "`place` works out the GPUs and drivers itself; to choose among your own nodes, give --target or --target-from nodes.json"
        );
        Ok(Self {
            engine,
            specs,
            has_pools,
            surveys: HashMap::new(),
            remarks: Vec::new(),
            refusals: Vec::new(),
            has_unplaced: false,
        })
    }

    pub fn verdict(&self) -> Verdict {
        if self.has_unplaced && self.engine.policy.is_strict {
            Verdict::Incomplete
        } else if self.refusals.is_empty() {
            Verdict::Pass
        } else {
            Verdict::Fail
        }
    }

    /// `None` if no node could serve.
    pub fn image(&mut self, name: &str, input: &Input) -> Result<Option<Value>> {
        let work = || Work::new(self.engine, name, input, &self.engine.request.overrides);
        let mut answer = if self.has_pools {
            pools::answer(&mut [work()], self.specs, &[])?
        } else {
            grid::answer(&[Rc::new(Survey::of(work(), self.specs)?)], &[])?
        };
        // Nothing but the image itself says whose GPU it is for.
        if !self.has_pools && answer.terms.is_empty() {
            let on_amd = amd::answer(&mut [work()], &self.specs[0])?;
            if !on_amd.terms.is_empty() {
                answer = on_amd;
            }
        }
        let terms = self.accept(name, answer);
        Ok(terms.map(|terms| affinity::added_to(Value::Null, &terms)))
    }

    /// The same text, with an affinity for each GPU pod that some node could serve.
    pub fn objects(&mut self, text: &str) -> Result<String> {
        let files = [document::parse(&decode(text.as_bytes()))?];
        let objects = Objects::new(&files, vec![""]);
        let Workloads { tied, untied, .. } =
            Workloads::among(&objects, self.engine, self.specs, Twins::Kept)?;
        for one in untied {
            self.leave(&one.name, &one.doubt.why);
        }
        let mut affinities = HashMap::new();
        let by_pod = tied
            .iter()
            .into_group_map_by(|workload| pod_spec(&workload.container));
        for pod in tied
            .iter()
            .map(|workload| pod_spec(&workload.container))
            .unique()
        {
            let workloads = &by_pod[&pod];
            let PodWorkload {
                name, container, ..
            } = workloads[0];
            if container
                .pod_field("nodeName")
                .text()
                .is_some_and(|node| !node.is_empty())
            {
                self.leave(name, "it names its node");
            } else if kind_of(container.object()) == "TrainJob" {
                self.leave(name, "a TrainJob has no affinity of its own; put its image's affinity in its runtime");
            } else if let (name, answer @ Answer { is_needless, .. }) =
                self.named_answer(workloads)?
                && let Some(terms) = self.accept(name, answer)
                && !is_needless
            {
                // One that is inherited, from a workflow or a runtime, would be hidden by the new one.
                let own = edit::to_value(container.pod_field("affinity"), &HashMap::new());
                affinities.insert(pod, affinity::added_to(own, &terms));
            }
        }
        edit::with_affinities(text, &files[0], &affinities)
    }

    /// A pod's answer, with the name of the container that it is about. If no node serves, that is the one at fault.
    fn named_answer<'w>(&mut self, workloads: &[&'w PodWorkload<'_>]) -> Result<(&'w str, Answer)> {
        let mut answer = self.pod(workloads)?;
        if answer.terms.is_empty() && workloads.len() > 1 {
            for workload in workloads {
                let alone = self.pod(&[workload])?;
                if alone.terms.is_empty() {
                    return Ok((&workload.name, alone));
                }
            }
            answer.obstacle = Some("each of the pod's GPU containers needs other nodes".into());
        }
        Ok((&workloads[0].name, answer))
    }

    /// A node must serve all the GPU containers of a pod.
    fn pod(&mut self, workloads: &[&PodWorkload<'_>]) -> Result<Answer> {
        let containers = workloads
            .iter()
            .map(|workload| &workload.container)
            .collect_vec();
        let mut inputs = Vec::new();
        for workload in workloads {
            inputs.push(Input::Image(Locator::reference(&workload.image)?));
        }
        let engine = self.engine;
        let works = workloads.iter().zip(&inputs).map(|(workload, input)| {
            Work::new(engine, &workload.image, input, &workload.overrides)
        });
        if self.has_pools {
            let mut answer =
                pools::answer(&mut works.collect_vec(), &workloads[0].specs, &containers)?;
            answer.obstacle = workloads[0]
                .doubts
                .first()
                .map(|doubt| doubt.why.clone())
                .or(answer.obstacle);
            return Ok(answer);
        }
        if workloads[0].vendor == Some(Vendor::Amd) {
            return amd::answer(&mut works.collect_vec(), &self.specs[0]);
        }
        let mut surveys = Vec::new();
        for (workload, work) in workloads.iter().zip(works) {
            let mut specs = workload.specs.clone();
            // It selects a GPU that is not known, so those that are known are not all that it may get.
            if !workload.doubts.is_empty() {
                specs = vec![TargetSpec {
                    gpu: None,
                    ..specs.swap_remove(0)
                }];
            }
            let key = (workload.image.clone(), workload.overrides.clone(), specs);
            if !self.surveys.contains_key(&key) {
                self.surveys
                    .insert(key.clone(), Rc::new(Survey::of(work, &key.2)?));
            }
            surveys.push(self.surveys[&key].clone());
        }
        grid::answer(&surveys, &containers)
    }

    fn leave(&mut self, name: &str, why: &str) {
        self.has_unplaced = true;
        self.remarks.push(format!("{name} is left as it is: {why}"));
    }

    fn accept(&mut self, name: &str, answer: Answer) -> Option<Vec<Term>> {
        self.remarks
            .extend(answer.left_out.iter().map(|why| format!("{name}: {why}")));
        if !answer.terms.is_empty() {
            return Some(answer.terms);
        }
        self.refusals.push(match answer.obstacle {
            Some(obstacle) => format!("no node could serve {name}: {obstacle}"),
            None => format!("no node is known to serve {name}"),
        });
        None
    }
}

/// The mapping in which the container's pod has its affinity. In Argo and KServe too, that is the one that holds it.
fn pod_spec(container: &PodContainer<'_>) -> *const YamlNode {
    container
        .holders
        .last()
        .map_or(container.spec, |holder| holder.node)
}

/// The commonest reason among some failures.
fn commonest<'s>(standings: impl Iterator<Item = &'s Standing>) -> Option<String> {
    let reasons = standings.filter_map(|standing| match standing {
        Standing::Fails(why) => Some(why),
        _ => None,
    });
    let (why, _) = reasons
        .counts()
        .into_iter()
        .max_by_key(|(why, count)| (*count, *why))?;
    Some(why.to_string())
}
