//! Comparing the parser's forms with a gold one.

use pgda::graph::Term;
use pgda::refine::Catalog;
use pgda::sexpr::{Name, Role};
use pgda::{Expr, Reply};
use serde::Serialize;

/// How a reply's forms compare with the gold form. With no gold form, all are false.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct FormMatch {
    /// The chosen form is the gold one: the same canonical form, with entities by label in any case.
    pub exact_match: bool,
    /// It is, or some beam is.
    pub in_beam: bool,
    /// The chosen form is the gold one but for its names and values.
    pub skeleton: bool,
}

impl FormMatch {
    /// `gold` has the graph's IRIs. Where no form was chosen, the first beam stands for it.
    pub(crate) fn of(catalog: &Catalog, gold: &Expr, reply: &Reply) -> pgda::graph::Result<Self> {
        let gold = from_iris(catalog, gold)?;
        let beams: Vec<Expr> = reply.beams.iter().map(|beam| from_spelled(catalog, beam)).collect();
        let chosen = reply.sexpr.as_ref().map(|form| from_iris(catalog, &catalog.graph.resolve(form)?)).transpose()?;
        let Some(chosen) = chosen.as_ref().or(beams.first()) else { return Ok(Self::default()) };
        Ok(Self {
            exact_match: *chosen == gold,
            in_beam: *chosen == gold || beams.contains(&gold),
            skeleton: chosen.skeleton() == gold.skeleton(),
        })
    }
}

fn from_iris(catalog: &Catalog, form: &Expr) -> pgda::graph::Result<Expr> {
    let by_label = form.try_map_names(|role, name| match role {
        Role::Entity => catalog.graph.label(&Term::iri(name.as_str())).map(|label| Name::bare(label.to_lowercase())),
        _ => Ok(name.clone()),
    });
    Ok(by_label?.canonical())
}

fn from_spelled(catalog: &Catalog, form: &Expr) -> Expr {
    let is_kind =
        |kind: &str| kind.strip_suffix(')').is_some_and(|kind| catalog.lexicon.iri(Role::Class, kind).is_some());
    let by_label = form.map_names(|role, name| match (role, name.as_str()) {
        // A name that tells namesakes apart ends in their kind.
        (Role::Entity, text) => Name::bare(
            text.rsplit_once(" (").filter(|(_, kind)| is_kind(kind)).map_or(text, |(label, _)| label).to_lowercase(),
        ),
        (_, text) => catalog.lexicon.iri(role, text).map_or_else(|| name.clone(), Name::iri),
    });
    by_label.canonical()
}
