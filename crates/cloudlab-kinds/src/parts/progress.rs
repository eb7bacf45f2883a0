//! The progress of one long step that has several parts.

use std::cell::Cell;
use std::ops::Range;

/// Reports a part's progress as `shares` of the `whole`. It does not go back if the part starts again.
pub(crate) fn part(whole: &dyn Fn(f64), shares: Range<f64>) -> impl Fn(f64) {
    let most = Cell::new(0.0_f64);
    move |share| {
        most.set(most.get().max(share));
        whole((shares.start + most.get() * (shares.end - shares.start)).min(shares.end));
    }
}
