//! From a file to its JSON objects, and from an object to typed fields, with errors that say where.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Error, Origin};

/// The most text read from one file. The largest public set, GrailQA's training file, is a tenth of it.
const MAX_BYTES: u64 = 2 << 30;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The text of a file, plain or gzipped, of at most 2 GiB.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let read = || {
        let mut file = io::BufReader::new(fs::File::open(path)?);
        let gzipped = io::BufRead::fill_buf(&mut file)?.starts_with(&GZIP_MAGIC);
        let bytes: Box<dyn Read> = if gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        let mut limited = bytes.take(MAX_BYTES);
        let text = io::read_to_string(&mut limited)?;
        if limited.limit() == 0 {
            return Err(io::Error::other("it holds more than 2 GiB of text"));
        }
        Ok(text)
    };
    read().map_err(|cause| Error::Read { path: path.to_owned(), cause })
}

/// Turns each object of a text into a `T`, whether they stand one a line, in an array, or in an
/// array under `questions`, or are the rows of a table with a column headed `key`. `convert` also gets the object's number, counted from 1.
pub(crate) fn map_objects<T>(
    text: &str,
    file: &str,
    key: &str,
    convert: impl Fn(Fields<'_>, usize, &Origin) -> Result<T, String>,
) -> Result<Vec<T>, Error> {
    let text = text.trim_start_matches('\u{feff}');
    if !text.trim_start().is_empty() && !text.trim_start().starts_with(['{', '[']) {
        let row = |((value, origin), number): ((Value, Origin), usize)| {
            Fields::of(&value).and_then(|fields| convert(fields, number, &origin)).map_err(|cause| origin.error(cause))
        };
        return crate::table::objects(text, file, key)?.into_iter().zip(1..).map(row).collect();
    }
    let mut converted = Vec::new();
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let (mut line, mut counted) = (1, 0);
    loop {
        let start = text.len() - text[values.byte_offset()..].trim_start().len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        let Some(value) = values.next() else {
            return Ok(converted);
        };
        let on_line = Origin::line(file, line);
        let value = value.map_err(|cause| on_line.error(format!("broken JSON: {cause}")))?;
        let add = |value, number, origin: Origin| {
            let item = Fields::of(value).and_then(|fields| convert(fields, number, &origin));
            item.map_err(|cause| origin.error(cause))
        };
        match items_of(&value) {
            Some(items) => {
                for item in items {
                    let number = converted.len() + 1;
                    converted.push(add(item, number, Origin::item(file, number))?);
                }
            }
            None => converted.push(add(&value, converted.len() + 1, on_line)?),
        }
    }
}

fn items_of(value: &Value) -> Option<&Vec<Value>> {
    let list = value.get("Questions").or_else(|| value.get("questions"));
    list.unwrap_or(value).as_array()
}

/// The fields of one JSON object. Each getter takes the names that the layouts give to one field.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a>(&'a Map<String, Value>);

impl<'a> Fields<'a> {
    pub(crate) fn of(value: &'a Value) -> Result<Self, String> {
        let object = value.as_object().map(Self);
        object.ok_or_else(|| format!("expected an object in braces, found {}", kind(value)))
    }

    /// The first of the named fields that is present and not null, with its name as written.
    /// Letter case is free, since the layouts differ in it (`id` and `ID`, `sexpr` and `SExpr`).
    pub(crate) fn find(self, names: &[&str]) -> Option<(&'a str, &'a Value)> {
        names.iter().find_map(|name| {
            let mut fields = self.0.iter().map(|(key, value)| (key.as_str(), value));
            fields.find(|(key, value)| key.eq_ignore_ascii_case(name) && !value.is_null())
        })
    }

    /// Reads a field with `read`, and puts its name before any error.
    pub(crate) fn read<T>(
        self,
        names: &[&str],
        read: impl FnOnce(&'a Value) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        let field = self.find(names);
        field.map(|(name, value)| read(value).map_err(|cause| format!("in `{name}`: {cause}"))).transpose()
    }

    pub(crate) fn get<T: Deserialize<'a>>(self, names: &[&str]) -> Result<Option<T>, String> {
        self.read(names, |value| T::deserialize(value).map_err(|cause| cause.to_string()))
    }

    /// A field that holds a string, a number or a truth value.
    pub(crate) fn text(self, names: &[&str]) -> Result<Option<String>, String> {
        self.read(names, text)
    }

    pub(crate) fn required_text(self, names: &[&str]) -> Result<String, String> {
        self.text(names)?.ok_or_else(|| self.lacks(names[0]))
    }

    /// The message for a required field that is absent.
    pub(crate) fn lacks(self, name: &str) -> String {
        let present: Vec<_> = self.0.keys().map(String::as_str).collect();
        format!("no value for `{name}` (the fields are {present:?})")
    }
}

pub(crate) fn text(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(format!("expected text or a number, found {}", kind(value))),
    }
}

/// Reads each item of an array.
pub(crate) fn each<'a, T>(
    value: &'a Value,
    read: impl FnMut(&'a Value) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    let items = value.as_array();
    let items = items.ok_or_else(|| format!("expected a list in [ ], found {}", kind(value)))?;
    items.iter().map(read).collect()
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a truth value",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}
