//! Three hosts ranked by TOPSIS.

use cloudlab::topsis::Criterion::{Benefit, Cost};
use cloudlab::topsis::{Matrix, Topsis};

#[test]
fn runs() -> Result<(), cloudlab::topsis::Error> {
    // CPU, memory and price of three hosts.
    let hosts = Matrix::from_rows([
        [200.0, 2048.0, 180.0],
        [400.0, 8192.0, 520.0],
        [300.0, 4096.0, 260.0],
    ])?;
    let topsis = Topsis::new([Benefit, Benefit, Cost]).with_weights([5.0, 3.0, 2.0]);

    let ranking = topsis.rank(&hosts)?;
    assert_eq!(ranking.best(), 1);
    assert_eq!(ranking.ranks(), [3, 1, 2]);

    // The third host takes over once price has about a third of the weight.
    let price = topsis.sensitivity(&hosts)?[2];
    let change = price.above.unwrap();
    assert_eq!(change.winner, 2);
    assert!((0.25..0.40).contains(&change.weight));
    Ok(())
}
