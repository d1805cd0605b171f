//! Official WebQSP, where a question has several parses, each with its own query and answers.

use std::collections::BTreeMap;

use super::{ID, answer_list};
use crate::Record;
use crate::json::{self, Fields};

/// The record holds the first sound parse, and the answers of the others as alternatives.
pub(super) fn record(fields: Fields<'_>) -> Result<Record, String> {
    let mut record =
        Record::new(fields.text(ID)?.unwrap_or_default(), fields.required_text(&["ProcessedQuestion", "RawQuestion"])?);
    let parses = fields.read(&["Parses"], |list| json::each(list, Fields::of))?;
    let mut parses = parses.unwrap_or_default();
    let Some(first_sound) = parses.iter().position(|parse| is_sound(*parse)) else {
        // The official script does not score such a question.
        record.notes.push("no parse is both Good and Complete".into());
        return Ok(record);
    };
    let parse = parses.remove(first_sound);
    record.sexpr = parse.get(&["SExpr"])?;
    record.sparql = parse.get(&["Sparql"])?;
    record.answers = Some(answers(parse)?);
    record.alternative_answers = parses.into_iter().map(answers).collect::<Result<_, _>>()?;
    record.entities = entities(parse)?;
    Ok(record)
}

fn is_sound(parse: Fields<'_>) -> bool {
    parse
        .find(&["AnnotatorComment"])
        .is_none_or(|(_, comment)| comment["QuestionQuality"] == "Good" && comment["ParseQuality"] == "Complete")
}

fn answers(parse: Fields<'_>) -> Result<Vec<String>, String> {
    Ok(parse.read(&["Answers"], answer_list)?.unwrap_or_default())
}

fn entities(parse: Fields<'_>) -> Result<BTreeMap<String, String>, String> {
    let mut entities = BTreeMap::new();
    let topic = parse.text(&["TopicEntityMid"])?;
    entities.extend(topic.zip(parse.text(&["TopicEntityName"])?));
    let constraints = parse.read(&["Constraints"], |list| json::each(list, Fields::of))?;
    for constraint in constraints.into_iter().flatten() {
        if constraint.get(&["ArgumentType"])? == Some("Entity") {
            let name = constraint.text(&["Argument"])?;
            entities.extend(name.zip(constraint.text(&["EntityName"])?));
        }
    }
    Ok(entities)
}
