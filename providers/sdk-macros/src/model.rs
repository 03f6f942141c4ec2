//! What a provider module declares.

use proc_macro2::TokenStream;
use syn::{Attribute, Ident, Type};

#[derive(Default)]
pub struct Provider {
    pub namespace: String,
    pub doc: String,
    pub objects: Vec<Object>,
    pub foreigners: Vec<Foreign>,
    pub exports: Vec<Export>,
    pub state: Option<Ident>,
    pub process: Option<Ident>,
    pub load: Option<Ident>,
    /// With whether it takes the state.
    pub unload: Option<(Ident, bool)>,
}

pub struct Object {
    pub ident: Ident,
    pub name: String,
    pub doc: String,
    pub is_mutable: bool,
}

pub struct Foreign {
    pub ident: Ident,
    pub namespace: String,
    pub name: String,
}

pub struct Export {
    /// The expression that names the Rust function.
    pub path: TokenStream,
    pub name: String,
    pub doc: String,
    /// Names of the ABI's flag constants.
    pub flags: Vec<Ident>,
    /// Its `cfg` attributes, which its row must share.
    pub conditions: Vec<Attribute>,
    pub inputs: Vec<Input>,
    pub is_async: bool,
    /// This and the parameter types name no `Self` and only `'static`, so that they can stand anywhere.
    pub output: Type,
}

pub enum Input {
    Loom {
        name: String,
        ty: Box<Type>,
    },
    State,
    Process,
    /// Marked `#[env]`.
    Env,
}
