//! The headings of the logs that people have.

use cloud_tables::{Field, Layout};

pub(super) const INFINITEHBD: &str = "InfiniteHBD's faults";
pub(super) const LOS_ALAMOS: &str = "Los Alamos' failures";
pub(super) const SACCTMGR: &str = "sacctmgr's events";

const NODE: Field = Field::defaulted(
    "node",
    &["node", "host", "hostname", "server", "node id", "node name"],
    &[
        "node",
        "host",
        "server",
        "machine",
        "device",
        "asset",
        "instance",
        "component",
        "resource",
        "service",
        "name",
    ],
);
const DOWN: Field = Field::required("down", &["down", "start", "failed", "start time", "down_s"]);
const UP: &[&str] = &["up", "end", "repaired", "end time", "up_s"];
const SYSTEM: Field = Field::optional("system", &[]);
const RETIRED: Field = Field::optional("retired", &[]);

pub(super) const LAYOUTS: &[Layout] = &[
    Layout::new(
        INFINITEHBD,
        &[
            Field::required("node", &["node_id"]),
            Field::required("time", &["event_time"]),
            Field::required("event", &["event_type"]),
        ],
    )
    .with_marks(&["event_type"]),
    Layout::new(
        LOS_ALAMOS,
        &[
            Field::required("node", &["nodenumz"]),
            Field::required("down", &["Prob Started"]),
            Field::required("up", &["Prob Fixed"]),
            SYSTEM,
            Field::optional("count", &["nodes"]),
            Field::optional("retired", &["node decom"]),
        ],
    )
    .with_marks(&["nodenumz"]),
    Layout::new(
        SACCTMGR,
        &[
            Field::required("node", &["NodeName"]),
            Field::required("down", &["TimeStart"]),
            Field::required("up", &["TimeEnd"]),
            Field::optional("state", &[]),
            Field::optional("system", &["Cluster"]),
        ],
    )
    .with_marks(&["TimeStart"])
    .unquoted()
    .with_free_text(&["Reason"]),
    Layout::new(
        "a list of outages and their lengths",
        &[
            NODE,
            DOWN,
            Field::required("duration", &["duration", "duration_s"]),
            Field::optional("up", UP),
            SYSTEM,
            RETIRED,
        ],
    ),
    Layout::new(
        "a list of outages",
        &[NODE, DOWN, Field::required("up", UP), SYSTEM, RETIRED],
    ),
];
