//! Fewer and simpler block parameters: copying a block leaves one for every value that it computed.

use super::Defs;
use super::edit::Aliases;
use crate::bytecode::{Body, Inst, Values};
use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use loomvm_spec::Op;
use loomvm_spec::ScalarOp::{ExtS, ExtU, Shl};
use loomvm_spec::ids::{Block, Value};

/// Merges parameters that always receive the same, and moves the extending and scaling of an index
/// from before a join to after it, where an access can absorb them. True if anything changed.
pub fn simplify_joins(body: &mut Body) -> bool {
    let mut incoming: SecondaryMap<Block, Vec<(Block, usize)>> = SecondaryMap::new();
    for (block, data) in &body.blocks {
        for (position, edge) in data.terminator.edges.iter().enumerate().filter(|(_, edge)| !edge.args.is_empty()) {
            incoming[edge.target].push((block, position));
        }
    }
    let (mut defs, mut aliases, mut changed) = (None, Aliases::default(), false);
    for (block, edges) in incoming.iter().filter(|(_, edges)| edges.len() > 1) {
        let defs = defs.get_or_insert_with(|| Defs::new(body));
        let mut seen: HashMap<Values, Value> = HashMap::new();
        let mut moved = Vec::new();
        for position in 0..body.blocks[block].params.len() {
            let mut param = body.blocks[block].params[position];
            let mut args: Values =
                edges.iter().map(|&(from, edge)| body.blocks[from].terminator.edges[edge].args[position]).collect();
            let start = moved.len();
            while let Some((op, constant)) = common_op(body, defs, &args) {
                args.iter_mut().for_each(|arg| *arg = defs.get(*arg).map_or(*arg, |def| def.args[0]));
                let operand = body.new_value(body.types[args[0]]);
                let operands: Values = [operand].into_iter().chain(constant).collect();
                moved.insert(start, Inst::new(op, &operands, &[param], body.blocks[block].terminator.loc));
                param = operand;
            }
            body.blocks[block].params[position] = param;
            for (&(from, edge), &arg) in edges.iter().zip(&args) {
                body.blocks[from].terminator.edges[edge].args[position] = arg;
            }
            let first = *seen.entry(args).or_insert(param);
            if first != param && body.types[param].scalar().is_some() {
                aliases.set(param, first);
                changed = true;
            }
        }
        changed |= !moved.is_empty();
        body.blocks[block].insts.splice(0..0, moved);
    }
    aliases.apply(body);
    changed
}

/// The op, and its constant operand, that defines each of `args` from values of one type.
fn common_op(body: &Body, defs: &Defs, args: &[Value]) -> Option<(Op, Option<Value>)> {
    let shape = |&arg: &Value| match defs.scalar(arg)? {
        (op @ (ExtS | ExtU), operand, _) => Some((op, None, body.types[operand])),
        (Shl, operand, count) => defs.constant(count).map(|_| (Shl, Some(count), body.types[operand])),
        _ => None,
    };
    let first = shape(&args[0])?;
    args.iter().all(|arg| shape(arg) == Some(first)).then_some((Op::Scalar(first.0), first.1))
}
