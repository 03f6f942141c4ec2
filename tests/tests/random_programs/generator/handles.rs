//! Handles and calls of the provider.

use super::{Generator, I1, I32, I64, Type, list};
use loomvm_spec::Scalar;

const OWNER: &str = "ref<@Item>";

impl Generator {
    fn new_owner(&mut self) -> String {
        if self.one_in(8) {
            return self.op(format_args!("ref.null : {OWNER}"));
        }
        let id = self.value(I32);
        self.op(format_args!("func.call @create({id}) : (i32) -> ({OWNER})"))
    }

    fn borrow(&mut self, owner: &str) -> String {
        self.define(Type::Pointer, format_args!("ref.borrow {owner} : {OWNER} -> ptr<@Item>"))
    }

    fn end(&mut self, owner: &str) {
        match self.one_in(2) {
            true => self.line(format_args!("ref.release {owner} : {OWNER}")),
            false => self.line(format_args!("func.call @consume({owner}) : ({OWNER})")),
        }
    }

    /// A pointer that outlives its owner, or a null one.
    pub fn new_pointer(&mut self) -> String {
        if self.one_in(4) {
            return self.define(Type::Pointer, "ref.null : ptr<@Item>");
        }
        let owner = self.new_owner();
        let pointer = self.borrow(&owner);
        self.end(&owner);
        pointer
    }

    pub fn id_of(&mut self, pointer: &str) -> String {
        self.define(I32, format_args!("func.call @id({pointer}) : (ptr<@Item>) -> (i32)"))
    }

    /// An owner lives across other ops, and may be replaced in a branch or a loop.
    pub fn ownership(&mut self) {
        let (mut owner, visible) = (self.new_owner(), self.scope.len());
        self.borrow(&owner);
        self.owners += 1;
        self.depth += 1;
        self.statements();
        self.depth -= 1;
        let replace = |this: &mut Self, old: &str| {
            let new =
                if this.one_in(2) { this.new_owner() } else { this.op(format_args!("ref.duplicate {old} : {OWNER}")) };
            this.borrow(old);
            this.statements();
            this.end(old);
            this.line(format_args!("scf.yield {new} : {OWNER}"));
        };
        match self.rng.u8(..3) {
            0 => {
                let (condition, result) = (self.condition(), self.name());
                self.region(format_args!("{result} = scf.if {condition} -> ({OWNER})"), |this| replace(this, &owner));
                self.region("else", |this| this.line(format_args!("scf.yield {owner} : {OWNER}")));
                owner = result;
            }
            1 if self.trips < 100 => {
                let ([zero, one, three], [result, counter, carried]) =
                    ([0, 1, 3].map(|n| self.index(n)), [(); 3].map(|()| self.name()));
                let head = format!(
                    "scf.for {counter} = [{zero} to {three} step {one}]({carried} = {owner} : {OWNER}) -> ({OWNER})"
                );
                self.region(format_args!("{result} = {head}"), |this| {
                    this.trips *= 3;
                    replace(this, &carried);
                });
                owner = result;
            }
            _ => {}
        }
        self.owners -= 1;
        self.end(&owner);
        // With its pointers out of reach, the borrow stays covered.
        if self.one_in(2) {
            self.scope.truncate(visible);
        }
    }

    pub fn provider_call(&mut self) {
        let (a, b) = (self.value(Type::Pointer), self.value(Type::Pointer));
        match self.rng.u8(..6) {
            0 => drop(self.id_of(&a)),
            1 => drop(self.define(I1, format_args!("ref.compare.eq {a}, {b} : ptr<@Item>, ptr<@Item>"))),
            2 => drop(self.define(I1, format_args!("ref.compare.null {a} : ptr<@Item>"))),
            3 => drop(self.define(Type::Pointer, format_args!("ref.duplicate {a} : ptr<@Item>"))),
            4 => {
                // The provider fails on a negative number.
                let (value, mask) = (self.value(I64), if self.is_reckless() { -1 } else { i64::MAX });
                let value = self.binary("andi", &value, mask, Scalar::I64);
                self.define(I1, format_args!("func.call @check({value}) : (i64) -> (i1)"));
            }
            _ => {
                use Scalar::{F32, F64, I1, I8, I16, I32, I64};
                let params = [I8, F64, I16, I32, I1, F32, I64, I64, I32, I64].map(Type::Number);
                let (args, results) = (list(self.values(&params)), [F64, I16, I1].map(Type::Number));
                self.defining(&results, |this, names| {
                    this.line(format_args!(
                        "{names}func.call @blend({args}) : ({}) -> ({})",
                        list(params),
                        list(results)
                    ));
                });
            }
        }
    }
}
