use pgda_refine::{Linker, Mentions, Obstacle};
use pgda_sexpr::local_name;

use crate::{CATALOG, iri};

fn linked_with(mentions: &Mentions, question: &str) -> Vec<String> {
    let candidates = Linker::new(&CATALOG, mentions).link(question).unwrap().candidates;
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
fn acronyms_derived_words_plurals_and_parts_of_codes_are_found() {
    let cases = [
        ("who founded the GCC", "guild"),
        ("who founded the G.C.C.", "guild"),
        ("ardenmarkian shires", "realm"),
        ("british goods", "uk"),
        ("who sells cloudberries", "berry"),
        ("who sells 4711", "berry"),
        ("who sells cb4711", "berry"),
    ];
    for (question, id) in cases {
        assert_eq!(linked(question), [id], "{question}");
    }
}

#[test]
fn values_are_spelled_as_the_graph_and_the_forms_spell_them() {
    let link = |question| Linker::new(&CATALOG, &Mentions::default()).link(question).unwrap();
    let links = link("Which town of over 1,200 people had the motto ever onwards on July 4, 1931?");
    assert_eq!(links.question, "which town of over 1200 people had the motto \"Ever Onward\" on 1931-07-04");
    assert_eq!(links.numbers, ["1200", "1931-07-04"]);
    assert_eq!(link("Who sells CB-4711 ?").numbers, [""; 0]);
    assert_eq!(link("Ida Wintergreen ’s spouse").question, link("ida wintergreen's SPOUSE?").question);
}

fn obstacle(mentions: &Mentions, question: &str) -> Option<Obstacle> {
    Linker::new(&CATALOG, mentions).link(question).unwrap().obstacle
}

#[test]
fn another_language_is_told_from_terse_english() {
    for question in ["Wie viele Einwohner hat Ashby?", "Ashbyの人口は何人ですか"] {
        assert_eq!(obstacle(&Mentions::default(), question), Some(Obstacle::Language), "{question}");
    }
    for question in ["Ashby population", "who is Quentin Zorblax Junior"] {
        assert_eq!(obstacle(&Mentions::default(), question), None, "{question}");
    }
}

#[test]
fn arithmetic_and_tables_are_beyond_forms_unless_training_shows_otherwise() {
    let ratio = "what is the ratio of people to land in Fell";
    for question in [ratio, "the population of Ashby divided by 2", "the motto and the population of Ashby"] {
        assert_eq!(obstacle(&Mentions::default(), question), Some(Obstacle::Operation), "{question}");
    }
    assert_eq!(obstacle(&Mentions::default(), "towns in Fell and North Fell"), None);
    assert_eq!(obstacle(&Mentions::learn(&CATALOG, &[(ratio, vec![iri("fell")])]).unwrap(), ratio), None);
}

#[test]
fn a_part_of_a_name_beside_a_strange_word_is_another_name() {
    assert_eq!(linked("who is the spouse of Edna Wintergreen"), [""; 0]);
    assert_eq!(linked("towns in Nroth Fell"), ["north"]);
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
        ("shires of the motherland", "realm"),
        ("is the motherland large", "realm"),
        ("how many live in Ashby", "ashby_fell"),
        ("how many live in Ouse", "ouse_town"),
        ("who can live in Fell", "fell"),
    ];
    let mentions = Mentions::learn(&CATALOG, &examples.map(|(question, id)| (question, vec![iri(id)]))).unwrap();
    assert_eq!(linked("who may live in the motherland"), ["live"]);
    assert_eq!(linked_with(&mentions, "who may live in the motherland"), ["realm"]);
}
