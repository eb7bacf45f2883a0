//! `cloudlab failures`.

use crate::sandbox::{Sandbox, metric};

/// Uptimes of 10, 30 and 80 h end, and two of 20 h and 75 h are still running at hour 144.
const LOG: &str = "node,down (h),up (h)\na,0,1\na,11,13\na,43,44\na,124,124\nb,65,69\nc,142,144\n";

#[test]
fn the_example_gives_back_the_model_that_it_was_drawn_from() {
    let results = Sandbox::new().json("failures --hosts 1500");
    assert!((metric(&results, "failures", "weibull_shape") - 0.48).abs() < 0.02);
    assert!((metric(&results, "failures", "weibull_scale_h") / 817.0 - 1.0).abs() < 0.1);
}

#[test]
fn a_plain_log_is_counted_fitted_and_drawn() {
    let sandbox = Sandbox::new();
    let results = sandbox
        .write("log.csv", LOG)
        .json("failures log.csv --hosts 5 --out out");
    let value = |key| metric(&results, "failures", key);
    assert_eq!(
        ["outages", "uptimes", "censored_uptimes"].map(value),
        [6.0, 3.0, 2.0]
    );
    assert_eq!(value("host_availability"), 1.0 - 10.0 / (5.0 * 144.0));

    // The exponential mean is all 215 h that were watched, over three failures.
    let fits = sandbox.read("out/failures/fits.csv");
    assert!(
        fits.contains("uptime,right,exponential,,71.66666"),
        "{fits}"
    );
    assert!(sandbox.read("out/charts/uptime.svg").contains("observed"));
}

#[test]
fn a_log_with_nothing_to_fit_says_so() {
    let sandbox = Sandbox::new();
    let text = sandbox
        .write("log.csv", "node,down,up\na,5,9\n")
        .run("failures log.csv --out out");
    for note in ["no uptime can be fitted", "read as seconds", "Give --hosts"] {
        assert!(text.contains(note), "{text}");
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    sandbox
        .write("log.csv", LOG)
        .write("bad.csv", LOG.replace("65,69", "69,65"));
    sandbox.refuses(
        "failures bad.csv",
        &["bad.csv", "line 6", "before the node went down"],
    );
    sandbox.refuses("failures missing.csv", &["missing.csv"]);
    sandbox.refuses("failures log.csv --hosts 2", &["`hosts`", "names 3 nodes"]);
    sandbox.refuses("failures log.csv --system 20", &["no systems"]);
    sandbox.refuses("failures --system 20", &["`system`", "no log"]);
}

#[test]
fn a_window_cuts_the_log_and_censors_what_outlasts_it() {
    let sandbox = Sandbox::new();
    let rows =
        "a,2024-01-01,1\nb,2024-02-01,2\nc,2024-02-02,4\nd,2024-02-03,2000\ne,2024-06-01,1\n";
    sandbox.write("log.csv", format!("box,down,duration (h)\n{rows}"));
    let results =
        sandbox.json("failures log.csv --column node=box --from 2024-02-01 --to 2024-03-01");
    assert_eq!(metric(&results, "failures", "outages"), 3.0);
    assert_eq!(metric(&results, "failures", "median_repair_h"), 4.0);
}
