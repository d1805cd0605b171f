//! A graph of any size about made-up musicians, and questions that it answers.

use std::io::{self, Write};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

/// A musician, with a share of the albums, bands and towns, comes to about so many.
pub const TRIPLES_A_MUSICIAN: usize = 13;

/// Two words that no other number has.
fn name(number: usize) -> String {
    let word = |mut number: usize| {
        let mut word = String::from(["B", "D", "K", "M", "R", "T", "V"][number % 7]);
        number /= 7;
        while word.len() < 5 || number > 0 {
            word.push_str(["al", "en", "ir", "os", "um", "ad", "ev", "ik", "ob", "ut", "ar"][number % 11]);
            number /= 11;
        }
        word
    };
    format!("{} {}", word(number % 701), word(number / 701 + number % 701 * 3))
}

/// Writes the graph as Turtle. A few bands and towns have most of the musicians.
pub fn write_graph(musicians: usize, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "@prefix : <https://example.org/music/> .\n@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .")?;
    let (mut rng, groups) = (ChaCha8Rng::seed_from_u64(1), musicians.div_ceil(10));
    for number in 0..musicians {
        let [town, band] = [3, 2].map(|skew| (rng.random::<f64>().powi(skew) * groups as f64) as usize);
        let (label, year, teacher) = (name(4 * number), rng.random_range(1900..2000), rng.random_range(0..musicians));
        writeln!(out, ":m{number} a :Musician; rdfs:label \"{label}\"; :birthYear {year}; :teacher :m{teacher};")?;
        writeln!(out, "  :hometown :t{town}; :band :b{band} .")?;
        let (label, sales, minutes) = (name(4 * number + 1), rng.random_range(0..900_000), rng.random_range(20..80));
        writeln!(out, ":a{number} a :Album; rdfs:label \"{label}\"; :sales {sales}; :minutes {minutes};")?;
        writeln!(out, "  :composer :m{number}; :studio :t{town} .")?;
    }
    for number in 0..groups {
        let (band, town, people) = (name(4 * number + 2), name(4 * number + 3), rng.random_range(100..900_000));
        writeln!(out, ":b{number} a :Band; rdfs:label \"{band}\"; :founder :m{number}; :base :t{number} .")?;
        writeln!(out, ":t{number} a :Town; rdfs:label \"{town}\"; :population {people} .")?;
    }
    Ok(())
}

/// So many records, without their answers.
pub fn questions(musicians: usize, count: usize) -> Vec<Value> {
    const FRAMES: [(&str, &str); 5] = [
        ("Where is X from?", "(JOIN (R hometown) X)"),
        ("Which band does the teacher of X play in?", "(JOIN (R band) (JOIN (R teacher) X))"),
        ("How many albums did X write?", "(COUNT (AND Album (JOIN composer X)))"),
        ("When was X born?", "(JOIN (R birthYear) X)"),
        ("Who is the youngest in the band of X?", "(ARGMAX (JOIN band (JOIN (R band) X)) birthYear)"),
    ];
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let record = |(id, (question, form)): (usize, &(&str, &str))| {
        let number = rng.random_range(0..musicians);
        let (question, form) = (question.replace('X', &name(4 * number)), form.replace(" X", &format!(" m{number}")));
        json!({ "id": id.to_string(), "question": question, "sexpr": form })
    };
    (0..count).zip(FRAMES.iter().cycle()).map(record).collect()
}
