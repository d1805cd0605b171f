//! A writer behind OpenAI's chat API: vLLM, llama.cpp, Ollama or a hosted service.

use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

use crate::{Deliver, Reply, Request, Writer, WriterError};

const ATTEMPTS: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
const TIMEOUT: Duration = Duration::from_secs(600);
/// For a greeting before the reply, and a word after it.
const SPARE_TOKENS: usize = 32;
const REASONING_TOKENS: usize = 4096;

/// A model on a server that the user has named. Deliberately not `Debug`, since it holds the key.
pub struct ServerWriter {
    agent: Agent,
    address: String,
    model: String,
    key: Option<String>,
    concurrency: usize,
    /// Set once a reply has shown that the model reasons before it answers.
    reasons: AtomicBool,
    /// Set once the server has asked for `max_completion_tokens`, as OpenAI's does for some models.
    has_new_limit: AtomicBool,
}

enum Failure {
    /// Worth another try, after the pause that the server asks for, if any.
    Passing(String, Option<Duration>),
    Final(String),
}

impl ServerWriter {
    /// The environment variable whose value is sent as a bearer token.
    pub const KEY_VARIABLE: &str = "PGDA_WRITER_KEY";

    /// Whether a writer's name is the address of a server.
    pub fn is_address(name: &str) -> bool {
        pgda_graph::GraphSource::new(name).is_endpoint()
    }

    /// Refuses an address that is malformed, or that may hold a secret.
    pub fn check_address(address: &str) -> Result<(), WriterError> {
        Self::check(address).map(drop)
    }

    fn check(address: &str) -> Result<Uri, WriterError> {
        let uri: Uri = address.parse().map_err(|_| "its address is not a valid URL")?;
        if uri.authority().ok_or("its address has no host")?.as_str().contains('@') || uri.query().is_some() {
            let cause = "its address holds credentials or a query, which would be saved with it";
            return Err(format!("{cause}; put a key in {}", Self::KEY_VARIABLE).into());
        }
        Ok(uri)
    }

    /// A writer for the API at `address`, such as `http://localhost:8000/v1`, with at most `concurrency` requests
    /// in flight. With no `model`, the server is asked for its only one.
    pub fn connect(address: &str, model: Option<&str>, concurrency: usize) -> Result<Self, WriterError> {
        let uri = Self::check(address)?;
        let mut config = Agent::config_builder()
            .timeout_global(Some(TIMEOUT))
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections_per_host(concurrency)
            .user_agent(concat!("pgda/", env!("CARGO_PKG_VERSION")))
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        if host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()) {
            // What is meant for this machine must not pass through a proxy.
            config = config.proxy(None);
        }
        let address = address.trim_end_matches('/').trim_end_matches("/chat/completions");
        let mut writer = Self {
            agent: config.build().into(),
            address: if uri.path() == "/" { format!("{address}/v1") } else { address.to_owned() },
            model: model.unwrap_or_default().to_owned(),
            key: std::env::var(Self::KEY_VARIABLE).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty()),
            concurrency: concurrency.max(1),
            reasons: AtomicBool::new(false),
            has_new_limit: AtomicBool::new(false),
        };
        if model.is_none() {
            writer.model = writer.only_model()?;
        }
        Ok(writer)
    }

    /// The address and the model, which together decide its replies.
    pub fn identity(&self) -> String {
        format!("{} at {}", self.model, self.address)
    }

    fn only_model(&self) -> Result<String, String> {
        let listed = self.call("models", &|| None)?;
        let names = listed["data"].as_array().into_iter().flatten().filter_map(|model| model["id"].as_str());
        match names.take(8).collect::<Vec<_>>()[..] {
            [only] => Ok(only.to_owned()),
            ref names => Err(format!("{}: name the model to use; it has {names:?}", self.address)),
        }
    }

    /// A reply that is cut may be reasoning with no tag to show it, so it gets one more try with room, and is then empty.
    fn reply(&self, request: &Request, temperature: f32) -> Result<Reply, String> {
        let (mut tokens, mut has_room) = (0, self.reasons.load(Relaxed));
        loop {
            let limit = request.max_tokens + if has_room { REASONING_TOKENS } else { SPARE_TOKENS };
            let answer = self.call("chat/completions", &|| {
                let field = if self.has_new_limit.load(Relaxed) { "max_completion_tokens" } else { "max_tokens" };
                Some(json!({ "model": self.model, "messages": request.messages, "temperature": temperature, "seed": request.seed, field: limit }))
            });
            let answer = match answer {
                // The server's context may be too small for that much room.
                Err(cause) if has_room && !self.reasons.load(Relaxed) && cause.contains("400 Bad Request") => {
                    return Ok(Reply { cut: true, tokens, ..Reply::default() });
                }
                answer => answer?,
            };
            tokens += answer["usage"]["total_tokens"].as_u64().unwrap_or(0);
            let choice = &answer["choices"][0];
            let message = choice["message"]
                .as_object()
                .ok_or_else(|| format!("{}: its reply is no chat completion", self.address))?;
            let field = |name: &str| message.get(name).and_then(Value::as_str).unwrap_or_default();
            let text = field("content");
            if text.contains("think>") || !field("reasoning_content").is_empty() || !field("reasoning").is_empty() {
                self.reasons.store(true, Relaxed);
            }
            let cut = choice["finish_reason"] == "length";
            if !cut || has_room {
                let is_answer = !cut || text.contains("</think>");
                return Ok(Reply { text: if is_answer { text.to_owned() } else { String::new() }, cut, tokens });
            }
            has_room = true;
        }
    }

    /// Posts the body, or with none gets the path.
    fn call(&self, path: &str, body: &dyn Fn() -> Option<Value>) -> Result<Value, String> {
        let mut attempt = 1;
        let cause = loop {
            let (cause, asked) = match self.attempt(path, body()) {
                Ok(answer) => return Ok(answer),
                Err(Failure::Final(cause)) => break cause,
                Err(Failure::Passing(cause, asked)) => (cause, asked),
            };
            let pause = asked.unwrap_or(FIRST_PAUSE * (1 << (attempt - 1)));
            if pause > LONGEST_PAUSE {
                break format!("{cause}; it asks for a pause of {} seconds", pause.as_secs());
            } else if attempt == ATTEMPTS {
                break format!("{cause} (attempt {attempt})");
            }
            tracing::debug!(server = self.address, cause, ?pause, "trying again");
            std::thread::sleep(pause);
            attempt += 1;
        };
        Err(format!("{}: {cause}", self.address))
    }

    fn attempt(&self, path: &str, body: Option<Value>) -> Result<Value, Failure> {
        let mut request = ureq::http::Request::builder().uri(format!("{}/{path}", self.address));
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let sent = match body {
            Some(body) => request
                .method("POST")
                .header("Content-Type", "application/json")
                .body(body.to_string())
                .map(|request| self.agent.run(request)),
            None => request.body(()).map(|request| self.agent.run(request)),
        };
        let lost = |error: ureq::Error| match error {
            ureq::Error::Io(_) | ureq::Error::ConnectionFailed => {
                Failure::Passing(format!("the connection failed: {error}"), None)
            }
            _ => Failure::Final(error.to_string()),
        };
        let mut response = sent.map_err(|cause| Failure::Final(cause.to_string()))?.map_err(lost)?;
        let (status, text) = (response.status(), response.body_mut().read_to_string().map_err(lost)?);
        let cause = || format!("{status}: {}", self.excerpt(&text));
        match status.as_u16() {
            200 => serde_json::from_str(&text)
                .map_err(|_| Failure::Final(format!("its reply is not JSON: {}", self.excerpt(&text)))),
            // The body is left out, since some servers repeat a part of the key.
            401 | 403 => Err(Failure::Final(format!("{status}; the key is read from {}", Self::KEY_VARIABLE))),
            400 if text.contains("max_completion_tokens") => {
                self.has_new_limit.store(true, Relaxed);
                Err(Failure::Passing(cause(), Some(Duration::ZERO)))
            }
            408 | 429 | 500..=599 => {
                let asked = response.headers().get("retry-after").and_then(|value| pause_in(value.to_str().ok()?));
                Err(Failure::Passing(cause(), asked))
            }
            _ => Err(Failure::Final(cause())),
        }
    }

    fn excerpt(&self, text: &str) -> String {
        let text = self.key.as_ref().map_or_else(|| text.to_owned(), |key| text.replace(key, "[key]"));
        text.chars().filter(|letter| !letter.is_control()).take(300).collect()
    }
}

/// `Retry-After` holds seconds or a date.
fn pause_in(header: &str) -> Option<Duration> {
    let until_date =
        || Some(httpdate::parse_http_date(header).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    header.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(until_date)
}

impl Writer for ServerWriter {
    fn write(&self, requests: &[Request], temperature: f32, deliver: Deliver<'_>) -> Result<(), WriterError> {
        let (next, (sender, replies)) = (&AtomicUsize::new(0), mpsc::channel());
        std::thread::scope(|scope| {
            for sender in std::iter::repeat_n(sender, self.concurrency.min(requests.len())) {
                scope.spawn(move || {
                    loop {
                        let place = next.fetch_add(1, Relaxed);
                        let Some(request) = requests.get(place) else { break };
                        let reply = self.reply(request, temperature);
                        if reply.is_err() {
                            next.store(requests.len(), Relaxed);
                        }
                        sender.send((place, reply)).ok();
                    }
                });
            }
            // After a failure, the replies in flight are still delivered, as they are paid for.
            let outcomes = replies.into_iter().map(|(place, reply)| reply.map(|reply| deliver(place, reply)));
            Ok(outcomes.fold(Ok(()), Result::and)?)
        })
    }
}
