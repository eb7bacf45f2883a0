//! Slurm's node states and host lists.

/// How the states of a node that is out of service begin.
const OUT_OF_SERVICE: &[&str] = &["DOWN", "DRAIN", "DRNG", "FAIL", "INVAL", "NOT_RESPONDING"];
/// How those begin in which it works, is stopped as planned, or saves power.
const OTHER_STATES: &[&str] = &[
    "ALLOC", "BLOCK", "BOOT", "CLOUD", "COMP", "FUT", "IDLE", "MAINT", "MIX", "NPC", "PLANNED",
    "PLND", "POW", "REBOOT", "RES", "UNK",
];
/// The most names in one host list.
const MAX_NAMES: usize = 200_000;

/// Whether a node's state, such as `DOWN*` or `IDLE+DRAIN`, is an outage, if it is one of Slurm's.
pub(super) fn is_outage(state: &str) -> Option<bool> {
    let state = state.to_uppercase();
    let has = |stems: &[&str]| {
        (state.split('+')).any(|part| stems.iter().any(|stem| part.starts_with(stem)))
    };
    match has(OUT_OF_SERVICE) {
        true => Some(true),
        false => has(OTHER_STATES).then(|| state.contains('*')),
    }
}

/// The names in a host list such as `n[01-03,07],gpu1`, unless it is malformed or too long.
pub(super) fn expand(list: &str) -> Option<Vec<String>> {
    let mut in_brackets = false;
    let ends_name = |mark: char| {
        in_brackets = mark == '[' || (in_brackets && mark != ']');
        mark == ',' && !in_brackets
    };
    let mut names = Vec::new();
    for pattern in list.split(ends_name) {
        names.extend(expand_one(pattern.trim(), MAX_NAMES - names.len())?);
    }
    Some(names)
}

fn expand_one(mut pattern: &str, most: usize) -> Option<Vec<String>> {
    let mut names = vec![String::new()];
    while let Some((before, rest)) = pattern.split_once('[') {
        let (ranges, after) = rest.split_once(']')?;
        let numbers = numbers(ranges, most / names.len())?;
        let join = |name| numbers.iter().map(move |n| format!("{name}{before}{n}"));
        names = names.iter().flat_map(join).collect();
        pattern = after;
    }
    names.iter_mut().for_each(|name| name.push_str(pattern));
    (names.len() <= most && !names[0].is_empty()).then_some(names)
}

/// `08-10,12` gives `08`, `09`, `10` and `12`.
fn numbers(ranges: &str, most: usize) -> Option<Vec<String>> {
    let mut numbers = Vec::new();
    for range in ranges.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let width = first.len();
        let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
        if last.checked_sub(first)? >= most - numbers.len() || width > 20 {
            return None;
        }
        numbers.extend((first..=last).map(|number| format!("{number:0width$}")));
    }
    Some(numbers)
}
