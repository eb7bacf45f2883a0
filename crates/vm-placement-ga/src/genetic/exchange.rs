//! The best exchange of up to two VMs each way between two hosts. The search lives in this loop.
//!
//! Candidates are scored in `f32`, in plain loops that the compiler turns into vector
//! instructions. Scores only choose the move: the packing keeps its loads in whole numbers.

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::Random;
use crate::budget::Budget;
use crate::packing::{NOWHERE, Packing};

/// Columns are padded to a multiple of this, so that the loops have no remainder.
const LANES: usize = 8;
/// A host with more bundles than this offers a random sample of them.
const MAX_BUNDLES: usize = 64;

/// None, one or two VMs of a host. Unused places hold [`NOWHERE`].
pub(super) type Bundle = [usize; 2];

pub(super) fn members(bundle: &Bundle) -> &[usize] {
    &bundle[..bundle.iter().filter(|&&vm| vm != NOWHERE).count()]
}

/// What a host could give up, laid out for scoring.
#[derive(Debug, Clone, Default)]
pub(super) struct Offer {
    /// The first is empty, and so are those that pad the list.
    bundles: Vec<Bundle>,
    count: usize,
    /// The bundles' sizes in the first resource, then in the next, and last their numbers of VMs.
    columns: Vec<f32>,
}

/// One host's part in an exchange.
#[derive(Clone, Copy)]
pub(super) struct Side<'s> {
    pub host: usize,
    pub offer: &'s Offer,
    /// Load less room, in each resource.
    pub excess: &'s [f32],
    /// The penalty for each unit of overload.
    pub weights: &'s [f32],
}

impl Side<'_> {
    pub(super) fn penalty(&self) -> f32 {
        self.excess
            .iter()
            .zip(self.weights)
            .map(|(&excess, weight)| weight * positive(excess))
            .sum()
    }
}

impl Offer {
    pub(super) fn rebuild(
        &mut self,
        packing: &Packing,
        host: usize,
        random: &mut Random,
        budget: &mut Budget,
    ) {
        let model = packing.model;
        self.list_bundles(packing, host, random);
        self.count = self.bundles.len();
        self.bundles
            .resize(self.count.next_multiple_of(LANES), [NOWHERE; 2]);
        let width = self.bundles.len();
        self.columns.clear();
        self.columns.resize(width * (model.dims + 1), 0.0);
        for (index, bundle) in self.bundles[..self.count].iter().enumerate() {
            for &vm in members(bundle) {
                for (d, &size) in model.size(vm).iter().enumerate() {
                    self.columns[d * width + index] += size as f32;
                }
                self.columns[model.dims * width + index] += 1.0;
            }
        }
        budget.spend(50 + 20 * packing.guests(host).len() + self.count * (6 + 2 * model.dims));
    }

    fn column(&self, d: usize) -> &[f32] {
        &self.columns[d * self.bundles.len()..][..self.bundles.len()]
    }

    fn amount(&self, bundle: usize, d: usize) -> f32 {
        self.columns[d * self.bundles.len() + bundle]
    }

    /// Lists VMs and pairs, leaving out those that are the same size as one already listed.
    fn list_bundles(&mut self, packing: &Packing, host: usize, random: &mut Random) {
        let model = packing.model;
        let mut vms = packing.guests(host).to_vec();
        vms.shuffle(random);
        vms.truncate(MAX_BUNDLES * 2 / 3);
        self.bundles.clear();
        self.bundles.push([NOWHERE; 2]);
        let mut distinct: Vec<Bundle> = Vec::with_capacity(vms.len());
        for vm in vms {
            match distinct
                .iter_mut()
                .find(|first| model.size(first[0]).iter().eq(model.size(vm)))
            {
                Some(first) => first[1] = vm,
                None => distinct.push([vm, NOWHERE]),
            }
        }
        self.bundles
            .extend(distinct.iter().map(|&[vm, _]| [vm, NOWHERE]));
        let twins = distinct.iter().copied().filter(|pair| pair[1] != NOWHERE);
        let apart = |gap| {
            distinct
                .iter()
                .zip(&distinct[gap..])
                .map(|(a, b)| [a[0], b[0]])
        };
        let pairs = twins.chain((1..distinct.len()).flat_map(apart));
        self.bundles
            .extend(pairs.take(MAX_BUNDLES - self.bundles.len()));
    }
}

/// The exchange after which the two hosts' penalties, plus the change in running cost, are least
/// and at most `limit`. Ties are settled at random. Returns what `a` gives and what `b` gives.
pub(super) fn best(
    packing: &Packing,
    (a, b): (Side, Side),
    mut limit: f32,
    random: &mut Random,
    budget: &mut Budget,
) -> Option<(Bundle, Bundle)> {
    let (model, dims) = (packing.model, packing.model.dims);
    let (from, to) = (model.cost_terms[a.host], model.cost_terms[b.host]);
    let (slope, extra) = (
        (to.slope - from.slope) as f32,
        (to.extra - from.extra) as f32,
    );
    let width = b.offer.bundles.len();
    let (mut savings, mut scores) = ([0.0; MAX_BUNDLES], [0.0; MAX_BUNDLES]);
    let (savings, scores) = (&mut savings[..width], &mut scores[..width]);
    let amounts = b.offer.column(0).iter().zip(b.offer.column(dims));
    for (saving, (size, vms)) in savings.iter_mut().zip(amounts) {
        *saving = slope * size + extra * vms;
    }
    let most_saved = savings.iter().copied().fold(0.0, f32::max);
    let (mut chosen, mut ties, mut ticks) = (None, 0_u32, 30 + width);
    for given in 0..a.offer.count {
        let added = slope * a.offer.amount(given, 0) + extra * a.offer.amount(given, dims);
        // Whatever comes back, `a` keeps the overload that this bundle does not take away.
        let kept = |d: usize| a.weights[d] * positive(a.excess[d] - a.offer.amount(given, d));
        ticks += 2 + dims;
        if (0..dims).map(kept).sum::<f32>() + added - most_saved > limit {
            continue;
        }
        ticks += (dims + 1) * (2 + width / 5);
        if !score(scores, savings, added, given, (a, b), limit) {
            continue;
        }
        ticks += 15 + width;
        for (taken, &score) in scores[..b.offer.count].iter().enumerate() {
            if score > limit
                || (0..=dims).all(|d| b.offer.amount(taken, d) == a.offer.amount(given, d))
            {
                continue;
            }
            ticks += 15;
            let exchange = (a.offer.bundles[given], b.offer.bundles[taken]);
            if is_allowed(packing, (a.host, b.host), &exchange) {
                ties = if score < limit { 1 } else { ties + 1 };
                limit = score;
                if ties == 1 || random.random_ratio(1, ties) {
                    chosen = Some(exchange);
                }
            }
        }
    }
    budget.spend(ticks);
    chosen
}

/// Scores one of `a`'s bundles against each of `b`'s. Returns whether any is within `limit`.
#[inline(always)]
fn score(
    scores: &mut [f32],
    savings: &[f32],
    added: f32,
    given: usize,
    (a, b): (Side, Side),
    limit: f32,
) -> bool {
    for (score, saving) in scores.iter_mut().zip(savings) {
        *score = added - saving;
    }
    for d in 0..a.excess.len() {
        let size = a.offer.amount(given, d);
        let (left, joined) = (a.excess[d] - size, b.excess[d] + size);
        let (weight_a, weight_b) = (a.weights[d], b.weights[d]);
        for (score, taken) in scores.iter_mut().zip(b.offer.column(d)) {
            *score += weight_a * positive(left + taken) + weight_b * positive(joined - taken);
        }
    }
    let mut within = 0_u32;
    for &score in scores.iter() {
        within += u32::from(score <= limit);
    }
    within > 0
}

fn is_allowed(
    packing: &Packing,
    (a, b): (usize, usize),
    (given, taken): &(Bundle, Bundle),
) -> bool {
    let (given, taken) = (members(given), members(taken));
    let is_renaming = packing.model.kind_of[a] == packing.model.kind_of[b]
        && given.len() == packing.guests(a).len()
        && taken.len() == packing.guests(b).len();
    !is_renaming
        && given.iter().all(|&vm| packing.permits(vm, b, taken))
        && taken.iter().all(|&vm| packing.permits(vm, a, given))
}

/// Unlike `f32::max`, this is one vector instruction.
#[inline(always)]
pub(super) fn positive(x: f32) -> f32 {
    if x > 0.0 { x } else { 0.0 }
}
