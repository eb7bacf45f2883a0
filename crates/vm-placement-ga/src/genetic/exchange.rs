//! The best exchange of up to two VMs each way between two hosts. The search lives in this loop.
//!
//! Candidates are scored in `f32`, eight at a time, so that the compiler can use vector
//! instructions. Scores only choose the move: the packing keeps its loads in whole numbers.

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::Random;
use crate::budget::Budget;
use crate::packing::{NOWHERE, Packing};

const LANES: usize = 8;
/// A host with more bundles than this offers a random sample of them.
const MAX_BUNDLES: usize = 64;

type Lanes = [f32; LANES];

/// None, one or two VMs of a host. Unused places hold [`NOWHERE`].
pub(super) type Bundle = [usize; 2];

pub(super) fn members(bundle: &Bundle) -> &[usize] {
    &bundle[..bundle.iter().filter(|&&vm| vm != NOWHERE).count()]
}

/// What a host could give up, laid out for scoring.
#[derive(Debug, Clone, Default)]
pub(super) struct Offer {
    /// The first is empty, and so are those that pad the last block.
    bundles: Vec<Bundle>,
    count: usize,
    /// For each block of bundles: their sizes in each resource, then their numbers of VMs.
    blocks: Vec<Lanes>,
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
        self.blocks.clear();
        self.blocks
            .resize(self.bundles.len() / LANES * (model.dims + 1), [0.0; LANES]);
        for (block, bundles) in self
            .blocks
            .chunks_exact_mut(model.dims + 1)
            .zip(self.bundles.chunks_exact(LANES))
        {
            for (lane, bundle) in bundles.iter().enumerate() {
                for &vm in members(bundle) {
                    block
                        .iter_mut()
                        .zip(model.size(vm))
                        .for_each(|(sum, &size)| sum[lane] += size as f32);
                    block[model.dims][lane] += 1.0;
                }
            }
        }
        budget.spend(50 + 20 * packing.guests(host).len() + self.count * (6 + 2 * model.dims));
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
    sides: (Side, Side),
    limit: f32,
    random: &mut Random,
    budget: &mut Budget,
) -> Option<(Bundle, Bundle)> {
    // With the number of resources known, the innermost loop is unrolled.
    match packing.model.dims {
        1 => search(1, packing, sides, limit, random, budget),
        2 => search(2, packing, sides, limit, random, budget),
        3 => search(3, packing, sides, limit, random, budget),
        4 => search(4, packing, sides, limit, random, budget),
        5 => search(5, packing, sides, limit, random, budget),
        dims => search(dims, packing, sides, limit, random, budget),
    }
}

#[inline(always)]
#[expect(
    clippy::needless_range_loop,
    reason = "plain loops are vectorised under every profile"
)]
fn search(
    dims: usize,
    packing: &Packing,
    (a, b): (Side, Side),
    mut limit: f32,
    random: &mut Random,
    budget: &mut Budget,
) -> Option<(Bundle, Bundle)> {
    let model = packing.model;
    let [excess_a, weights_a, excess_b, weights_b] =
        [a.excess, a.weights, b.excess, b.weights].map(|amounts| &amounts[..dims]);
    let (from, to) = (model.tariffs[a.host], model.tariffs[b.host]);
    let (slope, extra) = (
        (to.slope - from.slope) as f32,
        (to.extra - from.extra) as f32,
    );
    let (mut chosen, mut ties) = (None, 0_u32);
    for given in 0..a.offer.count {
        let (sizes, lane) = (
            &a.offer.blocks[given / LANES * (dims + 1)..][..=dims],
            given % LANES,
        );
        let added = slope * sizes[0][lane] + extra * sizes[dims][lane];
        for (index, block) in b.offer.blocks.chunks_exact(dims + 1).enumerate() {
            let mut scores = [added; LANES];
            if model.running_costs_differ {
                for l in 0..LANES {
                    scores[l] -= slope * block[0][l] + extra * block[dims][l];
                }
            }
            for d in 0..dims {
                let (left, joined) = (excess_a[d] - sizes[d][lane], excess_b[d] + sizes[d][lane]);
                for l in 0..LANES {
                    scores[l] += weights_a[d] * positive(left + block[d][l])
                        + weights_b[d] * positive(joined - block[d][l]);
                }
            }
            let mut is_hit = false;
            for l in 0..LANES {
                is_hit |= scores[l] <= limit;
            }
            if !is_hit {
                continue;
            }
            budget.spend(25);
            for (l, &score) in scores.iter().enumerate() {
                let taken = index * LANES + l;
                if score > limit
                    || taken >= b.offer.count
                    || (0..=dims).all(|d| block[d][l] == sizes[d][lane])
                {
                    continue;
                }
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
    }
    budget.spend(20 + a.offer.count * (3 + b.offer.blocks.len() * 3 / 2));
    chosen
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
        && given.iter().all(|&vm| packing.welcomes(vm, b, taken))
        && taken.iter().all(|&vm| packing.welcomes(vm, a, given))
}

/// Unlike `f32::max`, this is one vector instruction.
#[inline(always)]
pub(super) fn positive(x: f32) -> f32 {
    if x > 0.0 { x } else { 0.0 }
}
