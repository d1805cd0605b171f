//! The grammar of the path spelling, as a machine that takes one lexeme at a time and builds the form.

use super::{Direction, Lexeme, Mark, Next, Slot, Usage};
use crate::{
    Aggregation, Comparison, Expr, Extreme, Key, Literal, LiteralKind, MAX_DEPTH, MAX_OPERATORS, Name, Path, Ranks,
    Relation, Time,
};

const CONSTANTS: [Next; 3] = [Next::Slot(Slot::Entity), Next::Slot(Slot::Number), Next::Slot(Slot::String)];

/// The steps that can also start a chain.
const FILTERS: [Mark; 6] = [Mark::Class, Mark::Has, Mark::Above, Mark::Below, Mark::AtLeast, Mark::AtMost];

/// The steps that need a set.
const STEPS: [Mark; 17] = {
    use Mark::*;
    [Forward, Backward, And, Or, Not, Max, Min, Most, Fewest, Highest, Lowest, During, Now, Count, Sum, Average, Any]
};

#[derive(Clone, Debug, Default)]
pub(super) struct Grammar {
    /// What the innermost chain has built.
    pub(super) set: Option<Expr>,
    state: State,
    /// The chains that wait for the one inside them, outermost first.
    outer: Vec<Waiting>,
}

#[derive(Clone, Debug, Default)]
enum State {
    /// Before a chain's start, or between its steps.
    #[default]
    Between,
    /// Between steps, where the last one can still take more of its path, or places.
    Open(Step),
    Hop(Direction),
    Class,
    /// Before the second chain of this operator.
    Inner(Inner),
    Date,
    /// Before a relation of the step's path. Without a direction, `<<` may still come.
    Path(Step, Option<Direction>),
    /// After `| top`, `| nth` or `| ranks`, with the first place if that is known.
    Place(Option<u32>, Mark),
}

/// An operator that takes a second chain.
#[derive(Clone, Copy, Debug)]
enum Inner {
    And,
    Or,
    Not,
    Bound(Comparison),
    Among(Extreme),
}

#[derive(Clone, Debug)]
struct Waiting {
    set: Option<Expr>,
    inner: Inner,
    /// Whether the inner chain is in parentheses. If not, it ends after one hop.
    grouped: bool,
}

/// A step that takes a path, with the set before it and the path so far.
#[derive(Clone, Debug)]
struct Step {
    before: Option<Expr>,
    op: Op,
    path: Vec<Relation>,
}

#[derive(Clone, Debug)]
enum Op {
    Has,
    Compare(Comparison, Expr),
    Order(Extreme),
    Count(Extreme, Option<Expr>),
    Itself(Extreme),
    Total(Aggregation),
    During(Time),
}

impl Op {
    fn usage(&self) -> Usage {
        match self {
            Self::Has => Usage::Has,
            Self::Compare(..) => Usage::Comparison,
            Self::Order(_) | Self::Itself(_) => Usage::Order,
            Self::Count(..) => Usage::Count,
            Self::Total(_) => Usage::Total,
            Self::During(_) => Usage::Time,
        }
    }

    /// The marks that may prolong the step once it is whole.
    fn sequels(&self) -> &'static [Mark] {
        const ALL: &[Mark] = &[Mark::PathForward, Mark::PathBackward, Mark::Top, Mark::Nth, Mark::Ranks];
        match self {
            Self::Order(_) | Self::Count(..) => ALL,
            Self::Compare(..) | Self::Total(_) => &ALL[..2],
            Self::Itself(_) => &ALL[2..],
            Self::Has | Self::During(_) => &[],
        }
    }
}

impl Step {
    fn result(self) -> Option<Expr> {
        let Self { before, op, mut path } = self;
        let first = |extreme, key| Some(before.clone()?.ranked(extreme, key, Ranks::FIRST));
        Some(match op {
            Op::Order(extreme) => first(extreme, Key::Value(Path::new(path)?))?,
            Op::Count(extreme, among) => {
                first(extreme, Key::Count { path: Path::new(path)?, among: among.map(Box::new) })?
            }
            Op::Itself(extreme) => first(extreme, Key::Itself)?,
            Op::Has => narrow(before, Expr::Has(path.pop()?)),
            Op::Compare(op, bound) => narrow(before, Expr::compare(op, Path::new(path)?, bound)),
            Op::Total(op) => before?.aggregate(op, Path::new(path)?),
            Op::During(time) => before?.during(path.pop()?.name, time),
        })
    }
}

fn narrow(set: Option<Expr>, filter: Expr) -> Expr {
    match set {
        Some(set) => filter.and(set),
        None => filter,
    }
}

impl Grammar {
    pub(super) fn expected(&self) -> Vec<Next> {
        let relation = |direction, usage| Next::Slot(Slot::Relation { direction, usage });
        let [open, back] = [Mark::Open, Mark::PathBackward].map(Next::Mark);
        match &self.state {
            State::Between if self.in_branch() => {
                vec![Next::Mark(Mark::Forward), Next::Mark(Mark::Backward)]
            }
            State::Between if self.set.is_none() => CONSTANTS.into_iter().chain(FILTERS.map(Next::Mark)).collect(),
            State::Between => self.steps(&[]),
            State::Open(step) => self.steps(step.op.sequels()),
            State::Hop(direction) => vec![relation(*direction, Usage::Hop)],
            State::Class => vec![Next::Slot(Slot::Class)],
            State::Inner(Inner::Bound(_)) => vec![Next::Slot(Slot::Number), open],
            State::Inner(Inner::Among(_)) => {
                vec![relation(Direction::Out, Usage::Count), back, open]
            }
            State::Inner(_) => CONSTANTS.into_iter().chain([open]).collect(),
            State::Date => vec![Next::Slot(Slot::Number)],
            State::Path(step, Some(direction)) => vec![relation(*direction, step.op.usage())],
            State::Path(step, None) => vec![relation(Direction::Out, step.op.usage()), back],
            State::Place(..) => vec![Next::Slot(Slot::Place)],
        }
    }

    fn steps(&self, sequels: &[Mark]) -> Vec<Next> {
        let end = if self.outer.is_empty() { Next::End } else { Next::Mark(Mark::Close) };
        STEPS.iter().chain(&FILTERS).chain(sequels).map(|&mark| Next::Mark(mark)).chain([end]).collect()
    }

    /// The machine after one more lexeme, or `None` if that may not come next.
    pub(super) fn after(&self, lexeme: Lexeme) -> Option<Self> {
        let fits = |next: &Next| match (next, &lexeme) {
            (Next::Mark(expected), Lexeme::Mark(mark)) => expected == mark,
            (Next::Slot(Slot::Entity | Slot::Class | Slot::Relation { .. }), Lexeme::Name(_)) => true,
            (Next::Slot(Slot::Number | Slot::Place), Lexeme::Literal(value)) => value.kind == LiteralKind::Bare,
            (Next::Slot(Slot::String), Lexeme::Literal(_)) => true,
            _ => false,
        };
        self.expected().into_iter().find(fits)?;
        let mut next = self.clone();
        let state = std::mem::take(&mut next.state);
        next.state = match lexeme {
            Lexeme::Mark(mark) => next.take_mark(state, mark),
            Lexeme::Name(name) => next.take_name(state, Name::Bare(name)),
            Lexeme::Literal(literal) => next.take_literal(state, literal),
        }?;
        Some(next)
    }

    fn take_mark(&mut self, state: State, mark: Mark) -> Option<State> {
        let extreme = if matches!(mark, Mark::Max | Mark::Most | Mark::Highest) { Extreme::Max } else { Extreme::Min };
        Some(match mark {
            Mark::Forward => State::Hop(Direction::Out),
            Mark::Backward => State::Hop(Direction::In),
            Mark::Class => State::Class,
            Mark::And => State::Inner(Inner::And),
            Mark::Or => State::Inner(Inner::Or),
            Mark::Not => State::Inner(Inner::Not),
            Mark::Above => State::Inner(Inner::Bound(Comparison::Greater)),
            Mark::Below => State::Inner(Inner::Bound(Comparison::Less)),
            Mark::AtLeast => State::Inner(Inner::Bound(Comparison::GreaterOrEqual)),
            Mark::AtMost => State::Inner(Inner::Bound(Comparison::LessOrEqual)),
            Mark::Most | Mark::Fewest => State::Inner(Inner::Among(extreme)),
            Mark::Max | Mark::Min => self.begin(Op::Order(extreme)),
            Mark::Highest | Mark::Lowest => self.apply(self.step(Op::Itself(extreme)))?,
            Mark::Has => self.begin(Op::Has),
            Mark::Sum => self.begin(Op::Total(Aggregation::Sum)),
            Mark::Average => self.begin(Op::Total(Aggregation::Average)),
            Mark::Now => self.begin(Op::During(Time::Now)),
            Mark::During => State::Date,
            Mark::Count => self.change(Expr::count)?,
            Mark::Any => self.change(Expr::ask)?,
            Mark::PathForward => State::Path(self.step_of(state)?, Some(Direction::Out)),
            Mark::PathBackward => State::Path(self.step_of(state)?, Some(Direction::In)),
            Mark::Top => State::Place(Some(1), mark),
            Mark::Nth | Mark::Ranks => State::Place(None, mark),
            Mark::Open => self.open(state, None)?,
            Mark::Close => self.close()?,
        })
    }

    fn take_name(&mut self, state: State, name: Name) -> Option<State> {
        match state {
            State::Hop(direction) => {
                self.change(|set| Expr::join(Relation { name, reversed: direction == Direction::Out }, set))?;
                if self.in_branch() { self.close() } else { Some(State::Between) }
            }
            State::Class => {
                self.set = Some(narrow(self.set.take(), Expr::Class(name)));
                Some(State::Between)
            }
            State::Path(..) | State::Inner(Inner::Among(_)) => {
                let reversed = matches!(state, State::Path(_, Some(Direction::In)));
                let mut step = self.step_of(state)?;
                step.path.push(Relation { name, reversed });
                self.apply(step)
            }
            _ => self.start(state, Expr::Entity(name)),
        }
    }

    fn take_literal(&mut self, state: State, literal: Literal) -> Option<State> {
        match state {
            State::Date => Some(self.begin(Op::During(Time::At(literal)))),
            State::Inner(Inner::Bound(op)) => Some(self.begin(Op::Compare(op, literal.into()))),
            State::Place(first, mark) => {
                let place = literal.text.parse().ok()?;
                let places = Ranks::between(first.unwrap_or(place), place)?;
                if mark == Mark::Ranks && first.is_none() {
                    return Some(State::Place(Some(place), mark));
                }
                if let Some(Expr::Superlative { ranks, .. }) = &mut self.set {
                    *ranks = places;
                }
                Some(State::Between)
            }
            _ => self.start(state, literal.into()),
        }
    }

    /// Starts a chain, or a one-hop branch, at a constant.
    fn start(&mut self, state: State, constant: Expr) -> Option<State> {
        if let State::Inner(_) = state {
            return self.open(state, Some(constant));
        }
        self.set = Some(constant);
        Some(State::Between)
    }

    fn open(&mut self, state: State, start: Option<Expr>) -> Option<State> {
        let State::Inner(inner) = state else {
            return None;
        };
        let grouped = start.is_none();
        self.outer.push(Waiting { set: std::mem::replace(&mut self.set, start), inner, grouped });
        Some(State::Between)
    }

    fn close(&mut self) -> Option<State> {
        let Waiting { set, inner, .. } = self.outer.pop()?;
        let chain = std::mem::replace(&mut self.set, set)?;
        match inner {
            Inner::And => self.change(|set| chain.and(set)),
            Inner::Or => self.change(|set| chain.or(set)),
            Inner::Not => self.change(|set| set.except(chain)),
            Inner::Bound(op) => Some(self.begin(Op::Compare(op, chain))),
            Inner::Among(extreme) => Some(self.begin(Op::Count(extreme, Some(chain)))),
        }
    }

    fn change(&mut self, change: impl FnOnce(Expr) -> Expr) -> Option<State> {
        self.set = Some(change(self.set.take()?));
        Some(State::Between)
    }

    fn step(&self, op: Op) -> Step {
        Step { before: self.set.clone(), op, path: Vec::new() }
    }

    fn step_of(&self, state: State) -> Option<Step> {
        match state {
            State::Open(step) | State::Path(step, _) => Some(step),
            State::Inner(Inner::Among(extreme)) => Some(self.step(Op::Count(extreme, None))),
            _ => None,
        }
    }

    fn begin(&self, op: Op) -> State {
        let direction = matches!(op, Op::During(_)).then_some(Direction::Out);
        State::Path(self.step(op), direction)
    }

    fn apply(&mut self, step: Step) -> Option<State> {
        self.set = Some(step.clone().result()?);
        Some(State::Open(step))
    }

    fn in_branch(&self) -> bool {
        self.outer.last().is_some_and(|waiting| !waiting.grouped)
    }

    pub(super) fn origin(&self) -> Option<Expr> {
        let State::Path(step, _) = &self.state else {
            return self.set.clone();
        };
        step.path.iter().fold(step.before.clone(), |nodes, relation| {
            let inverse = relation.clone().inverse();
            Some(match nodes {
                Some(nodes) => Expr::join(inverse, nodes),
                None => Expr::Has(inverse),
            })
        })
    }

    fn path(&self) -> &[Relation] {
        match &self.state {
            State::Open(step) | State::Path(step, _) => &step.path,
            _ => &[],
        }
    }

    pub(super) fn is_within_limits(&self) -> bool {
        let sets = self.outer.iter().filter_map(|waiting| waiting.set.as_ref()).chain(&self.set);
        self.outer.len().max(self.path().len()) <= MAX_DEPTH
            && self.set.as_ref().is_none_or(Expr::is_within_limits)
            && sets.map(Expr::operators).sum::<usize>() <= MAX_OPERATORS
    }
}
