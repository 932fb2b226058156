//! Requests to one repository: login and retries.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use oci_client::secrets::RegistryAuth;
use oci_spec::distribution::Reference;
use reqwest::header::{self, HeaderMap};
use reqwest::{Method, StatusCode, Url};

use super::credentials;
use super::login::{self, Challenge};
use super::retry::{Setback, is_transient, persist};
use super::transport::{Transport, describe, read_body, setback};
use crate::base::shorten;
use crate::host::lock;
use crate::source::manifest::MAX_DOCUMENT;
use crate::source::{Digest, SourceOptions};

const ACCEPT: &str = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json, */*;q=0.1";

pub struct Connection {
    pub transport: Arc<Transport>,
    pub reference: Reference,
    /// The access to ask for, where the registry's challenge is not to decide.
    scope: Option<String>,
    limit: u64,
    session: Mutex<Session>,
}

struct Session {
    /// The first challenge is kept: some registries answer an expired token with one that cannot be met.
    challenge: Option<Challenge>,
    auth: RegistryAuth,
    renew_at: Option<Instant>,
    /// Says whose login was used, for an error message.
    login: String,
    /// `oci-client` cannot replace credentials, so each token gets a client of its own.
    blobs: Option<oci_client::Client>,
}

pub struct Answer {
    status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// It came from where a redirect to another host led.
    is_foreign: bool,
}

impl Connection {
    pub fn new(reference: &Reference, options: &SourceOptions) -> Result<Self> {
        let session = Session {
            challenge: None,
            auth: RegistryAuth::Anonymous,
            renew_at: None,
            login: String::new(),
            blobs: None,
        };
        let scope = reference
            .repository()
            .is_empty()
            .then(|| "registry:catalog:*".into());
        Ok(Self {
            transport: Transport::to(reference, options)?,
            reference: reference.clone(),
            scope,
            limit: MAX_DOCUMENT,
            session: Mutex::new(session),
        })
    }

    pub fn pushing(self) -> Self {
        Self {
            scope: Some(format!(
                "repository:{}:pull,push",
                self.reference.repository()
            )),
            ..self
        }
    }

    /// Accepts answers of up to `limit` bytes.
    pub fn taking(self, limit: u64) -> Self {
        Self { limit, ..self }
    }

    /// The session, with a token that is not about to expire.
    fn session(&self) -> Result<MutexGuard<'_, Session>> {
        let mut session = lock(&self.session);
        if let Some(challenge) = session.challenge.clone()
            && session.renew_at.is_some_and(|at| at <= Instant::now())
        {
            self.log_in(&challenge.asking_for(self.scope.as_deref()), &mut session)?;
        }
        Ok(session)
    }

    fn log_in(&self, challenge: &Challenge, session: &mut Session) -> Result<()> {
        let repository = self.reference.repository();
        let found = credentials::find(self.reference.registry(), repository);
        session.login = found.description;
        let Transport {
            runtime,
            http,
            plain_http,
            ..
        } = &*self.transport;
        let granted = persist(|| {
            runtime.block_on(login::answer(
                http,
                challenge,
                repository,
                &found.credential,
                *plain_http,
            ))
        })?;
        let (auth, lifetime) = granted.ok_or_else(|| self.refusal(session))?;
        session.auth = auth;
        session.renew_at = lifetime.map(|time| Instant::now() + time.mul_f32(0.8));
        session.blobs = None;
        Ok(())
    }

    /// Makes the next request log in afresh.
    pub fn forget_login(&self, challenge: Option<Challenge>) {
        let mut session = lock(&self.session);
        session.challenge = session.challenge.take().or(challenge);
        session.renew_at = Some(Instant::now());
    }

    fn refusal(&self, session: &Session) -> anyhow::Error {
        let host = self.reference.registry();
        let login = &session.login;
        let what = Some(self.reference.repository())
            .filter(|name| !name.is_empty())
            .unwrap_or("its catalog");
        let command = if is_google(host) {
            "gcloud auth configure-docker"
        } else {
            "docker login"
        };
        anyhow!(
            "{host} refused access to {what} (unauthorized{login}); check the name, and log in with `{command} {host}`"
        )
    }

    pub fn blob_client(&self) -> Result<oci_client::Client> {
        let mut session = self.session()?;
        if let Some(client) = &session.blobs {
            return Ok(client.clone());
        }
        let client = self.transport.blob_client()?;
        self.transport.runtime.block_on(
            client.store_auth_if_needed(self.reference.resolve_registry(), &session.auth),
        );
        Ok(session.blobs.insert(client).clone())
    }

    /// The address of a path below `/v2/`.
    pub fn url(&self, path: &str) -> Result<Url> {
        let scheme = if self.transport.plain_http {
            "http"
        } else {
            "https"
        };
        let host = self.reference.resolve_registry();
        Url::parse(&format!("{scheme}://{host}/v2/{path}"))
            .with_context(|| format!("`{host}` is not a registry's host name"))
    }

    /// A manifest or a configuration; `None` if the registry has none by that name.
    pub fn document(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.get(&self.url(&format!("{}/{path}", self.reference.repository()))?)?
            .map(verified)
            .transpose()
    }

    pub fn get(&self, url: &Url) -> Result<Option<Answer>> {
        self.send(Method::GET, url, None)
    }

    /// `None` for "not found". The body comes with its content type.
    pub fn send(
        &self,
        method: Method,
        url: &Url,
        body: Option<(&str, &[u8])>,
    ) -> Result<Option<Answer>> {
        let mut answer = persist(|| self.attempt(&method, url, body))?;
        // A challenge from where a redirect led must not be answered with this registry's login.
        if answer.status == StatusCode::UNAUTHORIZED && !answer.is_foreign {
            self.forget_login(Challenge::parse(&answer.headers));
            answer = persist(|| self.attempt(&method, url, body))?;
        }
        match answer.status.as_u16() {
            200..=202 => Ok(Some(answer)),
            404 => Ok(None),
            401 | 403 => Err(self.refusal(&*self.session()?)),
            _ => Err(self.complaint(&answer)),
        }
    }

    /// Any answer but one that says to come back later.
    fn attempt(
        &self,
        method: &Method,
        url: &Url,
        body: Option<(&str, &[u8])>,
    ) -> Result<Answer, Setback> {
        let auth = self.session()?.auth.clone();
        let answer =
            match self
                .transport
                .runtime
                .block_on(self.exchange(method.clone(), url, body, auth))
            {
                Ok(answer) => answer,
                Err(error) => {
                    return Err(match error.downcast() {
                        Ok(error) => setback(self.reference.resolve_registry(), error),
                        Err(other) => Setback::Final(describe(other)),
                    });
                }
            };
        // Docker Hub's pull quota lasts for hours.
        if is_transient(answer.status.as_u16())
            && !String::from_utf8_lossy(&answer.body).contains("pull rate limit")
        {
            let asked = answer
                .headers
                .get(header::RETRY_AFTER)
                .and_then(|value| value.to_str().ok()?.parse().ok());
            return Err(Setback::Transient(
                self.complaint(&answer),
                asked.map(Duration::from_secs),
            ));
        }
        Ok(answer)
    }

    fn complaint(&self, answer: &Answer) -> anyhow::Error {
        let host = self.reference.resolve_registry();
        let said = shorten(&String::from_utf8_lossy(&answer.body), 200);
        anyhow!(
            "{host} answered {}: {said}; try again later, or log in for a higher quota",
            answer.status
        )
    }

    async fn exchange(
        &self,
        method: Method,
        url: &Url,
        body: Option<(&str, &[u8])>,
        auth: RegistryAuth,
    ) -> Result<Answer> {
        let mut request = self
            .transport
            .http
            .request(method, url.clone())
            .header(header::ACCEPT, ACCEPT);
        if let Some((kind, bytes)) = body {
            request = request
                .header(header::CONTENT_TYPE, kind)
                .header(header::CONTENT_LENGTH, bytes.len())
                .body(bytes.to_vec());
        }
        let request = match auth {
            RegistryAuth::Anonymous => request,
            RegistryAuth::Basic(user, password) => request.basic_auth(user, Some(password)),
            RegistryAuth::Bearer(token) => request.bearer_auth(token),
        };
        let response = request.send().await?;
        let status = response.status();
        let headers = response.headers().clone();
        let is_foreign = url.origin() != response.url().origin();
        Ok(Answer {
            status,
            headers,
            is_foreign,
            body: read_body(response, self.limit).await?,
        })
    }
}

fn verified(Answer { headers, body, .. }: Answer) -> Result<Vec<u8>> {
    let stated = headers
        .get("docker-content-digest")
        .and_then(|value| value.to_str().ok()?.parse::<Digest>().ok());
    // A schema 1 digest leaves out the signature; such a manifest is refused later, with a better message.
    let is_signed = headers
        .get(header::CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().ends_with(b"prettyjws"));
    if let Some(digest) = stated
        && !is_signed
    {
        digest
            .verify(&body)
            .context("the registry sent a corrupt manifest or configuration")?;
    }
    Ok(body)
}

pub fn is_google(host: &str) -> bool {
    host.ends_with("gcr.io") || host.ends_with("-docker.pkg.dev")
}
