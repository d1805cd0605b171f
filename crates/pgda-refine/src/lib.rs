//! Entity linking, and the retrieval that grounds generated forms in a graph.
