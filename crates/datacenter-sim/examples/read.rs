//! Reads a file of traces, and says what it holds.
//!
//! `cargo run --release --features readers --example read FILE [FROM TO]`, where the optional
//! window is in Unix seconds.

use std::error::Error;
use std::fs::File;
use std::io::BufReader;

use datacenter_sim::cloud_types::{Span, Time};
use datacenter_sim::readers::TraceReader;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("give a file of traces")?;
    let mut date = || {
        arguments
            .next()
            .map(|secs| secs.parse().map(Time::from_secs))
            .transpose()
    };
    let mut reader = TraceReader::new(Span::from_mins(5)).with_dates(date()?, date()?);
    reader.read(&path, BufReader::new(File::open(&path)?))?;

    let read = reader.finish()?;
    let samples: usize = read.traces.iter().map(|vm| vm.load.percent().len()).sum();
    println!("{} VMs, {samples} samples, {}", read.traces.len(), read.end);
    for sentence in read.remarks.sentences() {
        println!("{sentence}");
    }
    Ok(())
}
