//! TOPSIS on a huge matrix beside numpy, and on a tiny one.

use std::hint::black_box;
use std::io::{Seek, Write};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cloudlab::sim_core::Streams;
use cloudlab::topsis::Criterion::{Benefit, Cost};
use cloudlab::topsis::{Matrix, Normalization, Topsis};
use itertools::Itertools;

use crate::bench::{Bench, cpu_seconds};
use crate::claims::show;
use crate::conformance::agree;

const ROWS: usize = 1_000_000;
const COLUMNS: usize = 10;
const CALLS: usize = 9;
const TINY_CALLS: usize = 200_000;

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    let mut random = Streams::new(1).stream("matrix", 0);
    let values = (0..ROWS * COLUMNS).map(|_| random.uniform()).collect_vec();
    let alternating = |columns| Topsis::new([Cost, Benefit].into_iter().cycle().take(columns));

    for (name, normalization) in [
        ("vector", Normalization::Vector),
        ("minmax", Normalization::MinMax),
    ] {
        let topsis = alternating(COLUMNS).with_normalization(normalization);
        let rank = || Ok(topsis.rank(&Matrix::new(COLUMNS, &values[..])?)?);
        let ours = cpu_seconds(CALLS, rank)?;
        let beside = match numpy(&values, name)? {
            Some((theirs, sum)) => {
                agree(
                    "the sum of the scores",
                    rank()?.closeness().iter().sum(),
                    sum,
                    1e-9,
                )?;
                format!(
                    "numpy {} ms, so {:.1} times faster",
                    show(1e3 * theirs),
                    theirs / ours
                )
            }
            None => "python3 has no numpy to compare with".to_owned(),
        };
        bench.row(
            format!("TOPSIS on 1,000,000 by 10, {name}, validation included"),
            format!("{} ms; {beside}", show(1e3 * ours)),
            "5 times faster than numpy",
        );
    }

    let topsis = alternating(3);
    let seconds = cpu_seconds(CALLS, || {
        for rows in values.chunks_exact(4 * 3).take(TINY_CALLS) {
            black_box(topsis.rank(&Matrix::new(3, rows)?)?.best());
        }
        Ok(())
    })?;
    bench.row(
        "The best of 4 alternatives on 3 criteria",
        format!("{:.0} ns", 1e9 * seconds / TINY_CALLS as f64),
        "",
    );
    Ok(())
}

/// Its CPU seconds and the sum of its scores on the same values, if it is installed.
fn numpy(values: &[f64], normalization: &str) -> Result<Option<(f64, f64)>> {
    let probe = Command::new("python3")
        .args(["-c", "import numpy"])
        .output();
    if !probe.is_ok_and(|probe| probe.status.success()) {
        return Ok(None);
    }
    let mut input = tempfile::tempfile()?;
    input.write_all(
        &values
            .iter()
            .flat_map(|value| value.to_ne_bytes())
            .collect_vec(),
    )?;
    input.rewind()?;
    let ended = Command::new("python3")
        .args(["-c", include_str!("topsis_numpy.py")])
        .args([&COLUMNS.to_string(), normalization, &CALLS.to_string()])
        .env("OPENBLAS_NUM_THREADS", "1")
        .stdin(input)
        .output()?;
    ensure!(
        ended.status.success(),
        "numpy failed: {}",
        String::from_utf8_lossy(&ended.stderr)
    );
    let output = String::from_utf8(ended.stdout)?;
    let (seconds, sum) = output
        .trim()
        .split_once(' ')
        .context("numpy printed no time")?;
    Ok(Some((seconds.parse()?, sum.parse()?)))
}
