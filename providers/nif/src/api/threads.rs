//! Threads, locks and thread-specific data, all of POSIX.

use super::{Callback, processes};
use crate::env::lock;
use crate::layout::ThreadOptions;
use libc::{pthread_cond_t, pthread_key_t, pthread_mutex_t, pthread_rwlock_t, pthread_t};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr::null;
use std::sync::Mutex;

/// A stack's size is suggested in kilowords.
const KILOWORD: usize = 1024 * size_of::<usize>();

/// The names of the threads that have not been joined.
static NAMES: Mutex<BTreeMap<pthread_t, CString>> = Mutex::new(BTreeMap::new());

struct Named<T> {
    raw: T,
    name: CString,
}

/// # Safety
/// `name` must be null or a C string.
unsafe fn copy_name(name: *const c_char) -> CString {
    // SAFETY: passed on from the caller.
    if name.is_null() { c"unknown".into() } else { unsafe { CStr::from_ptr(name) }.into() }
}

/// Exports the functions that each kind of lock has, and then those that are one call of POSIX.
macro_rules! locks {
    ($($raw:ty = $initial:ident, $create:ident, $name:ident, $destroy:ident => $end:ident;
       $($plain:ident => $posix:ident),*; $($trying:ident => $posix_trying:ident),*;)*) => {$(api! {
        fn $create(name: *const c_char) -> *mut Named<$raw> {
            Box::into_raw(Box::new(Named { raw: libc::$initial, name: copy_name(name) }))
        }
        fn $name(lock: *mut Named<$raw>) -> *const c_char {
            (*lock).name.as_ptr()
        }
        fn $destroy(lock: *mut Named<$raw>) {
            if !lock.is_null() {
                libc::$end(&raw mut (*lock).raw);
                drop(Box::from_raw(lock));
            }
        }
        $(fn $plain(lock: *mut Named<$raw>) {
            libc::$posix(&raw mut (*lock).raw);
        })*
        $(fn $trying(lock: *mut Named<$raw>) -> c_int {
            libc::$posix_trying(&raw mut (*lock).raw)
        })*
    })*};
}

locks! {
    pthread_mutex_t = PTHREAD_MUTEX_INITIALIZER, enif_mutex_create, enif_mutex_name, enif_mutex_destroy => pthread_mutex_destroy;
    enif_mutex_lock => pthread_mutex_lock, enif_mutex_unlock => pthread_mutex_unlock;
    enif_mutex_trylock => pthread_mutex_trylock;

    pthread_cond_t = PTHREAD_COND_INITIALIZER, enif_cond_create, enif_cond_name, enif_cond_destroy => pthread_cond_destroy;
    enif_cond_signal => pthread_cond_signal, enif_cond_broadcast => pthread_cond_broadcast;;

    pthread_rwlock_t = PTHREAD_RWLOCK_INITIALIZER, enif_rwlock_create, enif_rwlock_name, enif_rwlock_destroy => pthread_rwlock_destroy;
    enif_rwlock_rlock => pthread_rwlock_rdlock, enif_rwlock_runlock => pthread_rwlock_unlock,
    enif_rwlock_rwlock => pthread_rwlock_wrlock, enif_rwlock_rwunlock => pthread_rwlock_unlock;
    enif_rwlock_tryrlock => pthread_rwlock_tryrdlock, enif_rwlock_tryrwlock => pthread_rwlock_trywrlock;
}

api! {
    fn enif_cond_wait(condition: *mut Named<pthread_cond_t>, mutex: *mut Named<pthread_mutex_t>) {
        libc::pthread_cond_wait(&raw mut (*condition).raw, &raw mut (*mutex).raw);
    }

    fn enif_tsd_key_create(_name: *const c_char, key: *mut pthread_key_t) -> c_int {
        libc::pthread_key_create(key, None)
    }
    fn enif_tsd_key_destroy(key: pthread_key_t) {
        libc::pthread_key_delete(key);
    }
    fn enif_tsd_set(key: pthread_key_t, data: *mut c_void) {
        libc::pthread_setspecific(key, data);
    }
    fn enif_tsd_get(key: pthread_key_t) -> *mut c_void {
        libc::pthread_getspecific(key)
    }

    fn enif_thread_opts_create(_name: *const c_char) -> *mut ThreadOptions {
        Box::into_raw(Box::new(ThreadOptions { suggested_stack_size: -1 }))
    }
    fn enif_thread_opts_destroy(options: *mut ThreadOptions) {
        if !options.is_null() {
            drop(Box::from_raw(options));
        }
    }
    /// The thread starts in the library's own code, so that `enif_thread_exit` unwinds no frame of Rust.
    fn enif_thread_create(
        name: *const c_char, thread: *mut pthread_t, code: Callback<extern "C" fn(*mut c_void) -> *mut c_void>,
        argument: *mut c_void, options: *const ThreadOptions,
    ) -> c_int {
        let Some(code) = code.0 else { return libc::EINVAL };
        processes::expect_messages_for_caller();
        let (mut attributes, name) = (MaybeUninit::uninit(), copy_name(name));
        libc::pthread_attr_init(attributes.as_mut_ptr());
        if let Some(kilowords) = options.as_ref().and_then(|options| usize::try_from(options.suggested_stack_size).ok()) {
            // The thread's own variables, which are those of the whole executable, lie on its stack too.
            libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), (kilowords + 16) * KILOWORD);
        }
        // The lock makes the thread wait for its name.
        let mut names = lock(&NAMES);
        let status = libc::pthread_create(thread, attributes.as_ptr(), code, argument);
        if status == 0 {
            names.insert(*thread, name);
        }
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        status
    }
    fn enif_thread_join(thread: usize, result: *mut *mut c_void) -> c_int {
        // After the join, a new thread may have its id.
        let name = lock(&NAMES).get(&(thread as pthread_t)).map(|name| name.as_ptr());
        let status = libc::pthread_join(thread as pthread_t, result);
        let mut names = lock(&NAMES);
        if status == 0 && names.get(&(thread as pthread_t)).map(|name| name.as_ptr()) == name {
            names.remove(&(thread as pthread_t));
        }
        status
    }
    fn enif_thread_self() -> usize {
        libc::pthread_self() as usize
    }
    fn enif_equal_tids(left: usize, right: usize) -> bool {
        left == right
    }
    fn enif_thread_name(thread: usize) -> *const c_char {
        lock(&NAMES).get(&(thread as pthread_t)).map_or(null(), |name| name.as_ptr())
    }
}
