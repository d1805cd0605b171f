//! The few relations that a form relies on without naming them.

use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::{Literal, LiteralKind, Time};

/// Freebase's namespace.
pub const FREEBASE: &str = "http://rdf.freebase.com/ns/";

const PERIODS: [(&str, &str); 11] = [
    ("from", "to"),
    ("from_date", "to_date"),
    ("start", "end"),
    ("start_date", "end_date"),
    ("start_time", "end_time"),
    ("start_year", "end_year"),
    ("startDate", "endDate"),
    ("startTime", "endTime"),
    ("startYear", "endYear"),
    ("validFrom", "validThrough"),
    ("P580", "P582"),
];

/// How a graph says "is a", "is called" and "from ... to", and what `NOW` is. Relations are full IRIs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Vocabulary {
    /// From an instance to its class.
    pub type_relation: String,
    /// From a class to its superclass, if the graph has a hierarchy.
    pub subclass_relation: Option<String>,
    /// From a node to its label, best first.
    pub label_relations: Vec<String>,
    /// `TC`'s partners: the last words of a start relation and of its end relation, or their whole IRIs.
    pub periods: Vec<(String, String)>,
    /// The date of `NOW`, as `YYYY-MM-DD`. `None` is today in UTC.
    pub now: Option<String>,
}

/// RDF and RDFS, with the labels of SKOS, schema.org and FOAF.
impl Default for Vocabulary {
    fn default() -> Self {
        let labels = [
            "http://www.w3.org/2000/01/rdf-schema#label",
            "http://www.w3.org/2004/02/skos/core#prefLabel",
            "http://schema.org/name",
            "https://schema.org/name",
            "http://xmlns.com/foaf/0.1/name",
        ];
        Self {
            type_relation: "http://www.w3.org/1999/02/22-rdf-syntax-ns#type".into(),
            subclass_relation: Some("http://www.w3.org/2000/01/rdf-schema#subClassOf".into()),
            label_relations: labels.map(String::from).into(),
            periods: PERIODS.map(|(start, end)| (start.into(), end.into())).into(),
            now: None,
        }
    }
}

impl Vocabulary {
    /// Freebase, where `NOW` is the date that WebQSP's and CWQ's queries use.
    pub fn freebase() -> Self {
        let mut preset = Self {
            type_relation: format!("{FREEBASE}type.object.type"),
            subclass_relation: None,
            now: Some("2015-08-10".into()),
            ..Self::default()
        };
        preset.label_relations.insert(0, format!("{FREEBASE}type.object.name"));
        preset
    }

    /// Wikidata's direct claims.
    pub fn wikidata() -> Self {
        Self {
            type_relation: "http://www.wikidata.org/prop/direct/P31".into(),
            subclass_relation: Some("http://www.wikidata.org/prop/direct/P279".into()),
            ..Self::default()
        }
    }

    /// The preset for a namespace, or for any IRI in it; the default if there is none.
    pub fn for_namespace(iri: &str) -> Self {
        if iri.starts_with(FREEBASE) {
            Self::freebase()
        } else if iri.starts_with("http://www.wikidata.org/") {
            Self::wikidata()
        } else {
            Self::default()
        }
    }

    /// The start and end relations of the period that `relation` (an IRI or a local name) starts or
    /// ends. A relation with no partner is a point in time, and is both.
    pub fn period(&self, relation: &str) -> (String, String) {
        let stem_before = |word: &str| {
            let stem = relation.strip_suffix(word)?;
            (!stem.ends_with(char::is_alphanumeric)).then_some(stem)
        };
        self.periods
            .iter()
            .filter_map(|(start, end)| Some((stem_before(start).or_else(|| stem_before(end))?, start, end)))
            .min_by_key(|(stem, ..)| stem.len())
            .map_or_else(
                || (relation.into(), relation.into()),
                |(stem, start, end)| (format!("{stem}{start}"), format!("{stem}{end}")),
            )
    }

    /// The year or date that the time of a `TC` stands for.
    pub fn date_of(&self, time: &Time) -> Literal {
        match time {
            Time::At(date) => date.clone(),
            Time::Now => Literal { text: self.now.clone().unwrap_or_else(today), kind: LiteralKind::Bare },
        }
    }
}

fn today() -> String {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    date_after_epoch(elapsed.as_secs() / 86_400)
}

fn date_after_epoch(mut days: u64) -> String {
    let (mut year, mut month) = (1970, 1);
    loop {
        let length = match month {
            2 => 28 + u64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if days < length {
            return format!("{year}-{month:02}-{:02}", days + 1);
        }
        days -= length;
        (year, month) = (year + month / 12, month % 12 + 1);
    }
}

#[test]
fn days_become_calendar_dates() {
    assert_eq!([0, 11_016, 19_722].map(date_after_epoch), ["1970-01-01", "2000-02-29", "2023-12-31"]);
}
