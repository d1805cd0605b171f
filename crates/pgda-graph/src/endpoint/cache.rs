//! Recent results, by their query. They expire, so that a running program sees the graph change.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::{Result, Term};

const LIFE: Duration = Duration::from_secs(600);
/// Once this much has been put in, the cache starts afresh.
const MOST_BYTES: usize = 128 << 20;

/// Sorted and distinct.
pub(super) type Rows = Arc<Vec<Vec<Term>>>;

/// A result with the time at which it was asked for. It is locked while it is fetched.
type Slot = Arc<Mutex<Option<(Instant, Rows)>>>;

#[derive(Default)]
pub(super) struct Cache(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    by_query: HashMap<String, Slot>,
    bytes: usize,
}

impl Cache {
    /// Threads that want one result at once wait for the first, so the server is asked once.
    /// `fetch` must not use rayon, whose waiting worker could take on a job that wants this slot.
    pub fn get_or_fetch(&self, query: &str, now: Instant, fetch: impl FnOnce() -> Result<Rows>) -> Result<Rows> {
        let slot = self.slot(query);
        let mut kept = lock(&slot);
        if let Some((_, rows)) = kept.as_ref().filter(|(since, _)| now - *since < LIFE) {
            return Ok(rows.clone());
        }
        let rows = fetch()?;
        *kept = Some((now, rows.clone()));
        let bytes = rows.iter().flatten().map(|term| size_of::<Term>() + term.as_str().len()).sum();
        let mut entries = lock(&self.0);
        entries.make_room(bytes);
        entries.by_query.insert(query.to_owned(), slot.clone());
        Ok(rows)
    }

    fn slot(&self, query: &str) -> Slot {
        let mut entries = lock(&self.0);
        if !entries.by_query.contains_key(query) {
            entries.make_room(query.len());
        }
        entries.by_query.entry(query.to_owned()).or_default().clone()
    }
}

impl Entries {
    fn make_room(&mut self, bytes: usize) {
        if self.bytes + bytes > MOST_BYTES {
            *self = Self::default();
        }
        self.bytes += bytes;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[test]
fn a_result_lasts_ten_minutes_from_its_fetch() {
    let (cache, start) = (Cache::default(), Instant::now());
    // Each fetch has as many rows as seconds have passed.
    let fetched_at = |seconds: usize| {
        let now = start + Duration::from_secs(seconds as u64);
        cache.get_or_fetch("who", now, || Ok(Arc::new(vec![Vec::new(); seconds]))).unwrap().len()
    };
    assert_eq!([0, 599, 600, 1199, 1200].map(fetched_at), [0, 0, 600, 600, 1200]);
}
