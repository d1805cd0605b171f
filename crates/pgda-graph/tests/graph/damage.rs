//! Stored files that are damaged, cut, newer or in the way.

use std::fs;

use pgda_graph::{Error, Graph, LabelIndex, Store, StoreBuilder};

use crate::support::{answers, fixture, turtle, with_prefixes};

#[test]
fn any_change_to_a_small_store_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept.store");
    turtle(":a :p :b .").save(&path).unwrap();
    let whole = fs::read(&path).unwrap();
    let refusal = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        let message = Store::open(&path).unwrap_err().to_string();
        assert!(message.contains("kept.store"), "{message}");
        message
    };
    for place in (0..32).chain((32..whole.len()).step_by(7)) {
        let mut changed = whole.clone();
        changed[place] ^= 0x04;
        refusal(&changed);
        refusal(&whole[..place]);
    }
    assert!(refusal(&whole[..whole.len() - 1]).contains("cut short"));
    assert!(
        refusal(&[&whole[..8], &[2], &whole[9..]].concat())
            .ends_with("format version 2, and this release reads version 1")
    );
}

#[test]
fn a_large_store_is_checked_as_it_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large.store");
    let line = |n| format!("<http://a/n{n}> <http://a/text> \"{n:04}{}\" .\n", "x".repeat(5000));
    crate::support::open("large.nt", (0..1000).map(line).collect::<String>()).unwrap().save(&path).unwrap();
    let mut bytes = fs::read(&path).unwrap();
    let place = memchr::memmem::find(&bytes, b"0500x").unwrap();
    bytes[place + 100] = b'y';
    fs::write(&path, bytes).unwrap();

    let store = Store::open(&path).unwrap();
    assert!(answers(&store, "(JOIN (R text) n100)").unwrap()[0].starts_with("0100x"));
    assert!(matches!(answers(&store, "(JOIN (R text) n500)"), Err(Error::Damaged { .. })));
    assert!(Store::open(&path).unwrap().save(folder.path().join("copy")).is_err());
}

#[test]
fn a_failed_build_leaves_the_old_store_and_other_files_are_never_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let [good, bad, path] = ["good.ttl", "bad.ttl", "graph.store"].map(|name| folder.path().join(name));
    fs::write(&good, with_prefixes(":a :p :c .")).unwrap();
    fs::write(&bad, ":a :p").unwrap();
    turtle(":a :p :b .").save(&path).unwrap();
    let old = Store::open(&path).unwrap();

    assert!(StoreBuilder::new([&good, &bad]).write(&path).is_err());
    assert_eq!(Store::open(&path).unwrap().fingerprint().unwrap(), old.fingerprint().unwrap());
    assert!(matches!(StoreBuilder::new([&good]).write(&good), Err(Error::Occupied { .. })));
    assert!(matches!(old.save(folder.path()), Err(Error::Occupied { .. })));

    let new = StoreBuilder::new([&good]).write(&path).unwrap();
    assert_eq!([answers(&old, "(HAS (R p))").unwrap(), answers(&new, "(HAS (R p))").unwrap()], [["b"], ["c"]]);
}

#[test]
fn files_of_version_1_still_open() {
    let store = Store::open(fixture("conformance-v1.store")).unwrap();
    assert_eq!(answers(&store, "(ARGMAX people.person people.person.date_of_birth)").unwrap(), ["m.0pell"]);
    let index = LabelIndex::open(fixture("conformance-v1.labels")).unwrap();
    assert_eq!(index.with_words(&["regent"], 1).unwrap()[0].label, "The Grey Regent");
    assert!(matches!(LabelIndex::open(fixture("conformance-v1.store")), Err(Error::Damaged { .. })));
}
