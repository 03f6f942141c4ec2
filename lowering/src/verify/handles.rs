//! The rules for handles, proved by the analyses of the ownership checker.

use super::Fault;
use crate::analysis::Cfg;
use crate::bytecode::Body;
use crate::ownership::balance;
use crate::ownership::coverage::{Coverage, ReleaseIs};
use hashbrown::HashSet;
use loomvm_spec::diagnostic::Code;
use loomvm_spec::ids::{Loc, Value};
use loomvm_spec::{Op, Ty};

pub(super) fn check(body: &Body, cfg: &Cfg) -> Result<(), Fault> {
    if !body.types.values().any(|ty| ty.is_handle()) {
        return Ok(());
    }
    let fault = |code: Code, loc: Loc, cause: String| Fault { code: Some(code), ..Fault::at(loc, cause) };
    balance::check(body, Ty::is_handle).map_err(|imbalance| {
        let (code, cause) = match imbalance.fault {
            balance::Fault::NotHeld => (Code::UseAfterEnd, "is used after it ended"),
            balance::Fault::Overwritten => (Code::Leak, "is overwritten before it ends"),
            balance::Fault::Uneven { .. } => (Code::UnevenJoin, "has ended on only some edges into a block"),
            balance::Fault::Leaked => (Code::Leak, "reaches a return without ending"),
        };
        let lacks_cleanup = body.types[imbalance.value].is_pointer() && code != Code::UseAfterEnd;
        let code = if lacks_cleanup { Code::PointerCleanup } else { code };
        fault(code, imbalance.at.loc(body), format!("{} {cause}", imbalance.value))
    })?;
    if let Some(borrow) = Coverage::new(body, cfg).uncovered(ReleaseIs::Harmless).first() {
        let cause = format!("{} is neither protected nor covered by {}", borrow.pointer, borrow.anchor);
        return Err(fault(Code::PointerCleanup, borrow.at.loc(body), cause));
    }
    let protected: HashSet<Value> =
        body.insts().filter(|inst| inst.op == Op::Protect).map(|inst| inst.results[0]).collect();
    for terminator in body.blocks.values().map(|data| &data.terminator).filter(|last| last.exit.leaves()) {
        if let Some(bare) =
            terminator.args.iter().find(|&&arg| body.types[arg].is_pointer() && !protected.contains(&arg))
        {
            return Err(fault(Code::PointerCleanup, terminator.loc, format!("{bare} is returned without protection")));
        }
    }
    Ok(())
}
