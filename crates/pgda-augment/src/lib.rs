//! Training questions written from a graph: SPQG, SPQR and ARPE.
