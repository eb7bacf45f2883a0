//! `cargo xtask check-pages`: opens pages in headless Chromium, and fails if a label is clipped or
//! overlaps another, or if anything is asked of the network.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cloudlab::{Kind, Scenario};
use tempfile::TempDir;

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1100,900",
    "--dump-dom",
];

/// A page that breaks every rule, to show that the inspection can fail.
const FAULTY: &str = r#"<body><img src="missing.png"><svg width="99" height="40">
<text x="5" y="20">one</text><text x="9" y="22">two</text><text x="90" y="20">three</text></svg>"#;

/// Checks the built-in report of each kind, and the `others`.
pub(crate) fn check(others: &[PathBuf]) -> Result<()> {
    let found = faults(FAULTY)?;
    let sees_all = ["fetches", "overlaps", "clipped"]
        .iter()
        .all(|fault| found.contains(fault));
    ensure!(
        sees_all,
        "in a page with three faults, the inspection found: {found}"
    );

    let mut pages = Vec::new();
    for kind in Kind::all() {
        let outcome = Scenario::new(kind.name())?.run()?;
        pages.push((
            kind.name().to_owned(),
            cloudlab_report::outcome_html(&outcome),
        ));
    }
    for path in others {
        let name = path.display().to_string();
        pages.push((name.clone(), fs::read_to_string(path).context(name)?));
    }
    let mut sound = true;
    for (name, html) in pages {
        let found = faults(&html)?;
        match found.as_str() {
            "" => println!("ok      {name}"),
            _ => println!("FAILED  {name}\n{found}"),
        }
        sound &= found.is_empty();
    }
    ensure!(sound, "some pages have faults");
    Ok(())
}

/// What the inspection finds in `html`, a line each.
fn faults(html: &str) -> Result<String> {
    let scratch = TempDir::new()?;
    let page = scratch.path().join("page.html");
    // A page's own policy forbids scripts, and would hide what it tries to fetch.
    let open = html.replace("Content-Security-Policy", "X-Lifted");
    let script = include_str!("inspect.js");
    fs::write(&page, format!("{open}<script>{script}</script>"))?;

    let ended = chromium(&scratch.path().join("profile"))
        .arg(&page)
        .output()
        .context("Chromium must be on the PATH, or be named by CHROMIUM")?;
    let document = String::from_utf8_lossy(&ended.stdout);
    let findings = document.split_once("<output>").map(|(_, rest)| rest);
    let findings = findings.and_then(|rest| rest.split_once("</output>"));
    let message = || format!("no findings: {}", String::from_utf8_lossy(&ended.stderr));
    Ok(findings.with_context(message)?.0.to_owned())
}

fn chromium(profile: &Path) -> Command {
    let mut command = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    command
        .args(FLAGS)
        .arg(format!("--user-data-dir={}", profile.display()));
    let user = Command::new("id").arg("-u").output();
    if user.is_ok_and(|user| user.stdout == b"0\n") {
        // Chromium will not start its sandbox as root.
        command.arg("--no-sandbox");
    }
    command
}
