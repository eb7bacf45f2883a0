//! The syntax of `slurm.conf`: comments, continued lines, includes and `Key=Value`.

use std::rc::Rc;

use crate::read::ReadError;
use crate::read::values::Parsed;

const MAX_DEPTH: usize = 16;
const MAX_FILES: usize = 1000;

/// Gives the text of a file of the site's folder, if there is one.
pub(in crate::read) type Open<'a> = dyn FnMut(&str) -> Result<Option<String>, String> + 'a;

/// One `Key=Value`, and where it was written.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) key: String,
    pub(super) value: String,
    file: Rc<str>,
    line: u64,
}

impl Entry {
    pub(super) fn is(&self, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
    }

    /// `problem` follows the key and the value.
    pub(super) fn error(&self, problem: &str) -> ReadError {
        let cause = format!("`{:.60}={:.60}` {problem}", self.key, self.value);
        ReadError::new(&self.file, self.line, cause)
    }

    pub(super) fn parse<T>(&self, parse: impl FnOnce(&str) -> Parsed<T>) -> Result<T, ReadError> {
        parse(&self.value).map_err(|problem| self.error(&problem))
    }

    /// The items of a value such as `bf_continue,bf_window=60`, as entries of the same line.
    pub(super) fn items(&self) -> Entries {
        let item = |item: &str| {
            let (key, value) = item.split_once('=').unwrap_or((item, ""));
            Self {
                key: key.to_owned(),
                value: value.to_owned(),
                ..self.clone()
            }
        };
        Entries(crate::read::values::list(&self.value).map(item).collect())
    }

    /// As it would be written.
    pub(super) fn shown(&self) -> String {
        match self.value.as_str() {
            "" => self.key.clone(),
            value => format!("{}={value:.60}", self.key),
        }
    }
}

/// Entries that are yet to be understood. Of two with one key, the later holds.
#[derive(Clone, Debug, Default)]
pub(super) struct Entries(pub(super) Vec<Entry>);

impl Entries {
    /// Takes the entry with one of these `keys`, which have spaces between them.
    pub(super) fn take(&mut self, keys: &str) -> Option<Entry> {
        let is_it = |entry: &mut Entry| keys.split(' ').any(|key| entry.is(key));
        self.0.extract_if(.., is_it).last()
    }

    pub(super) fn has(&mut self, keys: &str) -> bool {
        self.take(keys).is_some()
    }

    pub(super) fn get<T>(
        &mut self,
        keys: &str,
        parse: impl FnOnce(&str) -> Parsed<T>,
    ) -> Result<Option<T>, ReadError> {
        self.take(keys).map(|entry| entry.parse(parse)).transpose()
    }

    /// Sets `field`, if there is such an entry.
    pub(super) fn set<T>(
        &mut self,
        keys: &str,
        field: &mut T,
        parse: impl FnOnce(&str) -> Parsed<T>,
    ) -> Result<(), ReadError> {
        if let Some(value) = self.get(keys, parse)? {
            *field = value;
        }
        Ok(())
    }
}

/// The lines of `slurm.conf` and of all that it includes. None is empty.
pub(super) fn read(file: &str, text: &str, open: &mut Open) -> Result<Vec<Entries>, ReadError> {
    let mut reader = Reader {
        open,
        lines: Vec::new(),
        files: 0,
    };
    reader.add_file(file, text, 0)?;
    Ok(reader.lines)
}

struct Reader<'a, 'b> {
    open: &'a mut Open<'b>,
    lines: Vec<Entries>,
    files: usize,
}

impl Reader<'_, '_> {
    fn add_file(&mut self, file: &str, text: &str, depth: usize) -> Result<(), ReadError> {
        let file: Rc<str> = file.into();
        for (line, text) in joined_lines(text) {
            let blame = |cause| ReadError::new(&file, line, cause);
            match text.split_once(char::is_whitespace) {
                Some((word, path)) if word.eq_ignore_ascii_case("include") => {
                    self.files += 1;
                    if depth == MAX_DEPTH || self.files > MAX_FILES {
                        return Err(blame("the includes go round in a circle".to_owned()));
                    }
                    let (name, text) = self.find(path.trim()).map_err(blame)?;
                    self.add_file(&name, &text, depth + 1)?;
                }
                _ => {
                    let entry = |(key, value): (&str, &str)| Entry {
                        key: key.to_owned(),
                        value: value.to_owned(),
                        file: Rc::clone(&file),
                        line,
                    };
                    let pairs = pairs(&text).map_err(blame)?;
                    self.lines
                        .push(Entries(pairs.into_iter().map(entry).collect()));
                }
            }
        }
        Ok(())
    }

    /// An absolute path is the cluster's own, so the longest end of it that the folder has is meant.
    fn find(&mut self, path: &str) -> Result<(String, String), String> {
        let mut entries = self.lines.iter().flat_map(|line| &line.0);
        let cluster = entries.rfind(|entry| entry.is("ClusterName"));
        let path = path.trim_matches('"');
        let path = path.replace(
            "%c",
            &cluster.map_or("%c".into(), |c| c.value.to_lowercase()),
        );
        let ends = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
        for name in [path.as_str()].into_iter().chain(ends) {
            if !name.starts_with('/')
                && !name.is_empty()
                && let Some(text) = (self.open)(name)?
            {
                return Ok((name.to_owned(), text));
            }
        }
        Err(format!(
            "`{path:.200}` is included, but is not in the folder; copy it beside slurm.conf"
        ))
    }
}

/// Each line that says something, with its first number, and without its comment.
fn joined_lines(text: &str) -> Vec<(u64, String)> {
    let (mut lines, mut continues) = (Vec::<(u64, String)>::new(), false);
    let text = text.trim_start_matches('\u{feff}');
    for (number, line) in (1..).zip(text.lines()) {
        let mut marks = line.match_indices('#').map(|(at, _)| at);
        let comment = marks.find(|&at| !line[..at].ends_with('\\'));
        let line = line[..comment.unwrap_or(line.len())].trim_end();
        let kept = line.strip_suffix('\\').unwrap_or(line).replace("\\#", "#");
        match lines.last_mut().filter(|_| continues) {
            Some((_, start)) => start.push_str(&kept),
            None => lines.push((number, kept.trim_start().to_owned())),
        }
        continues = line.ends_with('\\');
    }
    lines.retain(|(_, line)| !line.trim().is_empty());
    lines
}

fn pairs(line: &str) -> Result<Vec<(&str, &str)>, String> {
    let (mut pairs, mut rest) = (Vec::new(), line.trim());
    while !rest.is_empty() {
        let is_key = |key: &str| {
            !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let Some((key, after)) = rest
            .split_once('=')
            .filter(|(key, _)| is_key(key.trim_end()))
        else {
            return Err(format!("`{rest:.60}` is not of the form Key=Value"));
        };
        let (key, after) = (key.trim_end(), after.trim_start());
        let word = after.split_once(char::is_whitespace).unwrap_or((after, ""));
        let (value, next) = match after.strip_prefix('"') {
            Some(quoted) => quoted
                .split_once('"')
                .ok_or("a quotation mark is not closed")?,
            None if key.eq_ignore_ascii_case("Nodes") && word.0.contains('=') => ("", after),
            None => word,
        };
        pairs.push((key, value.trim()));
        rest = next.trim_start();
    }
    Ok(pairs)
}
