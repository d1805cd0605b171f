//! [`Magnitude`] in SPARQL: the expressions that order and compare values, and how to know them again.
//!
//! Servers disagree on dates of mixed precision and on numerals in strings, so these expressions work
//! on the lexical form, which every server keeps well enough.

use spargebra::algebra::{Expression, Function};
use spargebra::term::{Literal, Variable};

use super::algebra::{Binary, binary, call, cast, not, text, xsd};
use crate::{Comparison, Magnitude};

const NUMBER_OR_DATE: &str =
    r"^[+-]?(\d+\.?|\.\d)\d*([eE][+-]?[0-2]?\d?\d)?$|^-?\d+(-\d\d){0,2}(T\d\d:.*|Z|[+-]\d\d:\d\d)?$";
/// The last digit of a year, and the rest of the date.
const AFTER_YEAR: &str = r"(\d)[-+Z].*";
/// All of a number, or all of a date but the digits from its month to its second.
const NOT_FIELDS: &str = r"^[+-]?\d+|[+-]\d\d:\d\d$|[.eE].*|\D";
/// Sorts after any digits, so fields with this appended stand for the end of their period.
const END: &str = "z";

const COMPARISONS: [Comparison; 4] =
    [Comparison::Less, Comparison::LessOrEqual, Comparison::Greater, Comparison::GreaterOrEqual];

pub(super) fn lexical(value: &Variable) -> Expression {
    call(Function::Str, [value.clone().into()])
}

/// [`Magnitude::scalar`], or an error. The test comes first because a failed cast ends a query on Virtuoso.
pub(super) fn scalar(value: &Variable) -> Expression {
    let is_valid = call(Function::Regex, [lexical(value), text(NUMBER_OR_DATE)]);
    let number = cast("double", call(Function::Replace, [lexical(value), text(AFTER_YEAR), text("$1")]));
    Expression::If(Box::new(is_valid), Box::new(number), Box::new(Variable::new_unchecked("unbound").into()))
}

/// [`Magnitude::fields`] as a string of digits.
pub(super) fn fields(value: &Variable) -> Expression {
    // Without CONCAT, Virtuoso misorders an empty result.
    call(Function::Concat, [call(Function::Replace, [lexical(value), text(NOT_FIELDS), text("")]), text("")])
}

/// A number that sorts as the magnitude does, or an error.
pub(super) fn key(value: &Variable) -> Expression {
    binary(scalar(value), Expression::Add, cast("double", call(Function::Concat, [text("0."), fields(value)])))
}

/// Whether a value with this scalar passes `op` against a number or, with no `op`, equals it.
pub(super) fn against_number(value: &Variable, scalar: &Variable, op: Option<Comparison>, bound: f64) -> Expression {
    let test = match op {
        None if scalar != value => equal(scalar.clone().into(), number(bound)),
        _ => binary(scalar.clone().into(), operator(op), number(bound)),
    };
    if f64::from(bound as f32) == bound || (bound as f32).to_string() != bound.to_string() {
        return test;
    }
    // Virtuoso spells the float 1.1 as 1.100000023841858, so a float must meet a float.
    let is_float = binary(call(Function::Datatype, [value.clone().into()]), Expression::Equal, xsd("float").into());
    let float = Literal::new_typed_literal(bound.to_string(), xsd("float"));
    let as_floats = binary(value.clone().into(), operator(op), float.into());
    let otherwise = binary(not(is_float.clone()), Expression::And, test);
    binary(binary(is_float, Expression::And, as_floats), Expression::Or, otherwise)
}

/// One side of a comparison of dates: a year, and where its period starts and ends within that year.
pub(super) struct Date {
    year: Expression,
    start: Expression,
    end: Expression,
}

impl Date {
    /// From variables that hold a [`scalar`] and its [`fields`].
    pub(super) fn of(year: &Variable, fields: &Variable) -> Self {
        let end = call(Function::Concat, [fields.clone().into(), text(END)]);
        Self { year: year.clone().into(), start: fields.clone().into(), end }
    }

    pub(super) fn constant(date: Magnitude) -> Self {
        let fields: String = date.fields().iter().map(|field| format!("{field:02}")).collect();
        Self { year: number(date.scalar()), start: text(&fields), end: text(&(fields + END)) }
    }

    /// Whether this date passes `op` against the bound or, with no `op`, lies within it.
    pub(super) fn against(self, op: Option<Comparison>, bound: Self) -> Expression {
        let same_year = binary(self.year.clone(), Expression::Equal, bound.year.clone());
        let (strict, own, other): (Binary, _, _) = match op {
            Some(Comparison::Less) => (Expression::Less, self.end, bound.start),
            Some(Comparison::LessOrEqual) => (Expression::Less, self.start, bound.end),
            Some(Comparison::Greater) => (Expression::Greater, self.start, bound.end),
            Some(Comparison::GreaterOrEqual) => (Expression::Greater, self.end, bound.start),
            None => {
                let within = call(Function::StrStarts, [self.start, bound.start]);
                return binary(equal(self.year, bound.year), Expression::And, within);
            }
        };
        let by_fields = binary(same_year, Expression::And, binary(own, strict, other));
        binary(binary(self.year, strict, bound.year), Expression::Or, by_fields)
    }
}

/// `a - b = 0`. Virtuoso fails to compile `?bound_by_bind = 8` inside a `UNION`.
fn equal(a: Expression, b: Expression) -> Expression {
    binary(binary(a, Expression::Subtract, b), Expression::Equal, number(0.0))
}

pub(super) fn operator(op: Option<Comparison>) -> Binary {
    match op {
        None => Expression::Equal,
        Some(Comparison::Less) => Expression::Less,
        Some(Comparison::LessOrEqual) => Expression::LessOrEqual,
        Some(Comparison::Greater) => Expression::Greater,
        Some(Comparison::GreaterOrEqual) => Expression::GreaterOrEqual,
    }
}

fn number(number: f64) -> Expression {
    // Servers keep integers and decimals in about 18 digits.
    let plain = number.to_string();
    match plain.len() {
        19.. => Literal::new_typed_literal(format!("{number:e}"), xsd("double")),
        _ => Literal::new_typed_literal(&plain, xsd(if plain.contains('.') { "decimal" } else { "integer" })),
    }
    .into()
}

/// The variable whose scalar, fields or key this expression is.
pub(super) fn recognize_reading(expression: &Expression) -> Option<&Variable> {
    let value = *Leaves::of(expression)?.variables.first()?;
    [scalar, fields, key].iter().any(|reading| reading(value) == *expression).then_some(value)
}

/// What one of the tests above says. Each side is two variables that must stand for one value.
pub(super) enum Test<'a> {
    Constant([&'a Variable; 2], Option<Comparison>, Magnitude),
    Variable([&'a Variable; 2], Comparison, [&'a Variable; 2]),
}

/// Knows a test by building, from its own leaves, each that it could be.
pub(super) fn recognize_test(expression: &Expression) -> Option<Test<'_>> {
    let leaves = Leaves::of(expression)?;
    let (a, b) = match leaves.variables[..] {
        [year, bound, fields, bound_fields] => {
            let build = |op| Date::of(year, fields).against(Some(op), Date::of(bound, bound_fields));
            let op = COMPARISONS.into_iter().find(|&op| build(op) == *expression)?;
            return Some(Test::Variable([year, fields], op, [bound, bound_fields]));
        }
        [a, b] => (a, b),
        [only] if matches!(expression, Expression::Or(..)) => (only, only),
        _ => return None,
    };
    let bound = leaves.bound()?;
    let build = |op| match bound.precision() {
        0 => against_number(a, b, op, bound.scalar()),
        _ => Date::of(a, b).against(op, Date::constant(bound)),
    };
    let op = COMPARISONS.map(Some).into_iter().chain([None]).find(|&op| build(op) == *expression)?;
    Some(Test::Constant([a, b], op, bound))
}

#[derive(Default)]
struct Leaves<'a> {
    variables: Vec<&'a Variable>,
    number: &'a str,
    fields: &'a str,
}

impl<'a> Leaves<'a> {
    /// `None` if the expression holds something that no idiom does.
    fn of(expression: &'a Expression) -> Option<Self> {
        let mut leaves = Self::default();
        leaves.collect(expression, 0).map(|()| leaves)
    }

    fn collect(&mut self, expression: &'a Expression, depth: usize) -> Option<()> {
        use Expression::*;
        let mut parts: Vec<&Expression> = Vec::new();
        match expression {
            _ if depth > 8 => return None,
            Variable(variable) if !self.variables.contains(&variable) => self.variables.push(variable),
            Literal(literal) if literal.datatype() == xsd("string") => {
                self.fields = literal.value().trim_end_matches(END)
            }
            Literal(literal) if self.number.is_empty() => self.number = literal.value(),
            Variable(_) | NamedNode(_) | Literal(_) => {}
            Or(a, b) | And(a, b) | Equal(a, b) | Add(a, b) | Subtract(a, b) => parts = vec![a, b],
            Less(a, b) | LessOrEqual(a, b) | Greater(a, b) | GreaterOrEqual(a, b) => parts = vec![a, b],
            Not(a) => parts.push(a),
            If(a, b, c) => parts = vec![a, b, c],
            FunctionCall(_, arguments) => parts.extend(arguments),
            _ => return None,
        }
        parts.into_iter().try_for_each(|part| self.collect(part, depth + 1))
    }

    fn bound(&self) -> Option<Magnitude> {
        let mut text = self.number.to_owned();
        for (mark, field) in "--T::".chars().zip(self.fields.as_bytes().chunks(2)) {
            text.extend([mark].into_iter().chain(field.iter().map(|&digit| char::from(digit))));
        }
        Magnitude::of(&text)
    }
}
