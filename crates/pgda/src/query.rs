//! Running forms that are already written.

use pgda_data::{Prediction, Record};
use pgda_graph::Graph;
use pgda_sexpr::Expr;

use crate::error::Result;

/// A form's answers as they print, sorted. `exclude_topic` removes the entities that the form names.
pub fn query(graph: &dyn Graph, form: &Expr, exclude_topic: bool) -> pgda_graph::Result<Vec<String>> {
    let answers = if exclude_topic { graph.execute_excluding_topic(form) } else { graph.execute(form) }?;
    let mut ids = graph.ids(&answers)?;
    ids.sort();
    ids.dedup();
    Ok(ids)
}

/// The [`query`] of each record's form. A record with no form has no answers; one whose form fails is an error that names it.
pub fn query_records(graph: &dyn Graph, records: &[Record], exclude_topic: bool) -> Result<Vec<Prediction>> {
    let predict = |record: &Record| {
        let answers = record
            .form()?
            .map(|form| query(graph, &form, exclude_topic))
            .transpose()
            .map_err(|cause| record.invalid(cause))?;
        Ok(Prediction::new(&record.id, answers.unwrap_or_default()))
    };
    records.iter().map(predict).collect()
}
