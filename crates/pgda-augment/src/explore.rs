//! Reverse exploration: from an answer to a new form of a known shape.

use pgda_graph::{Direction, Ending, Hop, Sample, Term, ValueType, Walker};
use pgda_sexpr::{Expr, Key, Literal, LiteralKind, Name, Path, Relation};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Error;
use crate::context::Context;
use crate::values::{as_asked, round_bound};

/// One try at a form. Every choice is a random one among what the graph has at the node reached,
/// and takes a bounded sample, so a hub costs no more than any other node.
pub(crate) struct Explorer<'a, R> {
    context: &'a Context<'a>,
    rng: &'a mut R,
    visited: Vec<Term>,
}

impl<'a, R: Rng> Explorer<'a, R> {
    pub(crate) fn new(context: &'a Context<'a>, rng: &'a mut R) -> Self {
        Self { context, rng, visited: Vec::new() }
    }

    /// A form with the operators, directions and mediators of `mould` whose set holds `node`. Under
    /// a count or a superlative, it is the set that they apply to that holds it.
    pub(crate) fn explore(&mut self, mould: &Expr, node: &Term) -> Result<Option<Expr>, Error> {
        Ok(Some(match mould {
            Expr::Entity(_) => found!(node.as_iri().map(|iri| Expr::entity(Name::iri(iri)))),
            Expr::Class(_) => Expr::class(found!(self.context.class_of(node, self.rng)?)),
            Expr::Literal(_) => found!(node.as_literal().and_then(as_asked)).into(),
            Expr::Join(relation, set) => {
                let (hop, next) = found!(self.step(relation, matches!(**set, Expr::Literal(_)), node)?);
                Expr::join(hop.to_step(), found!(self.explore(set, &next)?))
            }
            Expr::And(a, b) => {
                let (a, b) = (found!(self.explore(a, node)?), found!(self.explore(b, node)?));
                found!(self.narrowing(a, b)?)
            }
            Expr::Count(set) => found!(self.explore(set, node)?).count(),
            Expr::Superlative { extreme, set, key: Key::Value(_), ranks } => {
                let (set, (path, ..)) = (found!(self.explore(set, node)?), found!(self.ordered_value(node)?));
                let best = set.clone().ranked(*extreme, Key::Value(path.clone()), *ranks);
                let ranked = set.and(Expr::Has(path.steps()[0].clone()));
                found!((self.size(&best)? < self.size(&ranked)?).then_some(best))
            }
            Expr::Compare { op, bound, .. } => {
                let (path, ValueType::Number, value) = found!(self.ordered_value(node)?) else { return Ok(None) };
                Expr::compare(*op, path, marked_like(found!(round_bound(*op, &value)), bound))
            }
            _ => return Ok(None),
        }))
    }

    fn size(&self, set: &Expr) -> Result<usize, Error> {
        Ok(self.context.answers(set)?.len())
    }

    /// One hop back from `node`, in the direction of `like`, to a mediator if that leads to one.
    fn step(&mut self, like: &Relation, to_value: bool, node: &Term) -> Result<Option<(Hop, Term)>, Error> {
        let (inputs, like) = (self.context.inputs, Hop::of_step(like));
        let mediated = [inputs.schema.leads_to_mediator(&like)];
        let named = if to_value { Ending::Value } else { Ending::Entity };
        let ending = if mediated[0] { Ending::Anywhere } else { named };
        let walker = Walker::new(inputs.graph, inputs.schema).ending(ending).mediated(&mediated);
        self.visited.push(node.clone());
        let mut walks = walker.walks(node, &[like.direction], Sample::new(3, self.rng.random()))?;
        walks.retain(|walk| !self.visited.contains(walk.end()));
        let walk = found!(walks.first());
        self.visited.push(walk.end().clone());
        Ok(Some((walk.hops[0].clone(), walk.end().clone())))
    }

    /// `(AND a b)`, unless one condition adds nothing to the other. A class may.
    fn narrowing(&self, a: Expr, b: Expr) -> Result<Option<Expr>, Error> {
        let both = a.clone().and(b.clone());
        if matches!(a, Expr::Class(_)) || matches!(b, Expr::Class(_)) {
            return Ok(Some(both));
        }
        Ok((self.size(&both)? < self.size(&a)?.min(self.size(&b)?)).then_some(both))
    }

    /// One of a node's numbers or dates, with the path to it.
    fn ordered_value(&mut self, node: &Term) -> Result<Option<(Path, ValueType, Term)>, Error> {
        let inputs = self.context.inputs;
        let is_ordered = |hop: &Hop| {
            let relation = inputs.schema.relation(&hop.relation).filter(|_| hop.direction == Direction::Forward);
            relation.is_some_and(|relation| {
                relation.value_type.is_ordered() && !relation.is_metadata && !relation.holds_names
            })
        };
        let hops: Vec<_> = inputs.graph.hops(node)?.into_iter().map(|(hop, _)| hop).filter(is_ordered).collect();
        let hop = found!(hops.choose(self.rng));
        let value = found!(inputs.graph.neighbours(node, hop, Sample::new(1, self.rng.random()))?.pop());
        Ok(Some((hop.to_step().into(), inputs.schema.value_type(hop), value)))
    }
}

/// The number with the datatype of the mould's bound, if that is an integer.
fn marked_like(number: Literal, like: &Expr) -> Literal {
    match like {
        Expr::Literal(Literal { kind: kind @ LiteralKind::Typed(datatype), .. }) if datatype.ends_with("#integer") => {
            Literal { kind: kind.clone(), ..number }
        }
        _ => number,
    }
}
