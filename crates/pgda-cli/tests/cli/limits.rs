//! Input past a limit of `docs/limits.md` is refused by name, within a gibibyte and a minute.

use std::fs::{self, File};

use serde_json::json;

use crate::server::Server;
use crate::tiny::{self, BUILD};
use crate::{Desk, Output};

const DEEP: usize = 100_000;

#[track_caller]
fn refuses(desk: &Desk, words: &str, causes: &[&str]) {
    let mut command = desk.shell(&format!("ulimit -c 0; ulimit -v 1048576; timeout 60 \"$PGDA\" {words}"));
    // Each thread's stack counts as memory.
    let output = Output::of(command.env("RAYON_NUM_THREADS", "2"), "");
    assert!(output.stderr.len() < 2000, "the message repeats the input: {} bytes", output.stderr.len());
    output.fails_with(causes);
}

/// Three gibibytes of zeros, which take no room on the disk.
fn write_huge(desk: &Desk, name: &str) {
    write_huge_after(desk, name, "");
}

fn write_huge_after(desk: &Desk, name: &str, start: &str) {
    desk.write(name, start);
    File::options().write(true).open(desk.path(name)).unwrap().set_len(3 << 30).unwrap();
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inner, &close.repeat(depth)].concat()
}

#[test]
fn forms() {
    let desk = Desk::new();
    let wide = (0..9).fold("Ship".to_owned(), |form, _| format!("(OR {form} {form})"));
    for (form, limit) in [(nested("(JOIN captain ", "Ship", ")", DEEP), "64 levels"), (wide, "256 operators")] {
        desk.write("form.jsonl", &json!({ "question": "Who?", "sexpr": form }).to_string());
        refuses(&desk, "query --graph world.ttl --records form.jsonl", &["form.jsonl, line 1", limit]);
    }
    refuses(&desk, "query --graph world.ttl --budget 1 '(ARGMAX (HAS population) population)'", &["budget of 1 steps"]);
}

#[test]
fn queries() {
    let desk = tiny::desk();
    for (pattern, limit) in
        [(nested("{", "?x ?p ?o", "}", DEEP), "32 levels"), ("?x ?p ?o . ".repeat(DEEP), "10000 tokens")]
    {
        let query = format!("SELECT ?x WHERE {{ {pattern} }}");
        desk.write("train.jsonl", &json!({ "question": "Who?", "sparql": query }).to_string());
        refuses(&desk, &format!("{BUILD} answerer --augment none"), &["train.jsonl, line 1", limit]);
    }
}

#[test]
fn records() {
    let desk = Desk::new();
    desk.write("deep.json", &nested("[", "", "]", DEEP));
    refuses(&desk, "convert deep.json", &["deep.json", "recursion limit"]);
    write_huge(&desk, "huge.jsonl");
    refuses(&desk, "convert huge.jsonl", &["cannot read huge.jsonl"]);
}

#[test]
fn graphs() {
    let desk = Desk::new();
    desk.write("deep.jsonld", &nested("{\"http://example.org/p\":", "1", "}", DEEP));
    refuses(&desk, "index deep.jsonld --out store", &["deep.jsonld", "65536"]);
    for name in ["huge.ttl", "huge.nt"] {
        write_huge(&desk, name);
        refuses(&desk, &format!("index {name} --out store"), &[name, "line 1"]);
    }
    assert!(!desk.path("store").exists());
}

#[test]
fn terms() {
    let (desk, text) = (Desk::new(), "a".repeat(17 << 20));
    let triple = format!("\n<http://example.org/a> <http://example.org/p> \"{text}\" .\n");
    for name in ["long.nt", "long.ttl"] {
        desk.write(name, &triple);
        refuses(&desk, &format!("index {name} --out store"), &[&format!("{name}, line 2"), "longer than 16 MiB"]);
    }
}

#[test]
fn xml() {
    const OPEN: &str = "<r:RDF xmlns:r='http://www.w3.org/1999/02/22-rdf-syntax-ns#'><r:Description>\n";
    let desk = Desk::new();
    // Entity `eN` is 10 to the power of N bytes long.
    let document = |powers: usize, body: &str| {
        let entity = |power| format!("<!ENTITY e{power} \"{}\">", format!("&e{};", power - 1).repeat(10));
        let entities: String = (1..=powers).map(entity).collect();
        format!("<!DOCTYPE r:RDF [<!ENTITY e0 \"a\">{entities}]>{OPEN}{body}</r:Description></r:RDF>")
    };
    let value = |text: &str| format!("<r:value>{text}</r:value>");
    for (text, place, cause) in [
        (document(30, ""), "line 1", "expand to more than 16 MiB"),
        (document(6, &value(&"&e6;".repeat(2000))), "line 2", "expand to more than 16 MiB"),
        (document(6, &value("&e6;").repeat(2000)), "line 2", "8 times the text"),
        (document(0, &nested("<r:value><r:Bag>", "", "</r:Bag></r:value>", DEEP)), "line 2", "65,536 levels"),
    ] {
        desk.write("graph.rdf", &text);
        refuses(&desk, "index graph.rdf --out store", &[&format!("graph.rdf, {place}"), cause]);
    }
    write_huge_after(&desk, "huge.rdf", &format!("{OPEN}<r:value>"));
    refuses(&desk, "index huge.rdf --out store", &["huge.rdf, line 2", "more than 16 MiB"]);

    desk.write("graph.rdf", &document(1, &value("&e1;&amp;")));
    let form = "(HAS (R rdf:value))";
    assert_eq!(desk.run("query --graph graph.rdf", &[form]).success().stdout, "aaaaaaaaaa&\n");
}

#[test]
fn lines() {
    let desk = tiny::desk();
    write_huge_after(&desk, "huge.tsv", "kite\tcrew\t9\n");
    refuses(&desk, "index huge.tsv --out store", &["huge.tsv, line 2", "longer than 1 MiB"]);
    refuses(&desk, "query --graph world.store --relations huge.tsv Ship", &["huge.tsv, line 2", "longer than 1 MiB"]);
    desk.write("long.tsv", &"a".repeat(2 << 20));
    let build = format!("{BUILD} answerer --augment none --surface-forms long.tsv");
    refuses(&desk, &build, &["long.tsv, line 1", "longer than 1 MiB"]);
}

#[test]
fn templates_prompts_and_glossaries() {
    let (desk, writer) = (tiny::desk(), Server::writer(|| ()));
    let build = format!("{BUILD} answerer {}", writer.as_writer());
    for (body, cause) in [(String::new(), "1,000,000 steps in line 2"), ("a".repeat(DEEP), "more than 1 MiB")] {
        let loops = nested("{% for _ in range(10000) %}", &body, "{% endfor %}", 3);
        desk.write("loop.jinja", &format!("{{{{ prompt }}}}\n{loops}"));
        refuses(&desk, &format!("{build} --template loop.jinja"), &["loop.jinja", cause]);
    }
    write_huge(&desk, "huge");
    refuses(&desk, &format!("{build} --template huge"), &["huge", "larger than 1 MiB"]);
    refuses(&desk, &format!("{build} --augment cold --glossary huge"), &["huge", "larger than 4096 KiB"]);
    desk.write("long.txt", &format!("[user]\n{{input}}{}", "a".repeat(DEEP)));
    let prompted = format!("{build} --augment spqg --set augment.spqg.prompt=long.txt");
    refuses(&desk, &prompted, &["long.txt", "larger than 64 KiB"]);
}

#[test]
fn plans() {
    let desk = Desk::new();
    refuses(&desk, "ablate /dev/zero --out results", &["larger than 1 MiB"]);
    let cells = (0..=1000).map(|name| format!("[[cells]]\nname = '{name}'\n"));
    for (plan, cause) in [
        (format!("title = {}", nested("[", "", "]", DEEP)), "recursion depth"),
        (format!("settings{} = 1", ".a".repeat(DEEP)), "recursion depth"),
        (cells.collect(), "more than 1,000 cells"),
    ] {
        desk.write("plan.toml", &plan);
        refuses(&desk, "ablate plan.toml --out results", &["plan.toml", cause]);
    }
}

#[test]
fn builds() {
    let (desk, build) = (tiny::desk(), format!("{BUILD} answerer --augment none"));
    refuses(&desk, &format!("{build} --surface-forms /dev/zero"), &["/dev/zero", "not a plain file"]);
    refuses(&desk, &format!("{build} --rank 1000000000"), &["the rank must be from 1 to"]);
    refuses(&desk, &build.replace("--beam 1", "--beam 1001"), &["1,000"]);
    refuses(&desk, &build.replace("--epochs 2", "--epochs 10001"), &["10,000 epochs"]);
    desk.write("long.jinja", &format!("{} {{{{ prompt }}}}", "a".repeat(3000)));
    refuses(&desk, &format!("{build} --template long.jinja"), &["tokens, and the limit is 512"]);
    desk.write("train.jsonl", &json!({ "question": "why ".repeat(DEEP), "sexpr": "Ship" }).to_string());
    refuses(&desk, &build, &["train.jsonl, line 1", "1000 characters"]);
}

#[test]
fn answerers() {
    let desk = tiny::desk();
    desk.run(&format!("{BUILD} answerer --augment none"), &[]).success();
    refuses(&desk, "ask answerer < /dev/zero", &["standard input, line 1", "longer than 1 MiB"]);
    desk.write("answerer/answerer.json", &nested("[", "", "]", DEEP));
    refuses(&desk, "ask answerer who", &["answerer.json", "recursion limit"]);
    write_huge(&desk, "answerer/answerer.json");
    refuses(&desk, "ask answerer who", &["answerer.json", "larger than 2 GiB"]);
    fs::remove_file(desk.path("answerer/answerer.json")).unwrap();
    std::os::unix::fs::symlink("/dev/zero", desk.path("answerer/answerer.json")).unwrap();
    refuses(&desk, "ask answerer who", &["answerer.json", "not a plain file"]);
}
