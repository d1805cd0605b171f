//! Beam search and sampling that a grammar and a graph can steer.
