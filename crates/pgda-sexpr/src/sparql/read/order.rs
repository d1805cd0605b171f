//! Superlatives: where in the tree an order applies.

use super::fact::{Best, Fact, Var, take_only_step, take_side};
use super::{Reader, Result, unsupported};
use crate::sparql::Note;
use crate::{Expr, Extreme, Key, Path, Ranks};

impl Reader<'_> {
    /// The values of `target` in the rows that have these places when ordered by `key`.
    pub(super) fn ranked(
        &mut self,
        mut facts: Vec<Fact>,
        target: Var,
        key: Var,
        extreme: Extreme,
        ranks: Ranks,
    ) -> Result<Expr> {
        self.drop_inner_classes(&mut facts, Some(target));
        let (node, key) = self.take_key(&mut facts, target, key, extreme)?;
        let members = |reader: &mut Self, facts| match &key {
            Key::Value(path) => reader.set_along(facts, node, path),
            _ => reader.set_of(facts, node),
        };
        if node == target {
            return Ok(members(self, facts)?.ranked(extreme, key, ranks));
        }
        let mut onward = take_side(&mut facts, target, node);
        if !onward.iter().any(|fact| fact.mentions(node)) {
            return unsupported("ORDER BY a value that is not connected to the answer");
        }
        // That the node leads to an answer at all is left unsaid, as in the published forms.
        let is_bare = !facts.is_empty() && onward.iter().all(|fact| matches!(fact, Fact::Edge(..)));
        if is_bare || ranks != Ranks::FIRST {
            self.notes.insert(Note::SharedNode);
        }
        if !is_bare {
            facts.extend(onward.iter().cloned());
        }
        onward.push(Fact::Member(node, members(self, facts)?.ranked(extreme, key.clone(), ranks)));
        self.set_of(onward, target)
    }

    /// Takes out the facts that lead to the key, and returns the node that they start from.
    fn take_key(&mut self, facts: &mut Vec<Fact>, target: Var, key: Var, extreme: Extreme) -> Result<(Var, Key)> {
        for fact in facts.iter_mut() {
            if let Fact::Keyed(member, own, keyed) = fact.clone()
                && own == key
            {
                if keyed.extreme.is_some_and(|own| own != extreme) {
                    return unsupported("an order by each member's worst value");
                }
                *fact = Fact::Member(member, keyed.set);
                return Ok((member, keyed.key));
            }
        }
        let (mut node, mut steps) = (key, Vec::new());
        while node != target
            && let Some((step, next)) = take_only_step(facts, node)
        {
            steps.insert(0, step.inverse());
            node = next;
        }
        if let Some(path) = Path::new(steps) {
            return Ok((node, Key::Value(path)));
        }
        // "The first after ...": the key is also tested. The test stays, as a condition on its holder.
        let mut untested = facts.iter().filter(|fact| !matches!(fact, Fact::Test(..))).cloned().collect();
        Ok(match take_only_step(&mut untested, key).filter(|_| key != target) {
            Some((step, holder)) => {
                self.notes.insert(Note::SharedNode);
                (holder, Key::Value(step.inverse().into()))
            }
            None => (key, Key::Itself),
        })
    }

    /// Reads a subquery for the extreme value, beside the facts that it was taken from.
    pub(super) fn with_best(&mut self, mut facts: Vec<Fact>, target: Var, value: Var, best: Best) -> Result<Expr> {
        let mut own = facts.clone();
        let equated = own.iter().enumerate().find_map(|(at, fact)| match *fact {
            Fact::Same(a, b) if a == value => Some((at, b)),
            Fact::Same(a, b) if b == value => Some((at, a)),
            _ => None,
        });
        let key = equated.map_or(value, |(at, key)| {
            own.remove(at);
            key
        });
        if self.are_rivals(&own, key, &best) {
            return self.ranked(own, target, key, best.extreme, best.ranks);
        }
        if best.ranks != Ranks::FIRST {
            self.notes.insert(Note::Ties);
        }
        let values = self.set_of(best.rivals, best.key)?;
        facts.push(Fact::Member(value, values.ranked(best.extreme, Key::Itself, best.ranks)));
        self.set_of(facts, target)
    }

    /// Whether the subquery orders the same rows as these facts give.
    fn are_rivals(&mut self, facts: &[Fact], key: Var, best: &Best) -> bool {
        if let ([Fact::Keyed(_, own_key, own)], [Fact::Keyed(_, rival_key, rival)]) = (facts, &best.rivals[..]) {
            let same_members = own.set.canonical() == rival.set.canonical();
            return (*own_key, *rival_key) == (key, best.key)
                && same_members
                && (&own.key, own.extreme) == (&rival.key, rival.extreme);
        }
        let mut keys = |facts: &[Fact], key| {
            let mut facts = facts.to_vec();
            self.drop_inner_classes(&mut facts, None);
            self.set_of(facts, key).ok().map(|keys| keys.canonical())
        };
        best.ranks == Ranks::FIRST && keys(facts, key).is_some_and(|own| Some(own) == keys(&best.rivals, best.key))
    }

    /// The members for a path to start from. With nothing said of them, those that have its first step.
    pub(super) fn set_along(&mut self, facts: Vec<Fact>, member: Var, path: &Path) -> Result<Expr> {
        if facts.is_empty() { Ok(Expr::Has(path.steps()[0].clone())) } else { self.set_of(facts, member) }
    }
}
