//! The means over a test set's trials.

use std::collections::BTreeMap;

use itertools::Itertools;
use pgda::data::{Score, Summary};
use pgda::sexpr::Prompt;
use pgda::{Answerer, Status};
use serde::Serialize;

use crate::bootstrap::interval;
use crate::forms::FormScores;
use crate::trial::{Cause, Trial};

/// Means over a test set, each from 0 to 1.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    /// The scores of the answers.
    #[serde(flatten)]
    pub answers: Summary,
    /// The scores of the forms.
    #[serde(flatten)]
    pub forms: FormScores,
    /// The share that got an answer.
    pub answered: f64,
    /// Of the questions whose entities are known, the share that had all of them among the candidates.
    /// `None` where nothing is linked, as under the paper's recipe, or no record gives its entities.
    pub linked: Option<f64>,
    /// How far confidence is from accuracy: the mean gap over the answers, in ten bands of confidence.
    pub calibration_error: f64,
    /// The candidate forms that timed out or met the graph's budget.
    pub skipped: usize,
    /// The median time from a question to its reply, over a sample that is asked one at a time.
    pub median_seconds: f64,
    /// The 95% bootstrap intervals.
    pub intervals: Intervals,
    /// The scores for each reasoning pattern of the gold forms, the commonest first.
    pub patterns: Vec<PatternScores>,
    /// How many misses have each cause.
    pub causes: BTreeMap<Cause, usize>,
    /// The ids of the questions that failed or timed out. They count as wrong.
    pub failed: Vec<String>,
    /// The ids of those that the answerer was trained on.
    pub seen_in_training: Vec<String>,
}

/// The ends of an interval for each score, from resampling the questions.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Intervals {
    /// For F1.
    pub f1: [f64; 2],
    /// For Hits@1.
    pub hits_at_1: [f64; 2],
    /// For accuracy.
    pub accuracy: [f64; 2],
}

/// The scores of the questions with one reasoning pattern.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PatternScores {
    /// The form without its names.
    pub pattern: String,
    /// How many have it.
    pub questions: usize,
    /// Their mean F1.
    pub f1: f64,
    /// The share of them that are exactly right.
    pub accuracy: f64,
}

impl Report {
    pub(crate) fn of(answerer: &Answerer, trials: &[Trial], skipped: usize, median_seconds: f64) -> Self {
        let scores = trials.iter().filter_map(|trial| trial.score).collect_vec();
        let of = |value: fn(&Score) -> f64| interval(&[scores.iter().map(value).collect()]);
        let ids = |test: &dyn Fn(&&Trial) -> bool| trials.iter().filter(test).map(|trial| trial.id.clone()).collect();
        Self {
            answers: Summary { unscored: trials.len() - scores.len(), ..Summary::of(&scores) },
            forms: FormScores::of(trials.iter().map(|trial| trial.forms)),
            answered: share(trials.iter().map(|trial| trial.status == Some(Status::Answered))),
            linked: Some(share(trials.iter().filter_map(|trial| trial.linked))).filter(|_| {
                answerer.settings.prompt != Prompt::Paper && trials.iter().any(|trial| trial.linked.is_some())
            }),
            calibration_error: calibration_error(trials),
            skipped,
            median_seconds,
            intervals: Intervals {
                f1: of(|score| score.f1),
                hits_at_1: of(|score| score.hit_at_1.into()),
                accuracy: of(|score| score.is_exact().into()),
            },
            patterns: by_pattern(trials),
            causes: trials.iter().filter_map(|trial| trial.cause).counts().into_iter().collect(),
            failed: ids(&|trial| trial.error.is_some()),
            seen_in_training: ids(&|trial| answerer.was_trained_on(&trial.question)),
        }
    }
}

fn by_pattern(trials: &[Trial]) -> Vec<PatternScores> {
    let groups = trials.iter().filter_map(|trial| trial.pattern.clone().zip(trial.score)).into_group_map();
    let scores = groups.into_iter().map(|(pattern, scores)| {
        let Summary { questions, f1, accuracy, .. } = Summary::of(&scores);
        PatternScores { pattern, questions, f1, accuracy }
    });
    scores.sorted_by(|a, b| b.questions.cmp(&a.questions).then(a.pattern.cmp(&b.pattern))).collect()
}

/// The share that are true; zero of none.
pub(crate) fn share(verdicts: impl Iterator<Item = bool>) -> f64 {
    let (held, all) = verdicts.fold((0, 0), |(held, all), holds| (held + u32::from(holds), all + 1));
    f64::from(held) / f64::from(all.max(1))
}

fn calibration_error(trials: &[Trial]) -> f64 {
    let (mut gaps, mut answers) = ([0.0; 10], 0);
    for trial in trials.iter().filter(|trial| trial.status == Some(Status::Answered) && trial.score.is_some()) {
        gaps[((trial.confidence * 10.0) as usize).min(9)] +=
            f64::from(trial.confidence) - f64::from(trial.cause.is_none());
        answers += 1;
    }
    gaps.iter().map(|gap| gap.abs()).sum::<f64>() / f64::from(answers.max(1))
}
