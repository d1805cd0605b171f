//! From the names in a form to IRIs, and back.

use pgda_sexpr::{Expr, Key, Name, Role, local_name};

use crate::{Error, Graph, Hop, Result, Sample, Term};

pub(crate) fn resolve(graph: &(impl Graph + ?Sized), form: &Expr) -> Result<Expr> {
    let iri = |role, name: &Name| match look_up(graph, name)? {
        Some(iri) => Ok(iri),
        None if is_only_a_time(form, name) => absent_time(graph, name),
        None => Err(unknown(graph, role, name)),
    };
    let mut resolved = form.try_map_names(|role, name| iri(role, name).map(Name::Iri))?;
    settle_classes(graph, &mut resolved)?;
    Ok(resolved)
}

/// Published forms write `(AND austin ...)` as they write `(AND City ...)`. Only the graph can tell.
fn settle_classes(graph: &(impl Graph + ?Sized), form: &mut Expr) -> Result<()> {
    use Expr::*;
    match form {
        Class(name) if !graph.is_class(name.as_str())? => *form = Entity(name.clone()),
        Class(_) | Entity(_) | Literal(_) | Has(_) => (),
        And(a, b) | Or(a, b) | Except(a, b) | Superlative { set: a, key: Key::Count { among: Some(b), .. }, .. } => {
            settle_classes(graph, a)?;
            settle_classes(graph, b)?;
        }
        Join(_, set) | Count(set) | Ask(set) | Compare { bound: set, .. } => settle_classes(graph, set)?,
        Superlative { set, .. } | During { set, .. } | Aggregate { set, .. } => settle_classes(graph, set)?,
    }
    Ok(())
}

pub(crate) fn is_class(graph: &(impl Graph + ?Sized), iri: &str) -> Result<bool> {
    let (node, vocabulary) = (Term::iri(iri), graph.vocabulary());
    let hierarchy =
        vocabulary.subclass_relation.iter().flat_map(|relation| [Hop::backward(relation), Hop::forward(relation)]);
    for hop in std::iter::once(Hop::backward(&vocabulary.type_relation)).chain(hierarchy) {
        if !graph.neighbours(&node, &hop, Sample::new(1, 0))?.is_empty() {
            return Ok(true);
        }
    }
    Ok(graph.classes(&node)?.iter().any(|class| ["Class", "type.type"].contains(&local_name(class))))
}

pub(crate) fn resolve_name(graph: &(impl Graph + ?Sized), role: Role, name: &Name) -> Result<String> {
    look_up(graph, name)?.ok_or_else(|| unknown(graph, role, name))
}

fn unknown(graph: &(impl Graph + ?Sized), role: Role, name: &Name) -> Error {
    Error::Unknown { role, name: name.as_str().to_owned(), nearest: nearest(graph, role, name.local()) }
}

fn look_up(graph: &(impl Graph + ?Sized), name: &Name) -> Result<Option<String>> {
    if let Some(iri) = spelled_out(graph, name) {
        return Ok(graph.contains(&iri)?.then_some(iri));
    }
    let mut candidates = graph.iris_named(&[name.as_str()])?.remove(0);
    if candidates.len() > 1
        && let Some(base) = &graph.conventions().options.base
        && let Some(place) = candidates.iter().position(|iri| iri.strip_prefix(base) == Some(name.as_str()))
    {
        return Ok(Some(candidates.swap_remove(place)));
    }
    match candidates.len() {
        0 | 1 => Ok(candidates.pop()),
        _ => Err(Error::Ambiguous { name: name.as_str().to_owned(), candidates }),
    }
}

/// The IRI of a name that gives it in full. With an unknown prefix, a name may be a local one.
fn spelled_out(graph: &(impl Graph + ?Sized), name: &Name) -> Option<String> {
    if let Name::Iri(iri) = name {
        return Some(iri.clone());
    }
    let (prefix, local) = name.prefix_and_local()?;
    Some(format!("{}{local}", graph.conventions().prefixes.get(prefix)?))
}

/// Whether every use of the name is as the relation of a `TC`.
fn is_only_a_time(form: &Expr, name: &Name) -> bool {
    fn times(form: &Expr, name: &Name) -> usize {
        let here = matches!(form, Expr::During { relation, .. } if relation == name);
        usize::from(here) + form.children().into_iter().map(|child| times(child, name)).sum::<usize>()
    }
    let mut uses = 0;
    form.visit_names(|_, found| uses += usize::from(found == name));
    uses == times(form, name)
}

/// An IRI for a `TC` relation that the graph lacks. It lies beside its partner, if that exists.
fn absent_time(graph: &(impl Graph + ?Sized), name: &Name) -> Result<String> {
    if let Some(iri) = spelled_out(graph, name) {
        return Ok(iri);
    }
    let (start, end) = graph.vocabulary().period(name.as_str());
    let partner = graph.iris_named(&[&start, &end])?.into_iter().flatten().next();
    let beside = partner.as_deref().and_then(|iri| iri.strip_suffix(local_name(iri)));
    Ok(crate::read::iri_of_name(name.as_str(), beside.unwrap_or(graph.conventions().namespace())))
}

/// The graph's name that is fewest edits away. A suggestion is a courtesy, so it never fails.
fn nearest(graph: &(impl Graph + ?Sized), role: Role, local: &str) -> Option<String> {
    let iris = match role {
        Role::Relation => graph.relations().ok()?.into_iter().map(|(iri, _)| iri).collect(),
        Role::Entity | Role::Class => graph.iris_like(local).ok()?,
    };
    let wanted: String = local.chars().take(200).flat_map(char::to_lowercase).collect();
    let distance = |iri: &String| strsim::osa_distance(&wanted, &local_name(iri).to_lowercase());
    let best = iris.into_iter().filter(|iri| iri.len() < 1000).min_by_key(distance)?;
    ids(graph, &[Term::Iri(best)]).ok()?.pop()
}

pub(crate) fn ids(graph: &(impl Graph + ?Sized), terms: &[Term]) -> Result<Vec<String>> {
    let locals: Vec<&str> = terms.iter().filter_map(Term::as_iri).map(local_name).collect();
    let mut holders = graph.iris_named(&locals)?.into_iter();
    let id = |term: &Term| match term {
        Term::Iri(iri) if holders.next().is_some_and(|holders| holders == [iri.as_str()]) => local_name(iri).to_owned(),
        other => other.to_string(),
    };
    Ok(terms.iter().map(id).collect())
}

pub(crate) fn shorten(graph: &(impl Graph + ?Sized), form: &Expr) -> Result<Expr> {
    let resolved = graph.resolve(form)?;
    resolved.try_map_names(|_, name| {
        let (iri, bare) = (name.as_str(), Name::bare(name.local()));
        let is_bare_enough = match graph.iris_named(&[name.local()])?.remove(0)[..] {
            [] => absent_time(graph, &bare)? == iri,
            [ref only] => only == iri,
            _ => false,
        };
        let prefixed = graph.conventions().prefixes.iter().filter_map(|(prefix, namespace)| {
            let text = format!("{prefix}:{}", iri.strip_prefix(namespace)?);
            text.parse().ok().filter(|parsed| *parsed == Name::Prefixed(text))
        });
        Ok(match is_bare_enough {
            true => bare,
            false => prefixed.min_by_key(|name: &Name| name.as_str().len()).unwrap_or_else(|| name.clone()),
        })
    })
}
