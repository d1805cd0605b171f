//! Filters as facts.

use spargebra::algebra::{Expression, Function};
use spargebra::term::Variable;

use super::fact::{Fact, Var};
use super::{Reader, Result, Scope, unsupported};
use crate::sparql::Note;
use crate::sparql::idiom::{Test, recognize_reading, recognize_test};
use crate::{Comparison, Expr, Literal, LiteralKind, Name, XSD};

impl Reader<'_> {
    pub(super) fn filter(&mut self, test: &Expression, scope: &Scope, facts: &mut Vec<Fact>) -> Result {
        for test in operands(test, true) {
            if self.negations > 0 || !self.normalise_away(test) {
                self.test(test, scope, facts)?;
            }
        }
        Ok(())
    }

    /// Drops the filters that forms leave out by convention.
    fn normalise_away(&mut self, test: &Expression) -> bool {
        use Expression::{Equal, NamedNode, Not, Variable};
        let note = match test {
            Not(test) if let Equal(a, b) = &**test => match (&**a, &**b) {
                (Variable(_), Variable(_)) => Some(Note::Inequality),
                (Variable(_), NamedNode(node)) | (NamedNode(node), Variable(_)) => {
                    self.named.contains(&Name::iri(node.as_str())).then_some(Note::Inequality)
                }
                _ => None,
            },
            _ => None,
        };
        let note = note.or((asks_language(test, 0) == Some(true)).then_some(Note::Language));
        self.notes.extend(note);
        note.is_some()
    }

    fn test(&mut self, test: &Expression, scope: &Scope, facts: &mut Vec<Fact>) -> Result {
        use Expression::*;
        if let Some(fact) = self.idiom(test, scope, facts) {
            facts.push(fact);
            return Ok(());
        }
        let fact = match test {
            And(..) => return operands(test, true).into_iter().try_for_each(|test| self.test(test, scope, facts)),
            Exists(pattern) => return self.pattern(pattern, &mut scope.clone(), facts),
            Bound(variable) => {
                let required = take_optional(facts, known(variable, scope)?);
                facts.extend(required.into_iter().flatten());
                return Ok(());
            }
            Or(absent, passes)
                if let Not(bound) = &**absent
                    && let Bound(variable) = &**bound
                    && let Some(optional) = take_optional(facts, known(variable, scope)?) =>
            {
                Fact::Any(vec![vec![Fact::Not(optional.clone())], [optional, self.apart(passes, scope)?].concat()])
            }
            Or(..) => {
                Fact::Any(operands(test, false).into_iter().map(|test| self.apart(test, scope)).collect::<Result<_>>()?)
            }
            In(value, list) => {
                let is = |one: &Expression| self.apart(&Equal(value.clone(), Box::new(one.clone())), scope);
                Fact::Any(list.iter().map(is).collect::<Result<_>>()?)
            }
            Not(test) => self.negation(test, scope, facts)?,
            Equal(a, b) | SameTerm(a, b) => {
                let (a, b) = sides(a, b);
                Fact::Same(self.equated(a, scope, facts)?, self.equated(b, scope, facts)?)
            }
            Less(a, b) => self.comparison(a, Comparison::Less, b, scope, facts)?,
            LessOrEqual(a, b) => self.comparison(a, Comparison::LessOrEqual, b, scope, facts)?,
            Greater(a, b) => self.comparison(a, Comparison::Greater, b, scope, facts)?,
            GreaterOrEqual(a, b) => self.comparison(a, Comparison::GreaterOrEqual, b, scope, facts)?,
            other => return unsupported(construct(other)),
        };
        facts.push(fact);
        Ok(())
    }

    fn apart(&mut self, test: &Expression, scope: &Scope) -> Result<Vec<Fact>> {
        let mut facts = Vec::new();
        self.test(test, scope, &mut facts).map(|()| facts)
    }

    fn idiom(&mut self, test: &Expression, scope: &Scope, facts: &mut Vec<Fact>) -> Option<Fact> {
        let one = |side: [&Variable; 2]| {
            let [a, b] = side.map(|variable| scope.get(variable.as_str()));
            a.filter(|_| a == b).copied()
        };
        Some(match recognize_test(test)? {
            Test::Variable(value, op, bound) => Fact::Test(one(value)?, op, one(bound)?),
            Test::Constant(value, op, bound) => {
                let bound = Literal { text: bound.to_string(), kind: LiteralKind::Bare }.into();
                match op {
                    Some(op) => Fact::Test(one(value)?, op, self.constant(bound, facts)),
                    None => Fact::Member(one(value)?, bound),
                }
            }
        })
    }

    fn negation(&mut self, mut test: &Expression, scope: &Scope, facts: &mut Vec<Fact>) -> Result<Fact> {
        use Expression::*;
        if let Coalesce(list) = test
            && let [first, Literal(fallback)] = &list[..]
            && *fallback == spargebra::term::Literal::from(false)
        {
            test = first;
        }
        match test {
            Exists(pattern) => self.absent(pattern, scope),
            Bound(variable) => match take_optional(facts, known(variable, scope)?) {
                Some(absent) => Ok(Fact::Not(absent)),
                None => unsupported(format!("!BOUND({variable}) outside its OPTIONAL's group")),
            },
            _ => {
                self.negations += 1;
                let negated = self.apart(test, scope)?;
                self.negations -= 1;
                Ok(Fact::Not(negated))
            }
        }
    }

    fn comparison(
        &mut self,
        a: &Expression,
        op: Comparison,
        b: &Expression,
        scope: &Scope,
        facts: &mut Vec<Fact>,
    ) -> Result<Fact> {
        let (a, b) = sides(a, b);
        Ok(Fact::Test(self.operand(a, scope, facts)?, op, self.operand(b, scope, facts)?))
    }

    /// A side of `=`, where `STR` changes nothing, since a string in a form matches by text.
    fn equated(&mut self, side: &Expression, scope: &Scope, facts: &mut Vec<Fact>) -> Result<Var> {
        match side {
            Expression::FunctionCall(Function::Str, list) if let [value] = &list[..] => {
                self.operand(value, scope, facts)
            }
            _ => self.operand(side, scope, facts),
        }
    }

    /// The variable that an expression comes down to, casts aside.
    pub(super) fn operand(&mut self, operand: &Expression, scope: &Scope, facts: &mut Vec<Fact>) -> Result<Var> {
        if let Some(variable) = recognize_reading(operand) {
            return known(variable, scope);
        }
        let constant: Expr = match operand {
            Expression::Variable(variable) => return known(variable, scope),
            Expression::NamedNode(node) => self.entity(node),
            Expression::Literal(literal) => self.literal(literal).into(),
            Expression::UnaryMinus(number) if let Expression::Literal(number) = &**number => {
                let number = self.literal(number);
                Literal { text: format!("-{}", number.text), ..number }.into()
            }
            _ if let Some(value) = cast_of(operand) => {
                self.notes.insert(Note::Cast);
                match value {
                    Expression::Literal(text) if let Some(value) = Literal::bare(text.value()) => value.into(),
                    _ => return self.operand(value, scope, facts),
                }
            }
            other => return unsupported(construct(other)),
        };
        Ok(self.constant(constant, facts))
    }
}

/// The two things that are compared. Virtuoso's queries write `a - b > 0`.
fn sides<'a>(a: &'a Expression, b: &'a Expression) -> (&'a Expression, &'a Expression) {
    match (a, b) {
        (Expression::Subtract(a, b), Expression::Literal(zero)) if zero.value() == "0" => (a, b),
        sides => sides,
    }
}

/// The argument of a cast to a number or date. Gold queries spell one of them `xsd:datetime`.
pub(super) fn cast_of(expression: &Expression) -> Option<&Expression> {
    const TYPES: [&str; 10] =
        ["integer", "int", "long", "decimal", "float", "double", "date", "dateTime", "datetime", "gYear"];
    let Expression::FunctionCall(Function::Custom(function), list) = expression else { return None };
    let [value] = &list[..] else { return None };
    TYPES.contains(&function.as_str().strip_prefix(XSD)?).then_some(value)
}

pub(super) fn known(variable: &Variable, scope: &Scope) -> Result<Var> {
    scope
        .get(variable.as_str())
        .map_or_else(|| unsupported(format!("{variable}, which no pattern binds")), |&known| Ok(known))
}

/// Takes out the `OPTIONAL` that alone binds this variable.
pub(super) fn take_optional(facts: &mut Vec<Fact>, variable: Var) -> Option<Vec<Fact>> {
    let first = facts.iter().position(|fact| fact.mentions(variable))?;
    let Fact::Optional(optional) = &mut facts[first] else { return None };
    let optional = std::mem::take(optional);
    facts.remove(first);
    Some(optional)
}

/// The operands of nested `&&`s, or `||`s, in order. An idiom stays whole.
fn operands(test: &Expression, of_and: bool) -> Vec<&Expression> {
    let (mut open, mut operands) = (vec![test], Vec::new());
    while let Some(test) = open.pop() {
        match (test, of_and) {
            (Expression::And(a, b), true) | (Expression::Or(a, b), false) if recognize_test(test).is_none() => {
                open.extend([&**b, &**a]);
            }
            _ => operands.push(test),
        }
    }
    operands
}

/// `None` unless the test looks only at the kind and language of terms; then, whether at the language.
fn asks_language(test: &Expression, depth: usize) -> Option<bool> {
    use Expression::*;
    let parts: Vec<&Expression> = match test {
        _ if depth > 16 => return None,
        FunctionCall(Function::Lang, _) => return Some(true),
        FunctionCall(Function::IsLiteral | Function::IsIri, _) | Literal(_) => vec![],
        FunctionCall(Function::LangMatches | Function::LCase, list) => list.iter().collect(),
        In(value, list) => list.iter().chain([&**value]).collect(),
        Or(a, b) | And(a, b) | Equal(a, b) => vec![a, b],
        Not(a) => vec![a],
        _ => return None,
    };
    parts.into_iter().try_fold(false, |asks, part| Some(asks | asks_language(part, depth + 1)?))
}

fn construct(expression: &Expression) -> String {
    use Expression::*;
    match expression {
        FunctionCall(function, _) => format!("the function {function}"),
        Add(..) | Subtract(..) | Multiply(..) | Divide(..) | UnaryMinus(_) | UnaryPlus(_) => "arithmetic".into(),
        If(..) => "IF".into(),
        Coalesce(_) => "COALESCE".into(),
        Variable(_) | Literal(_) | NamedNode(_) => format!("{expression} as a test"),
        _ => "a test used as a value".into(),
    }
}
