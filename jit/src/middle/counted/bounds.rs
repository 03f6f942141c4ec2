//! The tests before a loop that stand for the checks in all its trips.

use super::linear::{Extension, Line, Linear, Sum};
use super::trips::LIMIT;
use loomvm_lowering::opt::builder::Builder;
use loomvm_spec::Scalar;
use loomvm_spec::ScalarOp::*;
use loomvm_spec::ids::Value;

/// Lines this close to each other are tested together.
const NEAR: i64 = 1 << 20;
/// Below this, a line and all that are near it are 32-bit numbers.
const SMALL: i64 = 1 << 30;

/// From `lowest` to `spread` above it, values must be below `limit`, unsigned, in every trip.
struct Band {
    lowest: Line,
    spread: i64,
    limit: Value,
    /// An extension relies on the band, so it must be below [`SMALL`] too.
    is_small: bool,
}

/// What a loop's fast copy takes for granted.
#[derive(Default)]
pub struct Bounds {
    bands: Vec<Band>,
    extensions: Vec<Extension>,
}

fn near(line: &Line, band: &Band) -> Option<i64> {
    line.distance(&band.lowest).filter(|distance| (band.spread - NEAR..NEAR).contains(distance))
}

impl Bounds {
    pub fn require(&mut self, index: Linear, limit: Value) {
        self.extensions.extend(index.assumes);
        self.add(index.line, limit);
    }

    fn add(&mut self, line: Line, limit: Value) {
        match self.bands.iter_mut().filter(|band| band.limit == limit).find_map(|band| Some((near(&line, band)?, band)))
        {
            Some((distance, band)) if distance < 0 => (band.lowest, band.spread) = (line, band.spread - distance),
            Some((distance, band)) => band.spread = band.spread.max(distance),
            None => self.bands.push(Band { lowest: line, spread: 0, limit, is_small: false }),
        }
    }

    /// Also takes for granted what `value` rests on.
    pub fn assume(&mut self, value: &Linear) {
        self.extensions.extend(value.assumes.iter().cloned());
    }

    /// Whether the line of `value` is right in the fast copy.
    pub fn trusts(&self, value: &Linear) -> bool {
        value.assumes.iter().all(|extension| self.extensions.contains(extension))
    }

    /// Whether a check of `index` passes in the fast copy.
    pub fn covers(&self, index: &Linear, limit: Value) -> bool {
        let contains = |band: &Band| {
            index.line.distance(&band.lowest).is_some_and(|distance| (0..=band.spread).contains(&distance))
        };
        self.trusts(index) && self.bands.iter().any(|band| band.limit == limit && contains(band))
    }

    /// Adds the conditions under which all this holds for `trips` trips.
    pub fn emit(&mut self, builder: &mut Builder<'_>, trips: Value, conditions: &mut Vec<Value>) {
        let (checked, all_words) = (self.bands.len(), builder.constant(Scalar::I64, 1 << 32));
        for Extension { mut line, is_signed } in self.extensions.clone() {
            let implies = |band: &&mut Band| near(&line, band).is_some_and(|distance| is_signed || distance >= 0);
            if let Some(band) = self.bands[..checked].iter_mut().find(implies) {
                band.is_small = true;
            } else {
                line.first = line.first.plus(&Sum::constant(1 << 31), is_signed.into());
                self.add(line, all_words);
            }
        }
        let last_trip = builder.with(Add, trips, -1);
        self.bands.iter().for_each(|band| band.emit(builder, last_trip, conditions));
    }
}

impl Band {
    /// A line that is within bounds at both its ends, and cannot wrap between them, is so throughout.
    fn emit(&self, builder: &mut Builder<'_>, last_trip: Value, conditions: &mut Vec<Value>) {
        let limit = if self.is_small { builder.with(MinU, self.limit, SMALL) } else { self.limit };
        let (first, step) = (self.lowest.first.emit(builder), self.lowest.step.emit(builder));
        if !self.lowest.step.as_constant().is_some_and(|step| (-LIMIT..LIMIT).contains(&step)) {
            let biased = builder.with(Add, step, LIMIT);
            conditions.push(builder.with(Ult, biased, 2 * LIMIT));
        }
        let travel = builder.binary(Mul, step, last_trip);
        let last = builder.binary(Add, first, travel);
        let ends = match self.lowest.step.as_constant() {
            Some(0..) => vec![(first, 0), (last, self.spread)],
            Some(_) => vec![(last, 0), (first, self.spread)],
            None => vec![(first, 0), (last, 0), (first, self.spread), (last, self.spread)],
        };
        for (end, above) in ends {
            let end = builder.with(Add, end, above);
            conditions.push(builder.binary(Ult, end, limit));
        }
    }
}
