//! The main call of each crate that has no benchmark of its own, on the fixture and the default models.
//!
//! `cargo bench -p pgda-benches --bench crates`

use std::sync::Arc;

use criterion::{Criterion, criterion_group, criterion_main};
use pgda::augment::{Deliver, Inputs, Reply, Request, Writer, WriterError};
use pgda::data::{Prediction, parse_records, score};
use pgda::decode::{Free, beam_search};
use pgda::model::{LanguageModel, ModelFiles, Passes, Precision, SentenceEncoder};
use pgda::refine::{Catalog, Linker, Mentions};
use pgda::sexpr::Spelling;
use pgda::train::{Example, TrainSettings, Trainer};
use pgda::{Answerer, Augmenter, Settings, Store};
use pgda_eval::{Linking, evaluate};
use pgda_kernels::FrozenMatrix;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures");
const RECORDS: &str = include_str!("../../fixtures/train.jsonl");

/// Leaves all the work to the rules.
struct Mute;

impl Writer for Mute {
    fn write(&self, requests: &[Request], _: f32, deliver: Deliver<'_>) -> Result<(), WriterError> {
        (0..requests.len()).for_each(|place| deliver(place, Reply::default()));
        Ok(())
    }
}

fn without_models(criterion: &mut Criterion) {
    let records = parse_records(RECORDS, "").unwrap();
    let predictions: Vec<_> =
        records.iter().map(|record| Prediction::new(&record.id, record.answers.clone().unwrap())).collect();
    criterion.bench_function("data/read 90 records", |bencher| bencher.iter(|| parse_records(RECORDS, "").unwrap()));
    criterion
        .bench_function("data/score 90 records", |bencher| bencher.iter(|| score(&records, &predictions).unwrap()));

    let catalog = Catalog::of(Arc::new(Store::open(format!("{FIXTURES}/world.ttl")).unwrap()), Spelling::Path).unwrap();
    let mentions = Mentions::default();
    let (linker, mut questions) = (Linker::new(&catalog, &mentions), records.iter().cycle());
    criterion.bench_function("refine/link", |bencher| {
        bencher.iter(|| questions.next().map(|record| linker.link(&record.question)))
    });

    let inputs = Inputs {
        graph: &*catalog.graph,
        schema: &catalog.schema,
        records: &records,
        writer: &Mute,
        judge: None,
        progress: &|_, _| {},
    };
    for augmenter in Augmenter::ALL {
        criterion.bench_function(&format!("augment/{augmenter}"), |bencher| {
            bencher.iter(|| augmenter.run(inputs, &Default::default(), 0).unwrap())
        });
    }

    let values = |count: usize| (0..count).map(|place| (place as f32).sin()).collect::<Vec<_>>();
    let (matrix, rows) =
        (FrozenMatrix::new(&values(576 * 1536), 576, pgda_kernels::Precision::Int8, Passes::Forward), values(576 * 40));
    criterion.bench_function("kernels/40 rows by 576 x 1536", |bencher| bencher.iter(|| matrix.forward(&rows)));
}

fn with_models(criterion: &mut Criterion) {
    let (settings, question) = (Settings::default(), "Where was the captain of the Patient Otter born?");
    let encoder = SentenceEncoder::load(&ModelFiles::locate(&settings.encoder).unwrap(), Precision::Int8).unwrap();
    criterion
        .bench_function("model/encode 32 texts", |bencher| bencher.iter(|| encoder.encode(&[question; 32]).unwrap()));

    let model =
        LanguageModel::load(&ModelFiles::locate(&settings.model).unwrap(), Precision::Int8, Passes::Both).unwrap();
    let (prompt, beam) = (
        model.tokenizer().encode_prompt(question).unwrap(),
        pgda::decode::BeamSettings { max_tokens: 12, ..settings.ask.beam },
    );
    criterion.bench_function("decode/12 tokens", |bencher| {
        bencher.iter(|| beam_search(&mut model.session(None).unwrap(), &[(&prompt, &Free)], &beam).unwrap())
    });
    let records = parse_records(RECORDS, "").unwrap();
    let examples: Vec<_> = records[..8]
        .iter()
        .map(|record| Example { prompt: record.question.clone(), target: record.sexpr.clone().unwrap() })
        .collect();
    let trainer = Trainer::new(&model, TrainSettings { epochs: 1, ..TrainSettings::default() });
    criterion.bench_function("train/one step", |bencher| bencher.iter(|| trainer.train(&examples).unwrap()));

    let answerer = Answerer::open(format!("{FIXTURES}/answerer-v1")).unwrap();
    criterion.bench_function("pgda/ask", |bencher| bencher.iter(|| answerer.ask(question).unwrap()));
    criterion.bench_function("eval/4 questions", |bencher| {
        bencher.iter(|| evaluate(&answerer, &records[..4], Linking::Own, &|_, _| {}).unwrap())
    });
}

criterion_group! { name = benches; config = Criterion::default().sample_size(10); targets = without_models, with_models }
criterion_main!(benches);
