//! Reads the tables of triples that question-answering sets ship: three names a row.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};

use oxrdf::NamedNodeRef;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use pgda_sexpr::{FREEBASE, Literal};
use unicode_normalization::UnicodeNormalization;

use super::by_line::{ByLine, Place};
use super::local_values::is_local_value;
use super::{Input, LONGEST_ROW, RawTerm, Sink};
use crate::{Error, Result};

const SEPARATORS: [u8; 4] = *b"\t|;,";
const HEADERS: [&[&str]; 3] = [
    &["subject", "head", "source", "s", "h"],
    &["predicate", "relation", "property", "p", "r"],
    &["object", "tail", "target", "value", "o", "t"],
];
/// How far down a header may be, below a title.
const FIRST_LINES: usize = 20;

/// What cannot stand in the last segment of an IRI.
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'/')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// The IRI for a name in a table or a list. `/m/0d05w3` is Freebase's `m.0d05w3`, and spaces become `_`.
pub(crate) fn iri_of_name(name: &str, namespace: &str) -> String {
    let (namespace, name) = match name.strip_prefix('/') {
        Some(id) if id.contains('/') => (FREEBASE, id.replace('/', ".")),
        _ => (namespace, name.replace(char::is_whitespace, "_")),
    };
    let mut iri = namespace.to_owned();
    for letter in name.nfc() {
        match letter.is_alphanumeric() {
            true => iri.push(letter),
            false => iri.extend(utf8_percent_encode(letter.encode_utf8(&mut [0; 4]), ESCAPED)),
        }
    }
    iri
}

fn first_lines(input: &Input) -> Result<Vec<String>> {
    let place = Place::default();
    let text = BufReader::new(ByLine::new(input.preview()?.take(LONGEST_ROW as u64), &place));
    let lines = text.split(b'\n').take(FIRST_LINES).map(|line| Ok(String::from_utf8_lossy(&line?).into_owned()));
    lines.collect::<std::io::Result<_>>().map_err(Error::io(input.path))
}

/// Whether a file that is named as a table holds RDF statements, as dumps of Freebase do.
pub(super) fn is_turtle(input: &Input) -> Result<bool> {
    let lines = first_lines(input)?;
    let first = lines.iter().map(|line| line.trim()).find(|line| !line.is_empty() && !line.starts_with('#'));
    Ok(first.is_some_and(|line| line.starts_with("@prefix") || line.starts_with('<') && line.ends_with('.')))
}

/// How a table is laid out.
struct Layout {
    separator: u8,
    /// The lines up to and including a header.
    skipped: u64,
    /// The columns of subject, relation and object.
    columns: [usize; 3],
    width: usize,
}

impl Layout {
    /// A header decides. Without one, the separator is the first that cuts a row in three.
    fn of(lines: &[String]) -> Self {
        let cuts =
            || lines.iter().zip(1..).flat_map(|(line, number)| SEPARATORS.map(|separator| (line, number, separator)));
        let by_header = cuts().find_map(|(line, skipped, separator)| {
            let names: Vec<_> =
                line.split(char::from(separator)).map(|name| name.trim().trim_matches('"').to_lowercase()).collect();
            let [subject, relation, object] =
                HEADERS.map(|known| names.iter().position(|name| known.contains(&&**name)));
            Some(Self { separator, skipped, columns: [subject?, relation?, object?], width: names.len() })
        });
        by_header.unwrap_or_else(|| {
            let in_three =
                cuts().find(|(line, _, separator)| line.bytes().filter(|byte| byte == separator).count() == 2);
            Self {
                separator: in_three.map_or(b'\t', |(.., separator)| separator),
                skipped: 0,
                columns: [0, 1, 2],
                width: 3,
            }
        })
    }

    fn visit_rows(
        &self,
        input: &Input,
        text: impl BufRead,
        mut visit: impl FnMut(u64, [&str; 3]) -> Result<()>,
    ) -> Result<()> {
        // With tabs or bars, a quotation mark that does not enclose a whole cell is part of a name.
        let (mut table, is_csv) = (csv::ReaderBuilder::new(), b";,".contains(&self.separator));
        table.has_headers(false).flexible(true).delimiter(self.separator).quoting(is_csv);
        let place = Place::limited(LONGEST_ROW, "a row is longer than 1 MiB");
        let line = &place.line;
        let (mut table, mut row) = (table.from_reader(ByLine::new(text, &place)), csv::StringRecord::new());
        while table.read_record(&mut row).map_err(|error| input.error(line.get(), error))? {
            place.end_item();
            let filled = row.iter().enumerate().filter(|(_, cell)| !cell.trim().is_empty()).last();
            let Some((last_filled, _)) = filled.filter(|_| line.get() > self.skipped) else { continue };
            let cells = self.columns.map(|column| {
                let cell = row.get(column).unwrap_or_default().trim();
                let quoted = cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).filter(|_| !is_csv);
                quoted.map_or(cell.to_owned(), |inside| inside.replace("\"\"", "\""))
            });
            if last_filled >= self.width || cells.iter().any(String::is_empty) {
                let (separator, found) =
                    (char::from(self.separator), row.iter().filter(|cell| !cell.trim().is_empty()).count());
                let message = format!(
                    "expected a subject, a relation and an object, separated by {separator:?}; filled cells: {found}"
                );
                return Err(input.error(line.get(), message));
            }
            visit(line.get(), cells.each_ref().map(String::as_str))?;
        }
        Ok(())
    }
}

/// Reads a table twice: first to learn which relations hold values, then to add its rows.
pub(super) fn read(input: &Input, sink: &mut impl Sink) -> Result<()> {
    let layout = Layout::of(&first_lines(input)?);
    // For each relation, how many more of its objects are numerals than are not.
    let (mut numeral_lead, mut ids_are_numerals) = (HashMap::<String, i64>::new(), true);
    layout.visit_rows(input, input.preview()?, |_, [subject, relation, object]| {
        ids_are_numerals = ids_are_numerals && Literal::bare(subject).is_some();
        let is_numeral = Literal::bare(object).is_some() || is_local_value(object);
        *numeral_lead.entry(relation.to_owned()).or_default() += if is_numeral { 1 } else { -1 };
        Ok(())
    })?;

    layout.visit_rows(input, input.open()?, |line, cells @ [_, relation, object]| {
        let holds_values = !ids_are_numerals && numeral_lead.get(relation).is_some_and(|&lead| lead > 0);
        let datatype = Literal::bare(object).filter(|_| holds_values).map(|value| value.datatype());
        if holds_values && datatype.is_none() && is_local_value(object) {
            let cause = format!("`{object}` cannot be compared; write a number as 1250.5, and a date as YYYY-MM-DD");
            return Err(input.error(line, cause));
        }
        let iris = cells.map(|name| {
            let unwrapped = name.strip_prefix('<').and_then(|name| name.strip_suffix('>')).unwrap_or(name);
            let is_iri = unwrapped.contains("://") && NamedNodeRef::new(unwrapped).is_ok();
            if is_iri { unwrapped.to_owned() } else { iri_of_name(name, input.base) }
        });
        let mut triple = iris.each_ref().map(|iri| RawTerm::iri(iri.as_bytes()));
        if let Some(datatype) = &datatype {
            triple[2] = RawTerm::literal(object.as_bytes(), datatype.as_bytes());
        }
        match sink.add(triple, super::lines::is_valid).map_err(Error::Spill)? {
            true => Ok(()),
            false => Err(input.error(line, "a name here cannot be made an IRI")),
        }
    })
}
