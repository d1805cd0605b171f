//! Sorts nodes into kinds: by their classes where they have any, and else by their hops.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::survey::Profile;
use super::{Kind, Kinds, Schema};

/// With more sets of classes than this, as on Freebase, typed nodes are clustered by their hops too.
const MOST_CLASS_SETS: usize = 1024;
/// Past this many clusters, a node joins the nearest one however badly it fits.
const MOST_CLUSTERS: usize = 2048;

/// A hop is usual in a kind if one member in this many has it. Rare hops would let a kind swallow all others.
const USUAL: u64 = 10;

/// A kind as it grows.
#[derive(Default)]
pub(super) struct Cluster<'a> {
    pub members: Vec<&'a Profile>,
    hops: BTreeMap<u32, u64>,
}

impl<'a> Cluster<'a> {
    fn add(&mut self, members: &[&'a Profile]) {
        for member in members {
            member.hops.iter().for_each(|&(hop, _)| *self.hops.entry(hop).or_default() += 1);
        }
        self.members.extend(members);
    }

    pub fn to_kind(&self, is_mediator: bool, with_superclasses: &[Vec<u32>]) -> Kind {
        let stated = crate::Sample::ALL.of(self.members.iter().flat_map(|member| &member.classes).collect());
        let classes = stated.into_iter().flat_map(|&class| &with_superclasses[class as usize]).copied();
        Kind {
            members: self.members.len() as u64,
            is_mediator,
            hops: self.hops.iter().map(|(&hop, &count)| (hop, count)).collect(),
            classes: crate::Sample::ALL.of(classes.collect()),
            values: None,
        }
    }
}

pub(super) fn clusters(profiles: &[Profile]) -> Vec<Cluster<'_>> {
    let mut by_classes: BTreeMap<&[u32], Vec<&Profile>> = BTreeMap::new();
    profiles.iter().for_each(|profile| by_classes.entry(&profile.classes).or_default().push(profile));
    let mut shapeless = by_classes.remove(&[][..]).unwrap_or_default();
    if by_classes.len() > MOST_CLASS_SETS {
        shapeless.extend(std::mem::take(&mut by_classes).into_values().flatten());
    }
    let mut clusters = Vec::new();
    for members in by_classes.into_values() {
        let mut cluster = Cluster::default();
        cluster.add(&members);
        clusters.push(cluster);
    }
    // A node with a label is not of a kind with one that has none, whatever hops they share.
    let (labelled, unlabelled) = shapeless.into_iter().partition(|profile| profile.is_labelled);
    clusters.extend([labelled, unlabelled].into_iter().flat_map(by_shape));
    clusters
}

/// Takes the nodes with most hops first. Each joins the cluster that its hops fit best,
/// or founds one, so a node of which little is known falls in with those of which much is.
fn by_shape(mut profiles: Vec<&Profile>) -> Vec<Cluster<'_>> {
    fn shape(profile: &Profile) -> impl Iterator<Item = u32> {
        profile.hops.iter().map(|&(hop, _)| hop)
    }
    profiles.retain(|profile| !profile.hops.is_empty());
    profiles.sort_by_cached_key(|profile| (Reverse(profile.hops.len()), shape(profile).collect::<Vec<_>>()));
    let mut clusters: Vec<Cluster> = Vec::new();
    let mut having: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
    for alike in profiles.chunk_by(|a, b| shape(a).eq(shape(b))) {
        let mut overlaps = vec![Overlap::default(); clusters.len()];
        for hop in shape(alike[0]) {
            for &place in having.get(&hop).into_iter().flatten() {
                overlaps[place].add(clusters[place].hops[&hop], clusters[place].members.len() as u64);
            }
        }
        let fits = |place: usize| overlaps[place].fits(alike[0].hops.len());
        let best = (0..clusters.len())
            .max_by_key(|&place| (fits(place), overlaps[place].usual, clusters[place].members.len()));
        let place = best.filter(|&best| fits(best) || clusters.len() == MOST_CLUSTERS).unwrap_or_else(|| {
            clusters.push(Cluster::default());
            clusters.len() - 1
        });
        for hop in shape(alike[0]).filter(|hop| !clusters[place].hops.contains_key(hop)) {
            having.entry(hop).or_default().push(place);
        }
        clusters[place].add(alike);
    }
    clusters
}

/// How many of a node's hops a kind has at all, and how many are usual there.
#[derive(Clone, Copy, Default)]
struct Overlap {
    known: usize,
    usual: usize,
}

impl Overlap {
    fn add(&mut self, having: u64, members: u64) {
        self.known += 1;
        self.usual += usize::from(having * USUAL >= members);
    }

    /// Either most hops are usual, or some are and none is new.
    fn fits(self, hops: usize) -> bool {
        self.usual * 2 > hops || self.known == hops && self.usual > 0
    }
}

/// The kinds that a node with these hops could have joined.
pub(super) fn fitting(schema: &Schema, hops: &[u32], is_mediator: bool) -> Kinds {
    let mut overlaps = vec![Overlap::default(); schema.kinds.len()];
    for &hop in hops {
        for place in schema.lookup().hops[hop as usize].1.places() {
            overlaps[place].add(schema.kinds[place].having(hop), schema.kinds[place].members);
        }
    }
    let fits = |&place: &usize| schema.kinds[place].is_mediator == is_mediator && overlaps[place].fits(hops.len());
    (0..overlaps.len()).filter(fits).collect()
}
