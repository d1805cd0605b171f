use pgda_data::{Prediction, Record, Score, read_predictions, read_records, score, score_answers};

use crate::{benchmark, strings};

fn gold(id: &str, answers: &[&str]) -> Record {
    Record { answers: Some(strings(answers)), ..Record::new(id, "?") }
}

fn scored(answers: &[&str], predicted: &[&str]) -> Score {
    score_answers(&gold("1", answers), &strings(predicted))
}

#[test]
fn empty_sets_follow_the_official_script() {
    let figures = |s: Score| (s.precision, s.recall, s.f1, s.hit_at_1, s.any_hit);
    assert_eq!(figures(scored(&[], &[])), (1.0, 1.0, 1.0, true, true));
    assert_eq!(figures(scored(&[], &["a"])), (0.0, 1.0, 0.0, false, false));
    assert_eq!(figures(scored(&["a"], &[])), (1.0, 0.0, 0.0, false, false));
}

#[test]
fn only_the_first_answer_is_a_hit_at_one() {
    let score = scored(&["a", "b", "c"], &["x", "a", "a"]);
    assert_eq!((score.precision, score.f1), (0.5, 0.4));
    assert!(score.any_hit && !score.hit_at_1);
}

#[test]
fn the_best_parse_counts_and_a_hit_may_come_from_another() {
    let record = Record { alternative_answers: vec![strings(&["b", "c"])], ..gold("1", &["a", "x", "y"]) };
    let score = score_answers(&record, &strings(&["a", "b", "c"]));
    assert_eq!((score.f1, score.recall, score.hit_at_1), (0.8, 1.0, true));
}

#[test]
fn spellings_of_one_answer_match() {
    for (a, b) in [
        ("+08", "8"),
        ("8.0", "8"),
        ("1.5E3", "1500"),
        (".50", "0.5"),
        ("-0.0", "0"),
        ("2005-08:00", "2005"),
        ("2005-03-08:00", "2005-03"),
        ("-0044-03-15Z", "-0044-03-15"),
        ("1931-07-04T10:00:00.5+01:00", "1931-07-04T10:00:00.5"),
        ("http://example.org/people#ada", "ada"),
        ("<http://example.org/ada>", "http://example.org/ada"),
        ("urn:people:ada", "ada"),
        ("http://example.org/item/007", "007"),
    ] {
        assert!(scored(&[a], &[b]).is_exact() && scored(&[b], &[a]).is_exact(), "{a} and {b}");
    }
}

#[test]
fn different_answers_stay_different() {
    for (a, b) in [
        ("08", "8"),
        ("-8", "8"),
        ("80", "8"),
        ("9007199254740993", "9007199254740992"),
        ("2005-08", "2005"),
        ("09:00-17:00", "09:00"),
        ("Jay-Z", "Jay-"),
        ("Ada", "ada"),
        ("潮潮潮-08:00", "潮潮潮"),
        ("http://example.org/a/ada", "http://example.org/b/ada"),
    ] {
        assert_eq!(scored(&[a], &[b]).f1, 0.0, "{a} and {b}");
    }
    let two_for_one = scored(&["ada"], &["http://a.example/ada", "http://b.example/ada"]);
    assert_eq!((two_for_one.precision, two_for_one.recall), (0.5, 1.0));
}

#[test]
fn a_missing_prediction_is_wrong_even_where_gold_is_empty() {
    let records = [gold("1", &["a"]), gold("2", &[]), Record::new("3", "?")];
    let predictions = [Prediction::new("1", strings(&["a"])), Prediction::new("other", vec![])];
    let summary = score(&records, &predictions).unwrap();
    assert_eq!((summary.questions, summary.missing, summary.unscored), (2, 1, 1));
    assert_eq!((summary.f1, summary.hits_at_1, summary.accuracy), (0.5, 0.5, 0.5));
}

#[test]
fn repeated_ids_and_gold_without_answers_are_errors() {
    let twice = [Prediction::new("1", vec![]), Prediction::new("1", vec![])];
    assert!(score(&[gold("1", &[])], &twice).unwrap_err().to_string().contains("same id"));
    assert!(score(&[gold("1", &[]), gold("1", &[])], &[]).is_err());
    assert!(score(&[Record::new("1", "?")], &[]).is_err());
}

#[test]
#[ignore = "needs the benchmark packs in PGDA_DATA"]
fn rng_kbqa_gets_its_published_webqsp_scores() {
    let gold = read_records(benchmark("webqsp/test-answers.jsonl")).unwrap();
    let predictions = read_predictions(benchmark("webqsp/rng-predictions.jsonl")).unwrap();
    let s = score(&gold, &predictions).unwrap();
    let figures = [s.f1, s.accuracy, s.hits_at_1, s.any_hit].map(|x| format!("{x:.4}"));
    assert_eq!(figures, ["0.7575", "0.7126", "0.7645", "0.8170"]);
    assert_eq!((s.questions, s.missing), (1639, 30));
}

#[test]
fn an_alias_of_cwq_counts_as_its_answer_and_only_once() {
    let line = r#"{"question": "q", "answers": [{"answer": "Kettlewick", "answer_id": "m.1", "aliases": ["Old Kettle"]}, {"answer": "Gullhaven", "answer_id": "m.2", "aliases": []}]}"#;
    let gold = &pgda_data::parse_records(line, "cwq").unwrap()[0];
    let f1 = |answers: &[&str]| {
        pgda_data::score_answers(gold, &answers.iter().map(|answer| answer.to_string()).collect::<Vec<_>>()).f1
    };
    assert_eq!([f1(&["old kettle", "m.2"]), f1(&["Old Kettle", "m.1"]), f1(&["Kettle"])], [1.0, 2.0 / 3.0, 0.0]);
}
