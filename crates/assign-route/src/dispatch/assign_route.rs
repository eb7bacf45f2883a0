use cloud_types::VmId;
use sim_core::Stream;

use crate::cost::is_stable;
use crate::tournament::Tournament;
use crate::{Cost, Demand, Dispatcher, VmView};

/// Assigns each job where its marginal [`Cost`] is least, and moves the costliest job for as long
/// as it costs over twice what it would elsewhere.
///
/// Every move lowers the sum of `a^l` over the VMs, so moves end. A VM is judged by its lightest
/// job, which has most to gain in proportion.
#[derive(Debug, Clone, Default)]
pub struct AssignRoute {
    cost: Cost,
    youngest_first: bool,
    views: Vec<Option<VmView>>,
    /// One for each demand seen, since light and heavy jobs rank unequal capacities differently.
    rankings: Vec<Ranking>,
}

/// The VMs, as jobs of one demand see them.
#[derive(Debug, Clone)]
struct Ranking {
    demand: Demand,
    /// What a new job would cost on each VM.
    cheapest: Tournament,
    /// What a job costs on each VM where it is the lightest, negated.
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

    fn ranking(&mut self, demand: Demand) -> &Ranking {
        let known = self.rankings.iter().position(|r| r.demand == demand);
        let position = known.unwrap_or_else(|| {
            let mut ranking = Ranking {
                demand,
                cheapest: Tournament::default(),
                costliest: Tournament::default(),
            };
            for (slot, &view) in self.views.iter().enumerate() {
                ranking.set(slot, view, &self.cost);
            }
            self.rankings.push(ranking);
            self.rankings.len() - 1
        });
        &self.rankings[position]
    }
}

impl Ranking {
    fn set(&mut self, slot: usize, view: Option<VmView>, cost: &Cost) {
        let demand = self.demand;
        let costs = view.map(|view| (cost.at_capacity(view.capacity, demand), view));
        let join = costs.map(|(cost, view)| cost.to_join(view.demand));
        let stay = costs
            .filter(|(_, view)| view.jobs > 0 && view.lightest == demand)
            .map(|(cost, view)| -cost.to_stay(demand.taken_from(view.demand), demand));
        let youngest = view.map_or(0, |view| view.youngest.try_into().unwrap_or(i64::MAX));
        self.cheapest.set_ranked(slot, join, youngest);
        self.costliest.set_ranked(slot, stay, -youngest);
    }

    /// How much the costliest job would gain by moving, if it is unstable.
    fn gain(&self) -> Option<f64> {
        let (here, elsewhere) = (-self.costliest.least()?, self.cheapest.least()?);
        (!is_stable(here, elsewhere)).then_some(here - elsewhere)
    }
}

impl Dispatcher for AssignRoute {
    fn for_tenant(&self) -> Option<Box<dyn Dispatcher>> {
        Some(Box::new(
            Self::new(self.cost).with_youngest_first(self.youngest_first),
        ))
    }

    fn update(&mut self, vm: VmId, mut view: Option<VmView>) {
        if let Some(view) = &mut view {
            if !self.youngest_first {
                view.youngest = 0;
            }
            if view.jobs > 0 {
                self.ranking(view.lightest);
            }
        }
        self.views
            .resize(self.views.len().max(vm.index() + 1), None);
        self.views[vm.index()] = view;
        for ranking in &mut self.rankings {
            ranking.set(vm.index(), view, &self.cost);
        }
    }

    fn choose(&mut self, random: &mut Stream) -> Option<VmId> {
        self.choose_for(Demand::WHOLE, random)
    }

    fn choose_for(&mut self, demand: Demand, random: &mut Stream) -> Option<VmId> {
        let cheapest = &self.ranking(demand).cheapest;
        cheapest.draw(random).map(VmId::from_index)
    }

    fn next_move(&mut self, random: &mut Stream) -> Option<(VmId, VmId)> {
        let unstable = self.rankings.iter().filter_map(|r| Some((r.gain()?, r)));
        let (_, ranking) = unstable.max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((
            VmId::from_index(ranking.costliest.draw(random)?),
            VmId::from_index(ranking.cheapest.draw(random)?),
        ))
    }
}
