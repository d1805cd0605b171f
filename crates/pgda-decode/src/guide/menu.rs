//! What the grammar and the schema offer at each point of a form.

use std::collections::HashMap;

use pgda_graph::{Graph, Hop, Kinds, Schema, Term};
use pgda_sexpr::path::{Direction, Lexeme, Mark, Next, Reader, Slot, Usage};
use pgda_sexpr::{Candidate, Expr, Lexicon, Refusal, Relation, Role};

use crate::error::Result;

/// The lexemes that may come next.
#[derive(Default)]
pub(super) struct Offer {
    /// Those that can be listed.
    pub lexemes: Vec<Lexeme>,
    /// Slots that the model may fill with a text of its own.
    pub free: Vec<Slot>,
    pub may_end: bool,
}

/// The names that one question's form can use.
pub(super) struct Menu<'a> {
    /// Without one, any node may have any of the lexicon's relations and classes.
    schema: Option<&'a Schema>,
    lexicon: &'a Lexicon,
    /// The kinds of the linked entities, by their spelled name.
    entities: HashMap<&'a str, Kinds>,
    /// The parser's names for relations that the graph lacks. Ruling them out would steer it to another.
    absent: Vec<&'a str>,
}

impl<'a> Menu<'a> {
    pub(super) fn new(
        graph: &dyn Graph,
        schema: &'a Schema,
        lexicon: &'a Lexicon,
        candidates: &'a [Candidate],
    ) -> Result<Self> {
        let mut entities: HashMap<&str, Kinds> = HashMap::new();
        for candidate in candidates {
            let kinds = entities.entry(&candidate.name).or_default();
            *kinds = kinds.union(&schema.kinds_of(graph, &Term::iri(&candidate.iri))?);
        }
        let absent =
            lexicon.entries(Role::Relation).filter(|(iri, _)| schema.relation(iri).is_none()).map(|(_, name)| name);
        Ok(Self { schema: Some(schema), lexicon, entities, absent: absent.chain([Refusal::Relation.text()]).collect() })
    }

    pub(super) fn of_lexicon(lexicon: &'a Lexicon) -> Self {
        Self { schema: None, lexicon, entities: HashMap::new(), absent: Vec::new() }
    }

    pub(super) fn offer(&self, reader: &Reader) -> Offer {
        let kinds = reader.origin().and_then(|origin| self.kinds(&origin));
        let mut offer = Offer::default();
        for next in reader.expected() {
            let names = match next {
                Next::End => {
                    offer.may_end = true;
                    continue;
                }
                Next::Mark(mark) => {
                    offer.lexemes.extend(self.leads_on(mark, kinds.as_ref()).then(|| mark.into()));
                    continue;
                }
                Next::Slot(Slot::Class) => self.classes(kinds.as_ref()),
                Next::Slot(Slot::Relation { usage: Usage::Time, .. }) => self.relations(None, Direction::Out),
                Next::Slot(Slot::Relation { direction, .. }) => {
                    [self.relations(kinds.as_ref(), direction), self.absent.clone()].concat()
                }
                Next::Slot(slot) => {
                    offer.free.push(slot);
                    self.entities.keys().copied().filter(|_| slot == Slot::Entity).collect()
                }
            };
            offer.lexemes.extend(names.into_iter().map(Lexeme::name));
        }
        offer
    }

    /// Whether some name can follow the mark, so that a beam does not take it only to die.
    fn leads_on(&self, mark: Mark, kinds: Option<&Kinds>) -> bool {
        mark != Mark::Class || !self.classes(kinds).is_empty()
    }

    fn classes(&self, kinds: Option<&Kinds>) -> Vec<&'a str> {
        let Some(schema) = self.schema else { return self.all(Role::Class) };
        let classes = kinds.map_or_else(|| schema.classes().iter().collect(), |kinds| schema.classes_of(kinds));
        classes.into_iter().filter_map(|class| self.lexicon.name(Role::Class, &class.iri)).collect()
    }

    /// The schema does not say which nodes have metadata such as a type, so that is always on offer.
    fn relations(&self, kinds: Option<&Kinds>, direction: Direction) -> Vec<&'a str> {
        let Some((schema, kinds)) = self.schema.zip(kinds) else { return self.all(Role::Relation) };
        let is_forward = |hop: &Hop| hop.direction == pgda_graph::Direction::Forward;
        let hops = schema.hops(kinds).into_iter().filter(|hop| is_forward(hop) == (direction == Direction::Out));
        let metadata = schema.relations().iter().filter(|relation| relation.is_metadata).map(|relation| &relation.iri);
        hops.map(|hop| &hop.relation).chain(metadata).filter_map(|iri| self.lexicon.name(Role::Relation, iri)).collect()
    }

    fn all(&self, role: Role) -> Vec<&'a str> {
        self.lexicon.entries(role).map(|(_, name)| name).collect()
    }

    /// The kinds of node in a form with spelled names, or `None` if they may be any.
    fn kinds(&self, form: &Expr) -> Option<Kinds> {
        match form {
            Expr::Entity(name) => self.entities.get(name.as_str()).cloned(),
            Expr::Class(name) => {
                Some(self.schema?.kinds_of_class(self.lexicon.iri(Role::Class, name.as_str())?).clone())
            }
            Expr::Literal(_) => None,
            Expr::Join(relation, _) | Expr::Has(relation) => self.members(relation),
            Expr::Compare { path, .. } => self.members(path.steps().first()?),
            Expr::And(a, b) => self.kinds(a).into_iter().chain(self.kinds(b)).reduce(|a, b| a.intersection(&b)),
            Expr::Or(a, b) => Some(self.kinds(a)?.union(&self.kinds(b)?)),
            Expr::Except(set, _) | Expr::Superlative { set, .. } | Expr::During { set, .. } => self.kinds(set),
            Expr::Count(_) | Expr::Aggregate { .. } | Expr::Ask(_) => Some(Kinds::default()),
        }
    }

    /// The kinds in `(JOIN relation anything)`.
    fn members(&self, relation: &Relation) -> Option<Kinds> {
        let iri = self.lexicon.iri(Role::Relation, relation.name.as_str())?;
        let hop = if relation.reversed { Hop::forward(iri) } else { Hop::backward(iri) };
        let schema = self.schema?;
        (!schema.relation(iri)?.is_metadata).then(|| schema.after(&hop).clone())
    }
}
