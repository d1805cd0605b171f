//! Runs a plan: lists its members, or keeps those of a given set.

use pgda_sexpr::LiteralKind;

use super::{Evaluator, Id, Plan, Set, Shape, Source, Step, Test};
use crate::{Direction, Result, Term};

/// Testing a node costs about as much as listing this many.
const TEST_COST: u64 = 8;
/// Up to this many known nodes are each tried as the far end of an edge.
const PROBED_NODES: usize = 4;

impl<S: Source> Evaluator<'_, S> {
    pub(super) fn members(&self, plan: Plan) -> Result<Set> {
        match plan.shape {
            Shape::Known(set) => Ok(set),
            _ => self.list(&plan),
        }
    }

    fn list(&self, plan: &Plan) -> Result<Set> {
        Ok(match &plan.shape {
            Shape::Known(set) => set.clone(),
            Shape::Before(step, far) => match &far.shape {
                Shape::Known(nodes) => self.follow(nodes, step.back())?,
                Shape::Passing(Test::Anything) => self.ends(step.back())?,
                _ if far.cost == Plan::ENDLESS => self.follow(&self.keep(self.ends(*step)?, far)?, step.back())?,
                _ => self.follow(&self.list(far)?, step.back())?,
            },
            Shape::And(both) => self.keep(self.list(&both[0])?, &both[1])?,
            Shape::Or(both) => union(self.list(&both[0])?, self.list(&both[1])?),
            Shape::Except(both) => self.remove(self.list(&both[0])?, &both[1])?,
            Shape::Passing(_) => unreachable!("a test only stands where something else is listed"),
        })
    }

    /// The members of `set` that are in `plan`.
    pub(super) fn keep(&self, mut set: Set, plan: &Plan) -> Result<Set> {
        self.spend(set.len())?;
        match &plan.shape {
            _ if set.is_empty() => (),
            Shape::Known(known) => retain(&mut set, known, true),
            Shape::Passing(test) => set.retain(|&id| self.passes(id, test)),
            Shape::And(both) => set = self.keep(self.keep(set, &both[0])?, &both[1])?,
            Shape::Or(both) => set = union(self.keep(set.clone(), &both[0])?, self.keep(set, &both[1])?),
            Shape::Except(both) => set = self.remove(self.keep(set, &both[0])?, &both[1])?,
            Shape::Before(..) if plan.cost < set.len() as u64 * TEST_COST => retain(&mut set, &self.list(plan)?, true),
            Shape::Before(step, far) => set = self.keep_before(set, *step, far)?,
        }
        Ok(set)
    }

    fn remove(&self, mut set: Set, plan: &Plan) -> Result<Set> {
        let inside = self.keep(set.clone(), plan)?;
        retain(&mut set, &inside, false);
        Ok(set)
    }

    /// The members of `set` from which a step leads into `far`.
    fn keep_before(&self, mut set: Set, step: Step, far: &Plan) -> Result<Set> {
        if let Shape::Known(nodes) = &far.shape
            && nodes.len() <= PROBED_NODES
        {
            set.retain(|&node| nodes.iter().any(|&far| self.source.links(node, step, far)));
            return Ok(set);
        }
        let (mut reached, mut ends) = (Vec::new(), Vec::with_capacity(set.len()));
        for &node in &set {
            self.follow_one(node, step, &mut reached)?;
            ends.push(reached.len());
        }
        let good = self.keep(into_set(reached.clone()), far)?;
        let (mut start, mut ends) = (0, ends.into_iter());
        set.retain(|_| {
            let own = start..ends.next().unwrap_or(start);
            start = own.end;
            reached[own].iter().any(|node| good.binary_search(node).is_ok())
        });
        Ok(set)
    }

    fn passes(&self, id: Id, test: &Test) -> bool {
        match test {
            Test::Anything => true,
            Test::Within(own) => self.magnitude(id).is_some_and(|value| own.contains(&value)),
            Test::Compares(op, bounds) => {
                self.magnitude(id).is_some_and(|value| bounds.iter().any(|bound| op.holds(value.compare(bound))))
            }
            Test::Matches(pattern) if matches!(pattern.kind, LiteralKind::Tagged(_)) => {
                self.source.terms(&[id]).iter().filter_map(Term::as_literal).any(|found| match &found.kind {
                    LiteralKind::Tagged(tag) => pattern.matches(&found.text, Some(tag)),
                    _ => false,
                })
            }
            Test::Matches(pattern) => self.source.with_text(id, |text| pattern.matches(text, None)) == Some(true),
        }
    }

    /// Every node that a step leads to from anywhere.
    fn ends(&self, step: Step) -> Result<Set> {
        let objects = self.source.objects(step.relation);
        self.spend(objects.len())?;
        if step.direction == Direction::Forward { Ok(objects) } else { self.follow(&objects, step) }
    }

    #[inline]
    pub(super) fn follow_one(&self, node: Id, step: Step, out: &mut Vec<Id>) -> Result<()> {
        let before = out.len();
        self.source.follow(node, step, out);
        self.spend(1 + out.len() - before)
    }

    pub(super) fn follow(&self, nodes: &[Id], step: Step) -> Result<Set> {
        let mut reached = Vec::new();
        nodes.iter().try_for_each(|&node| self.follow_one(node, step, &mut reached))?;
        Ok(if nodes.len() > 1 { into_set(reached) } else { reached })
    }
}

pub(super) fn into_set(mut ids: Vec<Id>) -> Set {
    ids.sort_unstable();
    ids.dedup();
    ids
}

fn union(mut a: Set, b: Set) -> Set {
    a.extend(b);
    // The stable sort merges the two runs.
    a.sort();
    a.dedup();
    a
}

/// Keeps the members of `set` that are, or are not, in `other`.
fn retain(set: &mut Set, mut other: &[Id], inside: bool) {
    set.retain(|id| {
        // Doubling strides cost little whether the next member is near or far.
        let mut stride = 1;
        while other.get(stride).is_some_and(|next| next < id) {
            stride *= 2;
        }
        other = &other[other[..stride.min(other.len())].partition_point(|next| next < id)..];
        (other.first() == Some(id)) == inside
    });
}
