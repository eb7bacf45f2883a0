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
    /// Its next sibling, or else 0.
    next: u32,
    name_length: u16,
    has_children: bool,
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
        // The elements that have begun and not ended, and the last to end within the innermost.
        let (mut open, mut previous, mut tags) = (Vec::<usize>::new(), None::<usize>, 1);
        while tags < MAX_XML_ELEMENTS && open.len() < MAX_XML_DEPTH as usize {
            at = skip(bytes, at, SPACE);
            at = match &bytes[at..] {
                [] => return (open.is_empty() && !tree.elements.is_empty()).then_some(tree),
                [b'<', b'/', rest @ ..] => {
                    let element = open.pop()?;
                    previous = Some(element);
                    let rest = rest.strip_prefix(tree.name_bytes(element))?;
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
                    let element = tree.elements.len();
                    match (previous, open.last()) {
                        (Some(previous), _) => tree.elements[previous].next = element as u32,
                        (None, Some(&parent)) => tree.elements[parent].has_children = true,
                        (None, None) => {}
                    }
                    let end = tree.start_tag(at + 1)?;
                    previous = (bytes[end - 2] == b'/').then_some(element);
                    open.extend(previous.is_none().then_some(element));
                    end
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
    fn start_tag(&mut self, name: usize) -> Option<usize> {
        let (bytes, first_attribute) = (self.text.as_bytes(), self.attributes.len());
        let name_end = skip_name(bytes, name)?;
        let mut at = name_end;
        let end = loop {
            let next = skip(bytes, at, SPACE);
            match &bytes[next..] {
                [b'/', b'>', ..] => break next + 2,
                [b'>', ..] => break next + 1,
                _ if next == at => return None,
                _ => at = self.read_attribute(next, first_attribute)?,
            }
        };
        self.elements.push(Element {
            name: name as u32,
            first_attribute: first_attribute as u32,
            next: 0,
            name_length: (name_end - name).try_into().ok()?,
            has_children: false,
            has_text: false,
        });
        Some(end)
    }

    /// Reads the attribute at `name`, of a tag that has those from `first` on. Returns its end.
    fn read_attribute(&mut self, name: usize, first: usize) -> Option<usize> {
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

    pub(super) fn name(&self, element: usize) -> &'a str {
        &self.text[self.elements[element].name()]
    }

    #[inline]
    fn name_bytes(&self, element: usize) -> &'a [u8] {
        &self.text.as_bytes()[self.elements[element].name()]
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
    pub(super) fn first_child(&self, element: usize) -> Option<usize> {
        self.elements[element].has_children.then_some(element + 1)
    }

    #[inline]
    pub(super) fn next_sibling(&self, element: usize) -> Option<usize> {
        Some(self.elements[element].next as usize).filter(|&next| next > 0)
    }

    /// The first of `element` and its later siblings that has this name.
    #[inline(always)]
    pub(super) fn named(&self, mut element: usize, name: &str) -> Option<usize> {
        while !self.spells(self.elements[element].name(), name) {
            element = self.next_sibling(element)?;
        }
        Some(element)
    }

    #[inline(always)]
    pub(super) fn attribute(&self, element: usize, name: &str) -> Option<&'a str> {
        for own in self.attributes_of(element) {
            if self.spells(span(own.name, own.equals), name) {
                return Some(&self.text[span(own.equals + 2, own.end)]);
            }
        }
        None
    }

    pub(super) fn attribute_names(&self, element: usize) -> impl Iterator<Item = &'a str> {
        let own = self.attributes_of(element).iter();
        own.map(|own| &self.text[span(own.name, own.equals)])
    }

    /// Whether the names of its attributes and children are all `known`.
    #[inline(always)]
    pub(super) fn has_only(&self, element: usize, known: &[&str]) -> bool {
        let mut attributes = self.attributes_of(element).iter();
        let mut child = self.first_child(element);
        'names: loop {
            let own = match (attributes.next(), child) {
                (Some(own), _) => span(own.name, own.equals),
                (None, Some(own)) => {
                    child = self.next_sibling(own);
                    self.elements[own].name()
                }
                (None, None) => return true,
            };
            for name in known {
                if self.spells(own.clone(), name) {
                    continue 'names;
                }
            }
            return false;
        }
    }

    #[inline]
    fn attributes_of(&self, element: usize) -> &[Attribute] {
        let next = self.elements.get(element + 1);
        let end = next.map_or(self.attributes.len() as u32, |next| next.first_attribute);
        &self.attributes[span(self.elements[element].first_attribute, end)]
    }

    #[inline(always)]
    fn spells(&self, range: Range<usize>, name: &str) -> bool {
        range.end - range.start == name.len()
            && &self.text.as_bytes()[range.start..][..name.len()] == name.as_bytes()
    }
}

impl Element {
    #[inline]
    fn name(&self) -> Range<usize> {
        self.name as usize..self.name as usize + usize::from(self.name_length)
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
