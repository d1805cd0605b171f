use std::sync::LazyLock;

use pgda_graph::Options;
use pgda_model::{ModelFiles, Precision, SentenceEncoder};
use pgda_refine::{Catalog, Entities, NameVectors, Outcome, Reading, RefineSettings, Refined, Refiner, support};
use pgda_sexpr::{Refusal, Role, Spelling, local_name};

use crate::{CATALOG, iri};

static ENCODER: LazyLock<SentenceEncoder> = LazyLock::new(|| {
    SentenceEncoder::load(&ModelFiles::locate("sentence-transformers/all-MiniLM-L6-v2").unwrap(), Precision::Int8)
        .unwrap()
});

fn refine(settings: RefineSettings, readings: &[(&str, f32)], entities: Entities) -> Outcome {
    refined(&CATALOG, settings, readings, entities).outcome
}

fn refined(catalog: &Catalog, settings: RefineSettings, readings: &[(&str, f32)], entities: Entities) -> Refined {
    let reading = |&(text, log_prob)| Reading { form: Spelling::Path.parse(text).unwrap(), log_prob };
    Refiner::new(catalog, &*ENCODER, settings)
        .refine(&readings.iter().map(reading).collect::<Vec<_>>(), entities)
        .unwrap()
}

fn guided(readings: &[(&str, f32)]) -> Outcome {
    refine(RefineSettings::default(), readings, Entities::Linked(&[]))
}

fn paper(readings: &[(&str, f32)]) -> Outcome {
    refine(RefineSettings::paper(), readings, Entities::Linked(&[]))
}

fn answers(outcome: Outcome) -> Vec<String> {
    let Outcome::Answered { best, .. } = outcome else { panic!("{outcome:?}") };
    CATALOG.graph.ids(&best.answers).unwrap()
}

#[test]
fn the_relation_decides_between_namesakes() {
    assert_eq!(answers(guided(&[("Ouse > length", 0.0)])), ["52"]);
    assert_eq!(answers(guided(&[("Ouse > population", 0.0)])), ["70"]);
}

#[test]
fn a_true_tie_lists_the_other_answer_and_never_merges() {
    let Outcome::Answered { best, ties } = guided(&[("Ashby > population", 0.0)]) else { panic!() };
    let mut populations = [best.answers, ties[0].answers.clone()].map(|answers| CATALOG.graph.ids(&answers).unwrap());
    populations.sort();
    assert_eq!(populations, [["400"], ["900"]]);
}

#[test]
fn a_name_that_is_nearly_right_is_retrieved_and_a_strange_one_is_not() {
    assert_eq!(answers(guided(&[("Mrs Ida Wintergreen > spouse", 0.0)])), ["otto"]);
    assert_eq!(answers(guided(&[("\"ever onward\" < motto", 0.0)])), ["ashby_north"]);
    assert_eq!(guided(&[("Atlantis > population", 0.0)]), Outcome::Unknown(Role::Entity, "Atlantis".to_owned()));
}

#[test]
fn a_missing_fact_is_not_replaced_by_another_fact() {
    let readings = [("Zoë Brackenridge > spouse", -0.5), ("Zoë Brackenridge > parent", -1.0)];
    assert!(matches!(guided(&readings), Outcome::Empty(_)));
    assert_eq!(answers(paper(&readings)), ["ida"]);
}

#[test]
fn relations_are_retrieved_only_if_no_reading_answers() {
    assert_eq!(answers(paper(&[("Zoë Brackenridge > place of birth", 0.0)])), ["ashby_fell"]);
    assert_eq!(
        answers(paper(&[("Zoë Brackenridge > place of birth", 0.0), ("Zoë Brackenridge > parent", -9.0)])),
        ["ida"]
    );
}

#[test]
fn an_oracle_s_entities_are_the_only_ones() {
    let given = CATALOG.candidates([iri("ashby_fell")]).unwrap();
    assert_eq!(
        answers(refine(RefineSettings::paper(), &[("Ouse > population", 0.0)], Entities::Given(&given))),
        ["400"]
    );
}

#[test]
fn a_name_with_a_word_of_its_own_is_another_entity_s() {
    assert_eq!(
        guided(&[("Edna Wintergreen > spouse", 0.0)]),
        Outcome::Unknown(Role::Entity, "Edna Wintergreen".to_owned())
    );
    assert_eq!(answers(guided(&[("ida wintregreen > spouse", 0.0)])), ["otto"]);
}

#[test]
fn readings_with_the_same_answers_add_up_and_a_near_rival_is_a_tie() {
    let readings =
        [("Zoë Brackenridge > birthplace", 0.4), ("Zoë Brackenridge > parent", 0.3), ("Otto Plumb < spouse", 0.2)];
    let readings = readings.map(|(text, probability)| (text, f32::ln(probability)));
    let Refined { outcome, probability, reading, .. } =
        refined(&CATALOG, RefineSettings::default(), &readings, Entities::Linked(&[]));
    assert!((probability - 0.5).abs() < 1e-5 && reading == Some(1));
    assert!(matches!(&outcome, Outcome::Answered { ties, .. } if ties[0].answers[0].as_str() == iri("ashby_fell")));
    assert_eq!(answers(outcome), ["ida"]);
}

#[test]
fn only_a_reading_that_the_graph_shows_to_say_the_same_stands_in_for_a_missing_fact() {
    let asked = ("United Kingdom > tongue", -0.001);
    assert!(matches!(guided(&[asked, ("United Kingdom > ruler", -7.0)]), Outcome::Empty(_)));
    assert_eq!(
        answers(guided(&[asked, ("United Kingdom > ruler", -7.0), ("United Kingdom > official tongue", -8.0)])),
        ["arden"]
    );
}

#[test]
fn the_parser_s_refusal_wins_if_it_is_likelier() {
    assert_eq!(guided(&[("Ashby > ?", -0.2), ("Ashby > motto", -2.0)]), Outcome::Refused(Refusal::Relation));
    assert_eq!(guided(&[("? topic", -0.1), ("Ashby", -3.0)]), Outcome::Refused(Refusal::Topic));
}

#[test]
fn a_form_over_the_budget_is_skipped_and_counted() {
    let catalog = Catalog { graph: crate::graph(Options { budget: 60, ..Options::default() }), ..crate::catalog() };
    let far = format!(": Town{}", " > part of < part of".repeat(20));
    let readings = [(far.as_str(), 0.0), ("Ida Wintergreen > spouse", -1.0)];
    let Refined { outcome, skipped, .. } = refined(&catalog, RefineSettings::paper(), &readings, Entities::Linked(&[]));
    assert_eq!((answers(outcome), skipped), (vec!["otto".to_owned()], 1));
}

#[test]
fn support_leads_from_the_form_s_entities_to_the_answer() {
    let support = |form: &str| {
        let form = CATALOG.graph.resolve(&form.parse().unwrap()).unwrap();
        let triples = support(&*CATALOG.graph, &form, &CATALOG.graph.evaluate(&form).unwrap()).unwrap();
        let line = |(subject, relation, object): &pgda_refine::Triple| {
            [subject.as_str(), relation, object.as_str()].map(local_name).join(" ")
        };
        triples.iter().map(line).collect::<Vec<_>>()
    };
    assert_eq!(support("(JOIN (R spouse) (JOIN (R parent) zoe))"), ["zoe parent ida", "ida spouse otto"]);
    assert_eq!(
        support("(ARGMAX (JOIN part_of fell) population)"),
        ["ashby_fell part_of fell", "ashby_fell population 400"]
    );
    assert_eq!(
        support("(COUNT (AND Town (JOIN population 70.0)))"),
        ["ouse_town type Town", "ouse_town population 70"]
    );
}

#[test]
fn name_vectors_find_an_entity_by_meaning_alone() {
    let vectors = NameVectors::encode(&CATALOG.labels, &*ENCODER, &|_, _| {}).unwrap();
    let catalog = Catalog { vectors: NameVectors::from_bytes(vectors.as_bytes().to_vec()), ..crate::catalog() };
    let readings = [("Britain > ruler", 0.0)];
    assert_eq!(answers(refined(&catalog, RefineSettings::paper(), &readings, Entities::Linked(&[])).outcome), ["otto"]);
    assert_eq!(paper(&readings), Outcome::Unknown(Role::Entity, "Britain".to_owned()));
    assert_eq!(NameVectors::from_bytes(b"pgda name vectors 2\n".to_vec()), None);
}

#[test]
fn an_unknown_name_outweighs_an_answer_only_if_it_was_asked_about() {
    let reading = |(text, log_prob)| Reading { form: Spelling::Path.parse(text).unwrap(), log_prob };
    let readings = [("Edna Plumb < spouse", -0.7), ("Otto Plumb < spouse", -1.0)].map(reading);
    let outcome = |question| {
        let refiner = Refiner::new(&CATALOG, &*ENCODER, RefineSettings::default()).asked(question);
        refiner.refine(&readings, Entities::Linked(&[])).unwrap().outcome
    };
    assert_eq!(answers(outcome("who married otto plumb")), ["ida"]);
    assert!(matches!(outcome("who married edna plumb"), Outcome::Unknown(..)));
    assert!(matches!(guided(&[("Otto Plumb > parent", -0.2), ("Edna Plumb > parent", -2.0)]), Outcome::Unknown(..)));
}

#[test]
fn a_garbled_copy_of_a_linked_name_is_that_entity() {
    let readings = [Reading { form: Spelling::Path.parse("idna winterbean > spouse").unwrap(), log_prob: 0.0 }];
    let refiner = Refiner::new(&CATALOG, &*ENCODER, RefineSettings::default()).asked("ida wintergreen's spouse");
    let linked = CATALOG.candidates([iri("ida")]).unwrap();
    assert_eq!(answers(refiner.refine(&readings, Entities::Linked(&linked)).unwrap().outcome), ["otto"]);
}
