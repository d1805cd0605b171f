//! A form, in the spellings that models write, as SPARQL, and back.
//!
//! `cargo run --release --example parse`

use pgda::sexpr::{Expr, SparqlConverter, Spelling};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let form: Expr = "(COUNT (AND Ship (JOIN home_port kettlewick)))".parse()?;
    println!("{}\n{}", Spelling::Path.print(&form), Spelling::Bracket.print(&form));

    let converter = SparqlConverter::for_base("https://example.org/isles/");
    let query = converter.to_sparql(&form)?.to_string();
    println!("{query}\n{}", converter.to_form(&query)?.form);
    Ok(())
}
