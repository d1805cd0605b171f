//! The path spelling: a start, then steps that each apply to the set built so far.
//!
//! | Text | Meaning |
//! |---|---|
//! | `peru`, `1931-07`, `"text"` | a start: an entity, a number or date, a string |
//! | `> r`, `< r` | hop to the set's objects, or to its subjects |
//! | `: City` | keep a class; as a start, all of it |
//! | `& B`, `\| or B`, `\| not B` | intersection, union, difference |
//! | `\| has r` | keep what has the relation; also a start |
//! | `\| above V P`, `below`, `at least`, `at most` | compare; also a start. V is a number, a date or `( chain )` |
//! | `\| max P`, `\| min P` | superlative by a value |
//! | `\| most P`, `\| fewest P`, `\| most ( chain ) P` | superlative by a count, of anything or of the chain's members |
//! | `\| highest`, `\| lowest` | superlative of values themselves |
//! | `\| top 3`, `\| nth 2`, `\| ranks 2 4` | right after a superlative: the places to keep |
//! | `\| during 2009 r`, `\| now r` | `TC` |
//! | `\| count`, `\| sum P`, `\| average P`, `\| any` | one number, or yes or no |
//!
//! A branch B is a start and **exactly one** hop, `new mexico < borders`, or any chain in `( )`. A path P
//! is `r` or `<< r`, then any number of `>> r` and `<< r`.
//!
//! The text is a row of [`Lexeme`]s. Each begins with a space, so a GPT-2-like tokenizer cuts between
//! them, and tokenising them one by one gives the tokens of [`Spelling::target`](crate::Spelling::target).
//! A name is free text up to the next word that is one of `> < >> << : & | ( )`. A name that holds such a
//! word, is a number or date, or starts with a quote is written in backticks: `` `1984` ``.
//!
//! A [`Reader`] parses this text, and tells a decoder what may come next:
//!
//! ```
//! use pgda_sexpr::path::{Direction, Lexeme, Mark, Next, Reader, Slot, Usage};
//!
//! let mut reader = Reader::new();
//! assert!(reader.expected().contains(&Next::Slot(Slot::Entity)));
//! assert_eq!(Lexeme::name("new york (State)").text(), " new york (State)");
//! reader.push(Lexeme::name("new york (State)"))?;
//! reader.push(Mark::Forward.into())?;
//!
//! // Ask the graph which relations leave this set, and allow only their names.
//! let hop = Slot::Relation { direction: Direction::Out, usage: Usage::Hop };
//! assert_eq!(reader.expected(), [Next::Slot(hop)]);
//! assert_eq!(reader.origin().unwrap().to_string(), "(ENTITY |new york (State)|)");
//!
//! // Text may also arrive in pieces that end anywhere.
//! for piece in [" cap", "ital >", " popul", "ation"] {
//!     reader.feed(piece)?;
//! }
//! assert_eq!(reader.pending(), b" population");
//! let form = reader.finish()?;
//! assert_eq!(form.to_string(), "(JOIN (R population) (JOIN (R capital) |new york (State)|))");
//! # Ok::<(), pgda_sexpr::ParseError>(())
//! ```

mod grammar;
mod lexeme;
mod print;
mod reader;
mod scan;

pub use lexeme::{Direction, Lexeme, Mark, Next, Slot, Usage};
pub use print::lexemes;
pub use reader::Reader;
