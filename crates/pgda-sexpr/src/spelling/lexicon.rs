//! From IRIs to short unique names, and back.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::naming::Ladder;
use super::{Candidate, Spelling};
use crate::{Expr, Name, Role, UnknownName};

const VERSION: u32 = 1;

/// The *spelled names* of a graph's relations and classes: short, readable, and unique within a role.
///
/// A name is the label, or else the local name in words. Where names collide, each becomes more
/// specific: a longer tail of a dotted name, `label (local)`, `name (namespace)`, and at last the IRI.
/// The order of the entries does not matter. Without a graph, a bare name may stand for an IRI.
///
/// Entities are named for each question, by its [`Candidate`]s, and those come before any in the lexicon.
///
/// ```
/// use pgda_sexpr::{Candidate, Expr, Lexicon, Role, Spelling};
///
/// let lexicon = Lexicon::new(Spelling::Path, [(Role::Relation, "http://example.org/P36", Some("capital"))]);
/// let candidates = [Candidate::new("http://example.org/Q419", "Peru", None)];
/// let form: Expr = "(JOIN (R <http://example.org/P36>) <http://example.org/Q419>)".parse()?;
///
/// let text = Spelling::Path.print(&lexicon.spell(&form, &candidates)?);
/// assert_eq!(text, "Peru > capital");
/// assert_eq!(lexicon.ground(&Spelling::Path.parse(&text)?, &candidates)?, form);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Lexicon {
    spelling: Spelling,
    by_role: [Names; 3],
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Names {
    of_iri: BTreeMap<String, String>,
    to_iri: HashMap<String, String>,
}

impl Names {
    /// Returns whether the name was free.
    fn insert(&mut self, iri: String, name: String) -> bool {
        self.of_iri.insert(iri.clone(), name.clone());
        self.to_iri.insert(name, iri).is_none()
    }

    /// Gives each ladder its lowest name that is free and that no other ladder wants.
    fn assign(&mut self, mut ladders: Vec<Ladder>) {
        while !ladders.is_empty() {
            let mut wanted: HashMap<String, usize> = HashMap::new();
            for ladder in &ladders {
                *wanted.entry(ladder.name()).or_default() += 1;
            }
            ladders.retain_mut(|ladder| {
                let name = ladder.name();
                let collides = wanted[&name] > 1 || self.to_iri.contains_key(&name);
                if collides {
                    ladder.climb();
                } else {
                    self.insert(std::mem::take(&mut ladder.iri), name);
                }
                collides
            });
        }
    }
}

impl Lexicon {
    /// Names each `(role, IRI, label)`. For [`Spelling::Bracket`] a dotted name is kept whole, as
    /// ChatKBQA writes it: `people , person , spouse s`.
    pub fn new<I: Into<String>, L: Into<String>>(
        spelling: Spelling,
        entries: impl IntoIterator<Item = (Role, I, Option<L>)>,
    ) -> Self {
        let mut lexicon = Self { spelling, ..Self::default() };
        lexicon.extend(entries);
        lexicon
    }

    /// Names the IRIs that are new. Those it has keep their names, which a trained adapter knows.
    pub fn extend<I: Into<String>, L: Into<String>>(
        &mut self,
        entries: impl IntoIterator<Item = (Role, I, Option<L>)>,
    ) {
        let mut entries: Vec<(Role, String, Option<String>)> =
            entries.into_iter().map(|(role, iri, label)| (role, iri.into(), label.map(Into::into))).collect();
        entries.sort_by(|a, b| (a.0, &a.1, a.2.is_none(), &a.2).cmp(&(b.0, &b.1, b.2.is_none(), &b.2)));
        entries.dedup_by(|later, first| (later.0, &later.1) == (first.0, &first.1));
        let mut ladders: [Vec<Ladder>; 3] = Default::default();
        for (role, iri, label) in entries {
            if self.name(role, &iri).is_none() {
                ladders[role as usize].push(Ladder::new(self.spelling, role, iri, label));
            }
        }
        self.by_role.iter_mut().zip(ladders).for_each(|(names, ladders)| names.assign(ladders));
    }

    /// The same names for other IRIs, as when bare names have been looked up in a graph. A name that `replace` gives no IRI is dropped.
    #[must_use]
    pub fn map_iris(&self, mut replace: impl FnMut(Role, &str) -> Option<String>) -> Self {
        let mut mapped = Self { spelling: self.spelling, ..Self::default() };
        for role in [Role::Entity, Role::Class, Role::Relation] {
            for (iri, name) in self.entries(role) {
                if let Some(iri) = replace(role, iri).filter(|iri| mapped.name(role, iri).is_none()) {
                    mapped.by_role[role as usize].insert(iri, name.to_owned());
                }
            }
        }
        mapped
    }

    /// The spelling that the names are made for.
    pub fn spelling(&self) -> Spelling {
        self.spelling
    }

    /// The spelled name of an IRI.
    pub fn name(&self, role: Role, iri: &str) -> Option<&str> {
        self.by_role[role as usize].of_iri.get(iri).map(String::as_str)
    }

    /// The IRI of a spelled name.
    pub fn iri(&self, role: Role, name: &str) -> Option<&str> {
        self.by_role[role as usize].to_iri.get(name).map(String::as_str)
    }

    /// Each `(IRI, spelled name)` of a role, in the order of the IRIs.
    pub fn entries(&self, role: Role) -> impl Iterator<Item = (&str, &str)> {
        self.by_role[role as usize].of_iri.iter().map(|(iri, name)| (iri.as_str(), name.as_str()))
    }

    /// Replaces a form's IRIs with their spelled names.
    pub fn spell(&self, form: &Expr, candidates: &[Candidate]) -> Result<Expr, UnknownName> {
        translate(form, |role, iri| {
            let candidate = candidates.iter().find(|c| role == Role::Entity && c.iri == iri);
            candidate.map(|c| c.name.as_str()).or_else(|| self.name(role, iri)).map(Name::bare)
        })
    }

    /// Replaces a form's spelled names with their IRIs. Of candidates that share a name, it takes the first.
    pub fn ground(&self, form: &Expr, candidates: &[Candidate]) -> Result<Expr, UnknownName> {
        translate(form, |role, name| {
            let candidate = candidates.iter().find(|c| role == Role::Entity && c.name == name);
            candidate.map(|c| c.iri.as_str()).or_else(|| self.iri(role, name)).map(Name::from_id)
        })
    }
}

fn translate(form: &Expr, look_up: impl Fn(Role, &str) -> Option<Name>) -> Result<Expr, UnknownName> {
    form.try_map_names(|role, name| {
        look_up(role, name.as_str()).ok_or_else(|| UnknownName { role, name: name.as_str().into() })
    })
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    spelling: Spelling,
    entities: BTreeMap<String, String>,
    classes: BTreeMap<String, String>,
    relations: BTreeMap<String, String>,
}

impl From<Lexicon> for Stored {
    fn from(lexicon: Lexicon) -> Self {
        let [entities, classes, relations] = lexicon.by_role.map(|names| names.of_iri);
        Self { version: VERSION, spelling: lexicon.spelling, entities, classes, relations }
    }
}

impl TryFrom<Stored> for Lexicon {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Self, String> {
        if stored.version != VERSION {
            return Err(format!(
                "the lexicon has version {}, and this program reads version {VERSION}",
                stored.version
            ));
        }
        let mut lexicon = Self { spelling: stored.spelling, ..Self::default() };
        for (names, table) in lexicon.by_role.iter_mut().zip([stored.entities, stored.classes, stored.relations]) {
            for (iri, name) in table {
                if !names.insert(iri, name.clone()) {
                    return Err(format!("the lexicon gives the name `{name}` to two IRIs"));
                }
            }
        }
        Ok(lexicon)
    }
}
