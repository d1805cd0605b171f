//! The label index: from a name to the nodes that bear it.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use fst::raw::Fst;
use serde::{Deserialize, Serialize};

use super::near;
use crate::file::{Column, Container, Format, Texts};
use crate::store::key::Sort;
use crate::{Result, Term};

pub(super) const FORMAT: Format = Format { magic: *b"\x89PGDAlb\n", version: 1, name: "pgda label index" };
/// The longest name that is indexed, in bytes once normalised.
pub(super) const LONGEST_NAME: usize = 256;
/// The most edits that a search allows.
const MOST_EDITS: usize = 3;
/// People shorten only well-known names to their initials.
const NAMES_WITH_INITIALS: usize = 20_000;

/// How a name belongs to a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NameKind {
    /// It is the entity's label.
    Label,
    /// It is another name, a code or a surface form of the entity.
    Alias,
    /// The node is a string that some relation holds, and this is its text.
    Value,
}

/// A node that was found by name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    /// An entity, or for [`NameKind::Value`] a literal.
    pub term: Term,
    /// Its label, as written.
    pub label: String,
    /// The normalised name that was found.
    pub name: String,
    /// How that name belongs to it.
    pub kind: NameKind,
    /// How common it is: its degree, or the count in a table of surface forms.
    pub prior: u64,
    /// The edits between the name and what was sought.
    pub distance: usize,
    /// Whether it is a mediator, which has a label here but is seldom what a question means.
    pub is_mediator: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Meta {
    pub most_words: usize,
}

/// Finds entities and string values by name, in a memory-mapped file.
///
/// Every look-up takes text that is already [normalised](crate::normalize), and returns at most
/// `limit` matches.
pub struct LabelIndex {
    file: Container,
    meta: Meta,
    /// Transducers from a name, and from a word, to its number. Names are numbered commonest first.
    name_keys: Range<usize>,
    word_keys: Range<usize>,
    names: Texts,
    /// For each name, its bearers: a node's number, the mediator flag and the kind, and a prior.
    bearer_starts: Column,
    bearers: Column,
    priors: Column,
    /// For each word, the names that hold it.
    word_starts: Column,
    word_names: Column,
    /// For each node, its IRI or lexical form, a literal's tail, and its label.
    texts: Texts,
    tails: Texts,
    labels: Texts,
    by_initials: OnceLock<HashMap<String, Vec<usize>>>,
}

impl LabelIndex {
    /// Opens an index that was [saved](Self::save).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(Container::open(path.as_ref(), FORMAT)?)
    }

    pub(super) fn new((file, meta): (Container, Meta)) -> Result<Self> {
        let [name_keys, word_keys] = ["name_keys", "word_keys"].map(|name| {
            // A transducer is read as one slice, so it is checked whole.
            let section = file.section(name);
            if Fst::new(file.bytes(section.clone())).is_ok() { section } else { file.fail() }
        });
        let (column, texts) = (|name| Column::open(&file, name), |name| Texts::open(&file, name));
        let index = Self {
            name_keys,
            word_keys,
            names: texts("names"),
            bearer_starts: column("bearer_starts"),
            bearers: column("bearers"),
            priors: column("priors"),
            word_starts: column("word_starts"),
            word_names: column("word_names"),
            texts: texts("texts"),
            tails: texts("tails"),
            labels: texts("labels"),
            by_initials: OnceLock::new(),
            meta,
            file,
        };
        index.file.checked(Ok(()))?;
        Ok(index)
    }

    /// Writes the index, in one step. Only an earlier index is replaced.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.file.save(path.as_ref())
    }

    /// The number of distinct names.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether there are no names.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The normalised names, commonest first.
    pub fn names(&self, limit: usize) -> Result<Vec<&str>> {
        self.file.checked(Ok((0..self.len().min(limit)).map(|name| self.names.get(&self.file, name)).collect()))
    }

    /// The number of words in the longest name: no longer span of a question can match.
    pub fn most_words(&self) -> usize {
        self.meta.most_words
    }

    /// The nodes with exactly this name, commonest first.
    pub fn exact(&self, name: &str, limit: usize) -> Result<Vec<Match>> {
        self.matches(self.number(&self.name_keys, name).map(|name| (name, 0)), limit)
    }

    /// The nodes with a name within `edits` (at most 3) of this one, nearest and then commonest
    /// first. An edit adds, drops or changes a letter, or swaps two neighbours.
    pub fn near(&self, name: &str, edits: usize, limit: usize) -> Result<Vec<Match>> {
        let keys = self.keys(&self.name_keys).filter(|_| name.len() <= LONGEST_NAME);
        let mut found = keys.map(|keys| near::search(&keys, name, edits.min(MOST_EDITS))).unwrap_or_default();
        found.sort_unstable_by_key(|&(name, distance)| (distance, name));
        self.matches(found.into_iter().map(|(name, distance)| (name as usize, distance)), limit)
    }

    /// The nodes with a name that holds all of these words, in any order, commonest first.
    pub fn with_words(&self, words: &[impl AsRef<str>], limit: usize) -> Result<Vec<Match>> {
        let mut lists: Vec<_> = words.iter().map(|word| self.names_with(word.as_ref())).collect();
        lists.sort_unstable_by_key(Range::len);
        let Some((rarest, others)) = lists.split_first() else { return Ok(Vec::new()) };
        let holds =
            |list: &Range<usize>, name| !self.word_names.between(&self.file, list.clone(), name..name + 1).is_empty();
        let names = self.word_names.values(&self.file, rarest.clone());
        let names = names.filter(|&name| others.iter().all(|list| holds(list, name)));
        self.matches(names.map(|name| (name as usize, 0)), limit)
    }

    /// The nodes with a name that has these initials, with or without those of `of`, `the` and their like, commonest first.
    /// Only the 20,000 commonest names count.
    pub fn with_initials(&self, initials: &str, limit: usize) -> Result<Vec<Match>> {
        let table = self.by_initials.get_or_init(|| {
            let mut table: HashMap<String, Vec<usize>> = HashMap::new();
            for name in 0..self.len().min(NAMES_WITH_INITIALS) {
                for left_out in [&[][..], &["of", "the", "and", "for", "at", "in", "s"]] {
                    let words = self.names.get(&self.file, name).split(' ').filter(|word| !left_out.contains(word));
                    table.entry(words.filter_map(|word| word.chars().next()).collect()).or_default().push(name);
                }
            }
            table
        });
        self.matches(table.get(initials).into_iter().flatten().map(|&name| (name, 0)), limit)
    }

    fn keys(&self, section: &Range<usize>) -> Option<Fst<&[u8]>> {
        Fst::new(self.file.bytes_again(section.clone())).ok()
    }

    fn number(&self, section: &Range<usize>, key: &str) -> Option<usize> {
        Some(self.keys(section)?.get(key)?.value() as usize)
    }

    fn names_with(&self, word: &str) -> Range<usize> {
        self.number(&self.word_keys, word).map_or(0..0, |word| self.word_starts.span(&self.file, word))
    }

    /// The first `limit` distinct bearers of these names.
    fn matches(&self, names: impl IntoIterator<Item = (usize, usize)>, limit: usize) -> Result<Vec<Match>> {
        let (file, mut seen) = (&self.file, std::collections::BTreeSet::new());
        let places = names
            .into_iter()
            .flat_map(|(name, distance)| self.bearer_starts.span(file, name).map(move |place| (name, distance, place)));
        let found = places.filter_map(|(name, distance, place)| {
            let bearer = self.bearers.get(file, place) as usize;
            let (node, kind) = (bearer >> 3, [NameKind::Label, NameKind::Alias, NameKind::Value][(bearer & 3) % 3]);
            let sort = if kind == NameKind::Value { Sort::Literal } else { Sort::Iri };
            seen.insert(node).then(|| Match {
                term: Term::from_parts(sort, self.texts.get(file, node), self.tails.get(file, node)),
                label: self.labels.get(file, node).to_owned(),
                name: self.names.get(file, name).to_owned(),
                kind,
                prior: self.priors.get(file, place),
                distance,
                is_mediator: bearer & 4 != 0,
            })
        });
        file.checked(Ok(found.take(limit).collect()))
    }
}

impl fmt::Debug for LabelIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LabelIndex").field("names", &self.len()).finish()
    }
}
