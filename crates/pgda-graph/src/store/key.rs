//! The order of the dictionary.
//!
//! A term is split into a head, which is its own, and a tail, which many share: an IRI into its local
//! name and its namespace, a literal into its text and its datatype or `@language`. Sorting by head
//! puts all IRIs with one local name, and all literals with one text, side by side.

use std::borrow::Cow;

use pgda_sexpr::{LiteralKind, local_name};

use crate::Term;
use crate::read::RawTerm;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sort {
    Iri,
    Blank,
    Literal,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key<'a> {
    pub sort: Sort,
    pub head: &'a [u8],
    pub tail: &'a [u8],
}

impl<'a> Key<'a> {
    #[inline]
    pub fn of(RawTerm { sort, text, tail }: RawTerm<'a>) -> Self {
        if sort != Sort::Iri {
            return Self { sort, head: text, tail };
        }
        let local = str::from_utf8(text).map_or(0, |iri| local_name(iri).len());
        let (tail, head) = text.split_at(text.len() - local);
        Self { sort, head, tail }
    }

    /// The first bytes, as a number that sorts as the key does, ties aside.
    pub fn prefix(&self) -> u128 {
        let mut bytes = [0; 16];
        let count = self.head.len().min(15);
        bytes[0] = self.sort as u8;
        bytes[1..=count].copy_from_slice(&self.head[..count]);
        u128::from_be_bytes(bytes)
    }
}

/// The hash of a local name. It is part of the format.
#[inline]
pub(super) fn hash(local: &[u8]) -> u32 {
    // FNV-1a, and a multiplication that carries the last bytes up into the bits that choose a bucket.
    let mixed = local
        .iter()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    ((mixed ^ mixed >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

/// Which of so many buckets a hash falls in. Greater hashes never fall in earlier buckets.
#[inline]
pub(super) fn bucket(hash: u32, buckets: u64) -> u64 {
    (u64::from(hash) * buckets) >> 32
}

impl Term {
    /// Lends the term to `action` in the shape that readers and the dictionary use.
    pub(crate) fn with_raw<T>(&self, action: impl FnOnce(RawTerm) -> T) -> T {
        let text = self.as_str().as_bytes();
        let tail: Cow<str> = match self {
            Self::Iri(_) => return action(RawTerm::iri(text)),
            Self::Blank(_) => return action(RawTerm { sort: Sort::Blank, text, tail: &[] }),
            Self::Literal(literal) => match &literal.kind {
                LiteralKind::String => "".into(),
                LiteralKind::Tagged(tag) => format!("@{}", tag.to_ascii_lowercase()).into(),
                LiteralKind::Typed(datatype) => datatype.into(),
                LiteralKind::Bare => literal.datatype().into(),
            },
        };
        action(RawTerm::literal(text, tail.as_bytes()))
    }

    /// The term with these parts.
    #[inline]
    pub(crate) fn from_parts(sort: Sort, head: &str, tail: &str) -> Self {
        match sort {
            Sort::Iri => Self::Iri([tail, head].concat()),
            Sort::Blank => Self::Blank(head.to_owned()),
            Sort::Literal => Self::literal(head, tail.strip_prefix('@'), tail),
        }
    }
}
