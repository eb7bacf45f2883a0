//! A trained agent as a policy in an ordinary run.

use std::sync::atomic::{AtomicBool, Ordering};

use cloud_types::Time;
use cloudlab_core::{Choice, Context, Error, Live, Policies};
use sim_core::Simulate;

use super::episode::{Episode, Rules, Shape, illegal};
use crate::parts::policies::Role;

/// Makes the decisions of a whole run, from what an [`Environment`](super::Environment) would show.
pub trait Agent: Send {
    /// The kind of scenario that it was trained on.
    fn kind(&self) -> &str;

    /// The rules that it was trained under.
    fn rules(&self) -> &Rules;

    /// Chooses an action that the `mask` allows. Any other ends the run with an error.
    fn act(&mut self, observation: &[f32], mask: &[bool]) -> usize;
}

impl Role for dyn Agent {
    const NAME: &str = "trained agent";
    const USED_BY: &[&str] = &["allocate", "jobs", "consolidate"];
}

/// A policy, and the agent that decides in its place, if any.
pub(crate) type Player<P> = (P, Option<Box<dyn Agent>>);

/// As [`Context::build_each`], where a name may be an agent's. The policy is then its teacher, with
/// whatever follows a `+`.
pub(crate) fn build_each<P>(
    context: &Context,
    policies: &Policies,
    shape: &Shape,
    build: impl Fn(&Choice) -> Result<P, Error>,
) -> Result<Vec<(String, Player<P>)>, Error> {
    context.build_each(policies, |choice| {
        let (policy, mut agents) = build_one(context, choice, (shape, 1), &build)?;
        Ok((policy, agents.pop()))
    })
}

/// One such policy, and so many fresh `copies` of its agent, if it has one.
pub(crate) fn build_one<P>(
    context: &Context,
    choice: &Choice,
    (shape, copies): (&Shape, u32),
    build: impl Fn(&Choice) -> Result<P, Error>,
) -> Result<(P, Vec<Box<dyn Agent>>), Error> {
    let whole = choice.name();
    let (name, rest) = whole.split_at(whole.find('+').unwrap_or(whole.len()));
    if !choice.has::<dyn Agent>(name.trim()) {
        return Ok((build(choice)?, Vec::new()));
    }
    let agents = (0..copies).map(|_| choice.build::<dyn Agent>(name.trim()));
    let agents = agents.collect::<Result<Vec<_>, _>>()?;
    let agent = &agents[0];
    if agent.kind() != shape.kind {
        let (own, kind) = (agent.kind(), shape.kind);
        return Err(choice.error(format!("the agent is one for `{own}`, not `{kind}`")));
    }
    let teacher = agent.rules().teacher.as_deref().unwrap_or(shape.teacher);
    let (teacher, given) = teacher.split_at(teacher.find(':').unwrap_or(teacher.len()));
    let teacher = context.build("policies", &[teacher, rest, given].concat(), &build)?;
    Ok((teacher, agents))
}

/// A run with a step for each of the agent's decisions.
pub(crate) fn play<E: Episode, R: Send + 'static>(
    agent: (&str, Box<dyn Agent>),
    episode: (E, &Shape),
    conclude: impl FnOnce(E) -> Result<R, Error> + Send + 'static,
) -> Live<R> {
    Live::new(Played::new(agent, episode), |error| error, conclude)
}

/// The episode once the agent has made every decision, unless it is told to `stop`.
pub(crate) fn play_out<E: Episode>(
    agent: (&str, Box<dyn Agent>),
    episode: (E, &Shape),
    stop: &AtomicBool,
) -> Result<E, Error> {
    let mut played = Played::new(agent, episode);
    while played.step()?.is_some() {
        if stop.load(Ordering::Relaxed) {
            return Err(Error::Cancelled);
        }
    }
    Ok(played.episode)
}

struct Played<E> {
    episode: E,
    agent: Box<dyn Agent>,
    label: String,
    rows: Vec<f32>,
    mask: Vec<bool>,
}

impl<E: Episode> Played<E> {
    fn new((label, agent): (&str, Box<dyn Agent>), (episode, shape): (E, &Shape)) -> Self {
        Self {
            rows: vec![0.0; episode.actions() * shape.features.len()],
            mask: vec![false; episode.actions()],
            label: label.to_owned(),
            episode,
            agent,
        }
    }
}

impl<E: Episode> Simulate for Played<E> {
    type Time = Time;
    type Output = E;
    type Error = Error;

    fn now(&self) -> Time {
        self.episode.now()
    }

    fn next_time(&self) -> Option<Time> {
        (!self.episode.is_over()).then(|| self.now())
    }

    fn step(&mut self) -> Result<Option<Time>, Error> {
        let Some(now) = self.next_time() else {
            return Ok(None);
        };
        self.episode.observe(&mut self.rows, &mut self.mask);
        let action = self.agent.act(&self.rows, &self.mask);
        if !self.episode.act(action)? {
            let (label, cause) = (&self.label, illegal(action, &self.mask));
            return Err(Error::failed(format!(
                "under {label}, at {now}, the action {cause}"
            )));
        }
        Ok(Some(now))
    }

    fn progress(&self) -> Option<f64> {
        self.episode.progress()
    }

    fn finish(mut self) -> Result<E, Error> {
        while self.step()?.is_some() {}
        Ok(self.episode)
    }
}
