//! Feeds mutations of sound input to the parsers that this project wrote, and reports each input that makes one panic or stall.
//!
//! `cargo run --release --bin fuzz SECONDS [SEED]`

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use pgda::augment::Glossary;
use pgda::data::parse_records;
use pgda::refine::{Catalog, Linker, Mentions};
use pgda::sexpr::{SparqlConverter, Spelling};
use pgda::{Expr, Store};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const RECORDS: &str = include_str!("../../../fixtures/train.jsonl");
const TOO_SLOW: Duration = Duration::from_secs(2);
const PIECES: [&str; 24] = [
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "\"",
    "'",
    "`",
    "\\",
    "|",
    ";",
    ",",
    "\t",
    "\r\n",
    " ",
    "^^",
    "<",
    ">",
    "é",
    "İ",
    "\u{feff}",
    "-1e999",
    "99999999999999999999",
];

/// A parser's name, sound inputs for it, and a call of it.
type Target<'a> = (&'a str, Vec<String>, &'a dyn Fn(&str));

fn mutated(seeds: &[String], rng: &mut impl Rng) -> String {
    let mut text: Vec<char> = seeds.choose(rng).expect("a target has seeds").chars().collect();
    for _ in 0..rng.random_range(1..5) {
        let other: Vec<char> = seeds.choose(rng).expect("a target has seeds").chars().collect();
        let (start, from) = (rng.random_range(0..=text.len()), rng.random_range(0..=other.len()));
        let new = match rng.random_range(0..3) {
            0 => Vec::new(),
            1 => PIECES[rng.random_range(0..PIECES.len())].chars().collect(),
            _ => other[from..other.len().min(from + rng.random_range(1..30))].to_vec(),
        };
        let times = if rng.random_ratio(1, 40) { 300 } else { 1 };
        text.splice(start..text.len().min(start + rng.random_range(0..6)), new.repeat(times));
    }
    text.into_iter().collect()
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let numbers = std::env::args().skip(1).map(|text| text.parse()).collect::<Result<Vec<u64>, _>>()?;
    let (seconds, seed) = (*numbers.first().ok_or("usage: fuzz SECONDS [SEED]")?, numbers.get(1).copied().unwrap_or(0));
    let (records, converter) =
        (parse_records(RECORDS, "train.jsonl")?, SparqlConverter::for_base("http://example.org/"));
    let forms: Vec<Expr> = records.iter().filter_map(|record| record.form().ok()?).collect();
    let texts = |print: &dyn Fn(&Expr) -> String| forms.iter().map(print).collect();
    let graph = Store::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/world.ttl"))?;
    let (catalog, mentions, folder) =
        (Catalog::of(std::sync::Arc::new(graph), Spelling::Path)?, Mentions::default(), tempfile::tempdir()?);
    let linker = Linker::new(&catalog, &mentions);
    let saved = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::write(&path, text).map(|()| path).expect("a temporary file can be written")
    };
    let questions = records
        .iter()
        .map(|record| record.question.clone())
        .chain(["over 1.5 million or 7,000 on July 4th, 1931".to_owned()]);
    let use_form =
        |form: Expr| drop((converter.to_sparql(&form), Spelling::Path.print(&form), catalog.graph.execute(&form)));
    let targets: [Target; 10] = [
        ("form", texts(&Expr::to_string), &|text| text.parse().into_iter().for_each(use_form)),
        ("path", texts(&|form| Spelling::Path.print(form)), &|text| {
            Spelling::Path.parse(text).into_iter().for_each(use_form)
        }),
        ("bracket", texts(&|form| Spelling::Bracket.print(form)), &|text| drop(Spelling::Bracket.parse(text))),
        (
            "sparql",
            texts(&|form| converter.to_sparql(form).map(|query| query.to_string()).unwrap_or_default()),
            &|text| drop(converter.to_form(text)),
        ),
        ("records", RECORDS.lines().map(str::to_owned).collect(), &|text| drop(parse_records(text, ""))),
        ("table", vec!["Title\nid;question;answers\n1;\"Who, \"\"é\"\"?\";a|b\n\n2;Why?;[1]\n".to_owned()], &|text| {
            drop(parse_records(text, ""))
        }),
        ("question", questions.collect(), &|text| {
            drop(linker.link(&text.chars().take(pgda::Answerer::LONGEST_QUESTION).collect::<String>()))
        }),
        (
            "triples",
            vec!["head,relation,tail\nRed Kite,length,12\n/m/0a,\"/a/b\",http://e.org/a\n".to_owned()],
            &|text| drop(Store::open(saved("t.csv", text))),
        ),
        ("glossary", vec![include_str!("../../../fixtures/glossary-v1.toml").to_owned()], &|text| {
            drop(Glossary::read(&saved("g.toml", text), &*catalog.graph))
        }),
        ("plan", vec![include_str!("../../../examples/plans/table4.toml").to_owned()], &|text| {
            drop(pgda_eval::Plan::read(&saved("p.toml", text), None))
        }),
    ];

    let (mut rng, mut status) = (ChaCha8Rng::seed_from_u64(seed), ExitCode::SUCCESS);
    for (name, seeds, parse) in &targets {
        let (start, mut runs) = (Instant::now(), 0);
        while start.elapsed() < Duration::from_secs(seconds) / targets.len() as u32 {
            let (text, begun) = (mutated(seeds, &mut rng), Instant::now());
            if catch_unwind(AssertUnwindSafe(|| parse(&text))).is_err() || begun.elapsed() > TOO_SLOW {
                println!("{name} fails on {text:?}");
                status = ExitCode::FAILURE;
                break;
            }
            runs += 1;
        }
        println!("{name}: {runs} inputs");
    }
    Ok(status)
}
