//! What a build takes from its folder, and what it leaves alone there.

use std::fs;
use std::sync::{Mutex, mpsc};

use crate::Output;
use crate::server::Server;
use crate::tiny::{self, BUILD};

#[test]
fn a_stage_runs_again_when_any_file_that_it_read_has_changed() {
    let (desk, writer) = (tiny::desk(), Server::writer(|| ()));
    desk.write("more.csv", "question,answers\nWho commands the Teacup?,jory_pike\n");
    desk.write("words.toml", "version = 1\n");
    let build = format!(
        "{BUILD} answerer {} --train more.csv --glossary words.toml --augment cold --max-records 5 \
        --set augment.cold.max_entries=0 --set train.holdout=0.3",
        writer.as_writer()
    );
    let made = |more: &[&str]| desk.run(&build, more).success().stages(false).join(" ");
    assert_eq!(made(&[]), "index search cold train calibrate");
    assert_eq!(made(&[]), "");

    desk.write("words.toml", "version = 1\n# The same words give the same parser.\n");
    assert_eq!(made(&[]), "cold");
    tiny::parser(&desk.path("parser"), 1);
    assert_eq!(made(&[]), "train calibrate");
    tiny::encoder(&desk.path("encoder"), 1);
    let stages = made(&[]);
    assert!(stages.starts_with("search cold ") && stages.ends_with(" calibrate"), "{stages}");
    desk.write("train.jsonl", &desk.read("train.jsonl").replace("How many", "Just how many"));
    assert_eq!(made(&[]), "search cold train calibrate");
    assert_eq!(made(&["--length-penalty", "1"]), "calibrate");
}

#[test]
fn a_moved_answerer_notices_that_a_model_has_changed() {
    let desk = tiny::desk();
    desk.run(&format!("{BUILD} answerer --augment none --recipe paper"), &[]).success();
    fs::create_dir(desk.path("elsewhere")).unwrap();
    fs::rename(desk.path("answerer"), desk.path("elsewhere/moved")).unwrap();
    let ask = || Output::of(desk.command("ask moved who", &[]).current_dir(desk.path("elsewhere")), "");
    ask().success();

    tiny::encoder(&desk.path("encoder"), 1);
    ask().fails_with(&["encoder` has changed"]);
    // An update encodes the names again.
    desk.run("update elsewhere/moved --graph world.store", &[]).success();
    ask().success();

    tiny::parser(&desk.path("parser"), 1);
    ask().fails_with(&["parser` has changed"]);
    desk.run("update elsewhere/moved --graph world.store", &[]).fails_with(&["parser` has changed"]);
}

#[test]
fn a_folder_is_refused_while_another_build_writes_to_it() {
    static REPLYING: Mutex<()> = Mutex::new(());
    let (desk, (tell, asked), pause) = (tiny::desk(), mpsc::channel(), REPLYING.lock().unwrap());
    let writer = Server::writer(move || drop((tell.send(()), REPLYING.lock())));
    let other = format!("{BUILD} answerer --augment none");
    desk.run(&other, &[]).success();
    let mut first =
        desk.command(&format!("{BUILD} answerer --augment spqr --seed 1 {}", writer.as_writer()), &[]).spawn().unwrap();
    asked.recv_timeout(std::time::Duration::from_secs(120)).unwrap();

    let before = desk.files("answerer");
    for second in [&other, "update answerer --graph world.store"] {
        desk.run(second, &[]).fails_with(&["another build is writing to it"]);
    }
    desk.run("ask answerer who", &[]).success();
    assert!(desk.files("answerer") == before);
    drop(pause);
    assert!(first.wait().unwrap().success());
    assert!(desk.read("answerer/answerer.json").contains("\"seed\": 1"));
}

#[test]
fn a_file_that_is_only_named_like_a_manifest_is_left_alone() {
    let desk = tiny::desk();
    fs::create_dir(desk.path("mine")).unwrap();
    desk.write("mine/answerer.json", r#"{"version": 1, "name": "Ann"}"#);
    let before = desk.files("mine");
    desk.run(&format!("{BUILD} mine --augment none"), &[]).fails_with(&["left alone"]);
    desk.run(&format!("{BUILD} mine/answerer.json --augment none"), &[]).fails_with(&["mine/answerer.json"]);
    desk.run("update mine --graph world.store", &[]).fails_with(&["mine/answerer.json"]);
    assert_eq!(desk.files("mine"), before);
}
