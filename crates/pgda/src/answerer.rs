//! From a question to its answers: link, decode, refine, execute.

use std::path::Path;

use pgda_decode::{Free, Guide, beam_search};
use pgda_graph::{GraphSource, LabelIndex};
use pgda_model::{Adapter, LanguageModel, Passes};
use pgda_refine::{Catalog, Entities, Grounded, Linker, Mentions, Outcome, Reading, Refiner};
use pgda_sexpr::{Candidate, Prompt, Role};

use crate::error::Result;
use crate::folder::{GRAPH, LABELS, LEXICON, MENTIONS, Manifest, SCHEMA, read_json};
use crate::models::LazyEncoder;
use crate::reply::{Alternative, Reply, Status};
use crate::settings::AskSettings;

/// Answers questions about one graph. It can be shared between threads.
pub struct Answerer {
    /// How it answers. The precision and the prompt are those that it was trained with.
    pub settings: AskSettings,
    catalog: Catalog,
    mentions: Mentions,
    model: LanguageModel,
    adapter: Adapter,
    encoder: LazyEncoder,
}

/// The candidates that a prompt shows. The paper's shows none, and leaves all names to retrieval.
pub(crate) fn shown_candidates(prompt: Prompt, linker: &Linker, question: &str) -> Result<Vec<Candidate>> {
    Ok(if prompt == Prompt::Paper { Vec::new() } else { linker.link(question)? })
}

impl Answerer {
    /// The most characters in a question.
    pub const LONGEST_QUESTION: usize = 1000;

    /// Opens the folder that a [`Builder`](crate::Builder) left.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let manifest = Manifest::read(folder.as_ref())?;
        let (index, trained) = (folder.as_ref().join(&manifest.index), folder.as_ref().join(&manifest.adapter));
        let catalog = Catalog {
            graph: read_json::<GraphSource>(&index.join(GRAPH))?.open_in(&index, &|_, _| {})?,
            schema: read_json(&index.join(SCHEMA))?,
            labels: LabelIndex::open(index.join(LABELS))?,
            lexicon: read_json(&trained.join(LEXICON))?,
        };
        let model = LanguageModel::load(&manifest.model.files()?, manifest.settings.precision, Passes::Forward)?;
        Ok(Self {
            settings: manifest.settings,
            catalog,
            mentions: read_json(&trained.join(MENTIONS))?,
            adapter: Adapter::load(&model, &trained)?,
            model,
            encoder: LazyEncoder::new(manifest.encoder),
        })
    }

    /// The graph, with its schema, label index and lexicon.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Answers a question. Having no answer is a [`Status`], not an error.
    pub fn ask(&self, question: &str) -> Result<Reply> {
        self.answer(question, None)
    }

    /// Answers a question whose entities are known, by their IRIs, in place of linking it.
    pub fn ask_about(&self, question: &str, entities: &[String]) -> Result<Reply> {
        self.answer(question, Some(entities))
    }

    fn answer(&self, question: &str, oracle: Option<&[String]>) -> Result<Reply> {
        if question.chars().count() > Self::LONGEST_QUESTION {
            return Ok(Reply::without_answer(question, Status::TooLong));
        }
        if !question.contains(char::is_alphanumeric) {
            return Ok(Reply::without_answer(question, Status::EmptyQuestion));
        }
        let candidates = match oracle {
            Some(entities) => self.catalog.candidates(entities)?,
            None => shown_candidates(self.settings.prompt, &Linker::new(&self.catalog, &self.mentions), question)?,
        };
        let entities = if oracle.is_some() { Entities::Given(&candidates) } else { Entities::Linked(&candidates) };

        let readings = self.parse(question, &candidates)?;
        let outcome = Refiner::new(&self.catalog, &self.encoder, self.settings.refine).refine(&readings, entities)?;
        let beams = readings.into_iter().map(|reading| reading.form).collect();
        Ok(Reply { beams, ..self.reply(question, outcome)? })
    }

    /// The well-formed beams for a question, best first.
    fn parse(&self, question: &str, candidates: &[Candidate]) -> Result<Vec<Reading>> {
        let Catalog { graph, schema, lexicon, .. } = &self.catalog;
        let (tokenizer, beam) = (self.model.tokenizer(), &self.settings.beam);
        let prompt = tokenizer.encode_prompt(&self.settings.prompt.render(question, candidates))?;
        let mut session = self.model.session(Some(&self.adapter))?;
        let beams = if self.settings.guided {
            let guide = Guide::new(&**graph, schema, lexicon, candidates, tokenizer.spellings())?;
            beam_search(&mut session, &[(&prompt, &guide)], beam)?
        } else {
            beam_search(&mut session, &[(&prompt, &Free)], beam)?
        };
        let mut readings = Vec::new();
        for beam in beams.into_iter().flatten() {
            let form = lexicon.spelling().parse(&tokenizer.decode(&beam.tokens)?);
            readings.extend(form.ok().map(|form| Reading { form, log_prob: beam.log_prob }));
        }
        Ok(readings)
    }

    fn reply(&self, question: &str, outcome: Outcome) -> Result<Reply> {
        let is_likely = |reading: &Grounded| reading.log_prob.exp() >= self.settings.least_confidence;
        let (status, best, namesakes) = match outcome {
            Outcome::Answered { best, namesakes } if is_likely(&best) => (Status::Answered, best, namesakes),
            Outcome::Empty(best) if is_likely(&best) => (Status::MissingFact, best, Vec::new()),
            Outcome::Unknown(Role::Entity, _) => return Ok(Reply::without_answer(question, Status::UnknownEntity)),
            _ => return Ok(Reply::without_answer(question, Status::NotUnderstood)),
        };
        let graph = &self.catalog.graph;
        let sparql = if self.settings.refine.exclude_topic {
            graph.sparql_excluding_topic(&best.form)
        } else {
            graph.sparql(&best.form)
        };
        let sparql = match sparql {
            Err(error) if error.is_about_the_form() => None,
            sparql => Some(sparql?.to_string()),
        };
        let describe = |reading: &Grounded| {
            Ok(Alternative { sexpr: graph.shorten(&reading.form)?, answers: graph.describe(&reading.answers)? })
        };
        let Alternative { sexpr, answers } = describe(&best)?;
        Ok(Reply {
            answers,
            sexpr: Some(sexpr),
            sparql,
            confidence: best.log_prob.exp(),
            alternatives: namesakes.iter().map(describe).collect::<Result<_>>()?,
            ..Reply::without_answer(question, status)
        })
    }
}
