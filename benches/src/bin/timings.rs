//! Times every command and its library call on a made-up graph, and prints a Markdown table.
//!
//! `timings TRIPLES RECORDS QUESTIONS [COMMAND...]`, with `pgda` built beside it. Commands that run no model read
//! `RECORDS` records; those that do get `QUESTIONS`. The parser stands in for the large writer.

use std::error::Error;
use std::fs::{self, File};
use std::io::BufWriter;
use std::process::Command;
use std::time::Instant;

use pgda::data::{Notation, read_predictions, score, write_lines};
use pgda::graph::StoreBuilder;
use pgda::model::Device;
use pgda::{Answerer, Augmenter, Builder, Generator, GraphTranslator, Recipe, Record, Settings, Store, read_records};
use pgda_benches::made_up;
use pgda_eval::{Linking, Plan};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const PLAN: &str = "graph = 'store'\ntrain = 'few'\ntest = 'few'\n[[cells]]\nname = 'a'
settings = { augmenters = [], train.epochs = 1 }";

struct Table {
    /// If any are named, only these commands are timed. The later ones need `train`.
    wanted: Vec<String>,
}

impl Table {
    fn row<T, E: Into<Box<dyn Error>>>(&self, line: &str, call: impl FnOnce() -> std::result::Result<T, E>) -> Result {
        let (line, question) = line.split_once(" -- ").map_or((line, None), |(line, last)| (line, Some(last)));
        let words: Vec<&str> = line.split(' ').chain(question).collect();
        if !self.wanted.is_empty() && !self.wanted.iter().any(|name| name == words[0]) {
            return Ok(());
        }
        let start = Instant::now();
        let output = Command::new(std::env::current_exe()?.with_file_name("pgda")).args(&words).output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        let (command, start) = (start.elapsed().as_secs_f64(), Instant::now());
        call().map_err(Into::into)?;
        let name = words[..if words[0] == "augment" { 2 } else { 1 }].join(" ");
        println!("| `{name}` | {command:.2} | {:.2} |", start.elapsed().as_secs_f64());
        Ok(())
    }
}

fn write_inputs(triples: usize, records: usize, questions: usize) -> Result {
    let musicians = triples.div_ceil(made_up::TRIPLES_A_MUSICIAN);
    made_up::write_graph(musicians, &mut BufWriter::new(File::create("graph.ttl")?))?;
    write_lines("forms", &made_up::questions(musicians, records))?;
    let (store, mut records) = (StoreBuilder::new(["graph.ttl"]).write("store")?, read_records("forms")?);
    for (prediction, record) in pgda::query_records(&store, &records, false)?.into_iter().zip(&mut records) {
        record.answers = Some(prediction.answers);
    }
    write_lines("many", &records)?;
    write_lines("few", &records[..questions.min(records.len())])?;
    Ok(fs::write("plan.toml", PLAN)?)
}

fn without_models(table: &Table) -> Result {
    table.row("index graph.ttl --out store-1", || StoreBuilder::new(["graph.ttl"]).write("store-2"))?;
    table.row("query --graph store --records many", || -> Result<_> {
        Ok(pgda::query_records(&Store::open("store")?, &read_records("many")?, false)?)
    })?;
    table.row("convert many --graph store", || -> Result<Vec<Record>> {
        let store = Store::open("store")?;
        let translator = GraphTranslator::new(&store);
        Ok(read_records("many")?.into_iter().map(|record| record.converted(Notation::Sexpr, &translator)).collect())
    })?;
    table.row("score --gold many --predictions many", || score(&read_records("many")?, &read_predictions("many")?))
}

fn builder(records: Option<&str>, settings: Settings) -> Result<Builder> {
    let records = records.map(read_records).transpose()?;
    Ok(Builder::new(Store::open("store")?).examples(records.unwrap_or_default()).settings(settings))
}

fn writing(table: &Table) -> Result {
    let settings = Settings { writer: Settings::default().model, ..Settings::default() };
    let options = format!("--graph store --writer {}", settings.writer);
    for augmenter in Augmenter::ALL {
        let (train, option) = if augmenter == Augmenter::Cold { (None, "") } else { (Some("many"), " --train many") };
        table.row(&format!("augment {augmenter} {options} --out {augmenter}{option}"), || -> Result<_> {
            Ok(builder(train, settings.clone())?.augment(augmenter)?)
        })?;
    }
    table.row(&format!("glossary {options} --out glossary"), || -> Result<_> {
        Ok(builder(None, settings)?.glossary()?)
    })
}

fn parsing(table: &Table) -> Result {
    let mut settings = Settings::default();
    settings.set("train.epochs", &1.into())?;
    table.row("train --graph store --train few --epochs 1 --out trained", || -> Result {
        Ok(builder(Some("few"), settings)?.train("trained-2")?)
    })?;
    table.row("build --graph store --adapter trained --out built", || -> Result<_> {
        Ok(builder(None, Settings::for_adapter("trained".as_ref(), Recipe::Guided)?)?.build("built-2")?)
    })?;
    let question = read_records("few")?.swap_remove(0).question;
    table.row(&format!("ask trained -- {question}"), || Answerer::open("trained")?.ask(&question))?;
    table.row("eval trained --test few", || -> Result<_> {
        Ok(pgda_eval::evaluate(&Answerer::open("trained")?, &read_records("few")?, Linking::Own, &|_, _| {})?)
    })?;
    table.row("generate trained --test few", || -> Result<_> {
        Ok(pgda_eval::generate(&Generator::open("trained", Device::Cpu)?, &read_records("few")?, &|_, _| {})?)
    })?;
    table.row("ablate plan.toml --out grid", || {
        pgda_eval::ablate(&Plan::read("plan.toml".as_ref(), None)?, "grid-2".as_ref(), Device::Cpu, |_| {})
    })?;
    fs::write("news.ttl", "<https://example.org/music/m0> <https://example.org/music/birthYear> 1 .")?;
    StoreBuilder::new(["graph.ttl", "news.ttl"]).write("store")?;
    table.row("update trained --graph store", || -> Result<_> {
        Ok(builder(None, Settings::default())?.update("trained-2", false)?)
    })
}

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [triples, records, questions, wanted @ ..] = &arguments[..] else {
        return Err("usage: timings TRIPLES RECORDS QUESTIONS [COMMAND...]".into());
    };
    let folder = tempfile::tempdir()?;
    std::env::set_current_dir(&folder)?;
    write_inputs(triples.parse()?, records.parse()?, questions.parse()?)?;
    println!("| Seconds | Command | Library |\n|---|--:|--:|");
    [without_models, writing, parsing].iter().try_for_each(|rows| rows(&Table { wanted: wanted.to_vec() }))
}
