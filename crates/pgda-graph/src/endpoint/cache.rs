//! Recent results, by their query. They expire, so that a running program sees the graph change.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::Term;

const LIFE: Duration = Duration::from_secs(600);
/// Once this much has been put in, the cache starts afresh.
const MOST_BYTES: usize = 128 << 20;

/// Sorted and distinct.
pub(super) type Rows = Arc<Vec<Vec<Term>>>;

#[derive(Default)]
pub(super) struct Cache(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    by_query: HashMap<String, (Instant, Rows)>,
    bytes: usize,
}

impl Cache {
    pub fn get(&self, query: &str, now: Instant) -> Option<Rows> {
        self.lock().by_query.get(query).filter(|(since, _)| now - *since < LIFE).map(|(_, rows)| rows.clone())
    }

    pub fn put(&self, query: &str, rows: Rows, now: Instant) {
        let bytes =
            query.len() + rows.iter().flatten().map(|term| size_of::<Term>() + term.as_str().len()).sum::<usize>();
        let mut entries = self.lock();
        if entries.bytes + bytes > MOST_BYTES {
            *entries = Entries::default();
        }
        entries.bytes += bytes;
        entries.by_query.insert(query.to_owned(), (now, rows));
    }

    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[test]
fn a_result_lasts_ten_minutes_from_its_fetch() {
    let (cache, start) = (Cache::default(), Instant::now());
    let after = |seconds| start + Duration::from_secs(seconds);
    let (nobody, ann) = (Rows::default(), Arc::new(vec![vec![Term::iri("http://a/ann")]]));
    cache.put("who", nobody.clone(), start);
    assert_eq!([599, 600].map(|seconds| cache.get("who", after(seconds))), [Some(nobody), None]);
    cache.put("who", ann.clone(), after(600));
    assert_eq!([1199, 1200].map(|seconds| cache.get("who", after(seconds))), [Some(ann), None]);
}
