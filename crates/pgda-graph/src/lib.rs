//! RDF graphs that run S-expression forms: an embedded store, SPARQL endpoints and sophia graphs.
