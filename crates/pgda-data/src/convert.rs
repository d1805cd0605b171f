//! Giving a record both a form and a query, from the one that it is trusted for.

use pgda_sexpr::{Conversion, Expr, Name, Role, SparqlConverter};

use crate::Record;

/// Why a form or a query could not be translated.
pub type TranslateError = Box<dyn std::error::Error + Send + Sync>;

/// Translates between forms and SPARQL, and so decides what names stand for.
///
/// A [`SparqlConverter`] does that by its base. To resolve names through a graph, implement this
/// for something that holds one.
pub trait Translator {
    /// The query that has the form's answers.
    fn query_for(&self, form: &Expr) -> Result<String, TranslateError>;

    /// The form that has the query's answers, with what was normalised.
    fn form_for(&self, query: &str) -> Result<Conversion, TranslateError>;

    /// An entity's label, if one is known.
    fn label(&self, _entity: &Name) -> Result<Option<String>, TranslateError> {
        Ok(None)
    }
}

impl Translator for SparqlConverter {
    fn query_for(&self, form: &Expr) -> Result<String, TranslateError> {
        Ok(self.to_sparql(form)?.to_string())
    }

    fn form_for(&self, query: &str) -> Result<Conversion, TranslateError> {
        Ok(self.to_form(query)?)
    }
}

/// The field of a record that the other is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// `sexpr`
    Sexpr,
    /// `sparql`
    Sparql,
}

impl Notation {
    /// The one to convert these records from: their forms, unless they have only SPARQL.
    pub fn of(records: &[Record]) -> Self {
        let have = |field: fn(&Record) -> &Option<String>| records.iter().any(|record| field(record).is_some());
        if have(|record| &record.sparql) && !have(|record| &record.sexpr) { Self::Sparql } else { Self::Sexpr }
    }
}

impl Record {
    /// This record with the field `from` as it is, and the other made from it.
    ///
    /// Normalisations are added to `notes`, and labels that the translator knows to `entities`. If
    /// it fails, `error` says why and the other field is empty, so that it is never mistaken for a result.
    #[must_use]
    pub fn converted(mut self, from: Notation, translator: &dyn Translator) -> Self {
        self.error = self.convert(from, translator).err().map(|cause| cause.to_string());
        self
    }

    fn convert(&mut self, from: Notation, translator: &dyn Translator) -> Result<(), TranslateError> {
        let form = match from {
            Notation::Sexpr => {
                self.sparql = None;
                let text = self.sexpr.as_deref().ok_or("the record has no form")?;
                let form = text.parse().map_err(|cause| format!("broken form {cause}"))?;
                self.sparql = Some(translator.query_for(&form)?);
                form
            }
            Notation::Sparql => {
                self.sexpr = None;
                let Conversion { form, notes } =
                    translator.form_for(self.sparql.as_deref().ok_or("the record has no SPARQL")?)?;
                self.sexpr = Some(form.to_string());
                let notes: Vec<_> = notes.iter().map(ToString::to_string).collect();
                self.notes.retain(|note| !notes.contains(note));
                self.notes.extend(notes);
                form
            }
        };
        for entity in form.names(Role::Entity) {
            if self.label(entity).is_none() {
                self.entities.extend(translator.label(entity)?.map(|label| (entity.as_str().to_owned(), label)));
            }
        }
        Ok(())
    }
}
