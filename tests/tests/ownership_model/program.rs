//! Random control-flow graphs over handles, most of them correct.

use fastrand::Rng;
use std::collections::BTreeSet;
use std::fmt::Write;

pub type Value = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Create,
    CreatePure,
    Null,
    Borrow,
    Duplicate,
    Select,
    Release,
    Consume,
    ConsumePure,
    Read,
    /// A Loom function that reads its pointer, and then ticks.
    Peek,
}

#[derive(Debug)]
pub struct Op {
    pub kind: Kind,
    pub args: Vec<Value>,
    pub results: Vec<Value>,
}

#[derive(Debug, Default)]
pub struct Block {
    pub params: Vec<Value>,
    pub ops: Vec<Op>,
    /// None for a return, one for `cfg.br`, two for `cfg.cond_br`.
    pub targets: Vec<usize>,
    pub branch_args: Vec<Value>,
}

#[derive(Debug, Default)]
pub struct Program {
    pub blocks: Vec<Block>,
    pub is_owner: Vec<bool>,
}

impl Program {
    pub fn random(rng: &mut Rng) -> Self {
        let mut program = Self { blocks: graph(rng), is_owner: Vec::new() };
        for block in 1..program.blocks.len() {
            let only_jumps = program.blocks.iter().all(|from| from.targets.len() < 2 || !from.targets.contains(&block));
            for _ in 0..if only_jumps { rng.usize(..3) } else { 0 } {
                let param = program.value(rng.bool());
                program.blocks[block].params.push(param);
            }
        }
        // The handles that are unended on the first way into each block.
        let mut on_entry: Vec<Option<BTreeSet<Value>>> = vec![None; program.blocks.len()];
        for block in 0..program.blocks.len() {
            let visible: Vec<Value> = (0..block)
                .filter(|&other| program.dominates(other, block))
                .flat_map(|other| program.defined(other))
                .collect();
            let mut usable = on_entry[block].clone().unwrap_or_default();
            usable.extend(&program.blocks[block].params);
            Filler { program: &mut program, rng, block, visible, usable }.fill(&mut on_entry);
        }
        program
    }

    fn value(&mut self, is_owner: bool) -> Value {
        self.is_owner.push(is_owner);
        self.is_owner.len() - 1
    }

    pub fn defined(&self, block: usize) -> Vec<Value> {
        let block = &self.blocks[block];
        block.params.iter().chain(block.ops.iter().flat_map(|op| &op.results)).copied().collect()
    }

    fn dominates(&self, a: usize, b: usize) -> bool {
        let (mut seen, mut work) = (BTreeSet::new(), vec![0]);
        while let Some(block) = work.pop() {
            if block != a && seen.insert(block) {
                work.extend(&self.blocks[block].targets);
            }
        }
        !seen.contains(&b)
    }

    /// Each block and each op starts with a tick, and each condition is a flip of the provider's coin.
    pub fn source(&self) -> String {
        let ty = |value: Value| if self.is_owner[value] { "ref<@T>" } else { "ptr<@T>" };
        let list = |values: &[Value], show: &dyn Fn(Value) -> String| {
            values.iter().map(|&value| show(value)).collect::<Vec<_>>().join(", ")
        };
        let typed = |values: &[Value]| {
            if values.is_empty() {
                String::new()
            } else {
                format!("({})", list(values, &|value| format!("%v{value}: {}", ty(value))))
            }
        };
        let mut text = PRELUDE.to_owned();
        for (index, block) in self.blocks.iter().enumerate() {
            if index > 0 {
                writeln!(text, "^b{index}{}:", typed(&block.params)).unwrap();
            }
            for (position, Op { kind, args, results }) in block.ops.iter().enumerate() {
                let (operands, names) =
                    (list(args, &|value| format!("%v{value}")), list(results, &|value| format!("%v{value}")));
                let call = |callee: &str| format!("func.call @{callee}({operands}) : ({})", ty(args[0]));
                let line = match kind {
                    Kind::Create => format!("{names} = func.call @create() : () -> (ref<@T>, ptr<@T>)"),
                    Kind::CreatePure => format!("{names} = func.call @create_pure() : () -> (ref<@T>, ptr<@T>)"),
                    Kind::Null => format!("{names} = ref.null : {}", ty(results[0])),
                    Kind::Borrow => format!("{names} = ref.borrow {operands} : ref<@T> -> ptr<@T>"),
                    Kind::Duplicate => format!("{names} = ref.duplicate {operands} : {}", ty(args[0])),
                    Kind::Select => format!("{names} = scf.select %c{index}_{position}, {operands} : {}", ty(args[0])),
                    Kind::Release => format!("ref.release {operands} : {}", ty(args[0])),
                    Kind::Consume => call("consume"),
                    Kind::ConsumePure => call("consume_pure"),
                    Kind::Read => call("read"),
                    Kind::Peek => call("peek"),
                };
                writeln!(text, "  %c{index}_{position} = func.call @tick() : () -> (i1)\n  {line}").unwrap();
            }
            writeln!(text, "  %c{index} = func.call @tick() : () -> (i1)").unwrap();
            match block.targets[..] {
                [target] => writeln!(text, "  cfg.br ^b{target}{}", typed(&block.branch_args)),
                [yes, no] => writeln!(text, "  cfg.cond_br %c{index}, ^b{yes}, ^b{no}"),
                _ => writeln!(text, "  func.return"),
            }
            .unwrap();
        }
        text + "}\n"
    }
}

const PRELUDE: &str = r#"
type.decl import("model", "thing") @T
func.decl import("model", "tick") @tick() -> (i1)
func.decl import("model", "create") @create() -> (ref<@T>, ptr<@T>)
func.decl import("model", "create") pure @create_pure() -> (ref<@T>, ptr<@T>)
func.decl import("model", "consume") @consume(ref<@T>)
func.decl import("model", "consume") pure @consume_pure(ref<@T>)
func.decl import("model", "read") @read(ptr<@T>)
func.def @peek(%p: ptr<@T>) {
  func.call @read(%p) : (ptr<@T>)
  %unused = func.call @tick() : () -> (i1)
  func.return
}
func.def public @main() {
"#;

/// Blocks, each first reached from an earlier one. Jumps lead anywhere, so loops may be irreducible.
fn graph(rng: &mut Rng) -> Vec<Block> {
    let (mut blocks, most) = (vec![Block::default()], rng.usize(1..10));
    let mut block = 0;
    while block < blocks.len() {
        let next = blocks.len();
        blocks[block].targets = match rng.u8(..8) {
            0..=3 if next < most => vec![next, if rng.u8(..12) == 0 { rng.usize(1..=next) } else { next + 1 }],
            4 | 5 if next < most => vec![next],
            0..=5 if next > 1 => vec![rng.usize(1..next)],
            _ => vec![],
        };
        let last = blocks[block].targets.iter().copied().max().unwrap_or(0);
        blocks.resize_with(next.max(last + 1), Block::default);
        block += 1;
    }
    blocks
}

struct Filler<'a> {
    program: &'a mut Program,
    rng: &'a mut Rng,
    block: usize,
    /// Defined in the blocks that dominate this one.
    visible: Vec<Value>,
    /// Unended, as far as this generator follows.
    usable: BTreeSet<Value>,
}

impl Filler<'_> {
    fn fill(mut self, on_entry: &mut [Option<BTreeSet<Value>>]) {
        for _ in 0..self.rng.usize(..7) {
            self.random_op();
        }
        let targets = self.program.blocks[self.block].targets.clone();
        if let [target] = targets[..] {
            for param in self.program.blocks[target].params.clone() {
                let is_owner = self.program.is_owner[param];
                let stays =
                    |value: &Value| is_owner && on_entry[target].as_ref().is_some_and(|needed| needed.contains(value));
                let arg = self
                    .pick(is_owner)
                    .filter(|value| !stays(value))
                    .unwrap_or_else(|| self.add(Kind::Null, &[], &[is_owner])[0]);
                self.usable.retain(|&value| value != arg || !is_owner);
                self.program.blocks[self.block].branch_args.push(arg);
            }
        }
        let (block, program) = (self.block, &*self.program);
        let home = |value: Value| (0..=block).find(|&other| program.defined(other).contains(&value)).unwrap();
        let reaches = |value: Value, target: usize| match &on_entry[target] {
            Some(needed) => needed.contains(&value),
            None => program.dominates(home(value), target),
        };
        let (kept, ending): (BTreeSet<Value>, BTreeSet<Value>) = self
            .usable
            .iter()
            .partition(|&&value| !targets.is_empty() && targets.iter().all(|&target| reaches(value, target)));
        for value in ending {
            if self.program.is_owner[value] && !self.errs() {
                self.add(Kind::Release, &[value], &[]);
            }
        }
        targets.iter().for_each(|&target| _ = on_entry[target].get_or_insert_with(|| kept.clone()));
    }

    fn errs(&mut self) -> bool {
        self.rng.u8(..60) == 0
    }

    fn pick(&mut self, is_owner: bool) -> Option<Value> {
        let may_be_ended = self.errs();
        let in_scope = self.visible.iter().copied().chain(self.program.defined(self.block));
        let candidates = in_scope
            .filter(|value| self.program.is_owner[*value] == is_owner && (may_be_ended || self.usable.contains(value)));
        self.rng.choice(candidates.collect::<Vec<_>>())
    }

    fn add(&mut self, kind: Kind, args: &[Value], modes: &[bool]) -> Vec<Value> {
        let results: Vec<Value> = modes.iter().map(|&is_owner| self.program.value(is_owner)).collect();
        if matches!(kind, Kind::Release | Kind::Consume | Kind::ConsumePure) {
            self.usable.remove(&args[0]);
        }
        self.usable.extend(&results);
        self.program.blocks[self.block].ops.push(Op { kind, args: args.to_vec(), results: results.clone() });
        results
    }

    fn random_op(&mut self) {
        use Kind::*;
        let kinds = [
            Create,
            CreatePure,
            Null,
            Borrow,
            Borrow,
            Borrow,
            Duplicate,
            Select,
            Release,
            Release,
            Consume,
            ConsumePure,
            Read,
            Read,
            Read,
            Peek,
        ];
        let (kind, mode) = (kinds[self.rng.usize(..kinds.len())], self.rng.bool());
        let (operands, results): (&[bool], &[bool]) = match kind {
            Create | CreatePure => (&[], &[true, false]),
            Null => (&[], &[mode]),
            Borrow => (&[true], &[false]),
            Duplicate => (&[mode], &[mode]),
            Select => (&[mode, mode], &[mode]),
            Release => (&[mode], &[]),
            Consume | ConsumePure => (&[true], &[]),
            Read | Peek => (&[false], &[]),
        };
        match operands.iter().map(|&is_owner| self.pick(is_owner)).collect::<Option<Vec<Value>>>() {
            Some(args) => self.add(kind, &args, results),
            None => self.add(Create, &[], &[true, false]),
        };
    }
}
