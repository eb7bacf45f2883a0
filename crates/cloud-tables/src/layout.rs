//! What a reader wants of a table, as data.

type Names = &'static [&'static str];

/// The headings of one kind of table, and what they mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    name: &'static str,
    pub(crate) fields: &'static [Field],
    pub(crate) marks: Names,
    pub(crate) header: Names,
    pub(crate) is_unquoted: bool,
    pub(crate) free_text: Names,
}

impl Layout {
    /// A layout that a table fits if it has a column for each required field.
    pub const fn new(name: &'static str, fields: &'static [Field]) -> Self {
        Self {
            name,
            fields,
            marks: &[],
            header: &[],
            is_unquoted: false,
            free_text: &[],
        }
    }

    /// Fits only a table that has all of these headings.
    pub const fn with_marks(self, marks: &'static [&'static str]) -> Self {
        Self { marks, ..self }
    }

    /// Fits only a table with no header and this many columns, which then have these headings.
    pub const fn with_header(self, header: &'static [&'static str]) -> Self {
        Self { header, ..self }
    }

    /// Between bars, quotation marks are text, unless the header has some. Bytes that are not
    /// UTF-8 are replaced.
    pub const fn unquoted(self) -> Self {
        Self {
            is_unquoted: true,
            ..self
        }
    }

    /// Between bars, a row's surplus bars are text in a column with one of these headings.
    pub const fn with_free_text(self, free_text: &'static [&'static str]) -> Self {
        Self { free_text, ..self }
    }

    /// What users are told that the table is.
    pub const fn name(&self) -> &'static str {
        self.name
    }
}

/// One thing that a [`Layout`] reads from a column.
///
/// It is looked for under each of its headings in turn, and then under its own name, which is also
/// what [`Options::with_column`](crate::Options::with_column) calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub(crate) name: &'static str,
    headings: Names,
    pub(crate) is_required: bool,
    pub(crate) stems: Names,
    pub(crate) unit: Option<&'static str>,
    pub(crate) is_daily: bool,
}

impl Field {
    /// A field without which the table is refused.
    pub const fn required(name: &'static str, headings: &'static [&'static str]) -> Self {
        Self {
            is_required: true,
            ..Self::optional(name, headings)
        }
    }

    /// A field that may be absent.
    pub const fn optional(name: &'static str, headings: &'static [&'static str]) -> Self {
        Self::defaulted(name, headings, &[])
    }

    /// A field whose default changes the answer. If it is absent while the heading of an unread
    /// column contains one of `stems`, the table is refused until the user says which is meant.
    pub const fn defaulted(
        name: &'static str,
        headings: &'static [&'static str],
        stems: &'static [&'static str],
    ) -> Self {
        Self {
            name,
            headings,
            is_required: false,
            stems,
            unit: None,
            is_daily: false,
        }
    }

    /// Gives the unit of plain numbers, where the heading has none.
    pub const fn with_unit(self, unit: &'static str) -> Self {
        Self {
            unit: Some(unit),
            ..self
        }
    }

    /// Its times of day hold on every day, so they may run past midnight. Those of other fields
    /// are refused if they do, since their days are unknown.
    pub const fn daily(self) -> Self {
        Self {
            is_daily: true,
            ..self
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        let own = (!self.headings.contains(&self.name)).then_some(self.name);
        self.headings.iter().copied().chain(own)
    }
}
