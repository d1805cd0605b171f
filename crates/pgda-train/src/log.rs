//! What a run records of itself.

use serde::{Deserialize, Serialize};

/// A step that has been taken.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Its number, from one.
    pub step: usize,
    /// The mean loss of its target tokens.
    pub loss: f32,
    /// The learning rate that it used.
    pub learning_rate: f32,
    /// The scores of the held-out examples, if an epoch without them ends here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_out: Option<HeldOut>,
}

/// How an adapter does on the held-out examples.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct HeldOut {
    /// The mean loss of their target tokens.
    pub loss: f32,
    /// The share whose every target token is the likeliest, given the right ones before it.
    pub exact_match: f32,
    /// What epochs are compared by: the caller's [`Score`](crate::Score), or else `exact_match`. The loss breaks ties.
    pub score: f32,
}

/// How many scored epochs have come after the best one.
pub(crate) fn epochs_since_best(log: &[Step]) -> Option<usize> {
    let latest_first = log.iter().rev().filter_map(|step| step.held_out).enumerate();
    let best = latest_first.max_by(|(_, a), (_, b)| a.score.total_cmp(&b.score).then(b.loss.total_cmp(&a.loss)));
    best.map(|(since, _)| since)
}
