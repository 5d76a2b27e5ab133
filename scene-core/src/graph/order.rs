//! The nodes' names, and an order in which each node follows those that it links to.

use std::collections::BTreeMap;

use super::definition::Graph;
use super::limits;
use crate::error::{Error, Result, Within, ensure, quoted};
use crate::limits::check;

/// The index of each node.
pub(super) struct Names<'a>(BTreeMap<&'a str, usize>);

impl<'a> Names<'a> {
    pub fn of(graph: &'a Graph) -> Result<Self> {
        check(graph.nodes.len() as u64, limits::NODES, "nodes")
            .within(|| graph.place(limits::NODES as usize))?;
        let mut names = Self(BTreeMap::new());
        for (index, (name, _)) in graph.nodes.iter().enumerate() {
            names.insert(name, index).within(|| graph.place(index))?;
        }
        Ok(names)
    }

    fn insert(&mut self, name: &'a str, index: usize) -> Result<()> {
        ensure!(
            !name.is_empty() && !name.starts_with('@') && !name.contains('.'),
            "a name cannot be empty, start with @ or hold a full stop; rename the node"
        );
        ensure!(self.0.insert(name, index).is_none(), "two nodes have this name; rename one");
        Ok(())
    }

    pub fn find(&self, name: &str) -> Result<usize> {
        let all = || self.0.keys().map(|&name| name.into()).collect();
        self.0.get(name).copied().ok_or_else(|| Error::not_found("node", name, all()))
    }
}

/// A depth-first search with its stack on the heap, since a graph may be one long chain.
pub(super) fn sorted(graph: &Graph, names: &Names) -> Result<Vec<usize>> {
    #[derive(Clone, Copy)]
    enum Mark {
        New,
        OnPath(usize),
        Done,
    }

    let visit = |index: usize| (index, graph.nodes[index].1.0.links().into_iter());
    let mut marks = vec![Mark::New; graph.nodes.len()];
    let mut order = Vec::new();
    for root in 0..graph.nodes.len() {
        let Mark::New = marks[root] else { continue };
        marks[root] = Mark::OnPath(0);
        let mut path = vec![visit(root)];
        while let Some((index, links)) = path.last_mut() {
            let Some(name) = links.find_map(|link| link.node()) else {
                marks[*index] = Mark::Done;
                order.push(*index);
                path.pop();
                continue;
            };
            let next = names.find(name).within(|| graph.place(*index))?;
            match marks[next] {
                Mark::New => {
                    marks[next] = Mark::OnPath(path.len());
                    path.push(visit(next));
                }
                Mark::OnPath(depth) => {
                    let cycle = path[depth..].iter().map(|step| step.0).chain([next]);
                    let cycle: Vec<_> = cycle.map(|node| quoted(&graph.nodes[node].0)).collect();
                    let cause = format!("it is in a cycle, {}; cut one link", cycle.join(" → "));
                    return Err(Error::invalid(cause)).within(|| graph.place(next));
                }
                Mark::Done => {}
            }
        }
    }
    Ok(order)
}
