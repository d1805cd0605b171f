//! The algebra of a form as text that people can read and that Virtuoso and Oxigraph read alike.

use std::collections::{BTreeMap, BTreeSet};

use spargebra::Query;
use spargebra::algebra::{
    AggregateExpression, AggregateFunction, Expression, GraphPattern, OrderExpression, PropertyPathExpression,
};
use spargebra::term::{GroundTerm, Literal, NamedNodePattern, Term, TermPattern, Variable};

use super::select::Select;
use crate::XSD;

const RDF_TYPE: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type";
/// `&&` and `||` break the line when their operands are longer than this together.
const WIDTH: usize = 100;

pub(super) fn query(query: &Query, prefixes: &BTreeMap<String, String>) -> String {
    let mut printer = Printer { prefixes, used: BTreeSet::new(), aggregates: Vec::new() };
    let body = match query {
        Query::Select { pattern, .. } => printer.select(pattern),
        Query::Ask { pattern, .. } => format!("ASK {}", printer.block(pattern)),
        other => return other.to_string(),
    };
    printer.used.iter().map(|&prefix| format!("PREFIX {prefix}: <{}>\n", prefixes[prefix])).chain([body]).collect()
}

struct Printer<'a> {
    prefixes: &'a BTreeMap<String, String>,
    used: BTreeSet<&'a str>,
    /// The aggregates of the `SELECT`s being printed, by the variables that stand for them.
    aggregates: Vec<(Variable, AggregateExpression)>,
}

impl Printer<'_> {
    fn select(&mut self, pattern: &GraphPattern) -> String {
        let select = Select::of(pattern);
        let body = self.block(select.body);
        self.aggregates.extend_from_slice(select.aggregates);
        let mut text = String::from(if select.distinct { "SELECT DISTINCT" } else { "SELECT" });
        for column in select.columns.unwrap_or_default() {
            let alias = select.aliases.iter().find(|(variable, _)| *variable == column);
            let value = alias.map_or(&Expression::Variable(column.clone()), |(_, value)| value).clone();
            text += &match self.expression(&value) {
                value if value == column.to_string() => format!(" {value}"),
                value => format!(" ({value} AS {column})"),
            };
        }
        text += if select.columns.is_none_or(<[_]>::is_empty) { " *" } else { "" };
        text += &format!(" WHERE {body}");
        text += &clause("GROUP BY", select.group_by.iter().map(Variable::to_string));
        text += &clause("ORDER BY", select.order.iter().map(|order| self.order(order)));
        text += &clause("LIMIT", select.limit.iter().map(usize::to_string));
        text += &clause("OFFSET", (select.offset > 0).then(|| select.offset.to_string()));
        self.aggregates.truncate(self.aggregates.len() - select.aggregates.len());
        text
    }

    fn order(&mut self, order: &OrderExpression) -> String {
        match order {
            OrderExpression::Asc(key) => format!("ASC({})", self.expression(key)),
            OrderExpression::Desc(key) => format!("DESC({})", self.expression(key)),
        }
    }

    fn block(&mut self, pattern: &GraphPattern) -> String {
        let mut lines = Vec::new();
        self.group(pattern, &mut lines);
        braces(&lines)
    }

    /// The lines of a whole group. Only here may filters stand, since they apply to all of it.
    fn group(&mut self, pattern: &GraphPattern, lines: &mut Vec<String>) {
        match pattern {
            GraphPattern::Filter { expr, inner } => {
                if Select::is_one(inner) {
                    self.elements(inner, lines)
                } else {
                    self.group(inner, lines)
                }
                lines.push(self.filter(expr));
            }
            _ if Select::is_one(pattern) => lines.push(self.select(pattern)),
            _ => self.elements(pattern, lines),
        }
    }

    fn filter(&mut self, test: &Expression) -> String {
        format!("FILTER({})", self.expression(test))
    }

    fn elements(&mut self, pattern: &GraphPattern, lines: &mut Vec<String>) {
        use GraphPattern::*;
        if let Join { left, .. } | LeftJoin { left, .. } | Minus { left, .. } | Extend { inner: left, .. } = pattern {
            self.elements(left, lines);
        }
        let line = match pattern {
            Bgp { patterns } => {
                for triple in patterns {
                    let predicate = match &triple.predicate {
                        NamedNodePattern::NamedNode(node) => self.predicate(node.as_str()),
                        variable => variable.to_string(),
                    };
                    lines.push(format!("{} {predicate} {} .", self.term(&triple.subject), self.term(&triple.object)));
                }
                return;
            }
            Path { subject, path, object } => {
                format!("{} {} {} .", self.term(subject), self.path(path), self.term(object))
            }
            Join { right, .. } => match **right {
                // Without braces, these would take in all that stands before them.
                Join { .. } | LeftJoin { .. } | Minus { .. } | Extend { .. } => self.block(right),
                _ => return self.elements(right, lines),
            },
            LeftJoin { right, expression, .. } => {
                let mut inner = Vec::new();
                self.elements(right, &mut inner);
                inner.extend(expression.iter().map(|test| self.filter(test)));
                format!("OPTIONAL {}", braces(&inner))
            }
            Minus { right, .. } => format!("MINUS {}", self.block(right)),
            Extend { variable, expression, .. } => format!("BIND({} AS {variable})", self.expression(expression)),
            Union { left, right } if matches!(**left, Union { .. }) => {
                self.elements(left, lines);
                format!("UNION {}", self.block(right))
            }
            Union { left, right } => format!("{}\nUNION {}", self.block(left), self.block(right)),
            Values { variables, bindings } if variables.len() == 1 => {
                let terms: Vec<_> = bindings.iter().flatten().map(|term| self.ground(term.as_ref())).collect();
                format!("VALUES {} {{ {} }}", variables[0], terms.join(" "))
            }
            _ if matches!(pattern, Filter { .. }) || Select::is_one(pattern) => self.block(pattern),
            _ => pattern.to_string(),
        };
        lines.push(line);
    }

    fn path(&mut self, path: &PropertyPathExpression) -> String {
        use PropertyPathExpression::*;
        match path {
            NamedNode(node) => self.predicate(node.as_str()),
            Sequence(a, b) => format!("{}/{}", self.path(a), self.path(b)),
            ZeroOrMore(step) if matches!(**step, NamedNode(_)) => format!("{}*", self.path(step)),
            other => format!("({other})"),
        }
    }

    fn expression(&mut self, expression: &Expression) -> String {
        use Expression::*;
        match expression {
            NamedNode(node) => self.iri(node.as_str()),
            Literal(literal) => self.literal(literal),
            Variable(variable) => match self.aggregates.iter().find(|(own, _)| own == variable) {
                Some((_, aggregate)) => self.aggregate(&aggregate.clone()),
                None => variable.to_string(),
            },
            Not(test) => match &**test {
                Exists(_) => format!("NOT {}", self.expression(test)),
                Equal(a, b) => format!("{} != {}", self.operand(a), self.operand(b)),
                In(value, list) => format!("{} NOT IN ({})", self.operand(value), self.list(list)),
                _ => format!("!{}", self.operand(test)),
            },
            In(value, list) => format!("{} IN ({})", self.operand(value), self.list(list)),
            Exists(pattern) => format!("EXISTS {}", self.block(pattern)),
            If(a, b, c) => format!("IF({},\n  {})", self.expression(a), self.list([&**b, c])),
            Coalesce(list) => format!("COALESCE({})", self.list(list)),
            FunctionCall(spargebra::algebra::Function::Custom(node), list) => {
                format!("{}({})", self.iri(node.as_str()), self.list(list))
            }
            FunctionCall(function, list) => format!("{function}({})", self.list(list)),
            Or(a, b) => self.connective(a, "||", b),
            And(a, b) => self.connective(a, "&&", b),
            Equal(a, b) => self.infix(a, "=", b),
            Less(a, b) => self.infix(a, "<", b),
            LessOrEqual(a, b) => self.infix(a, "<=", b),
            Greater(a, b) => self.infix(a, ">", b),
            GreaterOrEqual(a, b) => self.infix(a, ">=", b),
            Add(a, b) => self.infix(a, "+", b),
            Subtract(a, b) => self.infix(a, "-", b),
            other => other.to_string(),
        }
    }

    fn connective(&mut self, a: &Expression, sign: &str, b: &Expression) -> String {
        let [a, b] = [a, b].map(|test| match test {
            Expression::Or(..) | Expression::And(..) => format!("({})", self.expression(test).replace('\n', "\n  ")),
            _ => self.expression(test),
        });
        if a.len() + b.len() > WIDTH {
            format!("{a}\n  {sign} {}", b.replace('\n', "\n  "))
        } else {
            format!("{a} {sign} {b}")
        }
    }

    fn infix(&mut self, a: &Expression, sign: &str, b: &Expression) -> String {
        let [a, b] = [a, b].map(|operand| self.operand(operand));
        let gap = if sign == "+" && a.len() + b.len() > WIDTH { "\n  " } else { " " };
        format!("{a}{gap}{sign} {b}")
    }

    fn operand(&mut self, operand: &Expression) -> String {
        use Expression::*;
        match operand {
            NamedNode(_) | Literal(_) | Variable(_) | FunctionCall(..) | Coalesce(_) | If(..) | Bound(_) => {
                self.expression(operand)
            }
            _ => format!("({})", self.expression(operand)),
        }
    }

    fn list<'e>(&mut self, list: impl IntoIterator<Item = &'e Expression>) -> String {
        list.into_iter().map(|item| self.expression(item)).collect::<Vec<_>>().join(", ")
    }

    fn aggregate(&mut self, aggregate: &AggregateExpression) -> String {
        match aggregate {
            AggregateExpression::FunctionCall { name, expr, distinct }
                if !matches!(name, AggregateFunction::GroupConcat { .. }) =>
            {
                format!("{name}({}{})", if *distinct { "DISTINCT " } else { "" }, self.expression(expr))
            }
            other => other.to_string(),
        }
    }

    fn term(&mut self, term: &TermPattern) -> String {
        match term {
            TermPattern::NamedNode(node) => self.iri(node.as_str()),
            TermPattern::Literal(literal) => self.literal(literal),
            other => other.to_string(),
        }
    }

    fn ground(&mut self, term: Option<&GroundTerm>) -> String {
        term.map_or_else(|| "UNDEF".into(), |term| self.term(&Term::from(term.clone()).into()))
    }

    fn predicate(&mut self, iri: &str) -> String {
        if iri == RDF_TYPE { "a".into() } else { self.iri(iri) }
    }

    fn iri(&mut self, iri: &str) -> String {
        let shorter = self.prefixes.iter().find_map(|(prefix, namespace)| {
            let local = iri.strip_prefix(namespace.as_str())?;
            (is_portable(local) && (prefix.is_empty() || is_portable(prefix))).then_some((prefix, local))
        });
        let Some((prefix, local)) = shorter else { return format!("<{iri}>") };
        self.used.insert(prefix);
        format!("{prefix}:{local}")
    }

    fn literal(&mut self, literal: &Literal) -> String {
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let is_decimal =
            literal.value().split_once('.').is_some_and(|(whole, part)| is_digits(whole) && is_digits(part));
        match (literal.language(), literal.datatype().as_str().strip_prefix(XSD)) {
            (Some(tag), _) => format!("{}@{tag}", sparql_string(literal.value())),
            (_, Some("string")) => sparql_string(literal.value()),
            // A minus sign in an expression would be read as an operator.
            (_, Some("integer")) if is_digits(literal.value()) => literal.value().into(),
            (_, Some("decimal")) if is_decimal => literal.value().into(),
            (_, Some("boolean")) if matches!(literal.value(), "true" | "false") => literal.value().into(),
            _ => format!("{}^^{}", sparql_string(literal.value()), self.iri(literal.datatype().as_str())),
        }
    }
}

/// Whether every server reads this as part of a prefixed name. Oxigraph 0.5 stops at a second dot.
fn is_portable(local: &str) -> bool {
    local.starts_with(|c: char| c.is_ascii_alphabetic())
        && local.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
        && local.matches('.').count() <= 1
        && !local.ends_with('.')
}

/// Text as a SPARQL string, in quotes, that every server reads as exactly that text.
pub fn sparql_string(text: &str) -> String {
    let mut quoted = String::from('"');
    let mut after_backslash = false;
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            // Some parsers expand `\u` before they read strings, even after another backslash.
            _ if c.is_ascii_control() || (after_backslash && matches!(c, 'u' | 'U')) => {
                quoted.push_str(&format!("\\u{:04X}", u32::from(c)));
            }
            _ => quoted.push(c),
        }
        after_backslash = c == '\\';
    }
    quoted + "\""
}

fn braces(lines: &[String]) -> String {
    let inside: String = lines.iter().flat_map(|line| line.split('\n')).map(|line| format!("  {line}\n")).collect();
    format!("{{\n{inside}}}")
}

fn clause(keyword: &str, items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<_> = items.into_iter().collect();
    if items.is_empty() { String::new() } else { format!(" {keyword} {}", items.join(" ")) }
}
