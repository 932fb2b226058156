//! The matrix as a heat map, and bytes per layer as bars.

use itertools::Itertools;
use maud::{Markup, html};

use super::parts::text;
use crate::base::bytes;
use crate::engine::{Cell, Matrix, NodeState, Outcome};

/// The hue of a cell in which every image runs. Where none does it is 0, which is red.
const GREEN: usize = 135;

/// For one image each cell says what happens. For several it says how many of them run.
pub fn heat_map(matrices: &[&Matrix]) -> Markup {
    let Some(first) = matrices.first() else {
        return html! {};
    };
    let gpus = matrices
        .iter()
        .flat_map(|matrix| &matrix.rows)
        .map(|row| &row.gpu)
        .unique();
    html! {
        section {
            h2 { @if matrices.len() == 1 { "Where it runs" } @else { "How many images run on each node" } }
            p {
                "By GPU and driver branch, with the runtime " (text(&first.runtime)) ". "
                "A dash means that there is no such node."
                @if matrices.len() > 1 { " The images that were not fully judged, or have no GPU workload, follow a question mark." }
            }
            table.heat {
                tr { th {} @for driver in &first.drivers { th { "R" (text(driver)) } } }
                @for gpu in gpus {
                    tr {
                        th { (text(gpu)) }
                        @for column in 0..first.drivers.len() { (node(matrices, gpu, column)) }
                    }
                }
            }
        }
    }
}

fn node(matrices: &[&Matrix], gpu: &str, column: usize) -> Markup {
    let rows = matrices
        .iter()
        .filter_map(|matrix| matrix.rows.iter().find(|row| row.gpu == gpu));
    let cells = rows
        .filter_map(|row| row.cells.get(column))
        .filter(|cell| cell.state != NodeState::NoSuchNode)
        .collect_vec();
    match cells[..] {
        [] => html! { td.none title="no such node" { "\u{2013}" } },
        [cell] if matrices.len() == 1 => single(cell),
        _ => share(&cells),
    }
}

fn single(cell: &Cell) -> Markup {
    let (class, label) = match cell.state {
        NodeState::Works => ("pass", "works"),
        NodeState::SlowStart => ("warning", "slow start"),
        NodeState::Fails => ("error", cell.rules.first().map_or("fails", String::as_str)),
        NodeState::Unknown | NodeState::NoSuchNode => ("undecided", "unknown"),
    };
    html! { td.(class) title=(text(cell.why.as_deref().unwrap_or(label))) { (text(label)) } }
}

fn share(cells: &[&Cell]) -> Markup {
    let number = |state: NodeState| cells.iter().filter(|cell| cell.state == state).count();
    let running = number(NodeState::Works) + number(NodeState::SlowStart);
    let unknown = number(NodeState::Unknown);
    let judged = cells.len() - unknown;
    if judged == 0 {
        return html! { td.undecided { "? " (unknown) } };
    }
    let causes = cells
        .iter()
        .flat_map(|cell| &cell.rules)
        .unique()
        .join(", ");
    html! {
        td style={ "background:hsl(" (GREEN * running / judged) " 62% 84%)" } title=(text(&causes)) {
            (running) " of " (judged)
            @if unknown > 0 { small { "? " (unknown) } }
        }
    }
}

pub fn layers(outcome: &Outcome) -> Markup {
    let Some(largest) = outcome.layers.iter().map(|layer| layer.size.max(1)).max() else {
        return html! {};
    };
    html! {
        h4 { "Layers" }
        .layers {
            @for (index, layer) in outcome.layers.iter().enumerate() {
                span { (index + 1) }
                span { i style=(format!("width:{:.1}%", 100.0 * layer.size as f64 / largest as f64)) {} }
                span { (bytes(layer.size)) }
                code { (text(layer.instruction.as_ref().unwrap_or(&layer.digest))) }
            }
        }
    }
}
