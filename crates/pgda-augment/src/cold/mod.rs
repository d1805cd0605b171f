//! Questions from the graph alone.
//!
//! The writer gets only short jobs: the words for each relation and class. Rules do the rest, so
//! thousands of questions cost no more than the schema does. A [`Sketch`](sketch::Sketch) is grown from the
//! graph's own triples, and gives both a form and, with the glossary, a question.

mod grow;
mod habits;
mod measures;
mod mention;
mod phrases;
mod routes;
mod sayings;
mod sizes;
mod sketch;
mod speak;
mod voice;

use std::collections::HashSet;

use pgda_data::Record;
use pgda_graph::Term;
use pgda_sexpr::Expr;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use self::grow::Grower;
use self::sayings::Sayings;
use self::speak::Speaker;
use self::voice::Voice;
use crate::context::{Context, MAX_ANSWERS};
use crate::training::entities;
use crate::ways::Ways;
use crate::{Augmented, Augmenter, Error, Glossary, Inputs, Reason, Settings};

/// The note on a record whose words no record without it has. Confidence can be calibrated on those.
pub const HELD_OUT: &str = "held-out phrasing";
const MOST_HELD_OUT: usize = 150;
/// Most tries find answers, unless the graph is tiny.
const TRIES_PER_RECORD: usize = 12;

/// Finds forms of many patterns in the graph, and words them by rule with a [`Glossary`].
/// Training records, if there are any, say which patterns and relations to favour.
pub fn cold(inputs: Inputs<'_>, settings: &Settings, seed: u64) -> Result<Augmented, Error> {
    let context = Context::new(inputs, settings)?;
    let ways = Ways::of(&context)?;
    let wanted = settings.cold.records_for(ways.len(), context.training.len(), inputs.graph.is_remote());
    if wanted == 0 || ways.is_empty() {
        return Ok(Augmented::default());
    }
    let (glossary, mut report) = Glossary::complete(&context, &ways, seed)?;
    let sayings = Sayings::new(&glossary, &ways, &context)?;
    let mut grower = Grower::new(&context, &ways, &sayings, ChaCha8Rng::seed_from_u64(seed));
    let mut speaker = Speaker { ways: &ways, sayings: &sayings, voice: Voice::new(seed) };

    let (mut records, mut seen) = (Vec::new(), HashSet::new());
    for (is_held_out, count) in [(false, wanted), (true, MOST_HELD_OUT.min(wanted / 20))] {
        let enough = records.len() + count;
        for _ in 0..count.saturating_mul(TRIES_PER_RECORD) {
            let Some(sketch) = grower.sketch()? else { continue };
            let form = sketch.form(&ways);
            let Some(answers) = fair_answers(&form, &context)? else { continue };
            let Some(question) = speaker.question(&sketch, is_held_out) else { continue };
            if !seen.insert(question.to_lowercase()) {
                report.count(&form, true, "", &question, Err(Reason::Duplicate));
                continue;
            }
            report.count(&form, true, "", &question, Ok(()));
            records.push(Record {
                id: format!("{}-{}", Augmenter::Cold, records.len() + 1),
                question,
                source: Some(Augmenter::Cold.to_string()),
                notes: is_held_out.then(|| HELD_OUT.to_owned()).into_iter().collect(),
                ..context.example(&form, &answers)?.record
            });
            if records.len() == enough {
                break;
            }
        }
    }
    report.records = records.len();
    Ok(Augmented { records, report })
}

/// The form's answers, if there are some, not too many, and more than what it names.
fn fair_answers(form: &Expr, context: &Context<'_>) -> Result<Option<Vec<Term>>, Error> {
    let (answers, named) = (context.answers(form)?, entities(form));
    let is_new = |answer: &Term| !named.iter().any(|entity| answer.as_iri() == Some(entity.as_str()));
    let is_fair = answers.len() <= MAX_ANSWERS
        && answers.iter().any(is_new)
        && !answers.iter().any(|answer| matches!(answer, Term::Blank(_)));
    Ok(is_fair.then_some(answers))
}
