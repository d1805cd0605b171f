//! The names that an IRI may get, from the shortest to the most specific.

use super::{Spelling, one_line};
use crate::{Role, local_name};

/// The names for one IRI. Where two IRIs want one name, both climb.
pub(super) struct Ladder {
    pub(super) iri: String,
    names: Vec<String>,
    rung: usize,
}

impl Ladder {
    pub(super) fn new(spelling: Spelling, role: Role, iri: String, label: Option<String>) -> Self {
        let local = local_name(&iri);
        let label = label.map(|label| one_line(&label)).filter(|label| !label.is_empty());
        let is_freebase_id = role == Role::Entity && (local.starts_with("m.") || local.starts_with("g."));
        let mut names = match (label, spelling) {
            // ChatKBQA spells a dotted relation or class from its identifier, whatever its label.
            (Some(label), _) if spelling == Spelling::Path || role == Role::Entity || !local.contains('.') => {
                let qualified = format!("{label} ({local})");
                vec![label, qualified]
            }
            _ if is_freebase_id => vec![local.into()],
            (_, Spelling::Bracket) => vec![local.replace('_', " ").replace('.', " , ")],
            (_, Spelling::Path) => tails(role, local),
        };
        if let Some(word) = namespace_word(&iri[..iri.len() - local.len()]) {
            names.push(format!("{} ({word})", names[0]));
        }
        names.retain(|name| !name.trim().is_empty());
        names.push(iri.clone());
        Self { iri, names, rung: 0 }
    }

    pub(super) fn name(&self) -> String {
        self.names.get(self.rung).cloned().unwrap_or_else(|| format!("{} ({})", self.iri, self.rung))
    }

    pub(super) fn climb(&mut self) {
        self.rung += 1;
    }
}

/// The last part of a dotted name in words, then the last two parts, and so on.
fn tails(role: Role, local: &str) -> Vec<String> {
    let parts: Vec<_> = local.split('.').map(|part| words(role, part)).collect();
    (0..parts.len()).rev().map(|first| one_line(&parts[first..].join(" "))).collect()
}

/// Parts `located_in` and `hasManager` into words. A relation's inner capitals are lowered, acronyms aside.
fn words(role: Role, part: &str) -> String {
    let chars: Vec<_> = part.chars().collect();
    let mut words = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let starts_word = c.is_uppercase() && at > 0 && chars[at - 1].is_lowercase();
        if starts_word {
            words.push(' ');
        }
        if starts_word && role == Role::Relation && chars.get(at + 1).is_some_and(|next| next.is_lowercase()) {
            words.extend(c.to_lowercase());
        } else {
            words.push(if c == '_' { ' ' } else { c });
        }
    }
    words
}

/// The last part of a namespace that is a word: `foaf` in `http://xmlns.com/foaf/0.1/`.
fn namespace_word(namespace: &str) -> Option<&str> {
    namespace.rsplit(['/', '#', ':']).find(|part| part.starts_with(char::is_alphabetic))
}
