//! The whole pipeline, composed from the crates: the core of what `pgda::Builder` and `pgda::Answerer` do.
//! An argument names another writer.
//!
//! `cargo run --release --example pipeline`

use std::error::Error;
use std::sync::Arc;

use pgda::augment::{EmbeddedWriter, Inputs, arpe, spqg, spqr};
use pgda::decode::{Guide, beam_search};
use pgda::model::{LanguageModel, ModelFiles, Passes, Precision, SentenceEncoder};
use pgda::refine::{Catalog, Entities, Linker, Links, Mentions, Outcome, Reading, Refiner};
use pgda::sexpr::{Prompt, Role, Spelling};
use pgda::train::{Example, Trainer};
use pgda::{Settings, Store, read_records};
use pgda_examples::{fixture, writer};

fn main() -> Result<(), Box<dyn Error>> {
    let settings = Settings::default();
    let catalog = Catalog::of(Arc::new(Store::open(fixture("world.ttl"))?), Spelling::Path)?;
    let Catalog { graph, schema, lexicon, .. } = &catalog;
    let mentions = Mentions::default();
    let linker = Linker::new(&catalog, &mentions);

    // Augment.
    let mut records = read_records(fixture("train.jsonl"))?;
    let writer = EmbeddedWriter::load(&ModelFiles::locate(&writer())?)?;
    for augment in [spqg, spqr, arpe] {
        let inputs =
            Inputs { graph: &**graph, schema, records: &records, writer: &writer, judge: None, progress: &|_, _| {} };
        let augmented = augment(inputs, &settings.augment, 0)?;
        println!("{}", augmented.report);
        records.extend(augmented.records);
    }

    // Train.
    let mut examples = Vec::new();
    for record in &records {
        let form = graph.resolve(&record.form()?.ok_or("a record has no form")?)?;
        let Links { question, candidates: linked, .. } = linker.link(&record.question)?;
        let named = catalog.candidates(form.names(Role::Entity).iter().map(|name| name.as_str()))?;
        let prompt = Prompt::Guided.render(&question, &linked);
        examples
            .push(Example { prompt, target: Spelling::Path.target(&lexicon.spell(&form, &[linked, named].concat())?) });
    }
    let model = LanguageModel::load(&ModelFiles::locate(&settings.model)?, Precision::Int8, Passes::Both)?;
    let adapter = Trainer::new(&model, settings.train).train(&examples)?.adapter;

    // Link and decode.
    let Links { question, candidates, .. } = linker.link("When was the Marigold launched?")?;
    let tokenizer = model.tokenizer();
    let prompt = tokenizer.encode_prompt(&Prompt::Guided.render(&question, &candidates))?;
    let guide = Guide::new(&**graph, schema, lexicon, &candidates, tokenizer.spellings())?;
    let mut readings = Vec::new();
    for beam in beam_search(&mut model.session(Some(&adapter))?, &[(&prompt, &guide)], &settings.ask.beam)?.concat() {
        readings
            .push(Reading { form: Spelling::Path.parse(&tokenizer.decode(&beam.tokens)?)?, log_prob: beam.log_prob });
    }

    // Refine and execute.
    let encoder = SentenceEncoder::load(&ModelFiles::locate(&settings.encoder)?, Precision::Int8)?;
    match Refiner::new(&catalog, &encoder, settings.ask.refine)
        .refine(&readings, Entities::Linked(&candidates))?
        .outcome
    {
        Outcome::Answered { best, .. } => {
            println!("{question}\n{}\n{:?}", graph.shorten(&best.form)?, graph.labels(&best.answers)?)
        }
        other => println!("{question}\nno answer: {other:?}"),
    }
    Ok(())
}
