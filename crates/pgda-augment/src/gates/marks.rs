//! The small words that decide what a question asks: its question word and its operators.

use crate::words::{is_in, stem};

/// The kind of answer that a question asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Asks {
    /// "What", "which" or a command: anything.
    What,
    Who,
    Where,
    When,
    /// "How many", "how tall".
    Amount,
    /// "Why", "how does".
    Reason,
    Truth,
}

pub(crate) const AUXILIARIES: &str = "is are was were do does did has have had can could will would";

pub(crate) fn asks(words: &[String]) -> Asks {
    let word = |at: usize| words.get(at).map_or("", String::as_str);
    if is_in(AUXILIARIES, word(0)) && word(1) != "you" {
        return Asks::Truth;
    }
    let question_word = (0..words.len()).find_map(|at| match word(at) {
        "what" | "which" | "list" | "name" | "give" | "show" => Some(Asks::What),
        "who" | "whom" | "whose" => Some(Asks::Who),
        "where" => Some(Asks::Where),
        "when" => Some(Asks::When),
        "how" if !is_in(AUXILIARIES, word(at + 1)) => Some(Asks::Amount),
        "how" | "why" => Some(Asks::Reason),
        _ => None,
    });
    question_word.unwrap_or(Asks::What)
}

/// Whether the words ask for the number of some things.
pub(crate) fn counts(words: &[String]) -> bool {
    let says_count = |pair: &[String]| {
        matches!((pair[0].as_str(), pair[1].as_str()), ("how", "many") | ("number", "of") | ("count", _))
    };
    words.windows(2).any(says_count)
}

/// An operator, as words show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mark {
    Greatest,
    Least,
    Earliest,
    Latest,
    More,
    Less,
    AtLeast,
    AtMost,
    Before,
    After,
    Not,
    Either,
    Mean,
    Second,
    Now,
    /// A superlative of unknown direction.
    OtherSuperlative,
}

const MARKS: [(Mark, &str); 13] = [
    (
        Mark::Greatest,
        "most largest biggest greatest highest longest tallest heaviest widest deepest fastest maximum top",
    ),
    (Mark::Least, "least smallest lowest shortest fewest lightest narrowest cheapest slowest minimum"),
    (Mark::Earliest, "first earliest oldest eldest"),
    (Mark::Latest, "last latest newest youngest"),
    (Mark::More, "more above over larger bigger greater higher longer taller heavier exceed exceeds exceeding"),
    (Mark::Less, "less below under smaller lower shorter fewer lighter cheaper"),
    (Mark::Before, "before earlier older"),
    (Mark::After, "after since later newer younger"),
    (Mark::Not, "not no never without except"),
    (Mark::Either, "or"),
    (Mark::Mean, "average mean"),
    (Mark::Second, "second third"),
    (Mark::Now, "now current currently today"),
];

pub(crate) fn mark_of(word: &str) -> Option<Mark> {
    let listed = MARKS.iter().find(|(_, list)| is_in(list, word));
    let is_superlative = word.len() > 6 && word.ends_with("est") && stem(word) == word;
    listed.map(|(mark, _)| *mark).or(is_superlative.then_some(Mark::OtherSuperlative))
}

/// The operators in a question, in their order.
pub(crate) fn marks(words: &[String]) -> Vec<Mark> {
    let word = |at: usize| words.get(at).map_or("", String::as_str);
    let mark = |at: usize| match (word(at.wrapping_sub(1)), word(at), word(at + 1)) {
        ("at", "least", _) => Some(Mark::AtLeast),
        ("at", "most", _) => Some(Mark::AtMost),
        (_, "most", "recent" | "recently") => Some(Mark::Latest),
        (_, word, _) => mark_of(word),
    };
    (0..words.len()).filter_map(mark).collect()
}
