//! From the names that a model wrote to what they may stand for in the graph.

use std::collections::HashMap;

use itertools::Itertools;
use pgda_graph::{Hop, Match, NameKind, Sample, Term, normalize};
use pgda_sexpr::{Candidate, Expr, Literal, LiteralKind, Name, Role};

use crate::catalog::Catalog;
use crate::encoder::{Encoder, nearest};
use crate::error::Result;
use crate::link::english::{is_function_word, is_typo, sources};
use crate::settings::RefineSettings;

/// How many names each look-up in the label index gives the encoder to rank.
const POOL: usize = 24;

/// The entities that are known for a question before it is parsed.
#[derive(Debug, Clone, Copy)]
pub enum Entities<'a> {
    /// Found by a linker. A form may name others too.
    Linked(&'a [Candidate]),
    /// Given by an oracle. A form names only these.
    Given(&'a [Candidate]),
}

impl<'a> Entities<'a> {
    /// The candidates, however they were found.
    pub fn candidates(self) -> &'a [Candidate] {
        let (Self::Linked(candidates) | Self::Given(candidates)) = self;
        candidates
    }
}

/// Retrieval for one question. Its beams repeat their names, so each is looked up once.
pub(crate) struct Retriever<'a> {
    catalog: &'a Catalog,
    encoder: &'a dyn Encoder,
    settings: &'a RefineSettings,
    entities: Entities<'a>,
    found: HashMap<String, Vec<String>>,
}

impl<'a> Retriever<'a> {
    pub(crate) fn new(
        catalog: &'a Catalog,
        encoder: &'a dyn Encoder,
        settings: &'a RefineSettings,
        entities: Entities<'a>,
    ) -> Self {
        Self { catalog, encoder, settings, entities, found: HashMap::new() }
    }

    /// The IRIs that an entity's name may stand for, likeliest first.
    pub(crate) fn entities(&mut self, name: &str) -> Result<Vec<String>> {
        if !self.found.contains_key(name) {
            self.found.insert(name.to_owned(), self.find_entities(name)?);
        }
        Ok(self.found[name].clone())
    }

    fn find_entities(&self, name: &str) -> Result<Vec<String>> {
        let RefineSettings { entities_per_name: limit, entity_similarity: floor, same_words, .. } = *self.settings;
        let candidates = self.entities.candidates();
        let wanted = normalize(name);
        let by_name = candidates.iter().filter(|candidate| candidate.name == name).collect_vec();
        let by_label = candidates.iter().filter(|candidate| normalize(&candidate.label) == wanted).collect_vec();
        let with_kind = |candidate: &&Candidate| {
            candidate.kind.as_ref().is_some_and(|kind| name == format!("{} ({kind})", candidate.label))
        };
        let by_kind = candidates.iter().filter(with_kind).collect_vec();
        // The parser may copy the question's own word for an entity, such as "chilean".
        let sources = sources(&wanted);
        let by_source =
            candidates.iter().filter(|candidate| sources.contains(&normalize(&candidate.label))).collect_vec();
        if let Some(linked) = [by_name, by_kind, by_label, by_source].into_iter().find(|linked| !linked.is_empty()) {
            return Ok(linked.into_iter().map(|candidate| candidate.iri.clone()).collect());
        }
        let mut pool =
            candidates.iter().map(|candidate| (candidate.iri.clone(), candidate.label.as_str())).collect_vec();
        if matches!(self.entities, Entities::Given(_)) {
            return nearest(self.encoder, name, pool, limit, f32::NEG_INFINITY);
        }

        let labels = &self.catalog.labels;
        let exact = labels.exact(&wanted, limit)?.iter().filter_map(entity_of).collect_vec();
        if !exact.is_empty() {
            return Ok(exact);
        }
        if let live @ [_, ..] = &self.named_now(name)?[..] {
            return Ok(live.to_vec());
        }
        let words = wanted.split(' ').collect_vec();
        let mut similar = labels.near(&wanted, (wanted.len() / 4).min(2), POOL)?;
        similar.extend(labels.with_words(&words, POOL)?);
        for word in words.iter().take(8) {
            similar.extend(labels.with_words(&[word], POOL / 2)?);
        }
        if let Some(vectors) = &self.catalog.vectors {
            for near in vectors.nearest(labels, self.encoder, name, limit)? {
                similar.extend(labels.exact(near, limit)?);
            }
        }
        pool.extend(similar.iter().filter_map(|found| Some((entity_of(found)?, found.name.as_str()))));
        // An encoder makes little of a misspelled word.
        let mistyped = similar
            .iter()
            .filter(|found| found.distance == 1 && is_typo(&wanted, &found.name))
            .filter_map(entity_of)
            .collect_vec();
        if same_words && !mistyped.is_empty() {
            return Ok(mistyped.into_iter().take(limit).collect());
        }
        pool.retain(|(_, other)| !same_words || have_same_words(&wanted, &normalize(other)));
        let found = nearest(self.encoder, name, pool.into_iter().unique().collect(), usize::MAX, floor)?;
        Ok(mistyped.into_iter().chain(found).unique().take(limit).collect())
    }

    /// The entities that an endpoint has under this label by now, as it is written or with capitals. The index is older.
    fn named_now(&self, name: &str) -> Result<Vec<String>> {
        let graph = &self.catalog.graph;
        if !graph.is_remote() {
            return Ok(Vec::new());
        }
        let capitalised = |word: &str| {
            word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>()
        };
        let spellings =
            [name.to_owned(), name.split(' ').map(capitalised).join(" "), capitalised(name), name.to_uppercase()];
        let languages = graph.conventions().options.languages.iter().map(|tag| Some(tag.as_str())).chain([None]);
        let labels = spellings.iter().unique().cartesian_product(languages).map(|(text, tag)| {
            Term::Literal(tag.map_or_else(|| Literal::string(text), |tag| Literal::tagged(text, tag)))
        });
        let (labels, mut found) = (labels.collect_vec(), Vec::new());
        for relation in
            graph.conventions().label_relations.iter().filter(|iri| self.catalog.schema.relation(iri).is_some())
        {
            let holders = graph.neighbours_of(
                &labels,
                &Hop::backward(relation),
                Sample::new(self.settings.entities_per_name, 0),
            )?;
            found.extend(holders.iter().flatten().filter_map(Term::as_iri).map(str::to_owned));
        }
        Ok(found.into_iter().unique().collect())
    }

    /// The linked entities whose label this is a garbled copy of, as a small model makes of a rare name.
    pub(crate) fn miscopied(&self, name: &str) -> Vec<String> {
        const LEAST: f64 = 0.6;
        let likeness = |candidate: &&Candidate| {
            strsim::normalized_damerau_levenshtein(&normalize(name), &normalize(&candidate.label))
        };
        let alike = self.entities.candidates().iter().filter(|candidate| likeness(candidate) >= LEAST);
        alike.sorted_by(|a, b| likeness(b).total_cmp(&likeness(a))).map(|candidate| candidate.iri.clone()).collect()
    }

    /// The relations within two hops of the form's entities, or the classes, that are most like `name`.
    pub(crate) fn similar(&mut self, role: Role, name: &str, form: &Expr) -> Result<Vec<String>> {
        let Catalog { graph, schema, lexicon, .. } = self.catalog;
        let mut pool = lexicon.entries(role).collect_vec();
        let mut near: Vec<&Hop> = Vec::new();
        for entity in form.names(Role::Entity).into_iter().filter(|_| role == Role::Relation) {
            for iri in self.entities(entity.as_str())? {
                near.extend(schema.hops(&schema.kinds_of(&**graph, &Term::iri(iri))?));
            }
        }
        if !near.is_empty() {
            let further = near.iter().fold(Default::default(), |kinds, hop| schema.after(hop).union(&kinds));
            let relations: std::collections::HashSet<&str> =
                near.into_iter().chain(schema.hops(&further)).map(|hop| hop.relation.as_str()).collect();
            pool.retain(|(iri, _)| relations.contains(iri));
        }
        let found = nearest(self.encoder, name, pool, self.settings.relations_per_name, 0.0)?;
        Ok(found.into_iter().map(str::to_owned).collect())
    }

    /// The form with each string spelled as the graph spells it, where they differ only in case, accents or one typo.
    pub(crate) fn respell_strings(&self, form: &Expr) -> Result<Expr> {
        let mut respelled: HashMap<&Literal, Literal> = HashMap::new();
        for literal in form.literals().into_iter().filter(|literal| literal.kind == LiteralKind::String) {
            let text = normalize(&literal.text);
            let matches = self.catalog.labels.near(&text, 1, POOL)?;
            let values = matches
                .iter()
                .filter(|found| found.kind == NameKind::Value && (found.distance == 0 || is_typo(&text, &found.name)))
                .map(|found| found.term.as_str())
                .collect_vec();
            if let Some(&text) = values.first().filter(|_| !values.contains(&literal.text.as_str())) {
                respelled.insert(literal, Literal::string(text));
            }
        }
        Ok(form.map_literals(|literal| respelled.get(literal).unwrap_or(literal).clone()))
    }
}

/// Whether one normalised name holds all words of the other, but for typos. "Sean Lennon" is not John Lennon, however alike they seem.
fn have_same_words(a: &str, b: &str) -> bool {
    // One word of a longer name says too little: a made-up "New Zorbia" is not "New".
    has_words(b, a) || b.contains(' ') && has_words(a, b)
}

/// Whether a normalised text has each telling word of a normalised name, but for typos.
pub(crate) fn has_words(text: &str, name: &str) -> bool {
    let mut telling = name.split(' ').filter(|word| !is_function_word(word));
    telling.all(|word| text.split(' ').any(|other| word == other || is_typo(word, other)))
}

fn entity_of(found: &Match) -> Option<String> {
    found.term.as_iri().map(str::to_owned)
}

/// The form with its names replaced by each combination of their `options`, the last name changing fastest.
pub(crate) fn combinations<'a>(form: &'a Expr, options: Vec<Vec<String>>) -> impl Iterator<Item = Expr> + 'a {
    options.into_iter().multi_cartesian_product().map(move |iris| {
        let mut iris = iris.into_iter();
        form.map_names(|_, name| iris.next().map_or_else(|| name.clone(), Name::iri))
    })
}
