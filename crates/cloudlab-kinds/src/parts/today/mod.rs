//! A site as it runs today: its hosts, its VMs where they are, their load, and its rules.

mod column;
mod estate;
mod loads;
mod rules;
mod site;

pub(crate) use self::column::HostColumn;
pub(crate) use self::estate::{Export, is_inventory};
pub(crate) use self::loads::Usage;
pub(crate) use self::site::{Site, Start};
