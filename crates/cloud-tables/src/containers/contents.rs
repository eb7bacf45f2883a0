//! What every container gives.

use crate::batch::Source;
use crate::header::Header;

pub(crate) struct Contents<'a> {
    /// What users are told that the container is.
    pub(crate) name: String,
    pub(crate) header: Header,
    /// The rows below the header.
    pub(crate) body: Box<dyn Source + 'a>,
    /// Whether `1.234` has decimals, unless other cells show otherwise.
    pub(crate) suggests_points: bool,
    /// Whether rows leave out the empty cells at their end.
    pub(crate) is_ragged: bool,
}
