//! Opens a library, checks its entry and runs its `load` callback.

use crate::Error;
use crate::call::{self, Function};
use crate::env::{Env, Role, lock};
use crate::layout::{ERTS_MAJOR, Entry, Func, Load, MAJOR, MINOR};
use libloading::os::unix::{Library as Shared, RTLD_GLOBAL, RTLD_LAZY, RTLD_LOCAL, RTLD_NOW};
use loomvm::adapter::{self, HOST, TermFunction};
use loomvm::{OwnedTerm, Plugin};
use loomvm_abi::{FLAG_DIRTY_CPU, FLAG_DIRTY_IO};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::mem::{ManuallyDrop, offset_of};
use std::path::Path;
use std::sync::atomic::AtomicPtr;
use std::sync::{Mutex, OnceLock};

/// Erlang's VM is linked with these, so a library may use them without naming them.
const AMBIENT_LIBRARIES: [&str; 3] = ["libm.so.6", "libz.so.1", "libstdc++.so.6"];
const VARIANT: &str = "beam.vanilla";
const MOST_ARGUMENTS: u32 = 255;

/// Each library by the address of its entry. None is ever freed.
static LIBRARIES: Mutex<BTreeMap<usize, (&Library, &[Function])>> = Mutex::new(BTreeMap::new());

pub struct Library {
    pub module: String,
    pub private: AtomicPtr<c_void>,
    load: Option<Load>,
    /// What `load` was given when it succeeded.
    loaded_with: Mutex<Option<OwnedTerm>>,
    pub on_halt: OnceLock<unsafe extern "C" fn(*mut c_void)>,
}

pub fn open(path: &Path, load_info: OwnedTerm) -> Result<Plugin, Error> {
    // The system would look for a bare file name in its own folders.
    let absolute = path.canonicalize().map_err(|cause| Error::Unreadable { path: path.into(), cause })?;
    let cannot_open = |cause| Error::CannotOpen { path: path.into(), cause };
    let refuse = |cause| Error::BadLibrary { path: path.into(), cause };
    // SAFETY: whoever names a library trusts it to keep the contract of `erl_nif.h`, and it is never unmapped.
    unsafe {
        // Some versions of Rustler abort if they miss a name.
        if libc::dlsym(libc::RTLD_DEFAULT, c"enif_priv_data".as_ptr()).is_null() {
            return Err(Error::NotExported);
        }
        let shared = ManuallyDrop::new(map(&absolute).map_err(cannot_open)?);
        let init = shared.get::<unsafe extern "C" fn() -> *const Entry>("nif_init");
        let init = init.map_err(|_| cannot_open("it lacks the symbol `nif_init`".to_owned()))?;
        let mut libraries = lock(&LIBRARIES);
        // Rustler makes a new entry each time, so the function stands for the library.
        let key = *init as usize;
        let (library, functions) = match libraries.get(&key) {
            Some(&known) => known,
            None => *libraries.entry(key).or_insert(read(init()).map_err(refuse)?),
        };
        let functions = functions.iter().map(|function| TermFunction {
            name: function.name.clone(),
            arity: function.arity,
            flags: [0, FLAG_DIRTY_CPU, FLAG_DIRTY_IO][function.flags as usize],
            context: std::ptr::from_ref(function).cast(),
        });
        let (origin, prepare) = (format!("the NIF library {}", path.display()), move || library.load(&load_info));
        adapter::plugin(origin, library.module.clone(), functions, call::enter, Box::new(prepare)).map_err(refuse)
    }
}

/// Resolves every symbol now, so that a missing one is an error here and not a crash in a call.
///
/// # Safety
/// The library's initializers must be sound.
unsafe fn map(path: &Path) -> Result<Shared, String> {
    // SAFETY: passed on from the caller.
    unsafe {
        for name in AMBIENT_LIBRARIES {
            if let Ok(library) = Shared::open(Some(path), RTLD_NOW | RTLD_LOCAL) {
                return Ok(library);
            }
            std::mem::forget(Shared::open(Some(name), RTLD_LAZY | RTLD_GLOBAL));
        }
        Shared::open(Some(path), RTLD_NOW | RTLD_LOCAL).map_err(|error| describe(&error))
    }
}

fn describe(error: &libloading::Error) -> String {
    std::error::Error::source(error).unwrap_or(error).to_string()
}

/// A name in Latin-1. None if it is null or empty.
///
/// # Safety
/// `name` must be null or a C string.
pub unsafe fn name(name: *const c_char) -> Option<String> {
    // SAFETY: passed on from the caller.
    let bytes = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_bytes())?;
    (!bytes.is_empty()).then(|| bytes.iter().copied().map(char::from).collect())
}

/// # Safety
/// `entry` must be null, or have the fields of the version that it states.
unsafe fn read(entry: *const Entry) -> Result<(&'static Library, &'static [Function]), String> {
    if entry.is_null() {
        return Err("its `nif_init` gave no entry".to_owned());
    }
    // SAFETY: passed on from the caller; older entries are shorter, so each field is read by itself.
    unsafe {
        let (major, minor) = ((*entry).major, (*entry).minor);
        // 2.5 was an experiment, which OTP refuses too.
        if major != MAJOR || !(0..=MINOR).contains(&minor) || minor == 5 {
            return Err(format!(
                "it is built for NIF version {major}.{minor}, but loomvm has {MAJOR}.0 to {MAJOR}.{MINOR}, except {MAJOR}.5"
            ));
        }
        let variant = if minor >= 1 { name((*entry).vm_variant).unwrap_or_default() } else { VARIANT.to_owned() };
        if variant != VARIANT {
            return Err(format!("it is built for the VM variant {variant:?}, but loomvm has {VARIANT:?}"));
        }
        let release = |erts: &str| erts.strip_prefix("erts-")?.split('.').next()?.parse::<u32>().ok();
        let needed = if minor >= 14 { name((*entry).min_erts) } else { None };
        if let Some(needed) = needed.filter(|needed| release(needed) > Some(ERTS_MAJOR)) {
            return Err(format!("it needs {needed}, but loomvm has the API of erts-{ERTS_MAJOR}"));
        }
        let module = name((*entry).name).ok_or("it has no module name")?;
        let (first, count) = ((*entry).funcs, (*entry).num_of_funcs);
        let count = usize::try_from(count).ok().filter(|&count| count == 0 || !first.is_null());
        let (count, has_flags) = (count.ok_or("its table of functions is null or of negative length")?, minor >= 7);
        let (load, loaded_with, on_halt) = ((*entry).load, Mutex::new(None), OnceLock::new());
        let library =
            &*Box::leak(Box::new(Library { module, private: AtomicPtr::default(), load, loaded_with, on_halt }));
        let function = |index: usize| {
            let row = first.byte_add(index * if has_flags { size_of::<Func>() } else { offset_of!(Func, flags) });
            let name = name((*row).name).ok_or("one of its functions has no name")?;
            let (arity, flags) = ((*row).arity, if has_flags { (*row).flags } else { 0 });
            let fault = |fault: &str| format!("its function {name}/{arity} {fault}");
            if flags > 2 {
                return Err(fault(&format!("has the flags {flags}, which are not 0, 1 (dirty CPU) or 2 (dirty IO)")));
            }
            if arity > MOST_ARGUMENTS {
                return Err(fault(&format!("has more than {MOST_ARGUMENTS} arguments")));
            }
            let code = (*row).fptr.ok_or_else(|| fault("has no code"))?;
            Ok(Function { library, name, arity: arity as usize, code, flags })
        };
        Ok((library, (0..count).map(function).collect::<Result<Vec<_>, String>>()?.leak()))
    }
}

impl Library {
    fn load(&'static self, load_info: &OwnedTerm) -> Result<(), String> {
        let mut loaded_with = lock(&self.loaded_with);
        match (&*loaded_with, self.load) {
            (Some(first), _) if first != load_info => {
                return Err(format!("this OS process has loaded it already, with the load info {first}"));
            }
            (None, Some(load)) => {
                // SAFETY: the callback is given what the manual says, and the term is copied to its environment.
                let (status, refusal) = Env::for_callback(self, Role::Loading, |env| unsafe {
                    match (HOST.terms.owned_term)((*env).heap.cast(), load_info.as_raw()) {
                        0 => (0, Some("its load info reaches a mutable array".to_owned())),
                        info => (load(env.cast(), self.private.as_ptr(), info), (*env).take_refusal()),
                    }
                });
                refusal.map_or(Ok(()), Err)?;
                if status != 0 {
                    return Err(format!("its `load` callback returned {status} for the load info {load_info}"));
                }
            }
            _ => {}
        }
        *loaded_with = Some(load_info.clone());
        Ok(())
    }
}

/// Runs the callbacks that `ERL_NIF_OPT_ON_HALT` has set.
pub extern "C" fn halt() {
    let libraries: Vec<_> = lock(&LIBRARIES).values().map(|known| known.0).collect();
    for library in libraries.into_iter().filter(|library| lock(&library.loaded_with).is_some()) {
        // SAFETY: the library is loaded, and asked for this.
        library.on_halt.get().inspect(|on_halt| unsafe { on_halt(*library.private.as_ptr()) });
    }
}
