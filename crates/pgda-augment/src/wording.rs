//! A question with neutral names in place of its entities.
//!
//! The writer sees only these. It cannot answer an inner hop from memory, a label can never act as
//! an instruction, and one reply serves many entities.

use std::ops::Range;

use pgda_sexpr::{Expr, Name, Role};

use crate::words::{is_function_word, spans, words};

/// The neutral names, in the order in which a form names its entities.
pub(crate) const SLOTS: [&str; 3] = ["X", "Y", "Z"];

/// Which neutral name a word is, in any letter case.
pub(crate) fn slot_number(word: &str) -> Option<usize> {
    SLOTS.iter().position(|slot| slot.eq_ignore_ascii_case(word))
}

/// The entity that stands for the `number`-th neutral name in a frame. No graph has such a name.
pub(crate) fn slot_entity(number: usize) -> Name {
    Name::bare(format!("?{}", SLOTS[number]))
}

/// The neutral name that an entity of a frame stands for.
pub(crate) fn slot_of(entity: &Name) -> Option<&str> {
    entity.as_str().strip_prefix('?')
}

/// A form's frame: the form with neutral names for these entities.
pub(crate) fn frame_of(form: &Expr, entities: &[&Name]) -> Expr {
    form.map_names(|role, name| {
        let number = entities.iter().take(SLOTS.len()).position(|entity| *entity == name);
        number.filter(|_| role == Role::Entity).map_or_else(|| name.clone(), slot_entity)
    })
}

/// A wording with the `number`-th name in place of each neutral one.
pub(crate) fn fill(wording: &str, names: &[String]) -> String {
    let places = spans(wording)
        .into_iter()
        .filter_map(|(at, word)| Some((at..at + word.len(), names.get(slot_number(word)?)?.as_str())));
    splice(wording, places.collect())
}

/// A question taken apart into its wording, its frame and the text that named each entity.
pub(crate) struct Masked {
    pub(crate) wording: String,
    pub(crate) frame: Expr,
    pub(crate) mentions: Vec<String>,
}

/// Takes a question apart. An entity that the question does not name stays in the frame.
/// `None` if the question has a neutral name of its own.
pub(crate) fn mask(question: &str, form: &Expr, labels: &[(Name, Vec<String>)]) -> Option<Masked> {
    let mut places: Vec<(Range<usize>, &str)> = Vec::new();
    let mut entities = Vec::new();
    for ((entity, names), _) in labels.iter().zip(SLOTS) {
        let is_free =
            |place: &Range<usize>| places.iter().all(|(taken, _)| taken.end <= place.start || place.end <= taken.start);
        if let Some(place) =
            names.iter().filter_map(|name| mention(question, name)).filter(is_free).max_by_key(Range::len)
        {
            places.push((place, SLOTS[entities.len()]));
            entities.push(entity);
        }
    }
    let mentions = places.iter().map(|(place, _)| question[place.clone()].to_owned()).collect();
    let wording = splice(question, places);
    let slots = words(&wording).iter().filter_map(|word| slot_number(word)).count();
    (slots == entities.len()).then(|| Masked { frame: frame_of(form, &entities), wording, mentions })
}

/// The longest run of a label's words in a question, so that a surname alone is found too.
fn mention(question: &str, label: &str) -> Option<Range<usize>> {
    let lower =
        |spans: &[(usize, &str)]| -> Vec<String> { spans.iter().map(|(_, word)| word.to_lowercase()).collect() };
    let places = spans(question);
    let (asked, label) = (lower(&places), lower(&spans(label)));
    (1..=label.len().min(asked.len())).rev().find_map(|length| {
        let names_it =
            |run: &[String]| length == label.len() || run.iter().any(|word| word.len() > 2 && !is_function_word(word));
        let is_mention = |run: &[String]| label.windows(length).any(|part| part == run) && names_it(run);
        let first = asked.windows(length).position(is_mention)?;
        let (last_at, last) = places[first + length - 1];
        Some(places[first].0..last_at + last.len())
    })
}

/// A text with each of some separate places replaced.
pub(crate) fn splice(text: &str, mut places: Vec<(Range<usize>, &str)>) -> String {
    places.sort_by_key(|(place, _)| place.start);
    let mut text = text.to_owned();
    for (place, replacement) in places.into_iter().rev() {
        text.replace_range(place, replacement);
    }
    text
}

/// How the training questions are typed, so that generated ones do not stand out.
#[derive(Clone, Copy)]
pub(crate) struct Style {
    lower_case: bool,
    unpunctuated: bool,
}

impl Style {
    pub(crate) fn of(questions: &[&str]) -> Self {
        let most =
            |test: fn(&str) -> bool| 2 * questions.iter().filter(|question| test(question)).count() > questions.len();
        Self {
            lower_case: most(|question| question.starts_with(char::is_lowercase)),
            unpunctuated: most(|question| !question.trim_end().ends_with(['?', '.'])),
        }
    }

    /// Applies to a wording, before the names go in, so that they keep their own spelling.
    pub(crate) fn apply(self, wording: &str) -> String {
        let end: &[char] = if self.unpunctuated { &['?', '.', ' '] } else { &[] };
        let wording = wording.trim_end_matches(end);
        if self.lower_case { wording.to_lowercase() } else { wording.to_owned() }
    }
}
