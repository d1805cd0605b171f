//! Scores of answer sets, by the rules of the official WebQSP script.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::answer::Answers;
use crate::{Error, Origin, Prediction, Record};

/// How one question went. The default is a question that was not answered at all: wrong in every way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The share of predicted answers that are gold, in the parse with the best F1.
    pub precision: f64,
    /// The share of gold answers that were predicted, in the same parse.
    pub recall: f64,
    /// The best F1 over all parses.
    pub f1: f64,
    /// The first predicted answer is gold in some parse.
    pub hit_at_1: bool,
    /// Some predicted answer is gold in some parse.
    pub any_hit: bool,
}

impl Score {
    /// The predicted set equals the gold set of some parse.
    pub fn is_exact(&self) -> bool {
        self.f1 == 1.0
    }
}

/// Means over questions, each from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// How many questions the means are over.
    pub questions: usize,
    /// The mean F1.
    pub f1: f64,
    /// The share whose first answer is gold.
    pub hits_at_1: f64,
    /// The share whose answer set is exactly gold.
    pub accuracy: f64,
    /// The share with any gold answer, which ChatKBQA reports as "Hits@1".
    pub any_hit: f64,
    /// Questions with no prediction. They count as wrong.
    pub missing: usize,
    /// Gold records that do not give their answers. They are not among `questions`.
    pub unscored: usize,
}

impl Summary {
    /// The means of some scores; all zero for none.
    pub fn of(scores: &[Score]) -> Self {
        let mean = |value: fn(&Score) -> f64| {
            scores.iter().map(value).fold(0.0, |sum, x| sum + x) / scores.len().max(1) as f64
        };
        Self {
            questions: scores.len(),
            f1: mean(|score| score.f1),
            hits_at_1: mean(|score| score.hit_at_1.into()),
            accuracy: mean(|score| score.is_exact().into()),
            any_hit: mean(|score| score.any_hit.into()),
            ..Self::default()
        }
    }
}

/// Scores predictions against gold records, matched by id.
///
/// An id that occurs twice on either side is an error. A prediction for no gold record is ignored.
pub fn score(gold: &[Record], predictions: &[Prediction]) -> Result<Summary, Error> {
    positions(gold.iter().map(|record| (&record.id, &record.origin)))?;
    let position = positions(predictions.iter().map(|line| (&line.id, &line.origin)))?;
    let scores: Vec<Option<Score>> = (gold.iter())
        .filter(|record| record.answers.is_some())
        .map(|record| {
            let prediction = &predictions[*position.get(&record.id)?];
            Some(score_answers(record, &prediction.answers))
        })
        .collect();
    if scores.is_empty() {
        return Err(Error::NoGoldAnswers);
    }
    let missing_as_wrong: Vec<_> = scores.iter().map(|score| score.unwrap_or_default()).collect();
    Ok(Summary {
        missing: scores.iter().filter(|score| score.is_none()).count(),
        unscored: gold.len() - scores.len(),
        ..Summary::of(&missing_as_wrong)
    })
}

/// Scores one question's predicted answers, best first, against the best of its parses.
pub fn score_answers(gold: &Record, predicted: &[String]) -> Score {
    let named =
        gold.aliases.iter().flat_map(|(id, names)| names.iter().map(move |name| (name.trim().to_lowercase(), id)));
    let named: HashMap<_, _> = named.collect();
    let by_id = |answer: &String| {
        named
            .get(&answer.trim().to_lowercase())
            .filter(|_| !gold.aliases.contains_key(answer))
            .map_or(answer, |id| id)
            .clone()
    };
    let predicted = &predicted.iter().map(by_id).collect::<Vec<_>>();
    let all = Answers::new(predicted);
    let first = Answers::new(predicted.get(..1).unwrap_or_default());
    let parses = gold.answers.iter().chain(&gold.alternative_answers);
    let scores = parses.map(|parse| score_parse(&Answers::new(parse), &all, &first));
    let best = scores.reduce(|best, next| Score {
        hit_at_1: best.hit_at_1 || next.hit_at_1,
        any_hit: best.any_hit || next.any_hit,
        ..if next.f1 > best.f1 { next } else { best }
    });
    best.unwrap_or_default()
}

fn score_parse(gold: &Answers<'_>, predicted: &Answers<'_>, first: &Answers<'_>) -> Score {
    let common = gold.common(predicted);
    // Nothing of nothing is all of it, which gives the official rules for empty sets.
    let share = |part: usize, whole: usize| match whole {
        0 => 1.0,
        _ => part as f64 / whole as f64,
    };
    let both = gold.len() + predicted.len();
    Score {
        precision: share(common, predicted.len()),
        recall: share(common, gold.len()),
        f1: share(2 * common, both),
        hit_at_1: both == 0 || gold.common(first) > 0,
        any_hit: both == 0 || common > 0,
    }
}

fn positions<'a>(ids: impl Iterator<Item = (&'a String, &'a Origin)>) -> Result<HashMap<&'a String, usize>, Error> {
    let mut positions = HashMap::new();
    for (position, (id, origin)) in ids.enumerate() {
        if let Some(first) = positions.insert(id, position) {
            return Err(origin.error_in(id, format!("record {} has the same id", first + 1)));
        }
    }
    Ok(positions)
}
