//! What follows from who calls whom. Each answer is computed when it is first needed.

use crate::ir::{Definition, Function, FunctionKind, Modifiers, Module, Op, SourceOp, Symbol};
use hashbrown::{HashMap, HashSet};
use loomvm_spec::source_op::Behavior;
use std::cell::OnceCell;

/// The most that a function may do, from the strictest up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purity {
    Pure,
    ReadOnly,
    Effectful,
}

impl Purity {
    pub fn marked(modifiers: Modifiers) -> Option<Self> {
        let read_only = modifiers.contains(Modifiers::READONLY).then_some(Self::ReadOnly);
        modifiers.contains(Modifiers::PURE).then_some(Self::Pure).or(read_only)
    }
}

pub(super) struct CallGraph<'m> {
    module: &'m Module,
    purity: OnceCell<HashMap<Symbol, Purity>>,
    initializing: OnceCell<HashSet<Symbol>>,
}

fn callees(function: &Function) -> impl Iterator<Item = Symbol> {
    function.ops().filter(|op| matches!(op.kind.meaning(), SourceOp::Call | SourceOp::TailCall)).flat_map(Op::symbols)
}

impl<'m> CallGraph<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, purity: OnceCell::new(), initializing: OnceCell::new() }
    }

    fn functions(&self) -> impl Iterator<Item = &'m Function> {
        self.module.chosen_items().filter_map(|item| item.function())
    }

    /// What the function is marked as or, with no mark, what its body qualifies for.
    pub fn purity(&self, function: &Function) -> Purity {
        Purity::marked(function.modifiers).unwrap_or_else(|| self.purity.get_or_init(|| self.infer())[&function.symbol])
    }

    fn infer(&self) -> HashMap<Symbol, Purity> {
        let mut callers: HashMap<Symbol, Vec<Symbol>> = HashMap::new();
        let mut purity = HashMap::new();
        for function in self.functions() {
            let marked = Purity::marked(function.modifiers);
            purity.insert(function.symbol, marked.unwrap_or_else(|| self.own_purity(function)));
            for callee in callees(function).filter(|_| marked.is_none()) {
                callers.entry(callee).or_default().push(function.symbol);
            }
        }
        let mut changed: Vec<Symbol> = purity.keys().copied().collect();
        while let Some(callee) = changed.pop() {
            let least = purity[&callee];
            for &caller in callers.get(&callee).into_iter().flatten() {
                if purity[&caller] < least {
                    purity.insert(caller, least);
                    changed.push(caller);
                }
            }
        }
        purity
    }

    /// Leaves out what its callees do.
    fn own_purity(&self, function: &Function) -> Purity {
        let is_variable = |symbol| matches!(self.module.item(symbol).map(|item| &item.definition), Some(Definition::Global(global)) if !global.is_constant);
        let of_op = |op: &Op| match op.kind.row().behavior {
            Behavior::Writes => Purity::Effectful,
            Behavior::Terminates if op.kind == SourceOp::TermTailApply => Purity::Effectful,
            Behavior::Reads if op.symbols().all(is_variable) => Purity::ReadOnly,
            _ => Purity::Pure,
        };
        match function.kind {
            FunctionKind::Definition => function.ops().map(of_op).max().unwrap_or(Purity::Pure),
            _ => Purity::Effectful,
        }
    }

    /// Whether it is an initializer, or one may call it.
    pub fn initializes(&self, function: &Function) -> bool {
        let reached = self.initializing.get_or_init(|| {
            let mut pending: Vec<_> =
                self.functions().filter(|function| function.modifiers.contains(Modifiers::INITIALIZER)).collect();
            let mut reached: HashSet<_> = pending.iter().map(|function| function.symbol).collect();
            while let Some(caller) = pending.pop() {
                let closures = caller.ops().filter(|op| op.kind == SourceOp::TermFun).flat_map(Op::symbols);
                let new = callees(caller).chain(closures).filter(|&callee| reached.insert(callee));
                pending.extend(new.filter_map(|callee| self.module.function(callee)));
            }
            reached
        });
        reached.contains(&function.symbol)
    }
}
