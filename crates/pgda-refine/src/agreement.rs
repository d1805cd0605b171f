//! Whether two forms say the same, judged by asking both of other entities.

use itertools::Itertools;
use pgda_graph::{Direction, Graph, Hop, Sample, Term, unless_form_fails};
use pgda_sexpr::{Expr, Name, Role};

use crate::error::Result;

/// For other entities that have answers to both forms, the mean share of those of `other` that answer `asked` too.
/// An official language is a spoken one; a parent is never a spouse. It is zero where the graph gives no evidence.
pub(crate) fn agreement(graph: &dyn Graph, other: &Expr, asked: &Expr) -> Result<f32> {
    const ENOUGH: usize = 3;
    let conditions =
        |form: &Expr| form.names(Role::Entity).len() + form.names(Role::Class).len() + form.literals().len();
    let (Some((topic, first)), Some((other_topic, second))) = (first_hop(asked), first_hop(other)) else {
        return Ok(0.0);
    };
    if topic != other_topic || conditions(other) < conditions(asked) {
        return Ok(0.0);
    }
    let (sample, mut starts, mut shares) =
        (Sample::new(if graph.is_remote() { 8 } else { 40 }, 0), Vec::new(), Vec::new());
    for hop in [first, second] {
        let start = |(subject, object)| if hop.direction == Direction::Forward { subject } else { object };
        starts.extend(graph.triples(&hop.relation, sample)?.into_iter().map(start));
    }
    for iri in starts.iter().filter_map(Term::as_iri).unique() {
        let answers = |form: &Expr| {
            let moved =
                form.map_names(
                    |role, name| if role == Role::Entity && name == topic { Name::iri(iri) } else { name.clone() },
                );
            unless_form_fails(graph.evaluate(&moved)).map(Option::unwrap_or_default)
        };
        let (wanted, offered) = (answers(asked)?, answers(other)?);
        if !wanted.is_empty() && !offered.is_empty() {
            shares.push(
                offered.iter().filter(|term| wanted.binary_search(term).is_ok()).count() as f32 / offered.len() as f32,
            );
        }
    }
    Ok(if shares.len() < ENOUGH { 0.0 } else { shares.iter().sum::<f32>() / shares.len() as f32 })
}

/// The first entity that a form hops from, and that hop.
fn first_hop(form: &Expr) -> Option<(&Name, Hop)> {
    form.names(Role::Entity).into_iter().find_map(|entity| Some((entity, first_hop_from(form, entity.as_str())?)))
}

/// The hop that a form takes from the entity with this name.
pub fn first_hop_from(form: &Expr, entity: &str) -> Option<Hop> {
    match form {
        Expr::Join(relation, set) if matches!(&**set, Expr::Entity(name) if name.as_str() == entity) => {
            Some(Hop::of_join(relation))
        }
        _ => form.children().into_iter().find_map(|child| first_hop_from(child, entity)),
    }
}
