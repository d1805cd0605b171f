//! A `SELECT` as its clauses, which the algebra holds as layers.

use spargebra::algebra::{AggregateExpression, Expression, GraphPattern, OrderExpression};
use spargebra::term::Variable;

pub(super) struct Select<'a> {
    pub(super) distinct: bool,
    /// `None` is `*`.
    pub(super) columns: Option<&'a [Variable]>,
    /// The `(expression AS ?variable)`s over the groups, in order.
    pub(super) aliases: Vec<(&'a Variable, &'a Expression)>,
    pub(super) body: &'a GraphPattern,
    pub(super) group_by: &'a [Variable],
    pub(super) aggregates: &'a [(Variable, AggregateExpression)],
    pub(super) having: Vec<&'a Expression>,
    pub(super) order: &'a [OrderExpression],
    pub(super) offset: usize,
    pub(super) limit: Option<usize>,
}

impl<'a> Select<'a> {
    pub(super) fn is_one(pattern: &GraphPattern) -> bool {
        use GraphPattern::*;
        matches!(pattern, Slice { .. } | Distinct { .. } | Reduced { .. } | Project { .. } | OrderBy { .. })
    }

    pub(super) fn of(mut body: &'a GraphPattern) -> Self {
        let (mut offset, mut limit, mut columns, mut order) = (0, None, None, &[][..]);
        if let GraphPattern::Slice { inner, start, length } = body {
            (body, offset, limit) = (inner, *start, *length);
        }
        let distinct = matches!(body, GraphPattern::Distinct { .. });
        if let GraphPattern::Distinct { inner } | GraphPattern::Reduced { inner } = body {
            body = inner;
        }
        if let GraphPattern::Project { inner, variables } = body {
            (body, columns) = (inner, Some(variables.as_slice()));
        }
        if let GraphPattern::OrderBy { inner, expression } = body {
            (body, order) = (inner, expression);
        }
        let (aliases, having) = (Vec::new(), Vec::new());
        Self { distinct, columns, aliases, body, group_by: &[], aggregates: &[], having, order, offset, limit }
            .grouped()
    }

    /// Takes the grouping clauses out of the body, if it has them.
    fn grouped(self) -> Self {
        let (mut body, mut aliases, mut having) = (self.body, Vec::new(), Vec::new());
        while let GraphPattern::Extend { inner, variable, expression } = body {
            aliases.insert(0, (variable, expression));
            body = inner;
        }
        while let GraphPattern::Filter { inner, expr } = body {
            having.push(expr);
            body = inner;
        }
        match body {
            GraphPattern::Group { inner, variables, aggregates } => {
                Self { body: inner, group_by: variables, aggregates, aliases, having, ..self }
            }
            _ => self,
        }
    }

    pub(super) fn is_grouped(&self) -> bool {
        !self.group_by.is_empty() || !self.aggregates.is_empty()
    }

    pub(super) fn is_sliced(&self) -> bool {
        self.offset > 0 || self.limit.is_some()
    }
}
