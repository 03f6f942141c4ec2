//! A linked module, and the code that the tiers make of it.

use crate::embed::{Args, Function, Outputs};
use crate::interp::{self, Instr, NOT_INTERPRETED};
use crate::link::Registry;
use crate::processes::{Scheduler, calls};
use crate::provider::{Loaded, Signature};
use crate::runtime::buffers::{self, Constant};
use crate::runtime::imports::Binding;
use crate::runtime::terms::{self, ProgramTerms};
use crate::runtime::{objects, services};
use crate::stats::{Compilation, Product, Stats};
use crate::{Error, ErrorKind, Limits, Process, Settings, Tier};
use cranelift_entity::PrimaryMap;
use hashbrown::HashMap;
use loomvm_lowering::bytecode::{self, Body, Linkage};
use loomvm_lowering::link::{LinkError, missing_definitions};
use loomvm_lowering::opt::{Costs, Level, convert_branches, favour_interpreter, optimize};
use loomvm_spec::frame::{EntryCell, FinalizeFn, ImportEntry, RefillFn, Runtime, Service};
use loomvm_spec::ids::{DataId, FuncId, ImportId, TypeId};
use loomvm_spec::sites::SiteTable;
use loomvm_spec::term::{Constants, UNDEFINED};
use loomvm_spec::{Op, Scalar, Ty};
use loomvm_terms::{AtomQuota, Environment};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

/// A linked module. It never changes, cloning shares it, and any number of threads may run it.
#[derive(Clone)]
pub struct Program(Arc<Owned>);

struct Owned {
    /// A compiler thread may keep this a little longer than the program lasts.
    linked: Arc<Linked>,
    /// So these are held here, and unloading happens when the host expects it.
    registry: Registry,
    exports: HashMap<String, FuncId>,
}

impl Program {
    pub(crate) fn new(linked: Linked, registry: Registry) -> Self {
        let defined = linked.module.functions.iter().filter(|(_, function)| function.body.is_some());
        let exports = defined.filter_map(|(id, function)| Some((function.export.clone()?, id))).collect();
        Self(Arc::new(Owned { linked: Arc::new(linked), registry, exports }))
    }

    /// A new process with the default limits. The program's initializers run in it.
    pub fn process(&self) -> Result<Process, Error> {
        Process::new(self, &Limits::default())
    }

    /// A new process with these limits, which cover its initializers too.
    pub fn process_with(&self, limits: &Limits) -> Result<Process, Error> {
        Process::new(self, limits)
    }

    /// The exported function `name`, if it takes `P` and gives `R`. Calling it looks nothing up.
    pub fn function<P: Args, R: Outputs>(&self, name: &str) -> Result<Function<P, R>, Error> {
        Function::new(self, self.find(name)?)
    }

    /// The signature of the exported function `name`.
    pub fn signature(&self, name: &str) -> Result<Signature, Error> {
        let module = &self.linked().module;
        Ok(Signature::of(module, &module.functions[self.find(name)?].signature))
    }

    /// The names of the exported functions, in file order.
    pub fn exports(&self) -> impl Iterator<Item = &str> {
        let defined = self.linked().module.functions.values().filter(|function| function.body.is_some());
        defined.filter_map(|function| function.export.as_deref())
    }

    /// The code that the tiers have made so far, in the order in which it was finished.
    pub fn compilations(&self) -> Vec<Compilation> {
        self.linked().stats.compilations()
    }

    pub(crate) fn export(&self, name: &str) -> Option<FuncId> {
        self.0.exports.get(name).copied()
    }

    pub(crate) fn find(&self, name: &str) -> Result<FuncId, Error> {
        let linked = self.linked();
        let Some(function) = self.export(name) else {
            let is_private =
                linked.module.functions.values().any(|function| function.symbol == name && function.export.is_none());
            let known: Vec<String> = self.exports().take(8).map(|name| format!("@{name}")).collect();
            let cause = match (is_private, known.is_empty()) {
                (true, _) => "it is private; write `func.def public`".to_owned(),
                (false, true) => "the program has no public function".to_owned(),
                (false, false) => format!("the program exports {}", known.join(", ")),
            };
            return Err(Error::new(ErrorKind::BadCall, format_args!("cannot call @{name}: {cause}")));
        };
        linked.require_defined(function).map(|()| function)
    }

    #[inline]
    pub(crate) fn linked(&self) -> &Arc<Linked> {
        &self.0.linked
    }

    pub(crate) fn providers(&self) -> &[Arc<Loaded>] {
        &self.0.registry.providers
    }

    #[inline]
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Something that a frame can enter: a function, or the rest of one from a loop head.
#[repr(C)]
pub(crate) struct Target {
    /// First, so that compiled code names the target by it.
    pub cell: EntryCell,
    pub function: FuncId,
    /// For a loop entry, which does not take its function's parameters, and for a function that holds its buffers.
    pub params: Option<Box<[Ty]>>,
    #[cfg(jit)]
    pub native: OnceLock<crate::tiering::Native>,
}

impl Target {
    pub fn is_compiled(&self) -> bool {
        #[cfg(jit)]
        return self.native.get().is_some();
        #[cfg(not(jit))]
        false
    }

    pub fn new(function: FuncId, params: Option<Box<[Ty]>>) -> Self {
        Self {
            cell: EntryCell { code: 0.into() },
            function,
            params,
            #[cfg(jit)]
            native: OnceLock::new(),
        }
    }
}

/// One function of a program.
#[repr(C)]
pub(crate) struct Callee {
    /// First, so that both have one address.
    pub target: Target,
    /// Where interpreted calls go: the header of `interpreted`, unless the driver must decide.
    header: AtomicPtr<Instr>,
    pub interpreted: OnceLock<Box<interp::Code>>,
    #[cfg(jit)]
    pub profile: crate::tiering::Profile,
}

impl Callee {
    #[inline(always)]
    pub fn header(&self) -> *const Instr {
        self.header.load(Ordering::Acquire)
    }

    pub fn set_header(&self, header: *const Instr) {
        self.header.store(header.cast_mut(), Ordering::Release);
    }
}

/// What running code needs of its program.
pub(crate) struct Linked {
    pub module: Arc<bytecode::Module>,
    pub settings: Settings,
    /// No other program of the OS process has had this number.
    pub serial: u64,
    pub environment: Environment,
    terms: Option<ProgramTerms>,
    /// The positions of the globals of type `term`.
    pub term_globals: Vec<usize>,
    pub functions: PrimaryMap<FuncId, Callee>,
    pub imports: PrimaryMap<ImportId, Binding>,
    /// The address of each type's descriptor.
    pub types: PrimaryMap<TypeId, usize>,
    /// The first value of each global.
    pub globals: Vec<u64>,
    pub initializers: Vec<FuncId>,
    /// In the order in which they run.
    pub deinitializers: Vec<FuncId>,
    pub scheduler: Arc<Scheduler>,
    pub stats: Stats,
    data: PrimaryMap<DataId, Constant>,
    has_declarations: bool,
    /// The end and the site records of each piece of code, by its start.
    code_map: RwLock<BTreeMap<usize, (usize, Arc<SiteTable>)>>,
    #[cfg(jit)]
    pub compiler: crate::tiering::Compiler,
}

impl Linked {
    pub fn new(
        module: Arc<bytecode::Module>,
        settings: Settings,
        atoms: &Arc<AtomQuota>,
        scheduler: &Arc<Scheduler>,
        types: Vec<usize>,
        imports: Vec<Binding>,
    ) -> Result<Self, Error> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let held_params = |function: &bytecode::Function| {
            let params = function.signature.params.iter().map(|&ty| if ty == Ty::Buffer { Ty::HeldBuffer } else { ty });
            function.linkage.contains(Linkage::TAKES_BUFFERS).then(|| params.collect())
        };
        let callee = |function: FuncId| Callee {
            target: Target::new(function, held_params(&module.functions[function])),
            header: AtomicPtr::new(std::ptr::from_ref(&NOT_INTERPRETED).cast_mut()),
            interpreted: OnceLock::new(),
            #[cfg(jit)]
            profile: Default::default(),
        };
        let initial = |global: &bytecode::Global| match global.ty {
            Ty::Buffer => buffers::null() as u64,
            Ty::Term => UNDEFINED,
            _ => global.initial,
        };
        let hooks = |linkage: Linkage| {
            let defined = module.functions.iter().filter(|(_, function)| function.body.is_some());
            defined.filter(move |(_, function)| function.linkage.contains(linkage)).map(|(id, _)| id)
        };
        let data =
            module.data.values().map(|data| Constant::new(data.bytes.as_deref().unwrap_or_default(), data.align));
        let mut imports = PrimaryMap::from(imports);
        if settings.profile {
            imports.iter_mut().for_each(|(import, binding)| binding.time_as(import));
        }
        calls::add_halves(&mut imports);
        Ok(Self {
            settings,
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
            environment: terms::environment(Arc::clone(atoms)),
            terms: module.has_terms().then(|| ProgramTerms::new(&module, atoms)).transpose()?,
            term_globals: module
                .globals
                .values()
                .enumerate()
                .filter(|global| global.1.ty == Ty::Term)
                .map(|global| global.0)
                .collect(),
            functions: module.functions.keys().map(callee).collect(),
            imports,
            types: types.into(),
            globals: module.globals.values().map(initial).collect(),
            initializers: hooks(Linkage::INITIALIZER).collect(),
            deinitializers: hooks(Linkage::DEINITIALIZER).rev().collect(),
            scheduler: Arc::clone(scheduler),
            data: data.collect::<Result<_, _>>()?,
            has_declarations: module.functions.values().any(|function| function.body.is_none())
                || module.data.values().any(|data| data.bytes.is_none()),
            stats: Stats::new(),
            code_map: RwLock::default(),
            #[cfg(jit)]
            compiler: Default::default(),
            module,
        })
    }

    /// Fails if running `entry` could reach a declaration that has no definition.
    pub fn require_defined(&self, entry: FuncId) -> Result<(), Error> {
        let missing = if self.has_declarations { missing_definitions(&self.module, [entry]) } else { Vec::new() };
        let describe = |LinkError { file, line, column, code, message, .. }: &LinkError| {
            format!("{file}:{line}:{column}: {code}: {message}")
        };
        let lines: Vec<String> = missing.iter().map(describe).collect();
        if lines.is_empty() { Ok(()) } else { Err(Error::new(ErrorKind::Link, lines.join("\n"))) }
    }

    /// Only a module with terms has code that asks for them.
    #[inline]
    pub fn terms(&self) -> &ProgramTerms {
        self.terms.as_ref().expect("the verifier has found a literal")
    }

    pub fn for_optimizer(&self) -> loomvm_lowering::opt::Program<'_> {
        loomvm_lowering::opt::Program { module: &self.module, constants: self.constants() }
    }

    pub fn optimize(&self, function: FuncId) -> Body {
        let mut body =
            optimize(self.for_optimizer(), function, if self.settings.optimize { Level::Full } else { Level::None });
        calls::split(self, &mut body);
        body
    }

    /// The interpreter's code for a function, made on first use.
    #[inline]
    pub fn interpreted(&self, function: FuncId) -> &interp::Code {
        let callee = &self.functions[function];
        callee.interpreted.get_or_init(|| {
            let began = std::time::Instant::now();
            let mut body = self.optimize(function);
            match self.settings {
                Settings { optimize: false, .. } => {}
                Settings { tier: Tier::Auto, .. } if cfg!(jit) => _ = convert_branches(&mut body, Costs::COMPILED),
                _ => favour_interpreter(&mut body),
            }
            #[cfg(jit)]
            callee.profile.keep(&body, self.settings);
            let code = Box::new(interp::Code::new(self, function, body));
            self.register(code.range(), Arc::clone(&code.sites));
            self.stats.record(
                &self.module.functions[function].symbol,
                Product::Interpreted,
                began,
                Ok(code.range().len()),
            );
            callee.set_header(code.header());
            code
        })
    }

    pub fn params<'a>(&'a self, target: &'a Target) -> &'a [Ty] {
        target.params.as_deref().unwrap_or(&self.module.functions[target.function].signature.params)
    }

    /// Makes code known to the unwinder. This comes before the code can run.
    pub fn register(&self, range: Range<usize>, sites: Arc<SiteTable>) {
        self.code_map.write().unwrap_or_else(PoisonError::into_inner).insert(range.start, (range.end, sites));
    }

    /// The code, of either tier, that `address` lies in.
    pub fn code_at(&self, address: usize) -> (Range<usize>, Arc<SiteTable>) {
        let map = self.code_map.read().unwrap_or_else(PoisonError::into_inner);
        let (&start, (end, sites)) = map.range(..=address).next_back().expect("only registered code runs");
        (start..*end, Arc::clone(sites))
    }
}

impl Runtime for Linked {
    fn cell(&self, function: FuncId) -> &EntryCell {
        &self.functions[function].target.cell
    }

    fn cell_stride(&self) -> usize {
        size_of::<Callee>()
    }

    fn constants(&self) -> Option<&dyn Constants> {
        self.terms.as_ref().map(|_| self as &dyn Constants)
    }

    fn keep_words(&self, words: &[u64]) -> u64 {
        self.terms().keep_words(words)
    }

    fn refill(&self) -> RefillFn {
        terms::refill
    }

    fn import(&self, import: ImportId) -> ImportEntry {
        self.imports[import].for_compiled_code()
    }

    fn data(&self, data: DataId) -> *const loomvm_abi::Buffer {
        self.data[data].as_ptr()
    }

    fn null_buffer(&self) -> *const loomvm_abi::Buffer {
        buffers::null()
    }

    fn finalize(&self) -> FinalizeFn {
        objects::finalize_in_context
    }

    fn service(&self, op: Op, from: Scalar, to: Scalar) -> Service {
        if op.is_on_terms() { terms::service(self, op) } else { services::service(op, from, to) }
    }

    fn unbox_service(&self, owner: Ty) -> Service {
        terms::unbox_service(owner.payload().map_or(0, |payload| self.types[payload]))
    }
}
