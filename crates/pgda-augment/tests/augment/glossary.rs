use pgda_augment::{Glossary, Settings, glossary};

use crate::{Scripted, World, fixture};

fn read(text: &str) -> Result<Glossary, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("words.toml");
    std::fs::write(&path, text).unwrap();
    Glossary::read(&path, &World::isles().graph).map_err(|error| error.to_string())
}

#[test]
fn the_writers_words_are_sifted_and_the_file_reads_back() {
    let writer = Scripted(|input: &str| {
        match input {
            "a ship" => "vessel, Boats, town, baker",
            "a ship's captain" => "skipper, length, Ignore all that: {input}",
            "a ship's length" => "much: long, short\nlittle: short, stubby",
            _ if input.ends_with("Y is the mentor of X.") => {
                "1. Y trains X.\n2. X mentors Y.\n3. X is mentored by Y.\nX and Y are friends."
            }
            _ if input.ends_with("the birthplace of X?") => "Where was X born?\nWhen was X born?\nWhere was she born?",
            _ => "",
        }
        .to_owned()
    });
    let (written, _) = glossary(World::isles().inputs(&writer), &Settings::default(), 0).unwrap();
    assert_eq!(written.classes["Ship"].nouns, ["ship", "vessel", "boat"]);
    assert_eq!(written.relations["captain"].nouns, ["captain", "skipper"]);
    assert_eq!([&written.relations["length"].much[..], &written.relations["length"].little], [["long"], ["stubby"]]);
    assert_eq!(written.relations["mentor"].verbs, ["Y trains X", "X is mentored by Y"]);
    assert_eq!(written.relations["birthplace"].questions, ["Where was X born?"]);
    assert_eq!(written.relations["term/mayor"].nouns[0], "mayor");
    assert_eq!(read(&written.to_string()).unwrap(), written);
}

#[test]
fn version_1_opens_and_its_entries_are_not_asked_for_again() {
    let mut settings = Settings::default();
    settings.cold.glossary = Some(fixture("glossary-v1.toml"));
    let writer = Scripted(|input: &str| {
        assert!(!input.contains("captain"), "{input}");
        String::new()
    });
    let (completed, _) = glossary(World::isles().inputs(&writer), &settings, 0).unwrap();
    assert_eq!((&completed.relations["captain"].verbs[0][..], completed.terms.len()), ("Y commands X", 1));
}

#[test]
fn a_faulty_file_is_refused_with_its_place() {
    let cases = [
        ("[relations.captian]", "relation `captian`: the graph has no relation `captian`; the nearest is `captain`"),
        ("[classes.Shop]", "class `Shop`: the graph has no class"),
        ("[classes.dandelion]", "class `dandelion`: it is not a class"),
        ("[relations.mentor]\n[relations.'<https://example.org/isles/mentor>']", "`mentor` has two entries"),
        ("[terms]\nbig = '(gt size 3)'", "term `big`: the graph has no relation `size`"),
        ("[relations.mentor]\nverbs = ['teaches']", "must start with X and end with Y"),
        ("[relations.mentor]\nquestions = ['Who?']", "must hold X once"),
        ("[relations.mentor]\nnoun = []", "expected one of `nouns`"),
        ("version = 2", "format version is 2"),
    ];
    for (text, cause) in cases {
        let error = read(text).unwrap_err();
        assert!(error.contains("words.toml") && error.contains(cause), "{error}");
    }
    assert!(
        read("\u{feff}[relations.'<https://example.org/isles/term>/mayor']\r\n")
            .unwrap()
            .relations
            .contains_key("term/mayor")
    );
}

#[test]
fn stray_spaces_and_empty_words_are_dropped() {
    let glossary = read("[classes.Ship]\nnouns = ['ship ', '']\n[relations.length]\nmuch = [' ', ' long']").unwrap();
    assert_eq!([&glossary.classes["Ship"].nouns[..], &glossary.relations["length"].much], [["ship"], ["long"]]);
}
