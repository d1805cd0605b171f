//! What a system answered.

use std::path::Path;

use serde::Serialize;

use crate::layout::{ANSWERS, ID, answer_list};
use crate::{Error, Origin, json};

/// A system's answers to one question, as one `{id, answers}` line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Prediction {
    /// The id of the gold record.
    pub id: String,
    /// Names, IRIs or lexical forms, best first.
    pub answers: Vec<String>,
    /// Where the prediction was read. It is not written.
    #[serde(skip)]
    pub origin: Origin,
}

impl Prediction {
    /// The answers to the question with this id.
    pub fn new(id: impl Into<String>, answers: Vec<String>) -> Self {
        Self { id: id.into(), answers, origin: Origin::default() }
    }
}

/// Reads `{id, answers}` lines, or official WebQSP's `[{QuestionId, Answers}]`, plain or gzipped.
pub fn read_predictions(path: impl AsRef<Path>) -> Result<Vec<Prediction>, Error> {
    let path = path.as_ref();
    let text = json::read_text(path)?;
    json::map_objects(&text, &path.display().to_string(), "answers", |fields, _, origin| {
        let answers = fields.read(ANSWERS, answer_list)?;
        Ok(Prediction {
            id: fields.required_text(ID)?,
            answers: answers.ok_or_else(|| fields.lacks("answers"))?,
            origin: origin.clone(),
        })
    })
}
