//! What is inside an image, for people.

use itertools::Itertools;

use super::table;
use super::text::BOLD;
use crate::base::{bytes, count, path, printable};
use crate::lint::inventory::{Binary, Component, Inventory};
use crate::lint::matrix::{Cell, Matrix, State};
use crate::lint::trace::Trace;

fn section(title: &str, header: &[&str], rows: Vec<Vec<String>>) -> String {
    let header = (!header.is_empty()).then(|| header.iter().map(ToString::to_string).collect());
    if rows.is_empty() {
        String::new()
    } else {
        format!("\n{BOLD}{title}{BOLD:#}\n{}", table(&header.into_iter().chain(rows).collect::<Vec<_>>()))
    }
}

fn or_dash(text: &Option<String>) -> String {
    text.clone().unwrap_or("-".into())
}

/// `sm 70 80 90a, PTX 90`.
fn code(sass: &[String], ptx: &[String]) -> String {
    let part = |label: &str, names: &[String]| {
        let numbers: Vec<&str> = names.iter().filter_map(|name| name.split('_').nth(1)).collect();
        (!numbers.is_empty()).then(|| format!("{label} {}", numbers.join(" ")))
    };
    part("sm", sass).into_iter().chain(part("PTX", ptx)).collect::<Vec<_>>().join(", ")
}

pub fn text(inventory: &Inventory) -> String {
    let size: u64 = inventory.layers.iter().map(|layer| layer.size).fold(0, u64::saturating_add);
    let facts = [
        Some(("read", format!("{}, {}", inventory.source, inventory.platform))),
        inventory.digest.as_ref().map(|digest| {
            ("image", format!("{digest}, {} in {}", bytes(size), count(inventory.layers.len(), "layer")))
        }),
        inventory.python.clone().map(|python| ("python", python)),
        Some((
            "needs",
            if inventory.needs.is_empty() {
                "no GPU, as far as can be seen".into()
            } else {
                inventory.needs.join("; ")
            },
        )),
    ];
    let framework = |it: &Component| {
        let cuda = it.cuda.clone().unwrap_or(if it.uses_cuda { "unknown" } else { "-" }.into());
        vec![it.name.clone(), or_dash(&it.version), cuda, or_dash(&it.lowest_driver), code(&it.sass, &it.ptx)]
    };
    let binary = |it: &Binary| {
        vec![
            path::in_package(&it.path).to_owned(),
            bytes(it.size),
            or_dash(&it.cuda),
            if it.loaded { "yes" } else { "" }.into(),
            code(&it.sass, &it.ptx),
        ]
    };
    let with_code = inventory.binaries.iter().filter(|it| !it.sass.is_empty() || !it.ptx.is_empty());
    [
        section(
            &inventory.input,
            &[],
            facts.into_iter().flatten().map(|(label, text)| vec![label.into(), text]).collect(),
        )[1..]
            .to_owned(),
        section(
            "Frameworks",
            &["name", "version", "CUDA", "lowest driver", "GPU code"],
            inventory.frameworks.iter().map(framework).collect(),
        ),
        section(
            "NVIDIA packages",
            &[],
            inventory.cuda_packages.iter().map(|it| vec![it.name.clone(), or_dash(&it.version)]).collect(),
        ),
        section(
            "Binaries with GPU code",
            &["file", "size", "CUDA", "loaded", "GPU code"],
            with_code.map(binary).collect(),
        ),
        inventory.matrix.iter().map(matrix).collect(),
    ]
    .concat()
}

fn matrix(matrix: &Matrix) -> String {
    let cells = || matrix.rows.iter().flat_map(|row| &row.cells);
    let causes = cells().filter(|cell| cell.state == State::Fails).flat_map(|cell| &cell.rules).unique().collect_vec();
    let cell = |cell: &Cell| match cell.state {
        State::Works => "works".into(),
        State::SlowStart => "slow".into(),
        State::NoSuchNode => "-".into(),
        State::Fails => {
            let numbers = causes
                .iter()
                .zip(1..)
                .filter(|(rule, _)| cell.rules.contains(rule))
                .map(|(_, number): (_, u32)| number.to_string());
            format!("fails {}", numbers.collect::<Vec<_>>().join(","))
        }
    };
    let header: Vec<&str> = ["GPU \\ driver"].into_iter().chain(matrix.drivers.iter().map(String::as_str)).collect();
    let rows = matrix
        .rows
        .iter()
        .map(|row| [row.gpu.clone()].into_iter().chain(row.cells.iter().map(cell)).collect())
        .collect();
    let legend = causes.iter().zip(1..).map(|(rule, number): (_, u32)| {
        let example = cells().find(|cell| cell.rules.first() == Some(rule)).and_then(|cell| cell.why.as_ref());
        format!("  {number}: {rule}{}\n", example.map(|why| format!(", as in: {why}")).unwrap_or_default())
    });
    let table = section(&format!("Where it runs, with the runtime {}", matrix.runtime), &header, rows);
    format!("{table}\n{}  slow: kernels are compiled at start; -: no such node\n", legend.collect::<String>())
}

pub fn trace(trace: &Trace) -> String {
    let mut text = String::new();
    for load in &trace.loads {
        text += &format!(
            "{BOLD}{} loads {}{BOLD:#}\n  asked for by {}\n",
            load.by,
            load.name,
            if load.chain.is_empty() { "Python" } else { &load.chain }
        );
        text += &table(
            &load.searched.iter().map(|it| vec![it.via.clone(), it.path.clone(), it.result.into()]).collect::<Vec<_>>(),
        );
        text +=
            &load.winner.as_ref().map_or("  no copy is found\n\n".into(), |winner| format!("  it gets {winner}\n\n"));
    }
    if trace.loads.is_empty() {
        text += &format!("nothing that the container can run is seen to load {}\n\n", printable(&trace.library));
    }
    let copies: String = trace.copies.iter().map(|copy| format!("  {copy}\n")).collect();
    format!("{text}{BOLD}Copies in the image{BOLD:#}\n{}", if copies.is_empty() { "  none\n" } else { &copies })
}
