//! Which words stand for which parts of a form, learned from the training questions.
//!
//! Words are aligned to features by IBM Model 1 (Brown et al., 1993), starting from the words in
//! each feature's own name. That is how the gates know a graph's synonyms with no list of them.

use std::collections::BTreeMap;

use crate::gates::meaning::{Feature, content_stems};
use crate::phrasebook::Phrasebook;
use crate::words::stem;

/// The feature that explains words which stand for nothing.
const NOTHING: &str = "";
const ROUNDS: usize = 8;
/// How much likelier a word is, before any evidence, to stand for a feature that it names.
const NAME_PRIOR: f64 = 20.0;
/// The share of a word's uses above which it stands for a feature. `born` may serve two.
const STANDS_FOR: f64 = 0.25;
/// The share below which a word has nothing to do with a form.
const UNRELATED: f64 = 0.15;

/// For each stem, how often it stood for each feature.
pub(crate) struct Cues(BTreeMap<String, BTreeMap<String, f64>>);

impl Cues {
    /// A class's noun stands for nothing else, however often "ship" comes with `captain`.
    pub(crate) fn learn(examples: &[(&str, &[Feature])], phrasebook: &Phrasebook) -> Self {
        let examples: Vec<_> = examples.iter().map(|&(wording, features)| (content_stems(wording), features)).collect();
        let mut counts: BTreeMap<(&str, &str), f64> = BTreeMap::new();
        for _ in 0..ROUNDS {
            let mut totals: BTreeMap<&str, f64> = BTreeMap::new();
            for (&(_, key), count) in &counts {
                *totals.entry(key).or_default() += count;
            }
            let likelihood = |stem, key| counts.get(&(stem, key)).map_or(1.0, |count| count / (totals[key] + 1.0));
            let mut next = BTreeMap::new();
            for (stems, features) in &examples {
                for stem in stems {
                    let prior = |feature: &Feature| if feature.name.contains(stem) { NAME_PRIOR } else { 1.0 };
                    let weights: Vec<_> = (features.iter().map(|feature| (feature.key.as_str(), prior(feature))))
                        .chain([(NOTHING, 1.0)])
                        .map(|(key, prior)| (key, prior * likelihood(stem.as_str(), key)))
                        .collect();
                    let sum: f64 = weights.iter().map(|(_, weight)| weight).sum();
                    for (key, weight) in weights {
                        *next.entry((stem.as_str(), key)).or_default() += weight / sum;
                    }
                }
            }
            counts = next;
        }
        let mut cues: BTreeMap<String, BTreeMap<String, f64>> = BTreeMap::new();
        for ((stem, key), count) in counts {
            cues.entry(stem.to_owned()).or_default().insert(key.to_owned(), count);
        }
        for noun in phrasebook.class_nouns() {
            cues.remove(stem(noun));
        }
        Self(cues)
    }

    /// Whether a question that holds this stem has said the feature.
    pub(crate) fn says(&self, stem: &str, feature: &Feature) -> bool {
        if feature.name.iter().any(|own| own == stem) {
            return feature.telling.iter().any(|own| own == stem);
        }
        self.share(stem, [feature.key.as_str()]).is_some_and(|share| share >= STANDS_FOR)
    }

    /// Whether training uses this stem, and only for things that are not among the features.
    pub(crate) fn is_foreign(&self, stem: &str, features: &[Feature]) -> bool {
        let keys = features.iter().map(|feature| feature.key.as_str()).chain([NOTHING]);
        let is_named = features.iter().any(|feature| feature.name.iter().any(|own| own == stem));
        !is_named && self.share(stem, keys).is_some_and(|share| share < UNRELATED)
    }

    fn share<'a>(&self, stem: &str, keys: impl IntoIterator<Item = &'a str>) -> Option<f64> {
        let counts = self.0.get(stem)?;
        let part: f64 = keys.into_iter().filter_map(|key| counts.get(key)).sum();
        Some(part / counts.values().sum::<f64>())
    }
}
