use std::collections::BTreeSet;

use pgda_augment::{Augmenter, HELD_OUT, Settings};
use pgda_data::Record;

use crate::{MUTE, World};

fn cold(world: &World, records: usize, glossary: &str) -> Vec<Record> {
    let (folder, mut settings) = (tempfile::tempdir().unwrap(), Settings::default());
    let path = folder.path().join("glossary.toml");
    std::fs::write(&path, glossary).unwrap();
    (settings.cold.records, settings.cold.glossary) = (Some(records), Some(path));
    settings.cold.relations.extend(glossary.contains("mentor").then(|| "mentor".to_owned()));
    world.run(Augmenter::Cold, &MUTE, &settings).unwrap().records
}

fn bare() -> World {
    World { records: Vec::new(), ..World::isles() }
}

fn form(record: &Record) -> &str {
    record.sexpr.as_deref().unwrap()
}

#[test]
fn a_graph_alone_gives_sound_and_distinct_questions_of_every_pattern() {
    let world = bare();
    let records = cold(&world, 4000, "");
    records.iter().for_each(|record| world.assert_sound(record));
    assert_eq!(records.iter().map(|record| &record.question).collect::<BTreeSet<_>>().len(), records.len());
    assert_eq!(records.iter().filter(|record| record.notes.is_empty()).count(), 4000);
    let patterns = [
        "(COUNT ",
        "(JOIN (R captain) (ARGM",
        "(gt ",
        "(EXCEPT ",
        "(AVG ",
        "(ASK ",
        "(JOIN (R mayor) (JOIN (R term) ",
        "(JOIN home_port ",
    ];
    for part in patterns {
        assert!(records.iter().any(|record| form(record).contains(part)), "no form has {part}");
    }
    assert!(records.iter().any(|record| form(record).matches("(JOIN ").count() >= 4));
    assert!(records.iter().any(|record| record.entities.len() == 2 && form(record).starts_with("(AND ")));
    assert_eq!(cold(&world, 50, ""), cold(&world, 50, ""));
}

#[test]
fn a_value_acts_as_a_class_and_a_middle_hop_goes_unspoken() {
    let records = cold(&bare(), 4000, "");
    let has = |says: &str, unsaid: &[&str], part: &str| {
        let is_worded =
            |question: String| question.contains(says) && !unsaid.iter().any(|word| question.contains(word));
        records.iter().any(|record| form(record).contains(part) && is_worded(record.question.to_lowercase()))
    };
    assert!(has("navigators", &["trade"], "(JOIN trade navigator)"));
    assert!(has("ship", &["town", "located", " on "], "(JOIN home_port (JOIN located_on "));
}

#[test]
fn the_glossary_gives_the_words_and_its_last_ones_are_held_out() {
    let glossary = r#"
        [terms]
        "tall ship" = "(AND Ship (gt length 30))"
        [relations.mentor]
        nouns = ["mentor", "teacher", "tutor", "guru"]
        verbs = ["Y teaches X"]"#;
    let records = cold(&bare(), 1200, glossary);
    let saying = |word: &'static str| records.iter().filter(move |record| record.question.contains(word));
    assert!(
        saying("tall ship").count() > 20 && saying("tall ship").all(|record| form(record).contains("(gt length 30)"))
    );
    assert!(saying("guru").count() > 0 && saying("guru").all(|record| record.notes == [HELD_OUT]));
    assert!(saying("tutor").any(|record| record.notes.is_empty()));

    let single = |record: &&Record| form(record).matches("JOIN").count() == 1 && !record.question.contains(" which ");
    assert!(saying("ho teaches ").filter(single).all(|record| form(record).contains("(R mentor)")));
    assert!(
        saying(" teach?")
            .filter(single)
            .inspect(|record| assert!(form(record).contains("(JOIN mentor "), "{record:?}"))
            .count()
            > 0
    );
}

#[test]
fn training_questions_set_the_habits_and_the_amount() {
    let mut world = World::isles();
    world.records.retain(|record| form(record).starts_with("(JOIN (R ") && form(record).matches('(').count() == 2);
    let single_hops =
        |records: Vec<Record>| records.iter().filter(|record| form(record).matches('(').count() == 2).count();
    assert!(single_hops(cold(&world, 200, "")) > single_hops(cold(&bare(), 200, "")) + 30);
    assert!(Settings::default().cold.is_needed(50) && !Settings::default().cold.is_needed(400));
}
