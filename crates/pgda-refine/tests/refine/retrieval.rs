use std::sync::LazyLock;

use pgda_model::{ModelFiles, Precision, SentenceEncoder};
use pgda_refine::{Entities, Outcome, Reading, RefineSettings, Refiner};
use pgda_sexpr::{Role, Spelling};

use crate::{CATALOG, iri};

static ENCODER: LazyLock<SentenceEncoder> = LazyLock::new(|| {
    SentenceEncoder::load(&ModelFiles::locate("sentence-transformers/all-MiniLM-L6-v2").unwrap(), Precision::Int8)
        .unwrap()
});

fn refine(settings: RefineSettings, readings: &[(&str, f32)], entities: Entities) -> Outcome {
    let reading = |&(text, log_prob)| Reading { form: Spelling::Path.parse(text).unwrap(), log_prob };
    Refiner::new(&CATALOG, &*ENCODER, settings)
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
    let Outcome::Answered { best, namesakes } = guided(&[("Ashby > population", 0.0)]) else { panic!() };
    let mut populations =
        [best.answers, namesakes[0].answers.clone()].map(|answers| CATALOG.graph.ids(&answers).unwrap());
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
fn a_missing_fact_is_not_replaced_by_an_unlikely_reading() {
    let readings = [("Zoë Brackenridge > spouse", -0.01), ("Zoë Brackenridge > parent", -7.0)];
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
