//! Evaluates forms over ids, for every back end that holds its triples itself.
//!
//! A form becomes a [`Plan`], each part of which knows roughly how many members it has. A plan can
//! list its members or filter a given set, so an intersection lists its cheapest side and filters by
//! the other, and a large class is never listed only to test a few nodes.

mod compile;
mod order;
mod sets;

use std::cell::Cell;

use pgda_sexpr::{Comparison, Expr, Literal, Magnitude};

use crate::{Conventions, Direction, Error, Result, Term};

pub(crate) type Id = u32;
/// Ids in order, each once.
type Set = Vec<Id>;

/// What an answer costs of the budget, for the memory that its text takes.
const STEPS_PER_ANSWER: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub relation: Id,
    pub direction: Direction,
}

impl Step {
    fn back(self) -> Self {
        Self { direction: self.direction.reversed(), ..self }
    }
}

/// Triples over ids, for the length of one evaluation. Lists of ids are sorted and distinct.
pub(crate) trait Source {
    /// The id of any term, whether or not the graph has it.
    fn id(&self, term: &Term) -> Id;
    fn iri_id(&self, iri: &str) -> Id {
        self.id(&Term::iri(iri))
    }
    fn relation(&self, iri: &str) -> Option<Id>;
    /// The terms with these ids, sorted.
    fn terms(&self, ids: &[Id]) -> Vec<Term>;
    /// Reads the lexical form, if the term is a literal.
    fn with_text<T>(&self, id: Id, read: impl FnOnce(&str) -> T) -> Option<T>;
    /// The graph's literals with this lexical form, if they can be found without a scan.
    fn literals_spelled(&self, text: &str) -> Option<Vec<Id>>;
    /// Appends the nodes that a step leads to.
    fn follow(&self, node: Id, step: Step, out: &mut Vec<Id>);
    fn links(&self, node: Id, step: Step, far: Id) -> bool;
    fn objects(&self, relation: Id) -> Vec<Id>;
    /// Roughly how many nodes a step leads to from this one.
    fn fan_out(&self, node: Id, step: Step) -> u64;
    /// Roughly how many triples the relation has, and how many nodes the step leads to from a typical one.
    fn size(&self, step: Step) -> (u64, u64);
}

struct Plan {
    shape: Shape,
    /// Roughly the work of listing the members; [`Plan::ENDLESS`] if they can only be tested.
    cost: u64,
}

enum Shape {
    Known(Set),
    /// The nodes from which the step leads into the plan.
    Before(Step, Box<Plan>),
    /// Both plans; the first is the cheaper.
    And(Box<[Plan; 2]>),
    Or(Box<[Plan; 2]>),
    Except(Box<[Plan; 2]>),
    Passing(Test),
}

enum Test {
    Anything,
    Matches(Literal),
    /// This number, or a time within this one.
    Within(Magnitude),
    /// A value that passes against some of the bounds.
    Compares(Comparison, Vec<Magnitude>),
}

impl Plan {
    const ENDLESS: u64 = u64::MAX;
}

struct Evaluator<'a, S> {
    source: &'a S,
    conventions: &'a Conventions,
    steps_left: Cell<u64>,
}

/// The sorted answers of a resolved form.
pub(crate) fn answers(source: &impl Source, conventions: &Conventions, form: &Expr) -> Result<Vec<Term>> {
    let evaluator = Evaluator { source, conventions, steps_left: Cell::new(conventions.options.budget) };
    let members = evaluator.set_of(form)?;
    evaluator.spend(members.len() * STEPS_PER_ANSWER)?;
    Ok(source.terms(&members))
}

impl<S: Source> Evaluator<'_, S> {
    #[inline]
    fn spend(&self, steps: usize) -> Result<()> {
        let Some(left) = self.steps_left.get().checked_sub(steps as u64) else {
            return Err(Error::Budget { limit: self.conventions.options.budget });
        };
        self.steps_left.set(left);
        Ok(())
    }

    #[inline]
    fn magnitude(&self, id: Id) -> Option<Magnitude> {
        self.source.with_text(id, Magnitude::of).flatten()
    }
}
