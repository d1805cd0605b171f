//! Tests of every back end. Those that need servers or benchmark data are ignored; see `docs/graphs.md`.

mod conformance;
mod damage;
mod differential;
mod endpoint_faults;
mod formats;
mod gold;
mod labels;
mod schema;
mod support;
