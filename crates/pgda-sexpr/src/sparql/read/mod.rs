//! A query as a form.
//!
//! The algebra is flattened into [`Fact`]s about numbered variables, one for each occurrence of a
//! constant too. A form exists if those facts make a tree that hangs from the answer.

mod dialect;
mod fact;
mod filter;
mod meter;
mod order;
mod pattern;
mod period;
mod subquery;
mod tree;

use std::collections::{BTreeSet, HashMap};

use spargebra::algebra::GraphPattern;
use spargebra::term::{self, NamedNode};
use spargebra::{Query, SparqlParser};

use super::select::Select;
use super::{Conversion, Note, SparqlConverter, SparqlQuery};
use crate::error::shallower;
use crate::{Expr, Literal, Name, SparqlError, XSD};
use fact::{Fact, Var};

type Result<T = ()> = std::result::Result<T, SparqlError>;

/// The variables that a place in the query can see, by name.
type Scope = HashMap<String, Var>;

pub(super) fn form(converter: &SparqlConverter, text: &str) -> Result<Conversion> {
    let mut reader = Reader::new(converter);
    let form = match parse(converter, text)? {
        Query::Select { dataset: None, pattern, .. } => reader.answers(&pattern)?,
        Query::Ask { dataset: None, pattern, .. } => reader.yes_or_no(&pattern)?,
        Query::Select { .. } | Query::Ask { .. } => return unsupported("FROM"),
        Query::Construct { .. } => return unsupported("CONSTRUCT"),
        Query::Describe { .. } => return unsupported("DESCRIBE"),
    };
    let form = within_limits(within_limits(form)?.map_names(|_, name| shortened(converter, name)).arranged())?;
    Ok(Conversion { form, notes: reader.notes.into_iter().collect() })
}

fn parse(converter: &SparqlConverter, text: &str) -> Result<Query> {
    let syntax = |error: &dyn std::error::Error| SparqlError::Syntax(dialect::explained(&error.to_string(), text));
    let mut parser = SparqlParser::new();
    for (prefix, namespace) in &converter.prefixes {
        parser = parser.with_prefix(prefix, namespace).map_err(|error| syntax(&error))?;
    }
    parser.parse_query(&dialect::standard(text)?).map_err(|error| syntax(&error))
}

fn shortened(converter: &SparqlConverter, name: &Name) -> Name {
    let local = converter.base.as_ref().and_then(|base| name.as_str().strip_prefix(base.as_str()));
    local.filter(|&local| local == name.local()).map_or_else(|| name.clone(), Name::bare)
}

fn within_limits(form: Expr) -> Result<Expr> {
    if form.is_within_limits() { Ok(form) } else { Err(SparqlError::TooLarge(shallower())) }
}

fn unsupported<T>(construct: impl Into<String>) -> Result<T> {
    Err(SparqlError::unsupported(construct))
}

struct Reader<'a> {
    converter: &'a SparqlConverter,
    notes: BTreeSet<Note>,
    variables: Var,
    /// The entities met so far, outside `!=`.
    named: BTreeSet<Name>,
    /// Whether the answer is renamed `?value`, as in GrailQA, whose generator gives every node a class.
    grailqa: bool,
    /// How many `UNION`s and negations enclose the pattern at hand.
    unions: usize,
    negations: usize,
    /// The steps of [`tree`] taken so far, and the depth of the current one.
    steps: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn new(converter: &'a SparqlConverter) -> Self {
        let (notes, named) = Default::default();
        Self { converter, notes, named, variables: 0, grailqa: false, unions: 0, negations: 0, steps: 0, depth: 0 }
    }

    fn answers(&mut self, pattern: &GraphPattern) -> Result<Expr> {
        let select = Select::of(pattern);
        let Some([column]) = select.columns else { return unsupported("a SELECT of several columns, or of none") };
        let renames = matches!(select.body, GraphPattern::Extend { inner, .. } if Select::is_one(inner));
        self.grailqa = column.as_str() == "value" && (renames || select.is_grouped() && Select::is_one(select.body));
        let (mut scope, mut facts) = (Scope::new(), Vec::new());
        self.subquery(pattern, true, &mut scope, &mut facts)?;
        self.set_of(facts, scope[column.as_str()])
    }

    fn yes_or_no(&mut self, pattern: &GraphPattern) -> Result<Expr> {
        let (mut scope, mut facts) = (Scope::new(), Vec::new());
        let select = Select::of(pattern);
        if select.is_sliced() || select.is_grouped() {
            return unsupported("an ASK with LIMIT, OFFSET or GROUP BY");
        }
        self.pattern(select.body, &mut scope, &mut facts)?;
        let first = facts.iter().flat_map(Fact::variables).next();
        match scope.get(SparqlQuery::variable().as_str()).copied().or(first) {
            Some(variable) => Ok(self.set_of(facts, variable)?.ask()),
            None => unsupported("an empty ASK"),
        }
    }

    fn fresh(&mut self) -> Var {
        self.variables += 1;
        self.variables
    }

    fn variable(&mut self, name: &str, scope: &mut Scope) -> Var {
        *scope.entry(name.into()).or_insert_with(|| self.fresh())
    }

    /// A variable of its own for this occurrence of a constant, so that constants close no cycles.
    fn constant(&mut self, constant: Expr, facts: &mut Vec<Fact>) -> Var {
        let variable = self.fresh();
        facts.push(Fact::Member(variable, constant));
        variable
    }

    fn entity(&mut self, node: &NamedNode) -> Expr {
        self.named.insert(Name::iri(node.as_str()));
        Expr::Entity(Name::iri(node.as_str()))
    }

    fn literal(&self, literal: &term::Literal) -> Literal {
        let (text, datatype) = (literal.value(), literal.datatype().as_str());
        let typed = || Literal::typed(text, datatype);
        match (literal.language(), datatype.strip_prefix(XSD)) {
            (Some(tag), _) => Literal::tagged(text, tag),
            (_, Some("string")) => Literal::string(text),
            (_, Some("integer" | "decimal")) if !self.grailqa => Literal::bare(text).unwrap_or_else(typed),
            _ => typed(),
        }
    }
}
