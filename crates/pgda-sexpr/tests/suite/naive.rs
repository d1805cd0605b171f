//! The meaning of a form, written as directly as the documentation states it.

use std::collections::{BTreeSet, HashSet};

use oxrdf::{Term, Triple};
use pgda_sexpr::{Aggregation, Comparison, Expr, Extreme, Key, Magnitude, Name, Relation, Vocabulary};

use crate::generate::node;

type Set = HashSet<Term>;

pub struct Naive<'a> {
    pub triples: &'a [Triple],
    pub vocabulary: Vocabulary,
}

fn magnitude(term: &Term) -> Option<Magnitude> {
    if let Term::Literal(literal) = term { Magnitude::of(literal.value()) } else { None }
}

fn number(number: f64) -> Term {
    oxrdf::Literal::from(number).into()
}

/// Answers as text, with numbers rounded, since an engine may add in another order or precision.
pub fn printed(terms: impl IntoIterator<Item = Term>) -> BTreeSet<String> {
    let print = |term: Term| match (magnitude(&term), term) {
        (Some(value), _) if value.precision() == 0 => format!("{:.3}", value.scalar() + 1e-5),
        (Some(value), _) => value.to_string(),
        (_, Term::Literal(literal)) => literal.value().into(),
        (_, node) => node.to_string(),
    };
    terms.into_iter().map(print).collect()
}

impl Naive<'_> {
    pub fn answers(&self, form: &Expr) -> Set {
        let nodes_where = |test: &dyn Fn(&Term) -> bool| self.terms().filter(test).collect();
        let members_where = |set, test: &dyn Fn(&Term) -> bool| self.answers(set).into_iter().filter(test).collect();
        match form {
            Expr::Entity(name) => Set::from([node(name.as_str()).into()]),
            Expr::Literal(literal) => Set::from([oxrdf::Literal::from(literal.text.as_str()).into()]),
            Expr::Class(name) => nodes_where(&|x| self.classes(x).contains(&node(name.as_str()).into())),
            Expr::Has(relation) => nodes_where(&|x| !self.step(x, relation).is_empty()),
            Expr::Join(relation, set) => {
                let fits = self.pattern(set);
                nodes_where(&|x| self.step(x, relation).iter().any(&fits))
            }
            Expr::And(a, b) if a.disjuncts().iter().any(|one| matches!(one, Expr::Literal(_))) => {
                members_where(b, &self.pattern(a))
            }
            Expr::And(a, b) => members_where(a, &self.pattern(b)),
            Expr::Or(a, b) => &self.answers(a) | &self.answers(b),
            Expr::Except(a, b) => &self.answers(a) - &members_where(a, &self.pattern(b)),
            Expr::Compare { op, path, bound } => {
                let bounds: Vec<_> = self.answers(bound).iter().filter_map(magnitude).collect();
                nodes_where(&|x| bounds.iter().any(|bound| passes(&self.follow(x, path.steps()), *op, bound)))
            }
            Expr::During { set, relation, time } => {
                let (start, end) = self.vocabulary.period(relation.as_str());
                let date = self.vocabulary.date_of(time).magnitude().unwrap();
                let side = |x: &Term, name: &str, op| {
                    let dates = self.step(x, &Relation::plain(name));
                    dates.is_empty() || passes(&dates, op, &date)
                };
                members_where(set, &|x| {
                    side(x, &start, Comparison::LessOrEqual) && side(x, &end, Comparison::GreaterOrEqual)
                })
            }
            Expr::Superlative { extreme, set, key, ranks } => {
                let mut keys: Vec<_> = self.answers(set).iter().filter_map(|x| self.key(x, key, *extreme)).collect();
                keys.sort_by(|a, b| if *extreme == Extreme::Max { b.cmp(a) } else { a.cmp(b) });
                let kept: Vec<_> = keys.into_iter().skip(ranks.skip as usize).take(ranks.take as usize).collect();
                members_where(set, &|x| self.key(x, key, *extreme).is_some_and(|own| kept.contains(&own)))
            }
            Expr::Count(set) => Set::from([number(self.answers(set).len() as f64)]),
            Expr::Aggregate { op, set, path } => {
                let values = self.answers(set).into_iter().flat_map(|x| self.follow(&x, path.steps()));
                let values: Vec<_> = values.filter_map(|value| Some(magnitude(&value)?.scalar())).collect();
                let divisor = if *op == Aggregation::Sum { 1 } else { values.len() };
                values.into_iter().reduce(|a, b| a + b).map(|sum| number(sum / divisor as f64)).into_iter().collect()
            }
            Expr::Ask(set) => Set::from([oxrdf::Literal::from(!self.answers(set).is_empty()).into()]),
        }
    }

    fn pattern(&self, form: &Expr) -> impl Fn(&Term) -> bool + use<> {
        let (mut literals, mut members) = (Vec::new(), Set::new());
        for operand in form.disjuncts() {
            match operand {
                Expr::Literal(literal) => literals.push(literal.clone()),
                set => members.extend(self.answers(set)),
            }
        }
        move |term| match term {
            Term::Literal(value) if literals.iter().any(|own| own.matches(value.value(), value.language())) => true,
            _ => members.contains(term),
        }
    }

    fn key(&self, x: &Term, key: &Key, extreme: Extreme) -> Option<Magnitude> {
        let values = match key {
            Key::Itself => Set::from([x.clone()]),
            Key::Value(path) => self.follow(x, path.steps()),
            Key::Count { path, among } => {
                let reached = self.follow(x, path.steps());
                let counted = among.as_ref().map_or(reached.len(), |among| (&reached & &self.answers(among)).len());
                return Magnitude::number(counted as f64);
            }
        };
        let values = values.iter().filter_map(magnitude);
        if extreme == Extreme::Max { values.max() } else { values.min() }
    }

    fn classes(&self, x: &Term) -> Set {
        let above = Relation::plain(Name::iri(self.vocabulary.subclass_relation.clone().unwrap()));
        let mut classes = self.step(x, &Relation::plain(Name::iri(&self.vocabulary.type_relation)));
        loop {
            let wider = classes.iter().fold(classes.clone(), |all, class| &all | &self.step(class, &above));
            if wider == classes {
                return classes;
            }
            classes = wider;
        }
    }

    fn follow(&self, x: &Term, steps: &[Relation]) -> Set {
        steps
            .iter()
            .fold(Set::from([x.clone()]), |nodes, step| nodes.iter().flat_map(|node| self.step(node, step)).collect())
    }

    fn step(&self, x: &Term, relation: &Relation) -> Set {
        let iri =
            if let Name::Iri(iri) = &relation.name { iri.clone() } else { node(relation.name.as_str()).into_string() };
        let pairs = self.triples.iter().filter(|triple| triple.predicate.as_str() == iri).map(|triple| {
            let ends = (Term::from(triple.subject.clone()), triple.object.clone());
            if relation.reversed { (ends.1, ends.0) } else { ends }
        });
        pairs.filter(|(from, _)| from == x).map(|(_, to)| to).collect()
    }

    fn terms(&self) -> impl Iterator<Item = Term> {
        let terms = self.triples.iter().flat_map(|triple| [triple.subject.clone().into(), triple.object.clone()]);
        terms.collect::<Set>().into_iter()
    }
}

fn passes(values: &Set, op: Comparison, bound: &Magnitude) -> bool {
    values.iter().filter_map(magnitude).any(|value| op.holds(value.compare(bound)))
}
