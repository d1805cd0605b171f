//! A recursive-descent parser for the S-expression grammar.

use std::marker::PhantomData;

use super::atom::{common_name, word};
use super::{Atom, Dialect, Place};
use crate::error::shallower;
use crate::{
    Aggregation, Comparison, Expr, Extreme, Key, Literal, MAX_DEPTH, MAX_OPERATORS, Name, ParseError, Path, Ranks,
    Relation, Time,
};

// Boxed, to keep the results of the hot path small.
type Parsed<T> = Result<T, Box<ParseError>>;

const OPERATORS: &str = "an operator (JOIN, AND, OR, EXCEPT, HAS, COUNT, ARGMAX, ARGMIN, lt, le, gt, ge, \
                         TC, CONS, SUM, AVG, ASK, ENTITY or CLASS)";

pub(crate) struct Parser<'a, D> {
    length: usize,
    /// What is left to read. It never starts with a space.
    rest: &'a str,
    depth: usize,
    operators: usize,
    dialect: PhantomData<D>,
}

impl<'a, D: Dialect> Parser<'a, D> {
    pub(crate) fn new(text: &'a str) -> Self {
        let rest = text.trim_start_matches('\u{feff}').trim_ascii_start();
        Self { length: text.len(), rest, depth: 0, operators: 0, dialect: PhantomData }
    }

    /// Reads one item, which must be all of the text.
    pub(crate) fn whole<T>(mut self, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Result<T, ParseError> {
        let item = item(&mut self).map_err(|error| *error)?;
        if self.rest.is_empty() { Ok(item) } else { Err(*self.expected("the end of the form")) }
    }

    pub(crate) fn form(&mut self) -> Parsed<Expr> {
        self.operand(Place::Class)
    }

    fn operand(&mut self, place: Place) -> Parsed<Expr> {
        if self.depth > MAX_DEPTH || self.operators > MAX_OPERATORS {
            return Err(self.expected(&shallower()));
        }
        if !self.eat(b'(') {
            if let Some(name) = self.common_name() {
                return Ok(place.holding(name));
            }
            return Ok(match self.atom()? {
                Atom::Literal(literal) => Expr::Literal(literal),
                Atom::Name(name) => place.holding(name),
            });
        }
        self.operators += 1;
        self.depth += 1;
        let form = self.operation(place)?;
        self.depth -= 1;
        self.close()?;
        Ok(form)
    }

    fn operation(&mut self, place: Place) -> Parsed<Expr> {
        let start = self.rest;
        let mut upper = [0; 7];
        Ok(match self.upper_word(&mut upper) {
            b"JOIN" => Expr::join(self.relation()?, self.operand(Place::Entity)?),
            b"AND" => self.form()?.and(self.form()?),
            b"OR" => self.operand(place)?.or(self.operand(place)?),
            b"EXCEPT" => self.form()?.except(self.operand(Place::Entity)?),
            b"CONS" => self.form()?.and(Expr::join(self.relation()?, self.operand(Place::Entity)?)),
            b"HAS" => Expr::Has(self.relation()?),
            b"COUNT" => self.form()?.count(),
            b"ARGMAX" => self.superlative(Extreme::Max)?,
            b"ARGMIN" => self.superlative(Extreme::Min)?,
            b"LT" => self.comparison(Comparison::Less)?,
            b"LE" => self.comparison(Comparison::LessOrEqual)?,
            b"GT" => self.comparison(Comparison::Greater)?,
            b"GE" => self.comparison(Comparison::GreaterOrEqual)?,
            b"LESS" => self.worded_comparison(Comparison::Less, Comparison::LessOrEqual)?,
            b"GREATER" => self.worded_comparison(Comparison::Greater, Comparison::GreaterOrEqual)?,
            b"TC" => self.form()?.during(self.name()?, self.time()?),
            b"SUM" => self.form()?.aggregate(Aggregation::Sum, self.path()?),
            b"AVG" => self.form()?.aggregate(Aggregation::Average, self.path()?),
            b"ASK" => self.form()?.ask(),
            b"ENTITY" => Expr::Entity(self.name()?),
            b"CLASS" => Expr::Class(self.name()?),
            _ => return Err(self.expected_at(start, OPERATORS)),
        })
    }

    fn comparison(&mut self, op: Comparison) -> Parsed<Expr> {
        Ok(Expr::compare(op, self.path()?, self.operand(Place::Entity)?))
    }

    fn worded_comparison(&mut self, than: Comparison, equal: Comparison) -> Parsed<Expr> {
        if self.keyword("THAN") {
            self.comparison(than)
        } else if self.keyword("EQUAL") {
            self.comparison(equal)
        } else {
            Err(self.expected("THAN or EQUAL"))
        }
    }

    fn superlative(&mut self, extreme: Extreme) -> Parsed<Expr> {
        Ok(self.form()?.ranked(extreme, self.key()?, self.ranks()?))
    }

    fn key(&mut self) -> Parsed<Key> {
        if let (rest, "SELF") = word(self.rest) {
            self.advance(rest);
            return Ok(Key::Itself);
        }
        if !self.open("COUNT") {
            return self.path().map(Key::Value);
        }
        let path = self.path()?;
        let among = if self.rest.starts_with(')') { None } else { Some(Box::new(self.form()?)) };
        self.close()?;
        Ok(Key::Count { path, among })
    }

    fn ranks(&mut self) -> Parsed<Ranks> {
        let start = self.rest;
        let (first, last) = if self.open("TOP") {
            (1, self.place_number()?)
        } else if self.open("NTH") {
            self.place_number().map(|n| (n, n))?
        } else if self.open("RANKS") {
            (self.place_number()?, self.place_number()?)
        } else {
            return Ok(Ranks::FIRST);
        };
        self.close()?;
        Ranks::between(first, last).ok_or_else(|| self.expected_at(start, "places that rise from 1"))
    }

    fn place_number(&mut self) -> Parsed<u32> {
        let (rest, digits) = word(self.rest);
        let number = digits.parse().map_err(|_| self.expected("a whole number"))?;
        self.advance(rest);
        Ok(number)
    }

    fn time(&mut self) -> Parsed<Time> {
        if self.keyword("NOW") {
            return Ok(Time::Now);
        }
        let start = self.rest;
        match self.atom() {
            Ok(Atom::Literal(date)) if date.magnitude().is_some() => Ok(Time::At(date)),
            _ => Err(self.expected_at(start, "a year, a date or NOW")),
        }
    }

    pub(crate) fn path(&mut self) -> Parsed<Path> {
        let mut steps = Vec::with_capacity(1);
        self.steps(&mut steps, 0)?;
        Ok(Path(steps))
    }

    /// `JOIN` composes relations, so either of its operands may be a path.
    fn steps(&mut self, steps: &mut Vec<Relation>, depth: usize) -> Parsed<()> {
        if depth >= MAX_DEPTH || steps.len() >= MAX_DEPTH {
            return Err(self.expected(&shallower()));
        }
        if !self.open("JOIN") {
            steps.push(self.relation()?);
            return Ok(());
        }
        self.steps(steps, depth + 1)?;
        self.steps(steps, depth + 1)?;
        self.close()
    }

    pub(crate) fn relation(&mut self) -> Parsed<Relation> {
        let reversed = self.open("R");
        let name = self.name_or("a relation or `(R relation)`")?;
        if reversed {
            self.close()?;
        }
        Ok(Relation { name, reversed })
    }

    pub(crate) fn name(&mut self) -> Parsed<Name> {
        self.name_or("a name")
    }

    fn name_or(&mut self, expected: &str) -> Parsed<Name> {
        if let Some(name) = self.common_name() {
            return Ok(name);
        }
        let start = self.rest;
        match self.atom() {
            Ok(Atom::Name(name)) => Ok(name),
            Err(error) if start.starts_with(['<', '|', '[']) => Err(error),
            _ => Err(self.expected_at(start, expected)),
        }
    }

    pub(crate) fn literal(&mut self) -> Parsed<Literal> {
        let start = self.rest;
        match self.atom()? {
            Atom::Literal(literal) => Ok(literal),
            Atom::Name(_) => Err(self.expected_at(start, "a number, a date or a quoted string")),
        }
    }

    #[inline]
    fn common_name(&mut self) -> Option<Name> {
        let (rest, name) = common_name(self.rest)?;
        self.advance(rest);
        Some(Name::bare(name))
    }

    fn atom(&mut self) -> Parsed<Atom> {
        let (rest, atom) = D::read_atom(self.rest).map_err(|expected| self.expected(expected))?;
        self.advance(rest);
        Ok(atom)
    }

    /// Reads the next word in upper case; a word too long for the buffer reads as empty.
    fn upper_word<'b>(&mut self, buffer: &'b mut [u8]) -> &'b [u8] {
        // Half of all operators are this one.
        if let Some(rest) = self.rest.strip_prefix("JOIN ") {
            self.advance(rest);
            return b"JOIN";
        }
        let (rest, word) = word(self.rest);
        self.advance(rest);
        let upper = buffer.get_mut(..word.len()).unwrap_or_default();
        upper.iter_mut().zip(word.bytes()).for_each(|(to, from)| *to = from.to_ascii_uppercase());
        upper
    }

    /// Takes `(` and the operator, if both come next.
    #[inline]
    fn open(&mut self, operator: &str) -> bool {
        let start = self.rest;
        let found = self.eat(b'(') && self.keyword(operator);
        if !found {
            self.rest = start;
        }
        found
    }

    #[inline]
    fn keyword(&mut self, keyword: &str) -> bool {
        let (rest, word) = word(self.rest);
        let found = word.eq_ignore_ascii_case(keyword);
        if found {
            self.advance(rest);
        }
        found
    }

    #[inline]
    fn close(&mut self) -> Parsed<()> {
        if self.eat(b')') { Ok(()) } else { Err(self.expected("`)`")) }
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.rest.as_bytes().first() == Some(&byte);
        if found {
            self.advance(&self.rest[1..]);
        }
        found
    }

    fn advance(&mut self, rest: &'a str) {
        self.rest = rest.trim_ascii_start();
    }

    fn expected(&self, what: &str) -> Box<ParseError> {
        self.expected_at(self.rest, what)
    }

    #[cold]
    fn expected_at(&self, rest: &str, what: &str) -> Box<ParseError> {
        Box::new(ParseError::new(self.length - rest.len(), what, rest))
    }
}
