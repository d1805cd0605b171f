//! Whole results from an endpoint, or none: pages past its caps, and caches only what was whole.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use pgda_sexpr::{Literal, LiteralKind, XSD};

use super::cache::{Cache, Rows};
use super::http::{CONNECTIONS, Connection, Reply};
use crate::{Options, Result, Sample, Term};

/// The most rows that are fetched by paging.
const MOST_ROWS: u64 = 5_000_000;

/// A query that gives distinct rows, with a value in every column.
#[derive(Clone, Default)]
pub(super) struct Select {
    pub prologue: String,
    pub query: String,
    /// The names of the columns, without `?`.
    pub columns: Vec<&'static str>,
    /// The query's own `LIMIT`.
    pub limit: Option<usize>,
}

impl Select {
    pub fn new(columns: &[&'static str], query: String) -> Self {
        Self { query, columns: columns.to_vec(), ..Self::default() }
    }

    pub fn limit(self, limit: usize) -> Self {
        Self { query: format!("{} LIMIT {limit}", self.query), limit: Some(limit), ..self }
    }

    fn variables(&self) -> String {
        self.columns.iter().map(|column| format!("?{column} ")).collect()
    }
}

pub(super) struct Client {
    pub connection: Connection,
    cache: Cache,
}

impl Client {
    pub fn new(url: &str, options: &Options) -> Result<Self> {
        Ok(Self { connection: Connection::new(url, options)?, cache: Cache::default() })
    }

    /// Runs a job for each item, several at a time, and stops at a failure. These are plain threads,
    /// since a rayon worker that waits for another pool takes on more work until its stack is full.
    pub fn each<T: Sync, R: Send>(&self, items: &[T], job: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
        let (next, done) = (AtomicUsize::new(0), Mutex::new(BTreeMap::new()));
        let work = || {
            while let place = next.fetch_add(1, Relaxed)
                && let Some(item) = items.get(place)
            {
                let result = job(item).inspect_err(|_| next.store(items.len(), Relaxed));
                done.lock().unwrap_or_else(PoisonError::into_inner).insert(place, result);
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..items.len().min(CONNECTIONS) {
                scope.spawn(work);
            }
            work();
        });
        done.into_inner().unwrap_or_else(PoisonError::into_inner).into_values().collect()
    }

    pub fn ask(&self, query: &str) -> Result<bool> {
        let rows = self.cached(query, || {
            let reply = self.connection.send(query)?;
            // Virtuoso 7.2 says yes with a row that holds 1, and no with none.
            let boolean =
                reply.boolean.unwrap_or(reply.rows.iter().flat_map(HashMap::values).any(|cell| cell.as_str() == "1"));
            Ok(vec![Vec::new(); boolean.into()])
        })?;
        Ok(!rows.is_empty())
    }

    pub fn select(&self, select: &Select) -> Result<Rows> {
        let text = format!("{}{}", select.prologue, select.query);
        self.cached(&text, || {
            let reply = self.connection.send(&text)?;
            let has_doubles = reply.rows.iter().flat_map(HashMap::values).any(|term| float_type(term).is_some());
            // Some servers stop at a round number of rows and do not say so.
            let count = reply.rows.len();
            let is_round =
                count >= 100 && (count.is_multiple_of(100) || count.is_power_of_two()) && Some(count) != select.limit;
            if reply.is_capped || is_round || reply.is_virtuoso && has_doubles {
                return self.in_pages(select, reply);
            }
            self.rows(select, reply)
        })
    }

    /// How many rows a query has.
    pub fn count(&self, select: &Select) -> Result<u64> {
        let query = format!("SELECT (COUNT(*) AS ?count) WHERE {{ {{ {} }} }}", select.query);
        let text = format!("{}{query}", select.prologue);
        let rows = self.cached(&text, || self.rows(&Select::new(&["count"], query), self.connection.send(&text)?))?;
        self.number(rows.first().map(|row| &row[0]))
    }

    pub fn number(&self, term: Option<&Term>) -> Result<u64> {
        term.and_then(|term| term.as_str().parse().ok())
            .ok_or_else(|| self.connection.error("it sent a count that is no number"))
    }

    /// Fetches a result in pages. No server promises to keep the order of a subquery, and Virtuoso
    /// refuses a large offset outside one, so the distinct rows are checked against a count.
    fn in_pages(&self, select: &Select, first: Reply) -> Result<Vec<Vec<Term>>> {
        let (total, page) = (self.count(select)?, first.rows.len().max(1) as u64);
        if total == page && !first.is_virtuoso {
            return self.rows(select, first);
        }
        if total > MOST_ROWS {
            return Err(self
                .connection
                .incomplete(format!("it has {total} rows, and at most {MOST_ROWS} are fetched")));
        }
        let Select { prologue, query, columns, .. } = select;
        let variables = select.variables();
        // Virtuoso writes six digits of a double, but all of them in its string.
        let spelled =
            columns.iter().filter(|_| first.is_virtuoso).map(|column| format!("(STR(?{column}) AS ?{column}_text) "));
        let spelled: String = spelled.collect();
        let ordered = format!("SELECT {variables}WHERE {{ {{ {query} }} }} ORDER BY {variables}");
        let offsets: Vec<u64> = (0..total).step_by(page as usize).collect();
        let pages = self.each(&offsets, |offset| {
            let text = format!(
                "{prologue}SELECT {variables}{spelled}WHERE {{ {{ {ordered} }} }} LIMIT {page} OFFSET {offset}"
            );
            self.rows(select, self.connection.send(&text)?)
        })?;
        let rows: BTreeSet<_> = pages.into_iter().flatten().collect();
        if rows.len() as u64 != total {
            return Err(self.connection.incomplete(format!("its pages hold {} of {total} rows", rows.len())));
        }
        Ok(rows.into_iter().collect())
    }

    fn rows(&self, select: &Select, reply: Reply) -> Result<Vec<Vec<Term>>> {
        if reply.boolean.is_some() {
            return Err(self.connection.error("it answered a SELECT with yes or no"));
        }
        let cell = |row: &mut HashMap<String, Term>, column: &str| {
            let term = row.remove(column)?;
            Some(
                float_type(&term)
                    .and_then(|datatype| respelled(row.get(&format!("{column}_text"))?, datatype))
                    .unwrap_or(term),
            )
        };
        // An aggregate of nothing comes as a row with nothing in it.
        let row = |mut row| select.columns.iter().map(|column| cell(&mut row, column)).collect();
        Ok(reply.rows.into_iter().filter_map(row).collect())
    }

    fn cached(&self, text: &str, fetch: impl FnOnce() -> Result<Vec<Vec<Term>>>) -> Result<Rows> {
        self.cache.get_or_fetch(text, Instant::now(), || Ok(Arc::new(Sample::ALL.of(fetch()?))))
    }
}

fn float_type(term: &Term) -> Option<&str> {
    let LiteralKind::Typed(datatype) = &term.as_literal()?.kind else { return None };
    matches!(datatype.strip_prefix(XSD)?, "double" | "float").then_some(datatype)
}

/// A double or a float, in the shortest digits that give the value that `text` spells.
fn respelled(text: &Term, datatype: &str) -> Option<Term> {
    let value = text.as_str().parse().ok().filter(|value: &f64| value.is_finite())?;
    let digits = if datatype.ends_with("float") { (value as f32).to_string() } else { value.to_string() };
    Some(Term::Literal(Literal::typed(digits, datatype)))
}
