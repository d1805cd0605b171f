//! The triples that make an answer one.

use itertools::Itertools;
use pgda_graph::{Direction, Graph, Hop, Result, Sample, Term};
use pgda_sexpr::{Expr, Key, LiteralKind, Path};

/// How many answers, members of a count, or values along a path are shown.
const FEW: usize = 3;

/// A subject, a relation's IRI and an object.
pub type Triple = (Term, String, Term);

/// Triples of the graph that lead to the first few of a form's `answers`. The form's names are IRIs.
pub fn support(graph: &dyn Graph, form: &Expr, answers: &[Term]) -> Result<Vec<Triple>> {
    let mut tracer = Tracer { graph, triples: Vec::new() };
    answers.iter().take(FEW).try_for_each(|answer| tracer.trace(form, answer))?;
    Ok(tracer.triples.into_iter().unique().collect())
}

struct Tracer<'a> {
    graph: &'a dyn Graph,
    triples: Vec<Triple>,
}

impl Tracer<'_> {
    /// Adds the triples that put `member` into `form`, from the form's entities outwards.
    fn trace(&mut self, form: &Expr, member: &Term) -> Result<()> {
        match form {
            Expr::Entity(_) | Expr::Literal(_) => {}
            Expr::Class(_) => self.follow(member, &[Hop::forward(&self.graph.vocabulary().type_relation)])?,
            Expr::Has(relation) => self.follow(member, &[Hop::of_step(relation)])?,
            Expr::Join(relation, set) => {
                let back = Hop::of_step(relation);
                if let Some(source) = self.first_in(set, self.graph.neighbours(member, &back, Sample::ALL)?)? {
                    self.trace(set, &source)?;
                    self.add(member, &back, &source);
                }
            }
            Expr::And(a, b) => [a, b].into_iter().try_for_each(|side| self.trace(side, member))?,
            Expr::Or(a, b) => {
                self.trace(if self.first_in(a, vec![member.clone()])?.is_some() { a } else { b }, member)?
            }
            Expr::Except(set, _) => self.trace(set, member)?,
            Expr::Compare { path, .. } => self.follow(member, &hops(path))?,
            Expr::Superlative { set, key, .. } => {
                self.trace(set, member)?;
                if let Key::Value(path) | Key::Count { path, .. } = key {
                    self.follow(member, &hops(path))?;
                }
            }
            Expr::During { set, relation, .. } => {
                self.trace(set, member)?;
                self.follow(member, &[Hop::forward(relation.as_str())])?;
            }
            Expr::Count(set) | Expr::Ask(set) | Expr::Aggregate { set, .. } => {
                for counted in self.graph.evaluate(set)?.iter().take(FEW) {
                    self.trace(set, counted)?;
                    if let Expr::Aggregate { path, .. } = form {
                        self.follow(counted, &hops(path))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// The first of `terms` that is a member of `set`.
    fn first_in(&self, set: &Expr, terms: Vec<Term>) -> Result<Option<Term>> {
        if let Expr::Literal(pattern) = set {
            let fits = |term: &Term| {
                term.as_literal().is_some_and(|value| match &value.kind {
                    LiteralKind::Tagged(language) => pattern.matches(&value.text, Some(language)),
                    _ => pattern.matches(&value.text, None),
                })
            };
            return Ok(terms.into_iter().find(fits));
        }
        let members = self.graph.evaluate(set)?;
        Ok(terms.into_iter().find(|term| members.binary_search(term).is_ok()))
    }

    fn follow(&mut self, from: &Term, hops: &[Hop]) -> Result<()> {
        let Some((hop, rest)) = hops.split_first() else { return Ok(()) };
        for to in self.graph.neighbours(from, hop, Sample::new(if rest.is_empty() { FEW } else { 1 }, 0))? {
            self.add(from, hop, &to);
            self.follow(&to, rest)?;
        }
        Ok(())
    }

    fn add(&mut self, from: &Term, hop: &Hop, to: &Term) {
        let (subject, object) = if hop.direction == Direction::Forward { (from, to) } else { (to, from) };
        self.triples.push((subject.clone(), hop.relation.clone(), object.clone()));
    }
}

fn hops(path: &Path) -> Vec<Hop> {
    path.steps().iter().map(Hop::of_step).collect()
}
