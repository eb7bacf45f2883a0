//! What hosts do about power.

/// How far hosts save power.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PowerMode {
    /// A host follows its power curve, and sleeps when it has no VM.
    SleepWhenEmpty,
    /// A host follows its power curve, and never sleeps.
    AlwaysOn,
    /// A host always draws its peak power.
    AlwaysPeak,
}
