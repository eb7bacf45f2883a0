//! Rows that several areas have.

use std::fmt::Display;

use anyhow::Result;

use super::Bench;
use super::comparison::seconds;

impl Bench {
    /// How many times the CPU of a small command a large one takes.
    pub(crate) fn growth(
        &mut self,
        what: impl Display,
        commands: [&[&str]; 2],
        target: impl Display,
    ) -> Result<()> {
        let [small, large] = self.commands(commands)?;
        let (times, small) = (large.cpu_s / small.cpu_s, seconds(small.cpu_s));
        self.row(
            what,
            format!("{small} and {large}: {times:.1} times"),
            target,
        );
        Ok(())
    }

    /// The same for one command that ends in either of two `sizes`. Spaces part the arguments.
    pub(crate) fn growth_of(&mut self, command: &str, sizes: [&str; 2], most: u32) -> Result<()> {
        let what = format!("`{command}`, with `{}` and `{}`", sizes[0], sizes[1]);
        let [small, large] =
            sizes.map(|size| Vec::from_iter(command.split(' ').chain(size.split(' '))));
        self.growth(what, [&small, &large], format!("at most {most} times"))
    }

    /// How much sooner by the clock a command ends on two threads than on one.
    pub(crate) fn on_two_threads(&mut self, command: &str, target: impl Display) -> Result<()> {
        let [one, two] =
            ["1", "2"].map(|count| Vec::from_iter(command.split(' ').chain(["--threads", count])));
        let [one, two] = self.commands([&one, &two])?;
        let mut measured = format!(
            "{} and {} by the clock: {:.2} times sooner; {:.0} MB and {:.0} MB",
            seconds(one.wall_s),
            seconds(two.wall_s),
            one.wall_s / two.wall_s,
            one.peak_mb,
            two.peak_mb
        );
        if one.output != two.output {
            measured += "; **the results differ**";
        }
        self.row(
            format!("`{command}`, on one thread and on two"),
            measured,
            target,
        );
        Ok(())
    }
}
