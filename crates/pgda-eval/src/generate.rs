//! Scoring the parser alone, by its forms.

use pgda::{Generator, Record};
use serde::Serialize;

use crate::error::Error;
use crate::forms::{FormMatch, FormScores};
use crate::pace;

/// Every question's beams, and the scores.
#[derive(Debug, Clone)]
pub struct Generation {
    /// The means over all questions.
    pub report: GenerationReport,
    /// One for each record.
    pub beams: Vec<Beams>,
}

/// Means over a test set, each from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct GenerationReport {
    /// How many questions the means are over.
    pub questions: usize,
    /// The scores of the forms.
    #[serde(flatten)]
    pub forms: FormScores,
    /// The median time for one question, over a sample that is decoded one at a time.
    pub median_seconds: f64,
}

/// What the parser wrote for one question.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Beams {
    /// The record's id.
    pub id: String,
    /// The texts, best first.
    pub beams: Vec<String>,
}

/// Decodes each record's question. `progress` hears how many are done, and of how many.
pub fn generate(
    generator: &Generator,
    records: &[Record],
    progress: &dyn Fn(usize, usize),
) -> Result<Generation, Error> {
    let golds = records.iter().map(|record| generator.spell(record)).collect::<Result<Vec<_>, _>>()?;
    let questions: Vec<&str> = records.iter().map(|record| record.question.as_str()).collect();
    let (beams, median_seconds) = pace::run(&questions, progress, |questions| generator.beams(questions))?;

    let compare = |(gold, beams): (&Option<_>, &Vec<String>)| {
        gold.as_ref().map(|gold| FormMatch::of_texts(generator.lexicon(), gold, beams)).unwrap_or_default()
    };
    let matches: Vec<FormMatch> = golds.iter().zip(&beams).map(compare).collect();
    Ok(Generation {
        report: GenerationReport {
            questions: records.len(),
            forms: FormScores::of(matches.into_iter()),
            median_seconds,
        },
        beams: records.iter().zip(beams).map(|(record, beams)| Beams { id: record.id.clone(), beams }).collect(),
    })
}
