//! The docs and the files that ship beside the code.

use crate::support::*;

fn read(path: &str) -> String {
    std::fs::read_to_string(project().join(path)).unwrap()
}

#[test]
fn generated_docs_are_current() {
    for (what, file) in [("rules", "docs/rules.md"), ("schema", "docs/config.schema.json")] {
        assert!(
            Workspace::new().run(&format!("generate {what}")).stdout == read(file),
            "run `cargo run -- generate {what} > {file}`"
        );
    }
}

#[test]
fn the_readme_shows_what_its_first_command_prints() {
    let readme = read("README.md");
    let arguments = readme.lines().find_map(|line| line.strip_prefix("cargo run --release -- ")).unwrap();
    let run = Workspace::new().shell(&format!("cd {} && imagelint {arguments}", project().display())).expect(1, &[]);
    assert!(readme.contains(run.stdout.split("\n\n").next().unwrap()), "{}", run.stdout);
}

#[test]
fn a_folder_uses_only_those_before_it() {
    let order =
        "base host cuda shell data source target scan cache build image runtime finding rules config lint report cli";
    for (place, folder) in order.split(' ').enumerate() {
        let used = sh(std::process::Command::new("grep").current_dir(project()).args([
            "-rhoP",
            r"(?<=crate::)\w+|^use",
            &format!("src/{folder}"),
        ]));
        used.lines().for_each(|name| {
            assert!(!order.split(' ').skip(place + 1).any(|later| later == name), "{folder} uses {name}")
        });
    }
}

#[test]
fn completions_and_the_man_page_are_made() {
    let workspace = Workspace::new();
    workspace
        .shell("imagelint generate bash > complete.sh && bash -n complete.sh && cat complete.sh")
        .expect(0, &["--target-from"]);
    ["zsh", "fish", "man"]
        .iter()
        .for_each(|what| drop(workspace.run(&format!("generate {what}")).expect(0, &["inspect"])));
}
