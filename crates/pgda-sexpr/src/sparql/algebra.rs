//! Short ways to build spargebra's algebra.

use spargebra::algebra::{AggregateExpression, AggregateFunction, Expression, Function, GraphPattern};
use spargebra::term::{GroundTerm, Literal, NamedNode, TermPattern, TriplePattern, Variable};

use crate::XSD;

pub(super) fn xsd(local: &str) -> NamedNode {
    NamedNode::new_unchecked(format!("{XSD}{local}"))
}

pub(super) fn text(text: &str) -> Expression {
    Literal::new_simple_literal(text).into()
}

pub(super) fn call<const N: usize>(function: Function, arguments: [Expression; N]) -> Expression {
    Expression::FunctionCall(function, arguments.into())
}

pub(super) fn cast(datatype: &str, value: Expression) -> Expression {
    call(Function::Custom(xsd(datatype)), [value])
}

pub(super) type Binary = fn(Box<Expression>, Box<Expression>) -> Expression;

pub(super) fn binary(left: Expression, operator: Binary, right: Expression) -> Expression {
    operator(Box::new(left), Box::new(right))
}

pub(super) fn not(test: Expression) -> Expression {
    Expression::Not(Box::new(test))
}

pub(super) fn aggregate(name: AggregateFunction, expr: impl Into<Expression>, distinct: bool) -> AggregateExpression {
    AggregateExpression::FunctionCall { name, expr: expr.into(), distinct }
}

pub(super) fn project(inner: GraphPattern, variables: &[&Variable]) -> GraphPattern {
    GraphPattern::Project { inner: Box::new(inner), variables: variables.iter().copied().cloned().collect() }
}

pub(super) fn select_distinct(inner: GraphPattern, variables: &[&Variable]) -> GraphPattern {
    GraphPattern::Distinct { inner: Box::new(project(inner, variables)) }
}

pub(super) fn extend(inner: GraphPattern, variable: &Variable, expression: Expression) -> GraphPattern {
    GraphPattern::Extend { inner: Box::new(inner), variable: variable.clone(), expression }
}

/// The inside of one pair of braces: patterns in order, and filters that apply to all of them.
#[derive(Default)]
pub(super) struct Group {
    pattern: Option<GraphPattern>,
    filters: Vec<Expression>,
}

impl From<GraphPattern> for Group {
    fn from(pattern: GraphPattern) -> Self {
        Self { pattern: Some(pattern), filters: Vec::new() }
    }
}

impl Group {
    pub(super) fn is_empty(&self) -> bool {
        self.pattern.is_none()
    }

    pub(super) fn join(&mut self, right: GraphPattern) {
        self.pattern = Some(match self.pattern.take() {
            Some(left) => GraphPattern::Join { left: Box::new(left), right: Box::new(right) },
            None => right,
        });
    }

    pub(super) fn triple(&mut self, subject: TermPattern, predicate: NamedNode, object: TermPattern) {
        self.join(GraphPattern::Bgp { patterns: vec![TriplePattern { subject, predicate: predicate.into(), object }] });
    }

    pub(super) fn values(&mut self, variable: &Variable, terms: impl IntoIterator<Item = GroundTerm>) {
        let bindings = terms.into_iter().map(|term| vec![Some(term)]).collect();
        self.join(GraphPattern::Values { variables: vec![variable.clone()], bindings });
    }

    pub(super) fn filter(&mut self, test: Expression) {
        self.filters.push(test);
    }

    pub(super) fn bind(&mut self, variable: &Variable, expression: Expression) {
        self.wrap(|inner| extend(*inner, variable, expression));
    }

    pub(super) fn minus(&mut self, right: Self) {
        self.wrap(|left| GraphPattern::Minus { left, right: Box::new(right.finish()) });
    }

    pub(super) fn optional(&mut self, right: Self) {
        let (right, expression) = right.into_parts();
        self.wrap(|left| GraphPattern::LeftJoin { left, right: Box::new(right), expression });
    }

    fn wrap(&mut self, wrap: impl FnOnce(Box<GraphPattern>) -> GraphPattern) {
        self.pattern = Some(wrap(Box::new(self.pattern.take().unwrap_or_default())));
    }

    pub(super) fn exists(self) -> Expression {
        Expression::Exists(Box::new(self.finish()))
    }

    pub(super) fn finish(self) -> GraphPattern {
        let mut pattern = self.pattern.unwrap_or_default();
        for expr in self.filters {
            pattern = GraphPattern::Filter { expr, inner: Box::new(pattern) };
        }
        pattern
    }

    fn into_parts(self) -> (GraphPattern, Option<Expression>) {
        let test = self.filters.into_iter().reduce(|a, b| binary(a, Expression::And, b));
        (self.pattern.unwrap_or_default(), test)
    }
}
