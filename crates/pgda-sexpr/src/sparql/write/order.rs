//! Superlatives and aggregates, which are subqueries.

use spargebra::algebra::{AggregateExpression, AggregateFunction, Expression, GraphPattern, OrderExpression};
use spargebra::term::{Literal, Variable};

use super::{Result, Values, Writer};
use crate::sparql::algebra::{Group, aggregate, binary, cast, extend, project, select_distinct};
use crate::sparql::idiom;
use crate::{Aggregation, Expr, Extreme, Key, Path, Ranks};

impl Writer<'_> {
    /// Finds the keys at the wanted places, then every member that has one of them.
    pub(super) fn superlative(
        &mut self,
        extreme: Extreme,
        set: &Expr,
        key: &Key,
        ranks: Ranks,
        x: &Variable,
    ) -> Result<Group> {
        let rival = self.fresh("x");
        let (rivals, best) = self.keyed(extreme, set, key, ranks, &rival)?;
        let direction = if extreme == Extreme::Max { OrderExpression::Desc } else { OrderExpression::Asc };
        let ordered = GraphPattern::OrderBy {
            inner: Box::new(rivals.finish()),
            expression: vec![direction(best.clone().into())],
        };
        let (mut members, own) = self.keyed(extreme, set, key, ranks, x)?;
        let inner = Box::new(project(ordered, &[&best]));
        members.join(GraphPattern::Slice { inner, start: ranks.skip as usize, length: Some(ranks.take as usize) });
        members.filter(binary(own.into(), Expression::Equal, best.into()));
        Ok(members)
    }

    /// Binds `x` to each member, and the returned variable to its key.
    fn keyed(
        &mut self,
        extreme: Extreme,
        set: &Expr,
        key: &Key,
        ranks: Ranks,
        x: &Variable,
    ) -> Result<(Group, Variable)> {
        let mut group = self.group(set, x)?;
        let per_member = if let Key::Count { path, among } = key {
            let mut counted = Group::default();
            let item = self.follow(path.steps(), x, &mut counted)?.variable;
            if let Some(among) = among {
                self.members(among, &item, &mut counted)?;
            }
            group.optional(counted);
            aggregate(AggregateFunction::Count, item, true)
        } else {
            let values = match key {
                Key::Value(path) => self.follow(path.steps(), x, &mut group)?,
                _ => Values { variable: x.clone(), numeric: self.gives_numbers(set)? },
            };
            let key = self.defined(&values, idiom::key, "key", &mut group);
            // The first place needs no grouping: whoever has the best value has it as its own best.
            if ranks == Ranks::FIRST {
                return Ok((group, key));
            }
            aggregate(if extreme == Extreme::Max { AggregateFunction::Max } else { AggregateFunction::Min }, key, false)
        };
        let key = self.fresh("key");
        Ok((summary(group, per_member, &key, Some(x), true).into(), key))
    }

    pub(super) fn count(&mut self, set: &Expr, x: &Variable) -> Result<GraphPattern> {
        let member = self.fresh("x");
        let members = self.group(set, &member)?;
        Ok(summary(members, aggregate(AggregateFunction::Count, member, true), x, None, false))
    }

    pub(super) fn total(&mut self, op: Aggregation, set: &Expr, path: &Path, x: &Variable) -> Result<GraphPattern> {
        let member = self.fresh("x");
        let mut pairs = self.group(set, &member)?;
        let values = self.follow(path.steps(), &member, &mut pairs)?;
        let mut rows = Group::from(select_distinct(pairs.finish(), &[&member, &values.variable]));
        let number = self.defined(&values, idiom::scalar, "number", &mut rows);
        // One group of all rows, so that no rows give no answer and not a sum of 0.
        let all = self.fresh("all");
        rows.bind(&all, Literal::from(1).into());
        // Virtuoso sends only six digits of a double, and divides integers as integers.
        let term = cast("decimal", number.into());
        let function = if op == Aggregation::Sum { AggregateFunction::Sum } else { AggregateFunction::Avg };
        Ok(summary(rows, aggregate(function, term, false), x, Some(&all), false))
    }

    /// A variable for a reading of the values, in the rows where they have one.
    fn defined(
        &mut self,
        values: &Values,
        reading: fn(&Variable) -> Expression,
        word: &str,
        group: &mut Group,
    ) -> Variable {
        if values.numeric {
            return values.variable.clone();
        }
        let variable = self.read(values, reading, word, group);
        group.filter(Expression::Bound(variable.clone()));
        variable
    }
}

/// `SELECT (aggregate AS ?result) { rows } GROUP BY ?by`, with `?by` as a column too if it `is_shown`.
fn summary(
    rows: Group,
    of_rows: AggregateExpression,
    result: &Variable,
    by: Option<&Variable>,
    is_shown: bool,
) -> GraphPattern {
    // This never appears in print, where the aggregate stands in its place.
    let value = Variable::new_unchecked(format!("{}_of_rows", result.as_str()));
    let (variables, aggregates) = (by.into_iter().cloned().collect(), vec![(value.clone(), of_rows)]);
    let groups = GraphPattern::Group { inner: Box::new(rows.finish()), variables, aggregates };
    let columns: Vec<_> = by.filter(|_| is_shown).into_iter().chain([result]).collect();
    project(extend(groups, result, value.into()), &columns)
}
