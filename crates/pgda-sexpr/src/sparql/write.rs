//! A form as SPARQL algebra.

use spargebra::Query;
use spargebra::algebra::{
    AggregateExpression, AggregateFunction, Expression, GraphPattern, OrderExpression, PropertyPathExpression,
};
use spargebra::term::{self, GroundTerm, NamedNode, TermPattern, Variable};

use super::algebra::{Group, aggregate, binary, cast, extend, not, project, select_distinct, text};
use super::idiom::Values;
use super::{SparqlConverter, SparqlQuery};
use crate::{
    Aggregation, Comparison, Expr, Extreme, Key, Literal, LiteralKind, Name, Path, Ranks, Relation, SparqlError, Time,
};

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
                self.during(relation, time, x, group)?;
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
            branches.push(listed);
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
                let family = family.into_iter().map(|iri| Ok(node(iri)?.into())).collect::<Result<Vec<_>>>()?;
                let kind = self.fresh("class");
                group.values(&kind, family);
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
                let test = self.membership(set, &values)?;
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
            group.filter(self.membership(pattern, &any_values(x))?);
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
                Expr::Literal(literal) => {
                    let test = matches(literal, &any_values(x))?;
                    group.filter(not(Expression::Coalesce(vec![test, term::Literal::from(false).into()])));
                }
                set => group.minus(self.group(set, x)?),
            }
        }
        Ok(())
    }

    /// Tests values that are already bound against a set, whose literals are patterns.
    fn membership(&mut self, set: &Expr, values: &Values) -> Result<Expression> {
        match set {
            Expr::Literal(literal) => matches(literal, values),
            Expr::Or(a, b) => Ok(binary(self.membership(b, values)?, Expression::Or, self.membership(a, values)?)),
            _ => Ok(self.group(set, &values.variable)?.exists()),
        }
    }

    fn comparison(&mut self, op: Comparison, path: &Path, bound: &Expr, x: &Variable, group: &mut Group) -> Result {
        let test = if let Some(bound) = as_literal(bound).and_then(Literal::magnitude) {
            self.follow(path.steps(), x, group)?.against(Some(op), bound)
        } else {
            let bounds = Values { variable: self.fresh("bound"), numeric: self.gives_numbers(bound)? };
            self.members(bound, &bounds.variable, group)?;
            self.follow(path.steps(), x, group)?.against_values(op, &bounds)
        };
        group.filter(test);
        Ok(())
    }

    fn during(&mut self, relation: &Name, time: &Time, x: &Variable, group: &mut Group) -> Result {
        let named = self.converter.node(relation)?;
        let (start, end) = self.converter.vocabulary.period(named.as_str());
        let date = self.converter.vocabulary.date_of(time);
        let date = date.magnitude().ok_or_else(|| SparqlError::unsupported(format!("the date {date} of a TC")))?;
        let mut sides = [(start, Comparison::LessOrEqual), (end, Comparison::GreaterOrEqual)];
        // The side that the form names comes first, as in the published queries.
        sides.sort_by_key(|(iri, _)| iri != named.as_str());
        for (iri, op) in sides {
            let path = [Relation::plain(Name::Iri(iri))];
            let (mut dated, mut passing) = (Group::default(), Group::default());
            self.follow(&path, x, &mut dated)?;
            let dates = self.follow(&path, x, &mut passing)?;
            passing.filter(dates.against(Some(op), date));
            group.filter(binary(not(dated.exists()), Expression::Or, passing.exists()));
        }
        Ok(())
    }

    /// Finds the keys at the wanted places, then every member that has one of them.
    fn superlative(&mut self, extreme: Extreme, set: &Expr, key: &Key, ranks: Ranks, x: &Variable) -> Result<Group> {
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
            let key = self.defined(values.key(), "key", &mut group);
            // The first place needs no grouping: whoever has the best value has it as its own best.
            if ranks == Ranks::FIRST {
                return Ok((group, key));
            }
            aggregate(if extreme == Extreme::Max { AggregateFunction::Max } else { AggregateFunction::Min }, key, false)
        };
        let (key, mut grouped) = (self.fresh("key"), Group::default());
        grouped.join(self.summary(group, Some(x), per_member, &key, None));
        Ok((grouped, key))
    }

    fn count(&mut self, set: &Expr, x: &Variable) -> Result<GraphPattern> {
        let member = self.fresh("x");
        let members = self.group(set, &member)?;
        Ok(self.summary(members, None, aggregate(AggregateFunction::Count, member, true), x, None))
    }

    fn total(&mut self, op: Aggregation, set: &Expr, path: &Path, x: &Variable) -> Result<GraphPattern> {
        let member = self.fresh("x");
        let mut pairs = self.group(set, &member)?;
        let values = self.follow(path.steps(), &member, &mut pairs)?;
        let mut rows = Group::default();
        rows.join(select_distinct(pairs.finish(), &[&member, &values.variable]));
        let number = self.defined(values.scalar(), "number", &mut rows);
        // Virtuoso sends only six digits of a double, and divides integers as integers.
        let term = cast("decimal", number.clone().into());
        let function = if op == Aggregation::Sum { AggregateFunction::Sum } else { AggregateFunction::Avg };
        Ok(self.summary(rows, None, aggregate(function, term, false), x, Some(number)))
    }

    /// `SELECT ?by (aggregate AS ?result) { rows } GROUP BY ?by HAVING (COUNT(?needs) > 0)`
    fn summary(
        &mut self,
        rows: Group,
        by: Option<&Variable>,
        of_rows: AggregateExpression,
        result: &Variable,
        needs: Option<Variable>,
    ) -> GraphPattern {
        // These two never appear in print, where their aggregates stand in their place.
        let [value, count] = ["of", "rows"].map(|word| Variable::new_unchecked(format!("{}_{word}", result.as_str())));
        let mut aggregates = vec![(value.clone(), of_rows)];
        aggregates
            .extend(needs.clone().map(|needs| (count.clone(), aggregate(AggregateFunction::Count, needs, false))));
        let variables = by.into_iter().cloned().collect();
        let mut pattern = GraphPattern::Group { inner: Box::new(rows.finish()), variables, aggregates };
        if needs.is_some() {
            let expr = binary(count.into(), Expression::Greater, term::Literal::from(0).into());
            pattern = GraphPattern::Filter { expr, inner: Box::new(pattern) };
        }
        project(extend(pattern, result, value.into()), &by.into_iter().chain([result]).collect::<Vec<_>>())
    }

    /// A variable for the expression, in the rows where it has a value.
    fn defined(&mut self, expression: Expression, word: &str, group: &mut Group) -> Variable {
        if let Expression::Variable(variable) = expression {
            return variable;
        }
        let variable = self.fresh(word);
        group.bind(&variable, expression);
        group.filter(Expression::Bound(variable.clone()));
        variable
    }

    /// Adds the triples from `x` along the steps, and returns their end.
    fn follow(&mut self, steps: &[Relation], x: &Variable, group: &mut Group) -> Result<Values> {
        let mut end = any_values(x);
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

fn any_values(variable: &Variable) -> Values {
    Values { variable: variable.clone(), numeric: false }
}

fn as_literal(form: &Expr) -> Option<&Literal> {
    if let Expr::Literal(literal) = form { Some(literal) } else { None }
}

/// [`Literal::matches`]
fn matches(literal: &Literal, values: &Values) -> Result<Expression> {
    Ok(match (literal.matched_magnitude(), &literal.kind) {
        (Some(magnitude), _) => values.against(None, magnitude),
        (_, LiteralKind::Tagged(_)) => {
            binary(values.variable.clone().into(), Expression::SameTerm, rdf_literal(literal)?.into())
        }
        _ => binary(values.lexical(), Expression::Equal, text(&literal.text)),
    })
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
