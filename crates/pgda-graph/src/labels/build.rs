//! Builds a label index from a graph or from a table of surface forms.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::Path;

use rayon::prelude::*;

use super::index::{FORMAT, LONGEST_NAME, Meta};
use super::{LabelIndex, NameKind, fallback, names_of, normalize};
use crate::file::{ColumnWriter, Container, Scratch, Sections, TextsWriter};
use crate::{Error, Graph, Progress, Result, Sample, Schema, Term, ValueType, read};

const BATCH: usize = 4096;
/// The most string values that are taken from one relation of an endpoint.
const REMOTE_VALUES: usize = 10_000;
/// A longer string is prose, which no question quotes whole.
const LONGEST_VALUE: usize = 80;

/// A node with its names, each with its kind and prior.
struct Named {
    term: Term,
    label: String,
    is_mediator: bool,
    names: Vec<(String, NameKind, u64)>,
}

impl LabelIndex {
    /// Indexes a graph's entities by label and alias, and the short strings that its relations hold.
    /// The ontology is left out, and so are mediators that have no name. Reports entities done.
    pub fn build(graph: &dyn Graph, schema: &Schema, progress: Progress) -> Result<Self> {
        let entities = graph.entities()?;
        let mut nodes = Vec::new();
        for (round, entities_now) in entities.chunks(BATCH * 8).enumerate() {
            let batches = entities_now.par_chunks(BATCH).map(|batch| named_entities(graph, schema, batch));
            nodes.extend(batches.collect::<Result<Vec<_>>>()?.into_iter().flatten());
            progress((round * BATCH * 8 + entities_now.len()) as u64, entities.len() as u64);
        }
        nodes.extend(named_values(graph, schema)?);
        Self::of(nodes)
    }

    /// Indexes a table in FACC1's layout, plain or gzipped: a surface form, a count or a share, and
    /// an entity, separated by tabs. The graph only supplies the namespace, so it is never scanned.
    /// An entity's label is its commonest form. A share below 1 counts in millionths.
    pub fn from_surface_forms(path: impl AsRef<Path>, graph: &dyn Graph) -> Result<Self> {
        let mut forms: HashMap<String, Vec<(String, f64)>> = HashMap::new();
        read::visit_lines(path.as_ref(), |number, line| {
            let cells: Vec<_> = line.trim_end().split('\t').map(str::trim).collect();
            let weight = |cell: &str| cell.parse().ok().filter(|weight: &f64| weight.is_finite() && *weight >= 0.0);
            match (&cells[..], cells.get(1).copied().and_then(weight)) {
                ([""], _) => (),
                ([form, _, entity], Some(weight)) => {
                    forms.entry(graph.conventions().expand(entity)).or_default().push((form.to_string(), weight));
                }
                ([_, _, _], None) if number == 1 => (),
                _ => return Err("expected a surface form, a count and an entity, separated by tabs"),
            }
            Ok(())
        })?;
        let are_counts = forms.values().flatten().all(|(_, weight)| weight.fract() == 0.0);
        let scale = if are_counts { 1.0 } else { 1e6 };
        let named = |(iri, mut forms): (String, Vec<(String, f64)>)| {
            forms.sort_by(|a, b| b.1.total_cmp(&a.1));
            let kinds = std::iter::once(NameKind::Label).chain(std::iter::repeat(NameKind::Alias));
            let prior = |weight: f64| ((weight * scale).round() as u64).min(1 << 48);
            let names =
                forms.iter().zip(kinds).map(|((form, weight), kind)| (normalize(form), kind, prior(*weight))).collect();
            Named { term: Term::Iri(iri), label: forms.swap_remove(0).0, is_mediator: false, names }
        };
        let mut nodes: Vec<_> = forms.into_par_iter().map(named).collect();
        nodes.par_sort_unstable_by(|a, b| a.term.cmp(&b.term));
        Self::of(nodes)
    }

    fn of(nodes: Vec<Named>) -> Result<Self> {
        let folder = std::env::temp_dir();
        let write = || {
            let (sections, meta) = sections(&nodes, &Scratch::new(&folder))?;
            let mut file = tempfile::tempfile_in(&folder)?;
            sections.write(&mut file, FORMAT, meta).map(|()| file)
        };
        Self::new(Container::map(&write().map_err(Error::Spill)?, &folder, FORMAT)?)
    }
}

fn named_entities(graph: &dyn Graph, schema: &Schema, entities: &[Term]) -> Result<Vec<Named>> {
    let conventions = graph.conventions();
    let alias_relations: Vec<_> = conventions.alias_relations.iter().cloned().chain(schema.name_relations()).collect();
    let labels = names_of(graph, entities, &conventions.label_relations)?;
    let aliases = names_of(graph, entities, &alias_relations)?;
    let mut nodes = Vec::new();
    for (((term, hops), mut names), aliases) in entities.iter().zip(graph.hops_of(entities)?).zip(labels).zip(aliases) {
        let is_mediator = schema.has_mediator_hops(&hops);
        if schema.is_ontology(term.as_str(), &hops) || is_mediator && names.is_empty() && aliases.is_empty() {
            continue;
        }
        if names.is_empty() {
            names.push(fallback(term));
        }
        let (label, degree) = (names[0].clone(), hops.iter().map(|(_, count)| count).sum());
        let kinds = std::iter::once(NameKind::Label).chain(std::iter::repeat(NameKind::Alias));
        let names =
            names.iter().chain(&aliases).zip(kinds).map(|(name, kind)| (normalize(name), kind, degree)).collect();
        nodes.push(Named { term: term.clone(), label, is_mediator, names });
    }
    Ok(nodes)
}

fn named_values(graph: &dyn Graph, schema: &Schema) -> Result<Vec<Named>> {
    let sample = if graph.is_remote() { Sample::new(REMOTE_VALUES, 0) } else { Sample::ALL };
    let mut uses: BTreeMap<Term, u64> = BTreeMap::new();
    for relation in schema.data_relations().filter(|relation| relation.value_type == ValueType::Text) {
        for (_, value) in graph.triples(&relation.iri, sample)? {
            if value
                .as_literal()
                .is_some_and(|text| text.text.len() <= LONGEST_VALUE && graph.conventions().is_readable(text))
            {
                *uses.entry(value).or_default() += 1;
            }
        }
    }
    let named = |(term, uses): (Term, u64)| Named {
        label: term.to_string(),
        is_mediator: false,
        names: vec![(normalize(term.as_str()), NameKind::Value, uses)],
        term,
    };
    Ok(uses.into_iter().map(named).collect())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Bearer<'a> {
    name: &'a str,
    node: usize,
    kind: NameKind,
    prior: u64,
}

fn sections(nodes: &[Named], scratch: &Scratch) -> io::Result<(Sections, Meta)> {
    let mut bearers: Vec<_> = nodes
        .iter()
        .enumerate()
        .flat_map(|(node, named)| {
            named.names.iter().map(move |&(ref name, kind, prior)| Bearer { name, node, kind, prior })
        })
        .filter(|bearer| (1..=LONGEST_NAME).contains(&bearer.name.len()))
        .collect();
    bearers.par_sort_unstable();
    bearers.dedup_by_key(|bearer| (bearer.name, bearer.node));
    let mut names: Vec<&mut [Bearer]> = bearers.chunk_by_mut(|a, b| a.name == b.name).collect();
    names.iter_mut().for_each(|bearers| bearers.sort_by_key(|bearer| Reverse(bearer.prior)));
    names.par_sort_by_key(|bearers| Reverse(bearers[0].prior));

    let mut out = Sections::default();
    write_nodes(nodes, scratch, &mut out)?;
    write_names(&names, nodes, scratch, &mut out)?;
    write_words(names.iter().map(|bearers| bearers[0].name), scratch, &mut out)?;
    let most_words = names.iter().map(|bearers| bearers[0].name.split(' ').count()).max().unwrap_or(0);
    Ok((out, Meta { most_words }))
}

fn write_nodes(nodes: &[Named], scratch: &Scratch, out: &mut Sections) -> io::Result<()> {
    let [mut texts, mut tails, mut labels] = [(); 3].map(|()| TextsWriter::new(scratch));
    for node in nodes {
        node.term.with_raw(|raw| texts.push(raw.text).and_then(|()| tails.push(raw.tail)))?;
        labels.push(node.label.as_bytes())?;
    }
    texts.finish("texts", out)?;
    tails.finish("tails", out)?;
    labels.finish("labels", out)
}

fn write_names(names: &[&mut [Bearer]], nodes: &[Named], scratch: &Scratch, out: &mut Sections) -> io::Result<()> {
    let mut texts = TextsWriter::new(scratch);
    let [mut starts, mut bearers, mut priors] = [(); 3].map(|()| ColumnWriter::new(scratch));
    for name in names {
        texts.push(name[0].name.as_bytes())?;
        starts.push(bearers.len())?;
        for &Bearer { node, kind, prior, .. } in &**name {
            bearers.push((node as u64) << 3 | u64::from(nodes[node].is_mediator) << 2 | kind as u64)?;
            priors.push(prior)?;
        }
    }
    starts.push(bearers.len())?;
    let mut keys: Vec<_> = names.iter().map(|bearers| bearers[0].name).zip(0..).collect();
    keys.par_sort_unstable();
    write_keys("name_keys", keys, scratch, out)?;
    texts.finish("names", out)?;
    starts.finish("bearer_starts", out)?;
    bearers.finish("bearers", out)?;
    priors.finish("priors", out)
}

fn write_words<'a>(names: impl Iterator<Item = &'a str>, scratch: &Scratch, out: &mut Sections) -> io::Result<()> {
    let mut uses: Vec<(&str, u64)> =
        names.zip(0..).flat_map(|(name, number)| name.split(' ').map(move |word| (word, number))).collect();
    uses.par_sort_unstable();
    uses.dedup();
    let [mut starts, mut word_names] = [(); 2].map(|()| ColumnWriter::new(scratch));
    let mut keys = Vec::new();
    for word in uses.chunk_by(|a, b| a.0 == b.0) {
        keys.push((word[0].0, starts.len()));
        starts.push(word_names.len())?;
        word.iter().try_for_each(|&(_, name)| word_names.push(name))?;
    }
    starts.push(word_names.len())?;
    write_keys("word_keys", keys, scratch, out)?;
    starts.finish("word_starts", out)?;
    word_names.finish("word_names", out)
}

fn write_keys(name: &str, sorted: Vec<(&str, u64)>, scratch: &Scratch, out: &mut Sections) -> io::Result<()> {
    let mut keys = fst::MapBuilder::new(scratch.writer()).map_err(io::Error::other)?;
    keys.extend_iter(sorted).map_err(io::Error::other)?;
    out.add(name, keys.into_inner().map_err(io::Error::other)?.finish());
    Ok(())
}
