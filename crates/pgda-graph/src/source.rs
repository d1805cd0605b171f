//! Opens a graph of any sort from a description that can be saved.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Endpoint, Graph, Options, Progress, Result, Store};

/// Where a graph is and how to read it. It never holds credentials.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GraphSource {
    /// The path of an RDF file, a table or a store, or the URL of a SPARQL endpoint.
    pub location: String,
    /// How to read and query it.
    #[serde(default)]
    pub options: Options,
}

impl GraphSource {
    /// The graph at a path or URL, with the default options.
    pub fn new(location: impl Into<String>) -> Self {
        Self { location: location.into(), options: Options::default() }
    }

    /// A store that [`Graph::keep_in`] put in a folder.
    pub(crate) fn kept_store(options: &Options) -> Self {
        Self { location: "graph.store".into(), options: options.clone() }
    }

    /// Whether the location is a URL.
    pub fn is_endpoint(&self) -> bool {
        let scheme = self.location.split_once("://").map_or("", |(scheme, _)| scheme);
        scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
    }

    /// Opens the graph.
    pub fn open(&self) -> Result<Arc<dyn Graph>> {
        self.open_in(Path::new(""), &|_, _| ())
    }

    /// Opens the graph, taking a relative path from `folder`. Reading an RDF file reports its bytes.
    pub fn open_in(&self, folder: &Path, progress: Progress) -> Result<Arc<dyn Graph>> {
        if self.is_endpoint() {
            return Ok(Arc::new(Endpoint::connect(&self.location, &self.options)?));
        }
        Ok(Arc::new(Store::open_with(folder.join(&self.location), &self.options, progress)?))
    }
}
