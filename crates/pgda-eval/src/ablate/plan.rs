//! A grid of builds, as a TOML file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use pgda::{GraphSource, Recipe, Settings};
use serde::Deserialize;
use serde_json::Value;

use crate::error::Error;

const VERSION: i64 = 1;
const MOST_BYTES: u64 = 1 << 20;
const MOST_CELLS: usize = 1000;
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
    let mut checked = toml::Table::new();
    for (key, value) in table {
        let plain = key.to_lowercase().replace('-', "_");
        let nearest = known.iter().min_by_key(|name| strsim::osa_distance(name, &plain)).copied().unwrap_or_default();
        if nearest != plain {
            return Err(format!("there is no key `{key}`; the nearest is `{nearest}`"));
        }
        if checked.insert(plain, value).is_some() {
            return Err(format!("the key `{nearest}` is given twice"));
        }
    }
    Ok(checked)
}

/// The fault with a short stretch of the text, in which a character that cannot be seen is spelled out.
fn placed(fault: &toml::de::Error, text: &str) -> String {
    let place = fault.span().and_then(|span| text.split_at_checked(span.start));
    let Some((before, after)) = place else { return fault.message().to_owned() };
    // A fault at the end of a line is shown by the line's start.
    let rest = after.lines().next().filter(|rest| !rest.is_empty()).or(before.lines().last());
    let stretch: String = rest.unwrap_or_default().chars().take(20).collect();
    format!("line {}, at {stretch:?}: {}", before.matches('\n').count() + 1, fault.message())
}

impl Plan {
    /// Reads a plan and checks the settings of every cell. Its files are in `data`, or else beside it.
    pub fn read(path: &Path, data: Option<&Path>) -> Result<Self, Error> {
        let read = || {
            let mut bytes = Vec::new();
            if File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
                return Err("it is larger than 1 MiB".into());
            }
            Self::parse(str::from_utf8(&bytes).map_err(|_| "it is not UTF-8 text")?)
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
        let mut table = checked(text.parse().map_err(|fault| placed(&fault, text))?, &KEYS)?;
        match table.remove("version").map_or(Some(VERSION), |version| version.as_integer()) {
            Some(VERSION) => (),
            Some(other) => {
                return Err(format!("its format version is {other}, and this release reads version {VERSION}").into());
            }
            None => return Err("`version` must be a whole number, with no quotes".into()),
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
        plan.check()?;
        Ok(plan)
    }

    fn check(&self) -> Result<(), String> {
        if self.cells.len() > MOST_CELLS {
            return Err("it has more than 1,000 cells".to_owned());
        }
        if let Some(name) = self.cells.iter().map(|cell| &cell.name).duplicates().next() {
            return Err(format!("two cells are named `{name}`"));
        }
        let common = self.common_settings().map_err(|cause| cause.to_string())?;
        for cell in &self.cells {
            cell.apply(common.clone()).map_err(|cause| format!("in the cell `{}`: {cause}", cell.name))?;
        }
        let lacking = [
            ("graph", self.graph.is_empty()),
            ("test", self.test.as_os_str().is_empty() && !self.counts_only),
            ("[[cells]]", self.cells.is_empty()),
        ];
        lacking.iter().find(|(_, is_lacking)| *is_lacking).map_or(Ok(()), |(key, _)| Err(format!("it has no `{key}`")))
    }

    fn common_settings(&self) -> pgda::Result<Settings> {
        let mut settings: Settings =
            self.recipe.as_deref().map(str::parse::<Recipe>).transpose()?.unwrap_or_default().into();
        self.settings.iter().try_for_each(|(name, value)| settings.set(name, value))?;
        Ok(settings)
    }

    pub(super) fn settings_for(&self, cell: &Cell, seed: u64) -> pgda::Result<Settings> {
        let mut settings = cell.apply(self.common_settings()?)?;
        settings.train.seed = seed;
        Ok(settings)
    }
}

impl Cell {
    fn apply(&self, mut settings: Settings) -> pgda::Result<Settings> {
        self.settings.iter().try_for_each(|(name, value)| settings.set(name, value))?;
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

    #[test]
    fn a_plan_as_people_save_it_is_refused_with_the_cause() {
        let error = |line: &str| Plan::parse(&PLAN.replace("[settings]", line)).unwrap_err().to_string();
        assert!(error("title =\u{a0}'a'").starts_with(r#"line 3, at "\u{a0}'a'"#));
        assert!(error("```").starts_with(r#"line 3, at "```""#));
        assert_eq!(error("graph = 'other.ttl'"), "the key `graph` is given twice");
        assert_eq!(error("version = '1'"), "`version` must be a whole number, with no quotes");
        assert!(error("recipe = 'paper.'\n[settings]").starts_with("unknown recipe `paper.`"));
    }
}
