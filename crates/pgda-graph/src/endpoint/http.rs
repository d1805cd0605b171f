//! One request to a SPARQL endpoint: credentials, the time limit, retries, and the signs of a cut result.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use crate::{Error, Options, Result, Term};

/// The most requests in flight.
pub(super) const CONNECTIONS: usize = 8;
const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const LARGEST_REPLY: u64 = 512 << 20;
/// More than the pages of one slow form that can be in flight.
const MOST_TIMEOUTS_IN_A_ROW: usize = 10;
/// Any server that is well answers this at once.
const PROBE: &str = "ASK { ?s ?p ?o }";

/// What a server sent.
pub(super) struct Reply {
    pub rows: Vec<HashMap<String, Term>>,
    pub boolean: Option<bool>,
    /// Whether it says that it stopped at its cap on rows.
    pub is_capped: bool,
    pub is_virtuoso: bool,
}

/// Deliberately not `Debug`, since it holds the credentials.
pub(super) struct Connection {
    agent: Agent,
    url: String,
    /// The address without its query string, which may hold a key.
    pub shown: String,
    authorization: Option<String>,
    graphs: Vec<String>,
    timeout: f64,
    timeouts_in_a_row: AtomicUsize,
    in_flight: Mutex<usize>,
    one_ended: Condvar,
}

enum Failure {
    /// Worth another try, after the pause that the server asks for, if any.
    Passing(String, Option<Duration>),
    Final(Error),
}

impl Connection {
    pub fn new(url: &str, options: &Options) -> Result<Self> {
        let refuse = |reason: &str| Error::Endpoint { url: "the endpoint".into(), reason: reason.into() };
        let address: Uri = url.parse().map_err(|_| refuse("its address is not a valid URL"))?;
        let host = address.authority().ok_or_else(|| refuse("its address has no host"))?.as_str();
        if host.contains('@') {
            return Err(refuse(
                "its address holds credentials, which would be saved with it; set PGDA_SPARQL_HOST, PGDA_SPARQL_USER and PGDA_SPARQL_PASSWORD instead",
            ));
        }
        let timeout = Duration::try_from_secs_f64(options.timeout).ok().filter(|timeout| !timeout.is_zero());
        let config = Agent::config_builder()
            .timeout_global(Some(timeout.ok_or_else(|| refuse("its timeout must be a positive number of seconds"))?))
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections_per_host(CONNECTIONS)
            .user_agent(concat!("pgda/", env!("CARGO_PKG_VERSION")))
            .accept("application/sparql-results+json")
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        Ok(Self {
            agent: config.build().into(),
            url: url.to_owned(),
            shown: url.split('?').next().unwrap_or(url).to_owned(),
            authorization: authorization(host, |name| std::env::var(name).ok()),
            graphs: options.graphs.clone(),
            timeout: options.timeout,
            timeouts_in_a_row: AtomicUsize::new(0),
            in_flight: Mutex::new(0),
            one_ended: Condvar::new(),
        })
    }

    pub fn error(&self, reason: impl Into<String>) -> Error {
        Error::Endpoint { url: self.shown.clone(), reason: reason.into() }
    }

    pub fn incomplete(&self, reason: impl Into<String>) -> Error {
        Error::Incomplete { url: self.shown.clone(), reason: reason.into() }
    }

    /// A timeout is the query's fault, and so may be passed over, only while the server answers others.
    pub fn send(&self, query: &str) -> Result<Reply> {
        let stalled = |sign| self.error(format!("it has stalled: it did not answer within {} s, {sign}", self.timeout));
        match self.send_with_retries(query) {
            Err(timeout @ Error::Timeout { .. }) => {
                let in_a_row = self.timeouts_in_a_row.fetch_add(1, Relaxed) + 1;
                if in_a_row >= MOST_TIMEOUTS_IN_A_ROW {
                    return Err(stalled(format!("{in_a_row} times in a row")));
                }
                Err(match self.send_with_retries(PROBE) {
                    Ok(_) => timeout,
                    Err(Error::Timeout { .. }) => stalled(format!("not even `{PROBE}`")),
                    Err(error) => error,
                })
            }
            reply => reply.inspect(|_| self.timeouts_in_a_row.store(0, Relaxed)),
        }
    }

    fn send_with_retries(&self, query: &str) -> Result<Reply> {
        tracing::trace!(endpoint = self.shown, query);
        let mut attempt = 0;
        loop {
            let (reason, asked) = match self.in_turn(|| self.attempt(query)) {
                Ok(reply) => return Ok(reply),
                Err(Failure::Final(error)) => return Err(error),
                Err(Failure::Passing(reason, asked)) => (reason, asked),
            };
            let pause = asked.unwrap_or(FIRST_PAUSE * (1 << attempt));
            if attempt == RETRIES || pause > LONGEST_PAUSE {
                return Err(self.error(format!("{reason} (attempt {})", attempt + 1)));
            }
            tracing::debug!(endpoint = self.shown, reason, ?pause, "trying again");
            std::thread::sleep(pause);
            attempt += 1;
        }
    }

    /// Waits until fewer than [`CONNECTIONS`] requests are in flight, from whichever threads.
    fn in_turn<T>(&self, request: impl FnOnce() -> T) -> T {
        let count = || self.in_flight.lock().unwrap_or_else(PoisonError::into_inner);
        *self.one_ended.wait_while(count(), |count| *count == CONNECTIONS).unwrap_or_else(PoisonError::into_inner) += 1;
        let outcome = request();
        *count() -= 1;
        self.one_ended.notify_one();
        outcome
    }

    fn attempt(&self, query: &str) -> Result<Reply, Failure> {
        let mut request = self.agent.post(&self.url);
        if let Some(authorization) = &self.authorization {
            request = request.header("Authorization", authorization);
        }
        let graphs = self.graphs.iter().map(|graph| ("default-graph-uri", &**graph));
        let mut response = request.send_form(graphs.chain([("query", query)])).map_err(|error| self.failure(error))?;
        let body = response.body_mut().with_config().limit(LARGEST_REPLY).read_to_vec();
        self.read(&response, &body.map_err(|error| self.failure(error))?)
    }

    fn timed_out(&self) -> Failure {
        Failure::Final(Error::Timeout { url: self.shown.clone(), seconds: self.timeout })
    }

    fn failure(&self, error: ureq::Error) -> Failure {
        match error {
            ureq::Error::Timeout(_) => self.timed_out(),
            ureq::Error::Io(_) | ureq::Error::ConnectionFailed => {
                Failure::Passing(format!("the connection failed: {error}"), None)
            }
            ureq::Error::BodyExceedsLimit(_) => Failure::Final(self.incomplete("it is larger than 512 MiB")),
            _ => Failure::Final(self.error(error.to_string())),
        }
    }

    fn read(&self, response: &Response<Body>, body: &[u8]) -> Result<Reply, Failure> {
        let header = |name| response.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        let (status, fail) = (response.status(), |reason| Err(Failure::Final(self.error(reason))));
        let excerpt = || {
            let text = String::from_utf8_lossy(&body[..body.len().min(300)]).into_owned();
            text.split(char::is_control).find(|line| !line.trim().is_empty()).unwrap_or_default().to_owned()
        };
        match status.as_u16() {
            200 => (),
            206 => return Err(Failure::Final(self.incomplete("it says so, with status 206"))),
            300..=399 => {
                return fail(format!("it has moved to {}; use that address", header("location").unwrap_or("?")));
            }
            // The body is left out, since some servers repeat what they were sent.
            401 | 403 => {
                return fail(format!(
                    "{status}; credentials are sent only to the host in PGDA_SPARQL_HOST, from PGDA_SPARQL_TOKEN or from PGDA_SPARQL_USER and PGDA_SPARQL_PASSWORD"
                ));
            }
            408 | 504 => return Err(self.timed_out()),
            429 | 502 | 503 => {
                let asked = header("retry-after").and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
                return Err(Failure::Passing(status.to_string(), asked));
            }
            _ if excerpt().contains("S1T00") => return Err(self.timed_out()),
            _ => return fail(format!("{status}: {}", excerpt())),
        }
        // Virtuoso answers 200 with whatever it found before its time ran out.
        if let Some(state) = header("x-sql-state") {
            return Err(Failure::Final(self.incomplete(format!("it stopped early, in state {state}"))));
        }
        let (rows, boolean) = match serde_json::from_slice(body) {
            Ok(Results { results: Some(Bindings { bindings }), boolean: None }) => (bindings, None),
            Ok(Results { boolean: Some(boolean), .. }) => (Vec::new(), Some(boolean)),
            Err(error) if error.is_eof() && !body.is_empty() => {
                return Err(Failure::Final(self.incomplete("it breaks off")));
            }
            _ => return fail(format!("the reply is not a SPARQL result in JSON: {}", excerpt())),
        };
        Ok(Reply {
            rows: rows
                .into_iter()
                .map(|row| row.into_iter().map(|(name, cell)| (name, cell.into())).collect())
                .collect(),
            boolean,
            is_capped: header("x-sparql-maxrows").is_some(),
            is_virtuoso: header("server").is_some_and(|server| server.starts_with("Virtuoso")),
        })
    }
}

/// The header for the credentials in the environment. They belong to one host, so that naming
/// another endpoint, or opening someone else's answerer, cannot give them away.
fn authorization(host: &str, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    variable("PGDA_SPARQL_HOST").filter(|wanted| wanted.eq_ignore_ascii_case(host))?;
    if let Some(token) = variable("PGDA_SPARQL_TOKEN") {
        return Some(format!("Bearer {}", token.trim()));
    }
    let pair = format!("{}:{}", variable("PGDA_SPARQL_USER")?, variable("PGDA_SPARQL_PASSWORD").unwrap_or_default());
    Some(format!("Basic {}", BASE64_STANDARD.encode(pair)))
}

/// SPARQL's JSON results. Read here, since strict readers refuse Virtuoso's blank node labels.
#[derive(Deserialize)]
struct Results {
    results: Option<Bindings>,
    boolean: Option<bool>,
}

#[derive(Deserialize)]
struct Bindings {
    bindings: Vec<HashMap<String, Cell>>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Cell {
    Uri {
        value: String,
    },
    Bnode {
        value: String,
    },
    #[serde(alias = "typed-literal")]
    Literal {
        value: String,
        #[serde(rename = "xml:lang")]
        language: Option<String>,
        #[serde(default)]
        datatype: String,
    },
}

impl From<Cell> for Term {
    fn from(cell: Cell) -> Self {
        match cell {
            Cell::Uri { value } => Self::Iri(value),
            Cell::Bnode { value } => Self::Blank(value),
            Cell::Literal { value, language, datatype } => Self::literal(&value, language.as_deref(), &datatype),
        }
    }
}

#[test]
fn credentials_go_to_their_own_host_only() {
    let variables = HashMap::from([
        ("PGDA_SPARQL_HOST", "example.org:8890"),
        ("PGDA_SPARQL_USER", "ann"),
        ("PGDA_SPARQL_PASSWORD", "pw"),
    ]);
    let variable = |name: &str| variables.get(name).map(|value| value.to_string());
    assert_eq!(authorization("Example.org:8890", variable).as_deref(), Some("Basic YW5uOnB3"));
    assert_eq!(authorization("example.org", variable), None);
    assert_eq!(authorization("example.org:8890", |name| variable(name).filter(|_| !name.ends_with("HOST"))), None);
}
