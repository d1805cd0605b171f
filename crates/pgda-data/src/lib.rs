//! Question records, dataset readers and metrics for knowledge-graph question answering.
