//! The normaliser and the label index.

use pgda_graph::{Error, LabelIndex, Match, NameKind, Result, Schema, Store, normalize, words};
use rand::{Rng, SeedableRng};

use crate::support::{node, turtle};

fn index(store: &Store) -> LabelIndex {
    LabelIndex::build(store, &Schema::of(store, &|_, _| ()).unwrap(), &|_, _| ()).unwrap()
}

fn labels(matches: Result<Vec<Match>>) -> Vec<String> {
    matches.unwrap().into_iter().map(|found| found.label).collect()
}

#[test]
fn words_fold_case_accents_and_punctuation_and_keep_their_places() {
    assert_eq!(normalize("  Łódź–Straße, O’Néill’s ﬁrst "), "lodz strasse o neill s first");
    assert_eq!(normalize("Cafe\u{301} ΟΔΟΣ İzmir"), normalize("café οδός izmir"));
    assert_eq!(normalize("東京2020"), "東 京 2020");
    assert_ne!(normalize("काम"), normalize("कम"));
    let text = "¿Dónde está Cafe\u{301}?";
    assert_eq!(
        words(text).into_iter().map(|word| &text[word.span]).collect::<Vec<_>>(),
        ["Dónde", "está", "Cafe\u{301}"]
    );
}

#[test]
fn names_are_found_whole_with_typos_and_by_their_words() {
    let store = turtle(
        r#":a rdfs:label "Port Ellery" ; :near :b, :c . :b rdfs:label "Ellery Sound" ; :near :a . :c rdfs:label "Port Emery" .
           :d rdfs:label "Москва" ."#,
    );
    let folder = tempfile::tempdir().unwrap();
    index(&store).save(folder.path().join("labels")).unwrap();
    let index = LabelIndex::open(folder.path().join("labels")).unwrap();
    let found = index.exact("port ellery", 9).unwrap();
    assert_eq!((&found[0].term, found[0].prior, found[0].kind, found.len()), (&node("a"), 4, NameKind::Label, 1));
    assert_eq!(labels(index.near("prot ellery", 1, 9)), ["Port Ellery"]);
    assert_eq!(labels(index.near("port emlery", 1, 9)), ["Port Ellery", "Port Emery"]);
    assert_eq!(labels(index.near("масква", 1, 9)), ["Москва"]);
    assert_eq!(labels(index.with_words(&["ellery"], 9)), ["Port Ellery", "Ellery Sound"]);
    assert_eq!(labels(index.with_words(&["ellery", "port"], 9)), ["Port Ellery"]);
    assert_eq!(labels(index.with_words(&["port"], 1)), ["Port Ellery"]);
    assert!(labels(index.with_words(&["port", "royal"], 9)).is_empty());
    assert_eq!((index.most_words(), index.len()), (2, 4));
}

#[test]
fn near_finds_exactly_the_names_within_reach() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut name =
        || (0..random.random_range(1..7)).map(|_| ['a', 'b', 'я'][random.random_range(0..3)]).collect::<String>();
    let names: std::collections::BTreeSet<_> = (0..300).map(|_| name()).collect();
    let index =
        index(&turtle(&names.iter().map(|name| format!(":{name} rdfs:label \"{name}\" .\n")).collect::<String>()));
    for (sought, edits) in (0..80).map(|round| (name(), round % 4)) {
        let mut found: Vec<_> = index
            .near(&sought, edits, usize::MAX)
            .unwrap()
            .into_iter()
            .map(|found| (found.name, found.distance))
            .collect();
        found.sort();
        let all = names.iter().map(|name| (name.clone(), strsim::osa_distance(name, &sought)));
        assert_eq!(found, all.filter(|(_, distance)| *distance <= edits).collect::<Vec<_>>(), "{sought}");
    }
}

#[test]
fn a_table_of_surface_forms_stands_in_for_the_graph() {
    let (store, folder) = (turtle(":a :p :b ."), tempfile::tempdir().unwrap());
    let read = |text: &str| {
        std::fs::write(folder.path().join("forms.tsv"), text).unwrap();
        LabelIndex::from_surface_forms(folder.path().join("forms.tsv"), &store)
    };
    let index =
        read("\u{feff}form\tscore\tentity\r\nEllery\t0.25\t:a\r\n\r\nellery\t0.75\t/m/0b\r\nPort Ellery\t1\t:a\r\n")
            .unwrap();
    let found: Vec<_> = index
        .exact("ellery", 9)
        .unwrap()
        .into_iter()
        .map(|found| (found.term.to_string(), found.label, found.prior))
        .collect();
    let freebase = format!("{}m.0b", pgda_sexpr::FREEBASE);
    assert_eq!(found, [(freebase, "ellery".into(), 750_000), (node("a").to_string(), "Port Ellery".into(), 250_000)]);
    assert!(matches!(read("a\t1\t:a\nb\t:b\n"), Err(Error::Syntax { line: 2, .. })));
}
