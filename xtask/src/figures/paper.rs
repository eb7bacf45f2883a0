//! Whose work a section shows.

/// In the order of the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Paper {
    ReliableSupply,
    KBackfill,
    EconomyLeases,
    AssignRoute,
    /// The source of the first paper's baselines.
    Consolidation,
    /// Methods and experiments that are in no paper.
    Ours,
}

impl Paper {
    /// Its name in `claims.csv`.
    pub(super) fn key(self) -> &'static str {
        match self {
            Self::ReliableSupply => "reliable-supply",
            Self::KBackfill => "k-backfill",
            Self::EconomyLeases => "economy-leases",
            Self::AssignRoute => "assign-route",
            Self::Consolidation => "beloglazov",
            Self::Ours => "ours",
        }
    }

    pub(super) fn title(self) -> &'static str {
        match self {
            Self::ReliableSupply => "Reliable supply (Liu et al.)",
            Self::KBackfill => "K-Backfill (Vyas)",
            Self::EconomyLeases => "Economy leases in Haizea",
            Self::AssignRoute => "ASSIGN-ROUTE (Khorandi et al.)",
            Self::Consolidation => "The baselines (Beloglazov and Buyya)",
            Self::Ours => "Our own work",
        }
    }
}
