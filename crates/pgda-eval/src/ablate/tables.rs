//! An ablation's outcomes as Markdown and CSV.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use pgda::augment::Counts;
use pgda::data::{Score, Summary, write_table, write_text};

use super::{Condition, Outcome, Plan, plot};
use crate::bootstrap::interval;
use crate::error::Error;

type Rows = Vec<Vec<String>>;

macro_rules! row {
    ($($cell:expr),*) => { vec![$($cell.to_string()),*] };
}

impl Outcome {
    fn runs(&self, condition: usize) -> impl Iterator<Item = &Vec<Score>> {
        self.scores.iter().map(move |by_condition| &by_condition[condition])
    }

    /// Each seed's F1 on each question.
    pub(super) fn f1(&self, condition: usize) -> Vec<Vec<f64>> {
        self.runs(condition).map(|run| run.iter().map(|score| score.f1).collect()).collect()
    }

    pub(super) fn summary(&self, condition: usize) -> Summary {
        Summary::of(&self.runs(condition).flatten().copied().collect_vec())
    }
}

pub(super) fn write(
    plan: &Plan,
    conditions: &[Condition],
    outcomes: &[Outcome],
    folder: &Path,
) -> Result<Vec<PathBuf>, Error> {
    let path = |ending: &str| folder.join(format!("{}{ending}", plan.name));
    let title = if plan.title.is_empty() { &plan.name } else { &plan.title };
    let (mut page, mut written) = (format!("# {}\n", escaped(title)), vec![path(".md"), path("-counts.csv")]);
    for (place, Condition { name, remark, records, .. }) in conditions.iter().enumerate() {
        let method = "Intervals are 95% bootstrap ones over questions and seeds; differences are paired.";
        page += &format!(
            "\n## {name}\n\n{} questions{remark}, seeds {:?}. {method}\n\n{}",
            records.len(),
            plan.seeds,
            markdown(&compared(outcomes, place))
        );
    }
    let totals = counts(plan, outcomes, false);
    if totals.len() > 1 {
        page += &format!("\n## Wordings before and after the gates\n\n{}", markdown(&totals));
    }
    write_text(&written[0], &page)?;
    write_table(&written[1], &counts(plan, outcomes, true))?;
    if !conditions.is_empty() {
        written.extend([path(".csv"), path(".svg")]);
        write_table(&written[2], &by_seed(plan, conditions, outcomes))?;
        let drawn = plot::draw(title, conditions, outcomes)
            .map_err(|cause| Error::Plot { path: path(".svg"), cause: cause.to_string() })?;
        write_text(&written[3], &drawn)?;
    }
    Ok(written)
}

fn compared(outcomes: &[Outcome], condition: usize) -> Rows {
    let (first, mut rows) = (
        &outcomes[0],
        vec![row!["", "F1", "Interval", "Hits@1", "Accuracy", "F1 less the first row's", "Beyond noise"]],
    );
    for (place, outcome) in outcomes.iter().enumerate() {
        let (own, Summary { f1, hits_at_1, accuracy, .. }) = (outcome.f1(condition), outcome.summary(condition));
        let less = |(own, base): (&Vec<f64>, Vec<f64>)| own.iter().zip(base).map(|(own, base)| own - base).collect();
        let ([low, high], [least, most]) =
            (interval(&own), interval(&own.iter().zip(first.f1(condition)).map(less).collect_vec()));
        let difference = format!("{:+.3} ({least:+.3} to {most:+.3})", f1 - first.summary(condition).f1);
        let verdict = if least > 0.0 || most < 0.0 { "yes" } else { "no" };
        let (difference, verdict) = if place == 0 { ("", "") } else { (difference.as_str(), verdict) };
        rows.push(row![
            outcome.name,
            format!("{f1:.3}"),
            format!("{low:.3} to {high:.3}"),
            format!("{hits_at_1:.3}"),
            format!("{accuracy:.3}"),
            difference,
            verdict
        ]);
    }
    rows
}

fn by_seed(plan: &Plan, conditions: &[Condition], outcomes: &[Outcome]) -> Rows {
    let mut rows = vec![row!["cell", "condition", "seed", "questions", "f1", "hits_at_1", "accuracy", "any_hit"]];
    for (outcome, (place, condition)) in outcomes.iter().cartesian_product(conditions.iter().enumerate()) {
        for (seed, run) in plan.seeds.iter().zip(outcome.runs(place)) {
            let Summary { questions, f1, hits_at_1, accuracy, any_hit, .. } = Summary::of(run);
            rows.push(row![outcome.name, condition.name, seed, questions, f1, hits_at_1, accuracy, any_hit]);
        }
    }
    rows
}

fn counts(plan: &Plan, outcomes: &[Outcome], by_pattern: bool) -> Rows {
    let mut rows =
        vec![row!["cell", "seed", "augmenter", if by_pattern { "pattern" } else { "records" }, "before", "after"]];
    for outcome in outcomes {
        for (seed, (augmenter, report)) in
            plan.seeds.iter().zip(&outcome.reports).flat_map(|(seed, reports)| std::iter::repeat(seed).zip(reports))
        {
            let row = |(what, counts): (&String, &Counts)| {
                row![outcome.name, seed, augmenter, what, counts.written + counts.composed, counts.kept]
            };
            match by_pattern {
                true => rows.extend(report.patterns.iter().map(row)),
                false => rows.push(row((&report.records.to_string(), &report.wordings))),
            }
        }
    }
    rows
}

fn escaped(text: &str) -> String {
    let escape = |letter: char| match letter {
        '\\' | '|' | '*' | '_' | '`' | '[' | ']' | '<' | '>' | '&' => format!("\\{letter}"),
        _ if letter.is_control() => " ".to_owned(),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}

fn markdown(rows: &Rows) -> String {
    let mut lines =
        rows.iter().map(|row| format!("| {} |\n", row.iter().map(|cell| escaped(cell)).join(" | "))).collect_vec();
    lines.insert(1, format!("|---|{}\n", "--:|".repeat(rows[0].len() - 1)));
    lines.concat()
}
