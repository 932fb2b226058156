//! What the comparison with real shells cannot show: how much stays known, and that bad input is survived.

use std::cell::RefCell;

use itertools::Itertools;

use super::*;

struct NoFiles;

impl Files for NoFiles {
    fn kind(&self, path: &str) -> FileKind {
        if path == "/" {
            FileKind::Folder
        } else {
            FileKind::Missing
        }
    }

    fn names(&self, _: &str) -> Option<Vec<String>> {
        Some(Vec::new())
    }

    fn text(&self, _: &str) -> Option<String> {
        None
    }

    fn permits(&self, _: &str, _: &Account, _: Access) -> bool {
        true
    }

    fn secret_marker(&self) -> Option<&'static str> {
        Some("REDACTED")
    }
}

/// Notes the arguments of each `run`, and knows no other program but the standard tools.
#[derive(Default)]
struct NotingSystem(RefCell<Vec<String>>);

impl System for NotingSystem {
    fn run(&self, interpreter: &mut Interpreter<'_>, words: &[Text], process: Shell) -> Vec<Shell> {
        if words[0].known().is_some_and(is_standard_tool) {
            return interpreter.run_tool(words, process);
        }
        if words[0].is("run") {
            self.0.borrow_mut().push(words[1..].iter().join(" "));
        }
        vec![process.unknown_result(interpreter.cause("runs a program"))]
    }

    fn watched_variables(&self) -> &[&str] {
        &["L"]
    }
}

/// Each different `run`, then how any path ends that does not simply exit.
fn outcome(script: &str) -> String {
    let system = NotingSystem::default();
    let arguments = ["-c".into(), script.into()];
    let shells = Interpreter::new(&NoFiles, &system).run_shell(
        "bash",
        Dialect::Bash,
        &arguments,
        Shell::new("/"),
    );
    let endings = shells.iter().filter_map(|shell| match shell.flow {
        Flow::Lost(_) => Some("lost".to_owned()),
        Flow::Endless => Some("endless".to_owned()),
        _ => shell.opaque.as_ref().and(Some("opaque".to_owned())),
    });
    system
        .0
        .take()
        .into_iter()
        .sorted()
        .chain(endings)
        .unique()
        .join(" | ")
}

fn assert_outcomes(cases: &[(&str, &str, &str)]) {
    let mut wrong = Vec::new();
    for (name, script, expected) in cases {
        let found = outcome(script);
        if found != *expected {
            wrong.push(format!(
                "{name}: expected `{expected}`, found `{}`",
                crate::base::shorten(&found, 200)
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn what_does_not_rest_on_an_unknown_stays_known() {
    let many_tests: String = (0..40)
        .map(|n| format!("if ask; then V{n}=1; fi\n"))
        .collect();
    assert_outcomes(&[
        ("another variable", "A=$(ask); L=/x; run $L", "/x"),
        ("known pieces", r#"run "/a:$(ask):/b""#, "/a:...:/b"),
        (
            "both branches",
            "if ask; then L=/a; else L=/b; fi; run $L",
            "/a | /b",
        ),
        (
            "a known start decides a case",
            r#"case "/a/$(ask)" in /b*) run b;; /a/*) run a;; *) run c;; esac"#,
            "a",
        ),
        (
            "a secret is not empty",
            r#"K=REDACTED; [ -n "$K" ] && run "$K""#,
            "...",
        ),
        (
            "a watched variable outlasts many tests",
            &format!("ask && L=/a || L=/b\n{many_tests}run $L"),
            "/a | /b",
        ),
        (
            "a retry loop",
            "L=/x; n=0; until ask; do n=$((n+1)); sleep 1; done; run $L",
            "/x",
        ),
        (
            "a loop over unknown words",
            "L=/x; for w in $(ask); do A=$A$w; done; run $L",
            "/x",
        ),
        (
            "a list that a loop lengthens",
            r#"L=/x; for w in $(ask); do L=$L:$w; done; run "${L:0:2}""#,
            "/x",
        ),
        (
            "one that it lengthens in front",
            r#"L=/x; for w in $(ask); do ask && L=$w:$L; done; [[ $L == */x ]]; run $?"#,
            "0",
        ),
        (
            "a restart loop",
            "while true; do run a; sleep 1; done; run b",
            "a | endless",
        ),
        (
            "eval of unknown text",
            r#"eval "$(ask)"; run a"#,
            "a | opaque",
        ),
    ]);
}

#[test]
fn text_that_the_parser_misreads_is_read_as_bash_does() {
    assert_outcomes(&[
        (
            "a large number before >",
            "run 17179869184>/dev/null",
            "17179869184",
        ),
        ("a subshell in a subshell", "( (run a) )", "a"),
        (
            "an expansion after a heredoc's tag",
            "F=/f; cat <<E > ${F}\nx\nE\nrun $(cat /f)",
            "x",
        ),
        (
            "a case in a substitution",
            "run $(case b in a) echo 1;; b|c) echo 2;; esac)",
            "2",
        ),
        (
            "commands before a syntax error",
            "run a\nfi\nrun b",
            "a | lost",
        ),
        ("a damaged heredoc", "x<<'E'$(( ;<<<done)\\&&\n", "lost"),
        ("an empty tag", "x $(cat <<''", "lost"),
        (
            "huge numbers",
            "run ~99999999999999999999 {1..99999999999999999999}",
            "... {1..99999999999999999999}",
        ),
    ]);
}

#[test]
fn work_is_bounded() {
    assert_outcomes(&[
        ("recursion", "f() { if true; then f; fi; }; f", "lost"),
        (
            "recursion through substitutions",
            r#"f() { A="${B:-"$(f; echo $A)"}"; }; f; run "$A""#,
            "...",
        ),
        (
            "recursion through eval",
            r#"A='eval "$A"'; eval "$A""#,
            "lost",
        ),
        (
            "nested loops",
            "for a in {1..999}; do for b in {1..999}; do :; done; done",
            "lost",
        ),
        ("a counter", "i=0; while :; do i=$((i+1)); done", "endless"),
        (
            "a doubling value",
            "A=x; for i in {1..99}; do A=$A$A; done; run ${#A}",
            "...",
        ),
        (
            "doubling arguments",
            r#"set a; for i in {1..99}; do set -- "$@" "$@"; done"#,
            "lost",
        ),
        ("a variable that names itself", "A=A; run $((A))", "..."),
        ("brackets", &"(".repeat(100_000), "lost"),
        ("substitutions", &"$(".repeat(50_000), "lost"),
        (
            "defaults",
            &format!("run {}{}", "${a:-".repeat(20), "}".repeat(20)),
            "...",
        ),
        ("subscripts", &format!("{}=1", "a[".repeat(100)), "lost"),
        (
            "negations",
            &format!("[[ {} a ]]", "! ".repeat(50_000)),
            "lost",
        ),
    ]);
}
