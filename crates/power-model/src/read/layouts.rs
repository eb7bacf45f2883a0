//! The headings of the tables that people have.

use cloud_tables::{Field, Layout};

use super::unit::Measure;

const PRICE: &[&str] = &["price", "day-ahead price", "value"];
const CARBON: &[&str] = &["carbon", "carbon intensity", "intensity", "value"];
const TIMES: &[&str] = &[
    "time",
    "timestamp",
    "datetime",
    "from",
    "start",
    "time_s",
    "date",
];

const TIME: Field = Field::required("time", TIMES).daily();
const END: Field = Field::optional("end", &["end", "to"]).daily();
const CURRENCY: Field = Field::optional("currency", &[]);
const PRICE_UNIT: Field = Field::defaulted("unit", &["price unit", "units"], &["unit", "uom"]);
const CARBON_UNIT: Field = Field::defaulted("unit", &["carbon unit", "units"], &["unit", "uom"]);
const ZONE: Field = Field::optional(
    "zone",
    &["zone", "zone id", "area", "region", "country", "series"],
);

const PRICES: &[Layout] = &[
    Layout::new(
        "ENTSO-E's prices",
        &[
            Field::required("time", &["MTU"]),
            Field::required("price", &["Day-ahead Price"]),
            ZONE,
        ],
    )
    .with_marks(&["MTU"]),
    Layout::new(
        "prices in UTC and local time",
        &[
            Field::required("time", &["Datetime (UTC)"]),
            Field::required("price", PRICE),
            PRICE_UNIT,
            CURRENCY,
            ZONE,
        ],
    )
    .with_marks(&["Datetime (UTC)", "Datetime (Local)"]),
    Layout::new(
        "a list of prices",
        &[
            TIME,
            Field::required("price", PRICE),
            END,
            PRICE_UNIT,
            CURRENCY,
            ZONE,
        ],
    ),
];

const LIFE_CYCLE: &[&str] = &[
    "Carbon intensity gCO₂eq/kWh (Life cycle)",
    "Carbon Intensity gCO₂eq/kWh (LCA)",
    "carbon_intensity_avg",
];
const ACTUAL: &[&str] = &["Actual Carbon Intensity", "intensity.actual", "actual"];

const INTENSITIES: &[Layout] = &[
    Layout::new(
        "Electricity Maps' carbon intensity",
        &[TIME, Field::required("carbon", LIFE_CYCLE), ZONE],
    )
    .with_marks(&["Zone Name"]),
    Layout::new(
        "the British grid's carbon intensity",
        &[TIME, Field::required("carbon", ACTUAL), END, ZONE],
    )
    .with_marks(&["Actual Carbon Intensity"]),
    Layout::new(
        "the British grid's API",
        &[TIME, Field::required("carbon", ACTUAL), END, ZONE],
    )
    .with_marks(&["intensity.actual"]),
    Layout::new(
        "OpenDC's carbon trace",
        &[
            Field::required("time", &["timestamp"]),
            Field::required("carbon", &["carbon_intensity"]),
            END,
            CARBON_UNIT,
            ZONE,
        ],
    )
    .with_marks(&["timestamp", "carbon_intensity"]),
    Layout::new(
        "a list of carbon intensities",
        &[
            TIME,
            Field::required("carbon", CARBON),
            END,
            CARBON_UNIT,
            ZONE,
        ],
    ),
];

const NAMED_PRICES: &[Layout] = &[Layout::new(
    "a list of prices",
    &[TIME, END, PRICE_UNIT, CURRENCY, ZONE],
)];
const NAMED_INTENSITIES: &[Layout] = &[Layout::new(
    "a list of carbon intensities",
    &[TIME, END, CARBON_UNIT, ZONE],
)];

pub(super) fn of(measure: Measure) -> &'static [Layout] {
    match measure {
        Measure::Price => PRICES,
        Measure::Carbon => INTENSITIES,
    }
}

/// For a table whose values are headed by a name that holds a unit, such as `price_eur_mwh`: the
/// layout of its other columns, and what the name may be without the unit.
pub(super) fn with_unit_in_name(measure: Measure) -> (&'static [Layout], &'static [&'static str]) {
    match measure {
        Measure::Price => (NAMED_PRICES, PRICE),
        Measure::Carbon => (NAMED_INTENSITIES, CARBON),
    }
}
