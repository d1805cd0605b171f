//! `SELECT`s, with their aggregates and limits, as facts.

use std::collections::BTreeSet;

use spargebra::algebra::{AggregateExpression, AggregateFunction, GraphPattern, OrderExpression};

use super::fact::{Best, Fact, Keyed, Var, take_only_step, take_side};
use super::filter::{cast_of, known, take_optional};
use super::{Reader, Result, Scope, unsupported};
use crate::sparql::Note;
use crate::sparql::select::Select;
use crate::{Aggregation, Expr, Extreme, Key, Path, Ranks};

impl Reader<'_> {
    /// Adds what the `SELECT` says about its columns. Its other variables are its own.
    pub(super) fn subquery(
        &mut self,
        pattern: &GraphPattern,
        is_whole: bool,
        outer: &mut Scope,
        all: &mut Vec<Fact>,
    ) -> Result {
        let select = Select::of(pattern);
        let (mut scope, mut facts) = (Scope::new(), Vec::new());
        let unions = std::mem::take(&mut self.unions);
        self.pattern(select.body, &mut scope, &mut facts)?;
        if select.is_grouped() {
            facts = self.grouped(&select, &mut scope, facts)?;
            select.aliases.iter().try_for_each(|(name, value)| self.bind(name, value, &mut scope, &mut facts))?;
        }
        self.unions = unions;
        let names = select.columns.unwrap_or_default();
        let columns = names.iter().map(|name| known(name, &scope)).collect::<Result<Vec<_>>>()?;
        match columns[..] {
            [column] if select.is_sliced() => facts = vec![self.sliced(&select, is_whole, column, &scope, facts)?],
            [_] if matches!(facts[..], [Fact::Best(..)]) => {}
            [column] => facts = vec![Fact::Member(column, self.set_of(facts, column)?)],
            _ if select.is_sliced() => return unsupported("LIMIT on a subquery of several columns"),
            _ => {}
        }
        for (name, column) in names.iter().zip(columns) {
            let seen_as = self.variable(name.as_str(), outer);
            facts.iter_mut().for_each(|fact| fact.rename(column, seen_as));
        }
        all.append(&mut facts);
        Ok(())
    }

    fn sliced(
        &mut self,
        select: &Select<'_>,
        is_whole: bool,
        column: Var,
        scope: &Scope,
        mut facts: Vec<Fact>,
    ) -> Result<Fact> {
        let (extreme, key) = match select.order.first() {
            Some(OrderExpression::Desc(key)) => (Extreme::Max, key),
            Some(OrderExpression::Asc(key)) => (Extreme::Min, key),
            None => return unsupported("LIMIT or OFFSET without ORDER BY"),
        };
        let key = self.operand(key, scope, &mut facts)?;
        let ranks = match (select.offset.try_into(), select.limit.map(u32::try_from)) {
            (Ok(skip), Some(Ok(take @ 1..))) if take.checked_add(skip).is_some() => Ranks { skip, take },
            _ => return unsupported("OFFSET without LIMIT, or a LIMIT of 0 or past 2^32"),
        };
        if key == column && !is_whole {
            return Ok(Fact::Best(column, Best { extreme, ranks, rivals: facts, key }));
        }
        self.notes.insert(Note::Ties);
        Ok(Fact::Member(column, self.ranked(facts, column, key, extreme, ranks)?))
    }

    /// Replaces the facts about rows with one about the aggregate, which the scope then names.
    fn grouped(&mut self, select: &Select<'_>, scope: &mut Scope, mut facts: Vec<Fact>) -> Result<Vec<Fact>> {
        let (name, aggregate) = match (select.aggregates, &select.having[..]) {
            ([], []) => return Ok(facts),
            ([only], []) => only,
            (_, []) => return unsupported("several aggregates"),
            _ => return unsupported("HAVING"),
        };
        let mut in_scope: BTreeSet<Var> = scope.values().copied().collect();
        let mut group_by = select.group_by;
        // Grouping by a constant makes one group of all rows.
        if let [by] = group_by
            && let Some(&by) = scope.get(by.as_str())
            && facts
                .iter()
                .filter(|fact| fact.mentions(by))
                .all(|fact| matches!(fact, Fact::Member(_, Expr::Literal(_))))
        {
            facts.retain(|fact| !fact.mentions(by));
            in_scope.remove(&by);
            group_by = &[];
        }
        let (function, of, distinct) = match aggregate {
            AggregateExpression::FunctionCall { name, expr, distinct } => {
                let value = cast_of(expr).filter(|_| group_by != select.group_by).unwrap_or(expr);
                (name, self.operand(value, scope, &mut facts)?, *distinct)
            }
            AggregateExpression::CountSolutions { distinct } => {
                let grouping = select.group_by.iter().filter_map(|by| scope.get(by.as_str()));
                match in_scope.difference(&grouping.copied().collect()).collect::<Vec<_>>()[..] {
                    [&only] => (&AggregateFunction::Count, only, *distinct),
                    _ => return unsupported("COUNT(*) over several variables"),
                }
            }
        };
        if *function == AggregateFunction::Count && !distinct && !Select::of(select.body).distinct {
            self.notes.insert(Note::DistinctCount);
        }
        let result = self.variable(name.as_str(), scope);
        let extreme = if *function == AggregateFunction::Max { Extreme::Max } else { Extreme::Min };
        Ok(vec![match (group_by, function) {
            ([], AggregateFunction::Count) => Fact::Member(result, self.set_of(facts, of)?.count()),
            ([], AggregateFunction::Max | AggregateFunction::Min) => {
                Fact::Best(result, Best { extreme, ranks: Ranks::FIRST, rivals: facts, key: of })
            }
            ([], AggregateFunction::Sum) if !distinct => {
                Fact::Member(result, self.total(Aggregation::Sum, of, in_scope, facts)?)
            }
            ([], AggregateFunction::Avg) if !distinct => {
                Fact::Member(result, self.total(Aggregation::Average, of, in_scope, facts)?)
            }
            ([by], AggregateFunction::Count) => {
                Fact::Keyed(known(by, scope)?, result, self.counted(known(by, scope)?, of, facts)?)
            }
            ([by], AggregateFunction::Max | AggregateFunction::Min) => {
                let member = known(by, scope)?;
                let keyed = if member == of {
                    Keyed { set: self.set_of(facts, member)?, key: Key::Itself, extreme: None }
                } else {
                    let (set, path) = self.set_and_path(facts, member, of)?;
                    Keyed { set, key: Key::Value(path), extreme: Some(extreme) }
                };
                Fact::Keyed(member, result, keyed)
            }
            ([_, _, ..], _) => return unsupported("GROUP BY of several variables"),
            _ => return unsupported(format!("{aggregate} in this place")),
        }])
    }

    fn total(&mut self, op: Aggregation, value: Var, mut in_scope: BTreeSet<Var>, facts: Vec<Fact>) -> Result<Expr> {
        in_scope.remove(&value);
        let holder = facts.iter().find_map(|fact| fact.step_from(value)).map(|(_, holder)| holder);
        let (Some(member), ..=1) = (in_scope.first().copied().or(holder), in_scope.len()) else {
            return unsupported("SUM or AVG over rows that other variables may repeat");
        };
        let (set, path) = self.set_and_path(facts, member, value)?;
        Ok(set.aggregate(op, path))
    }

    fn counted(&mut self, member: Var, item: Var, mut facts: Vec<Fact>) -> Result<Keyed> {
        let mut side = take_optional(&mut facts, item).unwrap_or_else(|| take_side(&mut facts.clone(), item, member));
        let path = take_path(&mut side, member, item)?;
        let among = if side.is_empty() { None } else { Some(Box::new(self.set_of(side, item)?.canonical())) };
        Ok(Keyed { set: self.set_of(facts, member)?, key: Key::Count { path, among }, extreme: None })
    }

    fn set_and_path(&mut self, mut facts: Vec<Fact>, member: Var, value: Var) -> Result<(Expr, Path)> {
        let mut side = take_side(&mut facts, value, member);
        let path = take_path(&mut side, member, value)?;
        if !side.is_empty() {
            return unsupported("a condition on the values of an aggregate");
        }
        Ok((self.set_along(facts, member, &path)?, path))
    }
}

fn take_path(facts: &mut Vec<Fact>, mut from: Var, to: Var) -> Result<Path> {
    let mut steps = Vec::new();
    while from != to
        && let Some((step, next)) = take_only_step(facts, from)
    {
        steps.push(step);
        from = next;
    }
    Path::new(steps)
        .filter(|_| from == to)
        .map_or_else(|| unsupported("an aggregate over what no plain path leads to"), Ok)
}
