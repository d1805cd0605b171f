//! The stages that give an answerer its parser: training or taking in an adapter, and calibration.

use std::fs;
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use pgda_data::write_lines;
use pgda_model::{Adapter, Device, LanguageModel, ModelFiles, Passes};
use pgda_refine::{Catalog, Linker, Mentions};
use pgda_sexpr::{Lexicon, Name, Prompt, Role, Spelling};
use pgda_train::{Course, Step, TrainSettings, Trained, Trainer};

use super::course::{Split, Teacher};
use super::lessons::{self, Lesson};
use super::loss_log::LossLog;
use super::stages::{Stages, content_hash};
use super::variations;
use crate::answerer::Answerer;
use crate::calibration::Calibration;
use crate::error::{Error, Result};
use crate::event::Stage;
use crate::folder::{LEXICON, LOSS_LOG, MENTIONS, Manifest, read_json, write_json};
use crate::models::{LazyEncoder, ModelRecord};
use crate::reply::Status;
use crate::settings::AskSettings;

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);
/// The subfolder of the adapter and the mentions from before the held-out questions were trained on.
const UNSEEN: &str = "unseen";
const CALIBRATION: &str = "calibration.json";

/// What a parser is made from.
pub(super) struct Materials<'a> {
    pub ask: &'a AskSettings,
    pub catalog: Option<&'a Catalog>,
    pub lexicon: &'a Lexicon,
    pub mentions: &'a Mentions,
    pub model: &'a (ModelRecord, ModelFiles),
}

impl Materials<'_> {
    fn keep_in(&self, folder: &Path, adapter: &Adapter, log: &[Step]) -> Result<()> {
        adapter.save(folder, &self.model.0.name)?;
        write_json(&folder.join(LEXICON), self.lexicon)?;
        write_json(&folder.join(MENTIONS), self.mentions)?;
        Ok(write_lines(folder.join(LOSS_LOG), log)?)
    }
}

/// The names that the adapter in `folder` knows, for this graph's IRIs, and names for what it does not know.
pub(super) fn imported_lexicon(folder: &Path, catalog: &Catalog) -> Result<Lexicon> {
    let Catalog { graph, schema, lexicon, .. } = catalog;
    if Manifest::is_in(folder) {
        let own: Lexicon = read_json(&folder.join(Manifest::read(folder)?.adapter).join(LEXICON))?;
        let mut failure = None;
        let mut lexicon = own.map_iris(|role, id| match graph.resolve_name(role, &Name::from_id(id)) {
            Ok(iri) => Some(iri),
            Err(error) if error.is_about_the_form() => graph.conventions().expand(id).into(),
            Err(error) => failure.replace(error).and(None),
        });
        schema.extend_lexicon(&mut lexicon);
        return failure.map_or(Ok(lexicon), |error| Err(error.into()));
    }
    // Alpaca data spells relations and classes from their identifiers, never from their labels.
    let unlabelled =
        [Role::Relation, Role::Class].map(|role| lexicon.entries(role).map(move |(iri, _)| (role, iri, None::<&str>)));
    Ok(match lexicon.spelling() {
        Spelling::Bracket => Lexicon::new(Spelling::Bracket, unlabelled.into_iter().flatten()),
        Spelling::Path => lexicon.clone(),
    })
}

/// The mentions that the adapter in `folder` was trained with, so that its prompts stay the same, or else those of `given`.
pub(super) fn imported_mentions(folder: &Path, catalog: &Catalog, given: &[Lesson]) -> Result<Mentions> {
    let Some(own) =
        Manifest::is_in(folder).then(|| Manifest::read(folder)).transpose()?.filter(|own| own.index.is_some())
    else {
        return lessons::mentions(Some(catalog), given.iter());
    };
    let mut mentions: Mentions = read_json(&folder.join(own.adapter).join(MENTIONS))?;
    mentions.keep_to(&*catalog.graph)?;
    Ok(mentions)
}

impl Stages<'_> {
    pub(super) fn import(&mut self, materials: &Materials, adapter: &Adapter, source: &Path) -> Result<String> {
        let files = fs::read_dir(source).map_err(Error::at(source))?.flatten().map(|entry| entry.path());
        let files =
            files.filter(|path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("adapter_")));
        let hashes: Vec<_> = files.sorted().map(|path| content_hash(Some(&path))).try_collect()?;
        self.run(Stage::Train, &(hashes, &materials.model.0, materials.lexicon, materials.mentions), |folder| {
            materials.keep_in(folder, adapter, &[])?;
            if source.join(LEXICON).exists() {
                fs::copy(source.join(LOSS_LOG), folder.join(LOSS_LOG)).map_err(Error::at(source))?;
            }
            Ok(format!("took in an adapter of {} weights", adapter.size()))
        })
    }

    pub(super) fn train(&mut self, materials: &Materials, split: &Split) -> Result<String> {
        let Materials { ask, catalog, lexicon, mentions, model: (model, files) } = *materials;
        let (settings, count) = (&self.builder.settings, self.builder.counter(Stage::Train));
        let (course, training) = self.course(materials, split)?;
        let (log, is_on_cpu) = (self.site.join(LOSS_LOG), settings.device == Device::Cpu);

        let inputs = (&course, &training, model, ask.precision, is_on_cpu, &ask.template, lexicon, mentions);
        self.run(Stage::Train, &inputs, |folder| {
            write_json(&folder.join("examples.json"), &course)?;
            let (checkpoint, log) = (folder.join("checkpoint.safetensors"), LossLog::create(log));
            let Trained { adapter, unseen, log: steps } =
                Trainer::new(&LanguageModel::load(files, settings.backend(), Passes::Both)?, training.clone())
                    .template(ask.template.clone())
                    .memory(settings.memory)
                    .checkpoints(&checkpoint, CHECKPOINT_INTERVAL)
                    .progress(&|steps, planned| {
                        log.catch_up(steps);
                        count(steps.len() as u64, planned as u64);
                    })
                    .teach(&course)?;
            log.close()?;
            materials.keep_in(folder, &adapter, &steps)?;
            if let Some(adapter) = unseen.filter(|_| catalog.is_some()) {
                adapter.save(&folder.join(UNSEEN), &model.name)?;
                write_json(
                    &folder.join(UNSEEN).join(MENTIONS),
                    &lessons::mentions(catalog, split.given.iter().copied())?,
                )?;
            }
            fs::remove_file(&checkpoint).map_err(Error::at(&checkpoint))?;
            Ok(summary(&course, &steps))
        })
    }

    fn course(&self, materials: &Materials, split: &Split) -> Result<(Course, TrainSettings)> {
        let (settings, lessons) = (&self.builder.settings, split.taught());
        let Materials { ask, catalog, lexicon, mentions, .. } = *materials;
        let linker = catalog.map(|catalog| Linker::new(catalog, mentions));
        let teacher = Teacher { settings: ask, lexicon, catalog, linker: linker.as_ref() };
        let (repeated, held_out) = (teacher.examples(&lessons)?, teacher.examples(&split.held_out)?);
        if repeated.is_empty() {
            return Err(Error::NoExamples);
        }
        let training = settings.training_for(repeated.len() + held_out.len());
        let once = match catalog.zip(linker.as_ref()).filter(|_| settings.variations && ask.prompt == Prompt::Guided) {
            Some(graph) => {
                let (encoder, seen) = (LazyEncoder::new(settings.encoder.clone()), repeated.len() * training.epochs);
                variations::make(&teacher, graph, &encoder, &lessons, seen, training.seed)?
            }
            None => Vec::new(),
        };
        Ok((Course { repeated, once, held_out }, training))
    }

    /// Fits confidence to the answers that the parser gave before it had seen the held-out questions.
    pub(super) fn calibrate(&mut self, manifest: &Manifest, held_out: &[&Lesson]) -> Result<Option<Calibration>> {
        let (site, device) = (self.site.path.clone(), self.builder.settings.device);
        let unseen = site.join(&manifest.adapter).join(UNSEEN);
        if !unseen.is_dir() {
            return Ok(None);
        }
        let name = self.run(
            Stage::Calibrate,
            &(&manifest.index, &manifest.adapter, &manifest.settings, &manifest.encoder),
            |folder| {
                let answerer = Answerer::assemble(&site, manifest, &unseen, device)?;
                let questions = held_out.iter().map(|lesson| lesson.record.question.as_str().into()).collect_vec();
                let mut answers = Vec::new();
                for (reply, lesson) in answerer
                    .ask_all(&questions)?
                    .iter()
                    .zip(held_out)
                    .filter(|(reply, _)| reply.status == Status::Answered)
                {
                    match crate::query(&*answerer.catalog().graph, &lesson.form, manifest.settings.refine.exclude_topic)
                    {
                        Err(error) if error.is_about_the_form() => {}
                        gold => {
                            answers.push((reply.probability, reply.answer_ids().into_iter().sorted().dedup().eq(gold?)))
                        }
                    }
                }
                write_json(&folder.join(CALIBRATION), &Calibration::fit(&answers))?;
                let right = answers.iter().filter(|(_, is_right)| *is_right).count();
                Ok(format!(
                    "{} held-out questions: {} answered, {right} of them rightly",
                    held_out.len(),
                    answers.len()
                ))
            },
        )?;
        read_json(&site.join(name).join(CALIBRATION)).map(Some)
    }
}

fn summary(course: &Course, steps: &[Step]) -> String {
    let last = &steps[steps.len() - steps.len().div_ceil(10)..];
    let loss = last.iter().map(|step| step.loss).sum::<f32>() / last.len() as f32;
    let examples = course.repeated.len() + course.held_out.len();
    let best = steps.iter().filter_map(|step| step.held_out).map(|held_out| held_out.exact_match).reduce(f32::max);
    let held_out = best.map(|exact| format!(", held-out exact match {exact:.2}")).unwrap_or_default();
    format!(
        "{examples} examples, {} variations, {} steps, final loss {loss:.4}{held_out}",
        course.once.len(),
        steps.len()
    )
}
