//! An agent in Python as a policy.

use cloudlab::learning::{Agent, Rules};
use pyo3::prelude::*;

use super::arrays::{Arrays, flag};
use super::settings;
use crate::callback::Callback;
use crate::error::PolicyError;

/// The instance that `cloudlab.envs.as_policy` defines, in one run.
#[derive(Debug)]
pub(crate) struct Trained {
    callback: Callback,
    kind: String,
    rules: Rules,
    /// For observations and for masks, once their shape is known.
    arrays: Option<[Arrays; 2]>,
}

impl Trained {
    pub(crate) fn new(callback: Callback) -> Result<Self, cloudlab::PolicyError> {
        let trained_on = callback.with(None, |instance| {
            let rules = settings::rules(instance.getattr("rules")?.cast()?)?;
            Ok(Some((instance.getattr("kind")?.extract()?, rules)))
        });
        let (kind, rules) = trained_on.ok_or("it does not say what it was trained on")?;
        Ok(Self {
            callback,
            kind,
            rules,
            arrays: None,
        })
    }
}

impl Agent for Trained {
    fn kind(&self) -> &str {
        &self.kind
    }

    fn rules(&self) -> &Rules {
        &self.rules
    }

    fn act(&mut self, observation: &[f32], mask: &[bool]) -> usize {
        let allowed = mask.iter().position(|&is| is).unwrap_or(0);
        self.callback.ask("__call__", allowed, |agent| {
            let (py, shape) = (agent.py(), [mask.len(), observation.len() / mask.len()]);
            let [observations, masks] = match &mut self.arrays {
                Some(arrays) => arrays,
                none => none.insert([
                    Arrays::new(py, &shape, "float32")?,
                    Arrays::new(py, &shape[..1], "bool")?,
                ]),
            };
            let seen = (
                observations.of(py, observation, f32::to_ne_bytes)?,
                masks.of(py, mask, flag)?,
            );
            let answer = agent.call1(seen)?;
            let action = answer
                .extract()
                .ok()
                .filter(|&at: &usize| mask.get(at) == Some(&true));
            action.ok_or_else(|| {
                let shown = format!("{answer:?}");
                PolicyError::new_err(format!(
                    "it returned {shown:.80}, and must return an action that the mask allows"
                ))
            })
        })
    }
}
