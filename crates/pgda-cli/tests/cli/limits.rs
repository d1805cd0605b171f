//! Input past a limit of `docs/limits.md` is refused by name, within a gibibyte and a minute.

use std::fs::{self, File};

use serde_json::json;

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
    File::create(desk.path(name)).unwrap().set_len(3 << 30).unwrap();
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
