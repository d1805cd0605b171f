//! What is left of a form without its names: the skeleton and the reasoning pattern.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::{self, Dialect};
use crate::{Expr, Literal, Name, Role};

/// A reasoning pattern: the canonical form with a numbered slot for each name.
///
/// It keeps the operators and the direction of every hop. Slots are `e1`, `c1` and `r1` upwards, for
/// entities, classes and relations, in written order, and no slot occurs twice. A number or date is
/// `0` and any other literal is `""`.
///
/// ```
/// use pgda_sexpr::{Expr, Name};
///
/// let pattern = "(JOIN (R capital) peru)".parse::<Expr>()?.pattern();
/// assert_eq!(pattern.to_string(), "(JOIN (R r1) e1)");
///
/// let form = pattern.fill(["mayor", "lima"].map(Name::from), []).unwrap();
/// assert_eq!(form.to_string(), "(JOIN (R mayor) lima)");
/// # Ok::<(), pgda_sexpr::ParseError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Expr")]
pub struct Pattern(Expr);

impl Pattern {
    /// The tree to walk, whose names are the slots.
    pub fn shape(&self) -> &Expr {
        &self.0
    }

    /// The role of each slot, in written order.
    pub fn slots(&self) -> Vec<Role> {
        let mut roles = Vec::new();
        self.0.visit_names(|role, _| roles.push(role));
        roles
    }

    /// The form with these names and literals in written order, or `None` if either count is wrong.
    pub fn fill(
        &self,
        names: impl IntoIterator<Item = Name>,
        literals: impl IntoIterator<Item = Literal>,
    ) -> Option<Expr> {
        let mut names = names.into_iter();
        let literals: Vec<_> = literals.into_iter().collect();
        let named = self.0.try_map_names(|_, _| names.next().ok_or(())).ok()?;
        let fits = names.next().is_none() && literals.len() == named.literals().len();
        let mut literals = literals.into_iter();
        fits.then(|| named.map_literals(|slot| literals.next().unwrap_or_else(|| slot.clone())))
    }
}

impl From<Expr> for Pattern {
    fn from(form: Expr) -> Self {
        form.pattern()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

struct Skeleton;

impl Dialect for Skeleton {
    fn write_name(out: &mut dyn fmt::Write, _: &Name) -> fmt::Result {
        out.write_str("[]")
    }

    fn write_literal(out: &mut dyn fmt::Write, _: &Literal) -> fmt::Result {
        out.write_str("[]")
    }
}

impl Expr {
    /// The canonical form with `[]` for every name and literal: `(JOIN (R []) [])`.
    pub fn skeleton(&self) -> String {
        text::print::<Skeleton>(&self.canonical())
    }

    /// This form's reasoning [`Pattern`].
    pub fn pattern(&self) -> Pattern {
        let mut counts = [0; 3];
        Pattern(self.canonical().blanked().map_names(|role, _| {
            counts[role as usize] += 1;
            Name::bare(format!("{}{}", ["e", "c", "r"][role as usize], counts[role as usize]))
        }))
    }
}
