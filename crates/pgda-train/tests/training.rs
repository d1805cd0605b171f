//! Training on real weights, which are downloaded on first use.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::LazyLock;
use std::time::Duration;

use pgda_model::{Activations, Adapter, AdapterSettings, Footprint, LanguageModel, ModelFiles, Passes, Precision};
use pgda_train::{Course, Error, Example, Plan, Step, Stopping, TrainSettings, Trainer};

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
    assert!(trained.log[0].loss > 3.0 && trained.log[19].loss < 0.2, "{:?}", trained.log);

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
    let settings = |epochs| TrainSettings { holdout: 0.25, ..settings(epochs) };
    let whole = Trainer::new(&MODEL, settings(2)).train(&examples()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("checkpoint");
    let run = |settings, progress: &dyn Fn(&[Step], usize)| {
        Trainer::new(&MODEL, settings).checkpoints(&path, Duration::ZERO).progress(progress).train(&examples())
    };

    let stop_after_three = |log: &[Step], _| {
        if log.len() == 3 {
            resume_unwind(Box::new(()));
        }
    };
    assert!(catch_unwind(AssertUnwindSafe(|| run(settings(2), &stop_after_three))).is_err());
    let resumed = run(settings(2), &|log, _| assert!(log.len() >= 3)).unwrap();
    assert_eq!(resumed.log, whole.log);
    assert!(resumed.adapter.weights().unwrap() == whole.adapter.weights().unwrap());

    let other_seed = run(TrainSettings { seed: 1, ..settings(1) }, &|_, _| {}).unwrap();
    assert_eq!(other_seed.log.len(), 2);
    assert_ne!(other_seed.log[1].loss, whole.log[1].loss);

    std::fs::write(&path, "half a file").unwrap();
    assert!(matches!(run(settings(2), &|_, _| {}), Err(Error::Checkpoint { .. })));
}

#[test]
fn a_run_that_diverges_says_so_and_keeps_its_last_good_checkpoint() {
    let (reckless, folder) = (TrainSettings { learning_rate: 1e30, ..settings(2) }, tempfile::tempdir().unwrap());
    let path = folder.path().join("checkpoint");
    let run = Trainer::new(&MODEL, reckless).checkpoints(&path, Duration::ZERO).train(&examples());
    assert!(matches!(run, Err(Error::Diverged { step: 2 })));

    let bytes = std::fs::read(path).unwrap();
    let weights = safetensors::SafeTensors::deserialize(&bytes).unwrap().tensor("weights").unwrap();
    assert!(weights.data().as_chunks().0.iter().all(|&bytes| f32::from_le_bytes(bytes).abs() < 1.0));
}

#[test]
fn early_stopping_goes_back_to_the_best_epoch_by_the_caller_s_score() {
    let seen = RefCell::new(Vec::new());
    let second_is_best = |adapter: &Adapter, held_out: &[Example]| {
        assert_eq!(held_out.len(), 2);
        seen.borrow_mut().push(adapter.weights().unwrap());
        f32::from(seen.borrow().len() == 2)
    };
    let settings = TrainSettings { holdout: 0.5, stopping: Stopping::Early { patience: 2 }, ..settings(9) };
    let trained = Trainer::new(&MODEL, settings).score(&second_is_best).train(&examples()).unwrap();
    assert_eq!(trained.log.len(), 4);
    assert!(trained.adapter.weights().unwrap() == seen.borrow()[1]);
}

#[test]
fn held_out_examples_rejoin_and_others_come_once() {
    let [repeated, held_out] = [&examples()[..1], &examples()[1..2]].map(<[_]>::to_vec);
    let course = Course { repeated, held_out, once: examples()[2..].to_vec() };
    let settings = TrainSettings { batch: 1, stopping: Stopping::Rejoin, ..settings(3) };
    let trained = Trainer::new(&MODEL, settings).teach(&course).unwrap();
    let scored: Vec<bool> = trained.log.iter().map(|step| step.held_out.is_some()).collect();
    assert_eq!(scored, [false, true, false, true, false, false]);
    assert!(trained.adapter.weights().unwrap() != trained.unseen.unwrap().weights().unwrap());
}

#[test]
fn less_memory_gives_the_same_adapter_and_too_little_is_refused() {
    let run = |memory| Trainer::new(&MODEL, settings(1)).memory(memory).train(&examples());
    let Err(Error::Model(pgda_model::Error::Memory { needed, .. })) = run(Some(1000)) else { panic!() };
    assert!(run(Some(needed)).unwrap().adapter.weights().unwrap() == run(None).unwrap().adapter.weights().unwrap());
}

#[test]
fn llama_2_7b_is_planned_into_24_gb_by_recomputing() {
    let folder = tempfile::tempdir().unwrap();
    let config = serde_json::json!({
        "model_type": "llama", "hidden_act": "silu", "vocab_size": 32000, "hidden_size": 4096,
        "intermediate_size": 11008, "num_hidden_layers": 32, "num_attention_heads": 32, "rms_norm_eps": 1e-5,
        "max_position_embeddings": 4096,
    });
    std::fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
    let files = ModelFiles::locate(folder.path().to_str().unwrap()).unwrap();
    let plan = |precision| {
        Plan::within(24_000_000_000, &Footprint::of(&files, precision).unwrap(), &AdapterSettings::default(), 1024)
    };
    assert_eq!(plan(Precision::Bf16).unwrap().activations, Activations::Recomputed);
    assert!(plan(Precision::F32).unwrap_err().to_string().contains("and 24.0 GB are free"));
}

#[test]
fn unusable_input_is_refused_before_training() {
    let refusal =
        |settings, examples: &[Example]| Trainer::new(&MODEL, settings).train(examples).unwrap_err().to_string();
    assert_eq!(refusal(settings(1), &[]), "there are no training examples");
    assert_eq!(refusal(settings(0), &examples()), "there must be from 1 to 10,000 epochs");
    let long = Example { prompt: "word ".repeat(3000), target: " x".to_owned() };
    assert!(refusal(settings(1), &[long]).ends_with("has 3003 tokens, and the limit is 2048"));
}
