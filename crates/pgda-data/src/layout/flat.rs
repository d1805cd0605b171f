//! Records, ChatKBQA merged, CWQ and GrailQA: the same fields under different names.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::Record;
use crate::json::{self, Fields};

pub(crate) const ID: &[&str] = &["id", "qid", "QuestionId"];
pub(crate) const ANSWERS: &[&str] = &["answers", "answer"];

pub(super) fn record(fields: Fields<'_>) -> Result<Record, String> {
    let alternatives = |lists| json::each(lists, answer_list);
    Ok(Record {
        id: fields.text(ID)?.unwrap_or_default(),
        question: fields.required_text(&["question"])?,
        sexpr: fields.get(&["sexpr", "s_expression"])?,
        sparql: fields.get(&["sparql", "sparql_query"])?,
        answers: fields.read(ANSWERS, answer_list)?,
        alternative_answers: fields.read(&["alternative_answers"], alternatives)?.unwrap_or_default(),
        entities: entities(fields)?,
        source: fields.text(&["source"])?,
        notes: fields.get(&["notes"])?.unwrap_or_default(),
        error: fields.get(&["error"])?,
        ..Record::default()
    })
}

/// A list of answers, each plain or an object of CWQ, GrailQA, WebQSP or `pgda ask --json`.
pub(crate) fn answer_list(list: &Value) -> Result<Vec<String>, String> {
    json::each(list, |answer| match Fields::of(answer) {
        Ok(fields) => fields.required_text(&["id", "answer_id", "answer_argument", "AnswerArgument"]),
        Err(_) => json::text(answer),
    })
}

fn entities(fields: Fields<'_>) -> Result<BTreeMap<String, String>, String> {
    type Labels = BTreeMap<String, Option<String>>;
    let labels: Option<Labels> = fields.get(&["entities", "gold_entity_map", "topic_entity"])?;
    let mut entities: BTreeMap<_, _> =
        (labels.into_iter().flatten()).filter_map(|(name, label)| Some((name, label?))).collect();
    for node in fields.read(&["graph_query"], nodes)?.into_iter().flatten() {
        if node.get(&["node_type"])? == Some("entity")
            && let Some(label) = node.text(&["friendly_name"])?
        {
            entities.entry(node.required_text(&["id"])?).or_insert(label);
        }
    }
    Ok(entities)
}

fn nodes(graph_query: &Value) -> Result<Vec<Fields<'_>>, String> {
    let nodes = Fields::of(graph_query)?.read(&["nodes"], |list| json::each(list, Fields::of))?;
    Ok(nodes.unwrap_or_default())
}
