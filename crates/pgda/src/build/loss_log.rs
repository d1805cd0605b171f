//! The log of training steps at the top of the folder, which grows as the run goes.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::path::PathBuf;

use pgda_data::print_lines;
use pgda_train::Step;

use crate::error::{Error, Result};

pub(super) struct LossLog {
    path: PathBuf,
    /// The file and the steps in it, or the first failure.
    state: RefCell<io::Result<(File, usize)>>,
}

impl LossLog {
    pub(super) fn create(path: PathBuf) -> Self {
        Self { state: RefCell::new(File::create(&path).map(|file| (file, 0))), path }
    }

    /// Appends those of `steps` that are not in the file yet.
    pub(super) fn catch_up(&self, steps: &[Step]) {
        let mut state = self.state.borrow_mut();
        if let Ok((file, written)) = &mut *state
            && let Err(error) = print_lines(file, &steps[std::mem::replace(written, steps.len())..])
        {
            *state = Err(error);
        }
    }

    pub(super) fn close(self) -> Result<()> {
        self.state.into_inner().map(drop).map_err(Error::at(&self.path))
    }
}
