//! From one module's numbers to those of the linked one.

use crate::bytecode::{Body, Exit};
use cranelift_entity::PrimaryMap;
use loomvm_spec::ids::{DataId, FileId, FuncId, GlobalId, ImportId, LiteralId, Location, RecordId, TypeId};
use loomvm_spec::{Op, Signature, Ty};

#[derive(Default)]
pub struct Relocation {
    pub files: PrimaryMap<FileId, FileId>,
    pub types: PrimaryMap<TypeId, TypeId>,
    pub imports: PrimaryMap<ImportId, ImportId>,
    pub functions: PrimaryMap<FuncId, FuncId>,
    pub data: PrimaryMap<DataId, DataId>,
    pub globals: PrimaryMap<GlobalId, GlobalId>,
    pub literals: PrimaryMap<LiteralId, LiteralId>,
    pub records: PrimaryMap<RecordId, RecordId>,
}

impl Relocation {
    fn ty(&self, ty: Ty) -> Ty {
        match ty {
            Ty::Ref(payload) => Ty::Ref(self.types[payload]),
            Ty::Ptr(payload) => Ty::Ptr(self.types[payload]),
            other => other,
        }
    }

    pub fn signature(&self, signature: &Signature) -> Signature {
        let [params, results] =
            [&signature.params, &signature.results].map(|types| types.iter().map(|&ty| self.ty(ty)).collect());
        Signature { params, results }
    }

    pub fn location(&self, location: Location) -> Location {
        Location { file: self.files[location.file], ..location }
    }

    pub fn body(&self, body: &mut Body) {
        body.types.values_mut().for_each(|ty| *ty = self.ty(*ty));
        body.locations.values_mut().for_each(|location| *location = self.location(*location));
        for data in body.blocks.values_mut() {
            if let Exit::TailCall(function) = &mut data.terminator.exit {
                *function = self.functions[*function];
            }
        }
        for inst in body.blocks.values_mut().flat_map(|block| &mut block.insts) {
            match &mut inst.op {
                Op::Call(function) | Op::Try(function) | Op::Fun(function) => *function = self.functions[*function],
                Op::Literal(literal) => *literal = self.literals[*literal],
                Op::Record(record) | Op::RecordIs(record) => *record = self.records[*record],
                Op::RecordGet(field) | Op::RecordWith(field) => field.record = self.records[field.record],
                Op::CallImport(import) => *import = self.imports[*import],
                Op::Data(data) => *data = self.data[*data],
                Op::GlobalLoad(global) | Op::GlobalStore(global) => *global = self.globals[*global],
                _ => {}
            }
        }
    }
}
