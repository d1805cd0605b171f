//! Measures RDF/XML before it is parsed, since its parser expands entities and nests elements without limit.

use std::collections::HashMap;
use std::io::BufReader;

use quick_xml::Reader;
use quick_xml::events::Event;

use super::by_line::{ByLine, Place};
use super::{Input, LONGEST_TERM};
use crate::Result;

/// The same as the parser of JSON-LD allows.
const MOST_LEVELS: usize = 1 << 16;
/// Entities stand for namespaces, and so add less than the file's own length.
const MOST_GROWTH: u64 = 8;

/// The parser holds a text, a collection or an XML literal until it ends.
pub(super) fn limited_place() -> Place {
    Place::limited(LONGEST_TERM, "more than 16 MiB of XML go by without a triple")
}

/// Refuses a file that is past a limit. A fault of syntax is left to the parser, which meets it at the same place.
pub(super) fn check(input: &Input) -> Result<()> {
    let place = limited_place();
    let mut reader = Reader::from_reader(BufReader::new(ByLine::new(input.preview()?, &place)));
    let (mut entities, mut levels, mut buffer) = (Entities::default(), 0, Vec::new());
    let refuse = |message: &str| Err(input.error(place.line.get(), message));
    loop {
        let added_before = entities.added;
        match reader.read_event_into(&mut buffer) {
            Ok(Event::DocType(text)) => entities.declare(&String::from_utf8_lossy(&text)),
            Ok(Event::Start(tag)) => {
                levels += 1;
                entities.expand(&tag);
            }
            Ok(Event::End(_)) => levels -= 1,
            Ok(Event::Empty(tag)) => _ = entities.expand(&tag),
            Ok(Event::Text(text)) => _ = entities.expand(&text),
            Err(quick_xml::Error::Io(cause)) => return refuse(&cause.to_string()),
            Ok(Event::Eof) | Err(_) => return Ok(()),
            Ok(_) => (),
        }
        if levels > MOST_LEVELS {
            return refuse("elements are nested more than 65,536 levels deep");
        } else if entities.added - added_before > LONGEST_TERM as u64 {
            return refuse("the entities here expand to more than 16 MiB");
        } else if entities.added > LONGEST_TERM as u64 + MOST_GROWTH * reader.buffer_position() {
            return refuse("the entities up to here expand to more than 16 MiB plus 8 times the text");
        }
        place.end_item();
        buffer.clear();
    }
}

#[derive(Default)]
struct Entities {
    /// How long each is when expanded.
    lengths: HashMap<Vec<u8>, u64>,
    /// What all references so far expand to.
    added: u64,
}

impl Entities {
    /// Reads declarations as loosely as the parser does, which also takes those in comments.
    fn declare(&mut self, doctype: &str) {
        for declaration in doctype.split("<!ENTITY").skip(1) {
            let declaration = declaration.trim_start();
            let named = declaration.strip_prefix('%').unwrap_or(declaration).trim_start();
            let Some((name, rest)) = named.split_once(|letter: char| letter.is_ascii_whitespace()) else { continue };
            let length = self.expand(rest.split('"').nth(1).unwrap_or_default().as_bytes());
            self.lengths.insert(name.into(), length);
        }
    }

    /// Counts the references in a text, and returns its length with them.
    fn expand(&mut self, text: &[u8]) -> u64 {
        let references = text.split(|&byte| byte == b'&').skip(1);
        let lengths = references.filter_map(|rest| self.lengths.get(&rest[..memchr::memchr(b';', rest)?]));
        let added = lengths.copied().fold(0, u64::saturating_add);
        self.added = self.added.saturating_add(added);
        added.saturating_add(text.len() as u64)
    }
}
