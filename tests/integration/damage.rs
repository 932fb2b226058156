//! Seeded damage to the files of a repository, and to a SIF file's tables. None may end in a bug or a hang.

use fastrand::Rng;

use crate::support::*;

const ROUNDS: usize = 10;

/// Damages a file again and again within some bytes, and runs a command on each result.
fn survives(workspace: &Workspace, name: &str, bytes: std::ops::Range<usize>, arguments: &str) {
    let whole = std::fs::read(workspace.path(name)).unwrap();
    let mut random = Rng::with_seed(whole.len() as u64);
    for _ in 0..ROUNDS {
        let mut damaged = whole.clone();
        for _ in 0..random.usize(1..5) {
            let at = random.usize(bytes.start..bytes.end.min(whole.len()));
            damaged[at] = [0, 0xff, b'\n', b'"', b'$', b'{', random.u8(..)][random.usize(..7)];
        }
        let run = workspace
            .write(name, damaged)
            .shell(&format!("ulimit -t 30; exec imagelint {arguments}"));
        assert!(
            (0..=2).contains(&run.status) && !run.stderr.contains("bug"),
            "{name}: {}",
            run.stderr
        );
    }
    workspace.write(name, whole);
}

#[test]
fn files_that_a_build_reads() {
    let workspace = Workspace::new();
    workspace
        .shell(&format!("cp -r {}/testdata/locks/* .", project().display()))
        .expect(0, &[]);
    workspace
        .write("Dockerfile", "FROM python:3.11\nARG T=2.5.1\nRUN apt-get install -y a \\\n nvidia-driver-535 && pip install \"torch==$T\"\n")
        .write("requirements.txt", "--index-url https://a.example/whl/cu121\ntorch[a]==2.5.1+cu121 ; os_name == 'posix' # é\n")
        .write("compose.yaml", "services:\n  a: {build: {context: ., args: ['T=${V:-2.5.1}']}, gpus: all}\n  b: {extends: a}\n")
        .write("docker-bake.hcl", "variable \"V\" { default = \"2.5.1\" }\ntarget \"a\" { args = { T = \"${V}\" } }\ntarget \"b\" { inherits = [\"a\"] }\n");
    let files = [
        "Dockerfile",
        "requirements.txt",
        "compose.yaml",
        "docker-bake.hcl",
        "uv/uv.lock",
        "uv/pylock.toml",
        "uv/pyproject.toml",
        "poetry/poetry.lock",
        "pixi/pixi.lock",
    ];
    for name in files {
        survives(
            &workspace,
            name,
            0..usize::MAX,
            &format!("fix --diff {name} --gpu B200 --driver 580"),
        );
    }
}

#[test]
fn the_tables_of_a_sif_file() {
    if !has("mksquashfs") || !has("apptainer") {
        return;
    }
    let workspace = Workspace::new();
    workspace
        .write("root/etc/passwd", "root:x:0:0::/root:/bin/sh\n")
        .shell("mksquashfs root a.sqsh -quiet && apptainer sif new a.sif && apptainer sif add --datatype 4 --parttype 2 --partfs 1 --partarch 2 a.sif a.sqsh")
        .expect(0, &[]);
    workspace.run("a.sif").expect(0, &["SIF file"]);
    for table in [80..128, 4096..4096 + 40, 4096 + 200..4096 + 212] {
        survives(&workspace, "a.sif", table, "a.sif");
    }
}
