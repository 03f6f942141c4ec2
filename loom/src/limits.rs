//! How large and how deep a program may be.

/// The size of a source file, in bytes.
pub const SOURCE_BYTES: usize = 256 << 20;
/// Regions within regions.
pub const REGION_DEPTH: usize = 1000;
/// Lists and dictionaries within each other.
pub const DATA_DEPTH: usize = 32;
/// The dimensions of a view or tensor.
pub const RANK: usize = 16;
/// The strides in an `encoding<layout>` value.
pub const LAYOUT_RANK: usize = 8;
/// The lanes of a vector.
pub const LANES: u16 = 1024;
/// The lanes of all the vector operands and results in a file. Lowering makes an op of each, so without
/// this a small file could ask for any amount of memory.
pub const TOTAL_LANES: usize = 1 << 23;
/// The alignment of a buffer, in bytes.
pub const ALIGNMENT: i64 = 1 << 20;

/// Runs one level of a walk over regions, on more stack if little is left.
pub fn descend<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(96 << 10, 2 << 20, level)
}
