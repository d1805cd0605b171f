//! Records from a table that a spreadsheet saved, and tables for one to open.

use std::path::Path;

use csv::{ReaderBuilder, StringRecord};
use serde_json::{Map, Value};

use crate::{Error, Origin, write_text};

/// A title and some notes may stand above the header.
const ROWS_BEFORE_HEADER: usize = 20;
/// Empty rows after the text. They end up inside a cell only if its quote is never closed.
const END: &str = "\n\r\r\n";
/// Each field, then the other names that its column may have.
const COLUMNS: [&[&str]; 6] = [
    &["question", "questions"],
    &["id", "qid"],
    &["sexpr", "s_expression", "form"],
    &["sparql", "sparql_query", "query"],
    &["answers", "answer"],
    &["source"],
];

fn field_of(header: &str) -> Option<&'static str> {
    let name = header.trim().to_lowercase().replace([' ', '-'], "_");
    COLUMNS.iter().find(|names| names.contains(&name.as_str())).map(|names| names[0])
}

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
        .into_records()
}

/// The separator under which a row names the `key` column and the most others, and that row's place.
fn find_header(text: &str, key: &str) -> Option<(u8, usize, StringRecord)> {
    let under = |delimiter| {
        let mut first =
            rows(text, delimiter).take(ROWS_BEFORE_HEADER).map_while(Result::ok).enumerate().collect::<Vec<_>>();
        first.retain(|(_, row)| row.iter().any(|cell| field_of(cell) == Some(key)));
        // A title may read "Questions" too, but the header has more names.
        let (place, row) =
            first.into_iter().rev().max_by_key(|(_, row)| row.iter().filter(|cell| !cell.trim().is_empty()).count())?;
        Some((delimiter, place, row))
    };
    // With one column any separator fits, and a tab is the one that no question holds.
    [b'|', b',', b';', b'\t'].into_iter().filter_map(under).max_by_key(|(.., row)| row.len())
}

/// Each row below the header, as the object that a JSON line would be, with its line.
pub(crate) fn objects(text: &str, file: &str, key: &str) -> Result<Vec<(Value, Origin)>, Error> {
    let no_header =
        || Origin::line(file, 1).error(format!("it is neither JSON nor a table with a column headed `{key}`"));
    let (delimiter, place, header) = find_header(text, key).ok_or_else(no_header)?;
    let fields: Vec<_> = header.iter().map(field_of).collect();
    let origin = |row: &StringRecord| {
        // A row's position is before the empty lines that precede it.
        let (line, start) =
            row.position().map_or((1, 0), |position| (position.line() as usize, position.byte() as usize));
        Origin::line(
            file,
            line + text[start.min(text.len())..]
                .bytes()
                .take_while(|byte| b"\r\n".contains(byte))
                .filter(|&byte| byte == b'\n')
                .count(),
        )
    };
    if let Some(field) =
        fields.iter().flatten().find(|field| fields.iter().flatten().filter(|other| other == field).count() > 1)
    {
        return Err(origin(&header).error(format!("two columns give `{field}`")));
    }
    let mut objects = Vec::new();
    for row in rows(&[text, END].concat(), delimiter).skip(place + 1) {
        let row = row.map_err(|cause| Origin::line(file, 1).error(cause))?;
        if row.len() > header.len() && row.iter().any(|cell| !cell.trim().is_empty()) {
            let cause = format!(
                "it has {} cells and the header {}; put a cell that holds the separator in quotes",
                row.len(),
                header.len()
            );
            return Err(origin(&row).error(cause));
        }
        if row.iter().any(|cell| cell.ends_with(END)) {
            return Err(origin(&row).error("a quote is opened and never closed"));
        }
        let cells = fields
            .iter()
            .zip(&row)
            .filter_map(|(field, cell)| Some(((*field)?, cell.trim())).filter(|_| !cell.trim().is_empty()));
        let object: Map<_, _> = cells
            .map(|(field, cell)| (field.to_owned(), if field == "answers" { answers(cell) } else { cell.into() }))
            .collect();
        if !object.is_empty() && !row.iter().eq(&header) {
            objects.push((object.into(), origin(&row)));
        }
    }
    Ok(objects)
}

/// A JSON list, or answers between bars or on lines of their own.
fn answers(cell: &str) -> Value {
    let split = || cell.split(['|', '\n']).map(str::trim).filter(|answer| !answer.is_empty()).collect();
    serde_json::from_str::<Vec<Value>>(cell).map_or_else(|_| split(), Value::from)
}

/// Writes rows as CSV, whole or not at all. A text that a spreadsheet would run as a formula gets an apostrophe before it.
pub fn write_table(path: impl AsRef<Path>, rows: &[Vec<String>]) -> Result<(), Error> {
    let inert = |cell: &String| {
        let is_formula = cell.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r', '\n'])
            && !cell.parse::<f64>().is_ok_and(f64::is_finite);
        if is_formula { format!("'{cell}") } else { cell.clone() }
    };
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    let written =
        rows.iter().try_for_each(|row| writer.write_record(row.iter().map(inert))).map_err(std::io::Error::from);
    let bytes = written.and_then(|()| writer.into_inner().map_err(|cause| cause.into_error()));
    let bytes = bytes.map_err(|cause| Error::Write { path: path.as_ref().to_owned(), cause })?;
    write_text(path, &String::from_utf8_lossy(&bytes))
}
