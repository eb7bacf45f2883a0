//! `accounts.cfg`: the file that `sacctmgr dump` writes.

use std::collections::BTreeSet;

use super::ReadError;
use super::limits::Setting;
use super::unmodelled::Unmodelled;
use crate::{Accounting, Association, Qos};

pub(super) const FILE: &str = "accounts.cfg";
const ROOT: &str = "root";

/// Adds the associations, and any QOS that the dump has and `accounting` lacks.
pub(super) fn read(
    text: &str,
    accounting: &mut Accounting,
    unmodelled: &mut Unmodelled,
) -> Result<(), ReadError> {
    let mut dump = Dump {
        accounting,
        unmodelled,
        parent: ROOT.to_owned(),
        seen: BTreeSet::new(),
    };
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if !line.is_empty() && !line.starts_with('#') {
            dump.add(line)
                .map_err(|cause| ReadError::new(FILE, number, cause))?;
        }
    }
    Ok(())
}

struct Dump<'a> {
    accounting: &'a mut Accounting,
    unmodelled: &'a mut Unmodelled,
    parent: String,
    /// The account, user and partition of each association so far.
    seen: BTreeSet<(String, Option<String>, Option<String>)>,
}

impl Dump<'_> {
    fn add(&mut self, line: &str) -> Result<(), String> {
        let malformed = || {
            format!(
                "`{line:.60}` is not a line of `sacctmgr dump`, such as `User - 'ada':Fairshare=1`"
            )
        };
        let (kind, rest) = line.split_once('-').ok_or_else(malformed)?;
        let pieces = pieces(rest);
        let name = unquoted(&pieces[0]);
        let mut association = match kind.trim().to_lowercase().as_str() {
            _ if name.is_empty() => return Err(malformed()),
            "cluster" | "machine" => Association::account(ROOT),
            "account" | "project" => Association {
                parent: Some(self.parent.clone()).filter(|parent| parent != ROOT),
                ..Association::account(name.to_lowercase())
            },
            "user" => Association::user(name, &self.parent),
            "parent" => return self.enter(name.to_lowercase()),
            "qos" => {
                let mut qos = Qos::new(name.to_lowercase());
                self.apply("a QOS", &pieces[1..], |setting| {
                    setting.apply_to_qos(&mut qos)
                })?;
                let all = &mut self.accounting.qos;
                all.extend(
                    all.iter()
                        .all(|other| other.name != qos.name)
                        .then_some(qos),
                );
                return Ok(());
            }
            _ => return Err(malformed()),
        };
        self.apply("an association", &pieces[1..], |it| {
            it.apply_to_association(&mut association)
        })?;
        let Association {
            account,
            user,
            partition,
            ..
        } = association.clone();
        if !self.seen.insert((account, user, partition)) {
            return Err(format!("`{name:.60}` is listed here a second time"));
        }
        self.accounting.associations.push(association);
        Ok(())
    }

    fn enter(&mut self, parent: String) -> Result<(), String> {
        if parent != ROOT && !self.seen.contains(&(parent.clone(), None, None)) {
            return Err(format!(
                "the parent `{parent:.60}` is not an account of the lines above"
            ));
        }
        self.parent = parent;
        Ok(())
    }

    fn apply(
        &mut self,
        owner: &'static str,
        pieces: &[String],
        mut apply: impl FnMut(&mut Setting) -> Result<(), String>,
    ) -> Result<(), String> {
        for piece in pieces.iter().filter(|piece| !piece.trim().is_empty()) {
            let (key, value) = (piece.split_once('='))
                .ok_or_else(|| format!("`{piece:.60}` is not of the form Key=Value"))?;
            let mut setting = Setting {
                owner,
                key: key.trim().trim_end_matches(['+', '-']),
                value: unquoted(value),
                unmodelled: self.unmodelled,
            };
            if !setting.value.is_empty() {
                apply(&mut setting).map_err(|problem| format!("`{piece:.60}` {problem}"))?;
            }
        }
        Ok(())
    }
}

/// What lies between colons, but for those in quotes, in a time or in `gres/gpu:a100`.
fn pieces(text: &str) -> Vec<String> {
    let mut pieces = Vec::<String>::new();
    for piece in text.split(':') {
        let is_setting = pieces.len() > 1;
        let goes_on = |last: &&mut String| {
            let value = last
                .split_once('=')
                .map_or(last.as_str(), |pair| pair.1)
                .trim();
            let is_open =
                |mark| value.starts_with(mark) && (value.len() == 1 || !value.ends_with(mark));
            let resource = value.rsplit(',').next().unwrap_or_default();
            is_open('\'')
                || is_open('"')
                || (resource.starts_with("gres/") && !resource.contains('='))
                || (is_setting && !piece.is_empty() && piece.bytes().all(|b| b.is_ascii_digit()))
        };
        match pieces.last_mut().filter(goes_on) {
            Some(last) => *last = format!("{last}:{piece}"),
            None => pieces.push(piece.to_owned()),
        }
    }
    pieces
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['\'', '"'])
}
