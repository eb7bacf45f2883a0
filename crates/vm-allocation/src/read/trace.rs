//! A file of requests, once it has been read.

use std::ops::RangeInclusive;
use std::sync::Arc;

use cloud_tables::Clock;
use cloud_types::{Bytes, Time};
use node_pool::Node;

use super::spool::{Merge, Spool};
use crate::error::Error;
use crate::mix::Mix;
use crate::request::{Request, Size};

/// The requests of a file, checked and sorted by arrival, to be replayed any number of times.
///
/// Past 4 MiB they are kept in a temporary file, so a long trace takes no more memory than a short
/// one. Clones share it.
#[derive(Clone, Debug)]
pub struct Trace {
    pub(super) spool: Arc<Spool>,
    pub(super) count: u64,
    pub(super) arrivals: RangeInclusive<Time>,
    pub(super) clock: Option<Clock>,
    pub(super) layout: &'static str,
    pub(super) mix: Arc<Mix>,
    pub(super) suggested_node: Option<Node>,
    pub(super) split_above: Option<Bytes>,
    pub(super) notes: Vec<String>,
}

impl Trace {
    /// How many requests there are: at least one.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The first and last arrivals, on the file's clock.
    pub fn arrivals(&self) -> RangeInclusive<Time> {
        self.arrivals.clone()
    }

    /// What its times are counted from. With no arrivals in the file, all are at zero.
    pub fn clock(&self) -> Option<Clock> {
        self.clock
    }

    /// What the file was taken to be, such as `Alibaba's pod list`.
    pub fn layout(&self) -> &'static str {
        self.layout
    }

    /// What a user should know about how it was read.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The host that studies of this trace use, if it is a published one that has such a host.
    pub fn suggested_node(&self) -> Option<&Node> {
        self.suggested_node.as_ref()
    }

    /// How common each size is. A pod that Alibaba's layout lists again counts once, so a list that
    /// was padded with copies has the mix of the original.
    pub fn mix(&self) -> Arc<Mix> {
        let mut mix = Mix::default();
        for (size, count) in self.mix.iter() {
            mix.add(&split(size.clone(), self.split_above), count);
        }
        Arc::new(mix)
    }

    /// The memory above which a request is spread over two NUMA nodes: 10 GiB in Huawei's traces.
    pub fn split_above(&self) -> Option<Bytes> {
        self.split_above
    }

    /// Spreads each request of more than this much memory over at least two NUMA nodes.
    #[must_use]
    pub fn with_split_above(mut self, memory: Bytes) -> Self {
        self.split_above = Some(memory);
        self
    }

    /// Every request, with the file's own times.
    pub fn iter(&self) -> impl Iterator<Item = Result<Request, Error>> + Send + use<> {
        let (mut merge, split_above) = (Merge::new(&self.spool), self.split_above);
        (0..self.count).map(move |_| {
            let broken = |cause: String| Error::Stream(format!("their temporary file: {cause}"));
            let entry = merge.next().map_err(|error| broken(error.to_string()))?;
            let mut request =
                (entry.ok_or_else(|| broken("it is cut short".into()))?).into_request();
            request.size = split(request.size, split_above);
            Ok(request)
        })
    }

    /// The requests that arrive at `from` or later and before `to`, with times counted from `from`.
    pub fn window(
        &self,
        from: Time,
        to: Option<Time>,
    ) -> impl Iterator<Item = Result<Request, Error>> + Send + use<> {
        let arrives_before = |request: &Result<Request, Error>, time: Time| {
            request.as_ref().is_ok_and(|request| request.arrival < time)
        };
        let rebased = move |time: Time| Time::ZERO + (time - from);
        (self.iter())
            .skip_while(move |request| arrives_before(request, from))
            .take_while(move |next| next.is_err() || to.is_none_or(|to| arrives_before(next, to)))
            .map(move |request| {
                let mut request = request?;
                request.arrival = rebased(request.arrival);
                request.deadline = request.deadline.map(rebased);
                Ok(request)
            })
    }
}

fn split(mut size: Size, above: Option<Bytes>) -> Size {
    if above.is_some_and(|above| Bytes::from_mib(size.memory_mib) > above) {
        size.numa_nodes = size.numa_nodes.max(2);
    }
    size
}
