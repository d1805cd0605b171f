//! The plainest route from one class to another, which a question need not spell out.

use std::collections::HashMap;

use itertools::Itertools;
use pgda_graph::{Kinds, Schema, ValueType};
use pgda_sexpr::Name;

use crate::ways::{Link, Ways};

const MOST_LINKS: usize = 3;
/// A link with this many results leads into a group, or from one to its members.
const GROUP: f64 = 3.0;

pub(super) struct Routes<'a> {
    ways: &'a Ways,
    schema: &'a Schema,
    /// By the class that they start from: for each last link, the best route that ends with it.
    known: HashMap<Name, Vec<Vec<Link>>>,
}

impl<'a> Routes<'a> {
    pub(super) fn new(ways: &'a Ways, schema: &'a Schema) -> Self {
        Self { ways, schema, known: HashMap::new() }
    }

    /// The shortest route, and of those the one that most of the wanted class is on.
    pub(super) fn plainest(&mut self, from: &Name, to: &Name) -> Option<Vec<Link>> {
        let (ways, schema) = (self.ways, self.schema);
        let (start, goal) = (schema.kinds_of_class(from.as_str()), schema.kinds_of_class(to.as_str()));
        let routes = self.known.entry(from.clone()).or_insert_with(|| explore(ways, schema, start));
        let reach = |route: &[Link]| {
            let last = route[route.len() - 1];
            let share = schema.share_having(goal, &ways.hops(last.flipped())[0]);
            share * if route.len() == 1 { ways[last.way].triples as f64 } else { spread(ways, route).recip() }
        };
        // A hop that only a few members have, as only capitals do, cannot go without saying.
        let is_general = |route: &[Link]| {
            let has = |kinds, link| schema.share_having(kinds, &ways.hops(link)[0]) > 0.4;
            has(start, route[0]) && has(goal, route[route.len() - 1].flipped())
        };
        let fitting = routes
            .iter()
            .filter(|route| !start.overlaps(goal) && reach(route) > 0.0 && (route.len() == 1 || is_general(route)));
        fitting.min_by(|a, b| a.len().cmp(&b.len()).then(reach(b).total_cmp(&reach(a)))).cloned()
    }
}

fn spread(ways: &Ways, route: &[Link]) -> f64 {
    route.iter().map(|&link| ways.end(link).fan.max(1.0)).product()
}

fn explore(ways: &Ways, schema: &Schema, start: &Kinds) -> Vec<Vec<Link>> {
    let mut unused = ways.links().filter(|link| ways[link.way].gives == ValueType::Entity).collect_vec();
    let mut routes =
        unused.extract_if(.., |link| schema.offers(start, &ways.hops(*link)[0])).map(|link| vec![link]).collect_vec();
    for length in 1..MOST_LINKS {
        let shorter = routes.iter().filter(|route| route.len() == length).cloned().collect_vec();
        unused.retain(|&next| {
            let goes_on = |route: &&Vec<Link>| {
                let last = route[length - 1];
                // Up to a group and down again relates everything to everything.
                let is_sideways = route.iter().any(|&link| ways.start(link).fan > GROUP)
                    && ways.end(next).fan > GROUP
                    && ways.end(last).fan <= GROUP;
                !is_sideways
                    && !ways.end(last).is_one
                    && last.way != next.way
                    && !ways[last.way].loops()
                    && !ways[next.way].loops()
                    && ways.end(last).kinds.overlaps(&ways.start(next).kinds)
            };
            let best = shorter.iter().filter(goes_on).min_by(|a, b| spread(ways, a).total_cmp(&spread(ways, b)));
            routes.extend(best.map(|route| [&route[..], &[next]].concat()));
            best.is_none()
        });
    }
    routes
}
