//! The settings of a graph, and what follows from them and from its relations.

use std::collections::BTreeMap;
use std::path::Path;

use pgda_sexpr::{FREEBASE, Literal, LiteralKind, Magnitude, SparqlConverter, Vocabulary, XSD};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, read};

/// The namespace of relative IRIs and of the names in a table, unless [`base`](Options#structfield.base) gives one.
pub const DEFAULT_BASE: &str = "http://pgda.invalid/";

pub(crate) const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
pub(crate) const RDFS: &str = "http://www.w3.org/2000/01/rdf-schema#";
pub(crate) const OWL: &str = "http://www.w3.org/2002/07/owl#";
pub(crate) const SKOS: &str = "http://www.w3.org/2004/02/skos/core#";

const PREFIXES: [(&str, &str); 10] = [
    ("foaf", "http://xmlns.com/foaf/0.1/"),
    ("ns", FREEBASE),
    ("owl", OWL),
    ("rdf", RDF),
    ("rdfs", RDFS),
    ("schema", "http://schema.org/"),
    ("skos", SKOS),
    ("wd", "http://www.wikidata.org/entity/"),
    ("wdt", "http://www.wikidata.org/prop/direct/"),
    ("xsd", XSD),
];

const ALIAS_RELATIONS: [&str; 6] = [
    "http://www.w3.org/2004/02/skos/core#altLabel",
    "http://www.w3.org/2004/02/skos/core#hiddenLabel",
    "http://schema.org/alternateName",
    "https://schema.org/alternateName",
    "http://xmlns.com/foaf/0.1/nick",
    "http://rdf.freebase.com/ns/common.topic.alias",
];

/// How to read and query a graph. Relations may be written as IRIs, `prefix:local` or relative to `base`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The namespace that a bare name is first sought in. It is also the base of relative IRIs, and
    /// spares an endpoint the search for its namespaces.
    pub base: Option<String>,
    /// Prefixes, beside those that the graph's files declare and a few well-known ones.
    pub prefixes: BTreeMap<String, String>,
    /// The languages of labels, best first. Default: `en`.
    pub languages: Vec<String>,
    /// The relations that give labels, best first. Empty: the well-known ones.
    pub label_relations: Vec<String>,
    /// From an instance to its class. Default: detected.
    pub type_relation: Option<String>,
    /// From a class to its superclass. Default: the one that goes with the type relation.
    pub subclass_relation: Option<String>,
    /// The date of `NOW`, as `YYYY-MM-DD`. Default: today, or 2015-08-10 on Freebase.
    pub now: Option<String>,
    /// The only relations that the schema covers; see [`Options::read_relations`]. Empty: all. It
    /// spares an endpoint the listing of its relations.
    pub relations: Vec<String>,
    /// The most steps that one form may take on a store or a sophia graph. Reading an edge is one
    /// step, and returning an answer 16. Default: 100 million, a few seconds.
    pub budget: u64,
    /// The named graphs that an endpoint is asked about. Empty: its default graph.
    pub graphs: Vec<String>,
    /// How many seconds an endpoint has for one request. Default: 30.
    pub timeout: f64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            base: None,
            prefixes: BTreeMap::new(),
            languages: vec!["en".into()],
            label_relations: Vec::new(),
            type_relation: None,
            subclass_relation: None,
            now: None,
            relations: Vec::new(),
            budget: 100_000_000,
            graphs: Vec::new(),
            timeout: 30.0,
        }
    }
}

impl Options {
    /// Sets [`Options::relations`] from a file with one relation a line. Of three words, as in
    /// GrailQA's `fb_roles` (domain, relation, range), the middle one counts. `#` starts a comment line.
    pub fn read_relations(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        self.relations.clear();
        read::visit_lines(path, |_, line| {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [] => (),
                [first, ..] if first.starts_with('#') => (),
                [relation] | [_, relation, _] => self.relations.push(relation.to_owned()),
                _ => return Err("expected one relation, or a domain, a relation and a range"),
            }
            Ok(())
        })?;
        if self.relations.is_empty() {
            return Err(Error::Syntax { path: path.to_owned(), line: 1, message: "the file lists no relation".into() });
        }
        Ok(())
    }

    pub(crate) fn base(&self) -> &str {
        self.base.as_deref().unwrap_or(DEFAULT_BASE)
    }
}

/// How one graph names, labels and classifies its nodes. Every relation here is a full IRI.
#[derive(Clone, Debug, Default)]
pub struct Conventions {
    /// The settings that these follow from.
    pub options: Options,
    /// The type relation and its like, as forms and their SPARQL need them.
    pub vocabulary: Vocabulary,
    /// Every prefix that a form may use.
    pub prefixes: BTreeMap<String, String>,
    /// The label relations that the graph has, best first.
    pub label_relations: Vec<String>,
    /// The well-known alias relations that the graph has.
    pub alias_relations: Vec<String>,
}

impl Conventions {
    /// Works out a graph's conventions from the prefixes that it declares, those of its relations that
    /// are at hand, and a test for any other.
    pub(crate) fn detect(
        options: &Options,
        declared: &BTreeMap<String, String>,
        mut relations: impl Iterator<Item = String>,
        has: impl Fn(&str) -> Result<bool>,
    ) -> Result<Self> {
        let known = PREFIXES.map(|(name, iri)| (name.to_owned(), iri.to_owned()));
        let prefixes = known.into_iter().chain(declared.clone()).chain(options.prefixes.clone()).collect();
        let mut found = Self { options: options.clone(), prefixes, ..Self::default() };

        let own = relations.find(|iri| ![RDF, RDFS, OWL].iter().any(|standard| iri.starts_with(standard)));
        let mut vocabulary = Vocabulary::for_namespace(&options.base.clone().or(own).unwrap_or_default());
        // Dumps of Freebase and Wikidata use `rdf:type` as well, so it comes last.
        for preset in [Vocabulary::freebase(), Vocabulary::wikidata(), Vocabulary::default()] {
            if has(&preset.type_relation)? {
                (vocabulary.type_relation, vocabulary.subclass_relation) =
                    (preset.type_relation, preset.subclass_relation);
                break;
            }
        }
        let freebase = Vocabulary::freebase();
        if has(&freebase.label_relations[0])? {
            (vocabulary.label_relations, vocabulary.now) = (freebase.label_relations, freebase.now);
        }

        let required = |name: &String| match found.expand(name) {
            iri if has(&iri)? => Ok(iri),
            name => Err(Error::Unknown { role: pgda_sexpr::Role::Relation, name, nearest: None }),
        };
        if let Some(name) = &options.type_relation {
            vocabulary.type_relation = required(name)?;
        }
        if let Some(name) = &options.subclass_relation {
            vocabulary.subclass_relation = Some(required(name)?);
        }
        if !options.label_relations.is_empty() {
            vocabulary.label_relations = options.label_relations.iter().map(required).collect::<Result<_>>()?;
        }
        if let Some(now) = &options.now {
            // `20240131` would be read as a year.
            let is_date = |date: &Magnitude| date.precision() > 0 || now.len() == 4 && now.parse::<u16>().is_ok();
            Magnitude::of(now).filter(is_date).ok_or_else(|| Error::InvalidDate(now.clone()))?;
            vocabulary.now = Some(now.clone());
        }

        let present = |relations: &[String]| -> Result<Vec<String>> {
            let kept = relations.iter().map(|iri| Ok(has(iri)?.then(|| iri.clone())));
            kept.filter_map(Result::transpose).collect()
        };
        vocabulary.subclass_relation = present(vocabulary.subclass_relation.as_slice())?.pop();
        found.label_relations = present(&vocabulary.label_relations)?;
        found.alias_relations = present(&ALIAS_RELATIONS.map(String::from))?;
        found.vocabulary = vocabulary;
        Ok(found)
    }

    /// A converter between forms and SPARQL with this graph's vocabulary, prefixes and base. For the
    /// query that is really sent, see [`Graph::sparql`](crate::Graph::sparql).
    pub fn converter(&self) -> SparqlConverter {
        let converter = SparqlConverter::new(self.vocabulary.clone());
        let converter = self.prefixes.iter().fold(converter, |converter, (name, iri)| converter.with_prefix(name, iri));
        self.options.base.iter().fold(converter, SparqlConverter::with_base)
    }

    /// The namespace of names that cannot be looked up: the base, else Freebase's on Freebase.
    pub(crate) fn namespace(&self) -> &str {
        let is_freebase = self.vocabulary.label_relations.first().is_some_and(|iri| iri.starts_with(FREEBASE));
        self.options.base.as_deref().unwrap_or(if is_freebase { FREEBASE } else { DEFAULT_BASE })
    }

    /// The IRI that a name in a setting or a list stands for, without asking the graph.
    pub fn expand(&self, name: &str) -> String {
        let name = name.strip_prefix('<').and_then(|name| name.strip_suffix('>')).unwrap_or(name);
        match name.split_once(':') {
            Some((prefix, local)) => match self.prefixes.get(prefix) {
                Some(namespace) => format!("{namespace}{local}"),
                None => name.to_owned(),
            },
            None => read::iri_of_name(name, self.namespace()),
        }
    }

    /// How welcome a label's language is; 0 is best. Untagged comes after every preferred language.
    pub(crate) fn language_rank(&self, label: &Literal) -> usize {
        let wanted = &self.options.languages;
        let LiteralKind::Tagged(tag) = &label.kind else { return 2 * wanted.len() };
        let rank = |(place, wanted): (usize, &String)| {
            let (start, rest) = tag.split_at_checked(wanted.len())?;
            let fits = start.eq_ignore_ascii_case(wanted) && (rest.is_empty() || rest.starts_with('-'));
            fits.then_some(2 * place + usize::from(!rest.is_empty()))
        };
        wanted.iter().enumerate().find_map(rank).unwrap_or(2 * wanted.len() + 1)
    }

    /// Whether a text is untagged or in a preferred language.
    pub(crate) fn is_readable(&self, text: &Literal) -> bool {
        self.language_rank(text) <= 2 * self.options.languages.len()
    }
}
