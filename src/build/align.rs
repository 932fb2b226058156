//! Pairs an image's history with the Dockerfile that built it.

use super::Instruction;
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
        .filter(|step| !step.is_in_helper_stage)
        .collect();
    let from = written.first().copied();
    let mut paired = 0;
    let mut base_end = 0;
    for (index, recorded) in history.iter_mut().enumerate().rev() {
        if let Some(at) = written
            .iter()
            .rposition(|written| is_same(recorded, written))
        {
            recorded.stand_for(written[at]);
            written.truncate(at);
            paired += 1;
            base_end = index;
        }
    }
    if let Some(from) = from {
        for recorded in &mut history[..base_end] {
            recorded.stand_for(from);
        }
    }
    paired
}
