//! A loop that does several trips, or several lanes of one trip, at once. For the passes it is one op, [`Op::VectorLoop`](loomvm_spec::Op),
//! so vectors never meet a safepoint, a call or the register allocator.

use loomvm_spec::{Scalar, ScalarOp};

/// A position in [`VectorLoop::nodes`].
pub type NodeId = usize;

/// One value in each lane. Its type says how wide a lane is; an `i1` is a mask of any width.
#[derive(Clone, Copy, Debug)]
pub enum Node {
    /// This input in every lane.
    Splat(usize),
    /// This input in the first trip, and the constant more in each later one.
    Ramp(usize, i64),
    /// This input in every lane at first, and then what the trip before gave. The op's next result
    /// is all lanes of the last, joined by `op`.
    Accumulator {
        input: usize,
        next: NodeId,
        op: ScalarOp,
    },
    /// The lanes that lie packed in the inputs from this one on.
    Packed(usize),
    /// The same at first, and then what the trip before gave. The op's results at the positions of those
    /// inputs are the last lanes, packed alike.
    Carried {
        input: usize,
        next: NodeId,
    },
    Load(Place),
    Store(Place, NodeId),
    /// Stores a value in the lanes of a mask.
    StoreIf(Place, NodeId, NodeId),
    Unary(ScalarOp, NodeId),
    Binary(ScalarOp, NodeId, NodeId),
    /// `a * b + c`, rounded once.
    Fused(NodeId, NodeId, NodeId),
    /// A shift or rotation by a constant.
    Shift(ScalarOp, NodeId, u32),
    Select(NodeId, NodeId, NodeId),
}

/// The element at `pointer + displacement + counter * size`.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub pointer: usize,
    pub displacement: i32,
}

/// The op takes its counter's first value and the one that ends the loop, then the pointers, then the
/// inputs, and last the buffers that it must keep alive.
#[derive(Debug, Default)]
pub struct VectorLoop {
    pub lanes: u32,
    /// What a trip adds to the counter. If that is negative, the first of the trips is in the last lane.
    pub advance: i32,
    pub pointers: usize,
    pub inputs: usize,
    /// In the order in which they run.
    pub nodes: Vec<(Node, Scalar)>,
}

/// The vector loops of a body, and what the target can do.
pub struct Vectors {
    pub loops: Vec<VectorLoop>,
    /// The size of a vector register; zero if there are none.
    pub bytes: u32,
    pub is_supported: fn(&VectorLoop) -> bool,
}
