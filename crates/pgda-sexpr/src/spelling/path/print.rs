//! A form as a row of lexemes.

use super::{Lexeme, Mark};
use crate::{Aggregation, Comparison, Expr, Extreme, Key, Literal, LiteralKind, Name, Ranks, Relation, Time};

/// The lexemes of a form's one path spelling, which is that of its canonical form.
pub fn lexemes(form: &Expr) -> Vec<Lexeme> {
    let mut row = Row(Vec::new());
    row.chain(&form.canonical());
    row.0
}

struct Row(Vec<Lexeme>);

impl Row {
    fn chain(&mut self, form: &Expr) {
        match form {
            Expr::Entity(name) => self.name(name),
            Expr::Literal(literal) => self.push(literal.clone()),
            Expr::Class(name) => self.push(Mark::Class).name(name),
            Expr::Has(relation) => self.push(Mark::Has).path(std::slice::from_ref(relation)),
            Expr::Compare { op, path, bound } => self.comparison(*op, bound).path(path.steps()),
            Expr::Join(Relation { name, reversed }, set) => {
                self.after(set, if *reversed { Mark::Forward } else { Mark::Backward }).name(name)
            }
            Expr::And(filter, set) if matches!(**filter, Expr::Class(_) | Expr::Has(_) | Expr::Compare { .. }) => {
                self.chain(set);
                self.chain(filter);
                self
            }
            Expr::And(branch, set) => self.after(set, Mark::And).branch(branch),
            Expr::Or(branch, set) => self.after(set, Mark::Or).branch(branch),
            Expr::Except(set, branch) => self.after(set, Mark::Not).branch(branch),
            Expr::Superlative { extreme, set, key, ranks } => self.superlative(set, *extreme, key).ranks(*ranks),
            Expr::During { set, relation, time: Time::Now } => self.after(set, Mark::Now).name(relation),
            Expr::During { set, relation, time: Time::At(date) } => {
                self.after(set, Mark::During).push(date.clone()).name(relation)
            }
            Expr::Count(set) => self.after(set, Mark::Count),
            Expr::Aggregate { op, set, path } => {
                self.after(set, if *op == Aggregation::Sum { Mark::Sum } else { Mark::Average }).path(path.steps())
            }
            Expr::Ask(set) => self.after(set, Mark::Any),
        };
    }

    fn after(&mut self, set: &Expr, mark: Mark) -> &mut Self {
        self.chain(set);
        self.push(mark)
    }

    fn branch(&mut self, form: &Expr) -> &mut Self {
        if !matches!(form, Expr::Join(_, start) if start.is_constant()) {
            return self.group(form);
        }
        self.chain(form);
        self
    }

    fn group(&mut self, form: &Expr) -> &mut Self {
        self.push(Mark::Open).after(form, Mark::Close)
    }

    fn comparison(&mut self, op: Comparison, bound: &Expr) -> &mut Self {
        self.push(match op {
            Comparison::Greater => Mark::Above,
            Comparison::Less => Mark::Below,
            Comparison::GreaterOrEqual => Mark::AtLeast,
            Comparison::LessOrEqual => Mark::AtMost,
        });
        match bound {
            Expr::Literal(value) if value.kind == LiteralKind::Bare => self.push(value.clone()),
            other => self.group(other),
        }
    }

    fn superlative(&mut self, set: &Expr, extreme: Extreme, key: &Key) -> &mut Self {
        let either = |max, min| if extreme == Extreme::Max { max } else { min };
        match key {
            Key::Value(path) => self.after(set, either(Mark::Max, Mark::Min)).path(path.steps()),
            Key::Itself => self.after(set, either(Mark::Highest, Mark::Lowest)),
            Key::Count { path, among } => {
                self.after(set, either(Mark::Most, Mark::Fewest));
                if let Some(among) = among {
                    self.group(among);
                }
                self.path(path.steps())
            }
        }
    }

    fn ranks(&mut self, ranks: Ranks) -> &mut Self {
        let place = |number: u32| Literal::from(i64::from(number));
        match ranks.places() {
            (1, 1) => self,
            (1, last) => self.push(Mark::Top).push(place(last)),
            (first, last) if first == last => self.push(Mark::Nth).push(place(first)),
            (first, last) => self.push(Mark::Ranks).push(place(first)).push(place(last)),
        }
    }

    fn path(&mut self, steps: &[Relation]) -> &mut Self {
        for (at, step) in steps.iter().enumerate() {
            if step.reversed {
                self.push(Mark::PathBackward);
            } else if at > 0 {
                self.push(Mark::PathForward);
            }
            self.name(&step.name);
        }
        self
    }

    fn name(&mut self, name: &Name) -> &mut Self {
        self.push(Lexeme::name(name.as_str()))
    }

    fn push(&mut self, lexeme: impl Into<Lexeme>) -> &mut Self {
        self.0.push(lexeme.into());
        self
    }
}
