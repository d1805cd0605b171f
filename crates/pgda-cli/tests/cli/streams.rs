//! Closed pipes, a full standard output, and colour with and without a terminal.

use std::io;

use crate::tiny::{self, BUILD};
use crate::{Desk, Output};

const ESCAPE: char = '\u{1b}';

fn closed_pipe() -> io::PipeWriter {
    io::pipe().unwrap().1
}

#[test]
fn a_reader_that_has_left_is_no_failure() {
    let desk = tiny::desk();
    let mut build = desk.command(&format!("{BUILD} answerer --augment none"), &[]);
    Output::of(build.env("PGDA_LOG", "trace").stderr(closed_pipe()), "").success();
    for words in [
        "ask answerer who",
        "ask answerer who --json",
        "generate answerer --test train.jsonl",
        "query --graph world.store Ship",
        "query --graph world.store --records test.jsonl",
        "convert test.jsonl",
        "convert test.jsonl --to alpaca",
        "completions bash",
        "help",
    ] {
        let log = Output::of(desk.command(words, &[]).stdout(closed_pipe()), "").success().stderr;
        assert!(!log.contains("error"), "{words}: {log}");
    }
    assert_eq!(Output::of(desk.command("ask absent who", &[]).stderr(closed_pipe()), "").code, Some(1));
}

#[test]
fn results_that_cannot_be_written_are_a_failure() {
    let line = "\"$PGDA\" query --graph world.ttl Ship > /dev/full";
    Output::of(&mut Desk::new().shell(line), "").fails_with(&["No space left"]);
}

#[test]
fn only_a_terminal_gets_bars_and_colour_and_no_color_turns_colour_off() {
    let desk = tiny::desk();
    let build = format!("\"$PGDA\" {BUILD} answerer --augment none; \"$PGDA\" help");
    let shown = |line: &str, no_color| {
        let mut command = desk.shell(line);
        command.env("TERM", "xterm").env("PGDA_LOG", "trace").env("NO_COLOR", no_color).env_remove("CLICOLOR_FORCE");
        let output = Output::of(command.env("SHELL", "/bin/sh").env_remove("CLICOLOR"), "").success();
        output.stdout + &output.stderr
    };
    let styles = |text: &str| {
        let codes = text.split(ESCAPE).skip(1);
        codes.filter(|code| code.trim_start_matches(|c: char| !c.is_alphabetic()).starts_with('m')).count()
    };
    let piped = shown(&build, "");
    assert!(piped.contains("built answerer") && !piped.contains([ESCAPE, '\r']), "{piped}");

    let on_terminal = format!("rm -r answerer; script -qec '{build}' /dev/null");
    let (coloured, plain) = (shown(&on_terminal, ""), shown(&on_terminal, "1"));
    assert!(styles(&coloured) > 0 && coloured.contains(" left"), "{coloured}");
    assert!(styles(&plain) == 0 && plain.contains(" left"), "{plain}");
}
