//! Resources: provider objects whose payload is the library's.
//!
//! A destructor never runs inside other code of a library, which may hold a lock that it needs. It waits
//! until that returns.

use super::{Callback, give, monitors};
use crate::call;
use crate::env::{Env, Role};
use crate::layout::{Destructor, Down, DynamicCall, TypeInit};
use crate::library::{self, Library};
use loomvm_abi::{Call, OK, Object, Status, Str, TypeDescriptor};
use loomvm_terms::Term;
use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::ptr::{NonNull, null, null_mut};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

/// `ERL_NIF_RT_CREATE`. A library is loaded once, so there is never a type to take over.
const CREATE: c_int = 1;
/// The count of a resource while its destructor runs.
const DESTROYING: usize = 1 << 62;
/// The documentation of every type of resource. Its address tells them from other providers' types.
static MARK: [u8; 14] = *b"A NIF resource";

#[repr(C)]
pub(super) struct ResourceType {
    descriptor: TypeDescriptor,
    pub library: &'static Library,
    name: &'static str,
    destructor: Option<Destructor>,
    pub down: Option<Down>,
    dynamic_call: Option<DynamicCall>,
}

/// What comes before a payload.
#[repr(C, align(16))]
pub(super) struct Resource {
    object: Object,
    size: usize,
    next_dead: *mut Resource,
}

// The resources that wait for their destructors.
thread_local!(static DEAD: Cell<*mut Resource> = const { Cell::new(null_mut()) });

impl Resource {
    pub fn of(payload: *mut c_void) -> *mut Self {
        payload.cast::<Self>().wrapping_sub(1)
    }

    pub fn payload(resource: *mut Self) -> *mut c_void {
        resource.wrapping_add(1).cast()
    }

    pub fn ty(&self) -> &'static ResourceType {
        // SAFETY: a resource's descriptor is the start of its type, which is never freed.
        unsafe { &*self.object.descriptor.cast() }
    }

    pub fn is_dying(&self) -> bool {
        !(1..DESTROYING).contains(&self.object.count.load(Acquire))
    }

    fn layout(size: usize) -> Layout {
        let layout = Layout::from_size_align(size.saturating_add(size_of::<Self>()), align_of::<Self>());
        layout.unwrap_or_else(|_| alloc::handle_alloc_error(Layout::new::<Self>()))
    }
}

/// A reference to a resource.
pub(super) struct Held(pub *mut Resource);

// SAFETY: it only counts, atomically, and the manual lets any thread run a destructor.
unsafe impl Send for Held {}
// SAFETY: as for `Send`.
unsafe impl Sync for Held {}

impl Held {
    /// # Safety
    /// `payload` must be that of a live resource.
    pub unsafe fn another(payload: *mut c_void) -> Self {
        // SAFETY: passed on from the caller.
        unsafe { (*Resource::of(payload)).object.retain() };
        Self(Resource::of(payload))
    }

    /// A reference, unless the last one has gone.
    ///
    /// # Safety
    /// The resource must not have been freed.
    pub unsafe fn revive(resource: *mut Resource) -> Option<Self> {
        // SAFETY: passed on from the caller.
        let count = unsafe { &(*resource).object.count };
        count.fetch_update(Acquire, Relaxed, |count| (count > 0).then_some(count + 1)).ok().map(|_| Self(resource))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: it holds a reference, and after the last nothing else has the resource.
        unsafe {
            if (*self.0).object.count.fetch_sub(1, AcqRel) == 1 {
                bury(self.0);
            }
        }
    }
}

unsafe extern "C" fn finalize(_: *mut Call, object: *mut Object) -> Status {
    // SAFETY: the object is a resource. The VM leaves a count of one as it is, taking that for the last reference, but a
    // monitor may revive it meanwhile. So such a reference is still counted, and is given up here.
    unsafe { if (*object).count.load(Acquire) == 0 { bury(object.cast()) } else { drop(Held(object.cast())) } }
    OK
}

/// # Safety
/// The resource's last reference must be gone.
unsafe fn bury(resource: *mut Resource) {
    monitors::forget_all(resource);
    // SAFETY: passed on from the caller.
    let library = unsafe {
        (*resource).next_dead = DEAD.replace(resource);
        (*resource).ty().library
    };
    if call::running().is_null() {
        // The end of the outermost callback destroys what is dead.
        Env::for_callback(library, Role::Callback, |_| ());
    }
}

#[inline(always)]
pub fn has_dead() -> bool {
    !DEAD.get().is_null()
}

#[cold]
pub fn destroy_dead() {
    while let Some(resource) = NonNull::new(DEAD.get()).map(NonNull::as_ptr) {
        // SAFETY: only the list has the resource, which `enif_alloc_resource` made.
        unsafe {
            DEAD.set((*resource).next_dead);
            let ty = (*resource).ty();
            if let Some(destructor) = ty.destructor {
                // A destructor may keep and release its resource, which must not bury it again.
                (*resource).object.count.store(DESTROYING, Relaxed);
                Env::for_callback(ty.library, Role::Callback, |env| {
                    destructor(env.cast(), Resource::payload(resource))
                });
            }
            alloc::dealloc(resource.cast(), Resource::layout((*resource).size));
        }
    }
}

/// # Safety
/// `name` must be null or a C string, and `tried` null or writable.
unsafe fn open_type(
    env: &Env,
    name: *const c_char,
    (destructor, down, dynamic_call): (Option<Destructor>, Option<Down>, Option<DynamicCall>),
    flags: c_int,
    tried: *mut c_int,
) -> *const ResourceType {
    let library = env.library.filter(|_| env.role == Role::Loading && flags & CREATE != 0);
    // SAFETY: passed on from the caller.
    let name = unsafe {
        give(tried, Some(if library.is_some() { CREATE } else { flags }));
        library::name(name)
    };
    library.map_or(null(), |library| {
        let (name, doc) = (&*name.unwrap_or_default().leak(), Str { data: MARK.as_ptr(), length: MARK.len() });
        let descriptor = TypeDescriptor { finalize, is_leaf: true, name: Str::new(name), doc };
        Box::into_raw(Box::new(ResourceType { descriptor, library, name, destructor, down, dynamic_call }))
    })
}

fn resource_in(term: Term) -> Option<*mut Resource> {
    // SAFETY: the term keeps its object alive.
    let object =
        term.as_object().filter(|object| unsafe { (*object.as_ref().descriptor).doc.data } == MARK.as_ptr())?;
    Some(object.as_ptr().cast())
}

api! {
    fn enif_open_resource_type(
        env: &mut Env, _module: *const c_char, name: *const c_char, destructor: Callback<Destructor>, flags: c_int, tried: *mut c_int,
    ) -> *const ResourceType {
        open_type(env, name, (destructor.0, None, None), flags, tried)
    }
    /// The struct may end after `down`.
    fn enif_open_resource_type_x(env: &mut Env, name: *const c_char, init: *const TypeInit, flags: c_int, tried: *mut c_int) -> *const ResourceType {
        open_type(env, name, ((*init).dtor, (*init).down, None), flags, tried)
    }
    fn enif_init_resource_type(env: &mut Env, name: *const c_char, init: *const TypeInit, flags: c_int, tried: *mut c_int) -> *const ResourceType {
        let has = |member: c_int| (*init).members >= member;
        let callbacks = (
            if has(1) { (*init).dtor } else { None },
            if has(3) { (*init).down } else { None },
            if has(4) { (*init).dyncall } else { None },
        );
        open_type(env, name, callbacks, flags, tried)
    }

    fn enif_alloc_resource(ty: *const ResourceType, size: usize) -> *mut c_void {
        let layout = Resource::layout(size);
        let resource = NonNull::new(alloc::alloc(layout)).unwrap_or_else(|| alloc::handle_alloc_error(layout)).cast();
        resource.write(Resource { object: Object::new(ty.cast()), size, next_dead: null_mut() });
        Resource::payload(resource.as_ptr())
    }
    fn enif_keep_resource(payload: *mut c_void) {
        (*Resource::of(payload)).object.retain();
    }
    fn enif_release_resource(payload: *mut c_void) {
        drop(Held(Resource::of(payload)));
    }
    fn enif_sizeof_resource(payload: *mut c_void) -> usize {
        (*Resource::of(payload)).size
    }
    fn enif_make_resource(env: &mut Env, payload: *mut c_void) -> Term {
        let resource = Resource::of(payload);
        // One that is being destroyed cannot live on, so its term is a plain reference.
        if (*resource).is_dying() {
            return env.heap().new_reference();
        }
        (*resource).object.retain();
        env.heap().object(resource.cast())
    }
    fn enif_get_resource(_env: *mut Env, term: Term, ty: *const ResourceType, payload: *mut *mut c_void) -> bool {
        let object = term.as_object().filter(|object| object.as_ref().descriptor == ty.cast());
        give(payload, object.map(|object| Resource::payload(object.as_ptr().cast())))
    }
    fn enif_dynamic_resource_call(env: *mut Env, module: Term, name: Term, term: Term, data: *mut c_void) -> c_int {
        let Some(resource) = resource_in(term) else { return 1 };
        let (ty, is_atom) = ((*resource).ty(), |term: Term, text: &str| term.as_atom().is_some_and(|atom| atom.text() == text));
        let Some(code) = ty.dynamic_call.filter(|_| is_atom(module, &ty.library.module) && is_atom(name, ty.name)) else {
            return 1;
        };
        let caller = (*env).library.replace(ty.library);
        code(env.cast(), Resource::payload(resource), data);
        (*env).library = caller;
        0
    }
}
