//! Slurm's node states.

/// How the states of a node that is out of service begin.
const OUT_OF_SERVICE: &[&str] = &["DOWN", "DRAIN", "DRNG", "FAIL", "INVAL", "NOT_RESPONDING"];
/// How those begin in which it works, is stopped as planned, or saves power.
const OTHER_STATES: &[&str] = &[
    "ALLOC", "BLOCK", "BOOT", "CLOUD", "COMP", "FUT", "IDLE", "MAINT", "MIX", "NPC", "PLANNED",
    "PLND", "POW", "REBOOT", "RES", "UNK",
];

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
