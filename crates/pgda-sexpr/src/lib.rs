//! S-expression logical forms for knowledge-graph question answering, to and from SPARQL.
