//! Pairing the rows that create VMs with those that delete them.

use std::collections::BTreeMap;
use std::sync::Arc;

use cloud_tables::{Column, Error, Row};
use cloud_types::{Span, Time};

use super::packed::Entry;

type Name = (Option<Arc<str>>, u64);

/// The rows that still lack their other half.
#[derive(Debug, Default)]
pub(super) struct Events {
    created: BTreeMap<Name, Entry>,
    deleted: BTreeMap<Name, Time>,
}

impl Events {
    /// Takes a row, which was read as if it were a creation. Gives a VM once both its rows are in.
    pub(super) fn take(
        &mut self,
        row: &Row,
        event: Column,
        entry: Entry,
    ) -> Result<Option<Entry>, Error> {
        let (time, request) = (entry.request.arrival, &entry.request);
        let name = match &request.name {
            Some(name) => (Some(Arc::clone(name)), 0),
            None => (None, request.id),
        };
        let refusal = |what| Error::new(row.line(), format!("VM `{:.60}` {what}", request.label()));
        let (mut vm, end) = match row.integer::<u8>(event) {
            Ok(0) if self.created.contains_key(&name) => {
                return Err(refusal("is created again, but was not deleted"));
            }
            Ok(0) => match self.deleted.get(&name).copied().filter(|&end| end >= time) {
                Some(end) => {
                    self.deleted.remove(&name);
                    (entry, end)
                }
                None => return Ok(self.created.insert(name, entry)),
            },
            Ok(1) => match self.created.remove(&name) {
                Some(vm) if time < vm.request.arrival => {
                    return Err(refusal("is deleted before it is created"));
                }
                Some(vm) => (vm, time),
                None => {
                    self.deleted.insert(name, time);
                    return Ok(None);
                }
            },
            _ => return Err(row.error(event, "must be 0, to create a VM, or 1, to delete it")),
        };
        vm.request.lifetime = Some((end - vm.request.arrival).max(Span::ZERO));
        Ok(Some(vm))
    }

    /// How many VMs were deleted but never created.
    pub(super) fn strays(&self) -> u64 {
        self.deleted.len() as u64
    }

    /// The VMs that were never deleted.
    pub(super) fn into_staying(self) -> impl Iterator<Item = Entry> {
        self.created.into_values()
    }
}
