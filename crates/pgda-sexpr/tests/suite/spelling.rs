//! The spellings, the lexicon and the prompts.

use pgda_sexpr::path::{Direction, Mark, Next, Reader, Slot, Usage};
use pgda_sexpr::{Candidate, Lexicon, Prompt, Role, Spelling};

use crate::form;

#[test]
fn each_form_has_one_path_spelling() {
    for (text, path) in [
        ("(AND City (JOIN |located in| virginia))", "virginia < located in : City"),
        ("(JOIN (R population) (ARGMAX State area))", ": State | max area > population"),
        ("(COUNT (AND (gt size 5^^xsd:int) (AND (JOIN in ohio) City)))", "ohio < in : City | above 5 size | count"),
        ("(AND (JOIN near utah) (AND State (JOIN near ohio)))", "ohio < near & utah < near : State"),
        ("(AND (JOIN r (JOIN s a)) (JOIN (R r) (JOIN s b)))", "a < s < r & ( b < s > r )"),
        (
            "(JOIN (R who) (TC (CONS (JOIN (R jobs) a) title \"boss\") from NOW))",
            "a > jobs & \"boss\" < title | now from > who",
        ),
        ("(EXCEPT State (HAS (R crosses)))", ": State | not ( | has << crosses )"),
        ("(OR (JOIN (R won) a) (JOIN (R lost) a))", "a > lost | or a > won"),
        ("(ARGMIN Part (JOIN price amount) (NTH 2))", ": Part | min price >> amount | nth 2"),
        ("(ARGMAX State (COUNT (R in) City))", ": State | most ( : City ) << in"),
        ("(ge area (JOIN (R area) texas))", "| at least ( texas > area ) area"),
        ("(ASK (AND (ENTITY lima) (JOIN (R capital) peru)))", "peru > capital & ( lima ) | any"),
        ("(SUM (TC Sale date 2009) value)", ": Sale | during 2009 date | sum value"),
    ] {
        assert_eq!(Spelling::Path.print(&form(text)), path);
        assert_eq!(Spelling::Path.parse(path), Ok(form(text).canonical()));
    }
}

#[test]
fn only_ambiguous_names_are_escaped() {
    let print = |name: &str| Spelling::Path.print(&pgda_sexpr::Expr::entity(name));
    for name in
        ["Dr. Seuss", "new york (City)", "o'brien", "2010 World Series", "Texas A&M", "Star Trek: Voyager", "東京"]
    {
        assert_eq!(print(name), name);
    }
    assert_eq!(["1984", "a > b", "\"Heroes\"", "a\nb"].map(print), ["`1984`", "`a > b`", "`\"Heroes\"`", "`a\\nb`"]);
}

#[test]
fn the_reader_says_where_a_relation_starts() {
    let relation = |direction, usage| Next::Slot(Slot::Relation { direction, usage });
    for (text, origin, next) in [
        ("a > r & b <", "(ENTITY b)", relation(Direction::In, Usage::Hop)),
        (": Part | min price >>", "(JOIN (R price) (CLASS Part))", relation(Direction::Out, Usage::Order)),
        (": State | above ( a > r )", "State", relation(Direction::Out, Usage::Comparison)),
        (": State | sum area", "(SUM State area)", Next::End),
        ("a & ( : City", "City", Next::Mark(Mark::Close)),
    ] {
        let mut reader = Reader::new();
        reader.feed(text).and_then(|()| reader.flush()).unwrap();
        assert_eq!(reader.origin(), Some(form(origin)), "{text}");
        assert!(reader.expected().contains(&next), "{text}");
    }
}

#[test]
fn path_errors_give_the_place_and_what_was_expected() {
    for (text, message) in [
        ("peru >", "at byte 6: expected a relation, found the end"),
        ("a & b : City", "at byte 6: expected one of `>`, `<`, found `: City`"),
        (": A | above big size", "at byte 12: expected one of a number or date, `(`, found `big size`"),
        (": A | max r | top 0", "at byte 18: expected a place from 1 up, found `0`"),
    ] {
        assert_eq!(Spelling::Path.parse(text).unwrap_err().to_string(), message);
    }
}

#[test]
fn the_bracket_spelling_is_that_of_chatkbqa() {
    let entries = [(Role::Relation, "sport.player.team_s", Some("Teams")), (Role::Entity, "m.0_b", None)];
    let lexicon = Lexicon::new(Spelling::Bracket, entries);
    let candidates = [Candidate::new("m.0a", "Division I (Dunwick)", None)];
    let original =
        form("(AND (gt sport.player.team_s 1931^^xsd:dateTime) (JOIN (R sport.player.team_s) (OR m.0a m.0_b)))");
    let text = Spelling::Bracket.print(&lexicon.spell(&original, &candidates).unwrap());
    let expected = "( AND ( GREATER THAN [ sport , player , team s ] 1931 ) \
                    ( JOIN ( R [ sport , player , team s ] ) ( OR [ Division I (Dunwick) ] [ m.0_b ] ) ) )";
    assert_eq!(text, expected);
    let back = lexicon.ground(&Spelling::Bracket.parse(&text).unwrap(), &candidates).unwrap();
    assert_eq!(back.canonical(), original.canonical());
}

#[test]
fn names_are_as_short_as_they_can_be() {
    let named = [
        ("http://example.org/located_in", None, "located in"),
        ("http://example.org/hasVATNumber", None, "has VATNumber"),
        ("http://example.org/hasManager", None, "has manager"),
        ("http://example.org/people.person.spouse_s", None, "spouse s"),
        ("http://example.org/film.actor.film", None, "actor film"),
        ("http://example.org/film.director.film", None, "director film"),
        ("http://example.org/P36", Some("capital"), "capital"),
        ("http://example.org/P1", Some("area"), "area (P1)"),
        ("http://example.org/P2", Some("area"), "area (P2)"),
        ("http://xmlns.com/foaf/0.1/name", None, "name (foaf)"),
        ("http://example.org/shop#name", None, "name (shop)"),
    ];
    let entries = named.map(|(iri, label, _)| (Role::Relation, iri, label));
    let mut lexicon = Lexicon::new(Spelling::Path, entries);
    assert_eq!(Lexicon::new(Spelling::Path, entries.into_iter().rev()), lexicon);

    lexicon.extend([(Role::Relation, "http://example.org/Q9", Some("capital"))]);
    assert_eq!(lexicon.iri(Role::Relation, "capital (Q9)"), Some("http://example.org/Q9"));
    for (iri, _, name) in named {
        assert_eq!(lexicon.name(Role::Relation, iri), Some(name));
    }
    let unknown = lexicon.ground(&form("(JOIN capital atlantis)"), &[]).unwrap_err();
    assert_eq!(unknown.to_string(), "unknown entity `atlantis`");
}

#[test]
fn a_stored_lexicon_carries_its_version() {
    let lexicon = Lexicon::new(Spelling::Path, [(Role::Class, "http://example.org/City", None::<&str>)]);
    let mut stored = serde_json::json!(lexicon);
    assert_eq!(serde_json::from_value::<Lexicon>(stored.clone()).unwrap(), lexicon);
    stored["version"] = 2.into();
    assert!(serde_json::from_value::<Lexicon>(stored).unwrap_err().to_string().contains("version 2"));
}

#[test]
fn the_guided_prompt_lists_what_the_question_does_not_say() {
    let mut candidates = [
        ("a", "york", Some("City")),
        ("b", "york", Some("City")),
        ("c", "york", Some("County")),
        ("d", "dunwick", None),
        ("e", "wick", None),
        ("f", "1984", Some("Book")),
    ]
    .map(|(iri, label, kind)| Candidate::new(iri, label, kind.map(String::from)));
    Candidate::assign_names(&mut candidates);
    assert_eq!(
        candidates.each_ref().map(|c| c.name.as_str()),
        ["york (City)", "york (City)", "york (County)", "dunwick", "wick", "1984"]
    );
    assert_eq!(
        Prompt::Guided.render(" is york\r\nnear dunwick?\n", &candidates),
        "is york near dunwick?\n york (City); york (County); wick; `1984` (Book) =>"
    );
}

#[test]
fn the_paper_prompt_is_that_of_chatkbqa() {
    assert_eq!(
        Prompt::Paper.render("who governs\ndunwick", &[Candidate::new("a", "b", None)]),
        "Generate a Logical Form query that retrieves the information corresponding to the given question. \n\n\
         Question: { who governs dunwick }"
    );
}
