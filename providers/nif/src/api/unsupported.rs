//! The functions that have no meaning here. Each says that it failed, and so does the call that it was used in.

use crate::call;
use std::ffi::c_int;

/// The sign that `enif_select` gives for a failure, with `ERL_NIF_SELECT_FAILED`.
const SELECT_FAILED: c_int = c_int::MIN | 1 << 3;

fn refuse(name: &str, missing: &str) {
    let message = format!("{name} is not supported: loomvm has no {missing}");
    // SAFETY: the running environment is valid, and its library waits for this function.
    match unsafe { call::running().as_mut() } {
        Some(env) => _ = env.rare().refusal.get_or_insert(message),
        None => call::warn(&message),
    }
}

/// The caller removes a C function's arguments, so these need not declare theirs.
macro_rules! unsupported {
    ($($missing:literal, $result:expr => $($name:ident)*;)*) => {$($(api! {
        fn $name() -> c_int {
            refuse(stringify!($name), $missing);
            $result
        }
    })*)*};
}

unsupported! {
    "ports", 0 => enif_get_local_port enif_is_port_alive enif_port_command enif_whereis_port;
    "polling of file descriptors", SELECT_FAILED => enif_select enif_select_x;
    "distribution", 0 => enif_get_atom_cache_index enif_max_atom_cache_index;
}
