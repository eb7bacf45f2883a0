//! A quick reader for the XML that programs write: ASCII, with no entities, namespaces or DTD.
//!
//! It declines anything else, and anything malformed, which is then for the full parser to read or
//! to explain. It takes a fraction of that parser's time and memory.

use std::ops::Range;

use itertools::Itertools;

use crate::limits::{MAX_XML_ATTRIBUTES, MAX_XML_DEPTH, MAX_XML_ELEMENTS};

/// The elements of a document, numbered in the order in which they begin. The root is 0.
#[derive(Debug)]
pub(super) struct Tree<'a> {
    text: &'a str,
    elements: Vec<Element>,
    attributes: Vec<Attribute>,
}

#[derive(Debug)]
struct Element {
    /// Where its name is in the text.
    name: u32,
    first_attribute: u32,
    /// The first element that is not within it.
    after: u32,
    name_length: u16,
    attributes: u8,
    has_text: bool,
}

/// Where `name="value"` begins, and where its `=` and its closing quote are.
#[derive(Debug)]
struct Attribute {
    name: u32,
    equals: u32,
    end: u32,
}

const NAME: u8 = 1;
const SPACE: u8 = 2;
const TEXT: u8 = 4;
const VALUE: u8 = 8;

/// Which of those each byte may be part of.
const CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < 0x7F {
        classes[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' | b'.' => NAME | TEXT | VALUE,
            b' ' => SPACE | TEXT | VALUE,
            b'\t' | b'\n' | b'\r' => SPACE | TEXT,
            b'"' | b'\'' => TEXT,
            b']' => VALUE,
            0..0x20 | b'<' | b'&' => 0,
            _ => TEXT | VALUE,
        };
        byte += 1;
    }
    classes
};

impl<'a> Tree<'a> {
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        u32::try_from(text.len()).ok()?;
        let mut tree = Self {
            text,
            elements: Vec::with_capacity(text.len() / 24),
            attributes: Vec::with_capacity(text.len() / 24),
        };
        let (bytes, mut at) = (text.as_bytes(), declaration(text));
        let (mut open, mut tags) = (Vec::<usize>::new(), 1);
        while tags < MAX_XML_ELEMENTS && open.len() < MAX_XML_DEPTH as usize {
            at = skip(bytes, at, SPACE);
            at = match &bytes[at..] {
                [] => return (open.is_empty() && !tree.elements.is_empty()).then_some(tree),
                [b'<', b'/', rest @ ..] => {
                    let element = open.pop()?;
                    tree.elements[element].after = tree.elements.len() as u32;
                    let rest = rest.strip_prefix(tree.name(element).as_bytes())?;
                    bytes.len() - rest.strip_prefix(b">")?.len()
                }
                [b'<', b'!', b'-', b'-', ..] => {
                    tags += 1;
                    let (comment, rest) = text[at + 4..].split_once("--")?;
                    let plain = |byte: u8| byte.is_ascii_graphic() || is(byte, SPACE);
                    let rest = rest
                        .strip_prefix('>')
                        .filter(|_| comment.bytes().all(plain));
                    bytes.len() - rest?.len()
                }
                [b'<', ..] if !open.is_empty() || tree.elements.is_empty() => {
                    tags += 1;
                    tree.start_tag(at + 1, &mut open)?
                }
                _ => {
                    tree.elements[*open.last()?].has_text = true;
                    Some(skip(bytes, at, TEXT)).filter(|&end| end > at)?
                }
            };
        }
        None
    }

    /// Reads the tag whose name is at `name`, and returns where it ends.
    fn start_tag(&mut self, name: usize, open: &mut Vec<usize>) -> Option<usize> {
        let (bytes, first_attribute) = (self.text.as_bytes(), self.attributes.len());
        let name_end = skip_name(bytes, name)?;
        let mut at = name_end;
        let end = loop {
            let next = skip(bytes, at, SPACE);
            match &bytes[next..] {
                [b'/', b'>', ..] => break next + 2,
                [b'>', ..] => {
                    open.push(self.elements.len());
                    break next + 1;
                }
                _ if next == at => return None,
                _ => at = self.attribute(next, first_attribute)?,
            }
        };
        self.elements.push(Element {
            name: name as u32,
            first_attribute: first_attribute as u32,
            after: self.elements.len() as u32 + 1,
            name_length: (name_end - name).try_into().ok()?,
            attributes: (self.attributes.len() - first_attribute) as u8,
            has_text: false,
        });
        Some(end)
    }

    /// Reads the attribute at `name`, of a tag that has those from `first` on. Returns its end.
    fn attribute(&mut self, name: usize, first: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let equals = skip_name(bytes, name)?;
        let [b'=', quote @ (b'"' | b'\''), ..] = &bytes[equals..] else {
            return None;
        };
        let end = skip(bytes, equals + 2, VALUE);
        let (own, earlier) = (&bytes[name..equals], &self.attributes[first..]);
        let same = |other: &Attribute| &bytes[span(other.name, other.equals)] == own;
        let is_plain = bytes.get(end) == Some(quote)
            && own != b"xmlns"
            && earlier.len() < MAX_XML_ATTRIBUTES as usize
            && !earlier.iter().any(same);
        let [name, equals, end] = [name, equals, end].map(|at| at as u32);
        self.attributes.push(Attribute { name, equals, end });
        is_plain.then_some(end as usize + 1)
    }

    #[inline]
    pub(super) fn name(&self, element: usize) -> &'a str {
        let element = &self.elements[element];
        &self.text[span(element.name, element.name + u32::from(element.name_length))]
    }

    /// The line on which it begins, from 1.
    pub(super) fn line(&self, element: usize) -> u64 {
        let before = &self.text[span(0, self.elements[element].name)];
        before.matches('\n').count() as u64 + 1
    }

    /// Whether it has text of its own, other than white space.
    pub(super) fn has_text(&self, element: usize) -> bool {
        self.elements[element].has_text
    }

    #[inline]
    pub(super) fn children(&self, element: usize) -> impl Iterator<Item = usize> {
        let (mut next, end) = (element + 1, self.elements[element].after as usize);
        std::iter::from_fn(move || {
            let child = (next < end).then_some(next)?;
            next = self.elements[child].after as usize;
            Some(child)
        })
    }

    /// Each name and value.
    #[inline]
    pub(super) fn attributes(&self, element: usize) -> impl Iterator<Item = (&'a str, &'a str)> {
        let element = &self.elements[element];
        let own = &self.attributes[element.first_attribute as usize..][..element.attributes.into()];
        own.iter().map(|&Attribute { name, equals, end }| {
            (
                &self.text[span(name, equals)],
                &self.text[span(equals + 2, end)],
            )
        })
    }
}

/// The length of the declaration that `text` begins with, if it is a usual one.
fn declaration(text: &str) -> usize {
    let Some(rest) = text.strip_prefix(r#"<?xml version="1.0""#) else {
        return 0;
    };
    let encodings = ["", r#" encoding="UTF-8""#, r#" encoding="utf-8""#];
    let mut endings = encodings.into_iter().cartesian_product(["?>", " ?>"]);
    let rest = endings.find_map(|(encoding, end)| rest.strip_prefix(encoding)?.strip_prefix(end));
    rest.map_or(0, |rest| text.len() - rest.len())
}

#[inline]
fn span(from: u32, to: u32) -> Range<usize> {
    from as usize..to as usize
}

#[inline]
fn is(byte: u8, class: u8) -> bool {
    CLASSES[usize::from(byte)] & class != 0
}

/// The first position from `at` on whose byte is not of `class`.
#[inline]
fn skip(bytes: &[u8], mut at: usize, class: u8) -> usize {
    while bytes.get(at).is_some_and(|&byte| is(byte, class)) {
        at += 1;
    }
    at
}

#[inline]
fn skip_name(bytes: &[u8], at: usize) -> Option<usize> {
    (bytes.get(at)?.is_ascii_alphabetic()).then(|| skip(bytes, at + 1, NAME))
}
