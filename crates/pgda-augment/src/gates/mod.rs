//! The gates that a wording passes before it becomes training data.

mod cues;
mod drift;
pub(crate) mod marks;
pub(crate) mod meaning;
mod round_trip;
pub(crate) mod surface;

use std::collections::{BTreeMap, BTreeSet};

use pgda_sexpr::Expr;

use self::cues::Cues;
use self::marks::{Asks, asks, counts};
use self::meaning::{Meaning, content_stem, share_entities};
use crate::context::Context;
use crate::job::Job;
use crate::phrasebook::Phrasebook;
use crate::wording::slot_number;
use crate::words::{is_in, words};
use crate::{Error, Gates, Inputs, Reason};

pub(crate) fn require(holds: bool, otherwise: Reason) -> Result<(), Reason> {
    holds.then_some(()).ok_or(otherwise)
}

/// The gates, with every wording that they have seen.
pub(crate) struct Sieve<'a> {
    gates: Gates,
    inputs: Inputs<'a>,
    phrasebook: &'a Phrasebook,
    cues: Cues,
    /// Each wording with its frame, to find duplicates.
    seen: BTreeSet<(Vec<String>, Expr)>,
    /// The frames that each gist stands for in records that exist already.
    settled: BTreeMap<Gist, BTreeSet<Expr>>,
}

impl<'a> Sieve<'a> {
    pub(crate) fn new(context: &'a Context<'_>) -> Self {
        let Context { inputs, settings, training, generated, phrasebook, .. } = context;
        let masked = || training.iter().filter_map(|known| known.masked.as_ref());
        let meanings: Vec<_> = masked().map(|masked| Meaning::of(&masked.frame, phrasebook)).collect();
        let examples = masked().zip(&meanings).map(|(masked, meaning)| (&masked.wording[..], &meaning.features[..]));
        let mut sieve = Self {
            gates: settings.gates,
            inputs: *inputs,
            phrasebook,
            cues: Cues::learn(&examples.collect::<Vec<_>>(), phrasebook),
            seen: BTreeSet::new(),
            settled: BTreeMap::new(),
        };
        for masked in masked().chain(generated.iter().filter_map(|known| known.masked.as_ref())) {
            sieve.settle(&masked.wording, &masked.frame);
        }
        sieve
    }

    /// Whether records that exist already use this wording, or one like it, for another form.
    pub(crate) fn is_ambiguous(&self, wording: &str, frame: &Expr) -> bool {
        self.settled.get(&Gist::of(wording)).is_some_and(|frames| self.clashes(frame, frames))
    }

    fn clashes(&self, frame: &Expr, others: &BTreeSet<Expr>) -> bool {
        let frame = frame.canonical();
        others.iter().any(|other| *other != frame && share_entities(other, &frame, self.phrasebook))
    }

    /// Judges wordings, each for its job. `by_rule` ones cannot drift, so they skip those gates.
    pub(crate) fn sift(&mut self, wordings: &[(&str, &Job)], by_rule: bool) -> Result<Vec<Result<(), Reason>>, Error> {
        let mut verdicts: Vec<_> = wordings.iter().map(|(wording, job)| self.judge(wording, job, by_rule)).collect();
        if self.gates == Gates::Meaning {
            for ((wording, job), verdict) in
                wordings.iter().zip(&mut verdicts).filter(|(_, verdict)| !by_rule && verdict.is_ok())
            {
                *verdict = require(round_trip::holds(wording, job, self.inputs, self.phrasebook)?, Reason::NoRoundTrip);
            }
            // Where two new wordings clash, there is no telling which is right.
            let mut claims: BTreeMap<Gist, BTreeSet<Expr>> = BTreeMap::new();
            for ((wording, job), _) in wordings.iter().zip(&verdicts).filter(|(_, verdict)| verdict.is_ok()) {
                claims.entry(Gist::of(wording)).or_default().insert(job.frame.canonical());
            }
            for ((wording, job), verdict) in wordings.iter().zip(&mut verdicts) {
                *verdict = verdict
                    .and_then(|()| require(!self.clashes(&job.frame, &claims[&Gist::of(wording)]), Reason::Ambiguous));
            }
        }
        for ((wording, job), verdict) in wordings.iter().zip(&mut verdicts) {
            *verdict = verdict.and_then(|()| require(self.settle(wording, &job.frame), Reason::Duplicate));
        }
        Ok(verdicts)
    }

    fn judge(&self, wording: &str, job: &Job, by_rule: bool) -> Result<(), Reason> {
        let source = if by_rule { wording } else { &job.source };
        let answers = job.examples.iter().flat_map(|example| &example.answer_labels);
        surface::filter(wording, source, answers)?;
        if self.gates == Gates::Paper {
            return Ok(());
        }
        if !by_rule {
            surface::keeps_names_and_numbers(wording, source)?;
            drift::check(wording, source, &Meaning::of(&job.frame, self.phrasebook), &self.cues, self.phrasebook)?;
        }
        require(!self.is_ambiguous(wording, &job.frame), Reason::Ambiguous)
    }

    /// Remembers a wording, and says whether it is new.
    fn settle(&mut self, wording: &str, frame: &Expr) -> bool {
        let frame = frame.canonical();
        self.settled.entry(Gist::of(wording)).or_default().insert(frame.clone());
        let mut plain = words(&wording.to_lowercase().replace("which", "what"));
        plain.retain(|word| !is_in("a an the please", word));
        self.seen.insert((plain, frame))
    }
}

/// What a parser can tell wordings apart by: what they ask for, and their telling words in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Gist {
    asks: Asks,
    counts: bool,
    words: Vec<String>,
}

impl Gist {
    fn of(wording: &str) -> Self {
        let words = words(wording);
        let telling = |word: &String| {
            let shows_role = slot_number(word).is_some() || is_in("whose as by 's", word);
            content_stem(word).or(shows_role.then_some(word)).map(str::to_owned)
        };
        Self {
            asks: Some(asks(&words)).filter(|&asks| asks != Asks::Who).unwrap_or(Asks::What),
            counts: counts(&words),
            words: words.iter().filter_map(telling).collect(),
        }
    }
}
