//! One reader for every layout. Each object's own fields say which layout it has.

mod flat;
mod qald;
mod webqsp;

use std::path::Path;

use serde_json::Value;

use crate::json::{self, Fields};
use crate::{Error, Record};

pub(crate) use flat::{ANSWERS, ID, answer_list};

/// Reads a file of records as JSON, CSV or TSV, or of official WebQSP, ChatKBQA merged, CWQ, GrailQA or QALD
/// questions, plain or gzipped.
///
/// Forms stay text until [`Record::form`] is called, so a broken one does not stop a reader
/// that only needs the answers.
pub fn read_records(path: impl AsRef<Path>) -> Result<Vec<Record>, Error> {
    let path = path.as_ref();
    parse_records(&json::read_text(path)?, &path.display().to_string())
}

/// Reads records from text, as [`read_records`] does. Errors call the text `name`.
pub fn parse_records(text: &str, name: &str) -> Result<Vec<Record>, Error> {
    json::map_objects(text, name, "question", |fields, number, origin| {
        let mut record = record_of(fields)?;
        if record.question.trim().is_empty() {
            return Err("the question is empty".to_owned());
        }
        if record.id.is_empty() {
            record.id = number.to_string();
        }
        record.sexpr.take_if(|form| is_absent(form));
        record.sparql.take_if(|query| is_absent(query));
        record.origin = origin.clone();
        Ok(record)
    })
}

fn record_of(fields: Fields<'_>) -> Result<Record, String> {
    if fields.find(&["Parses"]).is_some() {
        webqsp::record(fields)
    } else if let Some((_, Value::Array(_))) = fields.find(&["question"]) {
        qald::record(fields)
    } else {
        flat::record(fields)
    }
}

/// ChatKBQA writes the string `null` where it has no form.
fn is_absent(text: &str) -> bool {
    matches!(text.trim(), "" | "null")
}
