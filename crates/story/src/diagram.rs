//! The picture of a Petri net or a statechart.

use serde::Serialize;

/// What a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Shape {
    Place,
    Transition,
    State,
    Parallel,
    Final,
    History,
}

/// A place, a transition of a net, or a state.
#[derive(Clone, Debug, Serialize)]
pub struct Node {
    /// Its name.
    pub label: String,
    /// What it is.
    pub shape: Shape,
    /// The node that it is inside, which comes before it.
    pub parent: Option<usize>,
    /// The variable of the story that holds its tokens, or whether it is active.
    pub variable: Option<usize>,
    /// Where its file draws it.
    pub position: Option<[f64; 2]>,
}

impl Node {
    /// A node on its own.
    pub fn new(label: String, shape: Shape) -> Self {
        Self { label, shape, parent: None, variable: None, position: None }
    }
}

/// An arc, or a transition of a chart.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Edge {
    /// The node where it starts.
    pub from: usize,
    /// The node where it ends.
    pub to: usize,
    /// Its weight or its events.
    pub label: String,
    /// Whether tokens at its start keep its end from firing.
    pub inhibits: bool,
}

/// Nodes and edges.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Diagram {
    /// The nodes.
    pub nodes: Vec<Node>,
    /// The edges.
    pub edges: Vec<Edge>,
    /// Whether it is only the part of a large model that the end of the run touches.
    pub is_partial: bool,
}
