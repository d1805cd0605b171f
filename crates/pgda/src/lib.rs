//! Turns an RDF graph into a question answerer that shows its query.
