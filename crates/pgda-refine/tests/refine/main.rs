//! Linking and retrieval on a small graph, with a real sentence encoder that is downloaded on first use.

mod linking;
mod retrieval;

use std::sync::{Arc, LazyLock};

use pgda_graph::{Graph, GraphSource, Options};
use pgda_refine::Catalog;
use pgda_sexpr::Spelling;

const GRAPH: &str = r#"
@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .

:realm a :Realm ; rdfs:label "Ardenmark" .
:north a :Shire ; rdfs:label "North Fell" ; :part_of :realm .
:fell a :Shire ; rdfs:label "Fell" ; :part_of :realm .
:ashby_north a :Town ; rdfs:label "Ashby" ; :part_of :north ; :population 900 ; :motto "Ever Onward" .
:ashby_fell a :Town ; rdfs:label "Ashby" ; :part_of :fell ; :population 400 .
:ouse_town a :Town ; rdfs:label "Ouse" ; :part_of :fell ; :population 70 .
:ouse_river a :River ; rdfs:label "Ouse" ; :length 52 .
:inn a :Inn ; rdfs:label "Ouse River" ; :part_of :ouse_town .
:live a :Inn ; rdfs:label "Live" ; :part_of :ouse_town .
:zoe a :Person ; rdfs:label "Zoë Brackenridge" ; skos:altLabel "the Tinker" ; :birthplace :ashby_fell ; :parent :ida .
:ida a :Person ; rdfs:label "Ida Wintergreen" ; :spouse :otto .
:otto a :Person ; rdfs:label "Otto Plumb" .
:guild a :Guild ; rdfs:label "Guild of Candle Casters" ; :part_of :uk .
:uk a :Realm ; rdfs:label "United Kingdom" .
:berry a :Ware ; rdfs:label "Cloudberry" ; skos:altLabel "CB-4711" ; :part_of :uk .

:north :tongue :arden ; :official_tongue :arden ; :ruler :ida .
:fell :tongue :arden, :fellish ; :official_tongue :fellish ; :ruler :otto .
:realm :tongue :arden ; :official_tongue :arden ; :ruler :zoe .
:uk :official_tongue :arden ; :ruler :otto .
"#;

static CATALOG: LazyLock<Catalog> = LazyLock::new(catalog);

fn catalog() -> Catalog {
    Catalog::of(graph(Options::default()), Spelling::Path).unwrap()
}

fn graph(options: Options) -> Arc<dyn Graph> {
    let file = tempfile::Builder::new().suffix(".ttl").tempfile().unwrap();
    std::fs::write(&file, GRAPH).unwrap();
    GraphSource { location: file.path().display().to_string(), options }.open_in("".as_ref(), &|_, _| {}).unwrap()
}

fn iri(id: &str) -> String {
    format!("http://example.org/{id}")
}
