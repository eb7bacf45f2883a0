//! Bad input, and input at the limits of floating point.

use topsis::Criterion::{Benefit, Cost};
use topsis::{Error, Matrix, Normalization, Topsis, Weights};

#[test]
fn malformed_matrices_are_refused() {
    assert_eq!(Matrix::new(0, vec![1.0]), Err(Error::Empty));
    assert_eq!(Matrix::new(2, vec![]), Err(Error::Empty));
    let ragged = Err(Error::RaggedRow {
        row: 1,
        found: 1,
        expected: 2,
    });
    assert_eq!(Matrix::new(2, vec![1.0, 2.0, 3.0]), ragged);
    assert_eq!(
        Matrix::from_rows([vec![1.0, 2.0], vec![3.0], vec![4.0]]),
        ragged
    );
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let error = Matrix::from_rows([[1.0, 2.0], [bad, 3.0], [4.0, 5.0]]).unwrap_err();
        assert!(matches!(
            error,
            Error::NotFinite {
                row: 1,
                column: 0,
                ..
            }
        ));
    }
}

#[test]
fn settings_that_do_not_fit_are_refused() {
    let matrix = Matrix::from_rows([[1.0, 2.0], [-3.0, 0.0]]).unwrap();
    let error = |topsis: Topsis| topsis.rank(&matrix).unwrap_err();
    let two = || Topsis::new([Benefit, Cost]);
    assert_eq!(
        error(Topsis::new([Cost])),
        Error::CriteriaCount {
            criteria: 1,
            columns: 2
        }
    );
    assert_eq!(
        error(two().with_weights([1.0])),
        Error::WeightCount {
            weights: 1,
            criteria: 2
        }
    );
    assert_eq!(error(two().with_weights([0.0, 0.0])), Error::ZeroWeights);
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(
            error(two().with_weights([1.0, bad])),
            Error::BadWeight { column: 1, .. }
        ));
    }
    let entropy = error(two().with_weights(Weights::Entropy));
    assert!(matches!(
        entropy,
        Error::NoShare {
            row: 1,
            column: 0,
            ..
        }
    ));
}

#[test]
fn a_zero_has_a_share_as_a_benefit_but_not_as_a_cost() {
    let matrix = Matrix::from_rows([[2.0], [0.0]]).unwrap();
    let rank = |way| {
        Topsis::new([way])
            .with_normalization(Normalization::Sum)
            .rank(&matrix)
    };
    assert_eq!(rank(Benefit).unwrap().closeness(), [1.0, 0.0]);
    assert!(matches!(
        rank(Cost),
        Err(Error::NoShare {
            row: 1,
            column: 0,
            ..
        })
    ));
}

#[test]
fn the_whole_range_of_floats_can_be_ranked() {
    for limit in [f64::MAX, 5e-324] {
        let matrix = Matrix::from_rows([[-limit], [0.0], [limit]]).unwrap();
        for normalization in [
            Normalization::Vector,
            Normalization::MinMax,
            Normalization::Max,
        ] {
            let topsis = Topsis::new([Benefit]).with_normalization(normalization);
            assert_eq!(topsis.rank(&matrix).unwrap().closeness(), [0.0, 0.5, 1.0]);
        }
    }
}

#[test]
fn a_tiny_weight_decides_when_the_rest_are_constant() {
    let matrix = Matrix::from_rows([[7.0, 1.0], [7.0, 2.0]]).unwrap();
    let ranking = Topsis::new([Benefit; 2])
        .with_weights([1.0, 1e-250])
        .rank(&matrix)
        .unwrap();
    assert_eq!(ranking.closeness(), [0.0, 1.0]);
}

#[test]
fn columns_that_all_agree_share_critic_weight_equally() {
    let matrix = Matrix::from_rows([[1.0, 0.3, 5.0], [2.0, 0.6, 5.0], [7.0, 2.1, 5.0]]).unwrap();
    let ranking = Topsis::new([Benefit; 3])
        .with_weights(Weights::Critic)
        .rank(&matrix)
        .unwrap();
    assert_eq!(ranking.weights(), [0.5, 0.5, 0.0]);
}

#[test]
fn tied_rows_share_a_rank_and_keep_their_order() {
    let matrix = Matrix::from_rows([[1.0], [0.3], [0.1 + 0.2], [0.0], [1.0]]).unwrap();
    let ranking = Topsis::new([Benefit]).rank(&matrix).unwrap();
    assert_eq!(ranking.ranks(), [1, 3, 3, 5, 1]);
    assert_eq!(ranking.order(), [0, 4, 1, 2, 3]);
    assert_eq!(ranking.best(), 0);
}

#[test]
fn a_tied_winner_has_no_room_on_one_side() {
    let matrix = Matrix::from_rows([[1.0, 0.0], [0.0, 1.0]]).unwrap();
    let first = Topsis::new([Benefit; 2]).sensitivity(&matrix).unwrap()[0];
    assert_eq!(
        first.below.map(|change| (change.weight, change.winner)),
        Some((0.5, 1))
    );
    assert_eq!(first.above, None);
}
