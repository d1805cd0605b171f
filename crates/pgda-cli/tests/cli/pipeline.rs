//! From a graph to answers, with real models.

use std::fs;
use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::{Desk, Output, SMALL_MODEL};

/// Keeps the fixture's training questions of two plain kinds, which a short run can learn.
pub(crate) fn keep_few_questions(desk: &Desk, most: usize) {
    let is_kept = |line: &&str| {
        ["\"(JOIN (R population) ", "\"(JOIN (R captain) "].iter().any(|form| line.contains(form))
            && line.matches("JOIN").count() == 1
    };
    desk.write(
        "train.jsonl",
        &desk.read("train.jsonl").lines().filter(is_kept).take(most).collect::<Vec<_>>().join("\n"),
    );
}

pub(crate) fn stage(desk: &Desk, answerer: &str, name: &str) -> std::path::PathBuf {
    let mut found = fs::read_dir(desk.path(answerer))
        .unwrap()
        .map(|entry| entry.unwrap())
        .filter(|entry| entry.file_name().to_str().unwrap().starts_with(name));
    let first = found.next().unwrap().path();
    assert!(found.next().is_none());
    first
}

#[test]
fn a_build_goes_on_after_a_kill_and_its_answerer_answers() {
    let desk = Desk::new();
    keep_few_questions(&desk, usize::MAX);
    let build = format!(
        "build --graph world.ttl --train train.jsonl --out answerer --writer {SMALL_MODEL} --augment spqg,spqr,arpe --batch 2 --epochs 6"
    );

    let mut killed = desk.command(&build, &[]).spawn().unwrap();
    assert!(BufReader::new(killed.stderr.take().unwrap()).lines().any(|line| line.unwrap().starts_with("arpe ")));
    killed.kill().unwrap();
    killed.wait().unwrap();
    desk.run("ask answerer anything", &[]).fails_with(&["did not finish"]);

    let log = desk.run(&build, &[]).success().stderr;
    assert_eq!(log.matches(" kept ").count(), 4, "{log}");
    assert!(
        fs::read_to_string(stage(&desk, "answerer", "spqg").join("records.jsonl"))
            .unwrap()
            .contains(r#""source":"spqg""#)
    );

    // The folder alone is enough, wherever it is.
    fs::rename(desk.path("answerer"), desk.path("moved")).unwrap();
    fs::remove_file(desk.path("world.ttl")).unwrap();
    let questions = format!("How many people live in Old Kettle?\r\n\n{}\n", "why ".repeat(300))
        + "Wie viele Einwohner hat Kettlewick?";
    let replies = Output::of(&mut desk.command("ask moved --json", &[]), &questions).json_lines();
    assert_eq!(replies[0]["answers"], json!([{ "id": "12400", "label": "12400" }]));
    assert_eq!(replies[0]["sexpr"], "(JOIN (R population) kettlewick)");
    assert_eq!(replies[0]["reading"], "Kettlewick > population");
    assert_eq!(replies[0]["support"][0]["subject"], json!({ "id": "kettlewick", "label": "Kettlewick" }));
    assert!(replies[0]["sparql"].as_str().unwrap().contains("SELECT DISTINCT"));
    assert_eq!(
        replies.iter().map(|reply| &reply["status"]).collect::<Vec<_>>(),
        ["answered", "empty_question", "too_long", "unknown_language"]
    );
    assert!(
        desk.run("ask moved", &["Who is the captain of the Dandelion?"])
            .success()
            .stdout
            .contains("Ines Tarrow (ines_tarrow)")
    );

    let lost = r#"{"id": "lost", "question": "?", "answers": ["7"]}"#;
    desk.write("test.jsonl", &format!("{}\n{lost}", desk.read("test.jsonl").lines().next().unwrap()));
    for oracle in ["", "--oracle"] {
        let report = &desk
            .run(&format!("eval moved --test test.jsonl --json --out predictions.jsonl {oracle}"), &[])
            .json_lines()[0];
        assert!(
            ["f1", "hits_at_1", "accuracy", "exact_match", "in_beam", "skeleton"]
                .iter()
                .all(|name| report[name] == 0.5),
            "{report}"
        );
    }
    assert_eq!(
        desk.run("score --gold test.jsonl --predictions predictions.jsonl --json", &[]).json_lines()[0]["f1"],
        0.5
    );
}

#[test]
fn changed_input_is_never_answered_from_stale_work() {
    let desk = Desk::new();
    keep_few_questions(&desk, 2);
    let build = |more: &str| {
        desk.run(
            &format!(
                "build --graph world.ttl --train train.jsonl --out answerer --augment none --epochs 1 --layers 1 {more}"
            ),
            &[],
        )
    };
    let kept = |output: Output| output.success().stages(true).join(" ");

    assert_eq!(kept(build("")), "");
    desk.write("answerer/notes.txt", "mine");
    assert_eq!(kept(build("")), "index train");
    assert_eq!(kept(build("--seed 1")), "index");
    desk.write("world.ttl", &desk.read("world.ttl").replace("12400", "12500"));
    assert_eq!(kept(build("--seed 1")), "train");
    assert_eq!(kept(build("--recipe paper")), "index");
    assert!(stage(&desk, "answerer", "train").join("adapter_model.safetensors").exists());
    assert_eq!(desk.read("answerer/notes.txt"), "mine");

    let manifest = desk.read("answerer/answerer.json");
    build("--lr 1e30 --batch 1").fails_with(&["diverged"]);
    assert_eq!(desk.read("answerer/answerer.json"), manifest);

    desk.write("answerer/answerer.json", &manifest.replace("\"fingerprint\": \"", "\"fingerprint\": \"0"));
    desk.run("ask answerer anything", &[]).fails_with(&["has changed since the answerer was built"]);
    desk.write("answerer/answerer.json", &manifest.replace("\"version\": 1", "\"version\": 2"));
    desk.run("ask answerer anything", &[]).fails_with(&["format version is 2"]);
}

#[test]
fn one_augmenter_writes_records_whose_forms_give_their_answers() {
    let desk = Desk::new();
    keep_few_questions(&desk, usize::MAX);
    desk.run(
        &format!("augment arpe --graph world.ttl --train train.jsonl --out more.jsonl --writer {SMALL_MODEL}"),
        &[],
    )
    .success();
    desk.write("answers.jsonl", &desk.run("query --graph world.ttl --records more.jsonl", &[]).success().stdout);
    let scores = &desk.run("score --gold more.jsonl --predictions answers.jsonl --json", &[]).json_lines()[0];
    assert!(scores["questions"].as_u64().unwrap() > 0 && scores["accuracy"] == 1.0);
}

#[test]
fn a_parser_trained_with_no_graph_generates_and_then_answers_on_one() {
    let desk = Desk::new();
    keep_few_questions(&desk, usize::MAX);
    desk.write("frame.jinja", "Q: {{ prompt }}");
    desk.run("train --train train.jsonl --out parser --template frame.jinja --batch 2 --epochs 8 --holdout 0", &[])
        .success();
    let log: Vec<serde_json::Value> =
        desk.read("parser/loss.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    assert!(log.iter().zip(1..).all(|(line, step)| line["step"] == step));
    assert!(log[log.len() - 1]["loss"].as_f64().unwrap() < log[0]["loss"].as_f64().unwrap() / 10.0);
    assert!(desk.read("parser/loss.svg").contains("training loss"));

    fs::remove_file(desk.path("frame.jinja")).unwrap();
    let report = &desk.run("generate parser --test train.jsonl --beam 2 --out beams.jsonl --json", &[]).json_lines()[0];
    assert!(report["exact_match"] == 1.0 && report["in_beam"] == 1.0, "{report}");
    assert!(desk.read("beams.jsonl").contains(" > population\",\""));
    desk.run("ask parser anything", &[]).fails_with(&["trained with no graph", "--adapter"]);

    let log = desk.run("build --graph world.ttl --adapter parser --out answerer", &[]).success().stderr;
    assert!(log.contains("already trained") && !log.contains("spqg"), "{log}");
    let reply = &desk.run("ask answerer --json", &["How many people live in Wren's End?"]).json_lines()[0];
    assert_eq!(reply["answers"][0]["id"], "310", "{reply}");

    // The copy at the top is all that PEFT, or a build, needs.
    fs::create_dir(desk.path("peft")).unwrap();
    fs::copy(desk.path("parser/adapter_model.safetensors"), desk.path("peft/adapter_model.safetensors")).unwrap();
    desk.write("peft/adapter_config.json", &desk.read("parser/adapter_config.json"));
    desk.run("build --graph world.ttl --adapter peft --out answerer", &[]).success();
    desk.write(
        "peft/adapter_config.json",
        &desk.read("parser/adapter_config.json").replacen('{', "{\"use_dora\": true,", 1),
    );
    desk.run("build --graph world.ttl --adapter peft --out other", &[]).fails_with(&["use_dora"]);
    assert!(!desk.path("other").exists());
}

#[test]
#[ignore = "needs real servers: see .ci/run"]
fn a_build_over_an_endpoint_url_answers() {
    for (server, options) in [
        (
            "PGDA_VIRTUOSO",
            "--named-graph urn:pgda:world --set augment.cold.records=40 --set augment.cold.max_entries=2",
        ),
        ("PGDA_OXIGRAPH", "--augment none"),
    ] {
        let (desk, url) = (Desk::new(), std::env::var(server).unwrap());
        keep_few_questions(&desk, usize::MAX);
        let build = format!(
            "build --graph {url} {options} --train train.jsonl --out answerer --writer {SMALL_MODEL} --batch 2 --epochs 6"
        );
        desk.run(&build, &[]).success();
        let reply = &desk.run("ask answerer --json", &["How many people live in Old Ketle?"]).json_lines()[0];
        assert_eq!(reply["answers"][0]["id"], "12400", "{reply}");
        assert_eq!(reply["support"][0]["relation"]["label"], "population");
    }
}

#[test]
fn a_graph_with_no_questions_learns_from_its_own_and_takes_a_changed_graph() {
    let desk = Desk::new();
    let head = "@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n";
    let graph = |towns: &[&str], relation: &str| {
        let facts = towns
            .iter()
            .zip(1..)
            .map(|(town, n)| format!(":{town} rdfs:label '{town}' ; :postcode 'P{n}' ; :{relation} 'v{n}' .\n"));
        desk.write("towns.ttl", &(head.to_owned() + &facts.collect::<String>()));
    };
    let towns = ["Applegarth", "Gullhaven", "Larkfield", "Mossbridge", "Pennywhistle", "Kettlewick"];
    graph(&towns[..5], "motto");
    let small = format!(
        "--writer {SMALL_MODEL} --set augment.cold.max_entries=0 --set augment.cold.records=100 --set train.batch=4"
    );
    let log = desk.run(&format!("build --graph towns.ttl --out answerer {small}"), &[]).success().stderr;
    assert!(log.contains("cold ") && !log.contains("spq"), "{log}");
    let ask = |question| desk.run("ask answerer --json", &[question]).json_lines().remove(0);
    assert_eq!(ask("What is the motto of Gullhaven?")["answers"][0]["id"], "v2");
    assert_eq!(ask("What is the postcode of Kettlewick?")["status"], "unknown_entity");

    let weights = || fs::read(desk.path("answerer/adapter_model.safetensors")).unwrap();
    let before = weights();
    graph(&towns, "anthem");
    let changes = desk.run("update answerer --graph towns.ttl", &[]).success().stdout;
    assert_eq!(changes, "new   http://example.org/anthem\nlost  http://example.org/motto\n");
    assert_eq!(weights(), before);
    assert_eq!(ask("What is the postcode of Kettlewick?")["answers"][0]["id"], "P6");
    assert_eq!(ask("What is the motto of Gullhaven?")["status"], "unknown_relation");

    desk.run(&format!("update answerer --graph towns.ttl --train-on {}", small.replace("=100", "=40")), &[]).success();
    assert_ne!(weights(), before);
    assert_eq!(ask("What is the anthem of Larkfield?")["answers"][0]["id"], "v3");
    desk.run("update absent --graph towns.ttl", &[]).fails_with(&["no such folder"]);
    assert!(!desk.path("absent").exists());
}

#[test]
fn answers_get_forms_by_search_and_bare_questions_by_the_parser() {
    let desk = Desk::new();
    let table = "Question;Answers\nHow many people live in Kettlewick?;12400\nHow many people live in Gullhaven?;640\n\
        Who commands the Teacup?;jory_pike\nWho commands the Dandelion?;ines_tarrow\nHow many people live in Larkfield?;\n";
    desk.write("train.csv", table);
    let build = "build --graph world.ttl --train train.csv --out answerer --augment none --batch 2 --epochs 8 --set variations=false";
    let log = desk.run(build, &[]).success().stderr;
    assert!(
        log.contains("forms for 4 of 4 questions with answers") && log.contains("forms for 1 of 1 questions"),
        "{log}"
    );
    let labelled = fs::read_to_string(stage(&desk, "answerer", "label").join("records.jsonl")).unwrap();
    assert!(labelled.contains("(JOIN (R population) larkfield)"), "{labelled}");

    let warned = desk.run("eval answerer --test train.csv --json", &[]);
    assert!(warned.stderr.contains("5 of the test questions"), "{}", warned.stderr);
    assert_eq!(warned.json_lines()[0]["intervals"]["f1"], json!([1.0, 1.0]));
}

#[test]
fn an_answerer_of_version_1_opens() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/answerer-v1");
    let reply = &Desk::new().run("ask --json", &[folder, "How many people live in Old Kettle?"]).json_lines()[0];
    assert_eq!(reply["answers"][0]["id"], "12400", "{reply}");
}
