//! The paper's binary search by demand, and our index.

use anyhow::{Result, ensure};
use cloudlab::haizea_lease::{Catalogue, Search};
use cloudlab::{Axis, Chart, Mark, Series};
use itertools::Itertools;

use super::catalogues::{self, Demands, RequestKind, SEARCHES, serve};
use crate::claims::{Claim, show};
use crate::figures::{Gallery, Paper};

const SIZES: [usize; 7] = [16, 64, 256, 1024, 4096, 16_384, LARGEST];
const LARGEST: usize = 65_536;
const REQUESTS: usize = 200;
const SHORTLIST: RequestKind = RequestKind::AtLeast(1.0);

/// One search, on catalogues of growing size.
struct Trial {
    /// Each size, and the mean comparisons of a request.
    comparisons: Vec<(f64, f64)>,
    /// How many answers were not the scan's.
    wrong: usize,
}

impl Trial {
    fn run(sizes: &[usize], search: Search, kind: RequestKind, demands: Demands) -> Result<Self> {
        let (mut comparisons, mut wrong) = (Vec::new(), 0);
        for &classes in sizes {
            let site = catalogues::site(classes, demands)?;
            let [mut catalogue, scan] = [search, Search::Scan].map(|s| Catalogue::new(&site, s));
            let mut total = 0;
            for request in catalogues::requests(&site, kind, REQUESTS) {
                let found = serve(&mut catalogue, &request);
                wrong += usize::from(found.classes != scan.find(&request.0).classes);
                total += found.comparisons;
            }
            comparisons.push((classes as f64, total as f64 / REQUESTS as f64));
        }
        Ok(Self { comparisons, wrong })
    }

    /// The size and the comparisons at either end.
    fn ends(&self) -> [(f64, f64); 2] {
        [0, self.comparisons.len() - 1].map(|at| self.comparisons[at])
    }

    fn at_largest(&self) -> String {
        show(self.ends()[1].1.round())
    }

    fn is_logarithmic(&self) -> bool {
        let [(small, few), (large, many)] = self.ends();
        many / few <= libm::log(large) / libm::log(small)
    }

    fn line(&self, label: &str) -> Series {
        Series::new(label, Mark::LineAndDots, self.comparisons.iter().copied())
    }
}

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    gallery.introduce(
        Paper::EconomyLeases,
        "Binary search by demand",
        &format!(
            "Each of {REQUESTS} requests names the amounts of a class drawn at random, which is \
             the question that the paper's search answers. Its comparisons include finding and \
             updating the demand."
        ),
    );
    let [
        (scan, scan_name),
        (binary, binary_name),
        (index, index_name),
    ] = SEARCHES;
    let exact = |search, demands| Trial::run(&SIZES, search, RequestKind::Exactly, demands);
    let scanned = exact(scan, Demands::Random)?;
    let bisected = [
        exact(binary, Demands::Random)?,
        exact(binary, Demands::Equal)?,
    ];
    let series = vec![
        scanned.line(scan_name),
        bisected[0].line(binary_name),
        bisected[1]
            .line("the same, with equal demands")
            .with_colour_of(binary_name),
    ];
    gallery
        .chart(chart("exact", "Finding an exact class", series))
        .paper_says(
            "A linear search of n resources takes time n, and a binary search by demand log n.",
        )
        .we_get(format!(
            "Among {} classes, {} comparisons against {}. If all demands start equal, {}.",
            show(LARGEST as f64),
            bisected[0].at_largest(),
            scanned.at_largest(),
            bisected[1].at_largest()
        ))
        .because(
            "A request is given its class's demand, and the list is in that order. We order equal \
             demands by class, which the paper leaves open, so the search stays binary.",
        );
    gallery.claim(judge(&bisected));
    gallery.claim(Claim::untestable(
        "It also serves a lease that asks for at least so much within a budget",
        "implied",
        "not measured",
        "the paper does not say what demand such a request is given, and the order by demand says \
         nothing of size or cost",
    ));

    gallery.introduce(
        Paper::Ours,
        "Leases: an index of classes, and prices that follow demand",
        "The economy-lease paper shortlists every class that is large enough and within budget, \
         but gives no search for that. It also complains that prices are set by hand.",
    );
    let listed = |search| Trial::run(&SIZES, search, SHORTLIST, Demands::Random);
    let (scanned, indexed) = (listed(scan)?, listed(index)?);
    ensure!(indexed.wrong == 0, "the index disagrees with the scan");
    let series = vec![scanned.line(scan_name), indexed.line(index_name)];
    let title = "Finding every class that is enough and within budget";
    let caption =
        "Each request asks for at least the amounts of a random class, for at most its cost.";
    gallery
        .chart(chart("shortlist", title, series).with_caption(caption))
        .we_get(format!(
            "Among {} classes, the scan's answers in {} comparisons against {}.",
            show(LARGEST as f64),
            indexed.at_largest(),
            scanned.at_largest()
        ))
        .because("A k-d tree over amounts and cost passes over every branch that is too small or too dear.");
    Ok(())
}

fn chart(name: &str, title: &str, series: Vec<Series>) -> Chart {
    let x = Axis::new("Classes in the catalogue", "").logarithmic();
    let y = Axis::new("Comparisons for a request", "").logarithmic();
    Chart::new(format!("lease-search-{name}"), title, x, y, series)
}

/// Takes the trials with random and with equal demands.
fn judge(trials: &[Trial; 2]) -> Claim {
    let wrong: usize = trials.iter().map(|trial| trial.wrong).sum();
    let ends = trials[0]
        .ends()
        .map(|(size, count)| format!("{count:.0} comparisons at n = {}", show(size)));
    Claim::statement(
        "Binary search by demand finds what the linear search finds, in time log n",
        "log n",
        format!("{}; {wrong} answers differ", ends.iter().format(", ")),
        "asked for the same class, it gives the scan's answer, and its comparisons grow no more \
         than log n does, with random and with equal demands",
        wrong == 0 && trials.iter().all(Trial::is_logarithmic),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claims::assert_each_can_pass_and_fail;

    #[test]
    fn the_rule_passes_the_binary_search_and_fails_the_scan() {
        assert_each_can_pass_and_fail(&[Search::Demand, Search::Scan].map(|search| {
            let run = |demands| Trial::run(&[16, 1024], search, RequestKind::Exactly, demands);
            vec![judge(
                &[Demands::Random, Demands::Equal].map(|demands| run(demands).unwrap()),
            )]
        }));
    }
}
