//! The round trip: words must lead back to what they were written for.

use crate::{Error, Inputs, WriterError};

/// Says which of some plain readings a text means. It must not have been trained on that text.
pub trait Judge {
    /// The place of the reading that `text` is nearest to in meaning. There are at least two.
    fn likeliest(&self, text: &str, readings: &[&str]) -> Result<usize, WriterError>;
}

impl Inputs<'_> {
    /// The judge's choice among `readings`; with no judge, or nothing to choose from, the first.
    pub(crate) fn likeliest(&self, text: &str, readings: &[&str]) -> Result<usize, Error> {
        let judge = self.judge.filter(|_| readings.len() > 1);
        judge.map_or(Ok(0), |judge| judge.likeliest(text, readings).map_err(Error::Judge))
    }

    /// Whether the judge takes `text` for `own` and for none of its `rivals`.
    pub(crate) fn leads_back(&self, text: &str, own: &str, rivals: &[String]) -> Result<bool, Error> {
        let readings: Vec<&str> =
            [own].into_iter().chain(rivals.iter().map(String::as_str).filter(|rival| *rival != own)).collect();
        Ok(self.likeliest(text, &readings)? == 0)
    }
}
