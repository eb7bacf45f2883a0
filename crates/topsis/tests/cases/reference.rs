//! Scores recorded from pymcdm 1.4.0 and scikit-criteria 0.10.

use serde_json::Value;
use topsis::{Criterion, Error, Matrix, Normalization, Ranking, Topsis, Weights};

fn cases() -> Vec<Value> {
    let file: Value = serde_json::from_str(include_str!("../fixtures/reference.json")).unwrap();
    file["cases"].as_array().unwrap().clone()
}

fn case(name: &str) -> Value {
    cases()
        .into_iter()
        .find(|case| case["name"] == name)
        .unwrap()
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|number| number.as_f64().unwrap())
        .collect()
}

fn rank(case: &Value) -> Result<Ranking, Error> {
    let matrix = Matrix::from_rows(case["matrix"].as_array().unwrap().iter().map(numbers))?;
    let criteria = (case["criteria"].as_array().unwrap().iter()).map(|name| {
        if name == "cost" {
            Criterion::Cost
        } else {
            Criterion::Benefit
        }
    });
    let normalization = match case["normalization"].as_str().unwrap() {
        "vector" => Normalization::Vector,
        "minmax" => Normalization::MinMax,
        "max" => Normalization::Max,
        _ => Normalization::Sum,
    };
    let weights = match case["weighting"].as_str().unwrap() {
        "entropy" => Weights::Entropy,
        "critic" => Weights::Critic,
        _ => Weights::Given(numbers(&case["weights"])),
    };
    Topsis::new(criteria)
        .with_normalization(normalization)
        .with_weights(weights)
        .rank(&matrix)
}

#[track_caller]
fn assert_close(ours: &[f64], theirs: &Value) {
    let theirs = numbers(theirs);
    assert_eq!(ours.len(), theirs.len());
    assert!(
        ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() < 1e-9),
        "{ours:?} != {theirs:?}"
    );
}

#[test]
fn unflagged_cases_match_both_peers() {
    let mut unflagged = cases();
    unflagged.retain(|case| case["flags"].as_array().unwrap().is_empty());
    assert_eq!(unflagged.len(), 19);
    for case in unflagged {
        let ranking = rank(&case).unwrap();
        assert_close(ranking.closeness(), &case["closeness"]);
        assert_close(ranking.closeness(), &case["skcriteria_closeness"]);
        if case["weighting"] != "given" {
            assert_close(ranking.weights(), &case["weights"]);
        }
        // pymcdm gives tied rows the mean of their places.
        let ranks = ranking.ranks();
        let others_tied = |rank| ranks.iter().filter(|&other| other == rank).count() - 1;
        let means: Vec<_> = ranks
            .iter()
            .map(|r| *r as f64 + others_tied(r) as f64 / 2.0)
            .collect();
        assert_close(&means, &case["rank"]);
    }
}

#[test]
fn flagged_scores_follow_the_peer_or_case_that_is_right() {
    for (name, like, field) in [
        ("hosts_sum", "hosts_sum", "closeness"),
        ("negative_max", "negative_max", "skcriteria_closeness"),
        ("zero_column_max", "zero_column_max", "skcriteria_closeness"),
        ("zero_column_vector", "constant_column_vector", "closeness"),
        ("huge_values_vector", "hosts_vector", "closeness"),
    ] {
        assert_close(rank(&case(name)).unwrap().closeness(), &case(like)[field]);
    }
}

#[test]
fn flagged_weights_follow_scikit_criteria() {
    for case in ["entropy_zero_cell", "critic_with_cost"].map(case) {
        assert_close(rank(&case).unwrap().weights(), &case["skcriteria_weights"]);
    }
}

#[test]
fn alternatives_that_nothing_separates_tie_at_a_half() {
    for case in ["single_alternative", "identical_alternatives"].map(case) {
        let ranking = rank(&case).unwrap();
        assert!(
            ranking
                .closeness()
                .iter()
                .all(|&closeness| closeness == 0.5)
        );
        assert!(ranking.ranks().iter().all(|&rank| rank == 1));
    }
}

#[test]
fn critic_treats_a_constant_column_as_absent() {
    let ranking = rank(&case("critic_constant_column")).unwrap();
    let without = Topsis::new([Criterion::Benefit; 2])
        .with_weights(Weights::Critic)
        .with_normalization(Normalization::MinMax)
        .rank(&Matrix::from_rows([[4.0, 10.0], [6.0, 30.0], [9.0, 20.0], [2.0, 15.0]]).unwrap());
    assert_eq!(ranking.weights()[1], 0.0);
    assert_eq!(ranking.closeness(), without.unwrap().closeness());
}

#[test]
fn sum_normalisation_names_the_negative_cell() {
    let error = rank(&case("negative_sum")).unwrap_err();
    assert!(matches!(
        error,
        Error::NoShare {
            row: 0,
            column: 0,
            value: -3.0,
            ..
        }
    ));
}
