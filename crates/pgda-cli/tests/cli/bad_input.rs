//! Bad input gets an error that names the cause, and leaves nothing behind.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::{Desk, Output, SMALL_MODEL};

fn build_fails(desk: &Desk, options: &str, causes: &[&str]) {
    desk.run(&format!("build --out answerer --writer {SMALL_MODEL} {options}"), &[]).fails_with(causes);
    assert!(!desk.path("answerer").exists());
}

#[test]
fn missing_files() {
    build_fails(&Desk::new(), "--graph absent.ttl", &["absent.ttl"]);
    build_fails(&Desk::new(), "--graph world.ttl --train absent.jsonl", &["absent.jsonl"]);
    build_fails(&Desk::new(), "--graph world.ttl --surface-forms absent.tsv", &["absent.tsv"]);
    Desk::new().run("ask absent question", &[]).fails_with(&["absent: there is no such folder"]);
}

#[test]
fn broken_turtle() {
    let desk = Desk::new();
    desk.write("broken.ttl", "@prefix : <http://example.org/> .\n:a :b :c .\n:a :b .\n");
    build_fails(&desk, "--graph broken.ttl", &["broken.ttl, line 3"]);
}

#[test]
fn broken_records() {
    let desk = Desk::new();
    let sound = r#"{"question": "How many ships?", "sexpr": "(COUNT Ship)"}"#;
    let broken = [
        (r#"{"question": "Who?", "sexpr": }"#, "expected value"),
        (r#"{"question": "Who?", "sexpr": "(JOIN (R captain)"}"#, "form"),
        (r#"{"question": "Who?", "sexpr": "(JOIN (R captian) dandelion)"}"#, "the nearest is `captain`"),
    ];
    desk.write("empty.jsonl", "\n");
    build_fails(&desk, "--graph world.ttl --train empty.jsonl", &["empty.jsonl: it holds no questions"]);
    for (line, cause) in broken {
        desk.write("broken.jsonl", &format!("{sound}\n{line}\n"));
        build_fails(&desk, "--graph world.ttl --train broken.jsonl", &["broken.jsonl, line 2", cause]);
    }
}

#[test]
fn a_folder_that_is_no_model_and_settings_that_fit_none() {
    let desk = Desk::new();
    build_fails(&desk, "--graph world.ttl --model ./nowhere", &["unknown model `./nowhere`"]);
    build_fails(&desk, "--graph world.ttl --model .", &["config.json"]);
    build_fails(&desk, "--graph world.ttl --layers 99", &["from 1 to 30 layers"]);
    build_fails(&desk, "--graph world.ttl --lr 0", &["learning rate"]);
    build_fails(&desk, "--graph world.ttl --memory 100", &["training needs about", "0.1 GB are free"]);
    build_fails(&desk, "--graph world.ttl --beam 4 --beam-groups 3", &["multiple of its number of groups"]);
    build_fails(&desk, "--graph world.ttl --template world.ttl", &["world.ttl", "leaves out the prompt"]);
    build_fails(&desk, "--graph world.ttl --adapter nowhere", &["adapter_config.json"]);
    if !cfg!(feature = "cuda") {
        build_fails(&desk, "--graph world.ttl --device cuda", &["--features cuda"]);
    }
    build_fails(&desk, "--graph world.ttl --augment none", &["nothing to train on"]);
}

#[test]
fn a_hub_that_cannot_be_reached_or_lacks_the_model() {
    let desk = Desk::new();
    let build = |variable: &str, value: &str, causes: &[&str]| {
        let mut command = desk.command("build --graph world.ttl --out answerer --model nobody/nothing", &[]);
        command.env("HF_HOME", desk.path("cache")).env_remove("HF_HUB_CACHE").env_remove("HF_HUB_OFFLINE");
        Output::of(command.env(variable, value), "").fails_with(causes);
        assert!(!desk.path("answerer").exists());
    };
    build("HF_HUB_OFFLINE", "1", &["nobody/nothing", "not in the cache"]);

    let hub = |reply: &'static str| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let _ = std::io::Read::read(&mut stream, &mut [0; 4096]);
                let _ = stream.write_all(reply.as_bytes());
            }
        });
        address
    };
    build("HF_ENDPOINT", &hub(""), &["nobody/nothing", "the hub cannot be reached"]);
    build(
        "HF_ENDPOINT",
        &hub("HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"),
        &["unknown model `nobody/nothing`"],
    );
}

#[test]
fn other_people_s_files_are_left_alone() {
    let desk = Desk::new();
    let before = desk.read("train.jsonl");
    desk.run("build --graph world.ttl --train train.jsonl --out .", &[]).fails_with(&["left alone"]);
    desk.run("augment spqr --graph world.ttl --train train.jsonl --out train.jsonl", &[]).fails_with(&["left alone"]);
    desk.run("augment spqg --graph world.ttl --out world.ttl", &[]).fails_with(&["left alone"]);
    desk.run("eval answerer --test test.jsonl --out train.jsonl", &[]).fails_with(&["left alone"]);
    desk.run("augment spqg --graph world.ttl --out new --report ./new", &[]).fails_with(&["left alone"]);
    desk.run("augment spqg --graph world.ttl --out new --replies new", &[]).fails_with(&["left alone"]);
    desk.run("glossary --graph world.ttl --out train.jsonl", &[]).fails_with(&["left alone"]);
    desk.run("index world.ttl --out train.jsonl", &[]).fails_with(&["left alone"]);
    assert_eq!(desk.read("train.jsonl"), before);
}

#[test]
fn wrong_usage_has_its_own_status() {
    for words in [
        "",
        "build --graph world.ttl",
        "build --graph world.ttl --out a --augment spqz",
        "query --graph world.ttl",
        "build --graph world.ttl --out a --set epocs=1",
    ] {
        assert_eq!(Desk::new().run(words, &[]).code, Some(2), "{words}");
    }
}

#[test]
fn a_writers_key_goes_to_its_server_and_nowhere_else() {
    let (desk, listener) = (Desk::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = format!("http://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            // It repeats the request's head, as some servers do in an error.
            let head = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect::<String>();
            let _ = write!(&stream, "HTTP/1.1 404 Not Found\r\nContent-Length: {}\r\n\r\n{head}", head.len());
        }
    });
    let mut command = desk.command("augment spqg --graph world.ttl --out more.jsonl --writer", &[&address]);
    let output = Output::of(command.env("PGDA_WRITER_KEY", "sk-hush").env("PGDA_LOG", "trace"), "");
    assert!(!output.stderr.contains("sk-hush"), "{}", output.stderr);
    output.fails_with(&["404", "Bearer [key]"]);
}

#[test]
fn every_command_shows_its_example_and_completes() {
    let desk = Desk::new();
    let (help, script) = (desk.run("help", &[]).success().stdout, desk.run("completions bash", &[]).success().stdout);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    for command in listed.filter_map(|line| line.split_whitespace().next()).filter(|command| *command != "help") {
        assert!(desk.run(command, &["--help"]).success().stdout.contains(&format!("Example:\n  pgda {command} ")));
        assert!(script.contains(&format!("pgda,{command})")), "{command}");
    }
}
