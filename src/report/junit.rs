//! JUnit XML: a test case for each input and target, which fails as its verdict does.

use super::{details, escape_markup as escape};
use crate::lint::{Outcome, Report, Verdict};

fn case(outcome: &Outcome) -> String {
    let unread = outcome.unread.iter().map(|unread| format!("{}: {}", unread.what, unread.why));
    let findings = outcome.findings.iter().flat_map(|it| {
        let indented = details(outcome, it).into_iter().skip(1).map(|line| format!("  {line}"));
        [format!("{}[{}]: {}", it.severity, it.rule, it.message)].into_iter().chain(indented)
    });
    let lines: Vec<String> = unread.chain(findings).map(|line| escape(&line)).collect();
    let (first, text) = (lines.first().cloned().unwrap_or_default(), lines.join("\n"));
    let body = match outcome.verdict {
        Verdict::Pass => format!("<system-out>{text}</system-out>"),
        Verdict::Fail => format!("<failure message=\"{first}\">{text}</failure>"),
        Verdict::Incomplete => format!("<error message=\"{first}\">{text}</error>"),
    };
    format!(
        "    <testcase classname=\"{}\" name=\"{}\">{body}</testcase>\n",
        escape(&outcome.input),
        escape(&outcome.target.to_string())
    )
}

pub fn render(report: &Report) -> String {
    let number = |verdict| report.results.iter().filter(|outcome| outcome.verdict == verdict).count();
    let counts = format!(
        "tests=\"{}\" failures=\"{}\" errors=\"{}\"",
        report.results.len(),
        number(Verdict::Fail),
        number(Verdict::Incomplete)
    );
    let cases: String = report.results.iter().map(case).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite name=\"imagelint\" {counts}>\n{cases}  </testsuite>\n</testsuites>\n"
    )
}
