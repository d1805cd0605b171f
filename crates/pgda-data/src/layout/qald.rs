//! QALD, where a question comes in several languages and its answers are SPARQL JSON results.

use serde_json::Value;

use super::ID;
use crate::Record;
use crate::json::{self, Fields};

pub(super) fn record(fields: Fields<'_>) -> Result<Record, String> {
    let mut record =
        Record::new(fields.text(ID)?.unwrap_or_default(), fields.read(&["question"], wording)?.unwrap_or_default());
    let sparql = fields.read(&["query"], |query| Fields::of(query)?.get(&["sparql"]))?;
    record.sparql = sparql.flatten();
    let results = fields.read(&["answers"], |list| json::each(list, values))?;
    record.answers = results.map(|results| results.concat());
    Ok(record)
}

/// The English wording, or else the first.
fn wording(translations: &Value) -> Result<String, String> {
    let translations = json::each(translations, Fields::of)?;
    let is_english = |translation: &&Fields<'_>| {
        let language = translation.get::<&str>(&["language"]).ok().flatten();
        language.is_some_and(|tag| tag.to_ascii_lowercase().split(['-', '_']).next() == Some("en"))
    };
    let chosen = translations.iter().find(is_english).or(translations.first());
    chosen.ok_or("the list is empty")?.required_text(&["string"])
}

/// The truth value of an ASK result, or every value that a SELECT result binds.
fn values(result: &Value) -> Result<Vec<String>, String> {
    if let Some(truth) = Fields::of(result)?.text(&["boolean"])? {
        return Ok(vec![truth]);
    }
    let rows = result["results"]["bindings"].as_array().into_iter().flatten();
    rows.filter_map(Value::as_object)
        .flat_map(|row| row.values())
        .map(|term| Fields::of(term)?.required_text(&["value"]))
        .collect()
}
