//! Makes a function of the regions that an `exc.try` guards.
//!
//! The one call of that function is then the only op with a way to the handler, so no later pass
//! knows of exceptions. A call also has the ownership that the language gives such a region: what
//! it consumes has moved into it, and the unwinder releases what its frame still holds.

use super::emitter::{Draft, Emitter};
use super::parts_of;
use crate::analysis::Cfg;
use crate::bytecode::{Body, Exit, Hints, Inst, Linkage, Provenance, Terminator, Values};
use cranelift_entity::EntitySet;
use hashbrown::{HashMap, HashSet};
use loomvm_loom::ir::{self, SourceOp};
use loomvm_loom::limits::descend;
use loomvm_spec::ids::{Block, Loc, Value};
use loomvm_spec::{Op, Ty};

/// How the regions ended: the function's first result. It is zero if they raised.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    Yielded = 1,
    /// By a `func.exit`.
    Exited = 2,
}

/// The other results of the function that is being made. Those of the way not taken are null.
pub(super) struct Ways {
    yielded: Vec<Ty>,
    exited: Vec<Ty>,
    /// The first result of the return that yields.
    yield_mark: Option<Value>,
}

/// What a region takes from outside.
#[derive(Clone, Default)]
pub(super) struct Needs {
    values: Vec<ir::Value>,
    exits: bool,
}

/// The call of such a function.
pub(super) struct Outcome {
    pub way: Value,
    pub yielded: Values,
    pub exited: Values,
    pub may_yield: bool,
    /// The place of one of its returns from the enclosing function, if it has any.
    pub exit: Option<Loc>,
    /// Owners that it had copies of, and ended before those returns.
    pub ended_on_exit: Values,
}

impl<'a> Emitter<'_, 'a> {
    /// Emits a catching call of a new function, which runs `lower` on `regions` of `op`.
    pub(super) fn outline(
        &mut self,
        op: &'a ir::Op,
        regions: &[ir::Block],
        lower: impl FnOnce(&mut Self) -> Option<Values>,
    ) -> Outcome {
        let needs = self.needs_of_all(regions);
        let types =
            |list: ir::ValueList| list.iter().flat_map(|value| parts_of(self.ty(value))).map(Ty::in_body).collect();
        let (yielded, exited): (Vec<Ty>, Vec<Ty>) =
            (types(op.results), if needs.exits { types(self.function.results) } else { Vec::new() });
        let result_types = [&[Ty::I64], &yielded[..], &exited[..]].concat();
        let yield_count = yielded.len();

        let outer = self.begin_draft(Some(Ways { yielded, exited, yield_mark: None }));
        self.locate(op.span, op.origin());
        let entry = self.block(ir::ValueList::default());
        self.enter(entry);
        let bindings: Vec<Values> = needs.values.iter().map(|&value| self.parts(value).into()).collect();
        let mut args = self.capture(&outer, &needs.values);
        if let Some(yielded) = lower(self) {
            self.leave_region(Way::Yielded, &yielded);
        }
        let Draft { mut body, provenance, ways, .. } = self.end_draft(outer);
        needs.values.iter().zip(&bindings).for_each(|(&value, parts)| self.bind(value, parts));

        let yield_mark = ways.and_then(|ways| ways.yield_mark);
        let returns = body.blocks.iter().filter(|(_, data)| data.terminator.exit == Exit::Return);
        let (yields, exits): (Vec<Block>, Vec<Block>) = returns
            .map(|(block, _)| block)
            .partition(|&block| Some(body.blocks[block].terminator.args[0]) == yield_mark);
        let ends = Ends { yields, exits, includes_catch: regions.len() > 1 };
        let try_loc = self.loc;
        let ended_on_exit = self.pass_handles(&mut body, &provenance, &ends, &mut args);
        let exit = ends.exits.first().map(|&block| self.adopt(&body, &provenance, body.blocks[block].terminator.loc));
        self.loc = try_loc;

        let results: Values = result_types.iter().map(|&ty| self.body.new_value(ty)).collect();
        let symbol = format!("{}.try", self.tables.ir.name(self.function.symbol));
        let function = self.tables.add_function(symbol, Linkage::REGION, result_types, body, provenance);
        self.push(Op::Try(function), args, results.clone(), Hints::empty());
        let (yielded, exited) = results[1..].split_at(yield_count);
        let may_yield = !ends.yields.is_empty();
        Outcome { way: results[0], yielded: yielded.into(), exited: exited.into(), may_yield, exit, ended_on_exit }
    }

    /// Returns from the source's function, which from within a guarded region is a way out of that.
    pub(super) fn return_values(&mut self, values: &[Value]) {
        if self.ways.is_some() {
            self.leave_region(Way::Exited, values);
        } else {
            self.terminate(Terminator::new(Exit::Return, values, [], self.loc));
        }
    }

    fn leave_region(&mut self, way: Way, values: &[Value]) {
        let mark = self.int(way as i64);
        let ways = self.ways.as_mut().expect("a guarded region is being lowered");
        let unused = if way == Way::Yielded { ways.exited.clone() } else { ways.yielded.clone() };
        ways.yield_mark = ways.yield_mark.or((way == Way::Yielded).then_some(mark));
        let nulls: Values = unused.into_iter().map(|ty| self.null(ty)).collect();
        let results = if way == Way::Yielded { [&[mark], values, &nulls] } else { [&[mark], &nulls[..], values] };
        self.terminate(Terminator::new(Exit::Return, &results.concat(), [], self.loc));
    }

    pub(super) fn null(&mut self, ty: Ty) -> Value {
        match ty {
            Ty::Scalar(scalar) => self.constant(scalar, 0),
            Ty::Term => self.literal("[]"),
            _ => self.value(Op::Null, &[], ty),
        }
    }

    /// Binds `values` to parameters of the new function, or to constants. Gives the arguments.
    fn capture(&mut self, outer: &Draft, values: &[ir::Value]) -> Values {
        let (mut args, mut inner) = (Values::new(), HashMap::new());
        for &value in values {
            let mut parts = Values::from_slice(self.parts(value));
            for part in &mut parts {
                let (from, ty) = (*part, outer.body.types[*part]);
                *part = *inner.entry(from).or_insert_with(|| match outer.constants[from].zip(ty.scalar()) {
                    Some((bits, scalar)) => self.constant(scalar, bits as u64),
                    None => {
                        let param = self.body.new_value(ty);
                        let entry = self.body.entry();
                        self.body.blocks[entry].params.push(param);
                        self.provenance
                            .handles
                            .extend(outer.provenance.handles.get(&from).map(|named| (param, named.clone())));
                        args.push(from);
                        param
                    }
                });
            }
            self.bind(value, &parts);
        }
        args
    }

    /// Moves the handles that `body` ends into it, and gives it copies of the other owners, which it releases.
    /// Each such op has the place of the use that it stands for, where a misuse is then reported.
    fn pass_handles(&mut self, body: &mut Body, provenance: &Provenance, ends: &Ends, args: &mut Values) -> Values {
        let mut ended_on_exit = Values::new();
        let params = Values::from_slice(body.params());
        if !params.iter().any(|&param| body.types[param].is_handle()) {
            return ended_on_exit;
        }
        let (cfg, uses) = (Cfg::new(body), handle_uses(body));
        for (param, arg) in params.into_iter().zip(args) {
            let (ty, original) = (body.types[param], *arg);
            if !ty.is_handle() {
                continue;
            }
            let Uses { first, endings } = uses.get(&param).cloned().unwrap_or_default();
            let after_end = reached_from(&cfg, endings.iter().map(|ending| ending.0));
            // A `catch` that ends an owner and then leaves by another way has not taken it from the yield.
            let is_kept = ends.includes_catch && ends.yields.iter().any(|&block| !after_end.contains(block));
            let (op, loc) = match endings.first() {
                Some(&(_, loc)) if !is_kept => (Op::Move, loc),
                _ if ty.is_pointer() => continue,
                _ => (Op::Copy, first.unwrap_or(Loc::from_u32(0))),
            };
            self.loc = self.adopt(body, provenance, loc);
            *arg = self.value(op, &[original], ty);
            let named = self.provenance.handles.get(&original).cloned();
            self.provenance.handles.extend(named.map(|named| (*arg, named)));
            if op == Op::Copy {
                for &block in ends.yields.iter().chain(&ends.exits).filter(|&&block| !after_end.contains(block)) {
                    let data = &mut body.blocks[block];
                    data.insts.push(Inst::new(Op::Release, &[param], &[], data.terminator.loc));
                }
                ended_on_exit.extend(ends.exits.iter().any(|&block| after_end.contains(block)).then_some(original));
            }
        }
        ended_on_exit
    }

    /// A place of another body, as one of this.
    fn adopt(&mut self, body: &Body, provenance: &Provenance, loc: Loc) -> Loc {
        self.provenance.spans.push(provenance.spans[loc]);
        self.body.locations.push(body.locations[loc])
    }

    fn needs_of_all(&mut self, regions: &[ir::Block]) -> Needs {
        let mut scan = Scan::default();
        regions.iter().for_each(|&region| scan.merge(self.needs(region)));
        scan.finish()
    }

    /// Each guarded region is scanned once, however deeply it is nested in others.
    fn needs(&mut self, region: ir::Block) -> &Needs {
        if !self.needs.contains_key(&region) {
            let mut scan = Scan::default();
            self.scan(region, &mut scan);
            self.needs.insert(region, scan.finish());
        }
        &self.needs[&region]
    }

    fn scan(&mut self, region: ir::Block, scan: &mut Scan) {
        let (module, function) = (self.tables.ir, self.function);
        let data = &function.blocks[region];
        let defined = data.params.iter().chain(data.ops.iter().flat_map(|op| op.results.iter()));
        let operands = data.ops.iter().flat_map(|op| op.operands.iter().copied());
        scan.defined.extend(defined.clone());
        scan.needs.values.extend(operands.clone());
        let shapes = defined.chain(operands).filter_map(|value| function.ty(value).shape());
        scan.needs.values.extend(shapes.flat_map(|shape| module.shape(shape).values()).map(|named| named.0));
        for op in &data.ops {
            scan.needs.exits |= op.kind == SourceOp::Return;
            for inner in op.regions() {
                descend(
                    || if op.kind == SourceOp::Try { scan.merge(self.needs(inner)) } else { self.scan(inner, scan) },
                );
            }
        }
    }
}

/// The blocks of a new function that return.
struct Ends {
    yields: Vec<Block>,
    exits: Vec<Block>,
    includes_catch: bool,
}

#[derive(Default)]
struct Scan {
    needs: Needs,
    defined: HashSet<ir::Value>,
}

impl Scan {
    fn merge(&mut self, inner: &Needs) {
        self.needs.values.extend(&inner.values);
        self.needs.exits |= inner.exits;
    }

    fn finish(mut self) -> Needs {
        self.needs.values.retain(|&value| self.defined.insert(value));
        self.needs
    }
}

#[derive(Clone, Default)]
struct Uses {
    first: Option<Loc>,
    endings: Vec<(Block, Loc)>,
}

/// How each handle is used, as the source counts it: a call or a branch leaves a pointer usable.
fn handle_uses(body: &Body) -> HashMap<Value, Uses> {
    let mut uses: HashMap<Value, Uses> = HashMap::new();
    for (block, data) in &body.blocks {
        let ends = |inst: &Inst, ty: Ty| inst.op.ends(ty) && (ty.is_owner() || inst.op.callee().is_none());
        let of_insts = data.insts.iter().flat_map(|inst| inst.args.iter().map(move |&arg| (arg, Some(inst), inst.loc)));
        let of_end = data.terminator.uses().map(|value| (value, None, data.terminator.loc));
        for (value, inst, loc) in of_insts.chain(of_end).filter(|used| body.types[used.0].is_handle()) {
            let (ty, known) = (body.types[value], uses.entry(value).or_default());
            known.first.get_or_insert(loc);
            known.endings.extend(inst.map_or(ty.is_owner(), |inst| ends(inst, ty)).then_some((block, loc)));
        }
    }
    uses
}

fn reached_from(cfg: &Cfg, starts: impl Iterator<Item = Block>) -> EntitySet<Block> {
    let (mut reached, mut pending) = (EntitySet::new(), starts.collect::<Vec<_>>());
    while let Some(block) = pending.pop() {
        if reached.insert(block) {
            pending.extend(cfg.successors(block));
        }
    }
    reached
}
