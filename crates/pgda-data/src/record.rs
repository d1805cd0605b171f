//! One question with whatever is known about it.

use std::collections::BTreeMap;

use pgda_sexpr::{Expr, Name};
use serde::Serialize;

use crate::{Error, Origin};

/// A question, as one line of a records file. Only `question` is required.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Record {
    /// Names the record in predictions. A file that gives none gets 1, 2, 3 and so on.
    pub id: String,
    /// The question as a person would type it.
    pub question: String,
    /// The form, as text. The string `null` in a file is read as no form.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sexpr: Option<String>,
    /// The SPARQL query.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sparql: Option<String>,
    /// Names, IRIs or lexical forms. `None` is "not known"; an empty list is "there is no answer".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<Vec<String>>,
    /// The answers under other readings of the question. Scoring takes the best.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub alternative_answers: Vec<Vec<String>>,
    /// For an answer, the names that count as it in any letter case, as CWQ has them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub aliases: BTreeMap<String, Vec<String>>,
    /// The label of each entity in the form, by its name there.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub entities: BTreeMap<String, String>,
    /// The augmenter that wrote the record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// What reading or converting the record changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Why the record could not be converted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Where the record was read. It is not written.
    #[serde(skip)]
    pub origin: Origin,
}

impl Record {
    /// A record with a question and nothing else.
    pub fn new(id: impl Into<String>, question: impl Into<String>) -> Self {
        Self { id: id.into(), question: question.into(), ..Self::default() }
    }

    /// The parsed form, if the record has one. A broken one is an error that names the record.
    pub fn form(&self) -> Result<Option<Expr>, Error> {
        let form = self.sexpr.as_deref().map(str::parse).transpose();
        form.map_err(|cause| self.invalid(format_args!("broken form {cause}")))
    }

    /// The label that `entities` gives an entity, under its name as written or its bare name.
    pub fn label(&self, entity: &Name) -> Option<&str> {
        self.entities.get(entity.as_str()).or_else(|| self.entities.get(entity.local())).map(String::as_str)
    }

    /// An error that names this record's file, line and id before `cause`.
    pub fn invalid(&self, cause: impl std::fmt::Display) -> Error {
        self.origin.error_in(&self.id, cause)
    }
}
