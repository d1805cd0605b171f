//! Gates that need only the text: the paper's filter, and that names and numbers are kept.

use crate::Reason;
use crate::gates::marks::{AUXILIARIES, Asks, asks};
use crate::gates::require;
use crate::wording::slot_number;
use crate::words::{contains_run, is_in, spans, words};

/// The paper's filter. `answers` are the labels of the answers that the wording will have.
pub(crate) fn filter<'a>(
    wording: &str,
    source: &str,
    mut answers: impl Iterator<Item = &'a String>,
) -> Result<(), Reason> {
    let (said, meant) = (words(wording), words(source));
    let adds_sign = |signs: &str| wording.chars().any(|sign| signs.contains(sign) && !source.contains(sign));
    let adds_run = |label: &String| {
        let label = words(label);
        contains_run(&said, &label) && !contains_run(&meant, &label)
    };
    require(!adds_sign("[]{}<>"), Reason::Placeholder)?;
    require(
        !adds_sign("_()") && !wording.split(' ').any(|word| is_identifier(word) && !source.contains(word)),
        Reason::RawName,
    )?;
    require(
        (wording == source || is_one_question(wording, &said)) && said.len() <= 2 * meant.len() + 6,
        Reason::NotAQuestion,
    )?;
    require(!answers.any(adds_run), Reason::LeakedAnswer)?;
    let slots = |word: &str| slot_number(word).is_some();
    require(sorted(&said, slots) == sorted(&meant, slots), Reason::EntityChanged)
}

/// No name is invented, and the numbers are the same.
pub(crate) fn keeps_names_and_numbers(wording: &str, source: &str) -> Result<(), Reason> {
    let (said, meant) = (words(wording), words(source));
    let is_new_name = |&(_, word): &(usize, &str)| {
        word.starts_with(char::is_uppercase) && word != "I" && !meant.contains(&word.to_lowercase())
    };
    require(!spans(wording).iter().skip(1).any(is_new_name), Reason::EntityChanged)?;
    let numbers = |word: &str| {
        word.starts_with(|letter: char| letter.is_ascii_digit())
            || is_in("two three four five six seven eight nine ten hundred thousand million", word)
    };
    require(sorted(&said, numbers) == sorted(&meant, numbers), Reason::NumberChanged)
}

fn sorted(words: &[String], wanted: impl Fn(&str) -> bool) -> Vec<&String> {
    let mut found: Vec<_> = words.iter().filter(|word| wanted(word)).collect();
    found.sort();
    found
}

/// `film.director` or `birthDate`.
fn is_identifier(word: &str) -> bool {
    let letters: Vec<char> = word.chars().collect();
    let is_dotted = |run: &[char]| run[0].is_lowercase() && run[1] == '.' && run[2].is_lowercase();
    let is_camel = |run: &[char]| run[0].is_lowercase() && run[1].is_uppercase();
    letters.windows(3).any(is_dotted) || letters.windows(2).any(is_camel)
}

fn is_one_question(wording: &str, words: &[String]) -> bool {
    let Some(first) = words.first() else { return false };
    let is_command = is_in("list name give tell show find identify count provide", first);
    let opens_question = asks(&words[..1]) != Asks::What || is_in(AUXILIARIES, first) || is_in("what which", first);
    let goes_on = wording.trim_end_matches('?').contains(['?', ':', '!']) || wording.contains(", and ");
    !goes_on && (wording.ends_with('?') || is_command || opens_question)
}
