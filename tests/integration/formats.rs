use std::process::Command;

use serde_json::{Value, json};

use crate::support::image::SITE;
use crate::support::*;

const FORMATS: [&str; 9] = [
    "text", "json", "sarif", "github", "gitlab", "junit", "markdown", "html", "csv",
];

pub fn validate(schema: &Value, document: &Value) -> Result<(), String> {
    let mut compiler = boon::Compiler::new();
    let mut schemas = boon::Schemas::new();
    compiler
        .add_resource("schema.json", schema.clone())
        .unwrap();
    let index = compiler.compile("schema.json", &mut schemas).unwrap();
    schemas
        .validate(document, index)
        .map_err(|error| format!("{error:#}"))
}

/// The official schema, as the `serde-sarif` crate ships it.
fn sarif_schema() -> Value {
    let metadata: Value = serde_json::from_str(&sh(Command::new(env!("CARGO")).args([
        "metadata",
        "--format-version=1",
        "--locked",
    ])))
    .unwrap();
    let package = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|package| package["name"] == "serde-sarif")
        .unwrap();
    let file = std::path::Path::new(package["manifest_path"].as_str().unwrap())
        .with_file_name("src/schema.json");
    serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
}

fn write_all(workspace: &Workspace, arguments: &str) -> Run {
    workspace.run(&format!(
        "{arguments} {}",
        FORMATS
            .map(|format| format!("-o {format}=out.{format}"))
            .join(" ")
    ))
}

#[test]
fn each_format_shows_the_same_findings() {
    let workspace = Workspace::new();
    workspace.write(
        "my app/Dockerfile",
        "FROM ubuntu:22.04\nRUN apt-get install -y git \\\n    libcuda1\nRUN pip install tensorrt\n",
    );
    workspace
        .shell(&format!(
            "cp {}/testdata/example/image.tar .",
            project().display()
        ))
        .expect(0, &[]);
    write_all(
        &workspace,
        "'my app/Dockerfile' image.tar --gpu K80 --driver 410.79 --runtime cdi",
    )
    .expect(1, &[]);
    for format in ["text", "github", "gitlab", "junit", "markdown", "csv"] {
        insta::assert_snapshot!(format, workspace.read(&format!("out.{format}")));
    }
    let sarif: Value = serde_json::from_str(&workspace.read("out.sarif")).unwrap();
    validate(&sarif_schema(), &sarif).unwrap();
    let uris: Vec<_> = sarif["runs"][0]["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| &item["locations"][0]["physicalLocation"]["artifactLocation"]["uri"])
        .collect();
    assert_eq!(
        uris,
        [
            "my%20app/Dockerfile",
            "my%20app/Dockerfile",
            "image/image-tar"
        ]
    );
}

#[test]
fn every_format_gives_the_same_status_and_shows_an_incomplete_answer() {
    let workspace = Workspace::with(&torch_image());
    for format in FORMATS {
        workspace
            .run(&format!("image --driver 470 --format {format}"))
            .expect(1, &["driver-too-old"]);
        assert!(
            workspace
                .run(&format!("gone.tar --format {format}"))
                .expect(2, &[])
                .stdout
                .contains("gone.tar"),
            "{format}"
        );
    }
}

#[test]
fn colour_is_for_terminals_unless_it_is_forced_or_refused() {
    let workspace = Workspace::with(&torch_image());
    let is_coloured = |variables: &str| {
        workspace
            .shell(&format!("{variables} imagelint image"))
            .stdout
            .contains('\x1b')
    };
    assert_eq!(
        [
            is_coloured(""),
            is_coloured("CLICOLOR_FORCE=1"),
            is_coloured("CLICOLOR_FORCE=1 NO_COLOR=1")
        ],
        [false, true, false]
    );
}

#[test]
fn text_from_an_image_stays_text() {
    let evil =
        "=1+1\x1b[2J\u{202e}\r::error::x ##[error]<script>alert(1)</script>[a](http://b)|@all\"]]>";
    let wheel = Wheel::new(
        evil.replace('/', "").as_str(),
        evil.replace('/', "").as_str(),
    )
    .binary("x", &Binary::module("_x.so").needs("lib<img>.so"));
    let image = TestImage::debian()
        .step(&format!("RUN {evil}\n::warning::y"))
        .unpack(SITE, &wheel)
        .set("User", json!(evil))
        .env("NVIDIA_DRIVER_CAPABILITIES", evil);
    let workspace = Workspace::with(&image.unpack(
        SITE,
        &Wheel::new("=cmd", "1").binary("y", &Binary::module("_y.so").needs("liby.so")),
    ));
    write_all(&workspace, "image").expect(1, &[]);
    for format in FORMATS {
        let text = workspace.read(&format!("out.{format}"));
        assert!(
            !text.contains(['\x1b', '\r', '\u{202e}']) && !text.contains("##["),
            "{format}: {text}"
        );
        assert!(
            text.lines().all(|line| !line.trim_start().starts_with("::")
                || (format == "github" && line.contains("title="))),
            "{format}"
        );
        if ["html", "junit", "markdown"].contains(&format) {
            assert!(
                !text.contains("<script>alert") && !text.contains("<img>") && !text.contains("]]>"),
                "{format}"
            );
        }
    }
    assert!(
        !workspace.read("out.markdown").contains("[a](")
            && !workspace.read("out.markdown").contains("@all")
    );
    let cells: Vec<_> = csv::Reader::from_path(workspace.path("out.csv"))
        .unwrap()
        .into_records()
        .map(Result::unwrap)
        .collect();
    assert!(
        cells.iter().flatten().any(|cell| cell == "'=cmd")
            && cells.iter().flatten().all(|cell| !cell.starts_with('='))
    );
    workspace
        .shell("python3 -c 'import xml.dom.minidom as m; m.parse(\"out.junit\")'")
        .expect(0, &[]);
}

#[test]
fn secrets_reach_no_report_and_no_cache() {
    let install = "RUN |1 PIP_TOKEN=hunter2 /bin/sh -c pip install -i https://me:hunter2@example.com/cu118?token=hunter2 torch";
    let wheel = torch("2.5.1", "12.2", OLD_CODE).file(
        "torch-2.5.1.dist-info/direct_url.json",
        r#"{"url": "https://me:hunter2@example.com/cu118/t.whl"}"#,
    );
    let image = TestImage::debian()
        .env("HF_TOKEN", "hunter2")
        .step(install)
        .unpack(SITE, &wheel)
        .script("#!/bin/sh\nexport API_KEY=hunter2\nexec \"$@\"\n");
    let workspace = Workspace::with(&image);
    workspace.write("Dockerfile", "FROM ubuntu\nARG TOKEN\nARG AUTH_URL=hunter2\nRUN PASSWORD=hunter2 pip install -i https://$TOKEN@x/cu130 torch==2.11.0\n");
    let run = write_all(
        &workspace,
        "image Dockerfile --driver 470 --build-arg TOKEN=hunter2",
    )
    .expect(1, &["REDACTED"]);
    let cached = workspace
        .path(".cache/imagelint/facts")
        .read_dir()
        .unwrap()
        .map(|entry| std::fs::read(entry.unwrap().path()).unwrap());
    let stored: String = cached
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        .collect();
    assert!(stored.contains("API_KEY=REDACTED"));
    for text in FORMATS
        .iter()
        .map(|format| workspace.read(&format!("out.{format}")))
        .chain([run.stdout, run.stderr, stored])
    {
        assert!(!text.contains("hunter2"), "{text}");
    }
}

#[test]
fn the_html_report_sorts_and_filters_in_a_browser() {
    if !has("chromium") {
        return;
    }
    let workspace = Workspace::with(&torch_image());
    TestImage::debian().write(&workspace.path("plain"));
    workspace
        .run("image plain --driver 470 -o html=report.html")
        .expect(1, &[]);
    // The page allows only its own script, so the driver runs in a frame around it.
    let driver = r##"<iframe src="report.html" onload="drive(this.contentDocument)"></iframe><pre id="out"></pre><script>
        function drive(page) {
          const shown = () => [...page.querySelectorAll('#results tbody')].filter(it => it.offsetHeight).map(it => it.rows[0].cells[0].textContent).join();
          const steps = [shown()], evidence = page.querySelector('article');
          page.querySelectorAll('th button')[3].click(); steps.push(shown());
          const filter = page.getElementById('filter');
          filter.value = 'TOO-OLD'; filter.dispatchEvent(new Event('input')); steps.push(shown(), evidence.offsetHeight > 0);
          evidence.closest('tbody').querySelector('button').click(); steps.push(evidence.offsetHeight > 0, page.querySelectorAll('.heat td').length > 50);
          out.textContent = steps.join(' / ');
        }</script>"##;
    let sandbox = if sh(Command::new("id").arg("-u")).trim() == "0" {
        "--no-sandbox"
    } else {
        ""
    };
    let quiet = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync";
    let command = format!(
        "chromium --headless {sandbox} {quiet} --user-data-dir=profile --allow-file-access-from-files --dump-dom file://$PWD/driver.html"
    );
    workspace
        .write("driver.html", driver)
        .shell(&command)
        .expect(
            0,
            &["image,plain / plain,image / image / false / true / true"],
        );
}
