//! One self-contained page for an image or a fleet. The templates escape all text; the script only sorts and filters.

mod causes;
mod charts;
mod parts;
mod plan;
mod results;

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use self::parts::{class_of, text};
use super::results::Report;
use crate::base::{count, list};
use crate::engine::{Headline, Outcome, Verdict};

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = include_str!("script.js");

pub fn render(report: &Report) -> String {
    let inputs = report.by_input();
    let subject = match (&report.scan, &inputs[..]) {
        (Some(scan), _) => text(&scan.of),
        (None, [one]) => text(&one[0].input),
        (None, many) => count(many.len(), "input"),
    };
    // With a proposed target, the totals are about it.
    let is_counted = |outcome: &&Outcome| outcome.is_proposed || report.what_if.is_none();
    let counted = report.results.iter().filter(is_counted).collect_vec();
    let targets = text(&list(
        counted.iter().map(|outcome| &outcome.target).unique(),
    ));
    let script_hash = BASE64_STANDARD.encode(Sha256::digest(SCRIPT));
    let policy =
        format!("default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'");
    let matrices = report
        .results
        .iter()
        .filter_map(|outcome| outcome.matrix.as_ref());
    let heat_map = charts::heat_map(&matrices.collect_vec());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(policy);
                title { "imagelint: " (subject) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    p { "GPU image report" }
                    h1 { (subject) }
                    p { "Judged against " (targets) }
                }
                @if let Some(what_if) = &report.what_if {
                    (plan::tiles(what_if))
                    (plan::groups(what_if))
                    (heat_map)
                    (plan::table(report))
                } @else {
                    (tiles(inputs.len(), &counted))
                    @if inputs.len() > 1 {
                        (causes::findings(report))
                        (causes::doubts(report))
                    }
                    (heat_map)
                    (results::table(&report.results, inputs.len()))
                }
                footer {
                    "Made by imagelint " (env!("CARGO_PKG_VERSION")) " from the images' files. "
                    "Nothing was run, and no host was examined."
                }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string() + "\n"
}

fn tiles(images: usize, outcomes: &[&Outcome]) -> Markup {
    let number =
        |test: &dyn Fn(&Outcome) -> bool| outcomes.iter().filter(|outcome| test(outcome)).count();
    let unrecorded =
        number(&|outcome| outcome.verdict == Verdict::Pass && outcome.headline().is_none());
    html! {
        .tiles {
            .tile { b { (images) } @if images == 1 { "image" } @else { "images" } }
            @for headline in Headline::ALL {
                .tile.(class_of(headline)) { b { (number(&|outcome| outcome.headline() == Some(headline))) } (headline) }
            }
            @if unrecorded > 0 {
                .tile.pass { b { (unrecorded) } "pass" }
            }
            .tile.fail { b { (number(&|outcome| outcome.verdict == Verdict::Fail)) } "fail" }
            .tile.incomplete { b { (number(&|outcome| !outcome.unread.is_empty())) } "could not be read" }
        }
    }
}
