//! What a sweep keeps in its folder.

use std::collections::BTreeSet;

use cloudlab::InputDigest;

use crate::Error;
use crate::folder::Folder;
use crate::journal::Journal;
use crate::plan::Plan;

/// A folder, with its plan and its journal open.
#[derive(Debug)]
pub(crate) struct Store {
    pub(crate) folder: Folder,
    pub(crate) plan: Plan,
    pub(crate) journal: Journal,
}

impl Store {
    pub(crate) fn open(folder: Folder, plan: Plan) -> Result<Self, Error> {
        let journal = Journal::open(&folder.journal(), &plan)?;
        Ok(Self {
            folder,
            plan,
            journal,
        })
    }

    /// Every input that a run read, by the path that it has now.
    pub(crate) fn inputs(&self) -> BTreeSet<InputDigest> {
        let placed = |input: &InputDigest| {
            let mut placed = input.clone();
            placed.path = self.plan.place_of(&input.path).to_owned();
            placed
        };
        self.journal.inputs().into_iter().map(placed).collect()
    }
}
