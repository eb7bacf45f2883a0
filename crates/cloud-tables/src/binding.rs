//! Giving each field of a layout its column.

use unicode_normalization::UnicodeNormalization;

use crate::headings::{ending_unit, flag, is_named, letters, listed, same_letters, split_unit};
use crate::{Field, Layout, Options};

/// The field for a column of dates beside times of day, which every layout has.
pub(crate) const DATE: &str = "date";

/// How a header serves a layout.
#[derive(Debug)]
pub(crate) struct Binding {
    pub(crate) layout: &'static Layout,
    /// Each field's column.
    pub(crate) fields: Vec<Option<usize>>,
    /// Columns whose unit is not the one in their heading's brackets.
    pub(crate) units: Vec<(usize, String)>,
    pub(crate) left_out: Vec<usize>,
    pub(crate) date: Option<usize>,
    pub(crate) overridden: Vec<String>,
    /// Fields that more than one column could hold.
    contested: Vec<(&'static Field, Vec<usize>)>,
}

impl Binding {
    pub(crate) fn new(layout: &'static Layout, headings: &[&str], options: &Options) -> Self {
        let mut binding = Self {
            layout,
            fields: vec![None; layout.fields.len()],
            units: Vec::new(),
            left_out: Vec::new(),
            date: None,
            overridden: Vec::new(),
            contested: Vec::new(),
        };
        let settled = binding.follow(headings, options);
        let mut free = headings.to_vec();
        let named = binding.fields.iter().flatten().chain(&binding.date);
        named
            .chain(&binding.left_out)
            .for_each(|&column| free[column] = "");
        for (index, field) in layout.fields.iter().enumerate() {
            if !settled.contains(&index) {
                let mut matches = field.names().map(|name| closest(&free, name));
                let columns = matches.find(|columns| !columns.is_empty());
                binding.give(index, columns.unwrap_or_default());
            }
            if let Some((column, unit)) = binding.fields[index].zip(field.unit) {
                let heading = headings[column];
                if split_unit(heading).1.is_none() {
                    binding
                        .units
                        .push((column, ending_unit(heading).unwrap_or(unit).to_owned()));
                }
            }
        }
        binding
    }

    /// Does as the options say, and returns the fields that this settles. A heading that this table
    /// lacks may be meant for another table.
    fn follow(&mut self, headings: &[&str], options: &Options) -> Vec<usize> {
        let mut settled = Vec::new();
        for (key, wanted) in options.columns() {
            let mut fields = self.layout.fields.iter();
            let field = fields.position(|field| same_letters(field.name, key));
            if wanted.is_empty() {
                let columns = closest(headings, key);
                if field.is_none() && columns.is_empty() {
                    continue;
                }
                self.left_out.extend(columns);
            } else {
                let (columns, unit) = chosen(headings, wanted);
                match (field, columns.first().copied()) {
                    (Some(field), Some(column)) => {
                        self.units
                            .extend(unit.map(|unit| (column, unit.to_owned())));
                        self.give(field, columns);
                    }
                    (None, Some(column)) if key == DATE => {
                        self.units
                            .extend(unit.map(|unit| (column, unit.to_owned())));
                        self.date = Some(column);
                    }
                    _ => continue,
                }
            }
            settled.extend(field);
            self.overridden.push(key.to_owned());
        }
        self.left_out
            .retain(|&column| !self.fields.contains(&Some(column)));
        settled
    }

    fn give(&mut self, field: usize, columns: Vec<usize>) {
        self.fields[field] = columns.first().copied();
        if columns.len() > 1 {
            self.contested.push((&self.layout.fields[field], columns));
        }
    }

    pub(crate) fn found(&self) -> usize {
        self.fields.iter().flatten().count()
    }

    pub(crate) fn fits(&self) -> bool {
        self.absent().all(|field| !field.is_required)
    }

    fn absent(&self) -> impl Iterator<Item = &'static Field> {
        let fields = self.layout.fields.iter().zip(&self.fields);
        fields.filter_map(|(field, column)| column.is_none().then_some(field))
    }

    /// All that stands in the way of reading the table, with the flags that would clear it.
    pub(crate) fn complaint(&self, headings: &[&str], options: &Options) -> Option<String> {
        let is_unread = |&(column, heading): &(usize, &&str)| {
            !self.fields.contains(&Some(column))
                && !self.left_out.contains(&column)
                && !is_named(heading, self.layout.marks)
                && !is_named(heading, self.layout.free_text)
        };
        let unread = headings.iter().enumerate().filter(is_unread);
        let unread: Vec<&str> = unread.map(|(_, heading)| *heading).collect();

        let mut parts: Vec<String> = self
            .missing(headings, &unread, options)
            .into_iter()
            .collect();
        for (field, columns) in &self.contested {
            let (name, first) = (field.name, headings[columns[0]]);
            parts.push(match headings[columns[1]].eq_ignore_ascii_case(first) {
                true => format!("two columns are named `{first:.60}`; rename one"),
                false => format!(
                    "`{name}` could be any of {}; choose one, as in `{}`",
                    listed(columns.iter().map(|&column| headings[column])),
                    flag(name, first),
                ),
            });
        }
        let is_left_out = |field: &Field| matches!(options.heading_of(field.name), Some((_, "")));
        for field in self.absent().filter(|field| !is_left_out(field)) {
            let suspects = containing(&unread, field.stems.iter().copied());
            if let Some(first) = suspects.first() {
                let name = field.name;
                parts.push(format!(
                    "no column is named `{name}`, but {} could hold it; add `{}` to read it, \
                     or `--column {name}=` to do without",
                    listed(suspects.iter().copied()),
                    flag(name, first),
                ));
            }
        }
        (!parts.is_empty()).then(|| parts.join(". Also, "))
    }

    fn missing(&self, headings: &[&str], unread: &[&str], options: &Options) -> Option<String> {
        let (mut needs, mut flags) = (Vec::new(), Vec::new());
        for field in self.absent().filter(|field| field.is_required) {
            let usual = field.names().take(4).collect::<Vec<_>>().join("` or `");
            needs.push(match options.heading_of(field.name) {
                Some((_, "")) => format!("for `{}`, which cannot be left out", field.name),
                Some((_, wanted)) => format!("named `{wanted:.60}`"),
                None => format!("named `{usual}`"),
            });
            flags.push(match containing(unread, field.names())[..] {
                [likely] => flag(field.name, likely),
                _ => flag(field.name, "HEADING"),
            });
        }
        (!needs.is_empty()).then(|| {
            format!(
                "the header needs a column {}, but has {}; say which to read with `{}`",
                needs.join(", and one "),
                listed(headings.iter().copied()),
                flags.join(" "),
            )
        })
    }
}

fn containing<'a>(headings: &[&'a str], stems: impl Iterator<Item = &'static str>) -> Vec<&'a str> {
    let stems: Vec<String> = stems.map(letters).filter(|stem| !stem.is_empty()).collect();
    let has_stem = |heading: &&str| {
        let letters = letters(heading);
        stems.iter().any(|stem| letters.contains(stem))
    };
    match stems.is_empty() {
        true => Vec::new(),
        false => headings.iter().copied().filter(has_stem).collect(),
    }
}

/// The columns that answer best to a name.
fn closest(headings: &[&str], name: &str) -> Vec<usize> {
    let mut found: Vec<usize> = (0..headings.len())
        .filter(|&column| is_named(headings[column], &[name]))
        .collect();
    let preferences: [&dyn Fn(&str) -> bool; 3] = [
        &|heading| heading.eq_ignore_ascii_case(name),
        &|heading| split_unit(name).1.is_some() && same_letters(heading, name),
        // The same instants are often given in local time as well.
        &|heading| split_unit(heading).1 == Some("UTC"),
    ];
    for is_preferred in preferences {
        if found.iter().any(|&column| is_preferred(headings[column])) {
            found.retain(|&column| is_preferred(headings[column]));
        }
    }
    found
}

/// The columns that a user's heading names, and their unit if their own brackets do not give it.
fn chosen<'a>(headings: &[&'a str], wanted: &'a str) -> (Vec<usize>, Option<&'a str>) {
    let written = |name: &str| -> Vec<usize> {
        let is_same = |&column: &usize| headings[column].chars().eq(name.nfc());
        (0..headings.len()).filter(is_same).collect()
    };
    let (stem, unit) = split_unit(wanted);
    let whole = |name: &str| -> Vec<usize> {
        let is_same = |&column: &usize| headings[column].eq_ignore_ascii_case(name);
        (0..headings.len()).filter(is_same).collect()
    };
    let tries = [
        (written(wanted), None),
        (whole(wanted), None),
        (written(stem), unit),
        (closest(headings, wanted), unit),
        (closest(headings, stem), unit),
    ];
    let found = tries.into_iter().find(|(columns, _)| !columns.is_empty());
    let (columns, unit) = found.unwrap_or_default();
    let ending = || ending_unit(headings[*columns.first()?]);
    let unit = unit.or_else(ending);
    (columns, unit)
}
