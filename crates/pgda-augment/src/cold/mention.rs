//! How a question names an entity.

use pgda_graph::{Hop, Sample, Term};
use pgda_sexpr::{Expr, Name};
use rand::Rng;
use rand::seq::IndexedRandom;

use super::grow::Grower;
use crate::Error;

const LONGEST_NAME: usize = 60;

pub(super) struct Mention {
    pub entity: Name,
    /// Its label, a part of that, or its aliases.
    pub text: String,
    pub class: Option<Name>,
    /// A better-known entity has the same name, so the class must be said.
    pub needs_class: bool,
    /// The name of what it is in, as in "Springfield, Missouri".
    pub within: Option<String>,
}

impl Mention {
    pub(super) fn form(&self) -> Expr {
        Expr::entity(self.entity.clone())
    }
}

impl Grower<'_> {
    /// `None` if no question could name the node, or tell it from a namesake that has the hop `onward` too.
    pub(super) fn mention(&mut self, node: &Term, onward: Option<&Hop>) -> Result<Option<Mention>, Error> {
        let (graph, entity) = (self.context.inputs.graph, Name::iri(found!(node.as_iri())));
        let (label, class) = (graph.label(node)?, self.context.class_of(node, &mut self.rng)?);
        if label.chars().count() > LONGEST_NAME || label.contains(['\n', '"']) {
            return Ok(None);
        }
        let (mut needs_class, mut needs_place) = (false, false);
        for namesake in self.context.namesakes(&entity)? {
            let other = Term::iri(namesake.as_str());
            let fits = graph.hops(&other)?.iter().any(|(hop, _)| onward.is_none_or(|onward| hop == onward));
            if fits && graph.degree(&other)? >= graph.degree(node)? {
                let shares_class = class.as_ref().is_none_or(|class| {
                    graph.classes(&other).is_ok_and(|own| own.iter().any(|own| own == class.as_str()))
                });
                *if shares_class { &mut needs_place } else { &mut needs_class } = true;
            }
        }
        let within = if needs_place || self.rng.random_bool(0.07) { self.place_of(node)? } else { None };
        if needs_place && within.is_none() {
            return Ok(None);
        }
        let text = if needs_class || needs_place { label } else { self.some_name(node, label)? };
        Ok(Some(Mention { entity, text, class, needs_class, within }))
    }

    /// The label of the smallest thing that the node is in.
    fn place_of(&mut self, node: &Term) -> Result<Option<String>, Error> {
        let (graph, ways) = (self.context.inputs.graph, self.ways);
        let links = self
            .links_of(node)?
            .into_iter()
            .filter(|&link| self.sayings.is_whereabouts(link) && ways[link.way].hops.len() == 1);
        let link = found!(links.min_by(|&a, &b| ways.start(a).fan.total_cmp(&ways.start(b).fan)));
        let places = graph.neighbours(node, &ways[link.way].hops[0], Sample::new(2, 0))?;
        Ok(if let [place] = &places[..] { Some(graph.label(place)?) } else { None })
    }

    fn some_name(&mut self, node: &Term, label: String) -> Result<String, Error> {
        if self.rng.random_bool(0.7) {
            return Ok(label);
        }
        let inputs = self.context.inputs;
        let is_short =
            |alias: &String| *alias != label && alias.len() <= LONGEST_NAME && !alias.contains(['@', '\n', '"']);
        let (codes, names): (Vec<_>, Vec<_>) = inputs
            .schema
            .aliases(inputs.graph, node)?
            .into_iter()
            .filter(is_short)
            .partition(|alias| alias.contains(char::is_numeric));
        let is_proper = |word: &str| word.starts_with(char::is_uppercase) && word.chars().all(char::is_alphabetic);
        let words: Vec<&str> = label.split(' ').collect();
        let code = codes.choose(&mut self.rng).map(String::as_str).or(words
            .iter()
            .copied()
            .find(|word| word.len() > 3 && word.contains(char::is_numeric) && word.contains(char::is_alphabetic)));
        Ok(match (code, names.choose(&mut self.rng), &words[..], self.rng.random_range(0..4)) {
            (Some(code), Some(name), _, 0) => format!("{name} {code}"),
            (Some(code), Some(name), _, 1) => format!("{code} {name}"),
            (Some(code), ..) => code.to_owned(),
            (_, Some(name), ..) => name.clone(),
            (_, _, &[first, last], 0) if is_proper(first) && is_proper(last) && self.is_person(node)? => {
                last.to_owned()
            }
            (_, _, &[first, last], 1) if is_proper(first) && is_proper(last) && self.is_person(node)? => {
                format!("{} {last}", ["Mr.", "Ms.", "Mrs.", "Dr."][self.rng.random_range(0..4)])
            }
            _ => label,
        })
    }

    fn is_person(&self, node: &Term) -> Result<bool, Error> {
        Ok(self.context.inputs.graph.classes(node)?.into_iter().any(|class| self.sayings.is_people(&Name::iri(class))))
    }
}
