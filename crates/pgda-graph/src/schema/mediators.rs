//! Tells mediators by their shape.
//!
//! A mediator has a few edges, belongs to the one or two nodes that point at it, and leads on to
//! others. A capital or a peak can have that shape too, but has a name of its own, where a mediator
//! has an id, or a label put together from what it joins ("4.20 EUR"). So a labelled mediator is
//! found, and an unlabelled graph does not become all mediators.

use std::collections::HashSet;

use super::survey::Profile;
use crate::{Graph, Result, Sample, Term, readable_name, words};

/// A marriage belongs to two.
const MOST_OWNERS: u64 = 2;
const MOST_EDGES: u64 = 24;
const NAMES_READ: usize = 16;

pub(super) fn are_mediators(graph: &dyn Graph, members: &[&Profile]) -> Result<bool> {
    if members.iter().filter(|member| has_the_shape(member)).count() * 10 < members.len() * 8 {
        return Ok(false);
    }
    let places = Sample::new(NAMES_READ, 0).places(members.len());
    let mut named = 0;
    for &place in &places {
        named += usize::from(has_own_name(graph, &members[place].node)?);
        if named * 4 > places.len() {
            return Ok(false);
        }
    }
    Ok(true)
}

fn has_the_shape(member: &Profile) -> bool {
    let edges = |direction| member.hops.iter().filter(move |(hop, _)| hop % 2 == direction).map(|&(_, count)| count);
    let (leaving, entering): (u64, u64) = (edges(0).sum(), edges(1).sum());
    let joins_others = if entering > 0 { leaving > 0 } else { !member.is_labelled && member.entity_edges >= 2 };
    joins_others && leaving + entering <= MOST_EDGES && edges(1).all(|owners| owners <= MOST_OWNERS)
}

/// Whether the label has a word that is no id and that nothing around the node supplies.
fn has_own_name(graph: &dyn Graph, node: &Term) -> Result<bool> {
    let label = graph.label(node)?;
    if label == format!("_:{}", node.as_str()) {
        return Ok(false);
    }
    let is_filler = |word: &str| {
        word.len() <= 2 || ["and", "the", "for"].contains(&word) || word.contains(|c: char| c.is_ascii_digit())
    };
    let mut own: HashSet<String> =
        words(&label).into_iter().map(|word| word.text).filter(|word| !is_filler(word)).collect();
    if own.is_empty() {
        return Ok(false);
    }
    for (hop, _) in graph.hops(node)? {
        if graph.conventions().label_relations.contains(&hop.relation) {
            continue;
        }
        let neighbours = graph.neighbours(node, &hop, Sample::new(MOST_EDGES as usize, 0))?;
        // A second copy of the label, as a name or a title, supplies nothing.
        let around = graph.labels(&neighbours)?.into_iter().filter(|text| *text != label);
        for word in around.chain([readable_name(&hop.relation)]).flat_map(|text| words(&text)) {
            own.remove(&word.text);
        }
    }
    Ok(!own.is_empty())
}
