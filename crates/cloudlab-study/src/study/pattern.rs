//! The files that a glob names.

use std::path::Path;

use glob::{MatchOptions, Pattern};
use itertools::Itertools;
use toml::{Table, Value};

use crate::values::Values;

pub(super) const KEY: &str = "glob";

/// The paths that `{ glob = PATTERN }` matches, from `folder` and in the order of their bytes.
pub(super) fn matches(written: &Table, folder: &Path) -> Result<Values, String> {
    let Some(pattern) = written[KEY].as_str().filter(|_| written.len() == 1) else {
        return Err(r#"write a pattern as { glob = "logs/*.swf" }"#.to_owned());
    };
    let folder = std::path::absolute(folder.join(".")).map_err(|error| error.to_string())?;
    let whole = Path::new(&Pattern::escape(text(&folder)?)).join(pattern);
    // As in a shell, a hidden file is matched only by a pattern that has its dot.
    let options = MatchOptions {
        require_literal_leading_dot: true,
        ..MatchOptions::new()
    };
    let found = glob::glob_with(text(&whole)?, options);
    let mut paths = Vec::new();
    for path in found.map_err(|error| format!("{pattern:?} is not a pattern: {}", error.msg))? {
        let path = path.map_err(|error| error.to_string())?;
        paths.push(text(path.strip_prefix(&folder).unwrap_or(&path))?.to_owned());
    }
    if paths.is_empty() {
        return Err(format!(
            "nothing matches {pattern:?} from {}",
            folder.display()
        ));
    }
    let paths = paths.into_iter().sorted().dedup();
    Ok(Values::List(paths.map(Value::from).collect()))
}

fn text(path: &Path) -> Result<&str, String> {
    let not_text = || format!("the name {} is not UTF-8", path.display());
    path.to_str().ok_or_else(not_text)
}
