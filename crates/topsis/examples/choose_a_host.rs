//! A buyer who wants speed and one who wants thrift choose different hosts from the same list.

use topsis::Criterion::{Benefit, Cost};
use topsis::{Matrix, Topsis};

fn main() -> Result<(), topsis::Error> {
    let names = ["small", "medium", "large"];
    // Cores, memory in GiB, and price.
    let hosts = Matrix::from_rows([[2.0, 4.0, 40.0], [8.0, 32.0, 150.0], [16.0, 64.0, 420.0]])?;
    let criteria = [Benefit, Benefit, Cost];

    let speed = Topsis::new(criteria).with_weights([5.0, 3.0, 2.0]);
    let thrift = Topsis::new(criteria).with_weights([1.0, 1.0, 8.0]);
    assert_eq!(names[speed.rank(&hosts)?.best()], "large");
    assert_eq!(names[thrift.rank(&hosts)?.best()], "small");

    let price = speed.sensitivity(&hosts)?[2];
    let change = price
        .above
        .expect("the dearest host cannot win on price alone");
    assert_eq!(names[change.winner], "medium");
    println!(
        "large wins until price has {:.0} % of the weight",
        100.0 * change.weight
    );
    Ok(())
}
