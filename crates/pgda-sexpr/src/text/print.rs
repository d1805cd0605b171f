//! The printer for the S-expression grammar.

use std::fmt::{Result, Write};
use std::marker::PhantomData;

use super::{Dialect, Place};
use crate::{Aggregation, Expr, Extreme, Key, Literal, Name, Path, Ranks, Relation, Time};

/// One operand of an operator.
#[derive(Clone, Copy)]
enum Item<'a> {
    Form(&'a Expr, Place),
    Name(&'a Name),
    Relation(&'a Relation),
    Steps(&'a [Relation]),
    Key(&'a Key),
    Ranks(Ranks),
    Time(&'a Time),
    Number(u32),
}

fn set(form: &Expr) -> Item<'_> {
    Item::Form(form, Place::Class)
}

fn object(form: &Expr) -> Item<'_> {
    Item::Form(form, Place::Entity)
}

pub(crate) struct Printer<'a, D> {
    out: &'a mut dyn Write,
    dialect: PhantomData<D>,
}

impl<'a, D: Dialect> Printer<'a, D> {
    pub(crate) fn new(out: &'a mut dyn Write) -> Self {
        Self { out, dialect: PhantomData }
    }

    pub(crate) fn form(&mut self, form: &Expr) -> Result {
        self.operand(form, Place::Class)
    }

    pub(crate) fn name(&mut self, name: &Name) -> Result {
        D::write_name(self.out, name)
    }

    pub(crate) fn literal(&mut self, literal: &Literal) -> Result {
        D::write_literal(self.out, literal)
    }

    pub(crate) fn relation(&mut self, relation: &Relation) -> Result {
        if relation.reversed { self.list("R", &[Item::Name(&relation.name)]) } else { self.name(&relation.name) }
    }

    pub(crate) fn path(&mut self, path: &Path) -> Result {
        self.item(Item::Steps(path.steps()))
    }

    fn operand(&mut self, form: &Expr, place: Place) -> Result {
        match form {
            Expr::Entity(name) if place == Place::Class => self.list("ENTITY", &[Item::Name(name)]),
            Expr::Class(name) if place == Place::Entity => self.list("CLASS", &[Item::Name(name)]),
            Expr::Entity(name) | Expr::Class(name) => self.name(name),
            Expr::Literal(literal) => self.literal(literal),
            Expr::Join(relation, of) => self.list("JOIN", &[Item::Relation(relation), object(of)]),
            Expr::Has(relation) => self.list("HAS", &[Item::Relation(relation)]),
            Expr::And(a, b) => self.list("AND", &[set(a), set(b)]),
            Expr::Or(a, b) => self.list("OR", &[Item::Form(a, place), Item::Form(b, place)]),
            Expr::Except(a, b) => self.list("EXCEPT", &[set(a), object(b)]),
            Expr::Compare { op, path, bound } => {
                self.list(D::COMPARISONS[*op as usize], &[Item::Steps(path.steps()), object(bound)])
            }
            Expr::Superlative { extreme, set: of, key, ranks } => {
                let operator = if *extreme == Extreme::Max { "ARGMAX" } else { "ARGMIN" };
                let items = [set(of), Item::Key(key), Item::Ranks(*ranks)];
                self.list(operator, if *ranks == Ranks::FIRST { &items[..2] } else { &items })
            }
            Expr::During { set: of, relation, time } => {
                self.list("TC", &[set(of), Item::Name(relation), Item::Time(time)])
            }
            Expr::Count(of) => self.list("COUNT", &[set(of)]),
            Expr::Aggregate { op, set: of, path } => {
                let operator = if *op == Aggregation::Sum { "SUM" } else { "AVG" };
                self.list(operator, &[set(of), Item::Steps(path.steps())])
            }
            Expr::Ask(of) => self.list("ASK", &[set(of)]),
        }
    }

    fn item(&mut self, item: Item<'_>) -> Result {
        match item {
            Item::Form(form, place) => self.operand(form, place),
            Item::Name(name) => self.name(name),
            Item::Relation(relation) | Item::Steps([relation]) => self.relation(relation),
            Item::Steps(steps) => self.list("JOIN", &[Item::Relation(&steps[0]), Item::Steps(&steps[1..])]),
            Item::Key(Key::Value(path)) => self.path(path),
            Item::Key(Key::Count { path, among: None }) => self.list("COUNT", &[Item::Steps(path.steps())]),
            Item::Key(Key::Count { path, among: Some(among) }) => {
                self.list("COUNT", &[Item::Steps(path.steps()), set(among)])
            }
            Item::Key(Key::Itself) => self.out.write_str("SELF"),
            Item::Ranks(ranks) => match ranks.places() {
                (1, last) => self.list("TOP", &[Item::Number(last)]),
                (first, last) if first == last => self.list("NTH", &[Item::Number(first)]),
                (first, last) => self.list("RANKS", &[Item::Number(first), Item::Number(last)]),
            },
            Item::Time(Time::Now) => self.out.write_str("NOW"),
            Item::Time(Time::At(date)) => self.literal(date),
            Item::Number(number) => write!(self.out, "{number}"),
        }
    }

    fn list(&mut self, operator: &str, items: &[Item<'_>]) -> Result {
        self.out.write_str(D::OPEN)?;
        self.out.write_str(operator)?;
        for &item in items {
            self.out.write_char(' ')?;
            self.item(item)?;
        }
        self.out.write_str(D::CLOSE)
    }
}
