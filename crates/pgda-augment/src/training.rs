//! The records that exist already, read against the graph.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use pgda_data::Record;
use pgda_graph::{Graph, Term, unless_form_fails};
use pgda_sexpr::{Expr, Name, Role};

use crate::Error;
use crate::wording::{Masked, mask};

/// A record with a form that fits the graph.
pub(crate) struct Known<'a> {
    pub(crate) record: &'a Record,
    /// Its form, with full IRIs.
    pub(crate) form: Expr,
    pub(crate) masked: Option<Masked>,
}

impl<'a> Known<'a> {
    pub(crate) fn read(record: &'a Record, graph: &dyn Graph) -> Result<Option<Self>, Error> {
        let Some(written) = record.form()? else { return Ok(None) };
        let Some(form) = unless_form_fails(graph.resolve(&written))? else { return Ok(None) };
        let mut labels = Vec::new();
        // A name that is written as a class may turn out an entity, so all names are paired, whatever their role.
        let spellings = all_names(&form).into_iter().zip(all_names(&written)).into_group_map();
        for entity in entities(&form) {
            let node = Term::iri(entity.as_str());
            let mut names = graph.aliases(&node)?;
            names.push(graph.label(&node)?);
            names.extend(spellings[entity].iter().find_map(|name| record.label(name)).map(str::to_owned));
            labels.push((entity.clone(), names));
        }
        Ok(Some(Self { record, masked: mask(&record.question, &form, &labels), form }))
    }
}

fn all_names(form: &Expr) -> Vec<&Name> {
    let mut names = Vec::new();
    form.visit_names(|_, name| names.push(name));
    names
}

/// The distinct entities of a form, in written order.
pub(crate) fn entities(form: &Expr) -> Vec<&Name> {
    form.names(Role::Entity).into_iter().unique().collect()
}

/// The records of each reasoning pattern, the commonest pattern first.
pub(crate) fn by_pattern<'a>(training: &'a [Known<'a>]) -> impl Iterator<Item = Vec<&'a Known<'a>>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for known in training {
        groups.entry(known.form.pattern()).or_default().push(known);
    }
    groups.into_values().sorted_by_key(|group| Reverse(group.len()))
}
