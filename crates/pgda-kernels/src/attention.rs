//! Grouped-query attention over a tree of tokens, and rotary positions.
//!
//! Each token lists the tokens that it sees. So one kernel serves a batch with no padding, prompts
//! that share a prefix, and beams that share their history.

use rayon::prelude::*;

use crate::gather::{add_rows, dots};
use crate::lanes::{dot, exp_or_zero, max_of, sum_of, vectorized};
use crate::rows::{map_rows, row};

/// The shape of a row of projections: all query heads, then the key heads, then the value heads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Heads {
    /// The number of query heads.
    pub queries: usize,
    /// The number of key heads, and of value heads. It divides `queries`.
    pub groups: usize,
    /// The width of one head.
    pub size: usize,
}

impl Heads {
    /// The width of all query heads, which is also that of the output.
    pub fn query_width(self) -> usize {
        self.queries * self.size
    }

    /// The width of all key heads, which is also that of all value heads.
    pub fn key_width(self) -> usize {
        self.groups * self.size
    }

    /// The width of a whole row.
    pub fn width(self) -> usize {
        self.query_width() + 2 * self.key_width()
    }

    /// The width of a row of the cache: keys, values, and a gap. Without it, rows that are a power of two
    /// apart would all compete for the same few lines of the CPU's cache.
    pub fn cache_width(self) -> usize {
        2 * self.key_width() + self.size
    }

    fn per_group(self) -> usize {
        self.queries / self.groups
    }

    fn scale(self) -> f32 {
        (self.size as f32).sqrt().recip()
    }
}

/// For each new token, the tokens that it attends to. Cached tokens are numbered first, new ones after.
#[derive(Debug, Clone, Default)]
pub struct Visibility {
    ends: Vec<usize>,
    seen: Vec<u32>,
}

impl Visibility {
    /// Adds a token that sees `tokens`, among them itself.
    pub fn push(&mut self, tokens: impl IntoIterator<Item = u32>) {
        self.seen.extend(tokens);
        self.ends.push(self.seen.len());
    }

    /// The number of new tokens.
    pub fn rows(&self) -> usize {
        self.ends.len()
    }

    /// The tokens that new token `row` sees.
    pub fn seen_by(&self, row: usize) -> &[u32] {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.seen[start..self.ends[row]]
    }
}

/// Rotates the query and key heads of each row by that row's angles, pairing a head's two halves.
/// `cos` and `sin` hold half a head for each row. The gradient is the same rotation with `sin` negated.
pub fn rotate(projections: &[f32], heads: Heads, cos: &[f32], sin: &[f32]) -> Vec<f32> {
    let half = heads.size / 2;
    let rotated = heads.query_width() + heads.key_width();
    map_rows(
        projections.len() / heads.width(),
        heads.width(),
        #[inline(always)]
        |index, output| {
            output.copy_from_slice(row(projections, heads.width(), index));
            let (cos, sin) = (row(cos, half, index), row(sin, half, index));
            for head in output[..rotated].chunks_exact_mut(heads.size) {
                let (first, second) = head.split_at_mut(half);
                for ((x, y), (cos, sin)) in first.iter_mut().zip(second).zip(cos.iter().zip(sin)) {
                    (*x, *y) = (*x * cos - *y * sin, *y * cos + *x * sin);
                }
            }
        },
    )
}

/// The keys and values of one group, wherever they are kept.
#[derive(Clone, Copy)]
struct Group<'a> {
    heads: Heads,
    index: usize,
    projections: &'a [f32],
    cache: &'a [f32],
    cached: usize,
}

impl<'a> Group<'a> {
    fn new(heads: Heads, index: usize, projections: &'a [f32], cache: &'a [f32]) -> Self {
        let cached = cache.len() / heads.cache_width();
        Self { heads, index, projections, cache, cached }
    }

    /// The token's keys and values, from this group's key on.
    #[inline(always)]
    fn entry(self, token: u32) -> &'a [f32] {
        let (heads, token) = (self.heads, token as usize);
        let start = self.index * heads.size;
        match token.checked_sub(self.cached) {
            None => &self.cache[token * heads.cache_width() + start..],
            Some(new) => &self.projections[new * heads.width() + heads.query_width() + start..],
        }
    }

    #[inline(always)]
    fn key(self, token: u32) -> &'a [f32] {
        &self.entry(token)[..self.heads.size]
    }

    #[inline(always)]
    fn value(self, token: u32) -> &'a [f32] {
        &self.entry(token)[self.heads.key_width()..][..self.heads.size]
    }

    /// Where this group's `member`th query head starts in a row.
    #[inline(always)]
    fn column(self, member: usize) -> usize {
        (self.index * self.heads.per_group() + member) * self.heads.size
    }

    #[inline(always)]
    fn query(self, row: usize, member: usize) -> &'a [f32] {
        &self.projections[row * self.heads.width() + self.column(member)..][..self.heads.size]
    }

    /// Fills `weights` with the share of attention that `query` gives to each of `seen`.
    #[inline(always)]
    fn weigh(self, query: &[f32], seen: &[u32], weights: &mut Vec<f32>) {
        weights.resize(seen.len(), 0.0);
        dots(weights, self.heads.scale(), query, seen.iter().map(|&token| self.key(token)));
        let largest = max_of(weights, |x| x);
        for weight in weights.iter_mut() {
            *weight = exp_or_zero(*weight - largest);
        }
        let share = sum_of(weights, |x| x).recip();
        for weight in weights.iter_mut() {
            *weight *= share;
        }
    }
}

/// Attention for the new tokens' `projections`. `cache` has a [row](Heads::cache_width) for each earlier token.
pub fn attention(projections: &[f32], cache: &[f32], heads: Heads, visibility: &Visibility) -> Vec<f32> {
    let width = heads.query_width();
    let mut output = vec![0.0; visibility.rows() * width];
    // Neighbouring rows see mostly the same tokens, so a task takes them through one group at a time.
    let rows_per_task = visibility.rows().div_ceil(rayon::current_num_threads()).clamp(1, 32);
    output.par_chunks_mut(rows_per_task * width).enumerate().for_each(|(task, output)| {
        vectorized(
            #[inline(always)]
            || {
                let mut weights = Vec::new();
                for group in 0..heads.groups {
                    let group = Group::new(heads, group, projections, cache);
                    for (row, output) in (task * rows_per_task..).zip(output.chunks_exact_mut(width)) {
                        let seen = visibility.seen_by(row);
                        for member in 0..heads.per_group() {
                            group.weigh(group.query(row, member), seen, &mut weights);
                            let output = &mut output[group.column(member)..][..heads.size];
                            add_rows(
                                output,
                                weights.iter().zip(seen).map(|(&weight, &token)| (weight, group.value(token))),
                            );
                        }
                    }
                }
            },
        )
    });
    output
}

/// The gradient of [`attention`] with an empty cache, for its projections.
pub fn attention_backward(projections: &[f32], heads: Heads, visibility: &Visibility, gradient: &[f32]) -> Vec<f32> {
    let by_group: Vec<[Vec<f32>; 3]> = (0..heads.groups)
        .into_par_iter()
        .map(|group| {
            vectorized(
                #[inline(always)]
                || group_backward(Group::new(heads, group, projections, &[]), visibility, gradient),
            )
        })
        .collect();
    let rows = visibility.rows();
    let mut output = Vec::with_capacity(projections.len());
    for index in 0..rows {
        for part in 0..3 {
            for group in &by_group {
                output.extend_from_slice(row(&group[part], group[part].len() / rows, index));
            }
        }
    }
    output
}

/// The gradients for one group's queries, keys and values.
#[inline(always)]
fn group_backward(group: Group, visibility: &Visibility, gradient: &[f32]) -> [Vec<f32>; 3] {
    let (heads, rows) = (group.heads, visibility.rows());
    let size = heads.size;
    let mut for_queries = vec![0.0; rows * heads.per_group() * size];
    let (mut for_keys, mut for_values) = (vec![0.0; rows * size], vec![0.0; rows * size]);
    let (mut weights, mut for_scores) = (vec![Vec::new(); heads.per_group()], vec![Vec::new(); heads.per_group()]);
    let (mut queries, mut gradients) = (Vec::new(), Vec::new());
    for (row, for_queries) in for_queries.chunks_exact_mut(heads.per_group() * size).enumerate() {
        let seen = visibility.seen_by(row);
        queries.clear();
        gradients.clear();
        for (member, for_query) in for_queries.chunks_exact_mut(size).enumerate() {
            queries.push(group.query(row, member));
            gradients.push(&gradient[row * heads.query_width() + group.column(member)..][..size]);
            let (weights, for_scores) = (&mut weights[member], &mut for_scores[member]);
            group.weigh(queries[member], seen, weights);
            for_scores.resize(seen.len(), 0.0);
            dots(for_scores, heads.scale(), gradients[member], seen.iter().map(|&token| group.value(token)));
            let mean = dot(weights, for_scores);
            for (for_score, weight) in for_scores.iter_mut().zip(&*weights) {
                *for_score = weight * (*for_score - mean);
            }
            add_rows(for_query, for_scores.iter().zip(seen).map(|(&for_score, &token)| (for_score, group.key(token))));
        }
        // All of the group's heads at once, so that each token's sums are read and written once.
        for (place, &token) in seen.iter().enumerate() {
            let start = token as usize * size;
            add_rows(
                &mut for_keys[start..][..size],
                for_scores.iter().zip(&queries).map(|(own, &query)| (own[place], query)),
            );
            add_rows(
                &mut for_values[start..][..size],
                weights.iter().zip(&gradients).map(|(own, &gradient)| (own[place], gradient)),
            );
        }
    }
    [for_queries, for_keys, for_values]
}
