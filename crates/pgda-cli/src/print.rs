//! Results, for people and as JSON.

use std::io::{self, Write};

use pgda::data::{Summary, print_lines};
use pgda::{Answer, Changes, Fact, Reply};
use pgda_eval::{FormScores, GenerationReport, Report};
use serde::Serialize;

pub fn json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    print_lines(out, &[value])
}

/// A graph's text on one line, with nothing in it that a terminal would act on.
pub fn one_line(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

pub fn reply(out: &mut impl Write, reply: &Reply) -> io::Result<()> {
    writeln!(out, "{}", one_line(&reply.question))?;
    if reply.answers.is_empty() {
        field(out, "answer", [format!("none: {}", reply.status.explanation())])?;
    }
    field(out, "answer", reply.answers.iter().map(labelled))?;
    field(out, "read as", reply.reading.clone())?;
    field(out, "because", reply.support.iter().map(fact))?;
    field(out, "form", reply.sexpr.iter().map(ToString::to_string))?;
    field(out, "SPARQL", reply.sparql.iter().flat_map(|sparql| sparql.lines().map(str::to_owned)))?;
    field(out, "confidence", reply.sexpr.as_ref().map(|_| format!("{:.2}", reply.confidence)))?;
    for alternative in &reply.alternatives {
        field(out, "or", alternative.answers.iter().map(labelled))?;
        field(out, "if read as", [alternative.reading.clone(), alternative.sexpr.to_string()])?;
    }
    writeln!(out)
}

fn labelled(Answer { id, label }: &Answer) -> String {
    if id == label { label.clone() } else { format!("{label} ({id})") }
}

fn fact(Fact { subject, relation, object }: &Fact) -> String {
    format!("{} | {} | {}", subject.label, relation.label, object.label)
}

fn field(out: &mut impl Write, name: &str, lines: impl IntoIterator<Item = String>) -> io::Result<()> {
    let names = [name].into_iter().chain(std::iter::repeat(""));
    names.zip(lines).try_for_each(|(name, line)| writeln!(out, "  {name:<12}{}", one_line(&line)))
}

pub fn changes(out: &mut impl Write, changes: &Changes) -> io::Result<()> {
    let lists = [("new", &changes.new_relations), ("lost", &changes.lost_relations)];
    lists
        .iter()
        .try_for_each(|(name, iris)| iris.iter().try_for_each(|iri| writeln!(out, "{name:<6}{}", one_line(iri))))
}

fn counts(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    let counts =
        [("questions", summary.questions), ("not predicted", summary.missing), ("not scored", summary.unscored)];
    let mut shown = counts.into_iter().filter(|&(name, count)| count > 0 || name == "questions");
    shown.try_for_each(|(name, count)| writeln!(out, "{name:<19}{count}"))
}

pub fn summary(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    counts(out, summary)?;
    figures(
        out,
        &[
            ("F1", summary.f1),
            ("Hits@1", summary.hits_at_1),
            ("accuracy", summary.accuracy),
            ("any hit", summary.any_hit),
        ],
    )
}

pub fn report(out: &mut impl Write, report: &Report) -> io::Result<()> {
    const COMMONEST: usize = 10;
    let Report { answers, intervals, answered, linked, calibration_error, skipped, .. } = *report;
    counts(out, &answers)?;
    let scores = [
        ("F1", answers.f1, intervals.f1),
        ("Hits@1", answers.hits_at_1, intervals.hits_at_1),
        ("accuracy", answers.accuracy, intervals.accuracy),
    ];
    for (name, score, [low, high]) in scores {
        writeln!(out, "{name:<19}{score:.4}  (95%: {low:.3} to {high:.3})")?;
    }
    figures(out, &[("any hit", answers.any_hit), ("answered", answered), ("calibration error", calibration_error)])?;
    figures(out, linked.map(|linked| ("linked", linked)).as_slice())?;
    if skipped > 0 {
        writeln!(out, "{:<19}{skipped}", "skipped forms")?;
    }
    forms(out, report.forms, report.median_seconds)?;
    for (cause, count) in &report.causes {
        writeln!(out, "{:<19}{count}", format!("missed: {cause:?}").to_lowercase())?;
    }
    if !report.patterns.is_empty() {
        writeln!(out, "\nquestions  F1     pattern")?;
    }
    let mut commonest = report.patterns.iter().take(COMMONEST);
    commonest.try_for_each(|scores| writeln!(out, "{:>9}  {:.3}  {}", scores.questions, scores.f1, scores.pattern))
}

pub fn generation(out: &mut impl Write, report: &GenerationReport) -> io::Result<()> {
    writeln!(out, "{:<19}{}", "questions", report.questions)?;
    forms(out, report.forms, report.median_seconds)
}

fn forms(
    out: &mut impl Write,
    FormScores { exact_match, in_beam, skeleton }: FormScores,
    seconds: f64,
) -> io::Result<()> {
    figures(
        out,
        &[("exact match", exact_match), ("in beam", in_beam), ("skeleton", skeleton), ("median seconds", seconds)],
    )
}

fn figures(out: &mut impl Write, figures: &[(&str, f64)]) -> io::Result<()> {
    figures.iter().try_for_each(|(name, figure)| writeln!(out, "{name:<19}{figure:.4}"))
}
