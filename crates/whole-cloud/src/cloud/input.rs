//! An input that a cloud borrows or has a share in.

use std::ops::Deref;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(super) enum Input<'a, T> {
    Borrowed(&'a T),
    Shared(Arc<T>),
}

impl<T> Deref for Input<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        match self {
            Self::Borrowed(input) => input,
            Self::Shared(input) => input,
        }
    }
}
