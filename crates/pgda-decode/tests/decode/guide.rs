//! The guide on the bundled graph, with tokens that cut the text anywhere.

use pgda_decode::{Constraint, Guide};
use pgda_graph::{Graph, Schema, Store};
use pgda_sexpr::{Candidate, Expr, Lexicon, Role, Spelling};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");

struct World {
    graph: Store,
    schema: Schema,
    lexicon: Lexicon,
}

impl World {
    fn open() -> Self {
        let graph = Store::open(format!("{FIXTURES}/world.ttl")).unwrap();
        let schema = Schema::of(&graph, &|_, _| {}).unwrap();
        Self { lexicon: schema.lexicon(Spelling::Path), graph, schema }
    }

    fn candidate(&self, id: &str, name: &str) -> Candidate {
        Candidate::new(self.graph.resolve_name(Role::Entity, &id.into()).unwrap(), name, None)
    }

    /// Whether the whole text is allowed. Tokens of any length must agree on that.
    fn allows(&self, text: &str, candidates: &[Candidate]) -> bool {
        let verdicts = [1, 3, 1000].map(|length| {
            let spellings: Vec<Vec<u8>> = text.as_bytes().chunks(length).map(Vec::from).collect();
            let guide = Guide::new(&self.graph, &self.schema, &self.lexicon, candidates, &spellings).unwrap();
            let state =
                (0..spellings.len() as u32).try_fold(guide.start(), |state, token| guide.advance(&state, token));
            state.is_some_and(|state| guide.may_end(&state))
        });
        assert_eq!(verdicts, [verdicts[0]; 3], "{text}");
        verdicts[0]
    }
}

#[test]
fn every_form_of_the_fixture_is_allowed() {
    let world = World::open();
    for line in std::fs::read_to_string(format!("{FIXTURES}/train.jsonl")).unwrap().lines() {
        let record: serde_json::Value = serde_json::from_str(line).unwrap();
        let entities = record["entities"].as_object().into_iter().flatten();
        let candidates: Vec<_> = entities.map(|(id, label)| world.candidate(id, label.as_str().unwrap())).collect();
        let form = world.graph.resolve(&record["sexpr"].as_str().unwrap().parse::<Expr>().unwrap()).unwrap();
        let text = Spelling::Path.target(&world.lexicon.spell(&form, &candidates).unwrap());
        assert!(world.allows(&text, &candidates), "{text}");
    }
}

#[test]
fn without_a_graph_any_name_of_the_lexicon_is_allowed_and_no_other() {
    let lexicon = World::open().lexicon;
    let allows = |text: &str| {
        let spellings = [text.as_bytes().to_vec()];
        let guide = Guide::of_lexicon(&lexicon, &spellings);
        guide.advance(&guide.start(), 0).is_some_and(|state| guide.may_end(&state))
    };
    assert!(allows(" Anyone At All > captain > population : Town"));
    assert!(!allows(" Dandelion > skipper") && !allows(" Dandelion > captain : Village") && !allows(" Dandelion >"));
}

#[test]
fn only_the_hops_and_classes_of_that_kind_of_node_are_allowed() {
    let world = World::open();
    let ship = [world.candidate("dandelion", "Dandelion")];
    assert!(world.allows(" Dandelion > captain > birthplace : Town", &ship));
    for text in [
        " Dandelion > population",
        " Dandelion < captain",
        " Dandelion > captain : Ship",
        " Dandelion > capta",
        " Dandelion > wheel",
    ] {
        assert!(!world.allows(text, &ship), "{text}");
    }
}

#[test]
fn a_fact_that_this_entity_lacks_can_still_be_asked_for() {
    let world = World::open();
    let untaught = world.graph.execute(&"(EXCEPT Person (HAS mentor))".parse().unwrap()).unwrap();
    assert!(world.allows(" Someone > mentor", &[Candidate::new(untaught[0].as_str(), "Someone", None)]));
}

#[test]
fn a_model_may_name_what_was_not_linked_but_not_break_the_grammar() {
    let world = World::open();
    for text in [
        " The Flying Zoë (Ship) > captain",
        " `1984` > captain",
        " : Ship > ? > population",
        " ? topic",
        " \"a > b\" < trade",
        " : Ship | above 52.5 length | count",
    ] {
        assert!(world.allows(text, &[]), "{text}");
    }
    for text in [
        "",
        "Zoë",
        " Zoë >",
        " Zoë  > captain",
        " Zoë\n",
        " : Ship | above many length",
        " \"open < trade",
        " Zoë > captain )",
    ] {
        assert!(!world.allows(text, &[]), "{text:?}");
    }
}
