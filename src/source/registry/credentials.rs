//! The logins that Docker and Podman have stored, looked up in their order.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use oci_spec::distribution::Reference;
use serde::Deserialize;

use super::google::{Ambient, is_google};
use super::helper::{self, Answers};
use super::transport::Transport;
use crate::base::path;
use crate::host::read_file;

const HUB_KEY: &str = "https://index.docker.io/v1/";

/// It has no `Debug`, so that it cannot be printed by accident.
#[derive(Clone)]
pub enum Credential {
    Password(String, String),
    IdentityToken(String),
    RegistryToken(String),
}

pub struct Found {
    pub credential: Option<Credential>,
    /// A clause for the message that reports a refusal.
    pub description: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LoginFile {
    auths: Option<BTreeMap<String, StoredLogin>>,
    cred_helpers: Option<BTreeMap<String, String>>,
    creds_store: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredLogin {
    auth: String,
    username: String,
    password: String,
    identitytoken: String,
    registrytoken: String,
}

pub fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

pub fn config_home() -> Option<PathBuf> {
    variable("XDG_CONFIG_HOME").or_else(|| Some(env::home_dir()?.join(".config")))
}

fn podman_logins() -> Option<PathBuf> {
    if let Some(folder) = variable("XDG_RUNTIME_DIR") {
        return Some(folder.join("containers/auth.json"));
    }
    let user = fs::metadata("/proc/self").ok()?.uid();
    Some(format!("/run/containers/{user}/auth.json").into())
}

/// A broken file or helper does not stop the search, since a public image needs no login at all.
pub fn find(reference: &Reference, transport: &Transport) -> Found {
    let host = reference.registry();
    let files = [
        variable("REGISTRY_AUTH_FILE"),
        variable("DOCKER_CONFIG")
            .or_else(|| Some(env::home_dir()?.join(".docker")))
            .map(|dir| dir.join("config.json")),
        podman_logins(),
        config_home().map(|dir| dir.join("containers/auth.json")),
    ];
    let inline = env::var("DOCKER_AUTH_CONFIG")
        .ok()
        .filter(|text| !text.is_empty())
        .map(|text| ("DOCKER_AUTH_CONFIG".to_owned(), Ok(text)));
    let stored = files
        .into_iter()
        .flatten()
        .filter(|file| file.exists())
        .map(|file| (file.display().to_string(), read_file(&file)));
    let from_files = inline.into_iter().chain(stored).map(|(place, text)| {
        let found =
            text.and_then(|text| look_up(&text, host, reference.repository(), &transport.answers));
        (place, found)
    });
    let from_google = is_google(host)
        .then_some("Google's default credentials")
        .into_iter()
        .map(|place| {
            let ask = || Ambient::here().credential(&transport.runtime, &transport.http);
            (place.to_owned(), transport.answers.of(place, ask))
        });
    let mut description = ", and no login for it is stored".to_owned();
    for (place, found) in from_files.chain(from_google) {
        match found {
            Ok(None) => {}
            Ok(credential) => {
                return Found {
                    credential,
                    description: format!(" with the login from {place}"),
                };
            }
            Err(error) => {
                description = format!(", and the login in {place} is unusable: {error:#}")
            }
        }
    }
    Found {
        credential: None,
        description,
    }
}

/// A key without its scheme and API path.
fn normalize(key: &str) -> String {
    let bare = match key.split_once("://") {
        Some((_, rest)) => rest.split('/').next().unwrap_or(rest),
        None => key
            .trim_end_matches('/')
            .trim_end_matches("/v1")
            .trim_end_matches("/v2"),
    };
    if matches!(bare, "index.docker.io" | "registry-1.docker.io") {
        "docker.io".into()
    } else {
        bare.into()
    }
}

fn look_up(
    text: &str,
    host: &str,
    repository: &str,
    answers: &Answers,
) -> Result<Option<Credential>> {
    // The parser's own message may quote a secret.
    let config: LoginFile =
        serde_json::from_str(text).map_err(|error| anyhow!("bad JSON at line {}", error.line()))?;
    let host = normalize(host);
    let own_helper = config
        .cred_helpers
        .into_iter()
        .flatten()
        .find(|(key, _)| normalize(key) == host)
        .map(|(_, helper)| helper);
    let helped = match own_helper
        .or(config.creds_store)
        .filter(|name| !name.is_empty())
    {
        Some(name) => {
            let server = if host == "docker.io" { HUB_KEY } else { &host };
            answers.of(&name, || helper::ask(&name, server))
        }
        None => Ok(None),
    };
    if let Ok(Some(_)) = helped {
        return helped;
    }
    // Podman's keys may name a namespace; the most specific one wins.
    let name = format!("{host}/{repository}");
    let entries = config
        .auths
        .into_iter()
        .flatten()
        .map(|(key, entry)| (normalize(&key), entry));
    let entry = entries
        .filter(|(key, _)| path::below(&name, key).is_some())
        .max_by_key(|(key, _)| key.len());
    entry
        .map(|(_, entry)| entry.credential())
        .transpose()?
        .flatten()
        .map_or(helped, |credential| Ok(Some(credential)))
}

impl StoredLogin {
    fn credential(self) -> Result<Option<Credential>> {
        Ok(if !self.registrytoken.is_empty() {
            Some(Credential::RegistryToken(self.registrytoken))
        } else if !self.identitytoken.is_empty() {
            Some(Credential::IdentityToken(self.identitytoken))
        } else if !self.auth.is_empty() {
            let decoded = BASE64_STANDARD
                .decode(self.auth.trim())
                .ok()
                .and_then(|bytes| String::from_utf8(bytes).ok());
            let (user, password) = decoded
                .as_deref()
                .and_then(|text| text.split_once(':'))
                .context("`auth` is not base64 of USER:PASSWORD")?;
            Some(Credential::Password(user.into(), password.into()))
        } else {
            (!self.username.is_empty())
                .then_some(Credential::Password(self.username, self.password))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn user(config: &str, host: &str, repository: &str) -> Option<String> {
        match look_up(config, host, repository, &Answers::default()).unwrap()? {
            Credential::Password(user, password) => Some(format!("{user} {password}")),
            _ => None,
        }
    }

    #[test]
    fn keys_match_as_docker_and_podman_write_them() {
        let config = r#"{"auths": {"https://index.docker.io/v1/": {"auth": "aHViOmE6Yg=="}, "empty.io": {"auth": ""},
            "quay.io": {"username": "all", "password": "1"}, "quay.io/team": {"username": "team", "password": "2"}}}"#;
        assert_eq!(
            user(config, "docker.io", "library/x").as_deref(),
            Some("hub a:b")
        );
        assert_eq!(user(config, "quay.io", "team/x").as_deref(), Some("team 2"));
        assert_eq!(user(config, "quay.io", "teams/x").as_deref(), Some("all 1"));
        assert_eq!(user(config, "empty.io", "x"), None);
        assert_eq!(user(config, "quay.io.example.com", "x"), None);
    }
}
