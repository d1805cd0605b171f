//! Limits on what may be generated.

/// A set of token sequences, told one token at a time.
pub trait Constraint {
    /// What is known of a sequence so far.
    type State;

    /// The state of the empty sequence.
    fn start(&self) -> Self::State;

    /// The state after `token`, or `None` if no allowed sequence goes on that way.
    fn advance(&self, state: &Self::State, token: u32) -> Option<Self::State>;

    /// Whether the sequence may end here.
    fn may_end(&self, state: &Self::State) -> bool;
}

/// What an allowed token leads to.
pub(crate) enum Next<S> {
    State(S),
    End,
}

/// Where `token` leads, if it is allowed.
pub(crate) fn follow<C: Constraint>(
    constraint: &C,
    state: &C::State,
    token: u32,
    end_tokens: &[u32],
) -> Option<Next<C::State>> {
    if end_tokens.contains(&token) {
        constraint.may_end(state).then_some(Next::End)
    } else {
        constraint.advance(state, token).map(Next::State)
    }
}

/// Allows every sequence.
#[derive(Debug, Clone, Copy)]
pub struct Free;

impl Constraint for Free {
    type State = ();

    fn start(&self) {}

    fn advance(&self, (): &(), _: u32) -> Option<()> {
        Some(())
    }

    fn may_end(&self, (): &()) -> bool {
        true
    }
}
