use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;

use pgda_augment::{Augmenter, Deliver, Error, Request, Settings, Writer, WriterError};
use pgda_data::Record;
use pgda_sexpr::Role;

use crate::{MUTE, Scripted, World, uncapped};

fn forms(records: &[Record]) -> Vec<&str> {
    records.iter().map(|record| record.sexpr.as_deref().unwrap()).collect()
}

#[test]
fn generated_records_are_sound_repeatable_and_within_the_budget() {
    let world = World::isles();
    for augmenter in [Augmenter::Spqg, Augmenter::Arpe] {
        let augmented = world.run(augmenter, &MUTE, &Settings::default()).unwrap();
        let report = &augmented.report;
        assert!((10..=30).contains(&augmented.records.len()) && report.requests <= 30, "{report}");
        for counts in report.patterns.values().chain([&report.wordings]) {
            assert_eq!(counts.written + counts.composed, counts.kept + counts.dropped.values().sum::<usize>());
        }
        assert_eq!(report.patterns.values().map(|counts| counts.kept).sum::<usize>(), report.wordings.kept);
        for record in &augmented.records {
            world.assert_sound(record);
            assert!(record.entities.values().all(|label| record.question.contains(label)), "{record:?}");
            assert_eq!(record.source.as_deref(), Some(augmenter.name()));
        }
        assert_eq!(world.run(augmenter, &MUTE, &Settings::default()).unwrap(), augmented);
        assert_ne!(augmenter.run(world.inputs(&MUTE), &Settings::default(), 1).unwrap(), augmented);
    }
}

#[test]
fn spqg_needs_no_training_and_asks_for_every_fact_but_a_mediators() {
    let world = World { records: Vec::new(), ..World::isles() };
    let records = world.run(Augmenter::Spqg, &MUTE, &Settings::default()).unwrap().records;
    let relation = |record: &Record| record.form().unwrap().unwrap().names(Role::Relation)[0].to_string();
    let relations: BTreeSet<_> = records.iter().map(relation).collect();
    let expected =
        "area birth_date birthplace captain founded home_port launched length located_on mentor population trade";
    assert_eq!(Vec::from_iter(relations).join(" "), expected);
    assert!(matches!(world.run(Augmenter::Arpe, &MUTE, &Settings::default()), Err(Error::NoTraining(_))));
}

#[test]
fn spqg_fills_k_templates_with_k_subjects_for_the_listed_relations() {
    let mut settings = Settings::default();
    (settings.spqg.relations, settings.spqg.both_directions) = (vec!["captain".into()], false);
    let writer = Scripted(|_: &str| "Who is X's captain?\nWho is X's skipper?\nName the captain of X.".to_owned());
    let records = World::isles().run(Augmenter::Spqg, &writer, &settings).unwrap().records;
    assert_eq!(BTreeSet::from_iter(forms(&records)).len(), 3);

    settings.spqg.relations = vec!["captian".into()];
    let error = World::isles().run(Augmenter::Spqg, &writer, &settings).unwrap_err();
    assert!(error.to_string().contains("the nearest is `captain`"), "{error}");
}

#[test]
fn arpe_finds_new_chains_conjunctions_and_mediators_in_the_training_style() {
    let world = World::isles();
    let records = world.run(Augmenter::Arpe, &MUTE, &uncapped()).unwrap().records;
    let (new, known) = (forms(&records), forms(&world.records));
    assert!(new.iter().all(|form| !known.contains(form)));
    for start in ["(JOIN (R population) (JOIN (R birthplace) ", "(AND (JOIN ", "(JOIN (R mayor) (ARG", "(COUNT (AND "] {
        assert!(new.iter().any(|form| form.starts_with(start)), "nothing like {start} in {new:#?}");
    }
    // Training names the class of a backward hop, and never that of a forward one.
    assert!(new.iter().all(|form| form.starts_with("(JOIN (R ") || !form.starts_with("(JOIN ")));
    assert!(new.iter().all(|form| !form.contains("Town (JOIN (R ")));
}

#[test]
fn the_writer_never_sees_a_label() {
    let seen = RefCell::new(String::new());
    let spy = Scripted(|input: &str| {
        seen.borrow_mut().push_str(input);
        String::new()
    });
    let mut world = World::isles();
    // The first entity stands where a class might.
    let sexpr = Some("(ASK (AND petra_loam (JOIN mentor caspar_reed)))".to_owned());
    world.records.push(Record { sexpr, ..Record::new("both", "Did Caspar Reed teach Petra Loam?") });
    let mut settings = uncapped();
    settings.cold.records = Some(20);
    Augmenter::ALL.iter().for_each(|&augmenter| drop(world.run(augmenter, &spy, &settings).unwrap()));
    let labels = world.records.iter().flat_map(|record| record.entities.values());
    assert!(seen.borrow().contains("Did Y teach X?"));
    assert!(labels.chain([&"Kettle".to_owned()]).all(|label| !seen.borrow().contains(label.as_str())));
}

/// One warehouse holds every part, and two parts share a label.
fn warehouse(parts: usize) -> World {
    let mut turtle =
        String::from("@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n");
    for part in 0..parts {
        let (label, supplier) = (part.max(1), part % 3);
        writeln!(turtle, ":p{part} rdfs:label 'part {label}' ; :storedIn :hub ; :hasSupplier :s{supplier} .").unwrap();
    }
    turtle.push_str(":hub rdfs:label 'the depot' . :s0 rdfs:label 'Y & X' . :s1 rdfs:label 'b' . :s2 rdfs:label 'c' .");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("parts.ttl");
    fs::write(&path, turtle).unwrap();
    let sexpr = Some("(JOIN storedIn (JOIN (R storedIn) p2))".to_owned());
    World::new(&path, vec![Record { sexpr, ..Record::new("1", "what is stored with part 2") }])
}

#[test]
fn a_hub_gives_no_question_with_thousands_of_answers() {
    let world = warehouse(3000);
    let records = [Augmenter::Spqg, Augmenter::Arpe]
        .map(|augmenter| world.run(augmenter, &MUTE, &uncapped()).unwrap().records)
        .concat();
    assert!(!records.is_empty() && records.iter().all(|record| record.answers.as_ref().unwrap().len() == 1));
}

#[test]
fn a_label_goes_in_verbatim_and_only_if_it_means_one_thing() {
    let (world, mut settings) = (warehouse(3), uncapped());
    settings.spqg.relations = vec!["hasSupplier".into()];
    let writer = Scripted(|_: &str| {
        "Which one has X as its supplier?\nWhose supplier is X?\nName the ones with X as supplier.".to_owned()
    });
    let records = world.run(Augmenter::Spqg, &writer, &settings).unwrap().records;
    assert!(records.iter().any(|record| record.question.contains("Y & X")), "{records:#?}");
    let forward: Vec<_> =
        records.iter().filter(|record| record.question.contains("part")).map(|record| &record.question).collect();
    assert_eq!(forward, ["what is the supplier of part 2"]);
}

#[test]
fn a_prompt_file_replaces_the_built_in_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("prompt.txt");
    let mut settings = Settings::default();
    settings.spqr.prompt = Some(path.clone());
    let writer = Scripted(|input: &str| {
        assert!(input.starts_with("Give 1:\n"), "{input}");
        String::new()
    });
    let run = || World::isles().run(Augmenter::Spqr, &writer, &settings).map_err(|error| error.to_string());
    assert!(run().unwrap_err().contains("prompt.txt"));
    fs::write(&path, "[user]\nReword it.").unwrap();
    assert!(run().unwrap_err().contains("{input}"));
    fs::write(&path, "\u{feff}\r\n[System]\r\nBe brief.\r\n[user]\r\nGive {count}:\r\n{input}\r\n").unwrap();
    assert_eq!(run().unwrap().report.requests, 30);
}

#[test]
fn faults_are_errors_that_name_their_cause() {
    struct Short;
    impl Writer for Short {
        fn write(&self, _: &[Request], _: f32, _: Deliver<'_>) -> Result<(), WriterError> {
            Ok(())
        }
    }
    let mut world = World::isles();
    let error = |world: &World| world.run(Augmenter::Spqr, &Short, &Settings::default()).unwrap_err().to_string();
    assert_eq!(error(&world), "the writer failed: it gave 0 replies to 30 requests");
    world.records[6].sexpr = Some("(JOIN".into());
    assert!(error(&world).contains("train.jsonl, line 7"));
}

#[test]
fn a_paraphrased_test_set_keeps_every_record_and_its_id() {
    let mut world = World::isles();
    // Another record has the id of the one that is reworded.
    world.records[0].id = "train-19".into();
    let writer =
        Scripted(|input: &str| if input == "Who is the mentor of X?" { "Who is X's teacher?" } else { "" }.to_owned());
    let reworded = pgda_augment::paraphrase(world.inputs(&writer), &Settings::default(), 0).unwrap().records;
    let changed: Vec<_> =
        reworded.iter().zip(&world.records).filter(|(new, old)| new.question != old.question).collect();
    let [(new, old)] = changed[..] else { panic!("{changed:?}") };
    assert_eq!(
        (reworded.len(), new),
        (
            90,
            &Record {
                question: "Who is Petra Loam's teacher?".into(),
                notes: vec!["paraphrased".into()],
                ..old.clone()
            }
        )
    );
}
