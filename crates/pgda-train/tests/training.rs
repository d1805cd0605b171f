//! Training on real weights, which are downloaded on first use.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::LazyLock;
use std::time::Duration;

use pgda_model::{AdapterSettings, LanguageModel, ModelFiles, Passes, Precision};
use pgda_train::{Error, Example, Step, TrainSettings, Trainer};

static MODEL: LazyLock<LanguageModel> = LazyLock::new(|| {
    let files = ModelFiles::locate("HuggingFaceTB/SmolLM2-135M-Instruct").unwrap();
    LanguageModel::load(&files, Precision::Int8, Passes::Both).unwrap()
});

fn examples() -> Vec<Example> {
    let example = |town| Example { prompt: format!("size of {town} =>"), target: format!(" {town} > area") };
    ["Lark", "Gull", "Wren", "Amber"].map(example).to_vec()
}

fn settings(epochs: usize) -> TrainSettings {
    let adapter = AdapterSettings { rank: 4, alpha: 16.0, layers: Some(10), ..AdapterSettings::default() };
    TrainSettings { adapter, epochs, batch: 2, learning_rate: 3e-3, dropout: 0.05, ..TrainSettings::default() }
}

#[test]
fn the_adapter_learns_to_write_a_target_and_stop() {
    let trained = Trainer::new(&MODEL, settings(10)).train(&examples()).unwrap();
    assert!(trained.losses[0] > 3.0 && trained.losses[19] < 0.2, "{:?}", trained.losses);

    let (tokenizer, mut session) = (MODEL.tokenizer(), MODEL.session(Some(&trained.adapter)).unwrap());
    let prompt = tokenizer.encode_prompt("size of Finch =>").unwrap();
    let mut last = prompt.iter().fold(None, |after, &token| Some(session.push(after, token)));
    for expected in [tokenizer.encode(" Finch > area").unwrap(), vec![tokenizer.end_tokens()[0]]].concat() {
        let log_probs = session.log_probs(last.as_slice()).unwrap();
        assert_eq!((0..).zip(log_probs).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0, expected);
        last = Some(session.push(last, expected));
    }
}

#[test]
fn a_stopped_run_goes_on_to_the_same_weights() {
    let whole = Trainer::new(&MODEL, settings(2)).train(&examples()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    let run = |settings, progress: &dyn Fn(Step)| {
        Trainer::new(&MODEL, settings).checkpoints(&path, Duration::ZERO).progress(progress).train(&examples())
    };

    let stop_after_three = |step: Step| {
        if step.step == 3 {
            resume_unwind(Box::new(()));
        }
    };
    assert!(catch_unwind(AssertUnwindSafe(|| run(settings(2), &stop_after_three))).is_err());
    let resumed = run(settings(2), &|step| assert!(step.step >= 3)).unwrap();
    assert_eq!(resumed.losses, whole.losses);
    assert!(resumed.adapter.weights().unwrap() == whole.adapter.weights().unwrap());

    let other_seed = run(TrainSettings { seed: 1, ..settings(1) }, &|_| {}).unwrap();
    assert_eq!(other_seed.losses.len(), 2);
    assert_ne!(other_seed.losses, whole.losses[..2]);

    std::fs::write(&path, "half a file").unwrap();
    assert!(matches!(run(settings(2), &|_| {}), Err(Error::Checkpoint { .. })));
}

#[test]
fn a_run_that_diverges_says_so() {
    let reckless = TrainSettings { learning_rate: 1e30, ..settings(2) };
    assert!(matches!(Trainer::new(&MODEL, reckless).train(&examples()), Err(Error::Diverged { .. })));
}

#[test]
fn unusable_input_is_refused_before_training() {
    let refusal =
        |settings, examples: &[Example]| Trainer::new(&MODEL, settings).train(examples).unwrap_err().to_string();
    assert_eq!(refusal(settings(1), &[]), "there are no training examples");
    assert_eq!(refusal(settings(0), &examples()), "there must be at least one epoch");
    let long = Example { prompt: "word ".repeat(3000), target: " x".to_owned() };
    assert!(refusal(settings(1), &[long]).starts_with("training example 1 has 3003 tokens"));
}
