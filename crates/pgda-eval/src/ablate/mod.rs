//! A grid of builds and evaluations.
//!
//! All builds take turns in one folder and keep their stages, so cells share whatever they have in common:
//! the index, the writer's replies, whole augmenters, and an adapter where only decoding differs.

mod plan;
mod plot;
mod tables;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use pgda::augment::{Augmented, Report};
use pgda::data::{Score, write_lines};
use pgda::model::Device;
use pgda::{Answerer, Augmenter, Builder, Event, GraphSource, Record, Settings, read_records};

pub use self::plan::{Cell, Plan};
use crate::error::Error;
use crate::evaluate::{Linking, evaluate};

/// News of an ablation.
#[derive(Debug, Clone, Copy)]
pub enum News<'a> {
    /// The cell with this name is begun with this seed.
    Cell(&'a str, u64),
    /// Its build has advanced.
    Build(Event<'a>),
    /// So many of so many test questions are answered.
    Asked(usize, usize),
}

/// A test set and a way to link it.
struct Condition {
    name: String,
    /// Follows the number of questions.
    remark: String,
    records: Vec<Record>,
    linking: Linking,
}

/// What one cell came to, by seed.
#[derive(Default)]
struct Outcome {
    name: String,
    reports: Vec<Vec<(Augmenter, Report)>>,
    /// By seed, condition and question.
    scores: Vec<Vec<Vec<Score>>>,
}

/// Runs a plan into `folder`, and returns the tables and plots that it wrote. Finished work in the folder is not done again.
pub fn ablate(
    plan: &Plan,
    folder: &Path,
    device: Device,
    news: impl Fn(News) + Send + Sync + 'static,
) -> Result<Vec<PathBuf>, Error> {
    let train =
        plan.train.as_ref().map(read_records).transpose()?.map(|records| some_of(records, plan.train_questions));
    let test = (!plan.counts_only)
        .then(|| read_records(&plan.test))
        .transpose()?
        .map(|records| some_of(records, plan.test_questions));
    test.as_ref().map(|test| pgda::data::score(test, &[])).transpose()?;
    let (source, news) =
        (GraphSource { location: plan.graph.clone(), options: plan.graph_options.clone() }, Arc::new(news));
    let (graph, reports) = (source.open()?, Arc::new(Mutex::new(Vec::new())));
    claim(folder)?;
    let (heard, told) = (reports.clone(), news.clone());
    let mut blank = Builder::shared(graph).keeping_stages().progress(move |event| {
        if let Event::Augmented(augmenter, report) = event {
            heard.lock().unwrap_or_else(PoisonError::into_inner).push((augmenter, report.clone()));
        }
        told(News::Build(event));
    });
    if let Some(table) = &plan.surface_forms {
        blank = blank.surface_forms(table);
    }
    let here = |settings: Settings| Settings {
        device,
        replies: settings.replies.or_else(|| Some(folder.join(REPLIES))),
        ..settings
    };

    // A paraphrase that drifts would make its question unfair, so it passes all gates whatever the plan's are.
    let rewording = here(Settings { augment: Default::default(), ..plan.settings_for(&plan.cells[0], 0)? });
    let reworded = test
        .clone()
        .filter(|_| plan.paraphrase)
        .map(|test| blank.clone().examples(test).settings(rewording).paraphrase());
    let conditions = conditions(test, reworded.transpose()?, plan.oracle);

    let mut outcomes = Vec::new();
    for cell in &plan.cells {
        let mut outcome = Outcome { name: cell.name.clone(), ..Outcome::default() };
        for &seed in &plan.seeds {
            news(News::Cell(&cell.name, seed));
            let settings = here(plan.settings_for(cell, seed)?);
            let builder = blank.clone().examples(train.iter().flatten().cloned()).settings(settings.clone());
            if plan.counts_only {
                let counted =
                    settings.augmenters.iter().map(|&augmenter| Ok((augmenter, builder.augment(augmenter)?.report)));
                outcome.reports.push(counted.collect::<Result<_, Error>>()?);
                continue;
            }
            let answerer = builder.build(folder.join(WORK))?;
            outcome.reports.push(std::mem::take(&mut reports.lock().unwrap_or_else(PoisonError::into_inner)));
            let scores = conditions
                .iter()
                .map(|condition| scores(&answerer, condition, folder, &|done, all| news(News::Asked(done, all))));
            outcome.scores.push(scores.collect::<Result<_, _>>()?);
        }
        outcomes.push(outcome);
    }
    tables::write(plan, &conditions, &outcomes, folder)
}

const WORK: &str = "work";
const TRIALS: &str = "trials";
const REPLIES: &str = "replies.jsonl";

/// The tables replace those of an earlier run, and nothing else. One common name alone is no proof of such a run.
fn claim(folder: &Path) -> Result<(), Error> {
    let fault = |cause: String| Error::Plan { path: folder.to_owned(), cause };
    let is_own = folder.join(TRIALS).is_dir() && (folder.join(WORK).is_dir() || folder.join(REPLIES).is_file());
    if !is_own && folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(fault(
            "it holds other files than an ablation's, so it is left alone; choose a new or empty folder".to_owned(),
        ));
    }
    let made = [TRIALS, WORK].iter().try_for_each(|name| std::fs::create_dir_all(folder.join(name)));
    made.map_err(|cause| fault(cause.to_string()))
}

fn some_of(records: Vec<Record>, most: Option<usize>) -> Vec<Record> {
    let (all, count) = (records.len(), most.unwrap_or(usize::MAX).min(records.len()));
    (0..count).map(|place| records[place * all / count].clone()).collect()
}

fn conditions(test: Option<Vec<Record>>, reworded: Option<Augmented>, oracle: bool) -> Vec<Condition> {
    let plain = test.map(|records| ("Test", String::new(), records));
    let reworded = reworded.map(|new| ("Paraphrased", format!(" ({} reworded)", new.report.records), new.records));
    let linkings = &[("", Linking::Own), (", oracle entities", Linking::Oracle)][..=usize::from(oracle)];
    let condition =
        |((set, remark, records), &(how, linking))| Condition { name: format!("{set}{how}"), remark, records, linking };
    plain.into_iter().chain(reworded).cartesian_product(linkings).map(condition).collect()
}

/// Each question's score, from the file of an earlier run if that had the same answerer and questions, and no failure.
fn scores(
    answerer: &Answerer,
    condition: &Condition,
    folder: &Path,
    progress: &dyn Fn(usize, usize),
) -> Result<Vec<Score>, Error> {
    let inputs = serde_json::json!([answerer.identity(), condition.name, condition.records]).to_string();
    let path = folder.join(TRIALS).join(format!("{}.jsonl", &blake3::hash(inputs.as_bytes()).to_hex()[..16]));
    let kept = std::fs::read_to_string(&path).ok().filter(|text| !text.contains("\"cause\":\"failed\""));
    if let Some(text) = kept {
        return Ok(text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect());
    }
    let trials = evaluate(answerer, &condition.records, condition.linking, progress)?.trials;
    write_lines(&path, &trials)?;
    Ok(trials.iter().filter_map(|trial| trial.score).collect())
}
