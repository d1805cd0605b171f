//! Random choices among words.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A list this long keeps its last word for the held-out phrasings.
const LONG_LIST: usize = 4;

pub(super) struct Voice {
    rng: ChaCha8Rng,
    /// Whether to use the words that are kept back, and the one that has been.
    pub holds_out: bool,
    pub held_out: Option<String>,
}

impl Voice {
    pub(super) fn new(seed: u64) -> Self {
        Self { rng: ChaCha8Rng::seed_from_u64(!seed), holds_out: false, held_out: None }
    }

    pub(super) fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }

    pub(super) fn below(&mut self, count: usize) -> usize {
        self.rng.random_range(0..count)
    }

    /// One of a glossary's words, the first most often.
    pub(super) fn word<'a, T: AsRef<str>>(&mut self, words: &'a [T]) -> Option<&'a T> {
        let (open, kept_back) = words.split_at(words.len() - usize::from(words.len() >= LONG_LIST));
        if self.holds_out && self.held_out.is_none() && !kept_back.is_empty() && self.chance(0.6) {
            self.held_out = Some(kept_back[0].as_ref().to_owned());
            return kept_back.first();
        }
        // Later words are less apt, and are used less.
        let (a, b) = (self.below(open.len().max(1)), self.below(open.len().max(1)));
        open.get(if self.chance(0.25) {
            0
        } else if self.chance(0.5) {
            a.min(b)
        } else {
            a
        })
    }

    /// A text from a template, in which `a|b` is a choice, braces group, and `$0` is the first of `parts`. Those stay as they are.
    pub(super) fn say(&mut self, template: &'static str, parts: &[&str]) -> String {
        let mut depth = 0;
        let is_bar = |letter: char| {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            letter == '|' && depth == 0
        };
        let options: Vec<&'static str> = template.split(is_bar).collect();
        let (mut rest, mut text) = (options[self.below(options.len())], String::new());
        while let Some(at) = rest.find(['{', '$']) {
            text.push_str(&rest[..at]);
            let length = if let Some(number) = rest[at..].strip_prefix('$') {
                text.push_str(parts[usize::from(number.as_bytes()[0] - b'0')]);
                2
            } else {
                let mut depth = 0;
                let closes = |letter: char| {
                    depth += i32::from(letter == '{') - i32::from(letter == '}');
                    depth == 0
                };
                let end = rest[at..].find(closes).expect("a template's braces are balanced");
                text.push_str(&self.say(&rest[at + 1..at + end], parts));
                end + 1
            };
            rest = &rest[at + length..];
        }
        text + rest
    }
}

#[test]
fn a_template_gives_each_choice_and_leaves_its_parts_alone() {
    let mut voice = Voice::new(0);
    let said: std::collections::BTreeSet<_> =
        (0..99).map(|_| voice.say("a {b|c {$0|d}}|$1", &["{$1|}", "e"])).collect();
    assert_eq!(Vec::from_iter(said), ["a b", "a c d", "a c {$1|}", "e"]);
}
