//! Graph patterns as facts.

use spargebra::algebra::{Expression, GraphPattern, PropertyPathExpression};
use spargebra::term::{GroundTerm, NamedNodePattern, TermPattern, Variable};

use super::fact::{Fact, Var};
use super::{Reader, Result, Scope, unsupported, within_limits};
use crate::sparql::idiom::recognize_reading;
use crate::sparql::select::Select;
use crate::{Expr, MAX_OPERATORS, Name};

impl Reader<'_> {
    pub(super) fn pattern(&mut self, pattern: &GraphPattern, scope: &mut Scope, facts: &mut Vec<Fact>) -> Result {
        use GraphPattern::*;
        // A group is a chain down its left side, which may be long.
        let mut chain = vec![pattern];
        while let Some(Join { left, .. } | LeftJoin { left, .. } | Minus { left, .. })
        | Some(Extend { inner: left, .. } | Filter { inner: left, .. }) = chain.last()
        {
            chain.push(left);
        }
        chain.into_iter().rev().try_for_each(|link| self.element(link, scope, facts))
    }

    /// One link of a group, whose left side is already read.
    fn element(&mut self, pattern: &GraphPattern, scope: &mut Scope, facts: &mut Vec<Fact>) -> Result {
        use GraphPattern::*;
        match pattern {
            Bgp { patterns } => {
                for triple in patterns {
                    let NamedNodePattern::NamedNode(predicate) = &triple.predicate else {
                        return unsupported(format!("the variable {} as a predicate", triple.predicate));
                    };
                    let [subject, object] = [&triple.subject, &triple.object].map(|term| self.term(term, scope, facts));
                    facts.push(Fact::Edge(subject, Name::iri(predicate.as_str()), object));
                }
            }
            Path { subject, path, object } => {
                if !self.class_path(subject, path, object, scope, facts) {
                    let [subject, object] = [subject, object].map(|term| self.term(term, scope, facts));
                    self.path(subject, path, object, facts)?;
                }
            }
            Join { right, .. } => self.pattern(right, scope, facts)?,
            Filter { expr, .. } => self.filter(expr, scope, facts)?,
            Union { .. } => facts.push(self.union(pattern, scope)?),
            Minus { right, .. } => facts.push(self.absent(right, scope)?),
            LeftJoin { right, expression, .. } => {
                let mut optional = Vec::new();
                self.pattern(right, scope, &mut optional)?;
                expression.iter().try_for_each(|test| self.filter(test, scope, &mut optional))?;
                facts.push(Fact::Optional(optional));
            }
            Extend { variable, expression, .. } => self.bind(variable, expression, scope, facts)?,
            Values { variables, bindings } => facts.push(self.values(variables, bindings, scope)?),
            Graph { .. } => return unsupported("GRAPH"),
            Service { .. } => return unsupported("SERVICE"),
            _ if Select::is_one(pattern) => self.subquery(pattern, false, scope, facts)?,
            _ => return unsupported("an extension of SPARQL 1.1"),
        }
        Ok(())
    }

    fn union(&mut self, mut pattern: &GraphPattern, scope: &mut Scope) -> Result<Fact> {
        let mut branches = Vec::new();
        while let GraphPattern::Union { left, right } = pattern {
            branches.push(&**right);
            pattern = left;
        }
        self.unions += 1;
        let lists = branches.into_iter().chain([pattern]).map(|branch| {
            let mut facts = Vec::new();
            self.pattern(branch, scope, &mut facts).map(|()| facts)
        });
        let lists = lists.collect::<Result<_>>()?;
        self.unions -= 1;
        Ok(Fact::Any(lists))
    }

    /// `MINUS` or `NOT EXISTS`, whose new variables are its own.
    pub(super) fn absent(&mut self, pattern: &GraphPattern, scope: &Scope) -> Result<Fact> {
        let mut facts = Vec::new();
        self.negations += 1;
        self.pattern(pattern, &mut scope.clone(), &mut facts)?;
        self.negations -= 1;
        Ok(Fact::Not(facts))
    }

    pub(super) fn bind(
        &mut self,
        name: &Variable,
        value: &Expression,
        scope: &mut Scope,
        facts: &mut Vec<Fact>,
    ) -> Result {
        let may_clash = self.unions > 0 && recognize_reading(value).is_none();
        let value = self.operand(value, scope, facts)?;
        // Another branch of a UNION may give the same name to another variable.
        if may_clash || scope.contains_key(name.as_str()) {
            facts.push(Fact::Same(self.variable(name.as_str(), scope), value));
        } else {
            scope.insert(name.as_str().into(), value);
        }
        Ok(())
    }

    fn values(&mut self, variables: &[Variable], rows: &[Vec<Option<GroundTerm>>], scope: &mut Scope) -> Result<Fact> {
        let [variable] = variables else { return unsupported("VALUES of several variables") };
        let terms = rows.iter().flatten().map(|term| match term {
            Some(GroundTerm::NamedNode(node)) => Ok(self.entity(node)),
            Some(GroundTerm::Literal(literal)) => Ok(self.literal(literal).into()),
            _ => unsupported("UNDEF in VALUES"),
        });
        let set = either(terms.collect::<Result<_>>()?)?;
        Ok(Fact::Member(self.variable(variable.as_str(), scope), set))
    }

    fn term(&mut self, term: &TermPattern, scope: &mut Scope, facts: &mut Vec<Fact>) -> Var {
        let constant = match term {
            TermPattern::Variable(variable) => return self.variable(variable.as_str(), scope),
            TermPattern::NamedNode(node) => self.entity(node),
            TermPattern::Literal(literal) => self.literal(literal).into(),
            blank => return self.variable(&blank.to_string(), scope),
        };
        self.constant(constant, facts)
    }

    /// The parser splits `?x a/rdfs:subClassOf* C` at a blank node. This takes the second half, and
    /// turns the edge that was the first into the class.
    fn class_path(
        &mut self,
        subject: &TermPattern,
        path: &PropertyPathExpression,
        object: &TermPattern,
        scope: &Scope,
        facts: &mut [Fact],
    ) -> bool {
        use PropertyPathExpression::{NamedNode, ZeroOrMore};
        let (TermPattern::BlankNode(_), ZeroOrMore(step), TermPattern::NamedNode(class)) = (subject, path, object)
        else {
            return false;
        };
        let vocabulary = &self.converter.vocabulary;
        let climbs =
            matches!(&**step, NamedNode(step) if vocabulary.subclass_relation.as_deref() == Some(step.as_str()));
        let kind = scope.get(&subject.to_string()).filter(|_| climbs);
        facts.iter_mut().any(|fact| match fact {
            Fact::Edge(member, is_a, to) if kind == Some(to) && is_a.as_str() == vocabulary.type_relation => {
                *fact = Fact::Member(*member, Expr::Class(Name::iri(class.as_str())));
                true
            }
            _ => false,
        })
    }

    fn path(&mut self, from: Var, path: &PropertyPathExpression, to: Var, facts: &mut Vec<Fact>) -> Result {
        use PropertyPathExpression::*;
        match path {
            NamedNode(node) => facts.push(Fact::Edge(from, Name::iri(node.as_str()), to)),
            Reverse(path) => self.path(to, path, from, facts)?,
            Sequence(first, second) => {
                let middle = self.fresh();
                self.path(from, first, middle, facts)?;
                self.path(middle, second, to, facts)?;
            }
            Alternative(a, b) => {
                let mut lists = vec![Vec::new(), Vec::new()];
                [a, b].into_iter().zip(&mut lists).try_for_each(|(path, facts)| self.path(from, path, to, facts))?;
                facts.push(Fact::Any(lists));
            }
            other => return unsupported(format!("the property path {other}")),
        }
        Ok(())
    }
}

/// The union of some sets.
pub(super) fn either(sets: Vec<Expr>) -> Result<Expr> {
    match sets.into_iter().take(MAX_OPERATORS).reduce(|union, set| set.or(union)) {
        Some(union) => within_limits(union),
        None => unsupported("an empty list of values"),
    }
}
