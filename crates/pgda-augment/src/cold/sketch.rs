//! What a question asks, in the parts that a sentence has.

use pgda_sexpr::{Aggregation, Comparison, Expr, Extreme, Key, Literal, Name, Ranks};

use super::mention::Mention;
use crate::ways::{Link, Ways};

pub(super) enum Sketch {
    Members(Set),
    Count(Set),
    /// One number from the members' values.
    Figure(Figure, Set, Link),
    /// Whether an entity is a member.
    Whether(Mention, Set),
}

#[derive(Clone, Copy)]
pub(super) enum Figure {
    Of(Aggregation),
    End(Extreme),
}

/// "The longest · ship · based in Gullhaven · that was launched after 1890". It has a noun or a tie.
#[derive(Default)]
pub(super) struct Set {
    pub noun: Option<Noun>,
    pub ties: Vec<Tie>,
    /// What none of the members is.
    pub except: Option<Tie>,
    pub limit: Option<Limit>,
    pub rank: Option<Rank>,
}

pub(super) enum Noun {
    Class(Name),
    /// A value that acts as a class: the bakers are those whose trade is baker.
    Sort(Link, Topic),
    /// One of the user's own terms.
    Term(String, Expr),
}

/// How the members are reached from something known.
pub(super) struct Tie {
    pub from: Topic,
    /// Hops that go without saying.
    pub silent: Vec<Link>,
    pub link: Link,
    /// No other route from there to the members' class is as plain, so "in" or "of" says enough.
    pub is_obvious: bool,
}

pub(super) enum Topic {
    Named(Mention),
    Value(Literal),
    Set(Box<Set>),
}

pub(super) struct Limit {
    pub link: Link,
    pub op: Comparison,
    /// A value, or an entity whose own value is meant.
    pub bound: Topic,
}

/// By the value that `link` leads to, or by the number of entities that it does.
pub(super) struct Rank {
    pub link: Link,
    pub extreme: Extreme,
    pub by_count: bool,
    pub top: u32,
}

impl Sketch {
    pub(super) fn form(&self, ways: &Ways) -> Expr {
        match self {
            Self::Members(set) => set.form(ways),
            Self::Count(set) => set.form(ways).count(),
            Self::Figure(Figure::Of(op), set, link) => set.form(ways).aggregate(*op, ways.path(*link)),
            Self::Figure(Figure::End(extreme), set, link) => {
                ways.follow(*link, set.form(ways)).ranked(*extreme, Key::Itself, Ranks::FIRST)
            }
            Self::Whether(entity, set) => set.form(ways).and(entity.form()).ask(),
        }
    }
}

impl Set {
    pub(super) fn form(&self, ways: &Ways) -> Expr {
        let noun = self.noun.iter().map(|noun| match noun {
            Noun::Class(class) => Expr::class(class.clone()),
            Noun::Sort(link, value) => ways.follow(*link, value.form(ways)),
            Noun::Term(_, form) => form.clone(),
        });
        let limit = self.limit.iter().map(|Limit { link, op, bound }| {
            let own = bound.form(ways);
            Expr::compare(
                *op,
                ways.path(*link),
                if matches!(bound, Topic::Value(_)) { own } else { ways.follow(*link, own) },
            )
        });
        let parts = noun.chain(self.ties.iter().map(|tie| tie.form(ways))).chain(limit);
        let mut set = parts.reduce(Expr::and).expect("a set has a noun or a tie");
        if let Some(tie) = &self.except {
            set = set.except(tie.form(ways));
        }
        let Some(Rank { link, extreme, by_count, top }) = self.rank else { return set };
        let path = ways.path(link);
        set.ranked(extreme, if by_count { Key::Count { path, among: None } } else { Key::Value(path) }, Ranks::top(top))
    }
}

impl Tie {
    pub(super) fn form(&self, ways: &Ways) -> Expr {
        self.silent.iter().chain([&self.link]).fold(self.from.form(ways), |set, &link| ways.follow(link, set))
    }

    pub(super) fn is_nested(&self) -> bool {
        matches!(self.from, Topic::Set(_))
    }
}

impl Topic {
    fn form(&self, ways: &Ways) -> Expr {
        match self {
            Self::Named(entity) => entity.form(),
            Self::Value(value) => value.clone().into(),
            Self::Set(set) => set.form(ways),
        }
    }
}
