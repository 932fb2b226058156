//! Pairs an image's history with the Dockerfile that built it.

use super::{Instruction, Reach};
use crate::base::redact;

fn is_same(recorded: &Instruction, written: &Instruction) -> bool {
    let squeezed = |text: &str| redact(text).split_whitespace().collect::<String>();
    let variable = |text: &str| text.split([' ', '=']).next().map(str::to_owned);
    recorded.keyword == written.keyword
        && match written.keyword.as_str() {
            "RUN" => squeezed(&recorded.text).contains(&squeezed(&written.text)),
            "ENV" | "ARG" => variable(&recorded.text) == variable(&written.text),
            _ => true,
        }
}

/// Gives each history entry the lines that wrote it, working back from the end. The base's entries get the `FROM` line.
/// Says how many were paired.
pub fn align(history: &mut [Instruction], dockerfile: &[Instruction]) -> usize {
    let mut written: Vec<&Instruction> = dockerfile
        .iter()
        .filter(|it| it.reach == Reach::All && !it.is_implied)
        .collect();
    let (from, mut paired, mut base_end) = (written.first().copied(), 0, 0);
    for (index, recorded) in history.iter_mut().enumerate().rev() {
        if let Some(at) = written
            .iter()
            .rposition(|written| is_same(recorded, written))
        {
            recorded.stand_for(written[at]);
            written.truncate(at);
            (paired, base_end) = (paired + 1, index);
        }
    }
    for (recorded, from) in history[..base_end].iter_mut().zip(from.into_iter().cycle()) {
        recorded.stand_for(from);
    }
    paired
}
