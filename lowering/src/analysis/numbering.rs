//! Dense numbers for the values that an analysis follows, which keeps its sets small.

use crate::bytecode::Body;
use cranelift_entity::SecondaryMap;
use loomvm_spec::Ty;
use loomvm_spec::ids::Value;

const UNNUMBERED: u32 = u32::MAX;

/// Some values of a body, numbered from zero.
pub struct Numbering {
    numbers: SecondaryMap<Value, u32>,
    values: Vec<Value>,
}

impl Numbering {
    /// Numbers distinct `values` in the order given.
    pub fn new(values: Vec<Value>) -> Self {
        let mut numbers = SecondaryMap::with_default(UNNUMBERED);
        numbers.resize(values.iter().max().map_or(0, |last| last.as_u32() as usize + 1));
        for (number, &value) in values.iter().enumerate() {
            numbers[value] = number as u32;
        }
        Self { numbers, values }
    }

    /// Numbers the values that `body` defines with a type that is `wanted`.
    pub fn of_type(body: &Body, wanted: impl Fn(Ty) -> bool) -> Self {
        if !body.types.values().any(|&ty| wanted(ty)) {
            return Self::new(Vec::new());
        }
        let defined = body.blocks.values().flat_map(|block| block.definitions());
        Self::new(defined.filter(|&value| wanted(body.types[value])).collect())
    }

    /// The number of `value`, if it has one.
    #[inline]
    pub fn get(&self, value: Value) -> Option<u32> {
        Some(self.numbers[value]).filter(|&number| number != UNNUMBERED)
    }

    /// The value with this number.
    pub fn value(&self, number: u32) -> Value {
        self.values[number as usize]
    }

    /// The values, by number.
    pub fn values(&self) -> &[Value] {
        &self.values
    }
}
