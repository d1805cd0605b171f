use pgda_augment::Reason::{self, *};
use pgda_augment::{Augmenter, Gates, Inputs, Judge, Settings, WriterError};

use crate::{Scripted, World, uncapped};

/// What becomes of a rewrite of the fixture's training question with this wording.
fn verdict(world: &World, settings: &Settings, source: &str, rewrite: &str) -> Result<(), Reason> {
    let writer = Scripted(|input: &str| if input == source { rewrite.to_owned() } else { String::new() });
    let report = world.run(Augmenter::Spqr, &writer, settings).unwrap().report;
    let reject = report.rejects.iter().find(|reject| reject.source == source);
    assert_eq!(report.wordings.kept, usize::from(reject.is_none()), "no training question reads {source:?}");
    reject.map_or(Ok(()), |reject| Err(reject.reason))
}

fn assert_verdicts(settings: &Settings, cases: &[(&str, &str, Result<(), Reason>)]) {
    let world = World::isles();
    let verdicts =
        cases.iter().map(|&(source, rewrite, wanted)| (rewrite, verdict(&world, settings, source, rewrite), wanted));
    let wrong: Vec<_> = verdicts.filter(|(_, got, wanted)| got != wanted).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

const BORN: &str = "Where was X born?";
const MENTOR: &str = "Who is the mentor of X?";
const CHAIN: &str = "Who taught the captain of the X?";
const LONGEST: &str = "What is the longest ship?";
const OVER: &str = "Which towns have more than 5000 people?";

#[test]
fn faithful_rewrites_are_kept() {
    assert_verdicts(
        &uncapped(),
        &[
            (BORN, "In which town was X born?", Ok(())),
            (MENTOR, "Who is X's teacher?", Ok(())),
            (CHAIN, "Who is the mentor of X's captain?", Ok(())),
            (LONGEST, "Which ship has the greatest length?", Ok(())),
            (OVER, "List the towns with a population over 5,000.", Ok(())),
            ("How many ships are based in X?", "What is the number of ships whose home port is X?", Ok(())),
        ],
    );
}

#[test]
fn the_papers_filter_reads_the_surface_only() {
    assert_verdicts(
        &Settings { gates: Gates::Paper, ..uncapped() },
        &[
            (BORN, "Where was [SUBJECT] born?", Err(Placeholder)),
            (BORN, "What is the birth_place of X?", Err(RawName)),
            (BORN, "What is the person.birthplace of X?", Err(RawName)),
            (BORN, "Was X born in applegarth?", Err(LeakedAnswer)),
            (BORN, "Where was she born?", Err(EntityChanged)),
            (BORN, "X was born at sea.", Err(NotAQuestion)),
            (BORN, "where was the x born", Err(Duplicate)),
            (LONGEST, "Name the shortest ship.", Ok(())),
        ],
    );
}

#[test]
fn drift_is_dropped() {
    assert_verdicts(
        &uncapped(),
        &[
            (BORN, "Where in Norway was X born?", Err(EntityChanged)),
            (OVER, "Which towns have more than 500 people?", Err(NumberChanged)),
            (BORN, "In what way, and when, was X born?", Err(NotAQuestion)),
            (BORN, "When exactly was X born?", Err(AnswerTypeChanged)),
            (LONGEST, "Tell me the longest ship's length.", Err(AnswerTypeChanged)),
            (LONGEST, "Name the shortest ship.", Err(OperatorChanged)),
            (LONGEST, "What are the longest ships?", Err(OperatorChanged)),
            ("Who is the captain of the longest ship?", "Name the captain and the longest ship.", Err(PartAdded)),
            (OVER, "Which towns have fewer than 5000 people?", Err(OperatorChanged)),
            (OVER, "Which towns have at least 5000 people?", Err(OperatorChanged)),
            ("How many ships are based in X?", "List the ships based in X.", Err(OperatorChanged)),
            (CHAIN, "Who is the captain of X?", Err(PartLost)),
            ("Who taught the mentor of X?", "Name the mentor of X.", Err(PartLost)),
            (MENTOR, "Who is X's captain?", Err(PartLost)),
            (MENTOR, "Who is the mentor of X's mentor?", Err(PartAdded)),
            (LONGEST, "What is the longest wooden ship?", Err(PartAdded)),
            (MENTOR, "Whose mentor is X?", Err(DirectionChanged)),
            (CHAIN, "Who is the captain of X's mentor?", Err(DirectionChanged)),
        ],
    );
}

#[test]
fn a_wording_may_not_serve_two_forms() {
    // "Anchor" is the writer's own word for each relation, so only their clash shows the fault.
    let world = World::isles();
    let writer = Scripted(|input: &str| match input {
        "Who commands the X?" | "What is the home port of the X?" => "What is X's anchor?".to_owned(),
        _ => String::new(),
    });
    let report = world.run(Augmenter::Spqr, &writer, &uncapped()).unwrap().report;
    assert_eq!((report.wordings.kept, report.wordings.dropped[&Ambiguous]), (0, 2));
}

#[test]
fn an_earlier_augmenters_wordings_are_not_repeated() {
    let (mut world, rewrite) = (World::isles(), "Who is X's teacher?");
    let writer = Scripted(|input: &str| if input == MENTOR { rewrite.to_owned() } else { String::new() });
    let first = world.run(Augmenter::Spqr, &writer, &uncapped()).unwrap().records;
    assert_eq!(first[0].question, "Who is Petra Loam's teacher?");
    world.records.extend(first);
    assert_eq!(verdict(&world, &uncapped(), MENTOR, rewrite), Err(Duplicate));
}

#[test]
fn a_wording_that_the_judge_takes_for_another_relation_is_dropped() {
    struct Literal;
    impl Judge for Literal {
        fn likeliest(&self, text: &str, readings: &[&str]) -> Result<usize, WriterError> {
            let meant = if text.contains("teacher") { "trade" } else { "mentor" };
            Ok(readings.iter().position(|reading| reading.contains(meant)).unwrap_or(0))
        }
    }
    let (world, writer) =
        (World::isles(), Scripted(|input: &str| if input == MENTOR { "Who is X's teacher?" } else { "" }.to_owned()));
    let report =
        Augmenter::Spqr.run(Inputs { judge: Some(&Literal), ..world.inputs(&writer) }, &uncapped(), 0).unwrap().report;
    assert_eq!((report.wordings.kept, report.wordings.dropped[&NoRoundTrip]), (0, 1));
}
