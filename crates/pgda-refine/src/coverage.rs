//! How well a reading accounts for the words of its question.
//!
//! A small parser's commonest slip is to stop early, or to skip a step. Each step of a form brings some words into
//! the question at rates that are learned by expectation maximisation, so a reading that leaves words unexplained, or
//! whose own words are missing, is less likely to have given this question. It is a noisy channel over bags of words.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use pgda_graph::{stem, words};
use pgda_sexpr::{Expr, Key, Path, Refusal, Role};
use serde::{Deserialize, Serialize};

use crate::outcome::Reading;

const ROUNDS: usize = 8;
/// The rate of any word, whatever the form.
const CHANCE: f32 = 0.02;
/// What a missing word costs, as a share of its rate. People leave steps unsaid.
const SILENCE: f32 = 0.6;
/// The weight of the evidence, beside the parser's own.
const TRUST: f32 = 0.8;
/// The step that every form has, which brings the words that say nothing.
const ANY: &str = "";

/// The words that each step of a form brings. The default knows none, and changes nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage(BTreeMap<String, Step>);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Step {
    /// How often training has it.
    uses: f32,
    /// How often each stem comes with one use.
    rates: BTreeMap<String, f32>,
}

fn stems(text: &str) -> Vec<String> {
    words(text).iter().map(|word| stem(&word.text).to_owned()).collect()
}

/// A form's steps, each a role and perhaps a name.
fn steps(form: &Expr) -> Vec<String> {
    let keys = |path: &Path| path.steps().iter().map(|step| format!("key {}", step.name.as_str())).collect_vec();
    let with = |operator: String, path| [vec![operator], keys(path)].concat();
    let own = match form {
        Expr::Entity(_) | Expr::Literal(_) | Expr::And(..) => Vec::new(),
        Expr::Class(name) => vec![format!("class {}", name.as_str())],
        Expr::Join(relation, _) | Expr::Has(relation) => vec![format!("hop {}", relation.name.as_str())],
        Expr::Compare { op, path, .. } => with(format!("{op:?}"), path),
        Expr::Aggregate { op, path, .. } => with(format!("{op:?}"), path),
        Expr::Superlative { extreme, key: Key::Value(path) | Key::Count { path, .. }, .. } => {
            with(format!("{extreme:?}"), path)
        }
        Expr::Superlative { extreme, .. } => vec![format!("{extreme:?}")],
        Expr::Or(..) => vec!["Or".to_owned()],
        Expr::Except(..) => vec!["Not".to_owned()],
        Expr::During { .. } => vec!["During".to_owned()],
        Expr::Count(_) => vec!["Count".to_owned()],
        Expr::Ask(_) => vec!["Ask".to_owned()],
    };
    own.into_iter().chain(form.children().into_iter().flat_map(steps)).collect()
}

fn name_of(step: &str) -> Vec<String> {
    step.split_once(' ').map(|(_, name)| stems(name)).unwrap_or_default()
}

/// Before any evidence, a step brings the words of its own name.
fn prior(name: &[String], word: &String, uses: f32) -> f32 {
    if name.contains(word) { (uses + 1.0).recip() } else { 0.0 }
}

impl Coverage {
    /// Learns from questions, each with its form in spelled names and with a weight.
    pub fn learn(examples: &[(&str, Expr, f32)]) -> Self {
        let mut data = Vec::new();
        let mut known: BTreeMap<String, Step> = BTreeMap::new();
        for (question, form, weight) in examples {
            let names = form
                .names(Role::Entity)
                .into_iter()
                .map(|name| name.as_str())
                .chain(form.literals().into_iter().map(|value| value.text.as_str()));
            let (named, mut said) = (names.flat_map(stems).collect_vec(), stems(question));
            said.retain(|word| !named.contains(word));
            let steps = steps(form).into_iter().chain([ANY.to_owned()]).collect_vec();
            steps.iter().for_each(|step| known.entry(step.clone()).or_default().uses += weight);
            data.push((said, steps, weight));
        }
        let names: HashMap<_, _> =
            known.iter().map(|(step, Step { uses, .. })| (step.clone(), (name_of(step), *uses))).collect();
        let mut rates: HashMap<(&String, &String), f32> = HashMap::new();
        for round in 0..ROUNDS {
            let mut next = HashMap::new();
            for (said, steps, weight) in &data {
                for word in said {
                    let rate = |step| if round == 0 { 1.0 } else { rates[&(step, word)] } + prior(&names[step].0, word, names[step].1);
                    let shares = steps.iter().map(rate).collect_vec();
                    let sum = shares.iter().sum::<f32>().max(f32::MIN_POSITIVE);
                    for (step, share) in steps.iter().zip(shares) {
                        *next.entry((step, word)).or_default() += *weight * share / sum / (names[step].1 + 1.0);
                    }
                }
            }
            rates = next;
        }
        for ((step, word), rate) in rates.into_iter().filter(|(_, rate)| *rate >= CHANCE / 20.0) {
            known.entry(step.clone()).or_default().rates.insert(word.clone(), rate);
        }
        Self(known)
    }

    /// The log-likelihood of the stems under a form, but for a constant.
    fn fit(&self, said: &[String], form: &Expr) -> f32 {
        let (unknown, mut rates, mut expected) = (Step::default(), vec![CHANCE; said.len()], 0.0);
        for step in steps(form).iter().map(String::as_str).chain([ANY]) {
            let (name, known) = (name_of(step), self.0.get(step).unwrap_or(&unknown));
            expected += known.rates.values().sum::<f32>() + (known.uses + 1.0).recip();
            for (rate, word) in rates.iter_mut().zip(said) {
                *rate += known.rates.get(word).unwrap_or(&0.0) + prior(&name, word, known.uses);
            }
        }
        rates.iter().map(|rate| rate.ln()).sum::<f32>() - SILENCE * expected
    }

    /// Shares out anew the probability of the readings that are forms, and sorts all. A refusal keeps its own.
    pub fn reweigh(&self, question: &str, readings: &mut [Reading]) {
        if self.0.is_empty() {
            return;
        }
        let said = stems(question);
        let mut forms = readings.iter_mut().filter(|reading| Refusal::of(&reading.form).is_none()).collect_vec();
        let total = |forms: &[&mut Reading]| {
            let best = forms.iter().map(|reading| reading.log_prob).fold(f32::MIN, f32::max);
            best + forms.iter().map(|reading| (reading.log_prob - best).exp()).sum::<f32>().ln()
        };
        let before = total(&forms);
        forms.iter_mut().for_each(|reading| reading.log_prob += TRUST * self.fit(&said, &reading.form));
        let after = total(&forms);
        forms.iter_mut().for_each(|reading| reading.log_prob += before - after);
        readings.sort_by(|a, b| b.log_prob.total_cmp(&a.log_prob));
    }
}

#[cfg(test)]
mod tests {
    use pgda_sexpr::Spelling;

    use super::*;

    #[test]
    fn a_reading_that_stops_early_loses_to_one_that_says_it_all() {
        let form = |text| Spelling::Path.parse(text).unwrap();
        let examples = [
            ("who commands the otter", "otter > captain"),
            ("who commands the swift", "swift > captain"),
            ("where was ines born", "ines > birthplace"),
            ("where was odile born", "odile > birthplace"),
        ];
        let coverage = Coverage::learn(&examples.map(|(question, text)| (question, form(text), 1.0)));
        let reweighed = |question| {
            let mut readings = [("teacup > captain", 0.6), ("teacup > captain > birthplace", 0.2), ("teacup > ?", 0.1)]
                .map(|(text, probability)| Reading { form: form(text), log_prob: f32::ln(probability) });
            coverage.reweigh(question, &mut readings);
            assert!((readings.iter().map(|reading| reading.log_prob.exp()).sum::<f32>() - 0.9).abs() < 1e-5);
            readings[0].form.clone()
        };
        assert_eq!(reweighed("where was the one who commands the teacup born"), form("teacup > captain > birthplace"));
        assert_eq!(reweighed("who commands the teacup"), form("teacup > captain"));
    }
}
