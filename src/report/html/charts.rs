//! The matrix as a heat map, and bytes per layer as bars.

use itertools::Itertools;

use crate::base::bytes;
use crate::lint::Outcome;
use crate::lint::matrix::{Cell, Matrix, State};
use crate::report::escape_markup as escape;

/// For one image each cell says what happens. For several it says how many of them run.
pub fn heat_map(matrices: &[&Matrix]) -> String {
    let Some(first) = matrices.first() else { return String::new() };
    let row = |gpu: &String| {
        let rows = || matrices.iter().filter_map(|matrix| matrix.rows.iter().find(|row| row.gpu == *gpu));
        let cells = (0..first.drivers.len()).map(|column| {
            let cells: Vec<&Cell> =
                rows().filter_map(|row| row.cells.get(column)).filter(|cell| cell.state != State::NoSuchNode).collect();
            match (&cells[..], matrices.len()) {
                ([], _) => "<td class=\"none\" title=\"no such node\">&ndash;</td>".into(),
                ([cell], 1) => single(cell),
                _ => share(&cells),
            }
        });
        format!("<tr><th>{}</th>{}</tr>\n", escape(gpu), cells.collect::<String>())
    };
    let rows: String = matrices
        .iter()
        .flat_map(|matrix| &matrix.rows)
        .map(|row| &row.gpu)
        .unique()
        .collect_vec()
        .into_iter()
        .map(row)
        .collect();
    let header: String = first.drivers.iter().map(|driver| format!("<th>R{}</th>", escape(driver))).collect();
    let title = if matrices.len() == 1 { "Where it runs" } else { "How many images run on each node" };
    format!(
        "<section><h2>{title}</h2><p>By GPU and driver branch, with the runtime {}. A dash means that there is no such node.</p>\
         <table class=\"heat\"><tr><th></th>{header}</tr>\n{rows}</table></section>\n",
        escape(&first.runtime)
    )
}

fn single(cell: &Cell) -> String {
    let (class, label) = match cell.state {
        State::SlowStart => ("warning", "slow start"),
        State::Fails => ("error", cell.rules.first().map_or("fails", String::as_str)),
        _ => ("pass", "works"),
    };
    format!("<td class=\"{class}\" title=\"{}\">{}</td>", escape(cell.why.as_deref().unwrap_or(label)), escape(label))
}

fn share(cells: &[&Cell]) -> String {
    let (running, all) = (cells.iter().filter(|cell| cell.state != State::Fails).count(), cells.len());
    let causes = cells.iter().flat_map(|cell| &cell.rules).map(String::as_str).unique().collect_vec().join(", ");
    format!(
        "<td style=\"background:hsl({} 62% 84%)\" title=\"{}\">{running} of {all}</td>",
        135 * running / all,
        escape(&causes)
    )
}

pub fn layers(outcome: &Outcome) -> String {
    let Some(largest) = outcome.layers.iter().map(|layer| layer.size).max() else { return String::new() };
    let rows = outcome.layers.iter().zip(1..).map(|(layer, number): (_, usize)| {
        let (percent, what) =
            (100.0 * layer.size as f64 / largest.max(1) as f64, layer.instruction.as_ref().unwrap_or(&layer.digest));
        format!(
            "<span>{number}</span><span><i style=\"width:{percent:.1}%\"></i></span><span>{}</span><code>{}</code>",
            bytes(layer.size),
            escape(what)
        )
    });
    format!("<h4>Layers</h4><div class=\"layers\">{}</div>", rows.collect::<String>())
}
