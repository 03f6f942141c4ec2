//! Memory, clocks, other libraries and facts about the VM.

use super::{Callback, give};
use crate::env::{Env, Role, on_scratch};
use crate::layout::{MAJOR, MINOR, SystemInfo};
use crate::library;
use loomvm_terms::{Term, builtins};
use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Once};
use std::time::SystemTime;

const TIME_ERROR: i64 = i64::MIN;
const NANOSECONDS: c_int = 3;
const DELAY_HALT: c_int = 1;
const ON_HALT: c_int = 2;
const ON_UNLOAD_THREAD: c_int = 3;

type ErrorHandler = unsafe extern "C" fn(*mut c_void, *const c_char);

/// The units are seconds and their thousandths in turn. It rounds down.
fn convert(time: i64, from: c_int, to: c_int) -> i64 {
    let per_second = |unit: c_int| (0..=NANOSECONDS).contains(&unit).then(|| 1000i128.pow(unit as u32));
    let converted = || (i128::from(time) * per_second(to)?).div_euclid(per_second(from)?).try_into().ok();
    converted().unwrap_or(TIME_ERROR)
}

/// The nanoseconds of `erlang:monotonic_time/0`.
fn monotonic() -> i64 {
    static CLOCK: LazyLock<&builtins::Builtin> =
        LazyLock::new(|| builtins::find("erlang", "monotonic_time", 0).expect("it is a built-in"));
    on_scratch(|heap| CLOCK.call(heap, &[]).map(Term::as_i64)).flatten().unwrap_or(TIME_ERROR)
}

fn since_1970() -> std::time::Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// `{MegaSecs, Secs, MicroSecs}`.
fn timestamp(env: &mut Env, micros: usize) -> Term {
    const MILLION: usize = 1_000_000;
    env.heap().tuple(&[micros / MILLION / MILLION, micros / MILLION % MILLION, micros % MILLION].map(Term::count))
}

/// Tells `handler` why if `found` is null.
///
/// # Safety
/// The handler must be sound for `context`.
unsafe fn or_report(found: *mut c_void, handler: Callback<ErrorHandler>, context: *mut c_void) -> *mut c_void {
    if let Some(handler) = handler.0.filter(|_| found.is_null()) {
        // SAFETY: passed on from the caller.
        unsafe {
            let cause = libc::dlerror();
            handler(context, if cause.is_null() { c"the symbol is null".as_ptr() } else { cause });
        }
    }
    found
}

api! {
    fn enif_alloc(size: usize) -> *mut c_void {
        libc::malloc(size)
    }
    fn enif_realloc(memory: *mut c_void, size: usize) -> *mut c_void {
        libc::realloc(memory, size.max(1))
    }
    fn enif_free(memory: *mut c_void) {
        libc::free(memory);
    }

    fn enif_monotonic_time(unit: c_int) -> i64 {
        convert(monotonic(), NANOSECONDS, unit)
    }
    fn enif_time_offset(unit: c_int) -> i64 {
        convert((since_1970().as_nanos() as i64).wrapping_sub(monotonic()), NANOSECONDS, unit)
    }
    fn enif_convert_time_unit(time: i64, from: c_int, to: c_int) -> i64 {
        convert(time, from, to)
    }
    /// No two are the same, as with `erlang:now/0`.
    fn enif_now_time(env: &mut Env) -> Term {
        static LATEST: AtomicUsize = AtomicUsize::new(0);
        LATEST.fetch_max(since_1970().as_micros() as usize, Relaxed);
        timestamp(env, LATEST.fetch_add(1, Relaxed))
    }
    fn enif_cpu_time(env: &mut Env) -> Option<Term> {
        let mut time = std::mem::zeroed();
        if libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) != 0 {
            return env.badarg();
        }
        Some(timestamp(env, time.tv_sec as usize * 1_000_000 + time.tv_nsec as usize / 1000))
    }
    /// Each is positive and monotonic, whatever is asked for.
    fn enif_make_unique_integer(_env: *mut Env, _properties: c_int) -> Term {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        Term::count(NEXT.fetch_add(1, Relaxed))
    }

    fn enif_getenv(key: *const c_char, buffer: *mut u8, size: &mut usize) -> c_int {
        let Some(value) = std::env::var_os(OsStr::from_bytes(CStr::from_ptr(key).to_bytes())) else { return -1 };
        if value.len() >= *size {
            *size = value.len() + 1;
            return 1;
        }
        buffer.copy_from_nonoverlapping(value.as_bytes().as_ptr(), value.len());
        give(buffer.add(value.len()), Some(0));
        *size = value.len();
        0
    }
    /// The versions are those of the release whose API this is.
    fn enif_system_info(info: *mut u8, size: usize) {
        let whole = SystemInfo {
            driver_major_version: 3,
            driver_minor_version: 3,
            erts_version: c"17.0".as_ptr(),
            otp_release: c"29".as_ptr(),
            thread_support: 1,
            smp_support: 1,
            async_threads: 0,
            scheduler_threads: std::thread::available_parallelism().map_or(1, |count| count.get() as c_int),
            nif_major_version: MAJOR,
            nif_minor_version: MINOR,
            dirty_scheduler_support: 1,
        };
        info.copy_from_nonoverlapping((&raw const whole).cast(), size.min(size_of::<SystemInfo>()));
    }
    /// The name has no extension.
    fn enif_dlopen(name: *const c_char, handler: Callback<ErrorHandler>, context: *mut c_void) -> *mut c_void {
        let path = CString::from_vec_unchecked([CStr::from_ptr(name).to_bytes(), b".so"].concat());
        or_report(libc::dlopen(path.as_ptr(), libc::RTLD_NOW), handler, context)
    }
    fn enif_dlsym(library: *mut c_void, name: *const c_char, handler: Callback<ErrorHandler>, context: *mut c_void) -> *mut c_void {
        or_report(libc::dlsym(library, name), handler, context)
    }
    /// `enif_set_option`, with its argument if it has one.
    fn loomvm_nif_set_option(env: &mut Env, option: c_int, callback: Callback<unsafe extern "C" fn(*mut c_void)>) -> c_int {
        static AT_EXIT: Once = Once::new();
        match (env.library.filter(|_| env.role == Role::Loading), option, callback.0) {
            // A run waits for its calls anyway, and no library is unloaded.
            (Some(_), DELAY_HALT, _) | (Some(_), ON_UNLOAD_THREAD, Some(_)) => 0,
            (Some(library), ON_HALT, Some(callback)) => {
                AT_EXIT.call_once(|| _ = libc::atexit(library::halt));
                library.on_halt.set(callback).map_or(libc::EEXIST, |()| 0)
            }
            _ => libc::EINVAL,
        }
    }
}
