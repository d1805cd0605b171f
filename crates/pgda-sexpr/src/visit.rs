//! Walking a form, and replacing its names.

use std::convert::Infallible;

use crate::{Expr, Key, Literal, Name, Path, Relation, Role, Time};

/// One direct part of a form, borrowed in whichever way the walk needs.
pub(crate) enum Part<N, L, E> {
    Name(Role, N),
    Literal(L),
    Form(E),
}

/// Hands `$visit` the direct parts of `$form` in written order. A macro, so that the shared and the
/// mutable walk are one piece of code.
macro_rules! each_part {
    ($form:expr, $visit:ident, $($borrow:tt)+) => {{
        let mut path = None;
        let mut last = None;
        match $form {
            Expr::Entity(name) => $visit(Part::Name(Role::Entity, name))?,
            Expr::Class(name) => $visit(Part::Name(Role::Class, name))?,
            Expr::Literal(literal) => $visit(Part::Literal(literal))?,
            Expr::Has(Relation { name, .. }) => $visit(Part::Name(Role::Relation, name))?,
            Expr::Join(Relation { name, .. }, set) => {
                $visit(Part::Name(Role::Relation, name))?;
                last = Some(set);
            }
            Expr::And(a, b) | Expr::Or(a, b) | Expr::Except(a, b) => {
                $visit(Part::Form($($borrow)+ **a))?;
                last = Some(b);
            }
            Expr::Compare { path: steps, bound, .. } => (path, last) = (Some(steps), Some(bound)),
            Expr::Superlative { set, key, .. } => {
                $visit(Part::Form($($borrow)+ **set))?;
                match key {
                    Key::Value(steps) => path = Some(steps),
                    Key::Count { path: steps, among } => (path, last) = (Some(steps), among.into()),
                    Key::Itself => {}
                }
            }
            Expr::During { set, relation, time } => {
                $visit(Part::Form($($borrow)+ **set))?;
                $visit(Part::Name(Role::Relation, relation))?;
                if let Time::At(date) = time {
                    $visit(Part::Literal(date))?;
                }
            }
            Expr::Aggregate { set, path: steps, .. } => {
                $visit(Part::Form($($borrow)+ **set))?;
                path = Some(steps);
            }
            Expr::Count(set) | Expr::Ask(set) => last = Some(set),
        }
        if let Some(Path(steps)) = path {
            for Relation { name, .. } in steps {
                $visit(Part::Name(Role::Relation, name))?;
            }
        }
        last.map_or(Ok(()), |form| $visit(Part::Form($($borrow)+ **form)))
    }};
}

pub(crate) type PartRef<'a> = Part<&'a Name, &'a Literal, &'a Expr>;
pub(crate) type PartMut<'a> = Part<&'a mut Name, &'a mut Literal, &'a mut Expr>;

impl Expr {
    pub(crate) fn parts<'a>(&'a self, mut each: impl FnMut(PartRef<'a>)) {
        let mut visit = |part| {
            each(part);
            Ok::<_, Infallible>(())
        };
        let Ok(()) = (|| each_part!(self, visit, &))();
    }

    pub(crate) fn try_parts_mut<E>(&mut self, mut visit: impl FnMut(PartMut<'_>) -> Result<(), E>) -> Result<(), E> {
        each_part!(self, visit, &mut)
    }

    /// Visits every name and literal below this form, in written order.
    pub(crate) fn try_leaves_mut<E>(&mut self, visit: &mut dyn FnMut(PartMut<'_>) -> Result<(), E>) -> Result<(), E> {
        self.try_parts_mut(|part| match part {
            Part::Form(form) => form.try_leaves_mut(visit),
            leaf => visit(leaf),
        })
    }

    fn leaves<'a>(&'a self, visit: &mut dyn FnMut(PartRef<'a>)) {
        self.parts(|part| match part {
            Part::Form(form) => form.leaves(visit),
            leaf => visit(leaf),
        });
    }

    /// Calls `visit` with each name and its role, in written order, repeats included.
    pub fn visit_names<'a>(&'a self, mut visit: impl FnMut(Role, &'a Name)) {
        self.leaves(&mut |part| {
            if let Part::Name(role, name) = part {
                visit(role, name);
            }
        });
    }

    /// The names with this role, in written order, repeats included.
    pub fn names(&self, role: Role) -> Vec<&Name> {
        let mut names = Vec::new();
        self.visit_names(|found, name| names.extend((found == role).then_some(name)));
        names
    }

    /// The literals, `TC`'s dates among them, in written order.
    pub fn literals(&self) -> Vec<&Literal> {
        let mut literals = Vec::new();
        self.leaves(&mut |part| {
            if let Part::Literal(literal) = part {
                literals.push(literal);
            }
        });
        literals
    }

    /// This form with each name replaced, in the order of [`visit_names`](Self::visit_names).
    /// Stops at the first error.
    pub fn try_map_names<E>(&self, mut replace: impl FnMut(Role, &Name) -> Result<Name, E>) -> Result<Self, E> {
        let mut form = self.clone();
        form.try_leaves_mut(&mut |part| {
            if let Part::Name(role, name) = part {
                *name = replace(role, name)?;
            }
            Ok(())
        })?;
        Ok(form)
    }

    /// This form with each name replaced.
    #[must_use]
    pub fn map_names(&self, mut replace: impl FnMut(Role, &Name) -> Name) -> Self {
        let Ok(form) = self.try_map_names(|role, name| Ok::<_, Infallible>(replace(role, name)));
        form
    }

    /// This form with each literal replaced, in the order of [`literals`](Self::literals).
    #[must_use]
    pub fn map_literals(&self, mut replace: impl FnMut(&Literal) -> Literal) -> Self {
        let mut form = self.clone();
        let Ok(()) = form.try_leaves_mut::<Infallible>(&mut |part| {
            if let Part::Literal(literal) = part {
                *literal = replace(literal);
            }
            Ok(())
        });
        form
    }

    /// The forms directly inside this one, in written order.
    pub fn children(&self) -> Vec<&Self> {
        let mut children = Vec::new();
        self.parts(|part| {
            if let Part::Form(form) = part {
                children.push(form);
            }
        });
        children
    }

    /// How deep operators nest; 0 for an atom.
    pub fn depth(&self) -> usize {
        self.children().into_iter().map(|child| child.depth() + 1).max().unwrap_or(0)
    }

    /// The number of operators.
    pub(crate) fn operators(&self) -> usize {
        let children = self.children();
        usize::from(!children.is_empty()) + children.into_iter().map(Self::operators).sum::<usize>()
    }

    pub(crate) fn is_within_limits(&self) -> bool {
        self.depth() <= crate::MAX_DEPTH && self.operators() <= crate::MAX_OPERATORS
    }

    /// The operands of nested `AND`s, or this form alone if it is no `AND`.
    pub fn conjuncts(&self) -> Vec<&Self> {
        match self {
            Self::And(a, b) => [a.conjuncts(), b.conjuncts()].concat(),
            other => vec![other],
        }
    }

    /// The operands of nested `OR`s, or this form alone if it is no `OR`.
    pub fn disjuncts(&self) -> Vec<&Self> {
        match self {
            Self::Or(a, b) => [a.disjuncts(), b.disjuncts()].concat(),
            other => vec![other],
        }
    }
}
