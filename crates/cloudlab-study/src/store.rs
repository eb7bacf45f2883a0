//! What a sweep keeps in its folder.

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
}
