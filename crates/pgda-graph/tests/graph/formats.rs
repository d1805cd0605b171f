//! Every input format gives the same store, and bad input names its line.

use std::io::Write;

use flate2::write::GzEncoder;
use oxrdfio::{JsonLdProfileSet, RdfFormat, RdfSerializer};
use pgda_graph::{Error, Graph, Options, Store, StoreBuilder};

use crate::support::{answers, iri, open, parse, with_prefixes};

const SMALL: &str = r#":ann :knows :bo ; :age 41 ; rdfs:label "Ann \"A\"\n"@en-GB, "Änn" . :bo :age "7"^^xsd:string ."#;

fn written(turtle: &str, format: RdfFormat) -> Vec<u8> {
    let mut out = RdfSerializer::from_format(format).for_writer(Vec::new());
    for triple in parse(&with_prefixes(turtle)) {
        match format.supports_datasets() {
            true => out.serialize_quad(&triple.in_graph(oxrdf::NamedNode::new_unchecked(iri("graph")))).unwrap(),
            false => out.serialize_triple(&triple).unwrap(),
        }
    }
    out.finish().unwrap()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut out = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    out.write_all(bytes).unwrap();
    out.finish().unwrap()
}

fn fingerprint(name: &str, content: impl AsRef<[u8]>) -> String {
    open(name, content).unwrap().fingerprint().unwrap()
}

fn failing_line(name: &str, content: impl AsRef<[u8]>) -> u64 {
    match open(name, content).unwrap_err() {
        Error::Syntax { path, line, .. } if path.ends_with(name) => line,
        other => panic!("{other}"),
    }
}

/// Enough Turtle to be cut into several pieces.
fn chain(length: usize) -> String {
    (0..length).map(|n| format!(":node{n} :next :node{} ;\n  :size {} .\n", (n * 7 + 1) % length, n % 100)).collect()
}

#[test]
fn every_syntax_gives_the_same_store() {
    use RdfFormat::*;
    let expected = fingerprint("graph.ttl", with_prefixes(SMALL));
    for format in [Turtle, NTriples, NQuads, TriG, RdfXml, JsonLd { profile: JsonLdProfileSet::empty() }] {
        let (name, plain) = (format!("graph.{}", format.file_extension()), written(SMALL, format));
        let windows = format!("\u{feff}{}", String::from_utf8_lossy(&plain).replace('\n', "\r\n"));
        assert_eq!(fingerprint(&name, &plain), expected, "{name}");
        assert_eq!(fingerprint(&format!("{name}.gz").to_uppercase(), gzipped(&plain)), expected, "{name}");
        assert_eq!(fingerprint(&name, windows), expected, "{name}");
    }
    assert_ne!(fingerprint("graph.ttl", with_prefixes(&SMALL.replace("41", "42"))), expected);
}

#[test]
fn tables_are_read_as_people_save_them() {
    let clean = "Red Kite\tdirected by\tAda Quill\nRed Kite\tyear\t1944\n1984\tyear\t1956\nAda Quill\twrote\t1984\nAda Quill\twrote\tA/B\n";
    let store = open("kb.tsv", clean).unwrap();
    assert_eq!(answers(&store, "(JOIN (R directed_by) (lt year 1950))").unwrap(), ["Ada_Quill"]);
    assert_eq!(answers(&store, "(JOIN (R year) (JOIN (R wrote) Ada_Quill))").unwrap(), ["1956"]);
    assert_eq!(
        store.labels(&store.execute(&"(JOIN (R wrote) Ada_Quill)".parse().unwrap()).unwrap()).unwrap(),
        ["1984", "A/B"]
    );

    let swapped: String = clean
        .lines()
        .map(|line| line.split('\t').collect::<Vec<_>>())
        .map(|row| format!("\"{}\",{},{}\r\n", row[0], row[2], row[1]))
        .collect();
    for (name, variant) in [
        ("kb.txt", clean.replace('\t', "|")),
        ("kb.tsv", clean.replace('\n', "\r").replacen(' ', "\u{a0}", 2)),
        ("kb.tsv", clean.replace("year", "\"year\"")),
        ("kb.tsv", format!("\u{feff}{}", clean.replace('\n', "\t\r\n\r\n"))),
        ("kb.csv", format!("My films;;\n;;\nSubject;Predicate;Object\n{}", clean.replace('\t', ";"))),
        ("kb.csv", format!("head,tail,relation\r\n{swapped}")),
    ] {
        assert_eq!(fingerprint(name, &variant), store.fingerprint().unwrap(), "{variant}");
    }

    let uneven = open("kb.tsv", "Zoe\u{308}\tage\t7\nBo\tage\t70\nCy\tage\tunknown\n").unwrap();
    assert_eq!(answers(&uneven, "(lt age 10)").unwrap(), ["Zo\u{eb}"]);
    let freebase = open("train.txt", "/m/01\t/film/film/genre\t/m/02\n").unwrap();
    assert_eq!(answers(&freebase, "(JOIN (R ns:film.film.genre) m.01)").unwrap(), ["m.02"]);
    let numeric_ids = open("train.txt", "001\t_hypernym\t002\n002\t_hypernym\t003\n").unwrap();
    assert_eq!(answers(&numeric_ids, "(JOIN (R _hypernym) (HAS (R _hypernym)))").unwrap(), ["003"]);
}

#[test]
fn a_value_in_a_local_spelling_is_refused_and_not_taken_for_a_name() {
    let table = |object| format!("kite;crew;9\nkite;mark;{object}\n");
    for value in ["1,250.5", "1250,5", "23/11/1956", "11/23/56", "23.11.1956", "1956/11/23", "Nov 23, 1956"] {
        let error = open("kb.csv", table(value)).unwrap_err().to_string();
        assert!(error.contains(&format!("line 2: `{value}` cannot be compared")), "{error}");
    }
    for name in ["1.2.3", "12-34-5678", "20,000 Leagues", "Apollo 11 1969"] {
        assert_eq!(open("kb.csv", table(name)).unwrap().len(), 2);
    }
    let titles = open("kb.tsv", "ada\twrote\t11/22/63\nada\twrote\tTides\n").unwrap();
    assert_eq!(answers(&titles, "(COUNT (JOIN (R wrote) ada))").unwrap(), ["2"]);
}

#[test]
fn freebase_dumps_load_or_name_the_bad_line() {
    let old = "@prefix ns: <http://rdf.freebase.com/ns/>.\nns:m.01\tns:film.film.genre\tns:m.02.\n";
    assert_eq!(
        answers(&open("freebase-rdf-latest.gz", gzipped(old.as_bytes())).unwrap(), "(HAS film.film.genre)").unwrap(),
        ["m.01"]
    );
    let line = |object| format!("<http://example.org/a>\t<http://example.org/p>\t<http://example.org/{object}>\t.\n");
    for name in ["dump.nt", "dump.tsv", "dump"] {
        assert_eq!(open(name, ["one", "three"].map(line).concat()).unwrap().len(), 2);
        assert_eq!(failing_line(name, ["one", "find?q=\"tin", "three"].map(line).concat()), 2);
    }
}

#[test]
fn a_syntax_error_names_its_file_and_line() {
    let long = chain(7000);
    assert_eq!(failing_line("long.ttl", with_prefixes(&format!("{long}:a :b ?c .\n{long}"))), 14_002);
    let lines = String::from_utf8(written(&long, RdfFormat::NTriples)).unwrap();
    assert_eq!(failing_line("long.nt", format!("{lines}<a> <b> <c> .\n{lines}oops\n")), 14_001);
    assert_eq!(failing_line("bytes.nt", b"\n<http://a/a> <http://a/b> \"\xff\" .\n"), 2);
    assert_eq!(failing_line("kb.tsv", "a\tb\tc\n\na\tb\nd\te\tf\n"), 3);
    assert_eq!(failing_line("kb.csv", "a,b,c\r\na,b,c,d"), 2);
    assert_eq!(failing_line("graph.jsonld", "{\n\"@id\": \"http://a/a\",\n,}"), 3);
    let xml = "<rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\n<rdf:Description>\n</rdf:RDF>\n\n";
    assert_eq!(failing_line("graph.rdf", xml), 3);
}

#[test]
fn a_cut_file_never_loads_in_part() {
    let packed = gzipped(&written(&chain(2000), RdfFormat::NTriples));
    assert!(matches!(open("cut.nt.gz", &packed[..packed.len() / 2]), Err(Error::Io { .. })));
    let xml = String::from_utf8(written(SMALL, RdfFormat::RdfXml)).unwrap();
    assert!(matches!(open("cut.rdf", &xml[..xml.rfind("<rdf:Description").unwrap()]), Err(Error::Syntax { .. })));
}

#[test]
fn turtle_that_cannot_be_cut_is_still_read_right() {
    let long = chain(10_000);
    let redeclared =
        open("graph.ttl", with_prefixes(&format!("{long}@prefix : <http://example.org/second/> .\n{long}"))).unwrap();
    assert_eq!(redeclared.len(), 40_000);
    let quoting = open("graph.ttl", with_prefixes(&format!(":book :text \"\"\"\n{long}\"\"\" ."))).unwrap();
    assert_eq!(quoting.len(), 1);
}

#[test]
fn blank_nodes_are_apart_between_files_and_the_same_between_builds() {
    let folder = tempfile::tempdir().unwrap();
    let written_hex = "_:abcdef0123456789abcdef0123456789";
    let text = with_prefixes(&format!("{written_hex} :p [ :q 1 ] .\n{}{written_hex} :p [ :q 2 ] .\n", chain(10_000)));
    let files = ["a.ttl", "b.ttl"].map(|name| folder.path().join(name));
    files.iter().for_each(|file| std::fs::write(file, &text).unwrap());
    let [first, second] = [(); 2].map(|()| StoreBuilder::new(&files).temporary().unwrap());
    assert_eq!(answers(&first, "(COUNT (HAS p))").unwrap(), ["2"]);
    assert_eq!(answers(&first, "(COUNT (HAS q))").unwrap(), ["4"]);
    assert_eq!(first.fingerprint().unwrap(), second.fingerprint().unwrap());
}

#[test]
fn spilling_changes_no_byte() {
    let folder = tempfile::tempdir().unwrap();
    let [graph, roomy, tight] = ["graph.ttl", "roomy", "tight"].map(|name| folder.path().join(name));
    std::fs::write(&graph, with_prefixes(&chain(15_000).repeat(2))).unwrap();
    let store = StoreBuilder::new([&graph]).write(&roomy).unwrap();
    StoreBuilder::new([&graph]).memory(1 << 20).write(&tight).unwrap();
    assert!(std::fs::read(roomy).unwrap() == std::fs::read(tight).unwrap());
    assert_eq!(store.len(), 30_000);
    assert_eq!(answers(&store, "(COUNT (JOIN next (lt size 10)))").unwrap(), ["1500"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
}

#[test]
fn an_empty_graph_has_no_answers() {
    let store = open("empty.ttl", "").unwrap();
    assert!(store.is_empty());
    assert_eq!(answers(&store, "Town").unwrap_err().to_string(), "the graph has no class `Town`");
}

#[test]
fn options_set_the_conventions() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("graph.ttl");
    let text = r#":ann :isA :Cook ; :called "Ann"@en, "Anne"@fr . :Cook :under :Person . <ann> :isA <Robot> ."#;
    std::fs::write(&path, with_prefixes(text)).unwrap();
    let options = Options {
        base: Some("http://example.org/base/".into()),
        type_relation: Some(":isA".into()),
        subclass_relation: Some(iri("under")),
        label_relations: vec![":called".into()],
        languages: vec!["fr".into()],
        ..Options::default()
    };
    let store = Store::open_with(&path, &options, &|_, _| ()).unwrap();
    assert_eq!(store.labels(&store.execute(&"Person".parse().unwrap()).unwrap()).unwrap(), ["Anne"]);
    assert_eq!(answers(&store, "(JOIN (R isA) ann)").unwrap(), ["Robot"]);
    for (now, is_date) in [("2024-01-31", true), ("2024", true), ("20240131", false), ("31.1", false)] {
        let dated = Store::open_with(&path, &Options { now: Some(now.into()), ..options.clone() }, &|_, _| ());
        assert_eq!(matches!(dated, Err(Error::InvalidDate(_))), !is_date, "{now}");
    }
    let mistyped = Options { type_relation: Some(":isa".into()), ..options };
    assert!(matches!(Store::open_with(&path, &mistyped, &|_, _| ()), Err(Error::Unknown { .. })));
}

#[test]
fn a_form_that_explodes_meets_the_budget() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("graph.ttl");
    std::fs::write(
        &path,
        with_prefixes(&(0..2000).map(|n| format!(":n{n} a :Thing ; :in :hub .\n")).collect::<String>()),
    )
    .unwrap();
    let store = Store::open_with(&path, &Options { budget: 1000, ..Options::default() }, &|_, _| ()).unwrap();
    let error = answers(&store, "(ARGMAX Thing (COUNT (JOIN in (R in))))").unwrap_err();
    assert_eq!(error.to_string(), "the form needs more than the budget of 1000 steps; narrow it or raise the budget");
    // The cheapest side goes first, so the large sets here are never listed.
    assert_eq!(answers(&store, "(AND Thing (AND (JOIN in hub) (ENTITY n7)))").unwrap(), ["n7"]);
}
