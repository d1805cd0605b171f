//! From a question to its answers: link, decode, refine, execute.

use std::path::Path;

use itertools::Itertools;
use pgda_decode::{Free, Guide};
use pgda_model::Device;
use pgda_refine::{Catalog, Choice, Entities, Linker, Links, Obstacle, Reading, Refiner, SchemaWords};

use crate::error::Result;
use crate::explain::Explainer;
use crate::folder::{MENTIONS, Manifest, read_json};
use crate::lore::Lore;
use crate::models::LazyEncoder;
use crate::parser::{Parser, QUESTIONS_PER_BATCH};
use crate::reply::{Reply, Status};
use crate::settings::AskSettings;

/// A question, and its entities if they are known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Question<'a> {
    /// The question as it was asked.
    pub text: &'a str,
    /// The IRIs of its entities, in place of linking.
    pub entities: Option<&'a [String]>,
}

impl<'a> From<&'a str> for Question<'a> {
    fn from(text: &'a str) -> Self {
        Self { text, entities: None }
    }
}

/// Answers questions about one graph. It can be shared between threads.
pub struct Answerer {
    /// How it answers. The precision and the prompt are those that it was trained with.
    pub settings: AskSettings,
    catalog: Catalog,
    schema_words: SchemaWords,
    lore: Lore,
    /// The stages and models that it was made from.
    origin: String,
    parser: Parser,
    encoder: LazyEncoder,
}

const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<Answerer>();
};

/// Why a question is not put to the parser at all.
pub(crate) fn unanswerable(question: &str) -> Option<Status> {
    if question.chars().nth(Answerer::LONGEST_QUESTION).is_some() {
        return Some(Status::TooLong);
    }
    (!question.contains(char::is_alphanumeric)).then_some(Status::EmptyQuestion)
}

impl Answerer {
    /// The most characters in a question.
    pub const LONGEST_QUESTION: usize = 1000;

    /// Opens the folder that a [`Builder`](crate::Builder) left, to run on the CPU.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open_on(folder, Device::Cpu)
    }

    /// As [`Self::open`], with the parser on this device.
    pub fn open_on(folder: impl AsRef<Path>, device: Device) -> Result<Self> {
        let manifest = Manifest::read(folder.as_ref())?;
        Self::assemble(folder.as_ref(), &manifest, &folder.as_ref().join(&manifest.adapter), device)
    }

    /// The manifest's answerer, with the adapter and the mentions in `trained`.
    pub(crate) fn assemble(folder: &Path, manifest: &Manifest, trained: &Path, device: Device) -> Result<Self> {
        let catalog = manifest.catalog(folder)?;
        Ok(Self {
            schema_words: SchemaWords::of(&catalog.lexicon),
            catalog,
            origin: format!("{:?}", (&manifest.index, &manifest.vectors, &manifest.adapter, &manifest.encoder)),
            lore: read_json(&trained.join(MENTIONS))?,
            parser: Parser::load(manifest, trained, device)?,
            encoder: LazyEncoder::new(manifest.encoder.clone()),
            settings: manifest.settings.clone(),
        })
    }

    /// The graph, with its schema, label index and lexicon.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Whether the question, but for case and punctuation, was among those that it was given to train on.
    pub fn was_trained_on(&self, question: &str) -> bool {
        self.lore.has_question(question)
    }

    /// A text that is the same for two answerers only if they give the same replies.
    pub fn identity(&self) -> String {
        format!("{} {} {:?}", env!("CARGO_PKG_VERSION"), self.origin, self.settings)
    }

    /// Answers a question. Having no answer is a [`Status`], not an error.
    pub fn ask(&self, question: &str) -> Result<Reply> {
        Ok(self.ask_all(&[question.into()])?.remove(0))
    }

    /// Answers many questions, decoding them in batches, which is faster than one by one.
    pub fn ask_all(&self, questions: &[Question]) -> Result<Vec<Reply>> {
        let linker = Linker::with_words(&self.catalog, &self.lore.mentions, &self.schema_words);
        let mut replies = Vec::with_capacity(questions.len());
        for batch in questions.chunks(QUESTIONS_PER_BATCH) {
            let linked: Vec<_> = batch.iter().map(|question| self.link(&linker, question)).try_collect()?;
            let mut readings = self.parse(&linked.iter().flatten().collect_vec())?.into_iter();
            for (question, links) in batch.iter().zip(linked) {
                replies.push(match links {
                    Ok(links) => self.choose(question, links, readings.next().unwrap_or_default())?,
                    Err(status) => Reply::without_answer(question.text, status),
                });
            }
        }
        Ok(replies)
    }

    fn link(&self, linker: &Linker, question: &Question) -> Result<Result<Links, Status>> {
        if let Some(status) = unanswerable(question.text) {
            return Ok(Err(status));
        }
        let mut links = self.settings.links(Some(linker), question.text)?;
        if let Some(entities) = question.entities {
            links.candidates = self.catalog.candidates(entities)?;
        }
        Ok(match links.obstacle.filter(|_| self.settings.refine.choice != Choice::First) {
            Some(Obstacle::Language) => Err(Status::UnknownLanguage),
            Some(Obstacle::Operation) => Err(Status::Unsupported),
            None => Ok(links),
        })
    }

    /// For each question, its well-formed beams, best first.
    fn parse(&self, questions: &[&Links]) -> Result<Vec<Vec<Reading>>> {
        let Catalog { graph, schema, lexicon, .. } = &self.catalog;
        let beams = if self.settings.guided {
            let spellings = self.parser.model.tokenizer().spellings();
            let guides = questions.iter().map(|&links| {
                Guide::new(&**graph, schema, lexicon, &links.candidates, spellings).map(|guide| (links, guide))
            });
            self.parser.beams(&self.settings, &guides.collect::<Result<Vec<_>, _>>()?)?
        } else {
            self.parser.beams(&self.settings, &questions.iter().map(|&links| (links, Free)).collect_vec())?
        };
        let read =
            |(text, log_prob): (String, f32)| Some(Reading { form: lexicon.spelling().parse(&text).ok()?, log_prob });
        Ok(beams.into_iter().map(|beams| beams.into_iter().filter_map(read).collect()).collect())
    }

    fn choose(&self, question: &Question, links: Links, mut readings: Vec<Reading>) -> Result<Reply> {
        if self.settings.guided {
            self.lore.coverage.reweigh(question.text, &mut readings);
        }
        let known = if question.entities.is_some() { Entities::Given } else { Entities::Linked };
        let refined = Refiner::new(&self.catalog, &self.encoder, self.settings.refine)
            .asked(question.text)
            .refine(&readings, known(&links.candidates))?;
        let explainer = Explainer { catalog: &self.catalog, settings: &self.settings };
        let reply = explainer.reply(question.text, &links, &readings, refined)?;
        Ok(Reply { beams: readings, candidates: links.candidates, ..reply })
    }
}
