//! A server on loopback that can be stopped after so many replies, and started again at the same address.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::json;

pub struct Server {
    pub url: String,
    state: Arc<Mutex<State>>,
}

struct State {
    /// The bodies of the requests that got a reply.
    answered: Vec<String>,
    replies_left: usize,
}

impl Server {
    /// `reply` turns the body of a request into that of its response.
    pub fn start(reply: impl Fn(&str) -> String + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = Arc::new(Mutex::new(State { answered: Vec::new(), replies_left: usize::MAX }));
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: state.clone() };
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|stream| drop(serve(&stream, &state, &reply)))
        });
        server
    }

    /// A chat model that has one thing to say, after it has called `before`.
    pub fn writer(before: impl Fn() + Send + 'static) -> Self {
        Self::start(move |_| {
            before();
            json!({ "choices": [{ "message": { "content": "How many people live in X?" } }] }).to_string()
        })
    }

    /// The options of a build that has this writer.
    pub fn as_writer(&self) -> String {
        format!("--writer {} --writer-model any", self.url)
    }

    /// From then on it drops every connection.
    pub fn stop_after(&self, replies: usize) {
        self.state.lock().unwrap().replies_left = replies;
    }

    pub fn restart(&self) {
        self.stop_after(usize::MAX);
    }

    /// The requests that it has answered since the last call, sorted.
    pub fn take_answered(&self) -> Vec<String> {
        let mut answered = std::mem::take(&mut self.state.lock().unwrap().answered);
        answered.sort();
        answered
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>, reply: &dyn Fn(&str) -> String) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = head.filter_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok()).max();
    let request = io::read_to_string(reader.take(length.unwrap_or(0)))?;
    let (body, mut state) = (reply(&request), state.lock().unwrap());
    let Some(left) = state.replies_left.checked_sub(1) else { return Ok(()) };
    state.replies_left = left;
    state.answered.push(request);
    stream.write_all(
        format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len()).as_bytes(),
    )
}
