//! Models by name, through the Hugging Face hub's usual cache.

use std::path::PathBuf;

use hf_hub::progress::{DownloadEvent, Progress, ProgressEvent, ProgressHandler};
use hf_hub::{HFClientSync, HFError, HFRepositorySync, RepoTypeModel};

use crate::error::{Error, Result};
use crate::files::{
    BYTE_PAIRS, CHAT_TEMPLATE, CONFIG, DownloadProgress, ModelFiles, POOLING, TOKENIZER, TOKENIZER_CONFIG,
    TORCH_WEIGHTS, WEIGHTS, WEIGHTS_INDEX, WORD_PIECES,
};

/// Whether `model` has the shape of `name` or `owner/name`.
pub(crate) fn is_name(model: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    model.splitn(2, '/').all(is_part)
}

/// The model's snapshot. A whole one in the cache is used as it is, with no request.
pub(crate) fn fetch(model: &str, progress: DownloadProgress) -> Result<ModelFiles> {
    let client = HFClientSync::new().map_err(|error| explain(model, CONFIG, &error))?;
    let (owner, name) = hf_hub::split_id(model);
    let repository = Repository { model, handle: client.model(owner, name), progress };
    if let Some(files) = repository.cached() {
        return Ok(files);
    }
    if is_offline() {
        let cause = "it is not in the cache, and HF_HUB_OFFLINE is set".to_owned();
        return Err(Error::UnknownModel { model: model.to_owned(), cause });
    }
    repository.download()
}

/// hf-hub does not read this variable itself.
fn is_offline() -> bool {
    let value = std::env::var("HF_HUB_OFFLINE").unwrap_or_default();
    ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str())
}

struct Repository<'a> {
    model: &'a str,
    handle: HFRepositorySync<RepoTypeModel>,
    progress: DownloadProgress,
}

impl Repository<'_> {
    fn cached(&self) -> Option<ModelFiles> {
        let config = self.handle.download_file().filename(CONFIG).local_files_only(true).send().ok()?;
        let files = ModelFiles::in_folder(config.parent()?);
        files.needed().ok()?.iter().all(|name| files.has(name)).then_some(files)
    }

    /// Fetches the weights last, so that a snapshot that has them is whole.
    fn download(&self) -> Result<ModelFiles> {
        let mut snapshot = self.file(CONFIG, None).map_err(|error| explain(self.model, CONFIG, &error))?;
        snapshot.pop();
        // A snapshot is named after its commit; asking for that keeps all files in one folder.
        let commit = snapshot.file_name().map(|name| name.to_string_lossy().into_owned());
        let fetch = |name: &str, optional: bool| match self.file(name, commit.clone()) {
            Ok(_) => Ok(true),
            Err(HFError::EntryNotFound { .. } | HFError::Forbidden { .. }) if optional => Ok(false),
            Err(error) => Err(explain(self.model, name, &error)),
        };
        if !fetch(TOKENIZER, true)? && !fetch(WORD_PIECES, true)? {
            fetch(BYTE_PAIRS[0], true)?;
        }
        for name in [TOKENIZER_CONFIG, CHAT_TEMPLATE, POOLING] {
            fetch(name, true)?;
        }
        let files = ModelFiles::in_folder(snapshot);
        for name in files.tokenizer_files().iter().filter(|name| !files.has(name)) {
            fetch(name, false)?;
        }
        if !fetch(WEIGHTS, true)? && !fetch(WEIGHTS_INDEX, true)? {
            fetch(TORCH_WEIGHTS, true)?;
        }
        for name in files.weight_files()?.iter().filter(|name| !files.has(name)) {
            fetch(name, false)?;
        }
        Ok(files)
    }

    fn file(&self, name: &str, commit: Option<String>) -> Result<PathBuf, HFError> {
        let progress = Progress::new(Reporter { file: name.to_owned(), report: self.progress.clone() });
        self.handle.download_file().filename(name).maybe_revision(commit).progress(progress).send()
    }
}

struct Reporter {
    file: String,
    report: DownloadProgress,
}

impl ProgressHandler for Reporter {
    fn on_progress(&self, event: &ProgressEvent) {
        match event {
            ProgressEvent::Download(DownloadEvent::Progress { files }) => {
                for file in files {
                    (self.report)(&self.file, file.bytes_completed, file.total_bytes);
                }
            }
            ProgressEvent::Download(DownloadEvent::AggregateProgress { bytes_completed, total_bytes, .. }) => {
                (self.report)(&self.file, *bytes_completed, *total_bytes);
            }
            _ => {}
        }
    }
}

fn explain(model: &str, file: &str, error: &HFError) -> Error {
    let model = model.to_owned();
    let cause = match error {
        // The hub answers alike for a model that does not exist and for one that needs a token.
        HFError::RepoNotFound { .. }
        | HFError::AuthRequired { .. }
        | HFError::Forbidden { .. }
        | HFError::EntryNotFound { .. }
            if file == CONFIG =>
        {
            let cause = "it is not a folder, and the hub gives out no model of that name (a private or gated one needs HF_TOKEN)";
            return Error::UnknownModel { model, cause: cause.to_owned() };
        }
        HFError::Request { source, .. } => {
            let causes = std::iter::successors(Some(source as &dyn std::error::Error), |error| error.source());
            let root = causes.last().map(ToString::to_string).unwrap_or_default();
            format!("the hub cannot be reached ({root}); check the network, or give a folder that holds the model")
        }
        other => other.to_string(),
    };
    Error::Download { model, file: file.to_owned(), cause }
}
