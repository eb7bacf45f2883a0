//! From a lease's choices to offers: shortlist, price and rank.

use std::collections::VecDeque;

use topsis::{Criterion, Matrix, Topsis};

use super::{Billing, Catalogue, Economy, Matching, Query};
use crate::{Choice, Lease, Offer, Rejection, Site};

/// A price may pass a budget by this share, so that 3 × 0.1 is within 0.3. It then pays the budget.
const ROUNDING: f64 = 1e-12;

/// The catalogue, with prices that follow the recent requests.
#[derive(Debug)]
pub(crate) struct Market {
    settings: Economy,
    catalogue: Catalogue,
    /// The class that each recent request wanted most, the oldest first.
    recent: VecDeque<usize>,
    /// How often each class is in `recent`.
    recent_counts: Vec<u32>,
}

impl Market {
    pub(crate) fn new(site: &Site, settings: Economy) -> Self {
        Self {
            settings,
            catalogue: Catalogue::new(site, settings.search),
            recent: VecDeque::new(),
            recent_counts: vec![0; site.classes().len()],
        }
    }

    pub(crate) fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    /// The offers for `lease`, by choice and then best first; or why there is none.
    pub(crate) fn offers(&self, site: &Site, lease: &Lease) -> Result<Vec<Offer>, Rejection> {
        let tried = if self.settings.alternatives {
            usize::MAX
        } else {
            1
        };
        let choices = lease.choices.iter().take(tried);
        let mut offers = Vec::new();
        for (number, choice) in choices.clone().enumerate() {
            offers.extend(self.rank(site, choice, self.shortlist(site, lease, number)));
        }
        if !offers.is_empty() {
            Ok(offers)
        } else if choices
            .into_iter()
            .all(|choice| self.capable(site, lease, choice, f64::INFINITY).is_empty())
        {
            Err(Rejection::TooLarge)
        } else {
            Err(Rejection::OverBudget)
        }
    }

    /// Counts a request that wanted `class` most, whether or not it will get it. Returns the class
    /// of the request that is then no longer recent.
    pub(crate) fn note_request(&mut self, site: &Site, class: usize) -> Option<usize> {
        self.catalogue.note_request(&site.classes()[class].capacity);
        self.recent.push_back(class);
        self.recent_counts[class] += 1;
        if self.recent.len() <= self.settings.recent_requests as usize {
            return None;
        }
        let forgotten = self.recent.pop_front()?;
        self.recent_counts[forgotten] -= 1;
        Some(forgotten)
    }

    /// What one VM of `class` costs now.
    pub(crate) fn price(&self, site: &Site, class: usize) -> f64 {
        let share = f64::from(self.recent_counts[class]) / f64::from(self.settings.recent_requests);
        site.classes()[class].cost * (1.0 + self.settings.surge * share)
    }

    /// The classes that match `choice` and have hosts enough. None that costs up to `cost` is missed.
    fn capable(&self, site: &Site, lease: &Lease, choice: &Choice, cost: f64) -> Vec<usize> {
        let vm = choice.vms.capacity;
        let query = match self.settings.matching {
            Matching::AtLeast => Query::AtLeast(vm, cost),
            Matching::Exact => Query::Exactly(vm),
        };
        let mut classes = self.catalogue.find(&query).classes;
        if lease.node_type.is_some() {
            classes.retain(|&class| site.classes_for(lease.node_type).any(|own| own == class));
        }
        classes.retain(|&class| {
            let class = &site.classes()[class];
            let room = lease
                .takes(&vm, &class.capacity)
                .copies_in(&class.capacity)
                .saturating_mul(class.hosts.into());
            room >= choice.vms.count.into()
        });
        classes
    }

    /// The offers within the budget, the cheapest first.
    fn shortlist(&self, site: &Site, lease: &Lease, number: usize) -> Vec<Offer> {
        let choice = &lease.choices[number];
        let units = f64::from(choice.vms.count)
            * match self.settings.billing {
                Billing::PerLease => 1.0,
                Billing::PerHour => choice.duration.as_hours_f64(),
            };
        let limit = choice.budget * (1.0 + ROUNDING);
        // Demand only ever adds to a class's cost, so the catalogue can be searched by cost.
        let classes = self.capable(site, lease, choice, limit / units * (1.0 + ROUNDING));
        let priced = classes.into_iter().filter_map(|class| {
            let price = self.price(site, class) * units;
            let offer = Offer {
                choice: number,
                class,
                price: price.min(choice.budget),
                closeness: 0.5,
            };
            (price <= limit).then_some(offer)
        });
        let mut offers: Vec<_> = priced.collect();
        offers.sort_by(|a, b| a.price.total_cmp(&b.price));
        offers
    }

    /// Orders a shortlist by TOPSIS. Ties keep their order, so they go to the cheaper class.
    fn rank(&self, site: &Site, choice: &Choice, shortlist: Vec<Offer>) -> Vec<Offer> {
        let total: f64 = choice.weights.iter().map(|&(_, weight)| weight).sum();
        if shortlist.len() < 2 || total == 0.0 {
            return shortlist;
        }
        let mut values = Vec::new();
        for offer in &shortlist {
            let capacity = &site.classes()[offer.class].capacity;
            values.extend(
                choice
                    .weights
                    .iter()
                    .map(|&(resource, _)| capacity.get(resource) as f64),
            );
            values.push(offer.price);
        }
        let criteria = choice
            .weights
            .iter()
            .map(|_| Criterion::Benefit)
            .chain([Criterion::Cost]);
        let weights = choice.weights.iter().map(|&(_, weight)| weight / total);
        let weights: Vec<_> = weights.chain([self.settings.price_weight]).collect();
        let ranking = Matrix::new(weights.len(), values)
            .and_then(|matrix| Topsis::new(criteria).with_weights(weights).rank(&matrix))
            .expect("amounts, prices and weights were validated");
        let ranked = ranking.order().into_iter();
        ranked
            .map(|row| Offer {
                closeness: ranking.closeness()[row],
                ..shortlist[row]
            })
            .collect()
    }
}
