//! Prices over time.

use cloud_types::Time;

/// A price that holds from some time until the next of the same class.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Price {
    /// When it was set.
    pub time: Time,
    /// The class of host, from 0, that economy leases pay it for. `None` for the rate that the
    /// [pricing policy](crate::policy::Pricing) quoted another lease, whether or not that took it.
    pub class: Option<usize>,
    /// For a class, what one VM costs under the [`Billing`](crate::Billing). For a quote, the price
    /// of the lease over its VM-hours.
    pub amount: f64,
}

/// Every change of price, in order.
#[derive(Debug, Default)]
pub(crate) struct History {
    pub(crate) changes: Vec<Price>,
    /// Empty until the first economy lease.
    classes: Vec<f64>,
    rate: Option<f64>,
}

impl History {
    /// Notes what each class has cost since time zero, unless that has been done.
    pub(crate) fn open(&mut self, costs: impl Iterator<Item = f64>) {
        if self.classes.is_empty() {
            self.classes = costs.collect();
            let first = |(class, &amount)| Price {
                time: Time::ZERO,
                class: Some(class),
                amount,
            };
            self.changes
                .splice(..0, self.classes.iter().enumerate().map(first));
        }
    }

    pub(crate) fn note_class(&mut self, time: Time, class: usize, amount: f64) {
        if std::mem::replace(&mut self.classes[class], amount) != amount {
            let class = Some(class);
            self.changes.push(Price {
                time,
                class,
                amount,
            });
        }
    }

    pub(crate) fn note_quote(&mut self, time: Time, price: f64, vm_hours: f64) {
        // Dividing leaves a rounding error, which is no change of rate. A free site has no rate.
        let (amount, before) = (price / vm_hours, self.rate.unwrap_or(0.0));
        if amount.is_finite() && (amount - before).abs() > 1e-12 * before {
            self.rate = Some(amount);
            self.changes.push(Price {
                time,
                class: None,
                amount,
            });
        }
    }
}
