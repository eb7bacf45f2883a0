use cloud_types::VmId;
use sim_core::Stream;

use crate::cost::is_stable;
use crate::tournament::Tournament;
use crate::{Cost, Dispatcher, VmView};

/// Assigns each job where its marginal [`Cost`] is least, and moves the costliest job for as long
/// as it costs over twice what it would elsewhere.
///
/// Every move at least halves one job's cost and raises no other's above it, so moves end.
#[derive(Debug, Clone, Default)]
pub struct AssignRoute {
    cost: Cost,
    youngest_first: bool,
    /// What a new job would cost on each VM.
    cheapest: Tournament,
    /// What a job costs on each busy VM, negated.
    costliest: Tournament,
}

impl AssignRoute {
    /// A scheduler with no VMs yet, which breaks ties at random.
    pub fn new(cost: Cost) -> Self {
        Self {
            cost,
            ..Self::default()
        }
    }

    /// Breaks ties between busy VMs in favour of young jobs: a new job joins the oldest ones, and
    /// the youngest is the first to be moved. Where lengths are heavy-tailed a young job is
    /// probably a short one, whose slowdown suffers most from sharing.
    #[must_use]
    pub fn with_youngest_first(self, youngest_first: bool) -> Self {
        Self {
            youngest_first,
            ..self
        }
    }
}

impl Dispatcher for AssignRoute {
    fn update(&mut self, vm: VmId, view: Option<VmView>) {
        let costs = view.map(|view| (self.cost.at_capacity(view.capacity), view.jobs as f64));
        let youngest = view
            .filter(|_| self.youngest_first)
            .map_or(0, |view| view.youngest);
        let join = costs.map(|(cost, jobs)| cost.to_join(jobs));
        let stay = costs.and_then(|(cost, jobs)| cost.to_stay(jobs));
        self.cheapest.set_ranked(vm.index(), join, youngest);
        self.costliest
            .set_ranked(vm.index(), stay.map(|cost| -cost), u64::MAX - youngest);
    }

    fn choose(&mut self, random: &mut Stream) -> Option<VmId> {
        self.cheapest.draw(random).map(VmId::from_index)
    }

    fn next_move(&mut self, random: &mut Stream) -> Option<(VmId, VmId)> {
        if is_stable(-self.costliest.least()?, self.cheapest.least()?) {
            return None;
        }
        Some((
            VmId::from_index(self.costliest.draw(random)?),
            self.choose(random)?,
        ))
    }
}
