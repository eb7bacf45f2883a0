//! The shapes of JSON.

use crate::cells;

#[test]
fn each_shape_gives_the_same_table() {
    for text in [
        r#"[{"a": "x", "b": 1.5}, {"b": null, "a": "y"}]"#,
        "{\"a\": \"x\", \"b\": 1.5}\n{\"a\": \"y\"}\n",
        "{\n\"a\": \"x\", \"b\": 1.5}\n{\n\"a\": \"y\"}\n",
        r#"{"a": ["x", "y"], "b": [1.5, null], "licence": "none"}"#,
        r#"{"a": {"0": "x", "1": "y"}, "b": {"1": null, "0": 1.5}}"#,
        r#"{"columns": ["a", "b"], "index": [0, 1], "data": [["x", 1.5], ["y", null]]}"#,
        r#"{"schema": {"fields": [{}]}, "data": [{"a": "x", "b": 1.5}, {"a": "y"}]}"#,
        r#"{"range": "A1:B3", "values": [["a", "b"], ["x", 1.5], ["y", null]]}"#,
    ] {
        assert_eq!(cells(text).unwrap(), "a,b\nx,1.5\ny,", "{text}");
    }
}

#[test]
fn nested_keys_are_joined_by_dots() {
    let grid = r#"{"data": [{"from": "2018-01-20T12:00Z", "intensity": {"forecast": 266, "actual": 263}}]}"#;
    assert_eq!(
        cells(grid).unwrap(),
        "from,intensity.forecast,intensity.actual\n2018-01-20T12:00Z,266,263"
    );
}

#[test]
fn prometheus_series_are_named_by_the_labels_that_differ() {
    let reply = r#"{"status": "success", "data": {"resultType": "matrix", "result": [
        {"metric": {"job": "node", "vm": "web"}, "values": [[10.5, "1.250"], [20, "NaN"]]},
        {"metric": {"job": "node", "vm": "db"}, "values": [[10.5, "3"]]}]}}"#;
    let table =
        "time,value,series,job,vm\n10.5,1.250,web,node,web\n20,NaN,web,node,web\n10.5,3,db,node,db";
    assert_eq!(cells(reply).unwrap(), table);
}

#[test]
fn doubtful_json_is_refused_at_its_line() {
    for (text, line, cause) in [
        ("[\n{\"a\": 1, \"b\": 2},\n{\"a\": 1,", 3, "truncated"),
        (
            "[\n{\"a\": 1, \"b\": 2},\n{\"a\": 1, \"a\": 2}]",
            3,
            "`a` twice",
        ),
        ("{\"a\": [1, 2],\n\"b\": [1]}", 2, "`b` has 1 values"),
        (
            r#"{"x": {"a": 1, "b": 2}, "y": {"a": 3, "b": 4}}"#,
            1,
            "rows or columns",
        ),
        (
            r#"{"vms": [{"a": 1}], "hosts": [{"a": 1}]}"#,
            1,
            "--column sheet=vms",
        ),
        (
            r#"{"status": "error", "errorType": "timeout", "error": "slow"}"#,
            1,
            "failed: slow",
        ),
    ] {
        let error = cells(text).unwrap_err();
        assert!(
            error.line() == line && error.cause().contains(cause),
            "{text}: {error}"
        );
    }
}
