use crate::support::server::{Registry, Server, answer};
use crate::support::*;

/// `me:secret`.
const LOGIN: &str = "bWU6c2VjcmV0";

#[test]
fn an_image_is_pulled_by_tag_or_digest() {
    let Some(registry) = Registry::start() else {
        return;
    };
    let workspace = Workspace::new();
    let reference = registry.push("team/app:1", &torch_image());
    let digest = workspace
        .lint(&format!("{reference} --driver 470"))
        .expect(1, &["driver-too-old"])
        .json()["results"][0]["digest"]
        .clone();
    workspace
        .run(&format!("{}/team/app@{digest} --driver 550", registry.host))
        .expect(0, &["registry 127.0.0.1"]);
    workspace
        .run(&format!("{}/team/app:2", registry.host))
        .expect(2, &["no tag `2`", "push the image first"]);
}

#[test]
fn a_password_comes_from_docker_podman_or_a_helper() {
    let folder = Workspace::new();
    if !has("htpasswd") {
        return;
    }
    folder.shell("htpasswd -Bbc users me secret").expect(0, &[]);
    let Some(registry) =
        Registry::configured(folder, "", "auth: {htpasswd: {realm: r, path: users}}")
    else {
        return;
    };
    let reference = registry.push("app:1", &torch_image());
    let host = &registry.host;
    Workspace::new().run(&reference).expect(
        2,
        &["no login for it is stored", &format!("docker login {host}")],
    );
    let auths = |login: &str| format!(r#"{{"auths": {{"{host}": {{"auth": "{login}"}}}}}}"#);
    let refused = Workspace::new()
        .write(".docker/config.json", auths("bWU6aHVudGVyMg=="))
        .run(&reference)
        .expect(2, &["refused access", "config.json"]);
    assert!(!refused.stderr.contains("hunter2"));
    for file in [".docker/config.json", ".config/containers/auth.json"] {
        Workspace::new()
            .write(file, auths(LOGIN))
            .run(&reference)
            .expect(0, &["525.60.13"]);
    }
    let helped = Workspace::new();
    helped.program(
        "docker-credential-cloud",
        r#"echo '{"Username": "me", "Secret": "secret"}'"#,
    );
    helped
        .write(
            ".docker/config.json",
            format!(r#"{{"credHelpers": {{"{host}": "cloud"}}}}"#),
        )
        .run(&reference)
        .expect(0, &["525.60.13"]);
}

#[test]
fn a_token_is_fetched_with_the_login_or_an_identity_token() {
    let Some(registry) = Registry::start() else {
        return;
    };
    registry.push("app:1", &torch_image());
    let backend = registry.host.clone();
    let front = Server::start(move |request, _| {
        let is_known = request.header("authorization") == Some(&format!("Basic {LOGIN}"))
            || request
                .body
                .ends_with(b"refresh_token=id&client_id=imagelint");
        let challenge = format!(
            r#"Bearer realm="http://{}/token",service="s""#,
            request.header("host").unwrap()
        );
        match request.path.starts_with("/token") {
            true if is_known => answer(200, &[], r#"{"access_token": "good"}"#),
            false if request.header("authorization") == Some("Bearer good") => {
                request.forward(&backend)
            }
            _ => answer(401, &[("WWW-Authenticate", &challenge)], ""),
        }
    });
    let cases = [
        ("a password", (format!(r#"{{"auth": "{LOGIN}"}}"#), 0)),
        (
            "an identity token",
            (r#"{"identitytoken": "id"}"#.into(), 0),
        ),
        ("no login", ("{}".into(), 2)),
    ];
    each_case(cases, |(entry, status)| {
        let config = format!(r#"{{"auths": {{"{}": {entry}}}}}"#, front.host);
        Workspace::new()
            .write(".docker/config.json", config)
            .run(&format!("{}/app:1", front.host))
            .expect(status, &[]);
    });
    assert!(
        front
            .requests
            .lock()
            .unwrap()
            .iter()
            .any(|request| request.path.contains("scope=repository%3Aapp%3Apull"))
    );
}

#[test]
fn a_private_ca_must_be_given() {
    let folder = Workspace::new();
    if !has("openssl") {
        return;
    }
    let new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let leaf = "-CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    folder
        .shell(&format!(
            "{new} -subj /CN=ca -keyout ca.key -out ca.crt && {new} -subj /CN=r -keyout key -out crt {leaf}"
        ))
        .expect(0, &[]);
    let ca = folder.read("ca.crt");
    let workspace = Workspace::new();
    let Some(registry) = Registry::configured(folder, "tls: {certificate: crt, key: key}", "")
    else {
        return;
    };
    let reference = registry.push("app:1", &torch_image());
    workspace.run(&reference).expect(2, &["--ca-cert"]);
    workspace
        .write("ca.pem", &ca)
        .run(&format!("{reference} --ca-cert ca.pem --no-cache"))
        .expect(0, &["525.60.13"]);
    workspace
        .write(
            &format!(".config/containers/certs.d/{}/ca.crt", registry.host),
            &ca,
        )
        .run(&reference)
        .expect(0, &["525.60.13"]);
}

#[test]
fn a_proxy_carries_every_request_except_those_to_loopback() {
    let Some(registry) = Registry::start() else {
        return;
    };
    let reference = registry.push("app:1", &torch_image());
    let backend = registry.host.clone();
    let proxy = Server::start(move |request, _| request.forward(&backend));
    let through = |arguments: &str| {
        Workspace::new().shell(&format!(
            "HTTP_PROXY=http://{} imagelint {arguments}",
            proxy.host
        ))
    };
    through(&reference).expect(0, &[]);
    assert_eq!(proxy.fetches(&torch_image()), [0, 0]);
    through("registry.test/app:1 --plain-http").expect(0, &["525.60.13"]);
    assert_eq!(proxy.fetches(&torch_image()), [1, 1]);
}

#[test]
fn tags_share_a_login_and_a_known_one_costs_a_head() {
    let Some(registry) = Registry::start() else {
        return;
    };
    for tag in 1..=3 {
        registry.push(
            &format!("app:{tag}"),
            &torch_image().env("TAG", &tag.to_string()),
        );
    }
    let backend = registry.host.clone();
    let front = Server::start(move |request, _| match request.header("authorization") {
        _ if request.path.starts_with("/token") => {
            answer(200, &[], r#"{"token": "t", "expires_in": 600}"#)
        }
        Some(_) => request.forward(&backend),
        None => {
            let challenge = format!(
                r#"Bearer realm="http://{}/token""#,
                request.header("host").unwrap()
            );
            answer(401, &[("WWW-Authenticate", &challenge)], "")
        }
    });
    let host = &front.host;
    let workspace = Workspace::new();
    workspace.program(
        "docker-credential-cloud",
        r#"echo asked >>calls; echo '{"Username": "me", "Secret": "secret"}'"#,
    );
    workspace.write(
        ".docker/config.json",
        format!(r#"{{"credHelpers": {{"{host}": "cloud"}}}}"#),
    );
    let count = |method: &str, part: &str| {
        let requests = front.requests.lock().unwrap();
        requests
            .iter()
            .filter(|request| request.method == method && request.path.contains(part))
            .count()
    };
    let command = format!("{host}/app:1 {host}/app:2 {host}/app:3 --cache-dir cache");
    let first = workspace.run(&command).expect(0, &[]);
    assert_eq!(
        (workspace.read("calls").as_str(), count("GET", "/token")),
        ("asked\n", 1)
    );

    let fetched = count("GET", "/app/");
    assert_eq!(workspace.run(&command).stdout, first.stdout);
    assert_eq!(count("GET", "/app/"), fetched);
    registry.push("app:1", &torch_image().env("TAG", "moved"));
    assert_ne!(workspace.run(&command).stdout, first.stdout);
}
