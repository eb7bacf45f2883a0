//! XML elements whose errors carry their line.

use std::collections::BTreeMap;

use roxmltree::{Document, Node, ParsingOptions};

use super::{Problem, ReadError, Value};

/// Room for a few million leases.
const MAX_XML_NODES: u32 = 100_000_000;

pub(super) fn parse(text: &str) -> Result<Document<'_>, ReadError> {
    let options = ParsingOptions {
        nodes_limit: MAX_XML_NODES,
        ..ParsingOptions::default()
    };
    Document::parse_with_options(text, options).map_err(|error| {
        let unfinished = matches!(
            error,
            roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream
        );
        let line = if unfinished {
            text.lines().count() as u64
        } else {
            error.pos().row.into()
        };
        let hint = if text.contains("number of nodes=") {
            "; the attribute is spelt numnodes"
        } else {
            ""
        };
        ReadError::new(
            Some(line.max(1)),
            Problem::Syntax(format!("not valid XML: {error}{hint}")),
        )
    })
}

/// The elements and attributes that mean nothing here, and how often each occurs.
#[derive(Debug, Default)]
pub(super) struct Ignored(pub BTreeMap<String, u64>);

#[derive(Clone, Copy, Debug)]
pub(super) struct Element<'a>(pub Node<'a, 'a>);

impl<'a> Element<'a> {
    pub(super) fn name(self) -> &'a str {
        self.0.tag_name().name()
    }

    pub(super) fn error(self, problem: impl Into<Problem>) -> ReadError {
        let line = self.0.document().text_pos_at(self.0.range().start).row;
        ReadError::new(Some(line.into()), problem)
    }

    pub(super) fn missing(self, what: impl Into<String>) -> ReadError {
        self.error(Problem::Missing {
            within: format!("<{}>", self.name()),
            what: what.into(),
        })
    }

    pub(super) fn elements(self) -> impl Iterator<Item = Self> {
        self.0.children().filter(Node::is_element).map(Self)
    }

    pub(super) fn all(self, name: &'static str) -> impl Iterator<Item = Self> {
        self.elements().filter(move |child| child.name() == name)
    }

    pub(super) fn optional_child(self, name: &'static str) -> Result<Option<Self>, ReadError> {
        let mut children = self.all(name);
        match (children.next(), children.next()) {
            (_, Some(second)) => Err(second.error(Problem::Repeated(format!("<{name}>")))),
            (first, None) => Ok(first),
        }
    }

    pub(super) fn child(self, name: &'static str) -> Result<Self, ReadError> {
        self.optional_child(name)?
            .ok_or_else(|| self.missing(format!("a <{name}> element")))
    }

    pub(super) fn text(self, attribute: &str) -> Result<&'a str, ReadError> {
        self.0
            .attribute(attribute)
            .ok_or_else(|| self.missing(format!("the attribute {attribute}")))
    }

    pub(super) fn get<T>(self, attribute: &str, value: &Value<T>) -> Result<T, ReadError> {
        value
            .read(attribute, self.text(attribute)?)
            .map_err(|problem| self.error(problem))
    }

    pub(super) fn optional<T>(
        self,
        attribute: &str,
        value: &Value<T>,
    ) -> Result<Option<T>, ReadError> {
        self.0
            .has_attribute(attribute)
            .then(|| self.get(attribute, value))
            .transpose()
    }

    /// Counts the attributes and children that are not `known`, since they may be misspellings.
    pub(super) fn expect(self, known: &[&str], ignored: &mut Ignored) {
        let attributes = self.0.attributes().map(|attribute| attribute.name());
        for name in attributes.chain(self.elements().map(Self::name)) {
            if !known.contains(&name) {
                *ignored
                    .0
                    .entry(format!("{name} in <{}>", self.name()))
                    .or_default() += 1;
            }
        }
    }
}
