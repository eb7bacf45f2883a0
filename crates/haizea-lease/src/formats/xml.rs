//! XML elements whose errors carry their line.

use std::collections::BTreeMap;
use std::iter::{from_fn, successors};

use itertools::Either;
use roxmltree::{Node, ParsingOptions};

use super::plain_xml::Tree;
use super::{Problem, ReadError, Value};
use crate::limits::{MAX_XML_ATTRIBUTES, MAX_XML_DEPTH, MAX_XML_ELEMENTS};

#[derive(Debug)]
pub(super) enum Document<'a> {
    Plain(Tree<'a>),
    Full(roxmltree::Document<'a>),
}

impl Document<'_> {
    pub(super) fn root(&self) -> Element<'_> {
        match self {
            Self::Plain(tree) => Element::Plain(tree, 0),
            Self::Full(document) => Element::Full(document.root_element()),
        }
    }
}

pub(super) fn parse(text: &str) -> Result<Document<'_>, ReadError> {
    match Tree::parse(text) {
        Some(tree) => Ok(Document::Plain(tree)),
        None => parse_in_full(text).map(Document::Full),
    }
}

fn parse_in_full(text: &str) -> Result<roxmltree::Document<'_>, ReadError> {
    check_limits(text)?;
    let options = ParsingOptions {
        // Each element may be followed by text, and its children preceded by some.
        nodes_limit: 3 * MAX_XML_ELEMENTS,
        ..ParsingOptions::default()
    };
    roxmltree::Document::parse_with_options(text, options).map_err(|error| {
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

/// Refuses absurd markup before a tree is built for it. Other faults are left to the parser.
fn check_limits(text: &str) -> Result<(), ReadError> {
    const UNPARSED: [(&str, &str); 3] = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")];
    let (mut depth, mut elements) = (0_u32, 0);
    let mut rest = text;
    while let Some((_, tag)) = rest.split_once('<') {
        if let Some((_, close)) = UNPARSED.iter().find(|(open, _)| tag.starts_with(open)) {
            rest = tag.split_once(close).map_or("", |(_, after)| after);
            elements += 1;
        } else if tag.starts_with('/') {
            (depth, rest) = (depth.saturating_sub(1), tag);
        } else {
            let (attributes, length) = measure_tag(tag);
            if attributes > MAX_XML_ATTRIBUTES {
                return Err(past_limit(
                    text,
                    tag,
                    MAX_XML_ATTRIBUTES,
                    "attributes in one element",
                ));
            }
            depth += u32::from(!tag[..length].ends_with('/'));
            (elements, rest) = (elements + 1, &tag[length..]);
        }
        if depth > MAX_XML_DEPTH {
            return Err(past_limit(
                text,
                tag,
                MAX_XML_DEPTH,
                "elements nested in one another",
            ));
        }
        if elements > MAX_XML_ELEMENTS {
            return Err(past_limit(
                text,
                tag,
                MAX_XML_ELEMENTS,
                "elements and comments",
            ));
        }
    }
    Ok(())
}

/// The number of quoted values in the start tag that `text` begins with, and its length up to `>`.
fn measure_tag(text: &str) -> (u32, usize) {
    let (mut values, mut quote) = (0_u32, None);
    for (at, byte) in text.bytes().enumerate() {
        match (quote, byte) {
            (None, b'>') => return (values, at),
            (None, b'"' | b'\'') => (values, quote) = (values.saturating_add(1), Some(byte)),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
    }
    (values, text.len())
}

/// An error at the point where `rest` is left of `text`.
fn past_limit(text: &str, rest: &str, limit: u32, what: &str) -> ReadError {
    let line = text[..text.len() - rest.len()].lines().count() as u64;
    let cause = format!("there are over {limit} {what}, which is the limit");
    ReadError::new(Some(line), Problem::Syntax(cause))
}

/// The elements and attributes that mean nothing here, and how often each occurs.
#[derive(Debug, Default)]
pub(super) struct Ignored(pub BTreeMap<String, u64>);

#[derive(Clone, Copy, Debug)]
pub(super) enum Element<'a> {
    Plain(&'a Tree<'a>, usize),
    Full(Node<'a, 'a>),
}

// The look-ups are inlined, so that a name is compared as a constant and not through `memcmp`.
impl<'a> Element<'a> {
    pub(super) fn name(self) -> &'a str {
        match self {
            Self::Plain(tree, element) => tree.name(element),
            Self::Full(node) => node.tag_name().name(),
        }
    }

    #[cold]
    pub(super) fn error(self, problem: impl Into<Problem>) -> ReadError {
        ReadError::new(Some(self.line()), problem)
    }

    fn line(self) -> u64 {
        match self {
            Self::Plain(tree, element) => tree.line(element),
            Self::Full(node) => node.document().text_pos_at(node.range().start).row.into(),
        }
    }

    /// Whether it has neither attributes nor text, other than white space.
    pub(super) fn is_blank(self) -> bool {
        let has_text = match self {
            Self::Plain(tree, element) => tree.has_text(element),
            Self::Full(node) => (node.children().filter(Node::is_text))
                .any(|child| child.text().is_some_and(|text| !text.trim().is_empty())),
        };
        !has_text && self.attribute_names().next().is_none()
    }

    #[inline(always)]
    pub(super) fn attribute(self, name: &str) -> Option<&'a str> {
        match self {
            Self::Plain(tree, element) => tree.attribute(element, name),
            Self::Full(node) => attribute_in_full(node, name),
        }
    }

    fn attribute_names(self) -> impl Iterator<Item = &'a str> {
        match self {
            Self::Plain(tree, element) => Either::Left(tree.attribute_names(element)),
            Self::Full(node) => Either::Right(node.attributes().map(|own| own.name())),
        }
    }

    #[cold]
    pub(super) fn missing(self, what: impl Into<String>) -> ReadError {
        self.error(Problem::Missing {
            within: format!("<{}>", self.name()),
            what: what.into(),
        })
    }

    pub(super) fn elements(self) -> impl Iterator<Item = Self> {
        successors(self.first_child(), |last| last.next_sibling())
    }

    #[inline]
    pub(super) fn all(self, name: &'static str) -> impl Iterator<Item = Self> {
        let mut next = self.first_child();
        from_fn(move || {
            let found = next.take()?.named(name)?;
            next = found.next_sibling();
            Some(found)
        })
    }

    #[inline]
    fn first_child(self) -> Option<Self> {
        match self {
            Self::Plain(tree, element) => Some(Self::Plain(tree, tree.first_child(element)?)),
            Self::Full(node) => node.first_element_child().map(Self::Full),
        }
    }

    #[inline]
    fn next_sibling(self) -> Option<Self> {
        match self {
            Self::Plain(tree, element) => Some(Self::Plain(tree, tree.next_sibling(element)?)),
            Self::Full(node) => node.next_sibling_element().map(Self::Full),
        }
    }

    /// The first of this element and its later siblings that has this name.
    #[inline(always)]
    fn named(self, name: &str) -> Option<Self> {
        match self {
            Self::Plain(tree, element) => Some(Self::Plain(tree, tree.named(element, name)?)),
            Self::Full(node) => named_in_full(node, name).map(Self::Full),
        }
    }

    #[inline(always)]
    pub(super) fn optional_child(self, name: &'static str) -> Result<Option<Self>, ReadError> {
        let Some(first) = self.first_child().and_then(|first| first.named(name)) else {
            return Ok(None);
        };
        match first.next_sibling().and_then(|next| next.named(name)) {
            Some(second) => Err(second.repeated()),
            None => Ok(Some(first)),
        }
    }

    #[cold]
    fn repeated(self) -> ReadError {
        self.error(Problem::Repeated(format!("<{}>", self.name())))
    }

    #[inline(always)]
    pub(super) fn child(self, name: &'static str) -> Result<Self, ReadError> {
        self.optional_child(name)?
            .ok_or_else(|| self.missing(format!("a <{name}> element")))
    }

    #[inline(always)]
    pub(super) fn text(self, attribute: &str) -> Result<&'a str, ReadError> {
        self.attribute(attribute)
            .ok_or_else(|| self.missing(format!("the attribute {attribute}")))
    }

    #[inline(always)]
    pub(super) fn get<T>(self, attribute: &str, value: &Value<T>) -> Result<T, ReadError> {
        value
            .read(attribute, self.text(attribute)?)
            .map_err(|problem| self.error(problem))
    }

    #[inline(always)]
    pub(super) fn optional<T>(
        self,
        attribute: &str,
        value: &Value<T>,
    ) -> Result<Option<T>, ReadError> {
        let read = self
            .attribute(attribute)
            .map(|text| value.read(attribute, text));
        read.transpose().map_err(|problem| self.error(problem))
    }

    /// Counts the attributes and children that are not `known`, since they may be misspellings.
    #[inline(always)]
    pub(super) fn expect(self, known: &[&str], ignored: &mut Ignored) {
        if !matches!(self, Self::Plain(tree, element) if tree.has_only(element, known)) {
            self.count_unknown(known, ignored);
        }
    }

    fn count_unknown(self, known: &[&str], ignored: &mut Ignored) {
        for name in self
            .attribute_names()
            .chain(self.elements().map(Self::name))
        {
            if !known.contains(&name) {
                *ignored
                    .0
                    .entry(format!("{name:.60} in <{}>", self.name()))
                    .or_default() += 1;
            }
        }
    }
}

#[inline(never)]
fn named_in_full<'a>(node: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    successors(Some(node), Node::next_sibling_element).find(|own| own.tag_name().name() == name)
}

#[inline(never)]
fn attribute_in_full<'a>(node: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    node.attribute(name)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use sim_core::Streams;

    use super::*;

    const SAMPLE: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- a <comment> -->
<a b="1" c='x > y'>
  <d-e/> text's <f g="" gg="]"><h.1 /> </f><i>j</i>
</a>
"#;

    /// All that a reader can learn of an element and those within it.
    fn describe(element: Element<'_>) -> String {
        let attributes = element.attribute_names();
        let attributes = attributes.map(|name| (name, element.attribute(name)));
        let (name, line, blank) = (element.name(), element.line(), element.is_blank());
        let named = ["f", "i"].map(|name| element.all(name).count());
        let mut ignored = Ignored::default();
        element.expect(&["b", "c", "d-e", "f", "i"], &mut ignored);
        let within = element.elements().map(describe).join(" ");
        format!(
            "{name}@{line} {blank} {named:?} {ignored:?} {:?} ({within})",
            attributes.collect_vec()
        )
    }

    #[test]
    fn whatever_the_quick_reader_takes_the_full_parser_reads_alike() {
        let pieces = "<|>|/|=|\"|'| |\n|\t|\r|-|--|!|?|&|&amp;|:|]]>|é|\u{1}|1|b|g| b=\"2\"| xmlns=\"u\"|<a>|</a>|<k/>|";
        let pieces = pieces.split('|').collect_vec();
        let (mut random, mut taken) = (Streams::new(1).stream("xml", 0), 0);
        for _ in 0..10_000 {
            let mut text = SAMPLE.to_owned();
            let at = random.below(text.len());
            let end = (at + random.below(3)).min(text.len());
            text.replace_range(at..end, pieces[random.below(pieces.len())]);
            if let Some(tree) = Tree::parse(&text) {
                let full = Document::Full(parse_in_full(&text).expect(&text));
                let plain = Document::Plain(tree);
                assert_eq!(describe(plain.root()), describe(full.root()), "{text}");
                taken += 1;
            }
        }
        assert!(taken > 1000, "{taken}");
    }
}
