use std::fs;
use std::process::Stdio;

use crate::support::server::{Registry, Server};
use crate::support::*;

fn entries(workspace: &Workspace) -> Vec<std::path::PathBuf> {
    let files = workspace
        .path(".cache/imagelint/facts")
        .read_dir()
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    files
        .filter(|file| file.file_name().unwrap().len() == 64)
        .collect()
}

#[test]
fn only_new_layers_are_fetched_whatever_the_target() {
    let Some(registry) = Registry::start() else {
        return;
    };
    let front = Server::before(&registry);
    let workspace = Workspace::new();
    let next = torch_image().pip(&Wheel::new("extra", "1"));
    registry.push("app:1", &torch_image());
    registry.push("app:2", &next);
    workspace
        .run(&format!("{}/app:1 --driver 470", front.host))
        .expect(1, &[]);
    workspace
        .write(".imagelint.yaml", "data: [gpus.yaml]")
        .write(
            "gpus.yaml",
            "gpus: [{models: [Z9], capability: '8.0', class: datacenter}]",
        );
    workspace
        .run(&format!("{}/app:2 --gpu Z9", front.host))
        .expect(0, &[]);
    assert_eq!(front.fetches(&next), [1, 1, 1]);
    workspace
        .run(&format!("{}/app:1 --no-cache", front.host))
        .expect(0, &[]);
    assert_eq!(front.fetches(&next), [2, 2, 1]);
}

#[test]
fn a_corrupt_or_misplaced_entry_is_a_miss() {
    let workspace = Workspace::with(&torch_image());
    let clean = workspace.lint("image --driver 470").stdout;
    let files = entries(&workspace);
    let damages: [fn(Vec<u8>, _) -> _; 4] = [
        |_, _| Vec::new(),
        |own, _| own[..own.len() - 1].into(),
        |own, _| {
            own.iter()
                .map(|byte| byte ^ u8::from(*byte == 0xfd))
                .collect()
        },
        |_, other| other,
    ];
    for damage in damages {
        let contents: Vec<Vec<u8>> = files.iter().map(|file| fs::read(file).unwrap()).collect();
        for (index, file) in files.iter().enumerate() {
            fs::write(
                file,
                damage(
                    contents[index].clone(),
                    contents[(index + 1) % files.len()].clone(),
                ),
            )
            .unwrap();
        }
        assert_eq!(workspace.lint("image --driver 470").stdout, clean);
    }
}

#[test]
fn the_cache_is_bounded_and_can_be_shown_and_cleaned() {
    let workspace = Workspace::with(&torch_image());
    workspace.run("image --cache-size 0").expect(0, &[]);
    workspace.run("image --no-cache").expect(0, &[]);
    workspace.run("cache").expect(0, &["entries  0"]);
    workspace.run("image --cache-dir mine").expect(0, &[]);
    workspace
        .write("mine/facts/notes", "keep")
        .run("cache --cache-dir mine")
        .expect(0, &["entries  4"]);
    workspace
        .shell("imagelint cache clean --cache-dir mine && LC_ALL=C ls -m mine/facts")
        .expect(0, &["CACHEDIR.TAG, notes\n"]);
}

#[test]
fn a_cache_that_cannot_be_written_only_earns_a_warning() {
    let workspace = Workspace::with(&torch_image());
    let clean = workspace.lint("image --driver 470 --no-cache").stdout;
    let blocked = workspace
        .write("file", "")
        .lint("image --driver 470 --cache-dir file/cache");
    // With no room for a byte, every write fails as it does on a full disk.
    let full =
        workspace.shell("trap '' XFSZ; ulimit -f 0; imagelint image --driver 470 --format json");
    for run in [blocked, full] {
        assert_eq!(
            run.expect(1, &["warning: cannot write to the cache"])
                .stdout,
            clean
        );
    }
    workspace
        .write("out.json", "old")
        .shell("trap '' XFSZ; ulimit -f 0; imagelint image -o json=out.json")
        .expect(2, &["cannot write out.json"]);
    assert_eq!(workspace.read("out.json"), "old");
}

#[test]
fn runs_that_share_a_cache_or_get_killed_leave_it_sound() {
    let image = (0..12).fold(torch_image(), |image, number| {
        image.pip(&Wheel::new(&format!("p{number}"), "1").file("data", vec![number; 200_000]))
    });
    let workspace = Workspace::with(&image);
    let started = std::time::Instant::now();
    let clean = workspace.lint("image --driver 470 --no-cache").stdout;
    let whole_run = started.elapsed();
    let start = || {
        workspace
            .command("imagelint")
            .args([
                "image", "--driver", "470", "--format", "json", "-o", "json=out",
            ])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..8 {
        for file in entries(&workspace) {
            fs::remove_file(file).unwrap();
        }
        let mut child = start();
        std::thread::sleep(whole_run.mul_f64(random.f64() * 1.2));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(!workspace.path("out").exists() || workspace.read("out") == clean);
        assert_eq!(workspace.lint("image --driver 470").stdout, clean);
    }
    for file in entries(&workspace) {
        fs::remove_file(file).unwrap();
    }
    for child in [(); 8].map(|()| start()) {
        assert_eq!(
            Run::from(child.wait_with_output().unwrap())
                .expect(1, &[])
                .stdout,
            clean
        );
    }
}
