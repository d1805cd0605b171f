//! What a query says about its variables.

use std::collections::BTreeSet;

use crate::{Comparison, Expr, Extreme, Key, Name, Ranks, Relation};

pub(super) type Var = usize;

#[derive(Clone, Debug)]
pub(super) enum Fact {
    /// Subject, predicate, object.
    Edge(Var, Name, Var),
    Member(Var, Expr),
    Test(Var, Comparison, Var),
    Same(Var, Var),
    /// At least one of these lists holds.
    Any(Vec<Vec<Fact>>),
    Not(Vec<Fact>),
    Optional(Vec<Fact>),
    /// A grouped subquery: the second variable is the key of the first.
    Keyed(Var, Var, Keyed),
    /// A subquery for the extreme value: the variable is that value.
    Best(Var, Best),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Keyed {
    pub(super) set: Expr,
    pub(super) key: Key,
    /// Which of a member's values is its key, if it may have several.
    pub(super) extreme: Option<Extreme>,
}

#[derive(Clone, Debug)]
pub(super) struct Best {
    pub(super) extreme: Extreme,
    pub(super) ranks: Ranks,
    /// The subquery's own facts, which share no variable with the rest, and the one that it orders by.
    pub(super) rivals: Vec<Fact>,
    pub(super) key: Var,
}

impl Fact {
    /// The variables, with repeats.
    pub(super) fn variables(&self) -> Vec<Var> {
        match self {
            Self::Edge(a, _, b) | Self::Test(a, _, b) | Self::Same(a, b) | Self::Keyed(a, b, _) => vec![*a, *b],
            Self::Member(a, _) | Self::Best(a, _) => vec![*a],
            Self::Any(lists) => lists.iter().flatten().flat_map(Self::variables).collect(),
            Self::Not(facts) | Self::Optional(facts) => facts.iter().flat_map(Self::variables).collect(),
        }
    }

    pub(super) fn mentions(&self, variable: Var) -> bool {
        match self {
            Self::Edge(a, _, b) | Self::Test(a, _, b) | Self::Same(a, b) | Self::Keyed(a, b, _) => {
                [*a, *b].contains(&variable)
            }
            Self::Member(a, _) | Self::Best(a, _) => *a == variable,
            Self::Any(lists) => lists.iter().flatten().any(|fact| fact.mentions(variable)),
            Self::Not(facts) | Self::Optional(facts) => facts.iter().any(|fact| fact.mentions(variable)),
        }
    }

    pub(super) fn rename(&mut self, from: Var, to: Var) {
        let rename = |variable: &mut Var| *variable = if *variable == from { to } else { *variable };
        match self {
            Self::Edge(a, _, b) | Self::Test(a, _, b) | Self::Same(a, b) | Self::Keyed(a, b, _) => {
                [a, b].into_iter().for_each(rename);
            }
            Self::Member(a, _) | Self::Best(a, _) => rename(a),
            Self::Any(lists) => lists.iter_mut().flatten().for_each(|fact| fact.rename(from, to)),
            Self::Not(facts) | Self::Optional(facts) => facts.iter_mut().for_each(|fact| fact.rename(from, to)),
        }
    }

    /// If this is an edge at `from`: the step along it, and where that leads.
    pub(super) fn step_from(&self, from: Var) -> Option<(Relation, Var)> {
        match self {
            Self::Edge(subject, name, object) if *subject == from => Some((Relation::plain(name.clone()), *object)),
            Self::Edge(subject, name, object) if *object == from => Some((Relation::reversed(name.clone()), *subject)),
            _ => None,
        }
    }
}

/// Takes out the facts that `start` is connected to without passing through `barrier`.
pub(super) fn take_side(facts: &mut Vec<Fact>, start: Var, barrier: Var) -> Vec<Fact> {
    let (mut side, mut open, mut seen) = (Vec::new(), vec![start], BTreeSet::from([barrier]));
    while let Some(variable) = open.pop() {
        if seen.insert(variable) {
            for fact in facts.extract_if(.., |fact| fact.mentions(variable)) {
                open.extend(fact.variables());
                side.push(fact);
            }
        }
    }
    side
}

/// Takes out the edge at `from`, if that is the only fact about it.
pub(super) fn take_only_step(facts: &mut Vec<Fact>, from: Var) -> Option<(Relation, Var)> {
    let about: Vec<_> = (0..facts.len()).filter(|&at| facts[at].mentions(from)).collect();
    let [only] = about[..] else { return None };
    let step = facts[only].step_from(from)?;
    facts.remove(only);
    Some(step)
}
