//! Laws that hold for random forms, graphs and text. `PROPTEST_CASES` makes the runs longer.

use pgda_sexpr::path::{Lexeme, Next, Reader, Slot, lexemes};
use pgda_sexpr::{Candidate, Expr, Lexicon, Literal, Name, Role, SparqlConverter, Spelling};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::generate::{self, BASE, HIERARCHY, awkward_text, vocabulary};
use crate::naive::{Naive, printed};
use crate::to_sparql::run;

/// With property paths and general tests, or with all that a schema can tell.
fn converter(informed: bool) -> SparqlConverter {
    let converter = SparqlConverter::new(vocabulary()).with_base(BASE);
    let hierarchy = HIERARCHY.map(|(sub, class)| (format!("{BASE}{sub}"), format!("{BASE}{class}")));
    if informed {
        converter.with_hierarchy(hierarchy).with_numeric_relations([format!("{BASE}size")])
    } else {
        converter
    }
}

/// The form with these texts as its names and strings, in turn.
fn renamed(form: &Expr, texts: &[String]) -> Expr {
    let mut texts = texts.iter().cycle();
    let form = form.map_names(|_, _| Name::bare(texts.next().unwrap()));
    form.map_literals(|literal| match literal.matched_magnitude() {
        Some(_) => literal.clone(),
        None => Literal::string(texts.next().unwrap()),
    })
}

fn texts() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(awkward_text(), 1..6)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn sparql_gives_the_answers_of_the_form(form in generate::form(), triples in generate::graph(), informed: bool) {
        let query = converter(informed).to_sparql(&form).unwrap().to_string();
        let expected = printed(Naive { triples: &triples, vocabulary: vocabulary() }.answers(&form));
        prop_assert_eq!(run(&query, &triples), expected, "{}\n{}", form, query);
    }

    #[test]
    fn the_canonical_form_is_stable_and_means_the_same(form in generate::form(), triples in generate::graph()) {
        let canonical = form.canonical();
        prop_assert_eq!(&canonical.canonical(), &canonical);
        let naive = Naive { triples: &triples, vocabulary: vocabulary() };
        prop_assert_eq!(printed(naive.answers(&canonical)), printed(naive.answers(&form)), "{}", form);
    }

    #[test]
    fn a_form_comes_back_from_sparql_with_its_meaning(form in generate::form(), triples in generate::graph(), informed: bool) {
        let converter = converter(informed);
        let query = converter.to_sparql(&form).unwrap().to_string();
        let back = converter.to_form(&query).map_err(|error| TestCaseError::fail(format!("{form}\n{query}\n{error}")))?;
        let naive = Naive { triples: &triples, vocabulary: vocabulary() };
        prop_assert_eq!(printed(naive.answers(&back.form)), printed(naive.answers(&form)), "{}\n{}", form, back.form);
        prop_assert_eq!(back.notes, [], "{}", form);
    }

    #[test]
    fn text_and_spellings_read_back_with_any_names(form in generate::form(), texts in texts()) {
        let form = renamed(&form, &texts);
        prop_assert_eq!(&form.to_string().parse(), &Ok(form.clone()), "{}", form);
        for spelling in [Spelling::Path, Spelling::Bracket] {
            let text = spelling.print(&form);
            prop_assert!(!text.contains('\n'));
            prop_assert_eq!(spelling.parse(&text).map(|back| back.canonical()), Ok(form.canonical()), "{}", text);
        }
    }

    #[test]
    fn the_reader_takes_lexemes_and_pieces_alike(form in generate::form(), texts in texts(), size in 1..7_usize) {
        let form = renamed(&form, &texts).canonical();
        let (mut by_lexeme, mut by_piece) = (Reader::new(), Reader::new());
        lexemes(&form).into_iter().try_for_each(|lexeme| by_lexeme.push(lexeme)).unwrap();
        Spelling::Path.target(&form).as_bytes().chunks(size).try_for_each(|piece| by_piece.feed(piece)).unwrap();
        prop_assert_eq!(by_lexeme.finish(), Ok(form.clone()));
        prop_assert_eq!(by_piece.finish(), Ok(form));
    }

    #[test]
    fn the_reader_takes_whatever_it_expects(choices in prop::collection::vec(any::<prop::sample::Index>(), 0..40)) {
        let (mut reader, mut text) = (Reader::new(), String::new());
        for choice in choices {
            let lexeme = match *choice.get(&reader.expected()) {
                Next::End => break,
                Next::Mark(mark) => mark.into(),
                Next::Slot(Slot::Number | Slot::Place) => Literal::from(2).into(),
                Next::Slot(Slot::String) => Literal::string("a b").into(),
                Next::Slot(_) => Lexeme::name("2 names"),
            };
            text += &lexeme.text();
            prop_assert_eq!(reader.push(lexeme), Ok(()), "{}", text);
        }
        prop_assert_eq!(Spelling::Path.parse(&text), reader.finish());
    }

    #[test]
    fn a_lexicon_loses_nothing_whatever_the_labels(form in generate::form(), labels in texts(), bracket: bool) {
        let spelling = if bracket { Spelling::Bracket } else { Spelling::Path };
        let (mut entries, mut labels) = (Vec::new(), labels.iter().cycle());
        form.visit_names(|role, name| entries.push((role, name.as_str(), labels.next())));
        let lexicon = Lexicon::new(spelling, entries);
        let first = form.names(Role::Entity).first().map(|name| Candidate::new(name.as_str(), "Dr. Seuss", None));
        let text = spelling.print(&lexicon.spell(&form, first.as_slice()).unwrap());
        let back = lexicon.ground(&spelling.parse(&text).unwrap(), first.as_slice()).unwrap();
        prop_assert_eq!(back.canonical(), form.canonical(), "{}", text);
    }

    #[test]
    fn damaged_text_never_panics(form in generate::form(), noise in awkward_text(), wild: String, at: prop::sample::Index, cut in 0..9_usize) {
        let converter = converter(false);
        let query = converter.to_sparql(&form).unwrap().to_string();
        for text in [form.to_string(), Spelling::Path.print(&form), Spelling::Bracket.print(&form), query, wild] {
            let mut chars: Vec<_> = text.chars().collect();
            let at = at.index(chars.len() + 1);
            chars.splice(at..chars.len().min(at + cut), noise.chars());
            let text = String::from_iter(chars);
            for error in [text.parse::<Expr>(), Spelling::Path.parse(&text), Spelling::Bracket.parse(&text)] {
                prop_assert!(error.err().is_none_or(|error| text.is_char_boundary(error.offset)));
            }
            prop_assert!(converter.to_form(&text).err().is_none_or(|error| !error.to_string().contains('\n')));
        }
    }
}
