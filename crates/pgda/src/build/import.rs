//! Taking in an adapter that was trained before: an answerer's, or one in PEFT's layout.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use pgda_graph::unless_form_fails;
use pgda_model::{Adapter, LanguageModel, ModelFiles, Passes};
use pgda_refine::Catalog;
use pgda_sexpr::{Lexicon, Name, Role, Spelling};

use super::stages::{Stages, content_hash};
use super::train::{EXAMPLES, Materials};
use crate::error::{Error, Result};
use crate::event::Stage;
use crate::folder::{LEXICON, LOSS_LOG, MENTIONS, Manifest, pending_copy, read_json};
use crate::lore::Lore;
use crate::models::ModelRecord;
use crate::settings::Settings;

/// An adapter that is known to fit the model.
pub(super) struct Imported {
    /// The folder that holds its files.
    folder: PathBuf,
    /// That of the answerer that it belongs to, if any.
    own: Option<Manifest>,
    /// Loaded only if its files need checking and rewriting, which our own do not.
    loaded: Option<Adapter>,
}

impl Imported {
    /// `own` is the manifest in `source`, if that is an answerer.
    pub(super) fn open(
        source: &Path,
        own: Option<Manifest>,
        (model, files): &(ModelRecord, ModelFiles),
        settings: &Settings,
    ) -> Result<Self> {
        if own.as_ref().is_some_and(|own| own.model.name == model.name && own.model != *model) {
            return Err(Error::ModelChanged(model.name.clone()));
        }
        // An answerer's copies at the top may be of a build that was cut short.
        let folder = own.as_ref().map_or_else(|| source.to_owned(), |own| source.join(&own.adapter));
        LanguageModel::check(files, None, &settings.ask.template)?;
        let load = || Adapter::load(&LanguageModel::load(files, settings.backend(), Passes::Forward)?, &folder);
        let loaded = own.as_ref().is_none_or(|own| own.model != *model).then(load).transpose()?;
        Ok(Self { folder, own, loaded })
    }

    /// The names that the adapter knows, for this graph's IRIs, and names for what it does not know.
    pub(super) fn lexicon(&self, Catalog { graph, schema, lexicon, .. }: &Catalog) -> Result<Lexicon> {
        if self.own.is_some() {
            let (own, mut failure): (Lexicon, _) = (read_json(&self.folder.join(LEXICON))?, None);
            let mut lexicon =
                own.map_iris(|role, id| match unless_form_fails(graph.resolve_name(role, &Name::from_id(id))) {
                    Ok(iri) => iri.or_else(|| graph.conventions().expand(id).into()),
                    Err(error) => failure.replace(error).and(None),
                });
            schema.extend_lexicon(&mut lexicon);
            return failure.map_or(Ok(lexicon), |error| Err(error.into()));
        }
        // Alpaca data spells relations and classes from their identifiers, never from their labels.
        let unlabelled = [Role::Relation, Role::Class]
            .map(|role| lexicon.entries(role).map(move |(iri, _)| (role, iri, None::<&str>)));
        Ok(match lexicon.spelling() {
            Spelling::Bracket => Lexicon::new(Spelling::Bracket, unlabelled.into_iter().flatten()),
            Spelling::Path => lexicon.clone(),
        })
    }

    /// What its training questions taught, if they were linked, so that its prompts stay the same.
    pub(super) fn lore(&self, catalog: &Catalog) -> Result<Option<Lore>> {
        if self.own.as_ref().is_none_or(|own| own.index.is_none()) {
            return Ok(None);
        }
        let mut lore: Lore = read_json(&self.folder.join(MENTIONS))?;
        lore.mentions.keep_to(&*catalog.graph)?;
        Ok(Some(lore))
    }
}

impl Stages<'_> {
    pub(super) fn import(
        &mut self,
        materials: &Materials,
        Imported { folder: source, own, loaded }: &Imported,
    ) -> Result<String> {
        let files = fs::read_dir(source).map_err(Error::at(source))?.flatten().map(|entry| entry.path());
        let files =
            files.filter(|path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("adapter_")));
        let hashes: Vec<_> = files.sorted().map(|path| content_hash(&path)).try_collect()?;
        self.run(Stage::Train, &(hashes, &materials.model.0, materials.lexicon, materials.lore), |folder| {
            materials.keep_in(folder, &[])?;
            loaded.iter().try_for_each(|adapter| adapter.save(folder, &materials.model.0.name))?;
            let weights = Adapter::FILES.into_iter().filter(|_| loaded.is_none());
            let history = [LOSS_LOG, EXAMPLES].into_iter().filter(|name| own.is_some() && source.join(name).exists());
            for name in weights.chain(history) {
                pending_copy(&source.join(name), &folder.join(name))?.commit().map_err(Error::at(folder))?;
            }
            Ok("not needed, as the adapter is already trained".to_owned())
        })
    }
}
