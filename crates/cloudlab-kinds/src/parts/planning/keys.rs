//! What a user asks of a capacity plan.

use std::path::PathBuf;

use crate::parts::energy::Accounting;

/// The keys of `place` with these names. By default, nothing is asked.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PlanKeys {
    pub(crate) cpu_overcommit: Option<f64>,
    pub(crate) memory_overcommit: Option<f64>,
    pub(crate) headroom: Option<f64>,
    pub(crate) spare: Option<usize>,
    pub(crate) cluster_spares: Vec<String>,
    pub(crate) spare_from_ha: bool,
    pub(crate) spare_where_possible: bool,
    pub(crate) drain: Vec<String>,
    pub(crate) maintenance: Vec<String>,
    pub(crate) pin: Vec<String>,
    pub(crate) apart: Vec<String>,
    pub(crate) together: Vec<String>,
    pub(crate) grow_vm: Option<String>,
    pub(crate) grow_by: Option<f64>,
    pub(crate) new_host: Option<String>,
    pub(crate) usage: Option<PathBuf>,
    pub(crate) percentile: Option<f64>,
    pub(crate) energy: Option<Accounting>,
}
