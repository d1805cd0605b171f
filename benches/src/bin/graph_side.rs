//! The store's side of `benches/graph_vs_oxigraph.py`.
//!
//! ```text
//! graph_side generate TRIPLES FILE   writes a graph with skewed degrees as N-Triples
//! graph_side index FILE STORE        builds a store
//! graph_side draw STORE              prints records with forms of seven shapes, for a generated graph
//! graph_side time STORE RECORDS      prints the time to open, then each form's SPARQL, answers and time
//! ```

use std::error::Error;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::time::Instant;

use pgda_graph::Direction::Forward;
use pgda_graph::{Graph, Sample, Schema, Store, StoreBuilder, Term, Walker};
use pgda_sexpr::{Expr, XSD, local_name};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const NS: &str = "http://example.org/skewed/";
const TYPE: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type";
const LABEL: &str = "http://www.w3.org/2000/01/rdf-schema#label";
const FORMS_PER_SHAPE: usize = 40;
/// Questions have short answers, so a drawn form's largest set is at most this.
const LARGEST_SET: usize = 10_000;
/// As in the script: one pass to warm the caches, then the best of this many.
const PASSES: usize = 2;

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["generate", triples, file] => generate(triples.parse()?, file),
        ["index", file, store] => {
            Ok(StoreBuilder::new([file]).write(store).map(|store| println!("{}", store.len()))?)
        }
        ["draw", store] => draw(&Store::open(store)?),
        ["time", store, records] => time(store, records),
        _ => Err("expected generate, index, draw or time".into()),
    }
}

/// A number below `count`, where n is about n times rarer than 0.
fn zipf(random: &mut impl Rng, count: u64) -> u64 {
    ((count + 1) as f64).powf(random.random()) as u64 - 1
}

/// Each entity has one of 50 classes, a label and a number, half have a date, and each has from 1 to
/// 1,000 links by 200 relations. Half the links go to popular entities and half to any.
fn generate(triples: u64, file: &str) -> Result {
    let (mut out, mut random) = (BufWriter::with_capacity(1 << 20, File::create(file)?), ChaCha8Rng::seed_from_u64(1));
    let entities = triples / 8;
    // Ids are scattered, so that neither the file nor popularity follows their order.
    let iri = |entity: u64| format!("<{NS}e{:x}>", entity.wrapping_mul(0x9e37_79b1) as u32);
    let mut written = 0;
    for entity in 0..entities {
        let subject = iri(entity);
        let mut objects = vec![
            format!("<{TYPE}> <{NS}Class{}>", zipf(&mut random, 50)),
            format!("<{LABEL}> \"{} {}\"@en", word(zipf(&mut random, 20_000)), word(random.random_range(0..entities))),
            format!("<{NS}size> \"{}\"^^<{XSD}integer>", zipf(&mut random, 10_000_000)),
        ];
        if random.random() {
            let [year, month, day] = [1800..2020, 1..13, 1..29].map(|range| random.random_range(range));
            objects.push(format!("<{NS}since> \"{year}-{month:02}-{day:02}\"^^<{XSD}date>"));
        }
        let degree = (random.random::<f64>().powf(-0.8) as u64).min(1000) + u64::from(written < entity * 8);
        let links =
            if entity + 1 == entities { triples.saturating_sub(written + objects.len() as u64) } else { degree };
        for _ in 0..links {
            let target = if random.random() { zipf(&mut random, entities) } else { random.random_range(0..entities) };
            objects.push(format!("<{NS}link{}> {}", zipf(&mut random, 200), iri(target)));
        }
        for object in objects {
            writeln!(out, "{subject} {object} .")?;
            written += 1;
        }
    }
    Ok(out.flush()?)
}

fn word(mut number: u64) -> String {
    let mut word = String::new();
    loop {
        word.extend([b"bdfgklmnprstvz"[number as usize % 14], b"aeiou"[number as usize / 14 % 5]].map(char::from));
        number /= 70;
        if number == 0 {
            return word;
        }
    }
}

fn draw(store: &Store) -> Result {
    let schema = Schema::of(store, &|_, _| ())?;
    let mut starts = store.triples(TYPE, Sample::new(50 * FORMS_PER_SHAPE, 1))?.into_iter();
    let name = |term: &Term| local_name(term.as_str()).to_owned();
    let mut drawn = 0;
    while drawn < FORMS_PER_SHAPE {
        let (start, class) = starts.next().ok_or("too few paths")?;
        let Some(walk) = Walker::new(store, &schema).walks(&start, &[Forward; 3], Sample::new(1, drawn as u64))?.pop()
        else {
            continue;
        };
        let [a, b, c] = [0, 1, 2].map(|hop| local_name(&walk.hops[hop].relation));
        let (start, class, peers) = (name(&start), name(&class), format!("(JOIN {a} {})", name(&walk.nodes[1])));
        if store.execute(&peers.parse()?)?.len() > LARGEST_SET {
            continue;
        }
        let forms = [
            format!("(JOIN (R {a}) {start})"),
            format!("(JOIN (R {b}) (JOIN (R {a}) {start}))"),
            format!("(JOIN (R {c}) (JOIN (R {b}) (JOIN (R {a}) {start})))"),
            format!("(AND {class} {peers})"),
            format!("(COUNT {peers})"),
            format!("(ARGMAX {peers} size)"),
            format!("(AND {peers} (gt size 1000))"),
        ];
        forms.iter().for_each(|form| println!("{}", json!({ "sexpr": form })));
        drawn += 1;
    }
    Ok(())
}

fn time(store: &str, records: &str) -> Result {
    let start = Instant::now();
    let store = Store::open(store)?;
    println!("{}", json!({ "open_seconds": start.elapsed().as_secs_f64() }));
    let mut forms: Vec<Expr> = Vec::new();
    for line in fs::read_to_string(records)?.lines() {
        let record: Value = serde_json::from_str(line)?;
        forms.extend(record["sexpr"].as_str().filter(|&form| form != "null").map(str::parse::<Expr>).transpose()?);
    }
    // Whole passes, so that no form runs twice in a row. The time includes looking up each bare
    // name and building each answer's text.
    let mut best = vec![f64::INFINITY; forms.len()];
    for _ in 0..=PASSES {
        for (form, best) in forms.iter().zip(&mut best) {
            let start = Instant::now();
            std::hint::black_box(store.execute(form)?);
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    for (form, seconds) in forms.iter().zip(best) {
        let answers: Vec<_> = store.execute(form)?.iter().map(Term::to_string).collect();
        println!("{}", json!({ "sparql": store.sparql(form)?.to_string(), "answers": answers, "seconds": seconds }));
    }
    Ok(())
}
