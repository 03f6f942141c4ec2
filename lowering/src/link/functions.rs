//! Which function each symbol means after linking.

use super::{LinkError, Linker, Relocation, main_file};
use crate::bytecode::{Function, Linkage, Module};
use hashbrown::HashMap;
use loomvm_spec::diagnostic::Code;
use loomvm_spec::ids::{FileId, FuncId, Loc, Location};

/// A function of one of the modules.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Member {
    unit: usize,
    id: FuncId,
}

struct Units<'a> {
    modules: &'a [Module],
    relocations: &'a [Relocation],
}

impl<'a> Units<'a> {
    fn members(&self) -> impl Iterator<Item = (Member, &'a Function)> + use<'a> {
        let units = self.modules.iter().enumerate();
        units.flat_map(|(unit, module)| {
            module.functions.iter().map(move |(id, function)| (Member { unit, id }, function))
        })
    }

    fn function(&self, member: Member) -> &'a Function {
        &self.modules[member.unit].functions[member.id]
    }

    fn agree(&self, members: [Member; 2]) -> bool {
        let [a, b] = members.map(|member| {
            let function = self.function(member);
            (self.relocations[member.unit].signature(&function.signature), &function.shapes)
        });
        a == b
    }

    /// A declaration has no place of its own, so it gets the start of its file.
    fn location(&self, member: Member) -> Location {
        let start = Location { file: FileId::from_u32(0), line: 1, column: 1, inlined: None };
        self.function(member).body.as_ref().map_or(start, |body| body.locations[Loc::from_u32(0)])
    }

    fn file(&self, member: Member) -> &'a str {
        let module = &self.modules[member.unit];
        module.files.get(self.location(member).file).map_or(main_file(module), String::as_str)
    }

    fn error(&self, at: Member, code: Code, message: String, help: &'static str) -> LinkError {
        LinkError::new(&self.modules[at.unit], self.location(at), code, message, help)
    }

    /// For each function, in the order of `members`, the one that it stands for.
    fn resolve(&self, errors: &mut Vec<LinkError>) -> Vec<Member> {
        let mut visible: HashMap<&str, Member> = HashMap::new();
        let is_public = |function: &Function| function.body.is_some() && function.linkage.contains(Linkage::PUBLIC);
        let public = self.members().filter(|(_, function)| is_public(function));
        let of_main = self.members().filter(|(member, function)| member.unit == 0 && function.body.is_some());
        for (member, function) in
            public.chain(of_main).chain(self.members().filter(|(_, function)| function.body.is_none()))
        {
            visible.entry(&function.symbol).or_insert(member);
        }
        let mut exports: HashMap<&str, Member> = HashMap::new();
        let resolve = |(member, function): (Member, &'a Function)| {
            let symbol = &function.symbol;
            let chosen = if function.body.is_none() || is_public(function) { visible[symbol.as_str()] } else { member };
            let link_once = (function.linkage & self.function(chosen).linkage).contains(Linkage::LINK_ONCE);
            if chosen == member {
                let first = function.export.as_deref().map(|name| (name, *exports.entry(name).or_insert(member)));
                if let Some((name, first)) = first.filter(|&(_, first)| first != member) {
                    let message = format!("`{name}` is exported here and in {}", self.file(first));
                    errors.push(self.error(member, Code::Redefined, message, "give one of them another `export` name"));
                }
            } else if function.body.is_some() && !link_once {
                let message = format!("`@{symbol}` is defined here and in {}", self.file(chosen));
                errors.push(self.error(
                    member,
                    Code::Redefined,
                    message,
                    "rename one, make one private, or mark both `linkonce`",
                ));
            } else if !self.agree([member, chosen]) {
                let message = format!("`@{symbol}` has another signature here than in {}", self.file(member));
                errors.push(self.error(
                    chosen,
                    Code::SymbolMismatch,
                    message,
                    "give both the same parameter and result types",
                ));
            }
            chosen
        };
        self.members().map(resolve).collect()
    }
}

impl Linker {
    pub(super) fn merge_functions(&mut self, modules: Vec<Module>, relocations: &mut [Relocation]) {
        let units = Units { modules: &modules, relocations };
        let meanings: Vec<_> = units.members().map(|(member, _)| member).zip(units.resolve(&mut self.errors)).collect();
        let mut kept: Vec<HashMap<FuncId, FuncId>> = vec![HashMap::new(); modules.len()];
        for (number, (member, _)) in meanings.iter().filter(|(member, chosen)| member == chosen).enumerate() {
            kept[member.unit].insert(member.id, FuncId::from_u32(number as u32));
        }
        for (member, chosen) in &meanings {
            relocations[member.unit].functions.push(kept[chosen.unit][&chosen.id]);
        }
        let takers = meanings
            .iter()
            .filter(|(member, _)| modules[member.unit].functions[member.id].linkage.contains(Linkage::TAKES_BUFFERS));
        let takers: Vec<FuncId> = takers.map(|(_, chosen)| kept[chosen.unit][&chosen.id]).collect();
        for ((module, moved), kept) in modules.into_iter().zip(&*relocations).zip(&kept) {
            for (_, mut function) in module.functions.into_iter().filter(|(id, _)| kept.contains_key(id)) {
                function.signature = moved.signature(&function.signature);
                function.body.iter_mut().for_each(|body| moved.body(body));
                self.module.functions.push(function);
            }
        }
        takers.into_iter().for_each(|taker| self.module.functions[taker].linkage |= Linkage::TAKES_BUFFERS);
    }
}
