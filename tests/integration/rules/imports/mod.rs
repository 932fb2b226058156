//! Python's imports. Wherever it can be, what is expected is also checked against the real interpreter.

mod entries;
mod generated;
mod language;
mod native;
mod surroundings;

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::*;

/// Files by path: the team's own below `app/`, and installed ones below `site/`.
#[derive(Clone, Default)]
struct Project(BTreeMap<String, String>);

impl Project {
    fn of(files: &[(&str, &str)]) -> Self {
        let owned = files
            .iter()
            .map(|(path, text)| (path.to_string(), text.to_string()));
        Self(owned.collect())
    }

    /// Each top-level name in the site is a distribution of version 1.0.
    fn image(&self) -> TestImage {
        let mut image = TestImage::debian().step("COPY . /app");
        let mut wheels = BTreeMap::new();
        for (path, text) in &self.0 {
            match path.strip_prefix("site/") {
                Some(inside) => {
                    let name = inside.split(['/', '.']).next().unwrap();
                    let wheel = wheels.remove(name).unwrap_or(Wheel::new(name, "1.0"));
                    wheels.insert(name, wheel.file(inside, text));
                }
                None => image = image.file(path, text),
            }
        }
        for wheel in wheels.values() {
            image = image.pip(wheel);
        }
        image
            .set("WorkingDir", json!("/app"))
            .runs("python3 main.py")
    }

    /// What the real Python says as it fails, if it does.
    fn real_failure(&self) -> Option<String> {
        let workspace = Workspace::new();
        workspace.write("site/.keep", "");
        for (path, text) in &self.0 {
            workspace.write(path, text);
        }
        let script = "import runpy, site, sys; sys.path[0] = \"app\"; site.addsitedir(\"site\"); \
                      runpy.run_path(\"app/main.py\", run_name=\"__main__\")";
        let run = workspace.shell(&format!("{} -BS -c '{script}'", real_python()));
        (run.status != 0).then(|| run.stderr.lines().last().unwrap().to_owned())
    }

    /// What imagelint says that the user would see.
    fn predicted_failure(&self) -> Option<String> {
        let findings = Workspace::with(&self.image()).lint("image").findings();
        assert!(findings.len() <= 1, "{findings:#?}");
        let finding = findings.first()?;
        assert_eq!(finding["rule"], "import-fails");
        assert_eq!(finding["severity"], "error");
        Some(finding["symptom"].as_str().unwrap().to_owned())
    }
}

/// The interpreter itself, since a version manager's shim needs the user's home.
fn real_python() -> &'static str {
    static PATH: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
        sh(std::process::Command::new("python3").args(["-c", "import sys; print(sys.executable)"]))
    });
    PATH.trim()
}

impl TestImage {
    fn runs(self, command: &str) -> Self {
        self.set("Cmd", json!(shlex::split(command).unwrap()))
    }

    fn app(self, main: &str) -> Self {
        self.step("COPY . /app")
            .file("/app/main.py", main)
            .runs("python3 /app/main.py")
    }
}
