//! What the pattern of non-zero transitions says about a chain.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Dfs;

/// A directed graph on the nodes 0 … n − 1.
pub(crate) struct Graph(DiGraph<(), ()>);

impl Graph {
    pub fn new(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut graph = DiGraph::with_capacity(nodes, 0);
        for _ in 0..nodes {
            graph.add_node(());
        }
        for (from, to) in edges {
            graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
        }
        Self(graph)
    }

    /// For each node, whether a path leads to it from one of `sources`.
    pub fn reachable_from(&self, sources: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut reached = vec![false; self.0.node_count()];
        let mut search = Dfs::empty(&self.0);
        search.stack.extend(sources.into_iter().map(NodeIndex::new));
        while let Some(node) = search.next(&self.0) {
            reached[node.index()] = true;
        }
        reached
    }

    /// The strongly connected components that no edge leaves, each in ascending order: the
    /// recurrent classes of a chain.
    pub fn closed_classes(&self) -> Vec<Vec<usize>> {
        // Kosaraju's algorithm is the one that does not recurse, so long chains are safe.
        let components = kosaraju_scc(&self.0);
        let mut component_of = vec![0; self.0.node_count()];
        for (c, nodes) in components.iter().enumerate() {
            for node in nodes.iter() {
                component_of[node.index()] = c;
            }
        }
        let stays = |&node: &NodeIndex| {
            self.0.neighbors(node).all(|to| component_of[to.index()] == component_of[node.index()])
        };
        let mut classes: Vec<Vec<usize>> = components
            .iter()
            .filter(|nodes| nodes.iter().all(stays))
            .map(|nodes| nodes.iter().map(|node| node.index()).collect())
            .collect();
        for class in classes.iter_mut() {
            class.sort_unstable();
        }
        classes.sort();
        classes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transient_nodes_belong_to_no_class() {
        let graph = Graph::new(5, [(0, 1), (1, 0), (1, 2), (2, 3), (3, 2), (4, 4)]);
        assert_eq!(graph.closed_classes(), [vec![2, 3], vec![4]]);
        assert_eq!(graph.reachable_from([2]), [false, false, true, true, false]);
    }
}
