//! Which files of a crate use which. It reads tokens, so it sees into macros and past comments.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::tree::Tree;

/// The names that lead from the root of a crate to a module or an item.
pub(super) type ItemPath = Vec<String>;

const DEFINING: [&str; 7] = ["const", "enum", "fn", "static", "struct", "trait", "type"];
/// More re-exports in a row than this go round in a ring.
const MAX_REEXPORTS: usize = 8;

/// One file's use of an item that another defines.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Import<'a> {
    pub(super) from: ItemPath,
    pub(super) to: ItemPath,
    pub(super) files: [&'a str; 2],
}

/// The imports among the files in `src`, outside modules that are only for tests.
pub(super) fn imports<'a>(tree: &'a Tree, src: &str) -> BTreeSet<Import<'a>> {
    let mut modules = Modules::new();
    // `lib.rs` comes before `main.rs`, and is the root if there are both.
    for (file, text) in tree.under(src) {
        if let Some(path) = module_path(file) {
            modules.entry(path.clone()).or_insert_with(|| {
                let mut module = Module {
                    file,
                    ..Module::default()
                };
                module.scan(
                    text.parse()
                        .unwrap_or_else(|error| panic!("{src}/{file}: {error}")),
                    &path,
                );
                module
            });
        }
    }
    let mut imports = BTreeSet::new();
    for (from, module) in &modules {
        for path in &module.mentioned {
            let (to, _) = home(&modules, path, MAX_REEXPORTS);
            let files = [module.file, modules[&to].file];
            imports.insert(Import {
                from: from.clone(),
                to,
                files,
            });
        }
    }
    imports
}

fn module_path(file: &str) -> Option<ItemPath> {
    let stem = file.strip_suffix(".rs")?;
    Some(match stem.strip_suffix("/mod").unwrap_or(stem) {
        "lib" | "main" => Vec::new(),
        name => name.split('/').map(str::to_owned).collect(),
    })
}

type Modules<'a> = BTreeMap<ItemPath, Module<'a>>;

/// The module whose file defines `path`, and whether the item was seen there. A path that leaves
/// the crate ends at the module that names it.
fn home(modules: &Modules, path: &[String], reexports: usize) -> (ItemPath, bool) {
    let mut depths = (0..=path.len()).rev();
    let depth = depths.find(|&depth| modules.contains_key(&path[..depth]));
    let (here, rest) = path.split_at(depth.expect("a crate has a root"));
    let module = &modules[here];
    let Some(name) = rest.first().filter(|name| !module.defined.contains(*name)) else {
        return (here.to_vec(), true);
    };
    let follow = |start: &[String], rest| {
        let found = home(modules, &[start, rest].concat(), reexports.checked_sub(1)?);
        Some(found)
    };
    let found = match module.aliases.get(name) {
        Some(target) => follow(target, &rest[1..]),
        None => (module.globs.iter().filter_map(|glob| follow(glob, rest))).find(|(_, seen)| *seen),
    };
    found.unwrap_or((here.to_vec(), false))
}

#[derive(Debug, Default)]
struct Module<'a> {
    file: &'a str,
    defined: BTreeSet<String>,
    /// What `use` brings in by name, and by `*`.
    aliases: BTreeMap<String, ItemPath>,
    globs: Vec<ItemPath>,
    mentioned: Vec<ItemPath>,
}

impl Module<'_> {
    /// Reads code that lies in the module `scope`, which is this one or one written inside it.
    fn scan(&mut self, code: TokenStream, scope: &[String]) {
        let tokens: Vec<TokenTree> = code.into_iter().collect();
        let mut rest = &tokens[..];
        let mut is_for_tests = false;
        while let [token, after @ ..] = rest {
            rest = match (token, after) {
                (TokenTree::Ident(word), [name, TokenTree::Group(body), after @ ..])
                    if word == "mod" =>
                {
                    if !std::mem::take(&mut is_for_tests) {
                        self.scan(body.stream(), &[scope, &[name.to_string()]].concat());
                    }
                    after
                }
                (TokenTree::Ident(word), _) if word == "use" => {
                    self.read_path(after, scope.to_vec(), true)
                }
                (TokenTree::Ident(word), [next, ..])
                    if (word == "crate" || word == "super") && is(next, ':') =>
                {
                    self.read_path(rest, scope.to_vec(), false)
                }
                (TokenTree::Ident(word), [TokenTree::Ident(name), ..])
                    if DEFINING.iter().any(|d| word == d) =>
                {
                    self.defined.insert(name.to_string());
                    is_for_tests = false;
                    after
                }
                (TokenTree::Group(group), _) => {
                    is_for_tests |= group.to_string().replace(' ', "") == "[cfg(test)]";
                    self.scan(group.stream(), scope);
                    after
                }
                _ => {
                    is_for_tests &= !is(token, ';');
                    after
                }
            };
        }
    }

    /// Reads a path, or a tree of them if it `is_use`, that goes on from `path`. Gives what follows.
    fn read_path<'t>(
        &mut self,
        mut tokens: &'t [TokenTree],
        mut path: ItemPath,
        is_use: bool,
    ) -> &'t [TokenTree] {
        loop {
            match tokens {
                [TokenTree::Ident(name), ..] => match name.to_string().as_str() {
                    "crate" => path.clear(),
                    "super" => drop(path.pop()),
                    "self" => {}
                    name => path.push(name.to_owned()),
                },
                [TokenTree::Group(list), after @ ..]
                    if is_use && list.delimiter() == Delimiter::Brace =>
                {
                    let list: Vec<TokenTree> = list.stream().into_iter().collect();
                    for branch in list.split(|token| is(token, ',')).filter(|b| !b.is_empty()) {
                        self.read_path(branch, path.clone(), true);
                    }
                    return after;
                }
                [star, ..] if is(star, '*') => {
                    self.globs.push(path.clone());
                    self.mentioned.push(path);
                    return tokens;
                }
                _ => break,
            }
            tokens = &tokens[1..];
            match tokens {
                [a, b, after @ ..] if is(a, ':') && is(b, ':') => tokens = after,
                _ => break,
            }
        }
        let alias = match tokens {
            [TokenTree::Ident(word), alias, ..] if word == "as" => Some(alias.to_string()),
            _ => path.last().cloned(),
        };
        if let Some(alias) = alias.filter(|_| is_use) {
            self.aliases.entry(alias).or_insert(path.clone());
        }
        self.mentioned.push(path);
        tokens
    }
}

fn is(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}
