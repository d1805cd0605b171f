//! [`Magnitude`] in SPARQL: the expressions that order and compare values, and how to know them again.
//!
//! Servers disagree on dates of mixed precision and on numerals in strings, so these expressions work
//! on the lexical form, which every server keeps well enough.

use spargebra::algebra::{Expression, Function};
use spargebra::term::{Literal, Variable};

use super::algebra::{Binary, binary, call, cast, text, xsd};
use crate::{Comparison, Magnitude};

/// A date, with its year as group 1; or a double that is no number.
const YEAR: &str = r"^(-?\d+)(-\d\d){0,2}(T\d\d:.*|Z|[+-]\d\d:\d\d)?$|INF|NaN";
/// All of a number, or all of a date but the digits from its month to its second.
const NOT_FIELDS: &str = r"^[+-]?\d+|[+-]\d\d:\d\d$|[.eE].*|\D";
/// Sorts after any digits, so fields with this appended stand for the end of their period.
const END: &str = "z";

/// A variable that holds values.
#[derive(Clone)]
pub(super) struct Values {
    pub(super) variable: Variable,
    /// Whether they all have a numeric datatype.
    pub(super) numeric: bool,
}

impl Values {
    fn replace(&self, pattern: &str, replacement: &str) -> Expression {
        call(Function::Replace, [self.lexical(), text(pattern), text(replacement)])
    }

    pub(super) fn lexical(&self) -> Expression {
        call(Function::Str, [self.variable.clone().into()])
    }

    /// [`Magnitude::scalar`], or an error.
    pub(super) fn scalar(&self) -> Expression {
        if self.numeric { self.variable.clone().into() } else { cast("double", self.replace(YEAR, "$1")) }
    }

    /// [`Magnitude::fields`] as a string of digits.
    fn fields(&self) -> Expression {
        self.replace(NOT_FIELDS, "")
    }

    /// A number that sorts as the magnitude does, or an error.
    pub(super) fn key(&self) -> Expression {
        if self.numeric {
            return self.scalar();
        }
        binary(self.scalar(), Expression::Add, cast("double", call(Function::Concat, [text("0."), self.fields()])))
    }

    /// Whether a value passes `op` against the bound or, with no `op`, lies within it.
    pub(super) fn against(&self, op: Option<Comparison>, bound: Magnitude) -> Expression {
        let scalar = number(bound.scalar());
        if bound.precision() == 0 {
            let test = binary(self.scalar(), operator(op), scalar);
            return self.allowing_for_floats(op, bound.scalar(), test);
        }
        let fields: String = bound.fields().iter().map(|field| format!("{field:02}")).collect();
        let Some(op) = op else {
            let within = call(Function::StrStarts, [self.fields(), text(&fields)]);
            return binary(binary(self.scalar(), Expression::Equal, scalar), Expression::And, within);
        };
        compare(op, self.side(), Side { scalar, start: text(&fields), end: text(&format!("{fields}{END}")) })
    }

    /// Virtuoso spells the float 1.1 as 1.100000023841858, so a float must meet a float.
    fn allowing_for_floats(&self, op: Option<Comparison>, bound: f64, test: Expression) -> Expression {
        if f64::from(bound as f32) == bound || (bound as f32).to_string() != bound.to_string() {
            return test;
        }
        let value = || Expression::from(self.variable.clone());
        let is_float = binary(call(Function::Datatype, [value()]), Expression::Equal, xsd("float").into());
        let float = Literal::new_typed_literal(bound.to_string(), xsd("float"));
        Expression::If(Box::new(is_float), Box::new(binary(value(), operator(op), float.into())), Box::new(test))
    }

    /// Whether a value passes `op` against one of the others.
    pub(super) fn against_values(&self, op: Comparison, others: &Self) -> Expression {
        if self.numeric || others.numeric {
            return binary(self.scalar(), operator(Some(op)), others.scalar());
        }
        compare(op, self.side(), others.side())
    }

    fn side(&self) -> Side {
        Side { scalar: self.scalar(), start: self.fields(), end: call(Function::Concat, [self.fields(), text(END)]) }
    }
}

/// One side of a comparison: a year, and where its period starts and ends within that year.
struct Side {
    scalar: Expression,
    start: Expression,
    end: Expression,
}

fn compare(op: Comparison, value: Side, bound: Side) -> Expression {
    let (strict, within_year): (Binary, _) = match op {
        Comparison::Less => (Expression::Less, (value.end, bound.start)),
        Comparison::LessOrEqual => (Expression::Less, (value.start, bound.end)),
        Comparison::Greater => (Expression::Greater, (value.start, bound.end)),
        Comparison::GreaterOrEqual => (Expression::Greater, (value.end, bound.start)),
    };
    let same_year = binary(value.scalar.clone(), Expression::Equal, bound.scalar.clone());
    let by_fields = binary(same_year, Expression::And, binary(within_year.0, strict, within_year.1));
    binary(binary(value.scalar, strict, bound.scalar), Expression::Or, by_fields)
}

fn operator(op: Option<Comparison>) -> Binary {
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

/// What one of the expressions above says.
pub(super) enum Meaning {
    /// The scalar or key of this variable.
    Value(Variable),
    Against(Variable, Option<Comparison>, Magnitude),
    AgainstValues(Variable, Comparison, Variable),
}

/// Knows an expression by building, from its own leaves, each that it could be.
pub(super) fn recognize(expression: &Expression) -> Option<Meaning> {
    use Comparison::*;
    let mut leaves = Leaves::default();
    leaves.collect(expression, 0)?;
    let values = |variable: &Variable, numeric| Values { variable: variable.clone(), numeric };
    let ops = [Less, LessOrEqual, Greater, GreaterOrEqual];
    match leaves.variables[..] {
        [a, b] => ops
            .into_iter()
            .find(|&op| values(a, false).against_values(op, &values(b, false)) == *expression)
            .map(|op| Meaning::AgainstValues(a.clone(), op, b.clone())),
        [a] if [values(a, false).scalar(), values(a, false).key()].contains(expression) => {
            Some(Meaning::Value(a.clone()))
        }
        [a] => {
            let bound = leaves.bound()?;
            let is_it =
                |op: &_| [false, true].iter().any(|&numeric| values(a, numeric).against(*op, bound) == *expression);
            ops.map(Some).into_iter().chain([None]).find(is_it).map(|op| Meaning::Against(a.clone(), op, bound))
        }
        _ => None,
    }
}

#[derive(Default)]
struct Leaves<'a> {
    variables: Vec<&'a Variable>,
    number: Option<&'a str>,
    fields: &'a str,
    has_call: bool,
}

impl<'a> Leaves<'a> {
    /// `None` if the expression holds something that no idiom does.
    fn collect(&mut self, expression: &'a Expression, depth: usize) -> Option<()> {
        use Expression::*;
        let parts: Vec<&Expression> = match expression {
            _ if depth > 8 => return None,
            Variable(variable) if !self.variables.contains(&variable) => {
                self.variables.push(variable);
                vec![]
            }
            Literal(literal) if literal.datatype() != xsd("string") => {
                self.number = Some(literal.value());
                vec![]
            }
            Literal(literal) => {
                let digits = literal.value().trim_end_matches(END);
                if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
                    self.fields = digits;
                }
                vec![]
            }
            Variable(_) | NamedNode(_) => vec![],
            Or(a, b) | And(a, b) | Equal(a, b) | Add(a, b) => vec![a, b],
            Less(a, b) | LessOrEqual(a, b) | Greater(a, b) | GreaterOrEqual(a, b) => vec![a, b],
            If(a, b, c) => vec![a, b, c],
            FunctionCall(_, arguments) => {
                self.has_call = true;
                arguments.iter().collect()
            }
            _ => return None,
        };
        parts.into_iter().try_for_each(|part| self.collect(part, depth + 1))
    }

    /// A plain comparison has no call, and is left to the general reader, which keeps its datatype.
    fn bound(&self) -> Option<Magnitude> {
        let mut text = self.number.filter(|_| self.has_call)?.to_owned();
        for (mark, field) in "--T::".chars().zip(self.fields.as_bytes().chunks(2)) {
            text.extend([mark].into_iter().chain(field.iter().map(|&digit| char::from(digit))));
        }
        Magnitude::of(&text)
    }
}
