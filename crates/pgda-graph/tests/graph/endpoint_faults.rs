//! A scripted server on loopback, for the faults that real ones cannot be made to show on demand.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use pgda_graph::{Endpoint, Error, Graph, Hop, Options, Result, Sample, Term, unless_form_fails};
use pgda_sexpr::Literal;
use serde_json::json;

/// A status line with any headers, and a body.
type Reply = (&'static str, String);

fn rows(numbers: impl Iterator<Item = usize>) -> String {
    let rows: Vec<_> =
        numbers.map(|n| json!({ "x": { "type": "uri", "value": format!("http://a/river{n:03}") } })).collect();
    json!({ "head": { "vars": ["x"] }, "results": { "bindings": rows } }).to_string()
}

fn count(count: usize) -> Reply {
    (
        "200 OK",
        json!({ "results": { "bindings": [{ "count": { "type": "literal", "value": count.to_string() } }] } })
            .to_string(),
    )
}

fn serve(stream: TcpStream, script: &dyn Fn(&str) -> Reply) -> std::io::Result<()> {
    let (mut reader, mut length) = (BufReader::new(&stream), 0);
    for line in reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()) {
        length = line.to_lowercase().strip_prefix("content-length: ").map_or(length, |length| length.parse().unwrap());
    }
    let mut body = String::new();
    reader.take(length).read_to_string(&mut body)?;
    let query = percent_encoding::percent_decode_str(&body.replace('+', " ")).decode_utf8_lossy().into_owned();
    // The graph has none of the relations that a new connection asks about.
    let (status, body) = if query.contains("flows") { script(&query) } else { count(0) };
    write!(&stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len())
}

/// An endpoint whose script gets each query and its number, and the count of those queries.
fn scripted(timeout: f64, script: impl Fn(&str, usize) -> Reply + Send + 'static) -> (Endpoint, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/sparql?key=secret", listener.local_addr().unwrap());
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = requests.clone();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            drop(serve(stream, &|query| script(query, counter.fetch_add(1, SeqCst))));
        }
    });
    (Endpoint::connect(&url, &Options { timeout, ..Options::default() }).unwrap(), requests)
}

fn rivers(endpoint: &Endpoint) -> Result<Vec<Term>> {
    endpoint.evaluate(&"(JOIN <http://a/flows> <http://a/sea>)".parse().unwrap())
}

/// A server with `total` rows that sends `cap` at a time.
fn capped(status: &'static str, total: usize, cap: usize, honours_offset: bool) -> Endpoint {
    let script = move |query: &str, _| {
        let offset =
            query.split_once("OFFSET ").filter(|_| honours_offset).map_or(0, |(_, offset)| offset.parse().unwrap());
        if query.contains("COUNT") { count(total) } else { (status, rows((offset..total).take(cap))) }
    };
    scripted(30.0, script).0
}

#[test]
fn a_capped_result_is_paged_or_refused() {
    let announced = "200 OK\r\nX-SPARQL-MaxRows: 5";
    assert_eq!(rivers(&capped(announced, 7, 5, true)).unwrap().len(), 7);
    assert_eq!(rivers(&capped("200 OK", 250, 100, true)).unwrap().len(), 250);
    assert_eq!(rivers(&capped("200 OK", 100, 100, true)).unwrap().len(), 100);
    let error = rivers(&capped(announced, 7, 5, false)).unwrap_err().to_string();
    assert!(error.ends_with("/sparql sent an incomplete result: its pages hold 5 of 7 rows"), "{error}");
}

#[test]
fn only_whole_results_are_cached() {
    let (endpoint, requests) = scripted(30.0, |_, number| match number {
        0 => ("200 OK\r\nX-SQL-State: S1TAT", rows(0..2)),
        1 => ("200 OK", rows(0..7)[..150].to_owned()),
        _ => ("200 OK", rows(0..7)),
    });
    for _ in 0..2 {
        assert!(matches!(rivers(&endpoint), Err(Error::Incomplete { .. })));
    }
    assert_eq!([rivers(&endpoint).unwrap().len(), rivers(&endpoint).unwrap().len(), requests.load(SeqCst)], [7, 7, 3]);
}

#[test]
fn threads_that_want_one_result_share_one_request() {
    let (endpoint, requests) = scripted(30.0, |_, _| {
        std::thread::sleep(Duration::from_millis(100));
        ("200 OK", rows(0..7))
    });
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(rivers(&endpoint).unwrap().len(), 7));
        }
    });
    assert_eq!(requests.load(SeqCst), 1);
}

#[test]
fn a_new_label_is_looked_up_live_and_a_recent_one_in_the_cache() {
    // The graph gains a river after the first request.
    let (endpoint, requests) = scripted(30.0, |query, number| {
        let has_it = number > 0 && query.contains("\"Newbeck\"@en");
        ("200 OK", rows(0..usize::from(has_it)).replace("\"x\"", "\"far\""))
    });
    let named = |label| {
        let (label, hop) = (Term::Literal(Literal::tagged(label, "en")), Hop::backward("http://a/flows_as"));
        endpoint.neighbours(&label, &hop, Sample::new(4, 0)).unwrap()
    };
    let river = vec![Term::iri("http://a/river000")];
    assert_eq!(["Oldbeck", "Newbeck", "Oldbeck", "Newbeck"].map(named), [vec![], river.clone(), vec![], river]);
    assert_eq!(requests.load(SeqCst), 2);
}

#[test]
fn retries_are_bounded_and_only_for_passing_faults() {
    let busy = "503 Service Unavailable\r\nRetry-After: 0";
    let (recovering, _) =
        scripted(30.0, move |_, number| if number < 2 { (busy, String::new()) } else { ("200 OK", rows(0..1)) });
    assert_eq!(rivers(&recovering).unwrap().len(), 1);
    for (status, body, tries, cause) in [
        (busy, "", 4, "503"),
        ("429 Too Many Requests\r\nRetry-After: 3600", "", 1, "429"),
        ("400 Bad Request", "no such function", 1, "no such function"),
        ("401 Unauthorized", "you sent: secret", 1, "PGDA_SPARQL_TOKEN"),
        ("301 Moved Permanently\r\nLocation: /new", "", 1, "moved to /new"),
        ("200 OK", "<html>Log in</html>", 1, "not a SPARQL result"),
    ] {
        let (endpoint, requests) = scripted(30.0, move |_, _| (status, body.into()));
        let error = rivers(&endpoint).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("secret"), "{error}");
        assert_eq!(requests.load(SeqCst), tries, "{status}");
    }
}

#[test]
fn a_stalled_server_is_no_fault_of_the_form() {
    let (endpoint, _) = scripted(1.5, |_, _| {
        std::thread::sleep(Duration::from_secs(10));
        ("200 OK", rows(0..0))
    });
    let error = unless_form_fails(rivers(&endpoint)).unwrap_err().to_string();
    assert!(error.contains("has stalled: it did not answer within 1.5 s"), "{error}");
}

#[test]
fn slow_forms_are_passed_over_until_ten_come_in_a_row() {
    let (endpoint, _) = scripted(30.0, |_, number| match number {
        9 => ("200 OK", rows(0..0)),
        _ => ("504 Gateway Timeout", String::new()),
    });
    let time_out = || (0..9).for_each(|_| assert!(matches!(rivers(&endpoint), Err(Error::Timeout { .. }))));
    time_out();
    endpoint.triples("http://a/flows", Sample::ALL).unwrap();
    time_out();
    let error = unless_form_fails(rivers(&endpoint)).unwrap_err().to_string();
    assert!(error.contains("10 times in a row"), "{error}");
}

#[test]
fn credentials_in_an_address_are_refused_unrepeated() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://ann:secret@{}/sparql", listener.local_addr().unwrap());
    let error = Endpoint::connect(&url, &Options::default()).unwrap_err().to_string();
    assert!(error.contains("PGDA_SPARQL_PASSWORD") && !error.contains("secret"), "{error}");
}
