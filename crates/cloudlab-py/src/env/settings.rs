//! The keywords of an environment and of a reset, as the engine's settings.

use cloudlab::learning::{Length, Part, Rules, Settings, Start};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::bad_input;

/// Takes keywords out of a copy of a dictionary, so that those left are unknown.
struct Keywords<'py>(Bound<'py, PyDict>, Vec<&'static str>);

impl<'py> Keywords<'py> {
    fn of(given: &Bound<'py, PyDict>) -> PyResult<Self> {
        Ok(Self(given.copy()?, Vec::new()))
    }

    /// The value of `key`, unless it is missing or `None`.
    fn take<T>(
        &mut self,
        key: &'static str,
        wanted: &str,
        read: impl FnOnce(&Bound<'py, PyAny>) -> Option<T>,
    ) -> PyResult<Option<T>> {
        self.1.push(key);
        let Some(value) = self.0.get_item(key)? else {
            return Ok(None);
        };
        self.0.del_item(key)?;
        let wrong = || bad_input(format!("`{key}`: it is {value:?}, but must be {wanted}"));
        (!value.is_none())
            .then(|| read(&value).ok_or_else(wrong))
            .transpose()
    }

    fn length(&mut self) -> PyResult<Option<Length>> {
        self.take("length", "a number of rows, or 'all'", |value| match value
            .extract::<String>()
            .as_deref()
        {
            Ok("all") => Some(Length::All),
            _ => value.extract().ok().map(Length::Rows),
        })
    }

    fn teacher(&mut self) -> PyResult<Option<String>> {
        self.take("teacher", "a built-in policy's name", |it| {
            it.extract().ok()
        })
    }

    fn rules(&mut self) -> PyResult<Rules> {
        let mut rules = Rules::default();
        rules.teacher = self.teacher()?;
        rules.visible_jobs = self.take("visible_jobs", "a count", |it| it.extract().ok())?;
        rules.final_picks =
            (self.take("final_picks", "True or False", |it| it.extract().ok())?).unwrap_or(false);
        Ok(rules)
    }

    fn finish<T>(self, made: T) -> PyResult<T> {
        match self.0.keys().iter().next() {
            None => Ok(made),
            Some(key) => {
                let known = self.1.join(", ");
                Err(bad_input(format!(
                    "unknown option {key:?}. The choices are: {known}"
                )))
            }
        }
    }
}

pub(super) fn settings(given: &Bound<'_, PyDict>) -> PyResult<Settings> {
    let (mut given, mut settings) = (Keywords::of(given)?, Settings::default());
    settings.rules = given.rules()?;
    let part = given.take("part", "'train', 'test' or 'all'", |value| {
        match value.extract::<String>().ok()?.as_str() {
            "train" => Some(Part::Train),
            "test" => Some(Part::Test),
            "all" => Some(Part::All),
            _ => None,
        }
    })?;
    settings.part = part.unwrap_or(settings.part);
    let share = given.take("test_share", "a number", |it| it.extract().ok())?;
    settings.test_share = share.unwrap_or(settings.test_share);
    settings.length = given.length()?.unwrap_or(settings.length);
    let wanted = "a cost's name, or a dictionary of names and weights";
    let reward = given.take("reward", wanted, |value| match value.extract::<String>() {
        Ok(name) => Some(vec![(name, 1.0)]),
        Err(_) => {
            let weights = value.cast::<PyDict>().ok().filter(|it| !it.is_empty())?;
            weights.items().extract().ok()
        }
    })?;
    settings.reward = reward.unwrap_or_default();
    given.finish(settings)
}

pub(super) fn rules(given: &Bound<'_, PyDict>) -> PyResult<Rules> {
    let mut given = Keywords::of(given)?;
    let rules = given.rules()?;
    given.finish(rules)
}

/// What the `options` of a reset ask for.
pub(super) fn start(seed: Option<u64>, options: Option<&Bound<'_, PyDict>>) -> PyResult<Start> {
    let mut start = Start::default();
    start.seed = seed;
    let Some(options) = options else {
        return Ok(start);
    };
    let mut given = Keywords::of(options)?;
    start.row = given.take("start", "a row's number", |it| it.extract().ok())?;
    (start.length, start.teacher) = (given.length()?, given.teacher()?);
    given.finish(start)
}
