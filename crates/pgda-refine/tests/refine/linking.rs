use pgda_refine::{Linker, Mentions};
use pgda_sexpr::local_name;

use crate::{CATALOG, iri};

fn linked_with(mentions: &Mentions, question: &str) -> Vec<String> {
    let candidates = Linker::new(&CATALOG, mentions).link(question).unwrap();
    let mut ids: Vec<String> = candidates.iter().map(|candidate| local_name(&candidate.iri).to_owned()).collect();
    ids.sort();
    ids
}

fn linked(question: &str) -> Vec<String> {
    linked_with(&Mentions::default(), question)
}

#[test]
fn a_name_is_found_as_people_type_it() {
    for name in
        ["Zoë Brackenridge", "ZOE BRACKENRIDGE", "zoe brackenrigde", "Brackenridge", "Brackenridge, Zoe", "the tinker"]
    {
        assert_eq!(linked(&format!("Who is {name}'s parent?")), ["zoe"], "{name}");
    }
}

#[test]
fn words_of_the_schema_and_of_grammar_name_nothing() {
    for question in ["Which river has the most length?", "what is the", "", "?!"] {
        assert_eq!(linked(question), [""; 0], "{question}");
    }
}

#[test]
fn a_longer_name_hides_its_part_unless_the_rest_is_a_class() {
    assert_eq!(linked("towns in North Fell"), ["north"]);
    assert_eq!(linked("how long is the Ouse river"), ["inn", "ouse_river", "ouse_town"]);
}

#[test]
fn namesakes_stay_open_until_the_context_decides() {
    assert_eq!(linked("population of Ashby"), ["ashby_fell", "ashby_north"]);
    assert_eq!(linked("population of Ashby, North Fell"), ["ashby_north", "north"]);
}

#[test]
fn training_questions_teach_other_names_and_ordinary_words() {
    let examples = [
        ("shires of the kingdom", "realm"),
        ("is the kingdom large", "realm"),
        ("how many live in Ashby", "ashby_fell"),
        ("how many live in Ouse", "ouse_town"),
        ("who can live in Fell", "fell"),
    ];
    let mentions = Mentions::learn(&CATALOG, &examples.map(|(question, id)| (question, vec![iri(id)]))).unwrap();
    assert_eq!(linked("who may live in the kingdom"), ["live"]);
    assert_eq!(linked_with(&mentions, "who may live in the kingdom"), ["realm"]);
}
