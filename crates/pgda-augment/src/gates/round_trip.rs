//! Whether a wording leads back to its form, and not to one with another relation.

use itertools::Itertools;
use pgda_graph::Hop;
use pgda_sexpr::{Expr, Name, Role};

use crate::job::Job;
use crate::phrase::draft;
use crate::phrasebook::Phrasebook;
use crate::{Error, Inputs};

/// The commonest so many relations of the same subjects stand in for each one.
const RIVALS: usize = 8;

/// A training question may be too oblique for the judge, so a wording need only do as well as its source.
pub(super) fn holds(wording: &str, job: &Job, inputs: Inputs<'_>, phrasebook: &Phrasebook) -> Result<bool, Error> {
    let Some(own) = draft(&job.frame, phrasebook) else { return Ok(true) };
    let rivals = rivals(&job.frame, inputs).iter().filter_map(|rival| draft(rival, phrasebook)).collect_vec();
    Ok(inputs.leads_back(wording, &own, &rivals)? || !inputs.leads_back(&job.source, &own, &rivals)?)
}

fn rivals(frame: &Expr, Inputs { schema, .. }: Inputs<'_>) -> Vec<Expr> {
    let mut rivals = Vec::new();
    for own in frame.names(Role::Relation) {
        let hops = schema.hops(schema.after(&Hop::backward(own.as_str())));
        let is_rival = |hop: &&Hop| **hop == Hop::forward(&hop.relation) && hop.relation != own.as_str();
        let others = hops.into_iter().filter(is_rival).filter_map(|hop| schema.relation(&hop.relation));
        for other in others.k_largest_by_key(RIVALS, |other| other.triples) {
            rivals.push(frame.map_names(|_, name| if name == own { Name::iri(&other.iri) } else { name.clone() }));
        }
    }
    rivals
}
