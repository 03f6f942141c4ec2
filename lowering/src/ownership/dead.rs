//! Removes dead lifetimes and unused computations, keeping the least set that O27 describes.

use super::{Point, points};
use crate::analysis::Cfg;
use crate::bytecode::{Body, Hints, Inst};
use cranelift_entity::{EntitySet, SecondaryMap};
use loomvm_spec::ids::{Block, Value};
use loomvm_spec::term::TermOp;
use loomvm_spec::{Effect, Op};
use smallvec::SmallVec;

pub(super) fn remove(body: &mut Body, cfg: &Cfg) {
    let Marks { kept_insts, kept_values, first_inst, .. } = Marks::of(body, cfg);
    let kept_params: SecondaryMap<Block, SmallVec<[bool; 16]>> = (body.blocks.iter())
        .map(|(block, data)| (block, data.params.iter().map(|&param| kept_values.contains(param)).collect()))
        .collect();
    let entry = body.entry();
    for &block in cfg.order() {
        let data = &mut body.blocks[block];
        let mut kept = kept_insts[first_inst[block]..].iter();
        data.insts.retain(|_| kept.next() == Some(&true));
        data.params.retain(|param| block == entry || kept_values.contains(*param));
        for edge in &mut data.terminator.edges {
            let mut kept = kept_params[edge.target].iter();
            edge.args.retain(|_| kept.next() == Some(&true));
        }
    }
}

fn is_observable(inst: &Inst) -> bool {
    match inst.op {
        Op::Release => false,
        Op::Call(_) | Op::CallImport(_) | Op::Term(TermOp::Class | TermOp::Reason | TermOp::Stack) => {
            !inst.hints.contains(Hints::REMOVABLE)
        }
        op => op.effect().can_fail() || op.effect() == Effect::WritesGlobal,
    }
}

#[derive(Clone, Copy, Default)]
enum Definition {
    #[default]
    FunctionParam,
    BlockParam(Block, usize),
    Result(Point),
}

#[derive(Clone, Copy)]
enum HandleUse {
    Operand(Point),
    ForwardedTo(Value),
}

enum Work {
    Keep(Value),
    Real(Value),
}

struct Marks<'a> {
    body: &'a Body,
    definitions: SecondaryMap<Value, Definition>,
    handle_uses: SecondaryMap<Value, Vec<HandleUse>>,
    incoming: SecondaryMap<Block, SmallVec<[&'a [Value]; 2]>>,
    /// Where each block's ops start in `kept_insts`.
    first_inst: SecondaryMap<Block, usize>,
    kept_insts: Vec<bool>,
    kept_values: EntitySet<Value>,
    real: EntitySet<Value>,
    work: Vec<Work>,
}

impl<'a> Marks<'a> {
    fn of(body: &'a Body, cfg: &Cfg) -> Self {
        let mut marks = Self {
            body,
            definitions: SecondaryMap::with_capacity(body.types.len()),
            handle_uses: SecondaryMap::new(),
            incoming: SecondaryMap::new(),
            first_inst: SecondaryMap::new(),
            kept_insts: Vec::new(),
            kept_values: EntitySet::new(),
            real: EntitySet::new(),
            work: body.params().iter().map(|&param| Work::Real(param)).collect(),
        };
        for point in points(body, cfg) {
            marks.index(point);
        }
        while let Some(work) = marks.work.pop() {
            match work {
                Work::Keep(value) => marks.keep_value(value),
                Work::Real(value) => marks.make_real(value),
            }
        }
        marks
    }

    fn index(&mut self, point: Point) {
        let body = self.body;
        let is_handle = |value: Value| body.types[value].is_handle();
        if point.position == 0 {
            self.first_inst[point.block] = self.kept_insts.len();
        }
        if let Some(inst) = point.inst(body) {
            self.kept_insts.push(false);
            for &result in &inst.results {
                self.definitions[result] = Definition::Result(point);
            }
            for &arg in inst.args.iter().filter(|&&arg| is_handle(arg)) {
                self.handle_uses[arg].push(HandleUse::Operand(point));
            }
            if is_observable(inst) {
                self.keep_inst(point);
            }
            return;
        }
        let terminator = &body.blocks[point.block].terminator;
        self.work.extend(terminator.args.iter().map(|&arg| Work::Keep(arg)));
        for edge in &terminator.edges {
            self.incoming[edge.target].push(&edge.args);
            for (position, (&arg, &param)) in edge.args.iter().zip(&body.blocks[edge.target].params).enumerate() {
                self.definitions[param] = Definition::BlockParam(edge.target, position);
                if is_handle(arg) {
                    self.handle_uses[arg].push(HandleUse::ForwardedTo(param));
                }
            }
        }
    }

    fn keep_inst(&mut self, point: Point) {
        if !std::mem::replace(&mut self.kept_insts[self.first_inst[point.block] + point.position], true) {
            let inst = &self.body.blocks[point.block].insts[point.position];
            self.work.extend(inst.args.iter().map(|&arg| Work::Keep(arg)));
            self.work.extend(inst.results.iter().map(|&result| Work::Real(result)));
        }
    }

    fn keep_value(&mut self, value: Value) {
        if !self.kept_values.insert(value) {
            return;
        }
        self.work.push(Work::Real(value));
        match self.definitions[value] {
            Definition::FunctionParam => {}
            Definition::BlockParam(block, position) => {
                self.work.extend(self.incoming[block].iter().map(|args| Work::Keep(args[position])));
            }
            Definition::Result(point) => self.keep_inst(point),
        }
    }

    fn make_real(&mut self, value: Value) {
        let ty = self.body.types[value];
        if !ty.is_handle() || !self.real.insert(value) {
            return;
        }
        if ty.is_owner() {
            self.work.push(Work::Keep(value));
        }
        for used in std::mem::take(&mut self.handle_uses[value]) {
            let point = match used {
                HandleUse::Operand(point) => point,
                HandleUse::ForwardedTo(param) => {
                    self.work.push(Work::Real(param));
                    continue;
                }
            };
            let inst = &self.body.blocks[point.block].insts[point.position];
            if matches!(inst.op, Op::Copy | Op::Borrow | Op::Move | Op::Select | Op::Lookup(_)) {
                self.work.push(Work::Real(inst.results[0]));
            }
            if inst.op == Op::Release || (ty.is_owner() && inst.op.ends(ty)) {
                self.keep_inst(point);
            }
        }
    }
}
