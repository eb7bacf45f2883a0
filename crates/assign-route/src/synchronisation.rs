use std::sync::Arc;

use cloud_types::Job;

use crate::error::{Error, at_most, check};
use crate::process_id::MAX_PROCESSES;

/// How the processes of a job wait for each other. The default is that they do not.
///
/// Each process does its work in equal rounds, and begins a round only when those that it waits
/// for have finished the one before. While it waits it uses no CPU, but still counts as a job on
/// its VM. Processes are numbered from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Synchronisation {
    rounds: u32,
    pattern: Pattern,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Pattern {
    Barrier,
    Ring(Arc<[i32]>),
    Named(Arc<Names>),
}

#[derive(Debug, PartialEq, Eq)]
struct Names {
    /// Whom each process waits for.
    peers: Vec<Vec<u32>>,
    /// Who waits for each process.
    followers: Vec<Vec<u32>>,
}

impl Default for Synchronisation {
    fn default() -> Self {
        Self {
            rounds: 1,
            pattern: Pattern::Barrier,
        }
    }
}

impl Synchronisation {
    /// The most peers that one process can wait for.
    pub const MAX_PEERS: usize = 64;

    /// Every process waits for all the others.
    ///
    /// # Errors
    ///
    /// Unless `rounds` is from 1 to 1,000,000.
    pub fn barrier(rounds: u32) -> Result<Self, Error> {
        Self::new(rounds, Pattern::Barrier)
    }

    /// Each process waits for those at the given `offsets` from it, counting round a ring:
    /// `[-1, 1]` names its two neighbours. This suits jobs of any width.
    ///
    /// # Errors
    ///
    /// Unless `rounds` is from 1 to 1,000,000, or past [`MAX_PEERS`](Self::MAX_PEERS).
    pub fn ring(rounds: u32, offsets: &[i32]) -> Result<Self, Error> {
        at_most(offsets.len(), Self::MAX_PEERS, "peers", "peers")?;
        Self::new(rounds, Pattern::Ring(offsets.into()))
    }

    /// Process `i` waits for those listed in `peers[i]`; one past the end of `peers`, for nobody.
    ///
    /// # Errors
    ///
    /// As for [`ring`](Self::ring), or if a process is past the width of any job.
    pub fn named(rounds: u32, mut peers: Vec<Vec<u32>>) -> Result<Self, Error> {
        let highest = peers.iter().flatten().max();
        let width = highest
            .map_or(0, |&peer| (peer as usize).saturating_add(1))
            .max(peers.len());
        at_most(width, MAX_PROCESSES, "peers", "processes")?;
        peers.resize(width, Vec::new());
        let mut followers = vec![Vec::new(); width];
        for (process, list) in (0..).zip(&peers) {
            at_most(list.len(), Self::MAX_PEERS, "peers", "peers")?;
            for &peer in list {
                followers[peer as usize].push(process);
            }
        }
        Self::new(rounds, Pattern::Named(Arc::new(Names { peers, followers })))
    }

    /// The number of rounds.
    pub fn rounds(&self) -> u32 {
        self.rounds
    }

    fn new(rounds: u32, pattern: Pattern) -> Result<Self, Error> {
        let valid = (1..=1_000_000).contains(&rounds);
        check(valid, "rounds", "from 1 to 1000000", rounds.into())?;
        Ok(Self { rounds, pattern })
    }

    pub(crate) fn check_fits(&self, job: &Job) -> Result<(), Error> {
        match &self.pattern {
            Pattern::Named(names) if names.peers.len() > job.width as usize => {
                let process = names.peers.len() as u32 - 1;
                Err(Error::UnknownPeer {
                    job: job.id,
                    process,
                    width: job.width,
                })
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn is_barrier(&self) -> bool {
        self.pattern == Pattern::Barrier
    }

    /// Those that `process` waits for by name.
    pub(crate) fn peers(&self, process: u32, width: u32) -> impl Iterator<Item = u32> {
        self.related(process, width, 1, |names| &names.peers)
    }

    /// Those that wait for `process` by name.
    pub(crate) fn followers(&self, process: u32, width: u32) -> impl Iterator<Item = u32> {
        self.related(process, width, -1, |names| &names.followers)
    }

    fn related(
        &self,
        process: u32,
        width: u32,
        direction: i64,
        lists: fn(&Names) -> &[Vec<u32>],
    ) -> impl Iterator<Item = u32> {
        let (offsets, named): (&[i32], _) = match &self.pattern {
            Pattern::Barrier => (&[], None),
            Pattern::Ring(offsets) => (offsets, None),
            Pattern::Named(names) => (&[], lists(names).get(process as usize)),
        };
        let around = move |&offset: &i32| {
            (i64::from(process) + direction * i64::from(offset)).rem_euclid(width.into()) as u32
        };
        offsets
            .iter()
            .map(around)
            .chain(named.into_iter().flatten().copied())
    }
}
