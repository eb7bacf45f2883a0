//! A stream of requests, laid on the calendar.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::Path;
use std::sync::Arc;

use cloud_tables::Clock;
use cloud_types::{Bytes, Span, Time};
use cloudlab_core::{Context, Error};
use vm_allocation::read::opendc::Workload;
use vm_allocation::{Amount, Host, Mix, Node, Request, Synthetic, read};

use super::opendc;
use crate::parts::checks::{check_window, generated_window};

/// The sizes of a generated workload are counted among this many of its requests.
const SAMPLE: usize = 100_000;

pub(crate) type Stream = Box<dyn Iterator<Item = Result<Request, vm_allocation::Error>> + Send>;

/// Requests that can be streamed any number of times.
pub(crate) struct Requests {
    stream: Box<dyn Fn() -> Stream + Send + Sync>,
    pub(crate) mix: Arc<Mix>,
    /// No request arrives after this.
    pub(crate) last_arrival: Time,
    pub(crate) is_opendc: bool,
    /// The host that studies of this trace use.
    pub(crate) suggested_node: Option<Node>,
    pub(crate) notes: Vec<String>,
}

impl Requests {
    /// Those of a trace, or of an OpenDC workload, that arrive in the scenario's window.
    pub(crate) fn read(
        context: &Context,
        path: &Path,
        fragments: Option<&Path>,
        split_above: Option<Bytes>,
    ) -> Result<Self, Error> {
        if let Some(workload) = opendc::workload(context, path, fragments)? {
            return Self::of_opendc(context, path, workload);
        }
        let trace = Self::trace(context, path, split_above)?;
        let zero = (trace.clock() == Some(Clock::Date)).then_some(Time::ZERO);
        let window = context.window(path, trace.arrivals(), zero)?;
        // A run's progress needs their number.
        let count = match window.cuts() {
            true => trace.window(window.from, window.to).count(),
            false => trace.count() as usize,
        };
        check_window(window, count, "request")?;
        Ok(Self {
            mix: trace.mix(),
            last_arrival: Time::ZERO + (*trace.arrivals().end() - window.from),
            is_opendc: false,
            suggested_node: trace.suggested_node().cloned(),
            notes: trace.notes().to_vec(),
            stream: Box::new(move || Box::new(trace.window(window.from, window.to).take(count))),
        })
    }

    /// A whole trace, on its own clock.
    pub(crate) fn trace(
        context: &Context,
        path: &Path,
        split_above: Option<Bytes>,
    ) -> Result<read::Trace, Error> {
        let trace = context.read_table(path, "requests", |input, options| {
            read::requests(input, options)
        })?;
        let trace = read::Trace::clone(&trace);
        Ok(split_above
            .into_iter()
            .fold(trace, read::Trace::with_split_above))
    }

    fn of_opendc(context: &Context, path: &Path, workload: Workload) -> Result<Self, Error> {
        let mut requests = workload.requests;
        let arrivals = requests[0].arrival..=requests[requests.len() - 1].arrival;
        let last = *arrivals.end();
        let window = context.window(path, arrivals, workload.is_dated.then_some(Time::ZERO))?;
        let rebased = |time: Time| Time::ZERO + (time - window.from);
        requests.retain(|request| window.contains(request.arrival));
        check_window(window, requests.len(), "task")?;
        for request in &mut requests {
            request.arrival = rebased(request.arrival);
            request.deadline = request.deadline.map(rebased);
        }
        let requests = Arc::<[Request]>::from(requests);
        Ok(Self {
            mix: Arc::new(
                requests
                    .iter()
                    .map(|request| request.size.clone())
                    .collect(),
            ),
            last_arrival: rebased(last),
            is_opendc: true,
            suggested_node: None,
            notes: workload.notes,
            stream: Box::new(move || {
                let requests = Arc::clone(&requests);
                Box::new((0..requests.len()).map(move |at| Ok(requests[at].clone())))
            }),
        })
    }

    /// Drawn from the seed, to load these hosts.
    pub(crate) fn generate(
        context: &Context,
        how: &Synthetic,
        hosts: &[Host],
    ) -> Result<Self, Error> {
        let requests = how.generate(hosts, context.streams());
        let requests = requests.map_err(|error| Error::setting("generate", error))?;
        let last_arrival = requests
            .clone()
            .last()
            .map_or(Time::ZERO, |last| last.arrival);
        let window = generated_window(context, last_arrival - Time::ZERO)?;
        let is_inside = |next: &Request| window.contains(next.arrival);
        let count = match window.cuts() {
            true => requests.clone().take_while(is_inside).count(),
            false => how.requests as usize,
        };
        Ok(Self {
            mix: Arc::new(
                requests
                    .clone()
                    .take(SAMPLE)
                    .map(|request| request.size)
                    .collect(),
            ),
            last_arrival,
            is_opendc: false,
            suggested_node: None,
            notes: Vec::new(),
            stream: Box::new(move || Box::new(requests.clone().take(count).map(Ok))),
        })
    }

    /// Gives each request that ends, and has no deadline, one that lets it wait for `slack`; and says
    /// of them all whether they are `interruptible`.
    pub(crate) fn with_terms(mut self, slack: Option<Span>, interruptible: Option<bool>) -> Self {
        let stream = self.stream;
        let apply = move |mut request: Request| {
            let allowed = slack
                .zip(request.lifetime)
                .map(|(slack, life)| life + slack);
            request.deadline = request
                .deadline
                .or(allowed.map(|span| request.arrival + span));
            request.interruptible = interruptible.unwrap_or(request.interruptible);
            request
        };
        self.stream = Box::new(move || Box::new(stream().map(move |request| request.map(apply))));
        self
    }

    pub(crate) fn stream(&self) -> Stream {
        (self.stream)()
    }

    /// Whether any could wait and still meet its deadline.
    pub(crate) fn may_wait(&self) -> bool {
        self.stream().flatten().any(|request| {
            let times = request.lifetime.zip(request.deadline);
            times.is_some_and(|(lifetime, deadline)| request.arrival + lifetime < deadline)
        })
    }

    /// The most of each resource that is asked for at once, if nothing waits.
    pub(crate) fn peak_demand(&self) -> Result<Amount, Error> {
        let (mut ends, mut asked, mut peak) =
            (BinaryHeap::new(), Amount::default(), Amount::default());
        for request in self.stream() {
            let request = request.map_err(Error::failed)?;
            while let Some(&Reverse((end, cpu, memory, gpu))) = ends.peek()
                && end <= request.arrival
            {
                ends.pop();
                asked -= Amount::new(cpu, memory, gpu);
            }
            let it = request.size.amount();
            asked += it;
            peak = peak.max(asked);
            let end = request.lifetime.map(|lifetime| request.arrival + lifetime);
            ends.extend(end.map(|end| Reverse((end, it.cpu_milli, it.memory_mib, it.gpu_milli))));
        }
        Ok(peak)
    }
}
