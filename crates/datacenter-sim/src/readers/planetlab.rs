//! One CPU percentage a line.

use super::ReadError;
use crate::Load;
use crate::workload::{MAX_INTERVALS, Trace};

/// Whether most of the first few lines are numbers, so that one bad line is reported as such.
pub(super) fn is_list_of_numbers(text: &[u8]) -> bool {
    let first = || lines(text).take(9);
    2 * first().filter(|(_, line)| number(line).is_some()).count() > first().count()
}

/// Reads a trace, which must be as long as `first` if there is one.
pub(super) fn read(text: &[u8], first: Option<&Trace>) -> Result<Load, ReadError> {
    let expected = first.map(|trace| trace.load.percent().len());
    let mut samples = Vec::with_capacity(expected.unwrap_or(0));
    let mut last_line = 1;
    for (line, sample) in lines(text) {
        let Some(percent) = number(sample).filter(|percent| (0.0..=100.0).contains(percent)) else {
            let sample = String::from_utf8_lossy(sample);
            let cause = format!("`{sample:.60}` is not a CPU percentage from 0 to 100");
            return Err(ReadError::new(line, cause));
        };
        if samples.len() == MAX_INTERVALS {
            return Err(ReadError::new(
                line,
                "a trace has at most a million samples",
            ));
        }
        samples.push(percent);
        last_line = line;
    }
    if let Some((first, expected)) = first.zip(expected)
        && expected != samples.len()
    {
        let (name, count) = (&first.name, samples.len());
        let cause = format!("the trace has {count} samples, but `{name}` has {expected}");
        return Err(ReadError::new(last_line, cause));
    }
    Load::from_percent(samples).map_err(|error| ReadError::new(last_line, error.to_string()))
}

/// The lines that hold something, with their numbers.
fn lines(text: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    let ending = if text.contains(&b'\n') { b'\n' } else { b'\r' };
    (1..)
        .zip(text.split(move |&byte| byte == ending))
        .map(|(number, line)| (number, line.trim_ascii()))
        .filter(|(_, line)| !line.is_empty())
}

#[inline]
fn number(text: &[u8]) -> Option<f32> {
    match *text {
        // Nearly every real sample is one of these, and a day has 300,000.
        [units @ b'0'..=b'9'] => Some((units - b'0').into()),
        [tens @ b'0'..=b'9', units @ b'0'..=b'9'] => {
            Some((10 * (tens - b'0') + units - b'0').into())
        }
        _ => {
            let text = str::from_utf8(text).ok()?.trim_matches('"');
            text.trim_end_matches('%').trim_end().parse().ok()
        }
    }
}
