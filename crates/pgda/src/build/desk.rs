//! The writer and the judge that augmenters work with.

use std::cell::OnceCell;
use std::path::Path;

use pgda_augment::{CachedWriter, Deliver, EmbeddedWriter, Glossary, Request, ServerWriter, Writer, WriterError};
use pgda_model::{Backend, LanguageModel, ModelFiles, Passes, Precision, Template};

use super::Builder;
use crate::error::Result;
use crate::models::{LazyEncoder, ModelRecord};

const REPLIES: &str = "replies.jsonl";

/// The writer with its cache, if it has one, and the judge.
pub(super) struct Desk {
    pub writer: Box<dyn Writer>,
    pub judge: LazyEncoder,
    /// Decides the replies and the verdicts.
    pub identity: String,
}

impl Builder {
    /// Finds the writer and checks it, without loading it. Its replies are kept in `folder`, unless the settings say where.
    pub(super) fn desk(&self, encoder: &ModelRecord, folder: Option<&Path>) -> Result<Desk> {
        let settings = &self.settings;
        let (writer, identity): (Box<dyn Writer>, _) = if ServerWriter::is_address(&settings.writer) {
            let server =
                ServerWriter::connect(&settings.writer, settings.writer_model.as_deref(), settings.writer_concurrency);
            let server = server.map_err(pgda_augment::Error::Writer)?;
            let identity = server.identity();
            (Box::new(server), identity)
        } else {
            let (model, files) = self.locate(&settings.writer)?;
            LanguageModel::check(&files, None, &Template::Chat)?;
            let backend = Backend { device: settings.device, precision: Precision::Int8 };
            (Box::new(LazyWriter { files, backend, loaded: OnceCell::new() }), model.fingerprint)
        };
        if let Some((path, graph)) = settings.augment.cold.glossary.as_ref().zip(self.graph.as_deref()) {
            Glossary::read(path, graph)?;
        }
        Ok(Desk {
            judge: LazyEncoder::new(encoder.name.clone()),
            identity: format!("{identity}, {}", encoder.fingerprint),
            writer: match settings.replies.clone().or_else(|| Some(folder?.join(REPLIES))) {
                Some(path) => Box::new(CachedWriter { writer, identity, path }),
                None => writer,
            },
        })
    }
}

/// A model that is loaded when it is first asked, which it never is if all replies are cached.
struct LazyWriter {
    files: ModelFiles,
    backend: Backend,
    loaded: OnceCell<EmbeddedWriter>,
}

impl Writer for LazyWriter {
    fn write(&self, requests: &[Request], temperature: f32, deliver: Deliver<'_>) -> Result<(), WriterError> {
        let writer = match self.loaded.get() {
            Some(writer) => writer,
            None => {
                let model = LanguageModel::load(&self.files, self.backend, Passes::Forward)?;
                self.loaded.get_or_init(|| EmbeddedWriter::new(model))
            }
        };
        writer.write(requests, temperature, deliver)
    }
}
