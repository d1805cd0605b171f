//! A glossary, arranged by links and made unambiguous.

use std::collections::BTreeMap;

use itertools::Itertools;
use pgda_graph::{Kinds, ValueType};
use pgda_sexpr::{Expr, Extreme, Name};

use crate::context::Context;
use crate::gates::meaning::content_stems;
use crate::glossary::{class_key, term_form, verb_of};
use crate::inflect::singular;
use crate::ways::{Link, Way, Ways};
use crate::words::{is_in, words};
use crate::{Error, Glossary, RelationEntry};

/// Relations whose values say what their subjects are.
const SORTS: &str =
    "type kind sort category class genre style species breed position role rank job profession occupation trade";
const PEOPLE: &str =
    "person human agent employee worker staff member manager author customer client user student player";
const PLACES: &str = "country nation state region province county city town locality location place site continent";
const AGES: [&str; 2] = ["new late young recent", "old early"];
const SIZES: [[&str; 2]; 2] = [["large", "big"], ["small", "little"]];

/// A verb phrase such as "is based in".
#[derive(Clone, PartialEq)]
pub(super) struct Verb {
    pub words: String,
    /// Whether the relation's object is the one who does it.
    pub is_inverse: bool,
    /// No other relation of the same subjects has it, or this is the most particular one that does.
    pub is_telling: bool,
}

impl AsRef<str> for Verb {
    fn as_ref(&self) -> &str {
        &self.words
    }
}

struct Entry {
    nouns: Vec<String>,
    roles: Vec<String>,
    verbs: Vec<Verb>,
    /// For much and for little, each with the kinds of subject for which it means another measure.
    adjectives: [Vec<(String, Kinds)>; 2],
    questions: Vec<String>,
    /// What a number is a number of: "people".
    units: Vec<String>,
    /// Its own name is a verb.
    is_verb: bool,
    is_sort: bool,
    is_measure: bool,
}

pub(super) struct Sayings {
    ways: Vec<Entry>,
    classes: BTreeMap<Name, (Vec<String>, Kinds)>,
    pub terms: Vec<(String, Expr)>,
}

impl Entry {
    fn new(way: &Way, given: RelationEntry, holds_names: bool) -> Self {
        let verbs = given.verbs.iter().filter_map(|sentence| verb_of(sentence));
        let mut verbs = verbs
            .map(|(words, is_inverse)| Verb { words: words.to_owned(), is_inverse, is_telling: true })
            .collect_vec();
        let (mut nouns, mut roles) = (given.nouns, given.roles);
        for verb in &verbs {
            // "X is a member of Y" gives a noun for X.
            if let ["is", "a" | "an", noun, "of"] | ["is", noun, "of"] = verb.words.split(' ').collect_vec()[..]
                && (noun == "member" || way.names[0].contains(noun) || way.is_symmetric)
            {
                if verb.is_inverse { &mut nouns } else { &mut roles }.push(noun.to_owned());
            }
        }
        if way.is_symmetric {
            nouns.append(&mut roles);
            verbs = verbs
                .into_iter()
                .flat_map(|verb| [Verb { is_inverse: !verb.is_inverse, ..verb.clone() }, verb])
                .collect();
        }
        let counted = given
            .questions
            .iter()
            .filter_map(|question| Some(question.strip_prefix("How many ")?.split(' ').next()?.to_owned()));
        let plurals = nouns.iter().filter(|noun| singular(noun) != **noun).cloned();
        let is_number = way.gives == ValueType::Number;
        let is_plain_date = way.gives == ValueType::Date && given.much.is_empty() && given.little.is_empty();
        let adjectives = if is_plain_date {
            AGES.map(|words| words.split(' ').map(str::to_owned).collect())
        } else {
            [given.much, given.little]
        };
        let names_sort = |noun: &String| noun.split(' ').any(|word| is_in(SORTS, &singular(word)));
        Self {
            is_verb: verbs.iter().any(|verb| verb.words.ends_with(&way.names[0])),
            is_sort: !way.gives.is_ordered() && way.subjects.fan > 1.5 && nouns.first().is_some_and(names_sort),
            is_measure: way.gives.is_ordered() && !holds_names && !nouns.is_empty(),
            units: counted.chain(plurals).filter(|_| is_number).unique().collect(),
            adjectives: adjectives.map(|words| words.into_iter().map(|word| (word, Kinds::default())).collect()),
            questions: given.questions,
            nouns: nouns.into_iter().unique().collect(),
            roles: roles.into_iter().unique().collect(),
            verbs,
        }
    }
}

impl Sayings {
    pub(super) fn new(glossary: &Glossary, ways: &Ways, context: &Context<'_>) -> Result<Self, Error> {
        let (graph, schema) = (context.inputs.graph, context.inputs.schema);
        let entry = |way: &Way| {
            let given =
                glossary.relations.get(&way.key).cloned().unwrap_or_else(|| RelationEntry::by_name(way, way.grammar));
            Entry::new(
                way,
                given,
                way.hops.iter().any(|hop| schema.relation(&hop.relation).is_some_and(|own| own.holds_names)),
            )
        };
        let mut classes = BTreeMap::new();
        for class in schema.classes().iter().filter(|class| !class.is_metadata) {
            let (name, given) = (Name::iri(&class.iri), glossary.classes.get(&class_key(class, graph)?));
            let nouns = given.map(|entry| entry.nouns.clone()).filter(|nouns| !nouns.is_empty());
            let nouns = nouns.unwrap_or_else(|| vec![context.phrasebook.noun(&name)]);
            classes.insert(name, (nouns, schema.kinds_of_class(&class.iri).clone()));
        }
        let terms = glossary.terms.iter().filter_map(|(term, form)| Some((term.clone(), term_form(form, graph).ok()?)));
        let mut sayings = Self { ways: ways.iter().map(entry).collect(), classes, terms: terms.collect() };
        sayings.share_out_verbs(ways);
        sayings.share_out_adjectives(ways, context)?;
        Ok(sayings)
    }

    /// A town "is on" an island and "is on" a coast. With no noun to tell, the one with fewer subjects for each object is meant.
    fn share_out_verbs(&mut self, ways: &Ways) {
        let gist = |verb: &Verb| (content_stems(&verb.words), verb.is_inverse);
        for way in 0..ways.len() {
            let finer = ways.rivals(way).filter(|&other| ways[other].subjects.fan < ways[way].subjects.fan);
            let taken = finer.flat_map(|other| self.ways[other].verbs.iter().map(gist)).collect_vec();
            self.ways[way].verbs.iter_mut().for_each(|verb| verb.is_telling = !taken.contains(&gist(verb)));
        }
    }

    /// "Large" goes by area where there is one, and by population otherwise: the judge picks among the measures that claim a word.
    fn share_out_adjectives(&mut self, ways: &Ways, context: &Context<'_>) -> Result<(), Error> {
        let numbers = (0..ways.len()).filter(|&way| self.ways[way].is_measure).collect_vec();
        for (end, sizes) in SIZES.iter().enumerate() {
            for &way in &numbers {
                let is_number = |way: usize| numbers.contains(&way) && ways[way].gives == ValueType::Number;
                let is_only = is_number(way) && !ways.rivals(way).any(is_number);
                let own = &mut self.ways[way].adjectives[end];
                if is_only && !own.is_empty() || own.iter().any(|(word, _)| sizes.contains(&word.as_str())) {
                    let lacking = sizes
                        .iter()
                        .filter(|size| **size != "little" && own.iter().all(|(word, _)| word != *size))
                        .collect_vec();
                    own.splice(1..1, lacking.into_iter().map(|size| (size.to_string(), Kinds::default())));
                }
            }
            for (&a, &b) in numbers
                .iter()
                .tuple_combinations()
                .filter(|&(&a, &b)| ways[a].subjects.kinds.overlaps(&ways[b].subjects.kinds))
            {
                for (word, _) in self.ways[a].adjectives[end].clone() {
                    if self.ways[b].adjectives[end].iter().any(|(other, _)| *other == word) {
                        let meaning = if sizes.contains(&word.as_str()) {
                            "size"
                        } else if is_in(AGES[end], &word) {
                            "born or created"
                        } else {
                            &word
                        };
                        let first_wins =
                            context.inputs.likeliest(meaning, &[&ways[a].names[0], &ways[b].names[0]])? == 0;
                        let (winner, loser) = if first_wins { (a, b) } else { (b, a) };
                        let lost = self.ways[loser].adjectives[end].iter_mut().filter(|(other, _)| *other == word);
                        lost.for_each(|(_, kinds)| *kinds = kinds.union(&ways[winner].subjects.kinds));
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn classes(&self) -> impl Iterator<Item = &Name> {
        self.classes.keys()
    }

    pub(super) fn class_nouns(&self, class: &Name) -> &[String] {
        self.classes.get(class).map_or(&[], |(nouns, _)| nouns)
    }

    pub(super) fn class_kinds(&self, class: &Name) -> Option<&Kinds> {
        Some(&self.classes.get(class)?.1)
    }

    pub(super) fn is_people(&self, class: &Name) -> bool {
        self.class_nouns(class).iter().any(|noun| is_in(PEOPLE, noun))
    }

    /// What a link's results are to its start: "the … of X".
    pub(super) fn nouns(&self, link: Link) -> &[String] {
        let entry = &self.ways[link.way];
        if link.is_reversed { &entry.roles } else { &entry.nouns }
    }

    pub(super) fn verbs(&self, link: Link) -> &[Verb] {
        &self.ways[link.way].verbs
    }

    pub(super) fn questions(&self, link: Link) -> &[String] {
        if link.is_reversed { &[] } else { &self.ways[link.way].questions }
    }

    pub(super) fn units(&self, link: Link) -> &[String] {
        &self.ways[link.way].units
    }

    /// The adjectives that mean this end of this measure for nodes of these kinds.
    pub(super) fn adjectives(&self, link: Link, extreme: Extreme, kinds: &Kinds) -> Vec<String> {
        let all = &self.ways[link.way].adjectives[usize::from(extreme == Extreme::Min)];
        all.iter().filter(|(_, lost)| !lost.overlaps(kinds)).map(|(word, _)| word.clone()).collect()
    }

    pub(super) fn can_say(&self, link: Link) -> bool {
        let entry = &self.ways[link.way];
        !entry.nouns.is_empty() || !entry.verbs.is_empty()
    }

    pub(super) fn is_sort(&self, link: Link) -> bool {
        link.is_reversed && self.ways[link.way].is_sort
    }

    pub(super) fn is_measure(&self, link: Link) -> bool {
        !link.is_reversed && self.ways[link.way].is_measure
    }

    pub(super) fn is_countable(&self, link: Link, ways: &Ways) -> bool {
        let (end, has_nouns) = (ways.end(link), !self.nouns(link).is_empty());
        ways[link.way].gives == ValueType::Entity && end.fan > 1.5 && (has_nouns || end.noun.is_some())
    }

    /// Whether a link starts from a place that is a string, which no weightier relation of the same subjects also has.
    pub(super) fn is_from_place(link: Link, ways: &Ways) -> bool {
        let own = &ways[link.way];
        let shares_values =
            |other: usize| other < link.way && ways[other].pairs.iter().any(|(_, value)| *value == own.pairs[0].1);
        own.gives == ValueType::Text
            && link.is_reversed
            && own.names[0].split(' ').any(|word| is_in(PLACES, word))
            && !ways.rivals(link.way).any(shares_values)
    }

    pub(super) fn is_whereabouts(&self, link: Link) -> bool {
        let is_in_place = |verb: &Verb| {
            !verb.is_inverse && words(&verb.words).iter().all(|word| is_in("is located based situated in on at", word))
        };
        !link.is_reversed && self.verbs(link).first().is_some_and(is_in_place)
    }

    /// How likely a question is to say what kind of thing the link's results are.
    pub(super) fn need_of_noun(&self, link: Link, is_inner: bool) -> f64 {
        match (self.nouns(link).is_empty(), self.verbs(link).first()) {
            (true, ..) if is_inner || self.verbs(link).is_empty() => 0.98,
            (true, ..) => 0.82,
            _ if link.is_reversed || self.ways[link.way].is_verb => 0.7,
            (.., Some(_)) => 0.15,
            _ => 0.08,
        }
    }
}
