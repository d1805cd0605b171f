//! The server writer on llama.cpp's own server.

use pgda_augment::{Augmenter, ServerWriter, Settings};

use crate::{World, replies, request};

#[test]
#[ignore = "needs a real server: see scripts/check-peers"]
fn llama_server_words_questions() {
    let writer = ServerWriter::connect(&std::env::var("PGDA_LLAMA").unwrap(), None, 4).unwrap();
    assert!(writer.identity().contains("SmolLM2"));
    let (replies, _) = replies(&writer, &[request("What is the capital of France?", 40)]);
    assert!(replies[0].text.starts_with("The capital of France is Paris") && replies[0].tokens > 20, "{replies:?}");

    let (world, settings) = (World::isles(), Settings { max_records: Some(10), ..Settings::default() });
    let augmented = world.run(Augmenter::Spqg, &writer, &settings).unwrap();
    augmented.records.iter().for_each(|record| world.assert_sound(record));
    let (report, counts) = (&augmented.report, &augmented.report.wordings);
    assert!(report.requests == 10 && report.tokens > 1000 && counts.kept > counts.composed, "{report}");
}
