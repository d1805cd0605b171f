//! The little English that the gates and the phrasing rely on.

pub(crate) use pgda_graph::stem;

/// Words that say nothing about which relation, class or condition a question means.
const FUNCTION_WORDS: &str = "'s a about all an and any are as at be been being by called can could \
    did do does each every exist find for found from get give had has have having he her his how i \
    identify in into is it its know known list located situated many me much name named names of on one ones please \
    provide she show some tell that the their there these they this those through to was were what \
    when where which who whom whose will with within would you";

const PREPOSITIONS: &str = "about after as at before by for from in into near of on through to under with";

pub(crate) fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub(crate) fn is_function_word(word: &str) -> bool {
    is_in(FUNCTION_WORDS, word)
}

pub(crate) fn is_preposition(word: &str) -> bool {
    is_in(PREPOSITIONS, word)
}

/// The runs of letters and digits in a text, with their byte offsets. `5,000` and `2.5` are one run.
pub(crate) fn spans(text: &str) -> Vec<(usize, &str)> {
    let is_digit_at = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let mut spans = Vec::new();
    let mut start = None;
    for (at, letter) in text.char_indices().chain([(text.len(), ' ')]) {
        let in_number = ",.".contains(letter) && at > 0 && is_digit_at(at - 1) && is_digit_at(at + 1);
        if letter.is_alphanumeric() || in_number {
            start.get_or_insert(at);
        } else if let Some(start) = start.take() {
            spans.push((start, &text[start..at]));
        }
    }
    spans
}

/// A text's words in lower case. A possessive is the word `'s`, and `n't` is `not`.
pub(crate) fn words(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for (at, span) in spans(text) {
        let word = span.to_lowercase().replace(',', "");
        let is_clitic = text[..at].ends_with(['\'', '’']);
        let follows_pronoun = words.last().is_some_and(|last| is_function_word(last));
        words.push(match word.as_str() {
            "s" if is_clitic && follows_pronoun => "is".into(),
            "s" if is_clitic => "'s".into(),
            "t" if is_clitic => "not".into(),
            _ => word,
        });
        // "the parents' home"
        let after = text[at + span.len()..].strip_prefix(['\'', '’']);
        if span.ends_with('s') && after.is_some_and(|rest| rest.starts_with(' ')) {
            words.push("'s".into());
        }
    }
    words
}

/// Whether `part` stands in `whole`, word for word.
pub(crate) fn contains_run(whole: &[String], part: &[String]) -> bool {
    !part.is_empty() && whole.windows(part.len()).any(|run| run == part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_tell_a_possessive_from_a_contraction() {
        let expected = "what is x 's owners 's cut over 5000 or 2.5";
        assert_eq!(words("What's X’s owners' cut, over 5,000 or 2.5?").join(" "), expected);
    }

    #[test]
    fn inflections_share_a_stem() {
        for pair in [["city", "cities"], ["supply", "supplies"], ["name", "named"], ["class", "classes"]] {
            assert_eq!(stem(pair[0]), stem(pair[1]));
        }
    }
}
