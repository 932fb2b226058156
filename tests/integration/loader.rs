//! The loader model against the real loaders, on generated graphs of libraries.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;

use crate::support::*;

const FOLDERS: [&str; 3] = ["a", "b", "c"];
const LIBRARIES: usize = 4;
/// Opens a plug-in as Python opens an extension, then lists what is mapped.
const MAIN: &str = r#"
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **arguments) {
    if (!dlopen(arguments[1], RTLD_NOW)) return 1;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; (c = getc(maps)) != EOF;) putchar(c);
}"#;

/// One release of library `number`. Every release has `old`, and a new one has `new` too, under a version of its own.
fn release(number: usize, is_new: bool, is_versioned: bool) -> Binary {
    let symbols = [("old", "V1"), ("new", "V2")]
        .into_iter()
        .take(1 + usize::from(is_new));
    symbols.fold(
        Binary::library(&format!("libgen{number}.so.1")),
        |library, (symbol, version)| match is_versioned {
            true => library.exports_as(&format!("{symbol}{number}"), version),
            false => library.exports(&format!("{symbol}{number}")),
        },
    )
}

fn search_path(random: &mut Rng, root: &str) -> String {
    let starts = ["$ORIGIN/..", "${ORIGIN}/../c/..", root];
    let folders = (0..random.usize(1..4)).map(|_| {
        format!(
            "{}/{}",
            starts[random.usize(..3)],
            FOLDERS[random.usize(..3)]
        )
    });
    folders.collect::<Vec<_>>().join(":")
}

/// Links it to some of the libraries from `first` on, and gives it a search path of some kind.
fn connect(
    mut binary: Binary,
    first: usize,
    is_versioned: bool,
    random: &mut Rng,
    root: &str,
) -> Binary {
    for number in first..LIBRARIES {
        if random.u8(..3) == 0 {
            let symbol = if random.u8(..4) == 0 { "new" } else { "old" };
            binary = binary
                .links(&release(number, true, is_versioned))
                .imports(&format!("{symbol}{number}"));
        }
    }
    match random.u8(..5) {
        0 => binary,
        1 | 2 => binary.rpath(&search_path(random, root)),
        _ => binary.runpath(&search_path(random, root)),
    }
}

/// Says whether the graph loaded.
fn compare(seed: u64, compiler: &'static str, system: &TestImage) -> bool {
    let random = &mut Rng::with_seed(seed);
    let workspace = Workspace::new();
    let root = workspace.path("tree").display().to_string();
    let is_versioned = random.bool();
    let mut files = vec![
        (
            "bin".to_owned(),
            connect(
                Binary::hosted("main", compiler, MAIN),
                2,
                is_versioned,
                random,
                &root,
            ),
        ),
        (
            "bin".to_owned(),
            connect(
                Binary::library("libgenplugin.so"),
                0,
                is_versioned,
                random,
                &root,
            ),
        ),
    ];
    for (number, folder) in (0..LIBRARIES).flat_map(|number| FOLDERS.map(|folder| (number, folder)))
    {
        if random.u8(..4) > 0 {
            files.push((
                folder.into(),
                connect(
                    release(number, random.u8(..4) > 0, is_versioned),
                    number + 1,
                    is_versioned,
                    random,
                    &root,
                ),
            ));
        }
    }
    let library_path = if random.bool() {
        format!("{root}/{}", FOLDERS[random.usize(..3)])
    } else {
        "/none".into()
    };
    let mut image = system
        .clone()
        .env("LD_LIBRARY_PATH", &library_path)
        .set("Cmd", json!([format!("{root}/bin/main")]));
    for folder in FOLDERS.iter().chain(&["bin"]) {
        std::fs::create_dir_all(format!("{root}/{folder}")).unwrap();
        image = image.folder(&format!("{root}/{folder}"), 0o755);
    }
    for (folder, binary) in &files {
        sh(std::process::Command::new("cp")
            .arg(binary.build())
            .arg(format!("{root}/{folder}/{}", binary.name)));
        image = image.binary(&format!("{root}/{folder}"), binary);
    }
    image.write(&workspace.path("image"));
    workspace
        .write(".imagelint.yaml", "data: [main.yaml]")
        .write(
            "main.yaml",
            "frameworks: [{name: main, programs: main, steps: [{load: [libgenplugin.so]}]}]",
        );

    let real = workspace.shell(&format!(
        "LD_LIBRARY_PATH={library_path} exec {root}/bin/main {root}/bin/libgenplugin.so"
    ));
    let lint = workspace.run("image");
    assert_eq!(
        lint.status,
        i32::from(real.status != 0),
        "seed {seed}\n{}\n{}{}",
        real.stderr,
        lint.stdout,
        lint.stderr
    );
    if real.status == 0 {
        let mapped: BTreeSet<&str> = real
            .stdout
            .split_whitespace()
            .filter(|word| word.contains("/libgen"))
            .collect();
        let trace = workspace.lint("inspect image --why 'libgen*'").json();
        let modelled: BTreeSet<&str> = trace["loads"]
            .as_array()
            .unwrap()
            .iter()
            .map(|load| load["winner"].as_str().unwrap())
            .collect();
        assert_eq!(modelled, mapped, "seed {seed}");
    }
    real.status == 0
}

fn compare_many(compiler: &'static str, system_files: &[String]) {
    let system = system_files
        .iter()
        .fold(TestImage::empty(), |image, file| {
            image.file(file, std::fs::read(file).unwrap())
        })
        .step("COPY . /");
    let seeds = std::env::var("IMAGELINT_SEEDS").map_or(30, |count| count.parse().unwrap());
    let loaded = (0..seeds)
        .filter(|seed| compare(*seed, compiler, &system))
        .count();
    assert!(
        loaded >= 5 && loaded + 5 <= seeds as usize,
        "only {loaded} graphs load, which tests one side too little"
    );
}

#[test]
fn the_model_agrees_with_glibc() {
    let listing =
        sh(std::process::Command::new("ldd").arg(Binary::hosted("main", "gcc", MAIN).build()));
    compare_many(
        "gcc",
        &listing
            .split_whitespace()
            .filter(|word| word.starts_with('/'))
            .map(str::to_owned)
            .collect::<Vec<_>>(),
    );
}

#[test]
fn the_model_agrees_with_musl() {
    if has("musl-gcc") {
        compare_many("musl-gcc", &["/lib/ld-musl-x86_64.so.1".into()]);
    }
}
