//! Episodes cut from a scenario, one after another.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use cloud_types::Span;
use cloudlab_core::{
    Cache, Calendar, CancelToken, Columns, Context, Error, Metric, Options, PolicyTable,
    SharedParameters,
};
use sim_core::{Stream, Streams};

use super::episode::{Episode, Rules, Shape, Source, illegal};
use super::settings::{Length, Settings};
use crate::parts::checks::out_of_range;

/// How many episodes are drawn in search of one that has a decision.
const MOST_DRAWS: usize = 100;

/// A scenario as episodes for an agent: [`reset`](Self::reset), then [`observe`](Self::observe) and
/// [`step`](Self::step) until it is over.
///
/// An observation has a row of [`features`](Self::features) for each action. A clone shares the
/// scenario, and has no episode.
pub struct Environment {
    shared: Arc<Shared>,
    starts: Stream,
    episode: Option<Box<dyn Episode>>,
    rows: Range<usize>,
    /// The weighted costs that have been paid.
    paid: f64,
    pub(super) is_measured: bool,
}

struct Shared {
    source: Box<dyn Source>,
    policies: PolicyTable,
    parameters: SharedParameters,
    seed: u64,
    rules: Rules,
    window: Range<usize>,
    length: usize,
    actions: usize,
    weights: Vec<(usize, f64)>,
}

/// What one episode does otherwise than the settings say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Start {
    /// Starts the draws of episodes afresh.
    pub seed: Option<u64>,
    /// Its first row, counted from the trace's first. By default it is drawn.
    pub row: Option<usize>,
    /// How many rows it has.
    pub length: Option<Length>,
    /// Its [teacher](Rules::teacher).
    pub teacher: Option<String>,
}

impl Shared {
    fn start(
        &self,
        rows: Range<usize>,
        rules: &Rules,
        measured: bool,
    ) -> Result<Box<dyn Episode>, Error> {
        let inputs = Cache::default();
        let context = Context::new(Options {
            policies: &self.policies,
            parameters: &self.parameters,
            inputs: &inputs,
            calendar: Calendar::default(),
            columns: Columns::default(),
            seed: self.seed,
            detail: false,
            stays_on_thread: false,
            cancel: CancelToken::new(),
        });
        let only = (!measured).then_some(&*self.weights);
        self.source.start(rows, rules, only, &context)
    }
}

impl Environment {
    pub(crate) fn new(
        source: Box<dyn Source>,
        (policies, parameters, seed): (PolicyTable, SharedParameters, u64),
        settings: &Settings,
    ) -> Result<Self, Error> {
        let shape = source.shape();
        let window = settings.window(source.rows(), shape.unit)?;
        let mut shared = Shared {
            length: settings.length.within(window.len(), shape)?,
            rules: settings.rules.clone(),
            actions: 0,
            weights: Vec::new(),
            source,
            policies,
            parameters,
            seed,
            window,
        };
        let first = shared.window.start..shared.window.start + shared.length;
        let mut episode = shared.start(first, &shared.rules, true)?;
        shared.actions = episode.actions();
        shared.weights = settings.weights(shape, &mut *episode)?;
        Ok(Self::idle(Arc::new(shared)))
    }

    fn idle(shared: Arc<Shared>) -> Self {
        Self {
            starts: starts(shared.seed),
            shared,
            episode: None,
            rows: 0..0,
            paid: 0.0,
            is_measured: true,
        }
    }

    fn shape(&self) -> &'static Shape {
        self.shared.source.shape()
    }

    /// The number of actions, and of rows in an observation.
    pub fn actions(&self) -> usize {
        self.shared.actions
    }

    /// The names of an observation's columns. Each is from 0 to 4.
    pub fn features(&self) -> &'static [&'static str] {
        self.shape().features
    }

    /// The costs in its reward, each with its weight.
    pub fn reward(&self) -> impl Iterator<Item = (&'static str, f64)> {
        (self.shared.weights.iter()).map(|&(which, weight)| (self.shape().costs[which], weight))
    }

    /// The rows that episodes are cut from.
    pub fn window(&self) -> Range<usize> {
        self.shared.window.clone()
    }

    /// The time from the scenario's start to the first of those.
    pub fn window_start(&self) -> Span {
        self.shared.source.time_of(self.shared.window.start)
    }

    /// The rows of the latest episode.
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// Starts an episode.
    ///
    /// # Errors
    ///
    /// If its rows are outside the window or leave nothing to decide, or its teacher is unknown.
    pub fn reset(&mut self, start: &Start) -> Result<(), Error> {
        let (shared, shape) = (&*self.shared, self.shape());
        self.episode = None;
        if let Some(seed) = start.seed {
            self.starts = starts(seed);
        }
        let Range { start: first, end } = shared.window;
        if let Some(row) = start.row.filter(|row| !shared.window.contains(row)) {
            let range = format!("in this part, from {first} to {}", end - 1);
            return Err(out_of_range("start", row, &range));
        }
        let length = start.length.unwrap_or(Length::Rows(shared.length));
        let length = length.within(end - start.row.unwrap_or(first), shape)?;
        let (mut rules, choices) = (shared.rules.clone(), end - first - length + 1);
        rules.teacher = start.teacher.clone().or(rules.teacher);
        let is_drawn = start.row.is_none() && choices > 1;
        for _ in 0..if is_drawn { MOST_DRAWS } else { 1 } {
            let row = (start.row).unwrap_or_else(|| first + self.starts.below(choices));
            self.rows = row..row + length;
            let episode = shared.start(self.rows(), &rules, self.is_measured)?;
            if !episode.is_over() {
                (self.episode, self.paid) = (Some(episode), 0.0);
                return Ok(());
            }
        }
        let cause = format!(
            "an episode of {length} {} from row {} leaves nothing to decide",
            shape.unit, self.rows.start
        );
        Err(Error::setting("length", cause))
    }

    /// Whether there is nothing to decide until the next reset.
    pub fn is_over(&self) -> bool {
        self.episode
            .as_ref()
            .is_none_or(|episode| episode.is_over())
    }

    /// Writes a row for each action, and whether it is allowed. When the episode is over the rows
    /// are zero, and the mask has only action 0, so that there is always one to sample.
    ///
    /// # Panics
    ///
    /// If either output is too short.
    pub fn observe(&self, rows: &mut [f32], mask: &mut [bool]) {
        match &self.episode {
            Some(episode) if !episode.is_over() => episode.observe(rows, mask),
            _ => {
                rows.fill(0.0);
                mask.fill(false);
                mask[0] = true;
            }
        }
    }

    /// The action that the teacher would take, unless the episode is over.
    pub fn advice(&mut self) -> Option<usize> {
        self.episode.as_mut()?.advice()
    }

    /// Takes an action, runs to the next decision, and gives the reward. An episode's rewards add
    /// up to minus its weighted costs.
    ///
    /// # Errors
    ///
    /// If the action is not allowed, which changes nothing, or the episode is over.
    pub fn step(&mut self, action: i64) -> Result<f64, Error> {
        let Some(episode) = self.episode.as_mut().filter(|episode| !episode.is_over()) else {
            return Err(Error::setting(
                "action",
                "no episode is under way; reset first",
            ));
        };
        if !episode.act(usize::try_from(action).unwrap_or(usize::MAX))? {
            return Err(Error::setting("action", self.refusal(action)));
        }
        let mut due = 0.0;
        for &(which, weight) in &self.shared.weights {
            due += weight * episode.cost(which).unwrap_or(0.0);
        }
        Ok(std::mem::replace(&mut self.paid, due) - due)
    }

    /// The metrics that a run would give of the episode, and lets it go. The teacher makes any
    /// decisions that are left.
    ///
    /// # Errors
    ///
    /// If there is no episode.
    pub fn finish(&mut self) -> Result<Vec<Metric>, Error> {
        let episode = self.episode.take();
        let episode = episode.ok_or_else(|| Error::failed("there is no episode to measure"))?;
        self.shared.source.metrics(self.rows(), episode)
    }

    pub(super) fn refusal(&self, action: i64) -> String {
        let mut rows = vec![0.0; self.actions() * self.features().len()];
        let mut mask = vec![false; self.actions()];
        self.observe(&mut rows, &mut mask);
        illegal(action, &mask)
    }
}

fn starts(seed: u64) -> Stream {
    Streams::new(seed).stream("episodes", 0)
}

impl Clone for Environment {
    fn clone(&self) -> Self {
        Self::idle(Arc::clone(&self.shared))
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment")
            .field("kind", &self.shape().kind)
            .field("rows", &self.rows)
            .finish_non_exhaustive()
    }
}
