//! Bytes a second: forms into trees, beside `serde_json` reading the same trees into a `Value`.
//!
//! `cargo bench -p pgda-benches --bench sexpr`

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use pgda_sexpr::{Expr, FREEBASE, SparqlConverter, Spelling};
use serde_json::{Value, json};

/// The shapes of the published sets, with short local names.
const SHORT: [&str; 5] = [
    "(JOIN (R mayor) town_dunwick)",
    "(AND River (JOIN located_in county_marsh))",
    "(COUNT (AND Town (AND (gt population 15000^^http://www.w3.org/2001/XMLSchema#integer) (JOIN near town_ely))))",
    "(JOIN (R population) (ARGMAX (AND County (JOIN borders county_marsh)) area))",
    "(JOIN (R gender) (JOIN (R parents) (JOIN (R spouse) ada_of_dunwick)))",
];

/// The same, with Freebase's long names.
const DOTTED: [&str; 5] = [
    "(JOIN (R location.country.languages_spoken) m.0x1a2)",
    "(JOIN (R film.performance.actor) (AND (JOIN film.performance.character m.0x9b) (JOIN (R film.film.starring) m.0x3c4)))",
    "(JOIN (R people.marriage.spouse) (TC (JOIN (R people.person.spouse_s) m.0x5_d) people.marriage.from NOW))",
    "(ARGMIN (JOIN (R music.artist.album) m.0x7ef) (JOIN music.album.releases music.release.release_date))",
    "(AND (JOIN organization.leadership.title \"Harbour Master\") (JOIN (R organization.organization.leadership) m.0x8g))",
];

/// The form as nested JSON arrays, with a string for each word.
fn as_json(form: &str) -> String {
    let mut open = vec![Vec::new()];
    for word in form.replace('(', "( ").replace(')', " )").split(' ') {
        match word {
            "(" => open.push(Vec::new()),
            _ => {
                let item = if word == ")" { json!(open.pop()) } else { json!(word.trim_matches('"')) };
                open.last_mut().expect("the form is balanced").push(item);
            }
        }
    }
    open[0][0].to_string()
}

fn parse(criterion: &mut Criterion) {
    let converter = SparqlConverter::for_base(FREEBASE);
    for (names, texts) in [("short", SHORT), ("dotted", DOTTED)] {
        let forms = texts.map(|text| text.parse::<Expr>().expect("a valid form"));
        let mut group = criterion.benchmark_group(names);
        let mut measure = |name: &str, texts: [String; 5], read: &dyn Fn(&str)| {
            group.throughput(Throughput::Bytes(texts.iter().map(|text| text.len() as u64).sum()));
            group.bench_function(name, |bencher| bencher.iter(|| texts.iter().for_each(|text| read(black_box(text)))));
        };
        measure("form", texts.map(String::from), &|text| keep(text.parse::<Expr>()));
        measure("serde_json", texts.map(as_json), &|text| keep(serde_json::from_str::<Value>(text)));
        for (name, spelling) in [("path", Spelling::Path), ("bracket", Spelling::Bracket)] {
            measure(name, forms.each_ref().map(|form| spelling.print(form)), &|text| keep(spelling.parse(text)));
        }
        let queries = forms.each_ref().map(|form| converter.to_sparql(form).expect("a query").to_string());
        measure("sparql", queries, &|text| keep(converter.to_form(text)));
        group.finish();
    }
}

fn keep<T, E: std::fmt::Debug>(read: Result<T, E>) {
    black_box(read.expect("the text reads"));
}

criterion_group!(benches, parse);
criterion_main!(benches);
