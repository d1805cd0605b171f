//! Reads a list that has one entry on each line.

use std::io::{BufRead, Read};
use std::path::Path;

use super::{LONGEST_ROW, open_text};
use crate::{Error, Result};

/// Gives `visit` each line with its number, and puts the file and the line before any error.
pub(crate) fn visit_lines(path: &Path, mut visit: impl FnMut(u64, &str) -> Result<(), &'static str>) -> Result<()> {
    let (mut text, mut line) = (open_text(path, &|_| ())?, Vec::new());
    for number in 1.. {
        let error = |message: &str| Error::Syntax { path: path.to_owned(), line: number, message: message.into() };
        line.clear();
        let read = text.by_ref().take(LONGEST_ROW as u64 + 1).read_until(b'\n', &mut line);
        match read.map_err(|cause| error(&cause.to_string()))? {
            0 => break,
            1..=LONGEST_ROW => {
                visit(number, str::from_utf8(&line).map_err(|_| error("the line is not UTF-8"))?).map_err(error)?;
            }
            _ => return Err(error("the line is longer than 1 MiB")),
        }
    }
    Ok(())
}
