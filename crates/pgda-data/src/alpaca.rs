//! Tuning data in the alpaca layout that ChatKBQA gives to LLaMA-Factory.

use std::io::{self, BufWriter, Write};

use pgda_sexpr::{Candidate, Expr, Lexicon, Prompt, Role, Spelling};
use serde::Serialize;

use crate::{Error, Record};

/// One question and its form in the bracket spelling.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct AlpacaExample {
    /// ChatKBQA's instruction.
    pub instruction: &'static str,
    /// `Question: { ... }`
    pub input: String,
    /// The form, with labels for its entities.
    pub output: String,
    /// Earlier turns, of which there are none.
    pub history: [(); 0],
}

/// The tuning examples of some records.
#[derive(Debug, Default)]
pub struct Alpaca {
    /// One for each record that has a sound form.
    pub examples: Vec<AlpacaExample>,
    /// For each of the others, an error that names it and says why.
    pub left_out: Vec<Error>,
    /// How many of the examples spell an entity by its name in the form, for lack of a label.
    pub unlabelled: usize,
}

impl Alpaca {
    /// Spells each record's form with the labels in its `entities`.
    pub fn of(records: &[Record]) -> Self {
        let mut alpaca = Self::default();
        let mut forms = Vec::new();
        for record in records {
            match sound_form(record) {
                Ok(form) => forms.push((record, form)),
                Err(reason) => alpaca.left_out.push(reason),
            }
        }
        // One lexicon for all, so that two relations never share a spelling.
        let mut names = Vec::new();
        for (_, form) in &forms {
            form.visit_names(|role, name| names.push((role, name.as_str(), None::<&str>)));
        }
        let lexicon = Lexicon::new(Spelling::Bracket, names);
        for (record, form) in &forms {
            match example(record, form, &lexicon) {
                Ok(example) => {
                    alpaca.examples.push(example);
                    let lacks_label = form.names(Role::Entity).into_iter().any(|name| record.label(name).is_none());
                    alpaca.unlabelled += usize::from(lacks_label);
                }
                Err(reason) => alpaca.left_out.push(reason),
            }
        }
        alpaca
    }

    /// Writes the examples as one JSON array.
    pub fn print(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        serde_json::to_writer_pretty(&mut out, &self.examples)?;
        out.write_all(b"\n")?;
        out.flush()
    }
}

fn sound_form(record: &Record) -> Result<Expr, Error> {
    match &record.error {
        Some(cause) => Err(record.invalid(cause)),
        None => record.form()?.ok_or_else(|| record.invalid("the record has no form")),
    }
}

fn example(record: &Record, form: &Expr, lexicon: &Lexicon) -> Result<AlpacaExample, Error> {
    let entities = form.names(Role::Entity).into_iter();
    let labelled: Vec<_> =
        entities.filter_map(|name| Some(Candidate::new(name.as_str(), record.label(name)?, None))).collect();
    let spelled = lexicon.spell(form, &labelled).map_err(|cause| record.invalid(cause))?;
    Ok(AlpacaExample {
        instruction: Prompt::Paper.instruction().unwrap_or_default(),
        input: Prompt::Paper.input(&record.question, &[]),
        output: Spelling::Bracket.print(&spelled),
        history: [],
    })
}
