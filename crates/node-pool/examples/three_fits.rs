//! Fills one small cluster by first, best and worst fit, and counts the nodes that each uses.

use node_pool::{Fit, Index, Node, Pool, Request};

fn main() -> Result<(), node_pool::Error> {
    let empty = Pool::new(vec![Node::new(16_000, 65_536); 6])?;
    let requests = [6, 12, 4, 10, 8, 8].map(|cores| Request::new(cores * 1_000, cores * 2_048));
    for fit in [Fit::First, Fit::Best, Fit::Worst] {
        let mut pool = empty.clone();
        let mut index = Index::new(&pool, |node| fit.key(&pool, node));
        for request in &requests {
            if let Some(node) = index.first(&pool, request) {
                pool.take(node, request);
                index.update(&pool, node, fit.key(&pool, node));
            }
        }
        let in_use = (0..pool.len()).filter(|&node| pool.used(node).cpu_milli > 0);
        println!("{fit:?} fit uses {} nodes", in_use.count());
    }
    Ok(())
}
