//! Requests to one repository: scheme, trust, login and retries.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, bail, ensure};
use oci_client::client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol};
use oci_client::secrets::RegistryAuth;
use oci_spec::distribution::Reference;
use reqwest::{Response, StatusCode, header};
use tokio::runtime::Runtime;

use super::credentials;
use super::login::{self, Challenge};
use crate::source::Options;
use crate::source::manifest::MAX_DOCUMENT;
use crate::text::{regex, shorten};

const USER_AGENT: &str = concat!("imagelint/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// A limit on silence, never on a whole transfer.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
pub const ATTEMPTS: u32 = 4;
const ACCEPT: &str = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json, */*;q=0.1";

pub struct Connection {
    pub runtime: Runtime,
    pub reference: Reference,
    http: reqwest::Client,
    plain_http: bool,
    loopback: bool,
    roots: Vec<Vec<u8>>,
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

impl Connection {
    pub fn new(reference: &Reference, options: &Options) -> Result<Self> {
        #[expect(deprecated, reason = "ring builds with a C compiler alone; it only lacks post-quantum key exchange")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let (host, runtime) = (
            reference.resolve_registry(),
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?,
        );
        let (loopback, roots) = (is_loopback(host), extra_roots(reference.registry(), options)?);
        let mut builder = reqwest::Client::builder()
            .user_agent(USER_AGENT)
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(STALL_TIMEOUT);
        for pem in &roots {
            builder = builder.tls_certs_merge(reqwest::Certificate::from_pem_bundle(pem)?);
        }
        let http = if loopback { builder.no_proxy() } else { builder }
            .build()
            .map_err(describe)
            .context("cannot set up TLS")?;
        let answers_plainly = || {
            let ping = runtime.block_on(async { http.get(format!("http://{host}/v2/")).send().await });
            ping.is_ok_and(|answer| answer.status() != StatusCode::BAD_REQUEST)
        };
        let plain_http = options.plain_http || (loopback && answers_plainly());
        let session = Session {
            challenge: None,
            auth: RegistryAuth::Anonymous,
            renew_at: None,
            login: String::new(),
            blobs: None,
        };
        Ok(Self {
            runtime,
            reference: reference.clone(),
            http,
            plain_http,
            loopback,
            roots,
            session: Mutex::new(session),
        })
    }

    /// The session, with a token that is not about to expire.
    fn session(&self) -> Result<MutexGuard<'_, Session>> {
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(challenge) =
            session.challenge.clone().filter(|_| session.renew_at.is_some_and(|at| at <= Instant::now()))
        {
            let found = credentials::find(self.reference.registry(), self.reference.repository());
            session.login = found.description;
            let granted = self.runtime.block_on(login::answer(
                &self.http,
                &challenge,
                self.reference.repository(),
                found.credential,
                self.plain_http,
            ))?;
            let (auth, lifetime) = granted.ok_or_else(|| self.refusal(&session))?;
            (session.auth, session.renew_at, session.blobs) =
                (auth, lifetime.map(|time| Instant::now() + time.mul_f32(0.8)), None);
        }
        Ok(session)
    }

    /// Makes the next request log in afresh.
    pub fn forget_login(&self, challenge: Option<Challenge>) {
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        session.challenge = session.challenge.take().or(challenge);
        session.renew_at = Some(Instant::now());
    }

    fn refusal(&self, session: &Session) -> anyhow::Error {
        let (host, repository, login) = (self.reference.registry(), self.reference.repository(), &session.login);
        let google = host.ends_with("gcr.io") || host.ends_with("-docker.pkg.dev");
        let command = if google { "gcloud auth configure-docker" } else { "docker login" };
        anyhow!(
            "{host} refused access to {repository} (unauthorized{login}); check the name, and log in with `{command} {host}`"
        )
    }

    pub fn blob_client(&self) -> Result<oci_client::Client> {
        let mut session = self.session()?;
        if let Some(client) = &session.blobs {
            return Ok(client.clone());
        }
        let root = |pem: &Vec<u8>| Certificate { encoding: CertificateEncoding::Pem, data: pem.clone() };
        let client = oci_client::Client::try_from(ClientConfig {
            protocol: if self.plain_http { ClientProtocol::Http } else { ClientProtocol::Https },
            extra_root_certificates: self.roots.iter().map(root).collect(),
            connect_timeout: Some(CONNECT_TIMEOUT),
            read_timeout: Some(STALL_TIMEOUT),
            user_agent: USER_AGENT,
            // Its only way to ignore the environment's proxy is to name one that applies to no host.
            http_proxy: self.loopback.then(|| "http://localhost".into()),
            no_proxy: self.loopback.then(|| "*,0.0.0.0/0,::/0".into()),
            ..ClientConfig::default()
        })?;
        self.runtime.block_on(client.store_auth_if_needed(self.reference.resolve_registry(), &session.auth));
        Ok(session.blobs.insert(client).clone())
    }

    /// A manifest or a configuration; `None` if the registry has none by that name.
    pub fn document(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let (scheme, host) = (if self.plain_http { "http" } else { "https" }, self.reference.resolve_registry());
        let url = format!("{scheme}://{host}/v2/{}/{path}", self.reference.repository());
        let (mut attempt, mut logged_in) = (0, false);
        loop {
            let request = self.http.get(&url).header(header::ACCEPT, ACCEPT);
            let request = match &self.session()?.auth {
                RegistryAuth::Anonymous => request,
                RegistryAuth::Basic(user, password) => request.basic_auth(user, Some(password)),
                RegistryAuth::Bearer(token) => request.bearer_auth(token),
            };
            let response =
                self.runtime.block_on(async { request.send().await }).map_err(|error| unreachable(host, error))?;
            let (status, headers) = (response.status(), response.headers().clone());
            // A challenge from where a redirect led must not be answered with this registry's login.
            let from_registry = reqwest::Url::parse(&url).is_ok_and(|url| url.origin() == response.url().origin());
            let body = self.runtime.block_on(read_body(response))?;
            attempt += 1;
            match status.as_u16() {
                200 => return verified(body, &headers).map(Some),
                404 => return Ok(None),
                401 if !logged_in && from_registry => {
                    self.forget_login(Challenge::parse(&headers));
                    logged_in = true;
                }
                401 | 403 => return Err(self.refusal(&*self.session()?)),
                code => {
                    let said = shorten(&String::from_utf8_lossy(&body), 200);
                    // Docker Hub's pull quota lasts for hours.
                    if !is_transient(code) || attempt >= ATTEMPTS || said.contains("pull rate limit") {
                        bail!("{host} answered {status}: {said}; try again later, or log in for a higher quota");
                    }
                    let asked = headers.get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
                    thread::sleep(asked.map_or(backoff(attempt), |seconds: u64| Duration::from_secs(seconds.min(60))));
                }
            }
        }
    }
}

fn verified(body: Vec<u8>, headers: &header::HeaderMap) -> Result<Vec<u8>> {
    let stated = headers
        .get("docker-content-digest")
        .and_then(|value| value.to_str().ok()?.parse::<crate::source::Digest>().ok());
    // A schema 1 digest leaves out the signature; such a manifest is refused later, with a better message.
    let is_signed = headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().ends_with(b"prettyjws"));
    if let Some(digest) = stated.filter(|_| !is_signed) {
        digest.verify(&body).context("the registry sent a corrupt manifest or configuration")?;
    }
    Ok(body)
}

pub fn is_transient(status: u16) -> bool {
    matches!(status, 408 | 429 | 499 | 500 | 502..=504 | 522)
}

pub fn backoff(attempt: u32) -> Duration {
    Duration::from_millis(250 << attempt)
}

pub async fn read_body(mut response: Response) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(describe)? {
        body.extend_from_slice(&chunk);
        ensure!(
            body.len() as u64 <= MAX_DOCUMENT,
            "the registry's answer is over the 16 MiB limit for manifests and configurations"
        );
    }
    Ok(body)
}

/// An error with all its causes, and without the query of any address: signed ones grant access.
pub fn describe(error: impl std::error::Error + Send + Sync + 'static) -> anyhow::Error {
    anyhow!("{}", regex!(r"(https?://[^\s?]*)\?[^\s)]*").replace_all(&format!("{:#}", anyhow::Error::new(error)), "$1"))
}

pub fn unreachable(host: &str, error: reqwest::Error) -> anyhow::Error {
    let cause = describe(error.without_url()).to_string();
    let advice = if cause.contains("certificate") {
        "if the registry uses a private CA, pass it with --ca-cert"
    } else if cause.contains("InvalidContentType") || cause.contains("corrupt message") {
        "if the registry has no TLS, pass --plain-http"
    } else {
        "check the host name, the network and HTTPS_PROXY"
    };
    anyhow!("cannot reach {host}: {cause}; {advice}")
}

fn is_loopback(host: &str) -> bool {
    let url = reqwest::Url::parse(&format!("http://{host}")).ok();
    let name = url.as_ref().and_then(|url| url.host_str()).unwrap_or_default().trim_matches(['[', ']']);
    name == "localhost" || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// One PEM block for each CA from `--ca-cert` and from the host's `certs.d` folders.
fn extra_roots(host: &str, options: &Options) -> Result<Vec<Vec<u8>>> {
    let own = credentials::config_home().map(|home| home.join("containers/certs.d"));
    let folders = own.into_iter().chain(["/etc/containers/certs.d", "/etc/docker/certs.d"].map(PathBuf::from));
    let found =
        folders.filter_map(|folder| fs::read_dir(folder.join(host)).ok()).flatten().flatten().map(|entry| entry.path());
    let mut roots = Vec::new();
    for file in
        options.ca_files.iter().cloned().chain(found.filter(|file| file.extension().is_some_and(|end| end == "crt")))
    {
        let (text, before) = (crate::text::read_file(&file)?, roots.len());
        let blocks = regex!("(?s)-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----").find_iter(&text);
        roots.extend(blocks.map(|block| block.as_str().as_bytes().to_vec()));
        ensure!(roots.len() > before, "{} holds no PEM certificate", file.display());
    }
    Ok(roots)
}
