//! What a parser writes where it has no form to give.

use crate::{Expr, Name, Role};

/// A parser's own word that a question has no form. Each is a spelled name, so it needs no grammar.
///
/// ```
/// use pgda_sexpr::{Refusal, Spelling};
///
/// assert_eq!(Refusal::of(&Spelling::Path.parse("Peru > ? > population")?), Some(Refusal::Relation));
/// assert_eq!(Refusal::of(&Spelling::Path.parse("Peru > capital")?), None);
/// # Ok::<(), pgda_sexpr::ParseError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Refusal {
    /// The question needs a relation that the graph lacks. This stands in that relation's place.
    Relation,
    /// The question is not about the graph. This stands alone, as an entity.
    Topic,
}

impl Refusal {
    /// The spelled name.
    pub fn text(self) -> &'static str {
        ["?", "? topic"][self as usize]
    }

    /// The refusal in a form with spelled names, if there is one.
    pub fn of(form: &Expr) -> Option<Self> {
        let holds = |refusal: &Self| {
            let role = if *refusal == Self::Relation { Role::Relation } else { Role::Entity };
            form.names(role).contains(&&Name::bare(refusal.text()))
        };
        [Self::Topic, Self::Relation].into_iter().find(holds)
    }
}
