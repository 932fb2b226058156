//! A finding while a rule builds it.

use itertools::Itertools;

use super::{Excerpt, Finding, Location, Severity};
use crate::base::{printable, redact, shorten};
use crate::build::Instruction;
use crate::image::{Image, Origin};
use crate::runtime::Workload;
use crate::source::Digest;

const MAX_INSTRUCTION: usize = 300;

pub struct Draft {
    finding: Finding,
    origin: Origin,
}

/// The findings of one rule.
pub struct Findings {
    blank: Finding,
    drafts: Vec<Draft>,
}

impl Findings {
    /// The symptom and the fix are those of a finding that gives none of its own.
    pub fn new(rule: &str, severity: Severity, symptom: Option<&str>, fix: Option<&str>) -> Self {
        let blank = Finding {
            rule: rule.into(),
            severity,
            message: String::new(),
            package: None,
            subject: String::new(),
            evidence: Vec::new(),
            symptom: symptom.map(str::to_owned),
            fix: fix.map(str::to_owned),
            fingerprint: String::new(),
            location: Location::default(),
        };
        Self { blank, drafts: Vec::new() }
    }

    /// `subject` names the cause, and holds no version, so that a baseline outlives a rebuild.
    pub fn add(&mut self, subject: impl Into<String>, message: impl Into<String>) -> &mut Draft {
        let finding = Finding { subject: subject.into(), message: message.into(), ..self.blank.clone() };
        let index = self.drafts.len();
        self.drafts.push(Draft { finding, origin: Origin::default() });
        &mut self.drafts[index]
    }

    /// A finding whose subject is a package or a program.
    pub fn about(&mut self, workload: &Workload<'_>, message: impl Into<String>) -> &mut Draft {
        self.add(&workload.name, message).of(workload)
    }

    pub fn finish(self, image: &Image<'_>, target: &str) -> Vec<Finding> {
        let mut finished: Vec<Finding> = Vec::new();
        for Draft { mut finding, origin } in self.drafts {
            let repeats = finished.iter().filter(|earlier| earlier.subject == finding.subject).count();
            let key = format!("{}\n{}\n{target}\n{repeats}", finding.rule, finding.subject);
            finding.fingerprint = Digest::sha256(key.as_bytes()).hex()[..32].into();
            finding.location = locate(&Origin { word: origin.word.or(finding.package.clone()), ..origin }, image);
            finding.evidence = finding.evidence.into_iter().unique().collect_vec();
            let Finding { message, subject, package, symptom, fix, evidence, .. } = &mut finding;
            let texts = [message, subject].into_iter().chain(package).chain(symptom).chain(fix).chain(evidence);
            texts.for_each(|text| *text = safe(text));
            finished.push(finding);
        }
        finished
    }
}

fn safe(text: &str) -> String {
    printable(&redact(text))
}

impl Draft {
    /// Names the workload, its place and its own wording of the symptom.
    pub fn of(&mut self, workload: &Workload<'_>) -> &mut Self {
        if let Some(symptom) = workload.known.and_then(|known| known.symptoms.get(&self.finding.rule)) {
            self.symptom(symptom);
        }
        self.package(&workload.name).at(workload.origin.clone())
    }

    pub fn package(&mut self, name: &str) -> &mut Self {
        self.finding.package = Some(name.into());
        self
    }

    pub fn at(&mut self, origin: Origin) -> &mut Self {
        self.origin = origin;
        self
    }

    pub fn because(&mut self, evidence: impl Into<String>) -> &mut Self {
        self.finding.evidence.push(evidence.into());
        self
    }

    pub fn and(&mut self, evidence: impl IntoIterator<Item = String>) -> &mut Self {
        self.finding.evidence.extend(evidence);
        self
    }

    pub fn symptom(&mut self, symptom: impl Into<String>) -> &mut Self {
        self.finding.symptom = Some(symptom.into());
        self
    }

    pub fn fix(&mut self, fix: impl Into<String>) -> &mut Self {
        self.finding.fix = Some(fix.into());
        self
    }

    pub fn at_most(&mut self, severity: Severity) -> &mut Self {
        self.finding.severity = self.finding.severity.min(severity);
        self
    }

    /// Makes it a warning if it rests on something that is not known for sure, and says on what.
    pub fn unless_sure(&mut self, in_doubt: bool, doubt: &str) -> &mut Self {
        if in_doubt { self.at_most(Severity::Warning).because(doubt) } else { self }
    }
}

fn locate(origin: &Origin, image: &Image<'_>) -> Location {
    let by_layer = || image.instructions.iter().find(|it| it.layer.is_some() && it.layer == origin.layer);
    let instruction = origin.instruction.and_then(|index| image.instructions.get(index)).or_else(by_layer);
    let mut location = Location {
        path: origin.path.as_deref().map(printable),
        layer: origin.layer.or(instruction.and_then(|it| it.layer)).map(|layer| layer + 1),
        instruction: instruction.map(|it| safe(&shorten(&it.to_string(), MAX_INSTRUCTION))),
        ..Location::default()
    };
    if let Some(instruction) = instruction {
        point_into(instruction, origin.word.as_deref(), &mut location);
    }
    location
}

/// Finds the word among the lines that an instruction was written on; failing that, marks its first line.
fn point_into(instruction: &Instruction, word: Option<&str>, location: &mut Location) {
    let lines = || instruction.lines.iter().map(|line| (line, safe(&line.text)));
    let holding = |word: &str| {
        let mut code = lines().filter(|(_, text)| !text.trim_start().starts_with('#'));
        code.find_map(|(line, text)| Some((line, whole_word(&text, word)?, text)))
    };
    // A word that was built from variables is not in the text, but the name that it starts with may be.
    let name = word.and_then(|word| word.split(['=', '<', '>', '[']).next());
    let first = || lines().next().map(|(line, text)| (line, 0..text.trim_end_matches([' ', '\\']).len(), text));
    let Some((line, span, text)) = [word, name].into_iter().flatten().find_map(holding).or_else(first) else { return };
    let column = |offset: usize| text[..offset].chars().count() + 1;
    location.excerpt = Some(Excerpt { column: column(span.start), end_column: column(span.end), text });
    (location.file, location.line) = (Some(printable(&line.file)), Some(line.number));
}

fn whole_word(text: &str, word: &str) -> Option<std::ops::Range<usize>> {
    let joins = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    let mut spans = text.match_indices(word).map(|(at, _)| at..at + word.len());
    spans.find(|span| !word.is_empty() && !text[..span.start].ends_with(joins) && !text[span.end..].starts_with(joins))
}
