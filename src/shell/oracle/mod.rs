//! Compares the interpreter with the real bash and dash, on generated scripts.
//!
//! `IMAGELINT_SHELL_SCRIPTS` sets how many there are, and `IMAGELINT_SHELL_SEED` the first one's seed.

mod grammar;
mod model;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Command, Stdio};

use self::grammar::{Grammar, VARIABLES};
use self::model::Prediction;
use super::Dialect;

const DEFAULT_SCRIPTS: u64 = 200;
const ARGUMENTS: [&[&str]; 5] = [
    &[],
    &["serve"],
    &["-v", "a b", "c"],
    &["run", "", "/x/y.z"],
    &["-ab", "-o", "out", "z"],
];

/// The final program: prints its name, folder, variables and arguments, each ended by a 0 byte.
const RECORDER: &str = r#"#!/bin/sh
{ printf '%s\0' "${0##*/}"; pwd -P; printf '\0'
  printf '%s\0' "${A+=$A}" "${B+=$B}" "${C+=$C}" "${L+=$L}" "${N+=$N}" "$@"; } > "$RECORD"
"#;
/// A program that the interpreter does not know. Its first argument is its status, and the rest its output.
const MYSTERY: &str = "#!/bin/sh\nstatus=$1\nshift\necho \"$@\"\nexit $status\n";

/// What the final program was started with.
#[derive(Debug)]
pub struct Recording {
    program: String,
    folder: String,
    variables: BTreeMap<String, String>,
    arguments: Vec<String>,
}

impl Recording {
    fn parse(text: &str) -> Self {
        let mut fields = text.split_terminator('\0').map(str::to_owned);
        let program = fields.next().unwrap();
        let folder = fields.next().unwrap().trim_end().to_owned();
        let mut variables = BTreeMap::new();
        for (name, field) in VARIABLES.iter().zip(fields.by_ref()) {
            if let Some(value) = field.strip_prefix('=') {
                variables.insert(name.to_string(), value.to_owned());
            }
        }
        Self {
            program,
            folder,
            variables,
            arguments: fields.collect(),
        }
    }
}

/// One script, and how it is started.
pub struct Trial<'a> {
    root: &'a str,
    dialect: Dialect,
    arguments: &'a [&'a str],
    environment: Vec<(&'static str, String)>,
}

impl Trial<'_> {
    fn shell(&self) -> &'static str {
        if self.dialect == Dialect::Dash {
            "dash"
        } else {
            "bash"
        }
    }

    fn script(&self) -> String {
        format!("{}/entry.sh", self.root)
    }

    /// The exit status, and the recording if the script got as far.
    fn run_for_real(&self) -> (Option<i32>, Option<Recording>) {
        let record = format!("{}/../record", self.root);
        let _ = fs::remove_file(&record);
        let status = Command::new(self.shell())
            .arg(self.script())
            .args(self.arguments)
            .current_dir(self.root)
            .env_clear()
            .envs(self.environment.clone())
            .env("RECORD", &record)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()
            .unwrap();
        (
            status.code(),
            fs::read_to_string(record)
                .ok()
                .map(|text| Recording::parse(&text)),
        )
    }
}

fn lay_out(root: &Path) {
    let files = [
        ("bin/record", RECORDER),
        ("bin/other", RECORDER),
        ("bin/mystery", MYSTERY),
        ("bin/helper.sh", "B=helped\nexport C=\"$C+$#\"\n"),
        ("parts/10-a.sh", "export L=/ten${L:+:$L}\n"),
        (
            "parts/20-b.sh",
            "[ -n \"${A:-}\" ] || return 0\nA=\"$A.20\"\n",
        ),
        ("parts/.hidden.sh", "A=hidden\n"),
        ("parts/notes.txt", "one two\n  three:four \\x\n\nlast"),
        (
            "app/settings.env",
            "# comment\nA=from-file\nL=/file/lib:/more\nC='q r'\n",
        ),
        ("app/lib/libx.so.1", ""),
    ];
    for (name, text) in files {
        let file = root.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, text).unwrap();
        fs::set_permissions(
            &file,
            fs::Permissions::from_mode(if text.starts_with("#!") { 0o755 } else { 0o644 }),
        )
        .unwrap();
    }
    symlink("app/lib", root.join("link")).unwrap();
    symlink("nowhere", root.join("dangling")).unwrap();
}

fn number_from(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |number| number.parse().unwrap())
}

fn has_both_shells() -> bool {
    let found = ["bash", "dash"]
        .iter()
        .all(|shell| Command::new(shell).args(["-c", ":"]).status().is_ok());
    assert!(
        found || std::env::var_os("IMAGELINT_REQUIRE_TOOLS").is_none(),
        "bash or dash is not installed"
    );
    found
}

#[test]
fn what_is_called_known_is_what_the_real_shells_do() {
    if !has_both_shells() {
        eprintln!("skipping a test that needs bash and dash");
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap().join("root");
    lay_out(&root);
    let root = root.to_str().unwrap();
    let first = number_from("IMAGELINT_SHELL_SEED", 0);
    let count = number_from("IMAGELINT_SHELL_SCRIPTS", DEFAULT_SCRIPTS);

    let mut tally: BTreeMap<&str, u64> = BTreeMap::new();
    let mut disagreements = Vec::new();
    for seed in first..first + count {
        let trial = Trial {
            root,
            dialect: if seed % 2 == 0 {
                Dialect::Bash
            } else {
                Dialect::Dash
            },
            arguments: ARGUMENTS[seed as usize % ARGUMENTS.len()],
            environment: vec![
                ("PATH", format!("{root}/bin:/usr/bin:/bin")),
                ("HOME", format!("{root}/app")),
                ("ROOT", root.into()),
                ("L", "/usr/lib:/lib".into()),
            ],
        };
        let script = Grammar::new(seed, trial.dialect).script();
        fs::write(trial.script(), &script).unwrap();
        let _ = fs::remove_dir_all(format!("{root}/tmp"));
        fs::create_dir(format!("{root}/tmp")).unwrap();

        let prediction = Prediction::of(&trial);
        let (status, recording) = trial.run_for_real();
        *tally.entry(prediction.grade()).or_default() += 1;
        if !prediction.allows(status, recording.as_ref()) {
            let started = format!("seed {seed}, {} with {:?}", trial.shell(), trial.arguments);
            disagreements.push(format!(
                "{started}\n{script}real: {status:?} {recording:?}\n{prediction}"
            ));
        }
    }
    println!(
        "{count} scripts, {} disagreements: {tally:?}",
        disagreements.len()
    );
    disagreements.sort_by_key(String::len);
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n\n"));
    assert!(
        count < DEFAULT_SCRIPTS || tally["known"] * 2 > count,
        "too little is known: {tally:?}"
    );
}
