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
    Untestable,
    NeedsData,
}

impl Verdict {
    pub(crate) const MEANINGS: [(Self, &str); 7] = [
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
            "It passes, but the published value was used to choose the workload or a formula.",
        ),
        (
            Self::ErrorInPaper,
            "The printed value is not the quantity named, but is one that we can identify.",
        ),
        (
            Self::Untestable,
            "No measurement could decide it: it is within noise, true by definition, or too vague.",
        ),
        (
            Self::NeedsData,
            "It is judged on real data, and `reproduce-figures` was given no folder.",
        ),
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Reproduced => "reproduced",
            Self::SameTrend => "same trend",
            Self::NotReproduced => "not reproduced",
            Self::Calibrated => "calibrated",
            Self::ErrorInPaper => "error in the paper",
            Self::Untestable => "untestable",
            Self::NeedsData => "needs data",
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

    /// A statement that no measurement could decide, for the reason `why`.
    pub(crate) fn untestable(
        claim: impl Display,
        published: impl Display,
        measured: impl Display,
        why: impl Display,
    ) -> Self {
        Self {
            verdict: Verdict::Untestable,
            ..Self::statement(claim, published, measured, why, false)
        }
    }

    /// A statement whose `rule` needs the folder of real data, which was not given.
    pub(crate) fn needs_data(
        claim: impl Display,
        published: impl Display,
        rule: impl Display,
    ) -> Self {
        Self {
            verdict: Verdict::NeedsData,
            ..Self::statement(claim, published, "not run", rule, false)
        }
    }

    /// Makes the claim untestable, whether it passed or failed, if the condition in `rule` `holds`.
    pub(crate) fn untestable_if(mut self, rule: impl Display, holds: bool) -> Self {
        if holds {
            self.verdict = Verdict::Untestable;
        }
        self.rule += &format!("; untestable if {rule}");
        self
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
    pub(crate) fn calibrated(self) -> Self {
        self.calibrated_by("the workload")
    }

    /// Marks a claim whose published value was used to choose `what`.
    pub(crate) fn calibrated_by(mut self, what: &str) -> Self {
        if self.verdict == Verdict::Reproduced {
            self.verdict = Verdict::Calibrated;
        }
        self.rule += &format!("; {what} was chosen from this value");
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

/// Takes the same claims as judged on several sets of evidence, and panics unless each passes on
/// one set and fails on another. Only a claim that is untestable on all of them is excused.
#[cfg(test)]
pub(crate) fn assert_each_can_pass_and_fail(judgements: &[Vec<Claim>]) {
    use Verdict::{Calibrated, NotReproduced, Reproduced, Untestable};

    assert!(judgements.iter().any(|claims| !claims.is_empty()));
    for Claim { claim, .. } in judgements.iter().flatten() {
        let same = judgements.iter().flatten().filter(|c| c.claim == *claim);
        let verdicts: Vec<_> = same.map(|c| c.verdict).collect();
        if verdicts.iter().any(|&verdict| verdict != Untestable) {
            let passes = verdicts.contains(&Reproduced) || verdicts.contains(&Calibrated);
            assert!(passes, "never passes: {claim}");
            assert!(verdicts.contains(&NotReproduced), "never fails: {claim}");
        }
    }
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
        let noisy = |measured, holds| value(measured).untestable_if("noisy", holds).verdict;
        assert_eq!(noisy(100.0, true), Verdict::Untestable);
        assert_eq!(noisy(106.0, true), Verdict::Untestable);
        assert_eq!(noisy(100.0, false), Verdict::Reproduced);
    }

    #[test]
    #[should_panic(expected = "never fails: empty")]
    fn a_rule_that_cannot_fail_is_caught() {
        assert_each_can_pass_and_fail(&[100.0, 200.0].map(|measured| {
            vec![
                Claim::value("sound", 100.0, measured, TOLERANCE),
                Claim::value("empty", measured, measured, TOLERANCE),
            ]
        }));
    }
}
