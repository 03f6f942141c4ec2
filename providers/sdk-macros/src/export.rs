//! Writes one export's two entries and its row of the function table.

use crate::model::{Export, Input};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

pub fn row(export: &Export) -> TokenStream {
    let Export { path, name, doc, flags, conditions, output, .. } = export;
    let (mut params, mut names, mut args) = (Vec::new(), Vec::new(), Vec::new());
    let mut lends = Vec::new();
    for (index, input) in export.inputs.iter().enumerate() {
        let position = syn::Index::from(params.len());
        let (span, lend) = match input {
            Input::State => (path.span(), quote!(loom_scope.state::<LoomState>(&LOOM_PROVIDER.0))),
            Input::Process => (path.span(), quote!(loom_scope.process_state::<LoomProcess>(&LOOM_PROVIDER.0))),
            Input::Env => (path.span(), quote!(loom_scope.env())),
            Input::Loom { name, ty } => {
                let param = quote_spanned!(ty.span()=> <#ty as ::loomvm_sdk::Param>);
                let lend = quote_spanned!(ty.span()=> #param::lend(&mut loom_held.#position, loom_scope, #position)?);
                params.push(param);
                names.push(name);
                (ty.span(), lend)
            }
        };
        // With the parameter's span, so that a type that differs is reported there.
        let arg = format_ident!("loom_argument_{index}", span = span);
        lends.push(quote!(let #arg = unsafe { #lend };));
        args.push(arg);
    }
    let (count, positions) = (params.len(), 0..params.len());
    let words: Vec<_> = positions.clone().map(|position| format_ident!("word_{position}")).collect();
    let check_env =
        export.inputs.iter().any(|input| matches!(input, Input::Env)).then(|| quote!(loom_scope.check_env()?;));
    let returns = quote_spanned!(output.span()=> <#output as ::loomvm_sdk::Returns>);
    let entries = if export.is_async {
        let future = quote_spanned!(path.span()=> loom_sdk::sendable(#path(#(#args),*)));
        quote! {
            {
                unsafe extern "C" fn uniform(call: *mut loom_sdk::abi::Call, args: *const u64, _: *mut u64) -> u64 {
                    let held = unsafe { (#(#params::hold(loom_sdk::Word::from_slot(*args.add(#positions))),)*) };
                    let body = async move {
                        let loans: [::core::cell::Cell<loom_sdk::Loan>; #count] = ::core::array::from_fn(|_| ::core::default::Default::default());
                        let (loom_scope, mut loom_held) = (&unsafe { loom_sdk::Scope::new(call, &loans) }, held);
                        #(#lends)*
                        let ready = ::loomvm_sdk::Returns::prepare(#future.await, loom_scope)?;
                        #check_env
                        ::core::result::Result::Ok(ready)
                    };
                    unsafe { loom_sdk::suspend::<#output, _>(call, body) }
                }

                (uniform, ::core::ptr::null())
            }
        }
    } else {
        quote! {
            {
                unsafe extern "C" fn uniform(call: *mut loom_sdk::abi::Call, args: *const u64, results: *mut u64) -> u64 {
                    unsafe {
                        let reply = direct(call, #(loom_sdk::Word::from_slot(*args.add(#positions)),)* results.wrapping_add(1));
                        loom_sdk::publish_first::<#output>(reply, results)
                    }
                }

                #[inline(always)]
                unsafe extern "C" fn direct(call: *mut loom_sdk::abi::Call, #(#words: #params::Abi,)* rest: *mut u64) -> loom_sdk::abi::Reply {
                    let body = |loom_scope: &loom_sdk::Scope<'_>, ready: &mut ::core::option::Option<#returns::Ready>| {
                        let mut loom_held = unsafe { (#(#params::hold(#words),)*) };
                        #(#lends)*
                        *ready = ::core::option::Option::Some(::loomvm_sdk::Returns::prepare(#path(#(#args),*), loom_scope)?);
                        #check_env
                        ::core::result::Result::Ok(())
                    };
                    unsafe { loom_sdk::trampoline::<#output, #count>(call, rest, body) }
                }

                (uniform, direct as *const ::core::ffi::c_void)
            }
        }
    };
    quote! {
        #(#conditions)*
        loom_sdk::describe_function(
            [#name, #doc],
            const { &[#(loom_sdk::named(#params::FIELD, #names)),*] },
            const { &#returns::FIELDS },
            0 #(| loom_sdk::abi::#flags)*,
            #entries,
        )
    }
}
