//! The matrix of GPUs and drivers, as results hold it.

#[derive(Clone, Debug)]
pub struct Matrix {
    pub runtime: String,
    pub drivers: Vec<String>,
    pub rows: Vec<MatrixRow>,
}

#[derive(Clone, Debug)]
pub struct MatrixRow {
    pub gpu: String,
    /// One for each driver.
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug)]
pub struct Cell {
    pub state: NodeState,
    pub rules: Vec<String>,
    pub why: Option<String>,
}

/// What becomes of an image on one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeState {
    Works,
    SlowStart,
    Fails,
    /// Something is undecided, or there is no GPU workload to judge.
    Unknown,
    NoSuchNode,
}
