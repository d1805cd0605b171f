//! A form as SPARQL algebra.

mod order;
mod value;

use spargebra::Query;
use spargebra::algebra::{Expression, GraphPattern, PropertyPathExpression};
use spargebra::term::{self, GroundTerm, NamedNode, TermPattern, Variable};

use super::algebra::{Group, binary, not, project, select_distinct};
use super::{SparqlConverter, SparqlQuery};
use crate::{Expr, Literal, LiteralKind, Name, Relation, SparqlError};
use value::Values;

type Result<T = ()> = std::result::Result<T, SparqlError>;

/// A superlative writes its set twice, so nesting them doubles the query each time.
const MAX_PATTERNS: usize = 1000;

pub(super) fn query(converter: &SparqlConverter, form: &Expr, excluded: Vec<NamedNode>) -> Result<Query> {
    let mut writer = Writer { converter, variables: 0, patterns: 0 };
    let x = SparqlQuery::variable();
    let pattern = match &form.clone().arranged() {
        Expr::Ask(set) => {
            return Ok(Query::Ask { dataset: None, pattern: writer.group(set, &x)?.finish(), base_iri: None });
        }
        Expr::Count(set) => writer.count(set, &x)?,
        Expr::Aggregate { op, set, path } => writer.total(*op, set, path, &x)?,
        form => {
            let mut group = match form {
                Expr::Superlative { extreme, set, key, ranks } => writer.superlative(*extreme, set, key, *ranks, &x)?,
                _ => writer.group(form, &x)?,
            };
            for entity in excluded {
                group.filter(not(binary(x.clone().into(), Expression::Equal, entity.into())));
            }
            select_distinct(group.finish(), &[&x])
        }
    };
    Ok(Query::Select { dataset: None, pattern, base_iri: None })
}

struct Writer<'a> {
    converter: &'a SparqlConverter,
    variables: usize,
    patterns: usize,
}

impl Writer<'_> {
    fn group(&mut self, form: &Expr, x: &Variable) -> Result<Group> {
        let mut group = Group::default();
        self.members(form, x, &mut group)?;
        Ok(group)
    }

    /// Adds what binds `x` to each member of the form.
    fn members(&mut self, form: &Expr, x: &Variable, group: &mut Group) -> Result {
        self.spend()?;
        match form {
            Expr::Entity(_) | Expr::Literal(_) | Expr::Or(..) => self.union(&form.disjuncts(), x, group)?,
            Expr::Class(class) => self.class(class, x, group)?,
            Expr::Join(relation, set) => self.join(relation, set, x, group)?,
            Expr::Has(relation) => drop(self.follow(std::slice::from_ref(relation), x, group)?),
            Expr::And(..) => self.intersection(form, x, group)?,
            Expr::Except(set, removed) => {
                self.members(set, x, group)?;
                self.remove(removed, x, group)?;
            }
            Expr::Compare { op, path, bound } => self.comparison(*op, path, bound, x, group)?,
            Expr::During { set, relation, time } => {
                self.members(set, x, group)?;
                self.during(relation, time, is_one_entity(set), x, group)?;
            }
            Expr::Superlative { extreme, set, key, ranks } => {
                group.join(select_distinct(self.superlative(*extreme, set, key, *ranks, x)?.finish(), &[x]));
            }
            Expr::Count(set) => group.join(self.count(set, x)?),
            Expr::Aggregate { op, set, path } => group.join(self.total(*op, set, path, x)?),
            Expr::Ask(_) => return Err(SparqlError::unsupported("an ASK inside another operator")),
        }
        Ok(())
    }

    fn union(&mut self, operands: &[&Expr], x: &Variable, group: &mut Group) -> Result {
        let (mut constants, mut branches) = (Vec::new(), Vec::new());
        for operand in operands {
            match operand {
                Expr::Entity(name) => constants.push(GroundTerm::from(self.converter.node(name)?)),
                Expr::Literal(literal) => constants.push(rdf_literal(literal)?.into()),
                _ => branches.push(self.group(operand, x)?),
            }
        }
        if !constants.is_empty() {
            let mut listed = Group::default();
            listed.values(x, constants);
            if branches.is_empty() && operands.len() > 1 {
                branches.push(listed);
            } else {
                // Virtuoso lets a lone constant narrow the patterns around it, even across a UNION. Grouping keeps it apart.
                let inner = Box::new(listed.finish());
                let grouped = GraphPattern::Group { inner, variables: vec![x.clone()], aggregates: Vec::new() };
                branches.push(project(grouped, &[x]).into());
            }
        }
        let either = |left, right| GraphPattern::Union { left: Box::new(left), right: Box::new(right) };
        group.join(branches.into_iter().map(Group::finish).reduce(either).unwrap_or_default());
        Ok(())
    }

    fn class(&mut self, class: &Name, x: &Variable, group: &mut Group) -> Result {
        let vocabulary = &self.converter.vocabulary;
        let node = |iri: &str| self.converter.node(&Name::iri(iri));
        let (class, is_a) = (self.converter.node(class)?, node(&vocabulary.type_relation)?);
        match (self.converter.family(class.as_str()), &vocabulary.subclass_relation) {
            (Some(family), _) if family.len() > 1 => {
                let family = family.into_iter().map(node).collect::<Result<Vec<_>>>()?;
                let kind = self.fresh("class");
                // Two VALUES in one group can bring Virtuoso down, and members that are known need only a test.
                if group.is_empty() {
                    group.values(&kind, family.into_iter().map(Into::into));
                } else {
                    group.filter(Expression::In(
                        Box::new(kind.clone().into()),
                        family.into_iter().map(Into::into).collect(),
                    ));
                }
                group.triple(x.clone().into(), is_a, kind.into());
            }
            (None, Some(subclass)) => {
                let above = PropertyPathExpression::ZeroOrMore(Box::new(node(subclass)?.into()));
                let path = PropertyPathExpression::Sequence(Box::new(is_a.into()), Box::new(above));
                group.join(GraphPattern::Path { subject: x.clone().into(), path, object: class.into() });
            }
            _ => group.triple(x.clone().into(), is_a, class.into()),
        }
        Ok(())
    }

    fn join(&mut self, relation: &Relation, set: &Expr, x: &Variable, group: &mut Group) -> Result {
        let operands = set.disjuncts();
        let literals: Vec<_> = operands.iter().filter_map(|operand| as_literal(operand)).collect();
        match set {
            Expr::Entity(name) => self.link(x, relation, self.converter.node(name)?.into(), group),
            Expr::Literal(literal @ Literal { kind: LiteralKind::Tagged(_), .. }) if !relation.reversed => {
                self.link(x, relation, rdf_literal(literal)?.into(), group)
            }
            _ if literals.is_empty() => {
                let y = self.fresh("x");
                self.members(set, &y, group)?;
                self.link(x, relation, y.into(), group)
            }
            _ if literals.len() == operands.len() => {
                let values = self.follow(std::slice::from_ref(relation), x, group)?;
                let test = self.membership(set, &values, group)?;
                group.filter(test);
                Ok(())
            }
            _ => {
                let joins: Vec<_> = operands.into_iter().map(|one| Expr::join(relation.clone(), one.clone())).collect();
                self.union(&joins.iter().collect::<Vec<_>>(), x, group)
            }
        }
    }

    fn intersection(&mut self, form: &Expr, x: &Variable, group: &mut Group) -> Result {
        let is_pattern = |operand: &&Expr| operand.disjuncts().into_iter().any(|one| as_literal(one).is_some());
        let (mut patterns, mut sets): (Vec<_>, Vec<_>) = form.conjuncts().into_iter().rev().partition(is_pattern);
        if sets.is_empty() {
            std::mem::swap(&mut patterns, &mut sets);
        }
        sets.into_iter().try_for_each(|set| self.members(set, x, group))?;
        for pattern in patterns {
            let test = self.membership(pattern, &Values::any(x), group)?;
            group.filter(test);
        }
        Ok(())
    }

    fn remove(&mut self, removed: &Expr, x: &Variable, group: &mut Group) -> Result {
        for operand in removed.disjuncts() {
            match operand {
                Expr::Entity(name) => {
                    let entity = self.converter.node(name)?.into();
                    group.filter(not(Expression::In(Box::new(x.clone().into()), vec![entity])));
                }
                Expr::Literal(_) => {
                    let test = self.membership(operand, &Values::any(x), group)?;
                    group.filter(not(Expression::Coalesce(vec![test, term::Literal::from(false).into()])));
                }
                // Virtuoso answers wrongly, or fails, when MINUS holds more than plain patterns.
                set if !is_flat(set) => {
                    let other = self.fresh("x");
                    let mut same = Group::from(select_distinct(self.group(set, &other)?.finish(), &[&other]));
                    same.filter(binary(other.clone().into(), Expression::Equal, x.clone().into()));
                    group.optional(same);
                    group.filter(not(Expression::Bound(other)));
                }
                set => group.minus(self.group(set, x)?),
            }
        }
        Ok(())
    }

    /// Adds the triples from `x` along the steps, and returns their end.
    fn follow(&mut self, steps: &[Relation], x: &Variable, group: &mut Group) -> Result<Values> {
        let mut end = Values::any(x);
        for (at, step) in steps.iter().enumerate() {
            self.spend()?;
            let next = self.fresh(if at + 1 == steps.len() { "value" } else { "x" });
            self.link(&end.variable, step, next.clone().into(), group)?;
            end = Values { variable: next, numeric: !step.reversed && self.is_numeric(&step.name)? };
        }
        Ok(end)
    }

    fn link(&self, x: &Variable, relation: &Relation, other: TermPattern, group: &mut Group) -> Result {
        let (subject, object) = if relation.reversed { (other, x.clone().into()) } else { (x.clone().into(), other) };
        group.triple(subject, self.converter.node(&relation.name)?, object);
        Ok(())
    }

    fn gives_numbers(&self, form: &Expr) -> Result<bool> {
        Ok(match form {
            Expr::Join(relation, _) | Expr::Has(relation) => relation.reversed && self.is_numeric(&relation.name)?,
            _ => matches!(form, Expr::Count(_) | Expr::Aggregate { .. }),
        })
    }

    fn is_numeric(&self, relation: &Name) -> Result<bool> {
        Ok(self.converter.numeric.contains(self.converter.node(relation)?.as_str()))
    }

    fn fresh(&mut self, word: &str) -> Variable {
        self.variables += 1;
        Variable::new_unchecked(format!("{word}{}", self.variables))
    }

    fn spend(&mut self) -> Result {
        self.patterns += 1;
        match self.patterns {
            ..=MAX_PATTERNS => Ok(()),
            _ => Err(SparqlError::TooLarge(format!("{MAX_PATTERNS} patterns in a query"))),
        }
    }
}

/// Whether the form can hold no more than one entity that it names.
fn is_one_entity(form: &Expr) -> bool {
    match form {
        Expr::And(a, b) => is_one_entity(a) || is_one_entity(b),
        Expr::Except(set, _) | Expr::During { set, .. } | Expr::Superlative { set, .. } => is_one_entity(set),
        _ => matches!(form, Expr::Entity(_)),
    }
}

/// Whether the form is written with no subquery, `MINUS` or `OPTIONAL`.
fn is_flat(form: &Expr) -> bool {
    match form {
        Expr::Join(_, set) if set.is_constant() => true,
        Expr::Join(..) | Expr::And(..) | Expr::Or(..) | Expr::Compare { .. } => {
            form.children().into_iter().all(is_flat)
        }
        _ => matches!(form, Expr::Class(_) | Expr::Has(_) | Expr::Literal(_)),
    }
}

fn as_literal(form: &Expr) -> Option<&Literal> {
    if let Expr::Literal(literal) = form { Some(literal) } else { None }
}

fn rdf_literal(literal: &Literal) -> Result<term::Literal> {
    let invalid =
        |part, error: &dyn std::error::Error| SparqlError::unsupported(format!("the {part} of {literal}: {error}"));
    match &literal.kind {
        LiteralKind::Tagged(tag) => {
            term::Literal::new_language_tagged_literal(&literal.text, tag).map_err(|error| invalid("tag", &error))
        }
        _ => NamedNode::new(literal.datatype())
            .map(|datatype| term::Literal::new_typed_literal(&literal.text, datatype))
            .map_err(|error| invalid("datatype", &error)),
    }
}
