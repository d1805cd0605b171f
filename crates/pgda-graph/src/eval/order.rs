//! Superlatives, sums and averages: the operators that read a value for every member.

use pgda_sexpr::{Aggregation, Extreme, Key, Magnitude, Path, Ranks};

use super::sets::into_set;
use super::{Evaluator, Id, Set, Source};
use crate::Result;

impl<S: Source> Evaluator<'_, S> {
    pub(super) fn superlative(&self, set: Set, extreme: Extreme, key: &Key, ranks: Ranks) -> Result<Set> {
        let best_first = |a: &Magnitude, b: &Magnitude| if extreme == Extreme::Max { b.cmp(a) } else { a.cmp(b) };
        let mut keyed: Vec<(Id, Magnitude)> = Vec::new();
        match key {
            Key::Itself => keyed.extend(set.iter().filter_map(|&id| Some((id, self.magnitude(id)?)))),
            Key::Value(path) => self.visit_ends(&set, path, |member, ends| {
                let best = ends.iter().filter_map(|&id| self.magnitude(id)).min_by(best_first);
                keyed.extend(best.map(|best| (member, best)));
                Ok(())
            })?,
            Key::Count { path, among } => {
                let among = among.as_ref().map(|form| self.filter_of(form)).transpose()?;
                self.visit_ends(&set, path, |member, ends| {
                    let count = match &among {
                        Some(among) => self.keep(ends.to_vec(), among)?.len(),
                        None => ends.len(),
                    };
                    keyed.extend(Magnitude::number(count as f64).map(|count| (member, count)));
                    Ok(())
                })?;
            }
        }
        let (first, last) = ranks.places();
        if first as usize > keyed.len() {
            return Ok(Set::new());
        }
        let mut keys: Vec<_> = keyed.iter().map(|&(_, key)| key).collect();
        let [first, last] = [first, last].map(|place| {
            let index = (place as usize).clamp(1, keys.len()) - 1;
            *keys.select_nth_unstable_by(index, best_first).1
        });
        keyed.retain(|(_, key)| best_first(&first, key).is_le() && best_first(key, &last).is_le());
        Ok(keyed.into_iter().map(|(member, _)| member).collect())
    }

    pub(super) fn aggregate(&self, op: Aggregation, set: &[Id], path: &Path) -> Result<Option<f64>> {
        let (mut sum, mut count) = (0.0, 0u64);
        self.visit_ends(set, path, |_, ends| {
            for value in ends.iter().filter_map(|&id| self.magnitude(id)) {
                (sum, count) = (sum + value.scalar(), count + 1);
            }
            Ok(())
        })?;
        Ok((count > 0).then(|| if op == Aggregation::Sum { sum } else { sum / count as f64 }))
    }

    /// Visits each member with the distinct nodes at the end of its path.
    fn visit_ends(&self, set: &[Id], path: &Path, mut visit: impl FnMut(Id, &[Id]) -> Result<()>) -> Result<()> {
        let Some(steps) = path.steps().iter().map(|relation| self.step(relation)).collect::<Option<Vec<_>>>() else {
            return set.iter().try_for_each(|&member| visit(member, &[]));
        };
        let (mut here, mut next) = (Vec::new(), Vec::new());
        for &member in set {
            here.clear();
            here.push(member);
            for &step in &steps {
                next.clear();
                here.iter().try_for_each(|&node| self.follow_one(node, step, &mut next))?;
                (here, next) = (if here.len() > 1 { into_set(next) } else { next }, here);
            }
            visit(member, &here)?;
        }
        Ok(())
    }
}
