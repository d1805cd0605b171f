//! What a relation or a class is, from the graph's own words and from a sample of its triples.

use std::collections::HashSet;

use pgda_sexpr::{FREEBASE, Literal, LiteralKind, local_name};

use super::{ClassInfo, RelationInfo, ValueType};
use crate::conventions::{OWL, RDF, RDFS, SKOS};
use crate::labels::names_of;
use crate::{Conventions, Graph, Hop, Result, Sample, Term, readable_name, words};

const ONTOLOGY_NAMESPACES: [&str; 8] = [
    RDF,
    RDFS,
    OWL,
    "http://www.w3.org/ns/shacl#",
    "http://rdfs.org/ns/void#",
    "http://purl.org/vocab/vann/",
    "http://wikiba.se/ontology#",
    "http://www.openlinksw.com/",
];
/// Freebase's domains for its own schema and bookkeeping.
const FREEBASE_BOOKKEEPING: [&str; 5] = ["type.", "kg.", "freebase.", "dataworld.", "pipeline."];
/// The relations that give a relation or class its comment, its domain and its range.
pub(crate) const DESCRIBING_RELATIONS: [&[&str]; 3] = [
    &[
        "http://www.w3.org/2000/01/rdf-schema#comment",
        "http://www.w3.org/2004/02/skos/core#definition",
        "http://purl.org/dc/terms/description",
        "http://schema.org/description",
        "https://schema.org/description",
    ],
    &["http://www.w3.org/2000/01/rdf-schema#domain", "http://rdf.freebase.com/ns/type.property.schema"],
    &["http://www.w3.org/2000/01/rdf-schema#range", "http://rdf.freebase.com/ns/type.property.expected_type"],
];
const NAME_WORDS: [&str; 8] = ["name", "title", "label", "alias", "nickname", "abbreviation", "acronym", "synonym"];
const CODE_WORDS: [&str; 7] = ["id", "identifier", "code", "symbol", "notation", "sku", "key"];

/// Whether an IRI is one of those that ontologies are written in.
pub(super) fn is_standard(iri: &str) -> bool {
    let states_facts =
        [(RDF, "value"), (RDFS, "member")].iter().any(|&(namespace, local)| iri.strip_prefix(namespace) == Some(local));
    !states_facts
        && (ONTOLOGY_NAMESPACES.iter().any(|namespace| iri.starts_with(namespace))
            || iri
                .strip_prefix(FREEBASE)
                .is_some_and(|local| FREEBASE_BOOKKEEPING.iter().any(|domain| local.starts_with(domain))))
}

/// Whether the instances of a class are parts of an ontology. Those of `owl:Thing` are not.
pub(super) fn is_ontology_class(iri: &str) -> bool {
    is_standard(iri) && !["Thing", "NamedIndividual", "Resource", "type.object"].contains(&local_name(iri))
}

/// Whether only parts of an ontology have this relation.
pub(super) fn describes_ontology(relation: &str) -> bool {
    is_standard(relation)
        && !["type", "label", "comment", "seeAlso", "sameAs"].contains(&local_name(relation))
        && !relation.starts_with(FREEBASE)
}

pub(super) fn is_metadata(conventions: &Conventions, iri: &str) -> bool {
    let vocabulary = &conventions.vocabulary;
    let mut own =
        conventions.label_relations.iter().chain(&conventions.alias_relations).chain(&vocabulary.subclass_relation);
    is_standard(iri)
        || iri == vocabulary.type_relation
        || iri.strip_prefix(SKOS) == Some("inScheme")
        || own.any(|other| other == iri)
}

/// What a relation or class is called if the graph does not say. Of Freebase's dotted names, the last part.
pub(super) fn in_words(iri: &str) -> String {
    readable_name(iri.strip_prefix(FREEBASE).and_then(|local| local.rsplit('.').next()).unwrap_or(iri)).to_lowercase()
}

/// The label and comment of each relation or class.
fn wording(graph: &dyn Graph, iris: &[&str], present: &HashSet<&str>) -> Result<Vec<(String, Option<String>)>> {
    // Wikidata describes `wdt:P36` on the entity `wd:P36`.
    let described = |iri: &&str| Term::Iri(iri.replace("www.wikidata.org/prop/direct/", "www.wikidata.org/entity/"));
    let nodes: Vec<_> = iris.iter().map(described).collect();
    let comments: Vec<_> =
        DESCRIBING_RELATIONS[0].iter().copied().filter(|iri| present.contains(iri)).map(String::from).collect();
    let [labels, comments] =
        [names_of(graph, &nodes, &graph.conventions().label_relations)?, names_of(graph, &nodes, &comments)?];
    let worded = iris.iter().zip(labels).zip(comments).map(|((iri, labels), comments)| {
        (labels.into_iter().next().unwrap_or_else(|| in_words(iri)), comments.into_iter().next())
    });
    Ok(worded.collect())
}

pub(super) fn relations(
    graph: &dyn Graph,
    counts: &[(String, u64)],
    samples: &[Vec<(Term, Term)>],
    present: &HashSet<&str>,
) -> Result<Vec<RelationInfo>> {
    let iris: Vec<&str> = counts.iter().map(|(iri, _)| &**iri).collect();
    let nodes: Vec<_> = iris.iter().copied().map(Term::iri).collect();
    let declared = |relations: &[&str]| -> Result<Vec<Vec<String>>> {
        let mut classes = vec![Vec::new(); nodes.len()];
        for &relation in relations.iter().filter(|&iri| present.contains(iri)) {
            for (classes, found) in
                classes.iter_mut().zip(graph.neighbours_of(&nodes, &Hop::forward(relation), Sample::ALL)?)
            {
                classes.extend(found.iter().filter_map(Term::as_iri).map(String::from));
            }
        }
        Ok(classes.into_iter().map(|classes| Sample::ALL.of(classes)).collect())
    };
    let declarations = declared(DESCRIBING_RELATIONS[1])?.into_iter().zip(declared(DESCRIBING_RELATIONS[2])?);
    let all = counts.iter().zip(samples).zip(wording(graph, &iris, present)?).zip(declarations);
    let described = all.map(|((((iri, triples), sample), (label, comment)), (domains, ranges))| {
        let values: Vec<_> = sample.iter().filter_map(|(_, object)| object.as_literal()).collect();
        let value_type = if values.len() * 2 > sample.len() { value_type(&values) } else { ValueType::Entity };
        let is_metadata = is_metadata(graph.conventions(), iri);
        let holds_names = !is_metadata && value_type != ValueType::Entity && holds_names(&label, value_type, &values);
        RelationInfo {
            iri: iri.clone(),
            label,
            comment,
            domains,
            ranges,
            triples: *triples,
            value_type,
            is_metadata,
            holds_names,
            sampled_fans: None,
        }
    });
    Ok(described.collect())
}

pub(super) fn classes(
    graph: &dyn Graph,
    iris: &[&str],
    sizes: Vec<u64>,
    present: &HashSet<&str>,
) -> Result<Vec<ClassInfo>> {
    let described =
        iris.iter().zip(sizes).zip(wording(graph, iris, present)?).map(|((iri, size), (label, comment))| ClassInfo {
            iri: iri.to_string(),
            label,
            comment,
            size,
            is_metadata: is_standard(iri),
        });
    Ok(described.collect())
}

/// A few odd values, such as "unknown" among numbers, do not change the type.
fn value_type(values: &[&Literal]) -> ValueType {
    let (mut numbers, mut dates) = (0, 0);
    for value in values {
        let is_date_type = matches!(&value.kind, LiteralKind::Typed(datatype) if ["gYear", "date", "dateTime"].contains(&local_name(datatype)));
        match value.magnitude() {
            Some(magnitude) if magnitude.precision() > 0 || is_date_type => dates += 1,
            Some(_) => numbers += 1,
            None => (),
        }
    }
    match () {
        () if (numbers + dates) * 10 < values.len() * 9 => ValueType::Text,
        () if dates * 10 > numbers => ValueType::Date,
        () => ValueType::Number,
    }
}

/// Names are short and mostly differ. Codes are single words, nearly all different, that are called
/// codes or mix letters with digits.
fn holds_names(label: &str, value_type: ValueType, values: &[&Literal]) -> bool {
    let last_word = words(label).pop().map(|word| word.text).unwrap_or_default();
    let share = |test: &dyn Fn(&str) -> bool| {
        values.iter().filter(|value| test(&value.text)).count() as f64 / values.len() as f64
    };
    let distinct = values.iter().map(|value| &value.text).collect::<HashSet<_>>().len() as f64 / values.len() as f64;
    let is_code = |text: &str| {
        !text.contains([' ', '/']) && text.contains(char::is_numeric) && text.contains(char::is_alphabetic)
    };
    if value_type == ValueType::Text && NAME_WORDS.contains(&&*last_word) {
        return distinct >= 0.25 && share(&|text| text.len() <= 120) >= 0.9;
    }
    distinct >= 0.9 && (CODE_WORDS.contains(&&*last_word) || value_type == ValueType::Text && share(&is_code) >= 0.9)
}
