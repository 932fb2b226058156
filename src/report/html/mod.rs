//! One self-contained page for an image or a fleet. All text is escaped here; the script only sorts and filters.

mod charts;

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use itertools::Itertools;

use super::{escape_markup as escape, place, tally};
use crate::base::{bytes, count, list};
use crate::finding::Finding;
use crate::lint::fleet::{ChangeKind, WhatIf};
use crate::lint::{Outcome, Report, Verdict};

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = include_str!("script.js");

pub fn render(report: &Report) -> String {
    let inputs: Vec<&[Outcome]> = report.results.chunk_by(|a, b| a.input == b.input).collect();
    let subject = match (&report.scan, &inputs[..]) {
        (Some(scan), _) => escape(&scan.of),
        (None, [one]) => escape(&one[0].input),
        (None, many) => count(many.len(), "input"),
    };
    // With a proposed target, the totals are about it.
    let counted: Vec<&Outcome> = report
        .results
        .iter()
        .filter(|it| report.what_if.as_ref().is_none_or(|what_if| what_if.from != it.target))
        .collect();
    let targets = escape(&list(counted.iter().map(|it| it.target.to_string()).unique().collect_vec()));
    let tile =
        |class: &str, number: usize, label: &str| format!("<div class=\"tile {class}\"><b>{number}</b>{label}</div>");
    let verdicts = [(Verdict::Pass, "pass"), (Verdict::Fail, "fail"), (Verdict::Incomplete, "could not be read")];
    let tiles = verdicts.map(|(verdict, label)| {
        tile(&verdict.to_string(), counted.iter().filter(|it| it.verdict == verdict).count(), label)
    });
    let tiles = tile("", inputs.len(), if inputs.len() == 1 { "image" } else { "images" }) + &tiles.concat();

    let overview = report
        .what_if
        .as_ref()
        .map_or_else(|| causes(report).into_iter().filter(|_| inputs.len() > 1).collect(), changes);
    let heat_map =
        charts::heat_map(&report.results.iter().filter_map(|outcome| outcome.matrix.as_ref()).collect::<Vec<_>>());
    let rows: String = report.results.iter().map(|outcome| row(outcome, inputs.len() == 1)).collect();
    let (script_hash, version) = (BASE64_STANDARD.encode(Sha256::digest(SCRIPT)), env!("CARGO_PKG_VERSION"));
    format!(
        r#"<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'">
<title>imagelint: {subject}</title><style>{STYLE}</style></head><body>
<header><p>GPU image report</p><h1>{subject}</h1><p>Judged against {targets}</p></header>
<div class="tiles">{tiles}</div>
{overview}{heat_map}
<section><h2>Results</h2>
<div class="controls"><input id="filter" type="search" placeholder="Filter by image, rule or package" aria-label="Filter">
<select id="verdict" aria-label="Verdict"><option value="">Every verdict</option><option>fail</option><option>pass</option><option>incomplete</option></select>
<span id="shown"></span></div>
<table id="results"><thead><tr><th><button>Image</button></th><th><button>Target</button></th><th><button>Verdict</button></th><th><button>Findings</button></th><th><button>Size</button></th></tr></thead>
{rows}</table></section>
<footer>Made by imagelint {version} from the images' files. Nothing was run, and no host was examined.</footer>
<script>{SCRIPT}</script></body></html>
"#
    )
}

fn badge(class: impl std::fmt::Display) -> String {
    format!("<span class=\"badge {class}\">{class}</span>")
}

fn cause_row(class: &str, label: &str, rule: &str, message: &str, detail: &str, images: &[String]) -> String {
    let (names, number) = (escape(&images.join(", ")), count(images.len(), "image"));
    let (rule, message, detail) = (escape(rule), escape(message), escape(detail));
    format!(
        "<tr><td><span class=\"badge {class}\">{label}</span></td><td>{message} <code>{rule}</code><small>{detail}</small></td>\
         <td><details><summary>{number}</summary><small>{names}</small></details></td></tr>\n"
    )
}

fn causes(report: &Report) -> Option<String> {
    let mut causes = BTreeMap::<_, (&Finding, Vec<String>)>::new();
    for (outcome, finding) in report.findings() {
        let images = &mut causes.entry((&finding.rule, &finding.message)).or_insert((finding, Vec::new())).1;
        images.extend((images.last() != Some(&outcome.input)).then(|| outcome.input.clone()));
    }
    let mut causes: Vec<_> = causes.into_values().collect();
    causes.sort_by_key(|(finding, images)| std::cmp::Reverse((finding.severity, images.len())));
    let rows = causes.iter().map(|(it, images)| {
        let level = it.severity.to_string();
        cause_row(
            &level,
            &level,
            &it.rule,
            &it.message,
            &it.fix.as_ref().map(|fix| format!("Fix: {fix}")).unwrap_or_default(),
            images,
        )
    });
    (!causes.is_empty()).then(|| {
        format!("<section><h2>Causes</h2><table class=\"causes\">{}</table></section>\n", rows.collect::<String>())
    })
}

fn changes(what_if: &WhatIf) -> String {
    let totals = ChangeKind::ALL
        .map(|kind| format!("{kind}: <b>{}</b>", count(what_if.images(kind), "image")))
        .join(" &middot; ");
    let rows = what_if.changes.iter().map(|it| {
        let class = match it.kind {
            ChangeKind::Broken => "error",
            ChangeKind::Slow => "warning",
            ChangeKind::Fixed => "pass",
        };
        let layer = it
            .layer
            .as_ref()
            .map(|layer| format!("Layer {layer:.19}: {}", it.instruction.as_deref().unwrap_or_default()));
        cause_row(
            class,
            &it.kind.to_string().to_lowercase(),
            &it.rule,
            &it.message,
            &layer.unwrap_or_default(),
            &it.images,
        )
    });
    let (from, rows) = (escape(&what_if.from.to_string()), rows.collect::<String>());
    format!(
        "<section><h2>What changes from {from}</h2><p>{totals}</p><table class=\"causes\">{rows}</table></section>\n"
    )
}

fn finding(finding: &Finding) -> String {
    let symptom = finding.symptom.iter().map(|symptom| format!("You would see: {symptom}"));
    let items: String =
        finding.evidence.iter().cloned().chain(symptom).map(|line| format!("<li>{}</li>", escape(&line))).collect();
    let place: String = place(finding).iter().map(|place| format!("<p><code>{}</code></p>", escape(place))).collect();
    let fix: String = finding.fix.iter().map(|fix| format!("<p><b>Fix:</b> {}</p>", escape(fix))).collect();
    let (level, message, rule) = (finding.severity, escape(&finding.message), escape(&finding.rule));
    format!(
        "<article class=\"{level}\"><h3>{} {message} <code>{rule}</code></h3>{place}<ul>{items}</ul>{fix}</article>",
        badge(level)
    )
}

/// A result's line, and its details below it.
fn row(outcome: &Outcome, is_open: bool) -> String {
    let size = outcome.layers.iter().map(|layer| layer.size).fold(0, u64::saturating_add);
    let weight: u64 = outcome.findings.iter().map(|finding| 1000u64.pow(finding.severity as u32)).sum();
    let unread = outcome.unread.iter().map(|it| {
        format!("<article class=\"error\"><h3>{}</h3><p>{}</p></article>", escape(&it.what), escape(&it.why))
    });
    let note = |label: &str, items: &[String]| {
        (!items.is_empty()).then(|| format!("<p><small><b>{label}:</b> {}</small></p>", escape(&items.join("; "))))
    };
    let notes = [note("Needs", &outcome.needs), note("Assumed", &outcome.assumptions)].into_iter().flatten();
    let details: String =
        unread.chain(outcome.findings.iter().map(finding)).chain([charts::layers(outcome)]).chain(notes).collect();
    let (input, target, verdict) = (escape(&outcome.input), escape(&outcome.target.to_string()), outcome.verdict);
    format!(
        "<tbody data-verdict=\"{verdict}\"><tr><td><button aria-expanded=\"{is_open}\">{input}</button></td><td>{target}</td><td>{}</td>\
         <td data-key=\"{weight}\">{}</td><td data-key=\"{size}\">{}</td></tr>\n<tr><td colspan=\"5\">{details}</td></tr></tbody>\n",
        badge(verdict),
        tally(outcome),
        if outcome.layers.is_empty() { String::new() } else { bytes(size) },
    )
}
