//! Whether the training forms name a class beside a hop.
//!
//! `(JOIN captain x)` and `(AND Ship (JOIN captain x))` mean the same, and a parser that is shown
//! both for one kind of question learns to hesitate.

use std::collections::BTreeMap;

use pgda_sexpr::{Expr, Relation};

use crate::phrasebook::Phrasebook;

/// A hop that is the only condition on its set.
struct LoneHop<'a> {
    relation: &'a Relation,
    /// Another hop starts from its set.
    is_inner: bool,
    has_class: bool,
}

/// What a hop is judged by, from the most particular to the most general.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Precedent {
    HopInPlace(Relation, bool),
    Hop(Relation),
    Like { reversed: bool, is_noun: bool },
    Direction { reversed: bool },
}

/// For each precedent, how many more hops have a class than lack one.
pub(crate) struct Conventions(BTreeMap<Precedent, i64>);

impl Conventions {
    pub(crate) fn learn<'a>(forms: impl Iterator<Item = &'a Expr>, phrasebook: &Phrasebook) -> Self {
        let mut votes = BTreeMap::new();
        for hop in forms.flat_map(|form| lone_hops(form, false)) {
            for precedent in precedents(hop.relation, hop.is_inner, phrasebook) {
                *votes.entry(precedent).or_default() += if hop.has_class { 1 } else { -1 };
            }
        }
        Self(votes)
    }

    pub(crate) fn names_class(&self, relation: &Relation, is_inner: bool, phrasebook: &Phrasebook) -> bool {
        let precedents = precedents(relation, is_inner, phrasebook);
        precedents.iter().find_map(|precedent| self.0.get(precedent)).is_some_and(|&votes| votes > 0)
    }

    pub(crate) fn allow(&self, form: &Expr, phrasebook: &Phrasebook) -> bool {
        let follows = |hop: &LoneHop<'_>| hop.has_class == self.names_class(hop.relation, hop.is_inner, phrasebook);
        lone_hops(form, false).iter().all(follows)
    }
}

/// Empty for a hop whose results have no class to name.
fn precedents(relation: &Relation, is_inner: bool, phrasebook: &Phrasebook) -> Vec<Precedent> {
    let (Some(sense), Some(true)) =
        (phrasebook.sense(&relation.name), phrasebook.end(relation).map(|end| end.has_classes))
    else {
        return Vec::new();
    };
    let (reversed, is_noun) = (relation.reversed, sense.grammar.is_noun());
    vec![
        Precedent::HopInPlace(relation.clone(), is_inner),
        Precedent::Hop(relation.clone()),
        Precedent::Like { reversed, is_noun },
        Precedent::Direction { reversed },
    ]
}

fn lone_hops(form: &Expr, is_inner: bool) -> Vec<LoneHop<'_>> {
    let parts = form.conjuncts();
    let has_class = parts.iter().any(|part| matches!(part, Expr::Class(_)));
    let is_lone = parts.len() == 1 + usize::from(has_class);
    let mut hops = Vec::new();
    for part in parts {
        if let (Expr::Join(relation, _), true) = (part, is_lone) {
            hops.push(LoneHop { relation, is_inner, has_class });
        }
        let is_inner = is_inner || matches!(part, Expr::Join(..));
        hops.extend(part.children().into_iter().flat_map(|child| lone_hops(child, is_inner)));
    }
    hops
}
