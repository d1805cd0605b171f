//! Facts as a form: the walk from the answer outwards.

use std::collections::{BTreeMap, BTreeSet};

use super::fact::{Fact, Var};
use super::pattern::either;
use super::period::{take_times, whole_year};
use super::{Reader, Result, unsupported, within_limits};
use crate::error::shallower;
use crate::sparql::Note;
use crate::{Comparison, Expr, MAX_DEPTH, MAX_OPERATORS, Name, Relation, SparqlError};

/// Spreading the rest of a query over its `UNION`s can double the work for each.
const MAX_STEPS: usize = 20_000;

/// What the facts say about one variable.
#[derive(Default)]
struct Description {
    sets: Vec<Expr>,
    removed: Vec<Expr>,
    /// Tests on the variable's own value. One of each inner list must pass.
    tests: Vec<Vec<(Comparison, Expr)>>,
}

/// The facts not yet used, and the variables that the walk has reached.
struct Walk {
    facts: Vec<Fact>,
    reached: BTreeSet<Var>,
    /// The variables that more than one fact mentions, and the root.
    shared: BTreeSet<Var>,
}

impl Walk {
    fn new(facts: Vec<Fact>, root: Var) -> Self {
        let mut mentions = BTreeMap::from([(root, 1)]);
        for variable in facts.iter().flat_map(|fact| BTreeSet::from_iter(fact.variables())) {
            *mentions.entry(variable).or_default() += 1;
        }
        let shared = mentions.into_iter().filter(|&(_, count)| count > 1).map(|(variable, _)| variable).collect();
        Self { facts, reached: BTreeSet::from([root]), shared }
    }

    /// Whether a fact made of others links two variables of the rest.
    fn is_bridge(&self, fact: &Fact) -> bool {
        BTreeSet::from_iter(fact.variables()).intersection(&self.shared).count() > 1
    }
}

impl Reader<'_> {
    /// The values that the facts allow `root`.
    pub(super) fn set_of(&mut self, facts: Vec<Fact>, root: Var) -> Result<Expr> {
        let description = self.describe(facts, root)?;
        self.close(description, None)
    }

    fn describe(&mut self, facts: Vec<Fact>, root: Var) -> Result<Description> {
        self.descend(|reader| reader.describe_all(facts, root))
    }

    fn describe_all(&mut self, mut facts: Vec<Fact>, root: Var) -> Result<Description> {
        let just = |set| Description { sets: vec![set], ..Description::default() };
        let best = facts.extract_if(.., |fact| matches!(fact, Fact::Best(..))).next();
        if let Some(Fact::Best(value, best)) = best {
            return self.with_best(facts, root, value, best).map(just);
        }
        self.drop_inner_classes(&mut facts, Some(root));
        let mut walk = Walk::new(facts, root);
        let bridge = walk.facts.iter().position(|fact| matches!(fact, Fact::Any(_)) && walk.is_bridge(fact));
        if let Some(Fact::Any(branches)) = bridge.map(|at| walk.facts.remove(at)) {
            let spread = branches.into_iter().map(|branch| self.set_of([branch, walk.facts.clone()].concat(), root));
            return either(spread.collect::<Result<_>>()?).map(just);
        }
        let description = self.visit(&mut walk, root)?;
        if !walk.facts.is_empty() {
            return unsupported("a pattern that is not connected to the answer");
        }
        Ok(description)
    }

    fn visit(&mut self, walk: &mut Walk, variable: Var) -> Result<Description> {
        let mut description = Description::default();
        let about: Vec<_> = walk.facts.extract_if(.., |fact| fact.mentions(variable)).collect();
        for link in about.iter().filter(|fact| matches!(fact, Fact::Edge(..) | Fact::Test(..) | Fact::Same(..))) {
            if !link.variables().into_iter().any(|end| walk.reached.insert(end)) {
                return unsupported("a cycle among the variables");
            }
        }
        for fact in about {
            self.descend(|reader| reader.add(fact, walk, variable, &mut description))?;
        }
        Ok(description)
    }

    fn add(&mut self, fact: Fact, walk: &mut Walk, variable: Var, description: &mut Description) -> Result {
        match fact {
            _ if let Some((relation, other)) = fact.step_from(variable) => {
                let other = self.visit(walk, other)?;
                description.sets.push(self.hop(relation, other)?);
            }
            Fact::Member(_, set) => description.sets.push(set),
            Fact::Same(a, b) => {
                let other = self.visit(walk, if a == variable { b } else { a })?;
                description.sets.extend(other.sets);
                description.removed.extend(other.removed);
                description.tests.extend(other.tests);
            }
            Fact::Test(a, op, b) => {
                let (op, other) = if a == variable { (op, b) } else { (op.mirrored(), a) };
                let bound = self.visit(walk, other)?;
                description.tests.push(vec![(op, as_bound(self.close(bound, None)?)?)]);
            }
            Fact::Not(_) if walk.is_bridge(&fact) => return unsupported("a negation that links two variables"),
            Fact::Optional(_) if walk.is_bridge(&fact) => return unsupported("an OPTIONAL whose variables are used"),
            Fact::Optional(_) => {}
            Fact::Not(facts) => description.removed.push(self.set_of(facts, variable)?),
            Fact::Any(branches) => self.add_any(branches, variable, description)?,
            _ => return unsupported("an aggregate by group that no LIMIT chooses among"),
        }
        Ok(())
    }

    fn add_any(&mut self, branches: Vec<Vec<Fact>>, variable: Var, description: &mut Description) -> Result {
        let (mut sets, mut lacked, mut tests) = (Vec::new(), Vec::new(), Vec::new());
        for branch in branches {
            let mut branch = self.describe(branch, variable)?;
            match (branch.sets.len(), branch.removed.len(), branch.tests.len()) {
                (0, 0, 1) => tests.append(&mut branch.tests[0]),
                (0, 1.., 0) => lacked.push(either(branch.removed)?),
                _ => sets.push(self.close(branch, None)?),
            }
        }
        match (both(lacked)?, sets.is_empty(), tests.is_empty()) {
            (None, true, false) => description.tests.push(tests),
            (_, _, false) => return unsupported("a choice between a comparison and a pattern"),
            (None, ..) => description.sets.push(either(sets)?),
            // "Not A, or B" removes what is in A and not in B.
            (Some(lacked), true, _) => description.removed.push(lacked),
            (Some(lacked), false, _) => description.removed.push(lacked.except(either(sets)?)),
        }
        Ok(())
    }

    /// The nodes that the relation links to something with this description.
    fn hop(&mut self, relation: Relation, mut other: Description) -> Result<Expr> {
        if other.sets.is_empty() && other.removed.is_empty() && other.tests.len() <= 1 {
            let Some(tests) = other.tests.pop() else { return Ok(Expr::Has(relation)) };
            return either(tests.into_iter().map(|(op, bound)| Expr::compare(op, relation.clone(), bound)).collect());
        }
        let set = self.close(other, Some(Expr::Has(relation.clone().inverse())))?;
        Ok(self.classes(&relation, &set).unwrap_or_else(|| Expr::join(relation, set)))
    }

    /// The classes that a hop along the type relation means. A listed hierarchy must agree.
    fn classes(&self, relation: &Relation, set: &Expr) -> Option<Expr> {
        if !self.is_type(&relation.name) || relation.reversed {
            return None;
        }
        let names = set
            .disjuncts()
            .into_iter()
            .map(|one| if let Expr::Entity(name) = one { Some(name.as_str()) } else { None });
        let listed: BTreeSet<_> = names.collect::<Option<_>>()?;
        let family = |class| self.converter.family(class).unwrap_or_else(|| BTreeSet::from([class]));
        let class = |iri: &&str| Expr::Class(Name::iri(*iri));
        if let Some(top) = listed.iter().find(|top| family(top) == listed) {
            return Some(class(top));
        }
        let is_closed = listed.iter().all(|one| family(one).is_subset(&listed));
        either(listed.iter().map(class).collect()).ok().filter(|_| is_closed)
    }

    fn is_type(&self, relation: &Name) -> bool {
        relation.as_str() == self.converter.vocabulary.type_relation
    }

    /// The description as one set, within `universe` if it has no set of its own.
    fn close(&self, description: Description, universe: Option<Expr>) -> Result<Expr> {
        let Description { mut sets, mut removed, tests } = description;
        if !tests.is_empty() {
            let literals = tests.iter().map(|choice| match &choice[..] {
                [(op, Expr::Literal(bound))] => Some((*op, bound)),
                _ => None,
            });
            match literals.collect::<Option<Vec<_>>>().and_then(|tests| whole_year(&tests)) {
                Some(year) => sets.push(year.into()),
                None if tests.len() > 1 => return unsupported("two comparisons on one value"),
                None => return unsupported("a comparison on a value that is the answer or is also joined"),
            }
        }
        let Some(set) = both(sets)?.or(universe) else { return unsupported("a variable that no pattern binds") };
        let times = take_times(&mut removed, &self.converter.vocabulary);
        let set = times.into_iter().take(MAX_OPERATORS).fold(set, |set, (relation, time)| set.during(relation, time));
        within_limits(if removed.is_empty() { set } else { set.except(either(removed)?) })
    }

    /// In GrailQA's layout, drops the class of each node that has two other facts and is not `keep`.
    pub(super) fn drop_inner_classes(&mut self, facts: &mut Vec<Fact>, keep: Option<Var>) {
        while self.grailqa
            && let Some(class) = facts.iter().find_map(|fact| match fact {
                Fact::Edge(node, is_a, class) if self.is_type(is_a) && Some(*node) != keep => {
                    let others = facts.iter().filter(|fact| fact.mentions(*node)).count() - 1;
                    let is_named = facts.iter().filter(|fact| fact.mentions(*class)).count() == 2
                        && facts.iter().any(|fact| matches!(fact, Fact::Member(own, Expr::Entity(_)) if own == class));
                    (is_named && (others >= 2 || keep.is_none())).then_some(*class)
                }
                _ => None,
            })
        {
            facts.retain(|fact| !fact.mentions(class));
            self.notes.extend(keep.map(|_| Note::InnerClass));
        }
    }

    /// Runs one step of the walk, within the limits on depth and work.
    fn descend<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.steps += 1;
        if self.depth > 2 * MAX_DEPTH || self.steps > MAX_STEPS {
            return Err(SparqlError::TooLarge(shallower()));
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }
}

/// The intersection of some sets, if there are any.
fn both(sets: Vec<Expr>) -> Result<Option<Expr>> {
    sets.into_iter().take(MAX_OPERATORS).reduce(|all, set| set.and(all)).map(within_limits).transpose()
}

fn as_bound(bound: Expr) -> Result<Expr> {
    match &bound {
        Expr::Literal(literal) if literal.magnitude().is_none() => {
            unsupported(format!("a comparison with the text {literal}"))
        }
        _ => Ok(bound),
    }
}
