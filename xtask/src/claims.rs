//! What the papers say, what we measure, and the rules that compare the two.

use std::fmt::Display;

/// How far a measured value may be from a published one, relatively, and still reproduce it.
pub(crate) const TOLERANCE: f64 = 0.05;

/// One statement of a paper, judged.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub(crate) claim: String,
    pub(crate) published: String,
    pub(crate) measured: String,
    pub(crate) verdict: Verdict,
    /// The test that gave the verdict.
    pub(crate) rule: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Reproduced,
    SameTrend,
    NotReproduced,
    Calibrated,
    ErrorInPaper,
}

impl Verdict {
    pub(crate) const MEANINGS: [(Self, &str); 5] = [
        (Self::Reproduced, "The measurement passes the claim's rule."),
        (
            Self::SameTrend,
            "The effect has the published direction, but another size.",
        ),
        (
            Self::NotReproduced,
            "The measurement fails the claim's rule.",
        ),
        (
            Self::Calibrated,
            "It passes, but the published value was used to choose the workload.",
        ),
        (
            Self::ErrorInPaper,
            "The printed value is not the quantity named, but is one that we can identify.",
        ),
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Reproduced => "reproduced",
            Self::SameTrend => "same trend",
            Self::NotReproduced => "not reproduced",
            Self::Calibrated => "calibrated",
            Self::ErrorInPaper => "error in the paper",
        }
    }
}

impl Claim {
    /// A statement that is reproduced if it `holds`, which `rule` puts in words.
    pub(crate) fn statement(
        claim: impl Display,
        published: impl Display,
        measured: impl Display,
        rule: impl Display,
        holds: bool,
    ) -> Self {
        Self {
            claim: claim.to_string(),
            published: published.to_string(),
            measured: measured.to_string(),
            verdict: if holds {
                Verdict::Reproduced
            } else {
                Verdict::NotReproduced
            },
            rule: rule.to_string(),
        }
    }

    /// A value that is reproduced if it is within the relative `tolerance`.
    pub(crate) fn value(
        claim: impl Display,
        published: f64,
        measured: f64,
        tolerance: f64,
    ) -> Self {
        let rule = format!(
            "within {} % of the published value",
            show(100.0 * tolerance)
        );
        let holds = is_within(measured, published, tolerance);
        Self::statement(claim, show(published), show(measured), rule, holds)
    }

    /// Gives a claim that is not reproduced the same trend, if the weaker `rule` `holds`.
    pub(crate) fn or_same_trend(self, rule: impl Display, holds: bool) -> Self {
        self.otherwise(Verdict::SameTrend, rule, holds)
    }

    /// Makes a claim that is not reproduced the paper's error, if the explanation in `rule` `holds`.
    pub(crate) fn or_error_in_paper(self, rule: impl Display, holds: bool) -> Self {
        self.otherwise(Verdict::ErrorInPaper, rule, holds)
    }

    /// Marks a claim whose published value was used to choose the workload.
    pub(crate) fn calibrated(mut self) -> Self {
        if self.verdict == Verdict::Reproduced {
            self.verdict = Verdict::Calibrated;
        }
        self.rule += "; the workload was chosen from this value";
        self
    }

    fn otherwise(mut self, verdict: Verdict, rule: impl Display, holds: bool) -> Self {
        if self.verdict == Verdict::NotReproduced && holds {
            self.verdict = verdict;
        }
        self.rule += &format!("; {} if {rule}", verdict.name());
        self
    }
}

pub(crate) fn is_within(value: f64, expected: f64, tolerance: f64) -> bool {
    (value - expected).abs() <= tolerance * expected.abs()
}

/// A number rounded for reading.
pub(crate) fn show(number: f64) -> String {
    cloudlab_report::readable(&number.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_verdict_follows_from_its_rule() {
        let value = |measured| Claim::value("energy", 100.0, measured, TOLERANCE);
        assert_eq!(value(104.0).verdict, Verdict::Reproduced);
        assert_eq!(value(106.0).verdict, Verdict::NotReproduced);
        assert_eq!(value(f64::NAN).verdict, Verdict::NotReproduced);
        assert_eq!(value(104.0).calibrated().verdict, Verdict::Calibrated);
        assert_eq!(value(106.0).calibrated().verdict, Verdict::NotReproduced);
        let slip = |measured, holds| value(measured).or_error_in_paper("a slip", holds).verdict;
        assert_eq!(slip(106.0, true), Verdict::ErrorInPaper);
        assert_eq!(slip(106.0, false), Verdict::NotReproduced);
        assert_eq!(slip(100.0, true), Verdict::Reproduced);
        let trend = |holds| value(106.0).or_same_trend("it rises", holds).verdict;
        assert_eq!(trend(true), Verdict::SameTrend);
        assert_eq!(trend(false), Verdict::NotReproduced);
    }
}
