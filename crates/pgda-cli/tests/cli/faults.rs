//! A run that is killed, fills the disk or loses its server keeps its work, and harms no answerer.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::pipeline::stage;
use crate::server::Server;
use crate::tiny::{self, BUILD};
use crate::{Desk, Output};

/// What a limit on the size of files does at the first write past it, which makes the moment repeatable.
#[derive(Clone, Copy)]
enum Fault {
    /// A signal ends the process at once.
    Kill,
    /// The write fails.
    FullDisk,
}

impl Fault {
    /// Runs a command whose files may have so many `blocks` of 512 bytes.
    fn run(self, desk: &Desk, blocks: usize, words: &str) -> Output {
        let signal = if matches!(self, Self::FullDisk) { "trap '' XFSZ;" } else { "" };
        Output::of(&mut desk.shell(&format!("{signal} ulimit -c 0; ulimit -f {blocks}; exec \"$PGDA\" {words}")), "")
    }

    #[track_caller]
    fn assert_ended(self, output: Output) {
        match self {
            Self::Kill => assert_eq!(output.code, None, "{}", output.stderr),
            Self::FullDisk => output.fails_with(&["File too large"]),
        }
    }
}

/// An answerer's files and its reply to a question.
struct Snapshot {
    files: BTreeMap<String, Vec<u8>>,
    reply: String,
}

impl Snapshot {
    /// Leaves out the files that hold times or grow as a run goes, and what a kill hid at the top.
    fn of(desk: &Desk, folder: &str) -> Self {
        let mut files = desk.files(folder);
        files.retain(|path, _| {
            !(path.ends_with("summary.json")
                || path.starts_with('.')
                || ["replies.jsonl", "loss.jsonl"].contains(&&**path))
        });
        Self { files, reply: desk.run("ask --json", &[folder, "Who commands the Teacup?"]).success().stdout }
    }

    #[track_caller]
    fn assert_is_within(&self, other: &Self) {
        let differing = self.files.iter().filter(|&(path, bytes)| other.files.get(path) != Some(bytes));
        assert_eq!(differing.map(|(path, _)| path.as_str()).collect::<Vec<_>>(), [""; 0]);
        assert_eq!(self.reply, other.reply);
    }

    #[track_caller]
    fn assert_equals(&self, other: &Self) {
        self.assert_is_within(other);
        other.assert_is_within(self);
    }
}

/// A desk with an answerer that the tests try to replace.
fn desk_with_answerer() -> (Desk, Snapshot) {
    let desk = tiny::desk();
    desk.run(&format!("{BUILD} answerer --augment none --seed 1 --languages en,de"), &[]).success();
    let old = Snapshot::of(&desk, "answerer");
    (desk, old)
}

#[test]
fn a_build_that_is_stopped_in_every_stage_ends_as_one_that_never_was() {
    const STAGES: [&str; 10] =
        ["index", "encode", "search", "spqg", "spqr", "arpe", "cold", "train", "calibrate", "label"];
    let ((desk, old), writer) = (desk_with_answerer(), Server::writer(|| ()));
    desk.write(
        "more.csv",
        "id,question,answers\na,Who commands the Teacup?,jory_pike\nb,Who commands the Dandelion?,\n",
    );
    let build = |folder: &str| {
        format!(
            "{BUILD} {folder} {} --train more.csv --max-records 5 --set augment.cold.max_entries=1 \
            --set train.holdout=0.3 --set ask.refine.same_words=false",
            writer.as_writer()
        )
    };
    let run = |folder| desk.run(&build(folder), &[]);
    assert_eq!(run("unbroken").success().stages(false), STAGES);
    let partial = |name| {
        let name = stage(&desk, "unbroken", name).with_extension("partial");
        desk.path("answerer").join(name.file_name().unwrap())
    };

    for (done, stage) in STAGES.into_iter().enumerate() {
        for fault in [Fault::FullDisk, Fault::Kill] {
            let output = fault.run(&desk, 0, &build("answerer"));
            assert_eq!(output.stages(true), STAGES[..done], "{}", output.stderr);
            fault.assert_ended(output);
        }
        assert!(partial(stage).is_dir());
        old.assert_is_within(&Snapshot::of(&desk, "answerer"));
        // A file in the next stage's place lets the build finish just this one.
        if let Some(next) = STAGES.get(done + 1).map(|next| partial(next)) {
            fs::write(&next, "").unwrap();
            assert_eq!(run("answerer").stages(false), [stage]);
            fs::remove_file(next).unwrap();
        }
    }
    assert_eq!(run("answerer").success().stages(false), ["label"]);
    Snapshot::of(&desk, "answerer").assert_equals(&Snapshot::of(&desk, "unbroken"));
}

#[test]
fn a_disk_that_fills_as_the_answerer_is_replaced_leaves_the_old_one() {
    let ((desk, old), build) = (desk_with_answerer(), |folder| format!("{BUILD} {folder} --augment none --rank 16"));
    desk.run(&build("unbroken"), &[]).success();
    let stages = ["index", "train", "calibrate"];
    for stage in stages.map(|name| stage(&desk, "unbroken", name)) {
        fs::rename(&stage, desk.path("answerer").join(stage.file_name().unwrap())).unwrap();
    }
    // There is room for the manifest, but not for the copy of the adapter.
    let blocks = desk.read("unbroken/answerer.json").len().div_ceil(512);
    for fault in [Fault::FullDisk, Fault::Kill] {
        fault.assert_ended(fault.run(&desk, blocks, &build("answerer")));
        old.assert_is_within(&Snapshot::of(&desk, "answerer"));
    }
    assert_eq!(desk.run(&build("answerer"), &[]).success().stages(true), stages);
    assert_eq!(desk.read("answerer/answerer.json"), desk.read("unbroken/answerer.json"));
}

#[test]
fn an_update_happens_whole_or_not_at_all() {
    let ((desk, old), writer) = (desk_with_answerer(), Server::writer(|| ()));
    let fact = "<http://example.org/dunwick> <http://example.org/anthem> \"Tides\" .";
    desk.write("anthem.nt", fact);
    desk.run("index world.ttl anthem.nt --out new.store", &[]).success();
    let update = format!(
        "update answerer --graph new.store --train-on {} --set augment.cold.records=8 \
        --set augment.cold.max_entries=0 --set variations=false",
        writer.as_writer()
    );
    // Only a checkpoint is much larger than the files that the answerer has.
    let roomy = old.files.values().map(Vec::len).max().unwrap() * 5 / 4 / 512;
    for (fault, blocks) in [(Fault::Kill, 1), (Fault::FullDisk, 1), (Fault::Kill, roomy), (Fault::FullDisk, roomy)] {
        fault.assert_ended(fault.run(&desk, blocks, &update));
        old.assert_is_within(&Snapshot::of(&desk, "answerer"));
    }
    let output = desk.run(&update, &[]).success();
    assert_eq!((output.stages(true), output.stages(false)), (vec!["index", "train", "cold"], vec!["train"]));
    assert_eq!(output.stdout, "new   http://example.org/anthem\n");
    assert_ne!(
        Snapshot::of(&desk, "answerer").files["adapter_model.safetensors"],
        old.files["adapter_model.safetensors"]
    );
}

#[test]
fn an_earlier_output_outlasts_a_command_that_cannot_write_the_next() {
    let (desk, _) = desk_with_answerer();
    let evaluate = "eval answerer --test train.jsonl --out trials.jsonl";
    desk.run(evaluate, &[]).success();
    for (words, output) in [(evaluate, "trials.jsonl"), ("index world.ttl --out world.store", "world.store")] {
        let before = fs::read(desk.path(output)).unwrap();
        for fault in [Fault::FullDisk, Fault::Kill] {
            fault.assert_ended(fault.run(&desk, 1, words));
            assert!(fs::read(desk.path(output)).unwrap() == before, "{output}");
        }
    }
}

#[test]
fn no_reply_of_a_writer_that_stops_is_asked_for_again() {
    let ((desk, old), writer) = (desk_with_answerer(), Server::writer(|| ()));
    let build =
        |folder| desk.run(&format!("{BUILD} {folder} --augment spqg --max-records 9 {}", writer.as_writer()), &[]);
    build("unbroken").success();
    let all = writer.take_answered();
    assert!(all.len() > 2);

    writer.stop_after(2);
    build("answerer").fails_with(&[&writer.url, "the connection failed"]);
    old.assert_is_within(&Snapshot::of(&desk, "answerer"));
    writer.restart();
    assert_eq!(build("answerer").success().stages(true), ["index"]);
    assert_eq!(writer.take_answered(), all);
    Snapshot::of(&desk, "answerer").assert_equals(&Snapshot::of(&desk, "unbroken"));
}

#[test]
fn a_writer_is_asked_for_no_further_round_once_its_replies_cannot_be_kept() {
    let (desk, writer) = (tiny::desk(), Server::writer(|| ()));
    let augment = format!(
        "augment spqr --graph world.store --train train.jsonl --set encoder=./encoder --out new.jsonl \
        --rewrites 300 --max-records 300 {}",
        writer.as_writer()
    );
    Fault::FullDisk.assert_ended(Fault::FullDisk.run(&desk, 1, &augment));
    assert_eq!(writer.take_answered().len(), 256);
}

/// Stops the endpoint half way through a build and at its last request.
fn stop_endpoint(endpoint: &Server, build: impl Fn(&str) -> String) {
    let (desk, old) = desk_with_answerer();
    desk.run("train --train train.jsonl --model ./parser --epochs 1 --beam 1 --out trained", &[]).success();
    let build = |folder| desk.run(&build(folder).replace("world.store", &endpoint.url), &[]);
    build("unbroken").success();
    let requests = endpoint.take_answered().len();
    // Each run starts from nothing, so that it makes the same requests.
    for (replies, folder) in [(requests / 2, "other"), (requests - 1, "answerer")] {
        endpoint.stop_after(replies);
        build(folder).fails_with(&[&endpoint.url, "the connection failed"]);
        old.assert_is_within(&Snapshot::of(&desk, "answerer"));
        endpoint.restart();
        build(folder).success();
        Snapshot::of(&desk, folder).assert_equals(&Snapshot::of(&desk, "unbroken"));
    }
}

#[test]
fn an_endpoint_that_stops_is_never_taken_for_an_empty_one() {
    let empty = Server::start(|query| {
        let is_count = query.contains("COUNT") && !query.contains("GROUP");
        let rows = Vec::from_iter(is_count.then(|| json!({ "count": { "type": "literal", "value": "0" } })));
        json!({ "results": { "bindings": rows } }).to_string()
    });
    stop_endpoint(&empty, |folder| {
        format!("build --graph world.store --adapter trained --encoder ./encoder --out {folder}")
    });
}

#[test]
#[ignore = "needs real servers: see .ci/run"]
fn a_build_over_an_endpoint_url_goes_on_after_its_server_stops() {
    let url = std::env::var("PGDA_OXIGRAPH").unwrap();
    let relay = Server::start(move |query| {
        let (host, path) = url.trim_start_matches("http://").split_once('/').unwrap();
        let head = format!(
            "POST /{path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\nAccept: application/sparql-results+json\r\n\
            Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {}",
            query.len()
        );
        let mut stream = TcpStream::connect(host).unwrap();
        stream.write_all(format!("{head}\r\n\r\n{query}").as_bytes()).unwrap();
        let response = io::read_to_string(stream).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        // Compact JSON has no line ends of its own, so every other line is the size of a chunk.
        if head.contains("chunked") { body.split("\r\n").skip(1).step_by(2).collect() } else { body.to_owned() }
    });
    let writer = Server::writer(|| ());
    stop_endpoint(&relay, |folder| format!("{BUILD} {folder} --augment arpe {}", writer.as_writer()));
}
