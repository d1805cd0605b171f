//! Values written in a form.

use crate::Magnitude;

/// The namespace of XML Schema's datatypes.
pub const XSD: &str = "http://www.w3.org/2001/XMLSchema#";

/// A string, number, date or other value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Literal {
    /// The lexical form.
    pub text: String,
    /// How it is marked.
    pub kind: LiteralKind,
}

/// How a [`Literal`] is marked.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum LiteralKind {
    /// A number or date with no mark: `5379`, `-2.5`, `1927-06-02`.
    Bare,
    /// `"text"`
    String,
    /// `"text"@en`, with the language tag.
    Tagged(String),
    /// `1927^^http://www.w3.org/2001/XMLSchema#gYear`, with the datatype's full IRI.
    Typed(String),
}

impl Literal {
    /// A bare number or date, or `None` if the text is neither.
    pub fn bare(text: &str) -> Option<Self> {
        Magnitude::of(text).map(|_| Self { text: text.into(), kind: LiteralKind::Bare })
    }

    /// A string.
    pub fn string(text: impl Into<String>) -> Self {
        Self { text: text.into(), kind: LiteralKind::String }
    }

    /// A string in a language.
    pub fn tagged(text: impl Into<String>, language: impl Into<String>) -> Self {
        Self { text: text.into(), kind: LiteralKind::Tagged(language.into()) }
    }

    /// A value with the full IRI of its datatype.
    pub fn typed(text: impl Into<String>, datatype: impl Into<String>) -> Self {
        Self { text: text.into(), kind: LiteralKind::Typed(datatype.into()) }
    }

    /// The number or date that the text spells, however it is marked. A bound is read this way.
    pub fn magnitude(&self) -> Option<Magnitude> {
        Magnitude::of(&self.text)
    }

    /// The magnitude by which this literal [matches](Self::matches), or `None` if it matches by text.
    pub fn matched_magnitude(&self) -> Option<Magnitude> {
        match &self.kind {
            LiteralKind::String | LiteralKind::Tagged(_) => None,
            LiteralKind::Typed(datatype) if datatype.strip_prefix(XSD) == Some("string") => None,
            LiteralKind::Bare | LiteralKind::Typed(_) => self.magnitude(),
        }
    }

    /// Whether a graph's literal, given by its lexical form and language tag, fits this pattern.
    ///
    /// - A number or date, bare or typed, matches what it [contains](Magnitude::contains): `8`
    ///   matches `"+08"^^xsd:int` and `"8.0"`; `1931` matches `"1931-07-04"^^xsd:date`.
    /// - `"text"@tag` matches that text with that tag, in any letter case of the tag.
    /// - Anything else matches the same text, whatever its tag or datatype: `"8"` is not `"08"`.
    pub fn matches(&self, text: &str, language: Option<&str>) -> bool {
        match (self.matched_magnitude(), &self.kind) {
            (Some(own), _) => Magnitude::of(text).is_some_and(|value| own.contains(&value)),
            (None, LiteralKind::Tagged(tag)) => {
                self.text == text && language.is_some_and(|other| other.eq_ignore_ascii_case(tag))
            }
            (None, _) => self.text == text,
        }
    }

    /// The IRI of the datatype that this literal has as an RDF term.
    pub fn datatype(&self) -> String {
        let local = match &self.kind {
            LiteralKind::Typed(datatype) => return datatype.clone(),
            LiteralKind::Tagged(_) => {
                return "http://www.w3.org/1999/02/22-rdf-syntax-ns#langString".into();
            }
            LiteralKind::String => "string",
            LiteralKind::Bare => match self.magnitude().map(|value| value.precision()) {
                None => "string",
                Some(0) if self.text.contains([':', 'Z']) => "gYear",
                Some(0) if self.text.contains(['e', 'E']) => "double",
                Some(0) if self.text.contains('.') => "decimal",
                Some(0) => "integer",
                Some(1) => "gYearMonth",
                Some(2) => "date",
                Some(_) => "dateTime",
            },
        };
        format!("{XSD}{local}")
    }
}

impl From<i64> for Literal {
    fn from(number: i64) -> Self {
        Self { text: number.to_string(), kind: LiteralKind::Bare }
    }
}
