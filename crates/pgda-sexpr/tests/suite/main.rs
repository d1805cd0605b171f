//! The crate's tests, through its public interface.

mod from_sparql;
mod generate;
mod gold;
mod naive;
mod properties;
mod spelling;
mod text;
mod to_sparql;

use pgda_sexpr::Expr;

#[track_caller]
fn form(text: &str) -> Expr {
    text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))
}
