use std::cell::Cell;

use pgda_augment::{Augmenter, Batch, EmbeddedWriter, Inputs, Message, Request, Settings, Speaker, Writer};
use pgda_model::ModelFiles;

use crate::World;

#[test]
fn a_real_model_words_questions_within_its_limits() {
    let writer = EmbeddedWriter::load(&ModelFiles::locate("HuggingFaceTB/SmolLM2-135M-Instruct").unwrap()).unwrap();

    let request = |max_tokens, avoid_openings| Request {
        messages: vec![Message { role: Speaker::User, content: "What is the capital of France?".into() }],
        max_tokens,
        max_lines: 1,
        avoid_openings,
    };
    let requests = vec![request(30, vec![]), request(2, vec![]), request(4, vec!["the cap".into()])];
    let replies = writer.write(&Batch { requests, temperature: 0.0, seed: 0 }, &|_, _| {}).unwrap();
    assert!(replies[0].text.starts_with("The capital of France is Paris"), "{replies:?}");
    assert_eq!((replies[1].text.as_str(), replies[1].cut), ("The capital", true));
    assert!(!replies[2].text.starts_with("The cap"), "{replies:?}");

    let (world, done) = (World::isles(), Cell::new((0, 0)));
    let inputs = Inputs { progress: &|now, all| done.set((now, all)), ..world.inputs(&writer) };
    let settings = Settings { max_records: Some(8), ..Settings::default() };
    let mut from_the_writer = 0;
    for augmenter in Augmenter::ALL {
        let augmented = augmenter.run(inputs, &settings, 0).unwrap();
        let report = &augmented.report;
        assert_eq!(done.get(), (report.requests, report.requests));
        augmented.records.iter().for_each(|record| world.assert_sound(record));
        from_the_writer += report.kept.saturating_sub(report.composed);
    }
    assert!(from_the_writer > 0);
}
