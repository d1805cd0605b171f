//! The sentence vectors of a graph's names, for retrieval by meaning alone.

use std::cmp::Reverse;

use itertools::Itertools;
use pgda_graph::LabelIndex;

use crate::encoder::Encoder;
use crate::error::Result;

const MAGIC: &[u8] = b"pgda name vectors 1\n";
/// About a minute's work for a small encoder. Rarer names are found by their words.
const MOST_NAMES: usize = 100_000;

/// A vector for each of the commonest names of a [`LabelIndex`], in its order, rounded to a byte a number.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NameVectors(Vec<u8>);

fn rounded(vector: &[f32]) -> impl Iterator<Item = i8> {
    vector.iter().map(|value| (value * 255.0).round() as i8)
}

impl NameVectors {
    /// Encodes the names. `progress` hears how many are done, and of how many.
    pub fn encode(labels: &LabelIndex, encoder: &dyn Encoder, progress: &dyn Fn(u64, u64)) -> Result<Self> {
        const TOGETHER: usize = 512;
        let (names, mut bytes) = (labels.names(MOST_NAMES)?, MAGIC.to_vec());
        for (done, some) in (0..).step_by(TOGETHER).zip(names.chunks(TOGETHER)) {
            bytes.extend(encoder.encode(some)?.iter().flat_map(|vector| rounded(vector)).map(i8::cast_unsigned));
            progress((done + some.len()) as u64, names.len() as u64);
        }
        Ok(Self(bytes))
    }

    /// Reads what [`Self::as_bytes`] gave. `None` if it is anything else, or of another version.
    pub fn from_bytes(bytes: Vec<u8>) -> Option<Self> {
        bytes.starts_with(MAGIC).then_some(Self(bytes))
    }

    /// The stored form: a line with the format's version, then the vectors.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The `limit` names whose vectors are nearest to that of `text`, nearest first.
    pub(crate) fn nearest<'a>(
        &self,
        labels: &'a LabelIndex,
        encoder: &dyn Encoder,
        text: &str,
        limit: usize,
    ) -> Result<Vec<&'a str>> {
        let wanted = rounded(&encoder.encode(&[text])?.concat()).collect_vec();
        let closeness = |vector: &[u8]| -> i32 {
            vector.iter().zip(&wanted).map(|(&a, &b)| i32::from(a.cast_signed()) * i32::from(b)).sum()
        };
        let ranked = self.0[MAGIC.len()..].chunks(wanted.len().max(1)).map(|vector| Reverse(closeness(vector)));
        Ok(ranked.zip(labels.names(MOST_NAMES)?).k_smallest(limit).map(|(_, name)| name).collect())
    }
}
