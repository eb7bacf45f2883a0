//! Replays of random workloads, against a naive twin that scans every host and keeps every request.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sim_core::Streams;
use vm_allocation::cloud_types::{Span, Time};
use vm_allocation::node_pool::Pool;
use vm_allocation::policy::{
    BalanceFit, BalancedFit, BestFit, DotProduct, Event, Fgd, FgdBestFit, FirstFit, GpuClustering,
    GpuPacking, LeastWaste, Offer, WorstFit,
};
use vm_allocation::{
    Allocator, Amount, Fate, Grant, Host, Mix, Node, Overcommit, Policy, Record, Replay, Request,
    Settings, Simulate, Size, Slot, Synthetic, WhenFull,
};

const MODELS: [&str; 2] = ["T4", "V100"];
const POLICIES: usize = 11;

fn policy(number: usize, mix: &Mix) -> Box<dyn Policy> {
    match number {
        0 => Box::new(FirstFit),
        1 => Box::new(BestFit),
        2 => Box::new(WorstFit),
        3 => Box::new(BalanceFit),
        4 => Box::new(BalancedFit),
        5 => Box::new(Fgd::new(mix)),
        6 => Box::new(FgdBestFit),
        7 => Box::new(DotProduct),
        8 => Box::new(GpuPacking),
        9 => Box::new(GpuClustering::default()),
        _ => Box::new(LeastWaste::default()),
    }
}

fn hosts() -> impl Strategy<Value = Vec<Host>> {
    let host = (1..4_u64, 1..4_u64, 1..3_u32, 0..4_usize, 0..2_usize);
    let host = host.prop_map(|(cores, memory, numa, gpus, model)| {
        let node = Node::new(8_000 * cores, 8_192 * memory).with_numa_nodes(numa);
        Host::new("", node.with_gpus(gpus, MODELS[model]))
    });
    vec(host, 1..10)
}

fn size() -> impl Strategy<Value = Size> {
    let gpus = (0..5_u32, 1..10_u16, weighted(0.3, 0..2_usize));
    (1..11_u64, 1..11_u64, 1..3_u32, gpus).prop_map(|(cores, gib, numa, (kind, tenths, model))| {
        let size = Size::new(1_000 * cores, gib << 10).with_numa_nodes(numa);
        let size = size.with_models(model.map(|model| MODELS[model]));
        match kind {
            0..=2 => size.with_gpus(kind),
            _ => size.with_gpu_share(100 * tenths),
        }
    })
}

/// Of a few sizes, so that kept scores are used again.
fn requests() -> impl Strategy<Value = Vec<Request>> {
    let rows = vec((0..3_i64, weighted(0.95, 0..30_i64), 0..99_usize), 1..80);
    (vec(size(), 1..8), rows).prop_map(|(sizes, rows)| {
        let mut now = Time::ZERO;
        let request = |((gap, life, size), id): ((i64, Option<i64>, usize), u64)| {
            now += Span::from_secs(gap);
            let mut request = Request::new(id, sizes[size % sizes.len()].clone());
            request.lifetime = life.map(Span::from_secs);
            request.with_arrival(now)
        };
        rows.into_iter().zip(0..).map(request).collect()
    })
}

fn when_full() -> impl Strategy<Value = WhenFull> {
    prop::sample::select(vec![WhenFull::Reject, WhenFull::Wait, WhenFull::Overtake])
}

/// Makes the allocator forget all that it has kept, at every event, so it looks at every host.
struct Forgetful(Box<dyn Policy>);

impl Policy for Forgetful {
    fn score(&self, offer: &Offer<'_>) -> f64 {
        self.0.score(offer)
    }

    fn tie_break(&self, offer: &Offer<'_>) -> f64 {
        self.0.tie_break(offer)
    }

    fn rank(&self, host: vm_allocation::policy::HostView<'_>) -> Option<u128> {
        self.0.rank(host)
    }

    fn observe(&mut self, event: Event<'_>) -> bool {
        self.0.observe(event);
        true
    }
}

/// Each request's start and place, second by second, with lists for a queue and a calendar.
fn naive(
    mut allocator: Allocator,
    requests: &[Request],
    when_full: WhenFull,
) -> Vec<Option<(Time, Slot)>> {
    let empty = allocator.pool().clone();
    let mut starts = vec![None; requests.len()];
    let (mut waiting, mut running) = (Vec::new(), Vec::<(Time, usize, Grant)>::new());
    let mut now = Time::ZERO;
    while now <= requests[requests.len() - 1].arrival || !running.is_empty() {
        for (_, at, grant) in running.extract_if(.., |(end, ..)| *end == now) {
            allocator.release(grant, &requests[at].size);
        }
        let mut start = |allocator: &mut Allocator, at: usize| {
            let Request { size, lifetime, .. } = &requests[at];
            let slot = allocator.choose(size)?;
            let grant = allocator.place(slot, size).unwrap();
            starts[at] = Some((now, slot));
            match *lifetime {
                Some(Span::ZERO) => allocator.release(grant, size),
                Some(lifetime) => running.push((now + lifetime, at, grant)),
                None => {}
            }
            Some(())
        };
        let mut is_blocked = false;
        waiting.retain(|&at| {
            let stays = is_blocked || start(&mut allocator, at).is_none();
            is_blocked = stays && when_full == WhenFull::Wait;
            stays
        });
        for at in (0..requests.len()).filter(|&at| requests[at].arrival == now) {
            let size = &requests[at].size;
            allocator.announce(size);
            let must_wait = when_full == WhenFull::Wait && !waiting.is_empty();
            if (must_wait || start(&mut allocator, at).is_none())
                && when_full != WhenFull::Reject
                && (0..empty.len()).any(|host| empty.fits(host, size))
            {
                waiting.push(at);
            }
        }
        now += Span::from_secs(1);
    }
    starts
}

/// Adds up the records of the requests that run just after `time`, without asking a pool.
fn assert_within_capacity(nodes: &[Node], records: &[Record], time: Time) {
    for (host, node) in nodes.iter().enumerate() {
        let mut by_numa = vec![[0; 2]; node.numa_nodes as usize];
        let mut by_gpu = vec![0; node.gpus.len()];
        for record in records {
            let (size, runs) = (
                &record.request.size,
                record.start.is_some_and(|at| at <= time),
            );
            let runs = runs && record.end.is_none_or(|end| time < end);
            let Some(slot) = record.slot.filter(|slot| runs && slot.node() == host) else {
                continue;
            };
            for numa in slot.numa_nodes() {
                by_numa[numa][0] += size.cpu_milli / slot.numa_nodes().count() as u64;
                by_numa[numa][1] += size.memory_mib / slot.numa_nodes().count() as u64;
            }
            assert_eq!(slot.gpus().count() as u32, size.gpus);
            assert!(slot.gpus().all(|gpu| size.accepts(&node.gpus[gpu])));
            slot.gpus().for_each(|gpu| by_gpu[gpu] += size.gpu_milli);
        }
        let parts = u64::from(node.numa_nodes);
        assert!(by_numa.iter().all(|used| used[0] * parts <= node.cpu_milli));
        assert!(
            by_numa
                .iter()
                .all(|used| used[1] * parts <= node.memory_mib)
        );
        assert!(by_gpu.iter().all(|&used| used <= 1_000));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(300)
    })]

    #[test]
    fn a_replay_agrees_with_its_naive_twin_and_overfills_nothing(
        hosts in hosts(),
        requests in requests(),
        number in 0..POLICIES,
        when_full in when_full(),
        cpu_overcommit in prop::sample::select(vec![1.0, 1.5]),
    ) {
        let mix: Mix = requests.iter().map(|request| &request.size).collect();
        let mut settings = Settings::default();
        (settings.when_full, settings.keeps_records) = (when_full, true);
        settings.overcommit = Overcommit::new(cpu_overcommit, 1.0).unwrap();
        let mut replay = Replay::new(&hosts, requests.clone(), policy(number, &mix), &settings)?;
        let mut progress = 0.0;
        while replay.step()?.is_some() {
            prop_assert!(std::mem::replace(&mut progress, replay.progress().unwrap()) < progress);
            let so_far = replay.summary();
            let parts = so_far.finished + so_far.running + so_far.waiting + so_far.rejected;
            prop_assert_eq!(so_far.requests, parts);
        }
        prop_assert_eq!(progress, 1.0);
        let results = replay.finish()?;
        let (summary, records) = (&results.summary, &results.records);

        let twin = Box::new(Forgetful(policy(number, &mix)));
        let twin = naive(Allocator::new(&hosts, settings.overcommit, twin)?, &requests, when_full);
        let starts: Vec<_> = records.iter().map(|record| record.start.zip(record.slot)).collect();
        prop_assert_eq!(starts, twin);

        let nodes: Vec<_> = hosts.iter().map(|host| settings.overcommit.apply(&host.node)).collect();
        for start in records.iter().filter_map(|record| record.start) {
            assert_within_capacity(&nodes, records, start);
        }
        let count = |fates: &[Fate]| records.iter().filter(|r| fates.contains(&r.fate)).count();
        prop_assert_eq!(summary.finished as usize, count(&[Fate::Finished]));
        prop_assert_eq!(summary.running as usize, count(&[Fate::Running]));
        prop_assert_eq!(summary.waiting as usize, count(&[Fate::Waiting]));
        prop_assert_eq!(summary.rejected as usize, count(&[Fate::Rejected, Fate::TooLarge]));
        let waits = records.iter().filter_map(|r| Some(r.start? - r.request.arrival));
        prop_assert_eq!(summary.total_wait_s, waits.sum::<Span>().as_secs_f64());
    }

    #[test]
    fn the_highest_score_wins_as_hosts_fill_empty_and_go_down(
        hosts in hosts(),
        requests in requests(),
    ) {
        let score = |left: Amount| (left.cpu_milli % 7_000 + left.gpu_milli % 300) as f64;
        let policy = Box::new(move |offer: &Offer| score(offer.left()));
        let mut allocator = Allocator::new(&hosts, Overcommit::NONE, policy)?;
        let mut held = Vec::new();
        for Request { id, size, .. } in requests {
            let pool: Pool = allocator.pool().clone();
            let fitting = (0..hosts.len()).rev().filter(|&host| pool.fits(host, &size));
            let scanned = fitting.max_by_key(|&host| score(pool.free(host) - size.amount()) as u64);
            let slot = allocator.choose(&size);
            prop_assert_eq!(slot.map(Slot::node), scanned);
            prop_assert_eq!(allocator.pool(), &pool);
            held.extend(slot.map(|slot| (allocator.place(slot, &size).unwrap(), size)));
            if id % 3 == 0 && !held.is_empty() {
                let (grant, size) = held.swap_remove(id as usize % held.len());
                allocator.release(grant, &size);
            }
            allocator.set_available(id as usize % hosts.len(), id % 5 > 0);
        }
    }

    #[test]
    fn what_leaves_is_what_was_placed(hosts in hosts(), requests in requests()) {
        let ledger = Box::new(Ledger(Vec::new()));
        Replay::new(&hosts, requests, ledger, &Settings::default())?.finish()?;
    }

    #[test]
    fn mean_fragmentation_is_that_of_a_scan_after_each_step(
        hosts in hosts(),
        requests in requests(),
        size in size(),
    ) {
        let mut settings = Settings::default();
        settings.mix = Some(Arc::new([&size].into_iter().collect()));
        let mut replay = Replay::new(&hosts, requests, Box::new(BestFit), &settings)?;
        let (mut unusable, mut free) = (0.0, 0.0);
        while let (Some(now), Some(next)) = (replay.step()?, replay.next_time()) {
            let pool = replay.allocator().pool();
            for host in 0..pool.len() {
                let area = pool.free(host).cpu_milli as f64 * (next - now).as_secs_f64();
                free += area;
                unusable += if pool.fits(host, &size) { 0.0 } else { area };
            }
        }
        let measured = replay.finish()?.summary.cpu_fragmentation;
        prop_assert!(free == 0.0 || (measured.unwrap() - unusable / free).abs() < 1e-12);
    }
}

#[test]
fn a_long_queue_of_unlike_requests_overtakes_as_in_the_naive_twin() {
    let mut random = Streams::new(1).stream("requests", 0);
    let hosts = Host::alike(20, &Node::new(16_000, 32_768).with_numa_nodes(2));
    let requests = Vec::from_iter((0..700).map(|id| {
        let [cpu, memory, life] = [9_000, 18_000, 3].map(|most| 1 + random.below(most) as u64);
        let request = Request::new(id, Size::new(cpu, memory));
        (request.with_arrival(Time::from_secs(id as i64 / 10)))
            .with_lifetime(Span::from_secs(10 * life as i64))
    }));
    let mut settings = Settings::default();
    (settings.when_full, settings.keeps_records) = (WhenFull::Overtake, true);
    let replay = Replay::new(&hosts, requests.clone(), Box::new(BestFit), &settings).unwrap();
    let records = replay.finish().unwrap().records;
    let starts = Vec::from_iter(records.iter().map(|it| it.start.zip(it.slot)));
    let twin = Allocator::new(&hosts, Overcommit::NONE, Box::new(BestFit)).unwrap();
    assert_eq!(starts, naive(twin, &requests, WhenFull::Overtake));
}

/// A policy is told the size that was asked for, even where the grant does not show it.
struct Ledger(Vec<(usize, Size)>);

impl Policy for Ledger {
    fn score(&self, _: &Offer<'_>) -> f64 {
        0.0
    }

    fn observe(&mut self, event: Event<'_>) -> bool {
        match event {
            Event::Placed(host, size) => self.0.push((host, size.clone())),
            Event::Left(host, size) => {
                let placed = self.0.iter().position(|it| (it.0, &it.1) == (host, size));
                self.0.swap_remove(placed.expect("it was placed there"));
            }
            _ => {}
        }
        false
    }
}

#[test]
fn the_scores_for_each_request_do_not_grow_with_the_hosts() {
    let scores_per_request = |hosts| {
        let (hosts, mut workload) = (Synthetic::hosts(hosts), Synthetic::default());
        workload.requests = 100 * hosts.len() as u64;
        let requests = workload.generate(&hosts, Streams::new(1)).unwrap();
        let scores = Arc::new(AtomicU64::new(0));
        let counter = Arc::clone(&scores);
        let policy = Box::new(move |offer: &Offer| {
            counter.fetch_add(1, Ordering::Relaxed);
            offer.left().cpu_milli as f64
        });
        let replay = Replay::new(&hosts, requests, policy, &Settings::default()).unwrap();
        replay.finish().unwrap();
        scores.load(Ordering::Relaxed) / workload.requests
    };
    assert!(2 * scores_per_request(400) < 3 * scores_per_request(100));
}
