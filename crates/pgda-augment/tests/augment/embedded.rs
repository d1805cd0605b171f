use std::cell::Cell;

use pgda_augment::{Augmenter, EmbeddedWriter, Inputs, Request, Settings};
use pgda_model::ModelFiles;

use crate::{World, replies, request};

#[test]
fn a_real_model_words_questions_within_its_limits() {
    let writer = EmbeddedWriter::load(&ModelFiles::locate("HuggingFaceTB/SmolLM2-135M-Instruct").unwrap()).unwrap();

    let request = |max_tokens, avoid_openings| Request {
        avoid_openings,
        ..request("What is the capital of France?", max_tokens)
    };
    let (replies, _) = replies(&writer, &[request(30, vec![]), request(2, vec![]), request(4, vec!["the cap".into()])]);
    assert!(replies[0].text.starts_with("The capital of France is Paris"), "{replies:?}");
    assert_eq!((replies[1].text.as_str(), replies[1].cut), ("The capital", true));
    assert!(!replies[2].text.starts_with("The cap"), "{replies:?}");

    let (world, done) = (World::isles(), Cell::new((0, 0)));
    let inputs = Inputs { progress: &|now, all| done.set((now, all)), ..world.inputs(&writer) };
    let settings = Settings { max_records: Some(8), ..Settings::default() };
    let mut from_the_writer = 0;
    for augmenter in [Augmenter::Spqg, Augmenter::Spqr, Augmenter::Arpe] {
        let augmented = augmenter.run(inputs, &settings, 0).unwrap();
        let report = &augmented.report;
        assert_eq!(done.get(), (report.requests, report.requests));
        augmented.records.iter().for_each(|record| world.assert_sound(record));
        from_the_writer += report.wordings.kept.saturating_sub(report.wordings.composed);
    }
    assert!(from_the_writer > 0);
}
