//! Appending in a loop, which compiled code does in place, against bits that are packed here.

use crate::programs;
use loomvm::OwnedTerm;

const PROGRAM: &str = r#"
    func.def public @pack(%fields: term, %all: term) -> (term) {
      %is_done = term.is nil, %fields
      func.exit %is_done : i1 {
        func.return %all : term
      }
      %field = term.head %fields
      %rest = term.tail %fields
      %value = term.element %field[0]
      %width = term.element %field[1]
      %size = term.unbox %width : index
      %sixteen = index.constant 16 : index
      %first = term.bits.append sint_be, %all, %value, %size
      %second = term.bits.append uint_le, %first, %value, %sixteen
      // Now and then an older version is appended to, which must not change the newer.
      %is_forked = index.cmp eq, %size, %sixteen : index
      %older = scf.select %is_forked, %first, %second : term
      %unused = term.bits.append uint_be, %older, %width, %size
      %chosen = scf.select %is_forked, %second, %unused : term
      %third = term.bits.append utf8, %chosen, %width
      func.tail_call @pack(%rest, %third) : (term, term)
    }
"#;

#[test]
fn fields_of_every_width_land_where_they_belong() {
    let (mut random, mut bits) = (fastrand::Rng::with_seed(1), Vec::new());
    let fields: Vec<_> = (0..600).map(|_| (random.i64(..) >> random.u32(..64), random.u32(..=64))).collect();
    for &(value, width) in &fields {
        let repeated = if width == 16 { 0 } else { width };
        for (value, width) in [(value, width), (value, 8), (value >> 8, 8), (width.into(), repeated), (width.into(), 8)]
        {
            bits.extend((0..width).rev().map(|bit| (value >> bit) as u8 & 1));
        }
    }
    let byte = |bits: &[u8]| bits.iter().fold(0, |byte, bit| byte << 1 | bit) << (8 - bits.len());
    let expected = OwnedTerm::build(|env| env.bits(&bits.chunks(8).map(byte).collect::<Vec<_>>(), bits.len())).unwrap();
    let (fields, empty) = (OwnedTerm::new(fields).unwrap(), OwnedTerm::new("").unwrap());
    for program in programs(PROGRAM, |_| {}) {
        let pack = program.function::<(&OwnedTerm, &OwnedTerm), OwnedTerm>("pack").unwrap();
        assert!(pack.call(&mut program.process().unwrap(), (&fields, &empty)).unwrap() == expected);
    }
}
