//! A grid of builds, as a TOML file.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use pgda::{GraphSource, Recipe, Settings};
use serde::Deserialize;
use serde_json::Value;

use crate::error::Error;

const VERSION: u32 = 1;
const MOST_BYTES: u64 = 1 << 20;
const KEYS: [&str; 16] = [
    "version",
    "title",
    "graph",
    "graph_options",
    "surface_forms",
    "train",
    "test",
    "train_questions",
    "test_questions",
    "recipe",
    "seeds",
    "oracle",
    "paraphrase",
    "counts_only",
    "settings",
    "cells",
];
const CELL_KEYS: [&str; 2] = ["name", "settings"];

/// What to build and score.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Plan {
    /// The stem of the files that it writes: that of its own.
    #[serde(skip)]
    pub name: String,
    /// Heads the tables and the plot.
    pub title: String,
    /// A file, a store or an endpoint.
    pub graph: String,
    /// How to read it.
    pub graph_options: pgda::graph::Options,
    /// A table of names in FACC1's layout, in place of a scan for labels.
    pub surface_forms: Option<PathBuf>,
    /// The training records, if any.
    pub train: Option<PathBuf>,
    /// The test records.
    pub test: PathBuf,
    /// Uses only so many of the training records, spread evenly over the file.
    pub train_questions: Option<usize>,
    /// The same for the test records.
    pub test_questions: Option<usize>,
    /// `guided`, the default, or `paper`.
    pub recipe: Option<String>,
    /// Each cell is built once for each. The default is 0 alone.
    pub seeds: Vec<u64>,
    /// Also scores with each question's entities given.
    pub oracle: bool,
    /// Also scores on the test questions as SPQR rewords them.
    pub paraphrase: bool,
    /// Only runs the augmenters, and counts what they keep.
    pub counts_only: bool,
    /// Changes to the recipe for all cells, [by name](Settings::set).
    pub settings: serde_json::Map<String, Value>,
    /// The rows of the tables. The others are compared with the first.
    pub cells: Vec<Cell>,
}

/// One row.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Cell {
    /// What the tables call it.
    pub name: String,
    /// Its own changes to the settings.
    #[serde(default)]
    pub settings: serde_json::Map<String, Value>,
}

/// The table with its keys in lower case, all of which must be `known`.
fn checked(table: toml::Table, known: &[&str]) -> Result<toml::Table, String> {
    let check = |(key, value): (String, toml::Value)| {
        let plain = key.to_lowercase().replace('-', "_");
        let nearest = known.iter().min_by_key(|name| strsim::osa_distance(name, &plain)).copied().unwrap_or_default();
        if nearest == plain {
            Ok((plain, value))
        } else {
            Err(format!("there is no key `{key}`; the nearest is `{nearest}`"))
        }
    };
    table.into_iter().map(check).collect()
}

impl Plan {
    /// Reads a plan and checks the settings of every cell. Its files are in `data`, or else beside it.
    pub fn read(path: &Path, data: Option<&Path>) -> Result<Self, Error> {
        let read = || {
            if std::fs::metadata(path)?.len() > MOST_BYTES {
                return Err("it is larger than 1 MiB".into());
            }
            Self::parse(&std::fs::read_to_string(path)?)
        };
        let mut plan = read().map_err(|cause| Error::Plan { path: path.to_owned(), cause: cause.to_string() })?;
        let folder = data.or(path.parent()).unwrap_or(Path::new(""));
        if !GraphSource::new(&plan.graph).is_endpoint() {
            plan.graph = folder.join(&plan.graph).display().to_string();
        }
        plan.train
            .iter_mut()
            .chain(&mut plan.surface_forms)
            .chain([&mut plan.test])
            .for_each(|file| *file = folder.join(&*file));
        plan.name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(plan)
    }

    fn parse(text: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let mut table = checked(text.parse()?, &KEYS)?;
        if let Some(version) = table.remove("version").filter(|version| version.as_integer() != Some(VERSION.into())) {
            return Err(format!("its format version is {version}, and this release reads version {VERSION}").into());
        }
        for cell in table
            .get_mut("cells")
            .and_then(toml::Value::as_array_mut)
            .into_iter()
            .flatten()
            .filter_map(toml::Value::as_table_mut)
        {
            *cell = checked(std::mem::take(cell), &CELL_KEYS)?;
        }
        let mut plan: Self = table.try_into()?;
        plan.seeds = plan.seeds.iter().copied().unique().pad_using(1, |_| 0).collect();
        if let Some(name) = plan.cells.iter().map(|cell| &cell.name).duplicates().next() {
            return Err(format!("two cells are named `{name}`").into());
        }
        for cell in &plan.cells {
            plan.settings_for(cell, 0).map_err(|cause| format!("in the cell `{}`: {cause}", cell.name))?;
        }
        let lacking = [
            ("graph", plan.graph.is_empty()),
            ("test", plan.test.as_os_str().is_empty() && !plan.counts_only),
            ("[[cells]]", plan.cells.is_empty()),
        ];
        lacking
            .iter()
            .find(|(_, is_lacking)| *is_lacking)
            .map_or(Ok(plan), |(key, _)| Err(format!("it has no `{key}`").into()))
    }

    pub(super) fn settings_for(&self, cell: &Cell, seed: u64) -> pgda::Result<Settings> {
        let mut settings: Settings =
            self.recipe.as_deref().map(str::parse::<Recipe>).transpose()?.unwrap_or_default().into();
        self.settings.iter().chain(&cell.settings).try_for_each(|(name, value)| settings.set(name, value))?;
        settings.train.seed = seed;
        settings.check()?;
        Ok(settings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAN: &str = "\u{feff}Graph = 'g.ttl'\r\ntest = 't.csv'\r\n[settings]\r\ntrain.epochs = 2\r\n\r\n[[cells]]\r\nname = 'a'\r\nsettings.augment.spqg.templates = 7\r\n";

    #[test]
    fn a_cell_has_the_plans_settings_and_its_own() {
        let plan = Plan::parse(PLAN).unwrap();
        let settings = plan.settings_for(&plan.cells[0], 5).unwrap();
        assert_eq!(
            (settings.train.epochs, settings.augment.spqg.templates, settings.train.seed, plan.seeds),
            (2, 7, 5, vec![0])
        );
    }

    #[test]
    fn a_mistyped_key_is_refused_with_the_right_one() {
        let error = |old, new| Plan::parse(&PLAN.replace(old, new)).unwrap_err().to_string();
        assert_eq!(error("test", "tset"), "there is no key `tset`; the nearest is `test`");
        assert_eq!(error("name", "nam"), "there is no key `nam`; the nearest is `name`");
        assert!(error("templates", "template").ends_with("the nearest is `augment.spqg.templates`"));
    }
}
