//! From a form to a plan. Operators that need a whole set at once are worked out on the spot.

use pgda_sexpr::{Comparison, Expr, Literal, LiteralKind, Magnitude, Name, Relation, Time};

use super::{Evaluator, Id, Plan, Set, Shape, Source, Step, Test};
use crate::{Direction, Result, Term};

/// Up to this many known nodes have their edges counted exactly.
const COUNTED_NODES: usize = 16;

/// What a literal means where it stands.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Term,
    Pattern,
    /// A pattern that only the graph's own literals will meet.
    Joined,
}

impl Plan {
    fn known(set: Set) -> Self {
        Self { cost: set.len() as u64, shape: Shape::Known(set) }
    }

    fn passing(test: Test) -> Self {
        Self { shape: Shape::Passing(test), cost: Self::ENDLESS }
    }

    fn and(self, other: Self) -> Self {
        let both = if self.cost <= other.cost { [self, other] } else { [other, self] };
        Self { cost: both[0].cost, shape: Shape::And(Box::new(both)) }
    }

    fn or(self, other: Self) -> Self {
        Self { cost: self.cost.saturating_add(other.cost), shape: Shape::Or(Box::new([self, other])) }
    }

    fn except(self, other: Self) -> Self {
        Self { cost: self.cost, shape: Shape::Except(Box::new([self, other])) }
    }
}

impl<S: Source> Evaluator<'_, S> {
    pub(super) fn set_of(&self, form: &Expr) -> Result<Set> {
        self.members(self.plan(form, Place::Term)?)
    }

    pub(super) fn filter_of(&self, form: &Expr) -> Result<Plan> {
        self.plan(form, Place::Term)
    }

    fn plan(&self, form: &Expr, place: Place) -> Result<Plan> {
        let one = |term: Term| Plan::known(vec![self.source.id(&term)]);
        Ok(match form {
            Expr::Entity(name) => Plan::known(vec![self.source.iri_id(name.as_str())]),
            Expr::Class(name) => self.instances(name)?,
            Expr::Literal(literal) => self.literal(literal, place),
            Expr::Join(relation, set) => self.before(self.step(relation), self.plan(set, Place::Joined)?),
            Expr::Has(relation) => self.before(self.step(relation), Plan::passing(Test::Anything)),
            Expr::And(a, b) => self.both(a, b)?,
            Expr::Or(a, b) => self.plan(a, place)?.or(self.plan(b, place)?),
            Expr::Except(a, b) => self.plan(a, Place::Term)?.except(self.plan(b, Place::Pattern)?),
            Expr::Compare { op, path, bound } => {
                let values = Plan::passing(Test::Compares(*op, self.loosest_bounds(*op, bound)?));
                path.steps().iter().rfold(values, |plan, relation| self.before(self.step(relation), plan))
            }
            Expr::During { set, relation, time } => self.during(self.plan(set, Place::Term)?, relation, time),
            Expr::Superlative { extreme, set, key, ranks } => {
                Plan::known(self.superlative(self.set_of(set)?, *extreme, key, *ranks)?)
            }
            Expr::Count(set) => one(Term::number(self.set_of(set)?.len() as f64)),
            Expr::Aggregate { op, set, path } => match self.aggregate(*op, &self.set_of(set)?, path)? {
                Some(value) => one(Term::number(value)),
                None => Plan::known(Set::new()),
            },
            Expr::Ask(set) => one(Term::boolean(!self.set_of(set)?.is_empty())),
        })
    }

    /// An intersection. Literals are patterns on one side; if both have some, the first side's are terms.
    fn both(&self, a: &Expr, b: &Expr) -> Result<Plan> {
        let has_literal = |form: &Expr| form.disjuncts().iter().any(|part| matches!(part, Expr::Literal(_)));
        let first =
            if matches!(a, Expr::Literal(_) | Expr::Or(..)) && !has_literal(b) { Place::Pattern } else { Place::Term };
        let second = if matches!((a, b), (Expr::Literal(_), Expr::Literal(_))) { Place::Term } else { Place::Pattern };
        Ok(self.plan(a, first)?.and(self.plan(b, second)?))
    }

    fn literal(&self, literal: &Literal, place: Place) -> Plan {
        if place == Place::Term {
            let language = if let LiteralKind::Tagged(tag) = &literal.kind { Some(&**tag) } else { None };
            return Plan::known(vec![self.source.id(&Term::literal(&literal.text, language, &literal.datatype()))]);
        }
        if let Some(magnitude) = literal.matched_magnitude() {
            return Plan::passing(Test::Within(magnitude));
        }
        let pattern = Plan::passing(Test::Matches(literal.clone()));
        match (place == Place::Joined).then(|| self.source.literals_spelled(&literal.text)).flatten() {
            Some(spelled) => Plan::known(spelled).and(pattern),
            None => pattern,
        }
    }

    /// The step from a member towards its value, unless the graph lacks the relation.
    pub(super) fn step(&self, relation: &Relation) -> Option<Step> {
        Some(Step { relation: self.source.relation(relation.name.as_str())?, direction: Direction::of_step(relation) })
    }

    fn forward(&self, relation: &str) -> Option<Step> {
        Some(Step { relation: self.source.relation(relation)?, direction: Direction::Forward })
    }

    /// The nodes from which a step leads into a plan.
    fn before(&self, step: Option<Step>, far: Plan) -> Plan {
        let Some(step) = step else { return Plan::known(Set::new()) };
        let cost = match &far.shape {
            Shape::Known(nodes) if nodes.len() <= COUNTED_NODES => {
                nodes.iter().map(|&node| self.source.fan_out(node, step.back())).sum()
            }
            _ => {
                let (triples, typical) = self.source.size(step.back());
                far.cost.saturating_mul(typical + 1).min(triples * 2)
            }
        };
        Plan { shape: Shape::Before(step, Box::new(far)), cost }
    }

    fn instances(&self, class: &Name) -> Result<Plan> {
        let vocabulary = &self.conventions.vocabulary;
        let mut classes: Vec<Id> = vec![self.source.iri_id(class.as_str())];
        if let Some(to_superclass) = vocabulary.subclass_relation.as_ref().and_then(|iri| self.forward(iri)) {
            let mut newest = classes.clone();
            while !newest.is_empty() {
                newest = self.follow(&newest, to_superclass.back())?;
                newest.retain(|class| classes.binary_search(class).is_err());
                self.spend(classes.len())?;
                classes.extend(&newest);
                classes.sort();
            }
        }
        Ok(self.before(self.forward(&vocabulary.type_relation), Plan::known(classes)))
    }

    /// Of each precision, the bound that is easiest to pass: a value that passes any, passes one of those.
    fn loosest_bounds(&self, op: Comparison, bound: &Expr) -> Result<Vec<Magnitude>> {
        if let Expr::Literal(literal) = bound {
            return Ok(literal.magnitude().into_iter().collect());
        }
        let mut bounds: Vec<_> = self.set_of(bound)?.into_iter().filter_map(|id| self.magnitude(id)).collect();
        bounds.sort_unstable_by_key(|bound| (bound.precision(), *bound));
        if matches!(op, Comparison::Less | Comparison::LessOrEqual) {
            bounds.reverse();
        }
        bounds.dedup_by_key(|bound| bound.precision());
        Ok(bounds)
    }

    /// Drops the members that start after the time, and those that end before it.
    fn during(&self, set: Plan, relation: &Name, time: &Time) -> Plan {
        let vocabulary = &self.conventions.vocabulary;
        let (start, end) = vocabulary.period(relation.as_str());
        let limits = [(start, Comparison::LessOrEqual), (end, Comparison::GreaterOrEqual)];
        limits.into_iter().fold(set, |set, (relation, op)| {
            let Some(step) = self.forward(&relation) else { return set };
            let having = |test| self.before(Some(step), Plan::passing(test));
            let bounds = vocabulary.date_of(time).magnitude().into_iter().collect();
            set.except(having(Test::Anything).except(having(Test::Compares(op, bounds))))
        })
    }
}
