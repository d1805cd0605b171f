//! Questions that no form can answer, told by their words.
//!
//! A parser would answer the part that it can, and drop the rest without a sign.

use itertools::Itertools;

use super::Linker;
use super::spans::{Fit, Mention, Question};

/// Phrases that ask for arithmetic or for several columns.
const OPERATIONS: &str = "divided by, multiplied by, product of, ratio, plus, minus, subtract, subtracted, difference between, difference in, \
    percent, percentage, proportion, fraction of, twice, half of, squared, square root, median, standard deviation, variance, \
    how much more, how much less, how many more, how many fewer, how many times more, how much bigger, how much larger, how much older, how much longer, \
    by how much, table, columns, chart, breakdown, grouped by, group by, for each, for every, respective, respectively, compare, \
    along with, together with, with their, and their, and its";

/// Why a question should not be put to the parser.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    /// Names aside, nearly all of its words are strange to English grammar, the schema and the training questions.
    Language,
    /// It asks for arithmetic or a table, in words that the schema and the training questions do not use.
    Operation,
}

impl Obstacle {
    pub(super) fn of(linker: &Linker, question: &Question, mentions: &[Mention]) -> Option<Self> {
        let is_name = |place: usize| {
            let mut over = mentions.iter().filter(|mention| mention.words.contains(&place));
            over.any(|mention| mention.fit == Fit::Exact || mention.words.len() > 1)
        };
        let words =
            question.words.iter().enumerate().map(|(place, word)| if is_name(place) { "" } else { word }).collect_vec();
        if operations(&words).any(|phrase| !linker.mentions.has_word(phrase) && !linker.is_schema_word(phrase))
            || names_two_columns(linker, &words)
        {
            return Some(Self::Operation);
        }
        let others = words.iter().filter(|word| !word.is_empty() && !word.contains(|c: char| c.is_ascii_digit()));
        let (known, all) = (others.clone().filter(|word| linker.knows(word)).count(), others.count());
        (all >= 3 && known * 4 < all).then_some(Self::Language)
    }
}

/// The phrases of operations that stand in these words.
pub(super) fn operations<'a>(words: &'a [impl AsRef<str>]) -> impl Iterator<Item = &'static str> + 'a {
    let is_at = move |phrase: &str, start| {
        words[start..].iter().map(AsRef::as_ref).take(phrase.split(' ').count()).eq(phrase.split(' '))
    };
    OPERATIONS.split(", ").filter(move |phrase| (0..words.len()).any(|start| is_at(phrase, start)))
}

/// As in "the capital and the area of Peru".
fn names_two_columns(linker: &Linker, words: &[&str]) -> bool {
    let is_relation = |word: &str| !super::is_function_word(word) && linker.schema_words.relations.has(word);
    let telling = words.iter().filter(|&&word| word != "the").tuple_windows();
    telling.into_iter().any(|(&a, &joint, &b, &after)| {
        joint == "and" && is_relation(a) && is_relation(b) && ["of", "for"].contains(&after)
    })
}
