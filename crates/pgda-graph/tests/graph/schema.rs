//! Kinds and mediators in graphs without classes or labels, and walks past hubs.

use pgda_graph::Direction::{Backward, Forward};
use pgda_graph::{Graph, Hop, Sample, Schema, Store, Walker};

use crate::support::{iri, node, turtle};

/// Named people in a line, each with a town, some with a job that goes through a node of its own.
fn people() -> Store {
    let name = |n: usize| {
        format!(
            "person_{}{}{}",
            ["al", "be", "co"][n % 3],
            ["da", "fe", "gi", "ho"][n / 3 % 4],
            ["k", "l", "m", "n", "p"][n / 12]
        )
    };
    let person = |n| {
        let job = if n % 2 == 0 {
            format!("; :job :job{n} . :job{n} :employer :mill ; :since {}", 1900 + n)
        } else {
            String::new()
        };
        format!(":{} :parent :{} ; :lives :{} {job} .\n", name(n), name(n + 1), ["upton", "downton"][n % 2])
    };
    turtle(&(0..59).map(person).collect::<String>())
}

#[test]
fn kinds_and_mediators_follow_from_shape_alone() {
    let store = people();
    let saved = serde_json::to_string(&Schema::of(&store, &|_, _| ()).unwrap()).unwrap();
    let schema: Schema = serde_json::from_str(&saved).unwrap();
    let offered = |local| {
        let kinds = schema.kinds_of(&store, &node(local)).unwrap();
        schema.hops(&kinds).into_iter().cloned().collect::<Vec<_>>()
    };
    // Of the last person only a child is known.
    let of_people = [
        Hop::forward(iri("job")),
        Hop::forward(iri("lives")),
        Hop::forward(iri("parent")),
        Hop::backward(iri("parent")),
    ];
    assert_eq!(offered("person_cohop"), of_people);
    assert_eq!(offered("upton"), [Hop::backward(iri("lives"))]);
    let mediators =
        ["job4", "person_aldak", "person_bedak", "mill"].map(|local| schema.is_mediator(&store, &node(local)).unwrap());
    assert_eq!(mediators, [true, false, false, false]);
    assert!(schema.are_mediators(schema.after(&of_people[0])));
    assert_eq!(schema.hops(schema.after(&Hop::forward(iri("since")))), [&Hop::backward(iri("since"))]);
    assert!(serde_json::from_str::<Schema>(&saved.replacen("\"1\"", "\"2\"", 1)).is_err());
}

#[test]
fn walks_are_bounded_seeded_and_lead_back_to_their_start() {
    let spokes: String = (0..3000).map(|n| format!(":spoke{n} :in :hub ; rdfs:label \"Spoke\" .\n")).collect();
    let store = turtle(&format!("{spokes} :spoke0 :twin :rare . :other :twin :rare ."));
    let schema = Schema::of(&store, &|_, _| ()).unwrap();
    let walks = |seed| {
        Walker::new(&store, &schema).walks(&node("spoke0"), &[Forward, Backward], Sample::new(12, seed)).unwrap()
    };
    assert!(walks(1).len() == 12 && walks(1) == walks(1) && walks(1) != walks(2));
    assert!(walks(1).iter().any(|walk| *walk.end() == node("other")), "the hub hid the rare path");
    for walk in walks(1) {
        assert!(store.evaluate(&walk.form_back().unwrap()).unwrap().contains(&node("spoke0")));
    }
}
