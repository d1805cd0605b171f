//! The augmenters, by name.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Augmented, Error, Inputs, Settings};

/// One of the augmenters. Its name is the `source` of its records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Augmenter {
    /// [`spqg`](crate::spqg())
    Spqg,
    /// [`spqr`](crate::spqr())
    Spqr,
    /// [`arpe`](crate::arpe())
    Arpe,
    /// [`cold`](crate::cold())
    Cold,
}

impl Augmenter {
    /// All of them, in the order to run them in.
    pub const ALL: [Self; 4] = [Self::Spqg, Self::Spqr, Self::Arpe, Self::Cold];

    /// `spqg`, `spqr`, `arpe` or `cold`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Spqg => "spqg",
            Self::Spqr => "spqr",
            Self::Arpe => "arpe",
            Self::Cold => "cold",
        }
    }

    /// Runs it.
    pub fn run(self, inputs: Inputs<'_>, settings: &Settings, seed: u64) -> Result<Augmented, Error> {
        match self {
            Self::Spqg => crate::spqg(inputs, settings, seed),
            Self::Spqr => crate::spqr(inputs, settings, seed),
            Self::Arpe => crate::arpe(inputs, settings, seed),
            Self::Cold => crate::cold(inputs, settings, seed),
        }
    }
}

impl fmt::Display for Augmenter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Augmenter {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.into_iter().find(|augmenter| augmenter.name().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| Error::UnknownAugmenter(name.to_owned()))
    }
}
