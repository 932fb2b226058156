//! Finds the containers that ask for a GPU.

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;

use crate::base::regex;

/// One container of one object.
pub struct PodContainer<'v> {
    /// Such as `namespace/deployment/name/container`.
    pub name: String,
    pub pod: &'v Value,
    pub spec: &'v Value,
}

impl PodContainer<'_> {
    pub fn image(&self) -> &str {
        self.spec["image"].as_str().unwrap_or_default()
    }
}

pub fn parse(text: &str) -> Result<Vec<Value>> {
    if text.trim_start().starts_with('{') {
        return serde_json::Deserializer::from_str(text)
            .into_iter()
            .collect::<Result<_, _>>()
            .context("it is not valid JSON");
    }
    ensure!(
        !regex!(r"(?m)^[^#'\x22]*\{\{-? *[.$a-z]").is_match(text),
        "it is a template; render it first, as in `helm template . | imagelint -`"
    );
    serde_saphyr::from_str_multiple(text).map_err(|error| anyhow!("it is not valid YAML: {error}"))
}

/// The items of a list; none for anything else.
pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A string, a number or a boolean as text.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Whether a GPU is asked for anywhere, outside comments.
pub fn asks_for_gpus(text: &str) -> bool {
    regex!(r#"(?m)^[^#]*nvidia\.com/gpu["']?\s*:\s*["']?[1-9]"#).is_match(text)
}

pub fn gpu_containers(documents: &[Value]) -> Vec<PodContainer<'_>> {
    let mut found = Vec::new();
    for document in documents {
        find(document, None, &mut found);
    }
    found
}

/// The name of an object, or of the controller that made it.
fn name_of(object: &Value) -> Option<String> {
    let metadata = &object["metadata"];
    let controller = &metadata["ownerReferences"][0];
    let named = if controller.is_object() {
        controller
    } else {
        metadata
    };
    let kind = named["kind"]
        .as_str()
        .or(object["kind"].as_str())?
        .to_lowercase();
    let name = named["name"].as_str()?;
    Some(match metadata["namespace"].as_str() {
        Some(namespace) => format!("{namespace}/{kind}/{name}"),
        None => format!("{kind}/{name}"),
    })
}

fn wants_gpu(container: &Value) -> bool {
    let resources = &container["resources"];
    let mut amounts = ["limits", "requests"]
        .iter()
        .filter_map(|kind| resources[kind].as_object())
        .flatten();
    amounts.any(|(name, count)| name.starts_with("nvidia.com/") && *count != 0 && count != "0")
        || resources["claims"].is_array()
}

/// Pod specs are found by their shape, so custom resources such as a PyTorchJob work too.
fn find<'v>(value: &'v Value, outer_owner: Option<&str>, found: &mut Vec<PodContainer<'v>>) {
    let own_name = name_of(value);
    let owner = outer_owner.or(own_name.as_deref());
    if !value["containers"].is_array() {
        for child in items(value).chain(
            value
                .as_object()
                .into_iter()
                .flat_map(|object| object.values()),
        ) {
            find(child, owner, found);
        }
        return;
    }
    for spec in items(&value["initContainers"])
        .chain(items(&value["containers"]))
        .filter(|spec| wants_gpu(spec))
    {
        let name = format!(
            "{}/{}",
            owner.unwrap_or_default(),
            spec["name"].as_str().unwrap_or("container")
        );
        found.push(PodContainer {
            name,
            pod: value,
            spec,
        });
    }
}
