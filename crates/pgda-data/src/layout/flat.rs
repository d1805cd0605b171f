//! Records, ChatKBQA merged, CWQ and GrailQA: the same fields under different names.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::Record;
use crate::json::{self, Fields};

pub(crate) const ID: &[&str] = &["id", "qid", "QuestionId"];
pub(crate) const ANSWERS: &[&str] = &["answers", "answer"];
const ANSWER_ID: &[&str] = &["id", "answer_id", "answer_argument", "AnswerArgument", "answer"];

pub(super) fn record(fields: Fields<'_>) -> Result<Record, String> {
    let alternatives = |lists| json::each(lists, answer_list);
    Ok(Record {
        id: fields.text(ID)?.unwrap_or_default(),
        question: fields.required_text(&["question"])?,
        sexpr: fields.get(&["sexpr", "s_expression"])?,
        sparql: fields.get(&["sparql", "sparql_query"])?,
        answers: fields.read(ANSWERS, answer_list)?,
        alternative_answers: fields.read(&["alternative_answers"], alternatives)?.unwrap_or_default(),
        aliases: aliases(fields)?,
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
        Ok(fields) => fields.required_text(ANSWER_ID),
        Err(_) => json::text(answer),
    })
}

/// A record's own, or those in CWQ's answer objects.
fn aliases(fields: Fields<'_>) -> Result<BTreeMap<String, Vec<String>>, String> {
    let mut aliases: BTreeMap<_, Vec<String>> = fields.get(&["aliases"])?.unwrap_or_default();
    let answers = fields.find(ANSWERS).and_then(|(_, list)| list.as_array());
    for answer in answers.into_iter().flatten().filter_map(|answer| Fields::of(answer).ok()) {
        if let Some(others) = answer.get::<Vec<String>>(&["aliases"])? {
            aliases.insert(
                answer.required_text(ANSWER_ID)?,
                answer.text(&["answer"])?.into_iter().chain(others).collect(),
            );
        }
    }
    Ok(aliases)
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
