//! Comparing the parser's forms with a gold one.

use pgda::graph::Term;
use pgda::refine::Catalog;
use pgda::sexpr::{Lexicon, Name, Role};
use pgda::{Expr, Reply};
use serde::Serialize;

use crate::report::share;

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

/// The share of questions for which each field of [`FormMatch`] holds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct FormScores {
    /// See [`FormMatch::exact_match`].
    pub exact_match: f64,
    /// See [`FormMatch::in_beam`].
    pub in_beam: f64,
    /// See [`FormMatch::skeleton`].
    pub skeleton: f64,
}

impl FormScores {
    pub(crate) fn of(matches: impl Iterator<Item = FormMatch> + Clone) -> Self {
        let share = |holds: fn(FormMatch) -> bool| share(matches.clone().map(holds));
        Self {
            exact_match: share(|forms| forms.exact_match),
            in_beam: share(|forms| forms.in_beam),
            skeleton: share(|forms| forms.skeleton),
        }
    }
}

impl FormMatch {
    /// `gold` has the graph's IRIs. Where no form was chosen, the first beam stands for it.
    pub(crate) fn of(catalog: &Catalog, gold: &Expr, reply: &Reply) -> pgda::graph::Result<Self> {
        let beams: Vec<Expr> = reply.beams.iter().map(|beam| from_spelled(&catalog.lexicon, &beam.form)).collect();
        let chosen = reply.sexpr.as_ref().map(|form| from_iris(catalog, &catalog.graph.resolve(form)?)).transpose()?;
        Ok(Self::comparing(&from_iris(catalog, gold)?, chosen.as_ref().or(beams.first()), &beams))
    }

    /// `gold` has spelled names, and the first of the beams' texts is the chosen one.
    pub(crate) fn of_texts(lexicon: &Lexicon, gold: &Expr, beams: &[String]) -> Self {
        let read = |text: &String| Some(from_spelled(lexicon, &lexicon.spelling().parse(text).ok()?));
        let forms: Vec<Expr> = beams.iter().filter_map(read).collect();
        Self::comparing(&from_spelled(lexicon, gold), beams.first().and_then(read).as_ref(), &forms)
    }

    fn comparing(gold: &Expr, chosen: Option<&Expr>, beams: &[Expr]) -> Self {
        Self {
            exact_match: chosen == Some(gold),
            in_beam: chosen == Some(gold) || beams.contains(gold),
            skeleton: chosen.is_some_and(|chosen| chosen.skeleton() == gold.skeleton()),
        }
    }
}

fn from_iris(catalog: &Catalog, form: &Expr) -> pgda::graph::Result<Expr> {
    let by_label = form.try_map_names(|role, name| match role {
        Role::Entity => catalog.graph.label(&Term::iri(name.as_str())).map(|label| Name::bare(label.to_lowercase())),
        _ => Ok(name.clone()),
    });
    Ok(by_label?.canonical())
}

fn from_spelled(lexicon: &Lexicon, form: &Expr) -> Expr {
    let is_kind = |kind: &str| kind.strip_suffix(')').is_some_and(|kind| lexicon.iri(Role::Class, kind).is_some());
    let by_label = form.map_names(|role, name| match (role, name.as_str()) {
        // A name that tells namesakes apart ends in their kind.
        (Role::Entity, text) => Name::bare(
            text.rsplit_once(" (").filter(|(_, kind)| is_kind(kind)).map_or(text, |(label, _)| label).to_lowercase(),
        ),
        (_, text) => lexicon.iri(role, text).map_or_else(|| name.clone(), Name::iri),
    });
    by_label.canonical()
}
