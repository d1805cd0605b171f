//! Tests on values: literals as patterns, comparisons and `TC`.

use spargebra::algebra::Expression;
use spargebra::term::Variable;

use super::{Result, Writer, as_literal, rdf_literal};
use crate::sparql::algebra::{Group, binary, not, text};
use crate::sparql::idiom::{self, Date};
use crate::{Comparison, Expr, Literal, LiteralKind, Magnitude, Name, Path, Relation, SparqlError, Time};

/// A variable that holds values.
pub(super) struct Values {
    pub(super) variable: Variable,
    /// Whether they all have a numeric datatype.
    pub(super) numeric: bool,
}

impl Values {
    pub(super) fn any(variable: &Variable) -> Self {
        Self { variable: variable.clone(), numeric: false }
    }
}

impl Writer<'_> {
    /// Tests values that are already bound against a set, whose literals are patterns.
    pub(super) fn membership(&mut self, set: &Expr, values: &Values, group: &mut Group) -> Result<Expression> {
        let value = &values.variable;
        Ok(match set {
            Expr::Or(a, b) => {
                binary(self.membership(b, values, group)?, Expression::Or, self.membership(a, values, group)?)
            }
            Expr::Literal(literal) => match (literal.matched_magnitude(), &literal.kind) {
                (Some(magnitude), _) => self.against(values, None, magnitude, group),
                (_, LiteralKind::Tagged(_)) => {
                    binary(value.clone().into(), Expression::Equal, rdf_literal(literal)?.into())
                }
                _ => binary(idiom::lexical(value), Expression::Equal, text(&literal.text)),
            },
            _ => self.group(set, value)?.exists(),
        })
    }

    pub(super) fn comparison(
        &mut self,
        op: Comparison,
        path: &Path,
        bound: &Expr,
        x: &Variable,
        group: &mut Group,
    ) -> Result {
        let test = if let Some(bound) = as_literal(bound).and_then(Literal::magnitude) {
            let values = self.follow(path.steps(), x, group)?;
            self.against(&values, Some(op), bound, group)
        } else {
            let bounds = Values { variable: self.fresh("bound"), numeric: self.gives_numbers(bound)? };
            self.members(bound, &bounds.variable, group)?;
            let values = self.follow(path.steps(), x, group)?;
            if values.numeric || bounds.numeric {
                binary(
                    self.scalar(&values, group).into(),
                    idiom::operator(Some(op)),
                    self.scalar(&bounds, group).into(),
                )
            } else {
                self.date(&values, group).against(Some(op), self.date(&bounds, group))
            }
        };
        group.filter(test);
        Ok(())
    }

    pub(super) fn during(
        &mut self,
        relation: &Name,
        time: &Time,
        is_constant: bool,
        x: &Variable,
        group: &mut Group,
    ) -> Result {
        let named = self.converter.node(relation)?;
        let (start, end) = self.converter.vocabulary.period(named.as_str());
        let literal = self.converter.vocabulary.date_of(time);
        let date =
            literal.magnitude().ok_or_else(|| SparqlError::unsupported(format!("the date {literal} of a TC")))?;
        let mut sides = [(start, Comparison::LessOrEqual), (end, Comparison::GreaterOrEqual)];
        // The side that the form names comes first, as in the published queries.
        sides.sort_by_key(|(iri, _)| iri != named.as_str());
        for (iri, op) in sides {
            let relation = Relation::plain(Name::Iri(iri));
            // Virtuoso misreads an OPTIONAL whose subject it knows to be constant.
            if is_constant {
                let failing = Expr::Has(relation.clone()).except(Expr::compare(op, relation, literal.clone()));
                group.minus(self.group(&failing, x)?);
                continue;
            }
            let mut dated = Group::default();
            let dates = self.follow(&[relation], x, &mut dated)?;
            group.optional(dated);
            let passes = self.against(&dates, Some(op), date, group);
            group.filter(binary(not(Expression::Bound(dates.variable)), Expression::Or, passes));
        }
        Ok(())
    }

    /// Whether a value passes `op` against the bound or, with no `op`, lies within it.
    fn against(&mut self, values: &Values, op: Option<Comparison>, bound: Magnitude, group: &mut Group) -> Expression {
        match bound.precision() {
            0 => idiom::against_number(&values.variable, &self.scalar(values, group), op, bound.scalar()),
            _ => self.date(values, group).against(op, Date::constant(bound)),
        }
    }

    fn scalar(&mut self, values: &Values, group: &mut Group) -> Variable {
        if values.numeric { values.variable.clone() } else { self.read(values, idiom::scalar, "number", group) }
    }

    fn date(&mut self, values: &Values, group: &mut Group) -> Date {
        Date::of(&self.read(values, idiom::scalar, "year", group), &self.read(values, idiom::fields, "monthDay", group))
    }

    /// Binds a new variable to a reading of the values.
    pub(super) fn read(
        &mut self,
        values: &Values,
        reading: fn(&Variable) -> Expression,
        word: &str,
        group: &mut Group,
    ) -> Variable {
        let variable = self.fresh(word);
        group.bind(&variable, reading(&values.variable));
        variable
    }
}
