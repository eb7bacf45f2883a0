//! The three log formats, on small logs written for these tests.

use cloud_types::Time;
use failure_model::{FailureLog, Fit, read_log};
use sim_core::Streams;

const PLAIN: &str = "node,down (h),up (h)\na,0,24\nb,48,48\na,12,36\na,72,96\n";
const LENGTHS: &str = "node,start,duration (d)\na,0 h,1\nb,2 d,0\na,12 h,1\na,3 d,1\n";
const DATED: &str = "Outages in May;;\r\n\r\nHost;Down;Up\r\n\
    a;2024-05-01 00:00;2024-05-02 00:00\r\nb;2024-05-03 00:00;2024-05-03 00:00\r\n\
    a;2024-05-01 12:00;2024-05-02 12:00\r\na;2024-05-04 00:00;2024-05-05 00:00\r\n";
const LOS_ALAMOS: &str = "System,nodes,nodenum,nodenumz,Prob Started,Prob Fixed,Down Time\n\
    7,16,1,0,6/11/2004 0:00,6/12/2004 0:00,1440\n7,16,6,5,6/13/2004 0:00,6/13/2004 0:00,0\n\
    7,16,1,0,6/11/2004 12:00,6/12/2004 12:00,1440\n7,16,1,0,6/14/2004 0:00,6/15/2004 0:00,1440\n\
    7,,,,6/14/2004 0:00,6/14/2004 1:00,60\n12,4,1,0,1/2/2003 8:00,1/2/2003 9:00,60\n";
const EVENTS: &str = r#"[
{"node_id": "a", "event_time": 0, "event_type": "fault_start", "fault_type": {"Class": "GPU"}},
{"node_id": "a", "event_time": 0.5, "event_type": "fault_start"},
{"node_id": "a", "event_time": 1, "event_type": "fault_end"},
{"node_id": "a", "event_time": 1.5, "event_type": "fault_end"},
{"node_id": "b", "event_time": 2, "event_type": "fault_end"},
{"node_id": "b", "event_time": 2, "event_type": "fault_start"},
{"node_id": "a", "event_time": 3, "event_type": "fault_start"},
{"node_id": "a", "event_time": 4, "event_type": "fault_end"}
]"#;
const LOGS: [(&str, Option<&str>); 5] = [
    (PLAIN, None),
    (LENGTHS, None),
    (DATED, None),
    (LOS_ALAMOS, Some("7")),
    (EVENTS, None),
];

#[test]
fn every_format_gives_the_same_outages() {
    let at = Time::from_hours;
    let outages = [
        ("a", at(0), at(36)),
        ("b", at(48), at(48)),
        ("a", at(72), at(96)),
    ];
    let expected = FailureLog::new(outages).unwrap();
    for (text, system) in LOGS {
        let file = read_log(text, system).unwrap();
        assert_eq!(file.log.outages(), expected.outages());
        assert_eq!((file.log.records(), file.log.end()), (4, at(96)));
        assert!(!file.assumed_seconds);
    }
}

#[test]
fn what_is_skipped_or_assumed_is_reported() {
    let file = read_log(LOS_ALAMOS, Some("7")).unwrap();
    assert_eq!((file.other_systems, file.without_node), (1, 1));
    assert_eq!(file.log.stated_fleet(), Some(16));

    let file = read_log("node,down,up\na,5,\n", None).unwrap();
    assert!(file.assumed_seconds && file.log.stated_fleet().is_none());
    assert_eq!(file.log.outages()[0].up, Time::MAX);

    let file = read_log("node,down,duration\na,2024-05-01,90\n", None).unwrap();
    assert!(file.assumed_seconds && file.log.end() == Time::from_secs(90));
}

#[test]
fn a_fault_names_its_line_and_cause() {
    let unopened = EVENTS.replace(
        r#""b", "event_time": 2, "event_type": "fault_start"#,
        r#""c", "event_time": 2, "event_type": "fault_start"#,
    );
    for (text, system, line, cause) in [
        (
            &*PLAIN.replace("12,36", "36,12"),
            None,
            4,
            "before the node went down",
        ),
        (&PLAIN.replace("48,48", "soon,48"), None, 3, "is not a time"),
        (&PLAIN.replace("b,", ","), None, 3, "is empty"),
        (&format!("{PLAIN}Total,132,204\n"), None, 6, "totals"),
        (
            "node,down,up\na,45352.34,45352.375\n",
            None,
            2,
            "spreadsheet",
        ),
        ("node,down,up\n", None, 1, "no outages"),
        (PLAIN, Some("3"), 1, "no systems"),
        (LOS_ALAMOS, None, 1, "choose one of 7, 12"),
        (LOS_ALAMOS, Some("8"), 1, "no system 8"),
        (&unopened, None, 6, "none has started"),
        (&EVENTS.replace("1.5", "-1"), None, 5, "event_time is -1"),
        (&EVENTS.replace("1.5", "\"x\""), None, 5, "invalid type"),
        (&EVENTS[..200], None, 4, "EOF"),
        ("[]", None, 1, "no outages"),
    ] {
        let error = read_log(text, system).unwrap_err();
        assert!(
            error.line() == line && error.cause().contains(cause),
            "{error}"
        );
    }
}

#[test]
fn mutated_logs_are_read_or_refused_without_a_panic() {
    let pieces = [
        "",
        ",",
        "\n",
        "\"",
        "-",
        "9",
        "1e308",
        "99999999999",
        "é",
        "{",
        ":",
        "/",
    ];
    let mut stream = Streams::new(1).stream("fuzz", 0);
    let mut read = 0;
    for (text, system) in LOGS.into_iter().cycle().take(2000) {
        let mut bytes = text.as_bytes().to_vec();
        for _ in 0..=stream.below(3) {
            let at = stream.below(bytes.len() - 2);
            let piece = pieces[stream.below(pieces.len())];
            bytes.splice(at..at + stream.below(3), piece.bytes());
        }
        match read_log(&String::from_utf8_lossy(&bytes), system) {
            Ok(file) => {
                read += 1;
                assert!(
                    Fit::all(&file.log.repairs())
                        .iter()
                        .all(|fit| fit.aic.is_finite())
                );
            }
            Err(error) => assert!(error.line() >= 1),
        }
    }
    assert!((50..1950).contains(&read), "{read}");
}
