//! Values and phrases that the results of several kinds share.

use cloud_types::Span;
use cloudlab_core::Value;

/// `1 host`, or `2 hosts`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Whole seconds stay integers, so that they are exact and are written without a point.
pub(crate) fn seconds(span: Span) -> Value {
    if span == Span::from_secs(span.as_secs()) {
        span.as_secs().into()
    } else {
        span.as_secs_f64().into()
    }
}

/// `90 min`, or `about 30.2 d` for a long span that only seconds give exactly.
pub(crate) fn length(span: Span) -> String {
    match span > Span::from_days(1) && span != Span::from_mins(span.as_secs() / 60) {
        true => format!("about {:.1} d", span.as_hours_f64() / 24.0),
        false => span.to_string(),
    }
}

/// The first few of `items`, and how many more there are.
pub(crate) fn some_of(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    const NAMED: usize = 5;
    let mut items = items.into_iter();
    let first = itertools::join(items.by_ref().take(NAMED), ", ");
    match items.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
