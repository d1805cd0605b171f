//! Ways to get a graph, and to ask it things briefly.

use std::path::{Path, PathBuf};

use oxrdf::{Term as RdfTerm, Triple};
use pgda_graph::{Endpoint, Graph, Options, Result, SophiaGraph, Store, Term};
use sophia_api::term::{BnodeId, IriRef, LanguageTag, SimpleTerm};

pub const NS: &str = "http://example.org/conformance/";

pub fn node(local: &str) -> Term {
    Term::iri(iri(local))
}

pub fn iri(local: &str) -> String {
    format!("{NS}{local}")
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(name)
}

/// A store of a file with this name and content.
pub fn open(name: &str, content: impl AsRef<[u8]>) -> Result<Store> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    Store::open(folder.path().join(name))
}

/// A store of Turtle in which `:`, `rdfs:` and `xsd:` are declared.
pub fn turtle(text: &str) -> Store {
    open("graph.ttl", with_prefixes(text)).unwrap()
}

pub fn with_prefixes(text: &str) -> String {
    let [rdfs, xsd] = ["http://www.w3.org/2000/01/rdf-schema#", pgda_sexpr::XSD];
    format!("@prefix : <{NS}> . @prefix rdfs: <{rdfs}> . @prefix xsd: <{xsd}> .\n{text}")
}

pub fn parse(turtle: &str) -> Vec<Triple> {
    oxttl::TurtleParser::new().for_slice(turtle).map(Result::unwrap).collect()
}

pub fn sophia(turtle: &str) -> impl Graph + use<> {
    let iri = |iri: &str| IriRef::new_unchecked(iri.to_owned().into());
    let simple = |term: RdfTerm| match term {
        RdfTerm::NamedNode(node) => SimpleTerm::Iri(iri(node.as_str())),
        RdfTerm::BlankNode(node) => SimpleTerm::BlankNode(BnodeId::new_unchecked(node.into_string().into())),
        RdfTerm::Literal(literal) => match (literal.value().to_owned().into(), literal.language()) {
            (text, Some(tag)) => {
                SimpleTerm::LiteralLanguage(text, LanguageTag::new_unchecked(tag.to_owned().into()), None)
            }
            (text, None) => SimpleTerm::LiteralDatatype(text, iri(literal.datatype().as_str())),
        },
    };
    let triples = parse(turtle)
        .into_iter()
        .map(|triple| [triple.subject.into(), triple.predicate.into(), triple.object].map(simple));
    SophiaGraph::new(triples.collect::<std::collections::BTreeSet<[SimpleTerm<'static>; 3]>>(), &Options::default())
        .unwrap()
}

/// The graph that `scripts/servers` loaded under this name, on the server whose URL is in a variable.
pub fn endpoint(variable: &str, name: &str, options: Options) -> Endpoint {
    let url = std::env::var(variable).unwrap_or_else(|_| panic!("set {variable}: scripts/servers prints it"));
    Endpoint::connect(&url, &Options { graphs: vec![format!("urn:pgda:{name}")], ..options }).unwrap()
}

/// A form's answers as they print.
pub fn answers(graph: &dyn Graph, form: &str) -> Result<Vec<String>> {
    graph.ids(&graph.execute(&form.parse().unwrap_or_else(|error| panic!("{form}: {error}")))?)
}
