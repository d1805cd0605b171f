//! Similarity by meaning.

use crate::error::Result;

/// Turns texts into unit vectors, whose dot product is their similarity.
pub trait Encoder: Sync {
    /// One vector for each text.
    fn encode(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>>;
}

#[cfg(feature = "encoder")]
impl Encoder for pgda_model::SentenceEncoder {
    fn encode(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        Self::encode(self, texts).map_err(|error| crate::Error::Encoder(error.into()))
    }
}

/// The similarity of two of an encoder's vectors, from -1 to 1.
pub fn similarity(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Of `pool`, the at most `limit` things whose text is at least `floor` similar to `wanted`, nearest first.
pub(crate) fn nearest<T>(
    encoder: &dyn Encoder,
    wanted: &str,
    pool: Vec<(T, &str)>,
    limit: usize,
    floor: f32,
) -> Result<Vec<T>> {
    if pool.is_empty() {
        return Ok(Vec::new());
    }
    let texts: Vec<&str> = pool.iter().map(|(_, text)| *text).chain([wanted]).collect();
    let mut vectors = encoder.encode(&texts)?;
    let wanted = vectors.pop().unwrap_or_default();
    let similarities = vectors.iter().map(|vector| similarity(vector, &wanted));
    let mut ranked: Vec<_> = similarities.zip(pool).filter(|(similarity, _)| *similarity >= floor).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(ranked.into_iter().take(limit).map(|(_, (thing, _))| thing).collect())
}
