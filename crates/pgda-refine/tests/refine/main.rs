//! Linking and retrieval on a small graph, with a real sentence encoder that is downloaded on first use.

mod linking;
mod retrieval;

use std::sync::{Arc, LazyLock};

use pgda_graph::Store;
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
"#;

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let file = tempfile::Builder::new().suffix(".ttl").tempfile().unwrap();
    std::fs::write(&file, GRAPH).unwrap();
    Catalog::of(Arc::new(Store::open(&file).unwrap()), Spelling::Path).unwrap()
});

fn iri(id: &str) -> String {
    format!("http://example.org/{id}")
}
