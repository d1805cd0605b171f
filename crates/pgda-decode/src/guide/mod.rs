//! The constraint that keeps a model to well-formed paths through the graph's schema.
//!
//! Tokens end anywhere, so the guide works on bytes. Every lexeme begins with a space, and names may
//! hold spaces too, so at each space the text may either go on or begin the next lexeme. A state keeps
//! every such reading that is still possible; there is seldom more than one.

mod menu;

use std::cell::OnceCell;
use std::rc::Rc;

use pgda_graph::{Graph, Schema};
use pgda_sexpr::path::{Lexeme, Reader, Slot};
use pgda_sexpr::{Candidate, Lexicon};

use self::menu::Menu;
use crate::constraint::Constraint;
use crate::error::Result;

/// The longest name, number or string that a model may make up, in bytes.
const FREE_TEXT_BYTES: usize = 200;

/// Allows only forms in the path spelling whose every hop and class the schema offers for the nodes at
/// hand. Those are the hops of their kind, so a fact that one entity lacks can still be asked for.
/// A model may also name an entity that was not linked, for retrieval to find, or write a [`Refusal`](pgda_sexpr::Refusal).
pub struct Guide<'a> {
    menu: Menu<'a>,
    spellings: &'a [Vec<u8>],
}

/// The readings of the text so far.
#[derive(Clone)]
pub struct GuideState(Vec<Reading>);

#[derive(Clone)]
struct Reading {
    point: Rc<Point>,
    /// The text since `point`.
    typed: Vec<u8>,
}

/// A place between two lexemes.
struct Point {
    reader: Reader,
    /// Sorted by their text.
    choices: Vec<Choice>,
    free: Vec<Slot>,
    may_end: bool,
}

struct Choice {
    text: Vec<u8>,
    lexeme: Lexeme,
    after: OnceCell<Option<Rc<Point>>>,
}

impl<'a> Guide<'a> {
    /// The guide for a question with these linked `candidates`. `spellings` has the bytes of each token.
    pub fn new(
        graph: &dyn Graph,
        schema: &'a Schema,
        lexicon: &'a Lexicon,
        candidates: &'a [Candidate],
        spellings: &'a [Vec<u8>],
    ) -> Result<Self> {
        Ok(Self { menu: Menu::new(graph, schema, lexicon, candidates)?, spellings })
    }

    /// The guide where there is no graph: any well-formed path, over the lexicon's relations and classes.
    pub fn of_lexicon(lexicon: &'a Lexicon, spellings: &'a [Vec<u8>]) -> Self {
        Self { menu: Menu::of_lexicon(lexicon), spellings }
    }

    fn point(&self, reader: Reader) -> Rc<Point> {
        let offer = self.menu.offer(&reader);
        let choice = |lexeme: Lexeme| Choice { text: lexeme.text().into_bytes(), lexeme, after: OnceCell::new() };
        let mut choices: Vec<Choice> = offer.lexemes.into_iter().map(choice).collect();
        choices.sort_by(|a, b| a.text.cmp(&b.text));
        Rc::new(Point { reader, choices, free: offer.free, may_end: offer.may_end })
    }

    /// The point after the reading's text, if that is a whole lexeme.
    fn complete(&self, Reading { point, typed }: &Reading) -> Option<Rc<Point>> {
        let mut reader = point.reader.clone();
        if let Some(choice) = point.first_beginning(typed).filter(|choice| choice.text == *typed) {
            return choice
                .after
                .get_or_init(|| reader.push(choice.lexeme.clone()).ok().map(|()| self.point(reader)))
                .clone();
        }
        let is_free = typed.last().is_some_and(|&byte| byte != b' ') && point.begins_free_text(typed);
        (is_free && reader.feed(typed).and_then(|()| reader.flush()).is_ok()).then(|| self.point(reader))
    }

    fn read(&self, readings: Vec<Reading>, byte: u8) -> Vec<Reading> {
        let completed = readings.iter().filter(|_| byte == b' ').filter_map(|reading| self.complete(reading));
        let mut next: Vec<Reading> = completed.map(|point| Reading { point, typed: Vec::new() }).collect();
        next.extend(readings);
        next.retain_mut(|Reading { point, typed }| {
            typed.push(byte);
            point.first_beginning(typed).is_some() || point.begins_free_text(typed)
        });
        next
    }
}

impl Point {
    /// The first choice that begins with `typed`.
    fn first_beginning(&self, typed: &[u8]) -> Option<&Choice> {
        let place = self.choices.partition_point(|choice| choice.text.as_slice() < typed);
        self.choices.get(place).filter(|choice| choice.text.starts_with(typed))
    }

    fn begins_free_text(&self, typed: &[u8]) -> bool {
        let Some(text) = typed.strip_prefix(b" ") else { return false };
        text.len() <= FREE_TEXT_BYTES
            && !text.iter().any(u8::is_ascii_control)
            && self.free.iter().any(|slot| match slot {
                Slot::Entity => begins_name(text) || begins_quoted(text, b'`'),
                Slot::String => begins_quoted(text, b'"'),
                _ => text.iter().all(|byte| b"0123456789+-.:eETZ".contains(byte)),
            })
    }
}

/// Whether the text can begin a bare name: single spaces, and no word that could be read as a mark.
fn begins_name(text: &[u8]) -> bool {
    let mut words = text.rsplit(|&byte| byte == b' ');
    let is_plain = |word: &[u8]| word.first().is_none_or(|first| !b"<>:&|)\"`".contains(first));
    words.next().is_some_and(is_plain) && words.all(|word| is_plain(word) && !matches!(word, b"" | b"("))
}

/// Whether the text can begin something in these quotes, with at most a tag or datatype after them.
fn begins_quoted(text: &[u8], quote: u8) -> bool {
    let mut bytes = text.iter();
    if bytes.next() != Some(&quote) {
        return false;
    }
    while let Some(&byte) = bytes.next() {
        if byte == b'\\' {
            bytes.next();
        } else if byte == quote {
            return matches!(bytes.as_slice(), [] | [b'@' | b'^', ..]) && !bytes.as_slice().contains(&b' ');
        }
    }
    true
}

impl Constraint for Guide<'_> {
    type State = GuideState;

    fn start(&self) -> GuideState {
        GuideState(vec![Reading { point: self.point(Reader::new()), typed: Vec::new() }])
    }

    fn advance(&self, state: &GuideState, token: u32) -> Option<GuideState> {
        let bytes = self.spellings.get(token as usize).filter(|bytes| !bytes.is_empty())?;
        let read = |readings, &byte| Some(self.read(readings, byte)).filter(|readings| !readings.is_empty());
        bytes.iter().try_fold(state.0.clone(), read).map(GuideState)
    }

    fn may_end(&self, state: &GuideState) -> bool {
        state.0.iter().filter_map(|reading| self.complete(reading)).any(|point| point.may_end)
    }
}
