//! Finds paths of a given shape from a node.

use pgda_sexpr::Expr;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Direction, Graph, Hop, Result, Sample, Schema, Term};

/// How many calls on the graph a walker may make for each hop of each path that is wanted.
const CALLS_PER_HOP: usize = 24;

/// A path through a graph.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Walk {
    /// The start, and the node after each hop. None comes twice.
    pub nodes: Vec<Term>,
    /// The hops, from the start on.
    pub hops: Vec<Hop>,
}

impl Walk {
    /// The last node.
    pub fn end(&self) -> &Term {
        &self.nodes[self.hops.len()]
    }

    /// The form that starts at the last node and follows the path back, so that the first node is
    /// among its answers. There is none if the last node is blank.
    pub fn form_back(&self) -> Option<Expr> {
        Some(self.hops.iter().rfold(self.end().to_expr()?, |set, hop| hop.reversed().apply(set)))
    }
}

/// Where a path may end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// At an entity that a question can name: an IRI that is no mediator.
    #[default]
    Entity,
    /// At a literal.
    Value,
    /// Anywhere.
    Anywhere,
}

/// Samples the paths that leave a node in a given sequence of directions.
///
/// Metadata relations are never followed, and no path passes through a literal. Each choice is
/// between hops first and nodes second, so a hub weighs no more than any other node and costs no more.
/// Where there are few paths, all are found.
#[derive(Clone, Copy)]
pub struct Walker<'a> {
    graph: &'a dyn Graph,
    schema: &'a Schema,
    ending: Ending,
    mediated: Option<&'a [bool]>,
}

/// A node of the tree of paths, grown on demand and pruned as it is used up.
struct Fork {
    node: Term,
    branches: Option<Vec<(Hop, Option<Vec<Fork>>)>>,
}

struct Search<'a> {
    walker: Walker<'a>,
    directions: &'a [Direction],
    limit: usize,
    random: ChaCha8Rng,
    calls_left: usize,
    walk: Walk,
}

impl<'a> Walker<'a> {
    /// A walker whose paths end at an entity.
    pub fn new(graph: &'a dyn Graph, schema: &'a Schema) -> Self {
        Self { graph, schema, ending: Ending::default(), mediated: None }
    }

    /// Sets where paths may end.
    #[must_use]
    pub fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }

    /// Demands, for each hop, that it does or does not arrive at a mediator.
    #[must_use]
    pub fn mediated(self, pattern: &'a [bool]) -> Self {
        Self { mediated: Some(pattern), ..self }
    }

    /// Up to `sample.limit` distinct paths from `start`, one hop for each direction.
    pub fn walks(&self, start: &Term, directions: &[Direction], sample: Sample) -> Result<Vec<Walk>> {
        let mut search = Search {
            walker: *self,
            directions,
            limit: sample.limit,
            random: ChaCha8Rng::seed_from_u64(sample.seed),
            calls_left: sample.limit.saturating_mul(directions.len() * CALLS_PER_HOP),
            walk: Walk { nodes: vec![start.clone()], hops: Vec::new() },
        };
        let (mut root, mut walks) = (Fork { node: start.clone(), branches: None }, Vec::new());
        while walks.len() < sample.limit
            && let Some(walk) = search.descend(&mut root)?
        {
            walks.push(walk);
        }
        Ok(walks)
    }
}

impl Search<'_> {
    /// A path below `fork` that has not been given yet, if there is one within the budget.
    fn descend(&mut self, fork: &mut Fork) -> Result<Option<Walk>> {
        let depth = self.walk.hops.len();
        if depth == self.directions.len() {
            return Ok(fork.branches.replace(Vec::new()).is_none().then(|| self.walk.clone()));
        }
        let branches = match &mut fork.branches {
            Some(branches) => branches,
            empty => empty.insert(self.hops(&fork.node, depth)?.into_iter().map(|hop| (hop, None)).collect()),
        };
        while !branches.is_empty() {
            let branch = self.random.random_range(0..branches.len());
            let (hop, forks) = &mut branches[branch];
            let forks = match forks {
                Some(forks) => forks,
                empty => empty.insert(self.forks(&fork.node, hop, depth)?),
            };
            if forks.is_empty() {
                branches.swap_remove(branch);
                continue;
            }
            let next = self.random.random_range(0..forks.len());
            self.walk.nodes.push(forks[next].node.clone());
            self.walk.hops.push(hop.clone());
            let found = self.descend(&mut forks[next])?;
            self.walk.nodes.pop();
            self.walk.hops.pop();
            if found.is_some() {
                return Ok(found);
            }
            forks.swap_remove(next);
        }
        Ok(None)
    }

    fn may_call(&mut self) -> bool {
        self.calls_left.checked_sub(1).map(|left| self.calls_left = left).is_some()
    }

    fn hops(&mut self, node: &Term, depth: usize) -> Result<Vec<Hop>> {
        if !self.may_call() {
            return Ok(Vec::new());
        }
        let Walker { graph, schema, ending, mediated } = self.walker;
        let must_be_nameable = depth + 1 == self.directions.len() && ending != Ending::Anywhere;
        let wanted = mediated.and_then(|pattern| pattern.get(depth).copied()).or(must_be_nameable.then_some(false));
        let fits = |hop: &Hop| {
            hop.direction == self.directions[depth]
                && schema.relation(&hop.relation).is_some_and(|relation| !relation.is_metadata)
                && wanted.is_none_or(|wanted| schema.leads_to_mediator(hop) == wanted)
        };
        Ok(graph.hops(node)?.into_iter().map(|(hop, _)| hop).filter(fits).collect())
    }

    fn forks(&mut self, node: &Term, hop: &Hop, depth: usize) -> Result<Vec<Fork>> {
        if !self.may_call() {
            return Ok(Vec::new());
        }
        // Some of the sample will be dead ends.
        let sample = Sample::new(self.limit.saturating_mul(2).saturating_add(16), self.random.random());
        let fits = |next: &Term| match (depth + 1 == self.directions.len(), self.walker.ending) {
            (false, _) => next.as_literal().is_none(),
            (true, Ending::Entity) => next.as_iri().is_some(),
            (true, Ending::Value) => next.as_literal().is_some(),
            (true, Ending::Anywhere) => true,
        };
        let nodes = self.walker.graph.neighbours(node, hop, sample)?.into_iter();
        Ok(nodes
            .filter(|next| fits(next) && !self.walk.nodes.contains(next))
            .map(|node| Fork { node, branches: None })
            .collect())
    }
}
