//! The canonical form: one tree for forms that differ only in how they are written.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::convert::Infallible;

use crate::visit::Part;
use crate::{Expr, Literal, LiteralKind, Name, Relation, Time};

impl Expr {
    /// The form that all forms with this one's meaning share, up to these rules:
    ///
    /// - `AND` and `OR` ignore order, nesting and repeats. They nest to the right, with classes and
    ///   comparisons first and the longest chain last, as the published data sets write them.
    /// - `TC` and `EXCEPT` move out of an `AND`, `EXCEPT` outermost, and several are sorted.
    /// - `(OR (JOIN r A) (JOIN r B))` becomes `(JOIN r (OR A B))`.
    /// - `(JOIN r (gt s v))` becomes `(gt (JOIN r s) v)`.
    /// - Freebase's `(JOIN type.object.type c)` becomes the class `c`.
    /// - Literals lose their datatype, and numbers and dates their zone and spare digits; tags are lower-cased.
    ///
    /// Names are compared as written, so resolve them first if they may be written in several ways.
    ///
    /// ```
    /// use pgda_sexpr::Expr;
    ///
    /// let a: Expr = "(AND (AND (JOIN in ohio) City) (gt size 5^^xsd:int))".parse()?;
    /// let b: Expr = "(CONS (AND (gt size 5.0) City) in ohio)".parse()?;
    /// assert_eq!(a.canonical(), b.canonical());
    /// # Ok::<(), pgda_sexpr::ParseError>(())
    /// ```
    #[must_use]
    pub fn canonical(&self) -> Self {
        self.map_literals(Literal::canonical).arranged()
    }

    /// The canonical form, except that literals stay as they are written.
    pub(crate) fn arranged(mut self) -> Self {
        self.arrange();
        self
    }

    fn arrange(&mut self) {
        let Ok(()) = self.try_parts_mut::<Infallible>(|part| {
            if let Part::Form(form) = part {
                form.arrange();
            }
            Ok(())
        });
        let form = std::mem::replace(self, Self::entity(""));
        *self = match form {
            Self::And(..) | Self::During { .. } | Self::Except(..) => Conjunction::of(form).into_form(),
            Self::Or(..) => union(form.disjuncts().into_iter().cloned().collect()),
            Self::Join(relation, set) => join(relation, *set),
            Self::Compare { op, path, bound } => Self::compare(op, path, as_bound(*bound)),
            other => other,
        };
    }

    /// This form with every name and value emptied: its shape alone.
    pub(crate) fn blanked(&self) -> Self {
        self.map_names(|_, _| Name::bare("")).map_literals(|literal| match literal.matched_magnitude() {
            Some(_) => Literal::from(0),
            None => Literal::string(""),
        })
    }

    /// Whether this is one name or one value.
    pub(crate) fn is_constant(&self) -> bool {
        matches!(self, Self::Entity(_) | Self::Literal(_))
    }
}

impl Literal {
    fn canonical(&self) -> Self {
        match (self.matched_magnitude(), &self.kind) {
            (Some(value), _) => {
                // Past 2^53 an f64 would change the digits of an identifier.
                let is_long = value.scalar().abs() >= 2f64.powi(53) && self.text.bytes().all(|b| b.is_ascii_digit());
                let text = if is_long { self.text.trim_start_matches('0').into() } else { value.to_string() };
                Self { text, kind: LiteralKind::Bare }
            }
            (None, LiteralKind::Tagged(tag)) => Self::tagged(&self.text, tag.to_ascii_lowercase()),
            (None, _) => Self::string(&self.text),
        }
    }

    /// As a bound or a time, where a quoted numeral counts as its number.
    fn canonical_value(self) -> Self {
        let quoted = Self::bare(&self.text).filter(|_| self.matched_magnitude().is_none());
        quoted.map_or(self, |bare| bare.canonical())
    }
}

fn as_bound(bound: Expr) -> Expr {
    match bound {
        Expr::Literal(literal) => literal.canonical_value().into(),
        other => other,
    }
}

fn join(relation: Relation, set: Expr) -> Expr {
    match set {
        Expr::Compare { op, mut path, bound } => {
            path.0.insert(0, relation);
            Expr::Compare { op, path, bound }
        }
        Expr::Entity(class) if !relation.reversed && relation.name.local() == "type.object.type" => Expr::Class(class),
        set => Expr::join(relation, set),
    }
}

fn union(disjuncts: Vec<Expr>) -> Expr {
    let mut joined: BTreeMap<Relation, Vec<Expr>> = BTreeMap::new();
    let mut operands = Vec::new();
    for disjunct in disjuncts {
        match disjunct {
            Expr::Join(relation, set) => {
                joined.entry(relation).or_default().extend(set.disjuncts().into_iter().cloned())
            }
            other => operands.push(other),
        }
    }
    operands.extend(joined.into_iter().map(|(relation, sets)| join(relation, union(sets))));
    nest(operands, Expr::or)
}

/// An intersection with its filters, flattened.
#[derive(Default)]
struct Conjunction {
    sets: Vec<Expr>,
    times: Vec<(Time, Name)>,
    removed: Vec<Expr>,
}

impl Conjunction {
    fn of(form: Expr) -> Self {
        let mut conjunction = Self::default();
        conjunction.add(form);
        conjunction
    }

    fn add(&mut self, form: Expr) {
        match form {
            Expr::And(a, b) => {
                self.add(*a);
                self.add(*b);
            }
            Expr::During { set, relation, time } => {
                self.add(*set);
                let time = match time {
                    Time::At(date) => Time::At(date.canonical_value()),
                    Time::Now => Time::Now,
                };
                self.times.push((time, relation));
            }
            Expr::Except(set, removed) => {
                self.add(*set);
                self.removed.extend(removed.disjuncts().into_iter().cloned());
            }
            set => self.sets.push(set),
        }
    }

    fn into_form(mut self) -> Expr {
        self.times.sort();
        self.times.dedup();
        let set = nest(self.sets, Expr::and);
        let set = self.times.into_iter().fold(set, |set, (time, relation)| set.during(relation, time));
        if self.removed.is_empty() { set } else { set.except(union(self.removed)) }
    }
}

/// Sorts the operands and nests them, the first innermost and rightmost.
fn nest(mut operands: Vec<Expr>, combine: fn(Expr, Expr) -> Expr) -> Expr {
    // Shape decides before names do, so that forms of one shape get one skeleton.
    operands.sort_by_cached_key(|form| (rank(form), Reverse(form.depth()), form.blanked(), form.clone()));
    operands.dedup();
    operands.into_iter().reduce(|inner, outer| combine(outer, inner)).expect("an operator has operands")
}

/// Chains come before the filters that narrow them, and hops from an entity before hops to one.
fn rank(form: &Expr) -> u8 {
    match form {
        Expr::Join(relation, set) if set.is_constant() => 1 + u8::from(!relation.reversed),
        Expr::Entity(_) => 3,
        Expr::Class(_) => 4,
        Expr::Has(_) => 5,
        Expr::Compare { .. } => 6,
        Expr::Literal(_) => 7,
        _ => 0,
    }
}
