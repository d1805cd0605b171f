//! The stage that trains the parser.

use std::fs;
use std::path::Path;
use std::time::Duration;

use pgda_data::write_lines;
use pgda_model::{Adapter, Device, LanguageModel, ModelFiles, Passes};
use pgda_refine::Catalog;
use pgda_sexpr::Lexicon;
use pgda_train::{Course, Step, TrainSettings, Trained, Trainer};

use super::loss_log::LossLog;
use super::stages::Stages;
use crate::error::{Error, Result};
use crate::event::Stage;
use crate::folder::{LEXICON, LOSS_LOG, MENTIONS, write_json};
use crate::lore::Lore;
use crate::models::ModelRecord;
use crate::settings::AskSettings;

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);
/// The subfolder of the adapter and the lore from before the held-out questions were trained on.
pub(super) const UNSEEN: &str = "unseen";
pub(super) const EXAMPLES: &str = "examples.json";

/// What a parser is made from.
pub(super) struct Materials<'a> {
    pub ask: &'a AskSettings,
    pub catalog: Option<&'a Catalog>,
    pub lexicon: &'a Lexicon,
    pub lore: &'a Lore,
    pub model: &'a (ModelRecord, ModelFiles),
}

impl Materials<'_> {
    /// Keeps all that goes with an adapter.
    pub(super) fn keep_in(&self, folder: &Path, log: &[Step]) -> Result<()> {
        write_json(&folder.join(LEXICON), self.lexicon)?;
        write_json(&folder.join(MENTIONS), self.lore)?;
        Ok(write_lines(folder.join(LOSS_LOG), log)?)
    }
}

/// What one run of the trainer is given.
#[derive(serde::Serialize)]
pub(super) struct Syllabus {
    pub course: Course,
    pub training: TrainSettings,
    /// What is known without the held-out questions, if confidence is to be calibrated on those.
    pub unseen_lore: Option<Lore>,
    /// The stage whose adapter it goes on from.
    pub start: Option<String>,
}

impl Stages<'_> {
    pub(super) fn train(&mut self, materials: &Materials, syllabus: &Syllabus) -> Result<String> {
        let Materials { ask, lexicon, lore, model: (model, files), .. } = *materials;
        let (settings, count) = (&self.builder.settings, self.builder.counter(Stage::Train));
        let Syllabus { course, training, unseen_lore, start } = syllabus;
        let (log, is_on_cpu) = (self.site.join(LOSS_LOG), settings.device == Device::Cpu);
        let start = start.as_ref().map(|stage| self.site.join(stage));

        let inputs = (syllabus, model, ask.precision, is_on_cpu, &ask.template, lexicon, lore);
        self.run(Stage::Train, &inputs, |folder| {
            write_json(&folder.join(EXAMPLES), course)?;
            let (checkpoint, log) = (folder.join("checkpoint.safetensors"), LossLog::create(log));
            let parser = LanguageModel::load(files, settings.backend(), Passes::Both)?;
            let start = start.map(|folder| Adapter::load(&parser, &folder)).transpose()?;
            let Trained { adapter, unseen, log: steps } = Trainer::new(&parser, training.clone())
                .starting_from(start.as_ref())
                .template(ask.template.clone())
                .memory(settings.memory)
                .checkpoints(&checkpoint, CHECKPOINT_INTERVAL)
                .progress(&|steps, planned| {
                    log.catch_up(steps);
                    count(steps.len() as u64, planned as u64);
                })
                .teach(course)?;
            log.close()?;
            adapter.save(folder, &model.name)?;
            materials.keep_in(folder, &steps)?;
            if let Some((adapter, lore)) = unseen.zip(unseen_lore.as_ref()) {
                adapter.save(&folder.join(UNSEEN), &model.name)?;
                write_json(&folder.join(UNSEEN).join(MENTIONS), lore)?;
            }
            fs::remove_file(&checkpoint).map_err(Error::at(&checkpoint))?;
            Ok(summary(course, &steps))
        })
    }
}

fn summary(course: &Course, steps: &[Step]) -> String {
    let last = &steps[steps.len() - steps.len().div_ceil(10)..];
    let loss = last.iter().map(|step| step.loss).sum::<f32>() / last.len() as f32;
    let best = steps.iter().filter_map(|step| step.held_out).map(|held_out| held_out.exact_match).reduce(f32::max);
    let held_out = best.map(|exact| format!(", held-out exact match {exact:.2}")).unwrap_or_default();
    let (repeated, once) = (course.repeated.len() + course.held_out.len(), course.once.len());
    format!("{repeated} examples repeated and {once} seen once, {} steps, final loss {loss:.4}{held_out}", steps.len())
}
