//! A scripted server on loopback, for the faults that a real one cannot be made to show.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use pgda_augment::{CachedWriter, Request, ServerWriter};
use serde_json::{Value, json};

use crate::{MUTE, fixture, replies, request};

/// A status line with any headers, and a body.
type Answer = (&'static str, String);

fn completion(message: Value, finish_reason: &str) -> Answer {
    (
        "200 OK",
        json!({ "choices": [{ "message": message, "finish_reason": finish_reason }], "usage": { "total_tokens": 7 } })
            .to_string(),
    )
}

fn echo(body: &Value) -> Answer {
    completion(json!({ "content": body["messages"][0]["content"] }), "stop")
}

/// A writer whose server's script gets each body and its number, and the count of those.
fn scripted(
    concurrency: usize,
    script: impl Fn(&Value, usize) -> Answer + Send + Sync + 'static,
) -> (ServerWriter, Arc<AtomicUsize>) {
    let (listener, count, script) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicUsize::new(0)), Arc::new(script));
    let (address, counted) = (format!("http://{}", listener.local_addr().unwrap()), count.clone());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let (script, counted) = (script.clone(), counted.clone());
            std::thread::spawn(move || {
                let mut reader = BufReader::new(&stream);
                let head: Vec<_> =
                    reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                assert_eq!(head[0], "POST /v1/chat/completions HTTP/1.1");
                let length =
                    head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
                let (status, body) = script(
                    &serde_json::from_reader(reader.take(length.unwrap())).unwrap(),
                    counted.fetch_add(1, SeqCst),
                );
                write!(
                    &stream,
                    "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
                    body.len()
                )
            });
        }
    });
    (ServerWriter::connect(&address, Some("model"), concurrency).unwrap(), count)
}

fn numbered(count: usize) -> Vec<Request> {
    (0..count).map(|number| request(&number.to_string(), 9)).collect()
}

#[test]
fn no_more_requests_are_in_flight_than_allowed() {
    static COUNTS: [AtomicUsize; 2] = [AtomicUsize::new(0), AtomicUsize::new(0)];
    let [now, most] = &COUNTS;
    let (writer, _) = scripted(3, |body, _| {
        most.fetch_max(now.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(30));
        now.fetch_sub(1, SeqCst);
        echo(body)
    });
    let (replies, _) = replies(&writer, &numbered(12));
    assert!(
        replies.iter().map(|reply| (reply.text.parse().unwrap(), reply.tokens)).eq((0..12).map(|number| (number, 7)))
    );
    assert!((2..=3).contains(&most.load(SeqCst)));
}

#[test]
fn a_pause_is_kept_and_one_that_is_too_long_is_an_error() {
    let (writer, _) =
        scripted(
            1,
            |body, number| if number == 0 { ("429 Too Many\r\nRetry-After: 1", String::new()) } else { echo(body) },
        );
    let start = Instant::now();
    assert_eq!(replies(&writer, &numbered(1)).0[0].text, "0");
    assert!(start.elapsed() >= Duration::from_secs(1));

    let (writer, count) = scripted(1, |_, _| ("503 Busy\r\nRetry-After: Fri, 01 Jan 2100 00:00:00 GMT", String::new()));
    assert!(replies(&writer, &numbered(5)).1.unwrap().contains("asks for a pause of") && count.load(SeqCst) == 1);
}

#[test]
fn a_reply_that_ends_while_reasoning_gets_room_once_and_is_then_empty() {
    let (writer, count) = scripted(1, |body, _| {
        match (body["max_tokens"].as_u64().unwrap() > 1000, &body["messages"][0]["content"] == "2") {
            (true, false) => completion(json!({ "content": "Who?", "reasoning_content": "Hm." }), "stop"),
            _ => completion(json!({ "content": "Maybe Why?" }), "length"),
        }
    });
    let texts: Vec<_> = replies(&writer, &numbered(3)).0.into_iter().map(|reply| reply.text).collect();
    assert_eq!((texts, count.load(SeqCst)), (["Who?", "Who?", ""].map(String::from).into(), 4));

    let (writer, _) = scripted(1, |body, _| match body.get("max_tokens") {
        Some(_) => ("400 Bad Request", "use max_completion_tokens".into()),
        None => completion(json!({ "content": null }), "stop"),
    });
    assert_eq!(replies(&writer, &numbered(1)).0[0].text, "");
}

#[test]
fn faults_name_their_cause_and_no_secret() {
    let error = |answer: Answer| replies(&scripted(1, move |_, _| answer.clone()).0, &numbered(1)).1.unwrap();
    let refused = error(("401 Unauthorized", "bad key sk-123".into()));
    assert!(refused.contains("PGDA_WRITER_KEY") && !refused.contains("sk-123"), "{refused}");
    assert!(error(("200 OK", "<html>".into())).ends_with("not JSON: <html>"));
    assert!(error(("200 OK", "{}".into())).ends_with("no chat completion"));
    let in_address = ServerWriter::connect("http://me:sk-123@127.0.0.1:1/v1", Some("m"), 1).err().unwrap().to_string();
    assert!(in_address.contains("credentials") && !in_address.contains("sk-123"));
}

#[test]
fn a_run_that_stopped_pays_for_nothing_twice() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("replies.jsonl");
    let cached = |(writer, count): (ServerWriter, _), identity: &str| {
        (CachedWriter { writer: Box::new(writer), identity: identity.into(), path: path.clone() }, count)
    };
    let (failing, _) =
        cached(scripted(1, |body, number| if number < 3 { echo(body) } else { ("404 Gone", String::new()) }), "a");
    assert!(replies(&failing, &numbered(5)).1.unwrap().contains("404"));
    std::fs::File::options().append(true).open(&path).unwrap().write_all(b"{\"key\":\"torn").unwrap();

    for (identity, paid) in [("a", 2), ("a", 0), ("b", 5)] {
        let (writer, count) = cached(scripted(1, |body, _| echo(body)), identity);
        let (replies, _) = replies(&writer, &numbered(5));
        assert_eq!(replies.iter().map(|reply| &reply.text[..]).collect::<String>(), "01234");
        assert_eq!(
            (count.load(SeqCst), replies.iter().map(|reply| reply.tokens).sum::<u64>()),
            (paid, 7 * paid as u64)
        );
    }

    std::fs::write(&path, "my notes").unwrap();
    assert!(replies(&failing, &numbered(1)).1.unwrap().contains("left alone"));
    std::fs::copy(fixture("replies-v1.jsonl"), &path).unwrap();
    assert_eq!(
        replies(&CachedWriter { writer: Box::new(MUTE), identity: "a".into(), path }, &numbered(1)).0[0].text,
        "kept"
    );
}
