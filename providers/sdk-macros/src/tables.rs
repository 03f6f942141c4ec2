//! Writes a provider's tables, its hooks and the functions that hand it to a host.

use crate::export;
use crate::model::{Foreign, Object, Provider};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

pub fn generate(provider: &Provider) -> TokenStream {
    let Provider { namespace, doc, objects, .. } = provider;
    let type_count = objects.len();
    let type_rows = objects.iter().map(|Object { ident, doc, .. }| quote!(loom_sdk::describe_type::<#ident>(#doc)));
    let object_impls = objects.iter().enumerate().map(|(row, object)| object_impl(namespace, row, object));
    let foreign_impls = provider
        .foreigners
        .iter()
        .map(|Foreign { ident, namespace, name }| handle_type(ident, namespace, name, quote!(None)));
    let function_rows = provider.exports.iter().map(export::row);
    let present = provider.exports.iter().map(|export| &export.conditions).map(|conditions| quote!(#(#conditions)* ()));
    let or_unit = |ident: &Option<syn::Ident>| ident.as_ref().map_or_else(|| quote!(()), ToTokens::to_token_stream);
    let (state, process) = (or_unit(&provider.state), or_unit(&provider.process));
    let make_state = provider
        .load
        .as_ref()
        .map_or_else(|| quote!(<#state as ::core::default::Default>::default), |load| quote!(self::#load));
    let unload_hook = match &provider.unload {
        Some((hook, true)) => quote!(self::#hook),
        Some((hook, false)) => quote!(|_| self::#hook()),
        None => quote!(|_| ()),
    };
    let provider_with = provider.state.iter().map(|state| {
        quote! {
            /// This provider with a state from the host, which takes the place of its `#[load]` function.
            #[allow(dead_code, private_interfaces)]
            pub fn provider_with(state: #state) -> ::loomvm_sdk::Provider {
                unsafe { ::loomvm_sdk::Provider::new(&LOOM_PROVIDER, ::core::option::Option::Some(::std::boxed::Box::new(state))) }
            }
        }
    });
    quote! {
        /// This provider, for a host that links it statically.
        #[allow(dead_code)]
        pub fn provider() -> ::loomvm_sdk::Provider {
            unsafe { ::loomvm_sdk::Provider::new(&LOOM_PROVIDER, ::core::option::Option::None) }
        }

        #(#provider_with)*

        #[allow(clippy::all, clippy::undocumented_unsafe_blocks, non_local_definitions, unused)]
        static LOOM_PROVIDER: ::loomvm_sdk::internal::Shared<::loomvm_sdk::internal::abi::Provider> = {
            use ::core::ffi::c_void;
            use ::core::option::Option::{None, Some};
            use ::loomvm_sdk::internal as loom_sdk;

            type LoomState = #state;
            type LoomProcess = #process;

            #(#object_impls)*
            #(#foreign_impls)*

            static LOOM_TYPES: loom_sdk::Shared<[loom_sdk::abi::TypeDescriptor; #type_count]> = loom_sdk::Shared([#(#type_rows),*]);
            static LOOM_FUNCTIONS: loom_sdk::Shared<[loom_sdk::abi::FunctionDescriptor; <[()]>::len(&[#(#present),*])]> =
                loom_sdk::Shared([#(#function_rows),*]);

            unsafe extern "C" fn loom_load(call: *mut loom_sdk::abi::Call, host: *const loom_sdk::abi::Host, state: *mut *mut c_void) -> u64 {
                let make = #make_state;
                unsafe { loom_sdk::load::<LoomState, _>(call, host, state, make) }
            }

            unsafe extern "C" fn loom_unload(state: *mut c_void) {
                let hook: fn(&LoomState) = #unload_hook;
                unsafe { loom_sdk::unload::<LoomState>(state, hook) }
            }

            loom_sdk::inventory::submit! {
                loom_sdk::PluginEntry { tables: &LOOM_PROVIDER, is_primary: ::core::option_env!("CARGO_PRIMARY_PACKAGE").is_some() }
            }

            loom_sdk::Shared(loom_sdk::abi::Provider {
                load: Some(loom_load),
                unload: Some(loom_unload),
                end_process: Some(loom_sdk::end_process::<LoomProcess>),
                ..loom_sdk::describe_provider([#namespace, #doc], &LOOM_TYPES.0, &LOOM_FUNCTIONS.0)
            })
        };
    }
}

fn object_impl(namespace: &str, row: usize, object: &Object) -> TokenStream {
    let ident = &object.ident;
    let handle_type = handle_type(ident, namespace, &object.name, quote!(Some(&LOOM_TYPES.0[#row])));
    let access = if object.is_mutable { quote!(Flagged) } else { quote!(Unflagged) };
    quote! {
        #handle_type

        unsafe impl ::loomvm_sdk::Object for #ident {
            type Access = loom_sdk::#access;
        }
    }
}

fn handle_type(ident: &syn::Ident, namespace: &str, name: &str, descriptor: TokenStream) -> TokenStream {
    quote! {
        unsafe impl ::loomvm_sdk::HandleType for #ident {
            const NAMESPACE: &'static str = #namespace;
            const NAME: &'static str = #name;

            #[inline]
            fn descriptor() -> ::core::option::Option<&'static loom_sdk::abi::TypeDescriptor> {
                #descriptor
            }
        }
    }
}
