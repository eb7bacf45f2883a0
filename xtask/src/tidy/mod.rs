//! The rules of `docs/architecture.md` that can be read off the source, as tests.

mod imports;
mod rules;
mod tests;
mod tree;

#[test]
fn the_workspace_is_tidy() -> anyhow::Result<()> {
    let tree = tree::Tree::read(crate::workspace::root())?;
    let faults = [
        rules::circular_imports(&tree),
        rules::unlike_kinds(&tree),
        rules::oversized_facade(&tree),
        rules::upward_dependencies(&tree),
    ]
    .concat();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
    Ok(())
}
