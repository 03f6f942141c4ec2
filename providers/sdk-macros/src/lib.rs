//! The attribute macro of `loomvm-sdk`, which documents it.

mod export;
mod model;
mod scan;
mod tables;

use proc_macro::TokenStream;
use quote::ToTokens;

/// Makes a module a provider: `#[loomvm_sdk::provider(namespace = "name")]`.
///
/// Within the module:
///
/// | Attribute | On | Meaning |
/// |---|---|---|
/// | `#[object]` | struct, enum | A payload type, named as in Rust but in snake case. Options: `name = ".."`, `mutable` |
/// | `#[foreign(namespace = "..", name = "..")]` | unit struct | Another provider's type, for `Ref<T>` |
/// | `#[export]` | function, method | A function for Loom. Options: `name = ".."`, `pure`, `dirty_cpu`, `dirty_io` |
/// | `#[state]` | struct, parameter | State for each engine that loads the provider, taken as `&S` |
/// | `#[process]` | struct, parameter | State for each process, made by `Default` and taken as `&mut P` |
/// | `#[load]` | function | Runs on registration, and returns the state, if any, or a `Result` |
/// | `#[unload]` | function | Runs when the engine and its programs are gone. It may take `&S` |
#[proc_macro_attribute]
pub fn provider(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut module = syn::parse_macro_input!(item as syn::ItemMod);
    let generated = scan::scan(options.into(), &mut module).map(|provider| tables::generate(&provider));
    match (generated, &mut module.content) {
        (Ok(tokens), Some((_, items))) => {
            items.push(syn::Item::Verbatim(tokens));
            module.into_token_stream().into()
        }
        (Ok(_), None) => unreachable!("the scan refuses a module without a body"),
        (Err(error), _) => error.into_compile_error().into(),
    }
}
