//! Going through a test set quickly, and still learning how long one question takes.

use std::time::Instant;

/// About so many questions, spread over the set, are asked alone and timed.
const TIMED: usize = 32;
const MOST_TOGETHER: usize = 32;

/// The replies of `ask` to all `questions`, and the median seconds for one that is asked alone.
pub(crate) fn run<Q, R, E>(
    questions: &[Q],
    progress: &dyn Fn(usize, usize),
    ask: impl Fn(&[Q]) -> Result<Vec<R>, E>,
) -> Result<(Vec<R>, f64), E> {
    let (mut replies, mut seconds) = (Vec::new(), Vec::new());
    for stretch in questions.chunks((questions.len() / TIMED).max(1)) {
        let start = Instant::now();
        replies.extend(ask(&stretch[..1])?);
        seconds.push(start.elapsed().as_secs_f64());
        for together in stretch[1..].chunks(MOST_TOGETHER) {
            replies.extend(ask(together)?);
        }
        progress(replies.len(), questions.len());
    }
    seconds.sort_by(f64::total_cmp);
    Ok((replies, seconds.get(seconds.len() / 2).copied().unwrap_or_default()))
}
