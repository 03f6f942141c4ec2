//! Reads a provider module, and takes the SDK's attributes out of it.

use crate::model::{Export, Foreign, Input, Object, Provider};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::Parser;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Error, FnArg, Ident, ImplItem, Item, LitStr, Meta, Result, Type, parse_quote};

pub fn scan(options: TokenStream, module: &mut syn::ItemMod) -> Result<Provider> {
    let mut namespace = None;
    let parser = syn::meta::parser(|option| {
        text_option(&option, "namespace", &mut namespace)?.ok_or_else(|| option.error("expected `namespace = \"..\"`"))
    });
    parser.parse2(options)?;
    let namespace = namespace.ok_or_else(|| {
        Error::new_spanned(&module.ident, "a provider needs a namespace: `#[provider(namespace = \"..\")]`")
    })?;
    let mut provider = Provider { namespace, doc: doc(&module.attrs), ..Provider::default() };
    let Some((_, items)) = &mut module.content else {
        return Err(Error::new_spanned(module, "a provider module needs its body in braces"));
    };
    for item in items.iter_mut() {
        match item {
            Item::Struct(syn::ItemStruct { attrs, ident, generics, .. })
            | Item::Enum(syn::ItemEnum { attrs, ident, generics, .. }) => {
                scan_type(&mut provider, attrs, ident, generics)?;
            }
            Item::Fn(function) => scan_function(&mut provider, &mut function.attrs, &mut function.sig, None)?,
            Item::Impl(block) => {
                for member in &mut block.items {
                    if let ImplItem::Fn(method) = member {
                        scan_function(&mut provider, &mut method.attrs, &mut method.sig, Some(&block.self_ty))?;
                    }
                }
            }
            _ => {}
        }
    }
    // This only chooses which types get a flag. If it misses one, the type checker says so.
    let mut borrowed = MutablyBorrowed(&mut provider.objects);
    for input in provider.exports.iter_mut().flat_map(|export| &mut export.inputs) {
        if let Input::Loom { ty, .. } = input {
            borrowed.visit_type_mut(ty);
        }
    }
    Ok(provider)
}

fn scan_type(
    provider: &mut Provider,
    attrs: &mut Vec<Attribute>,
    ident: &Ident,
    generics: &syn::Generics,
) -> Result<()> {
    let count = attrs.len();
    if let Some(attribute) = take(attrs, "object") {
        let (mut name, mut is_mutable) = (None, false);
        options(&attribute, "`name = \"..\"` or `mutable`", |option| {
            is_mutable |= option.path.is_ident("mutable");
            Ok(text_option(option, "name", &mut name)?.is_some() || option.path.is_ident("mutable"))
        })?;
        let name = name.unwrap_or_else(|| heck::AsSnakeCase(ident.unraw().to_string()).to_string());
        if provider.objects.iter().any(|other| other.name == name) {
            return Err(Error::new_spanned(ident, format!("this provider already has a type named `{name}`")));
        }
        provider.objects.push(Object { ident: ident.clone(), name, doc: doc(attrs), is_mutable });
    }
    if let Some(attribute) = take(attrs, "foreign") {
        let (mut namespace, mut name) = (None, None);
        let expected = "`namespace = \"..\"` and `name = \"..\"`";
        options(&attribute, expected, |option| {
            Ok(text_option(option, "namespace", &mut namespace)?.or(text_option(option, "name", &mut name)?).is_some())
        })?;
        let (namespace, name) =
            namespace.zip(name).ok_or_else(|| Error::new_spanned(&attribute, format!("expected {expected}")))?;
        provider.foreigners.push(Foreign { ident: ident.clone(), namespace, name });
    }
    take_unique(attrs, "state", &mut provider.state, ident.clone())?;
    take_unique(attrs, "process", &mut provider.process, ident.clone())?;
    if attrs.len() != count && !generics.params.is_empty() {
        return Err(Error::new_spanned(generics, "a provider's type cannot be generic, or borrow"));
    }
    Ok(())
}

fn scan_function(
    provider: &mut Provider,
    attrs: &mut Vec<Attribute>,
    signature: &mut syn::Signature,
    owner: Option<&Type>,
) -> Result<()> {
    let ident = signature.ident.clone();
    if owner.is_none() {
        take_unique(attrs, "load", &mut provider.load, ident.clone())?;
        take_unique(attrs, "unload", &mut provider.unload, (ident.clone(), !signature.inputs.is_empty()))?;
    }
    let Some(attribute) = take(attrs, "export") else { return Ok(()) };
    let (mut name, mut flags) = (None, Vec::new());
    options(&attribute, "`name = \"..\"`, `pure`, `dirty_cpu` or `dirty_io`", |option| {
        let flag = ["pure", "dirty_cpu", "dirty_io"].into_iter().find(|flag| option.path.is_ident(flag));
        flags.extend(flag.map(|flag| format_ident!("FLAG_{}", flag.to_uppercase())));
        Ok(flag.is_some() || text_option(option, "name", &mut name)?.is_some())
    })?;
    refuse_unexportable(signature)?;
    let is_async = signature.asyncness.is_some();
    if is_async && !flags.is_empty() {
        return Err(Error::new_spanned(signature.asyncness, "an `async` export is neither pure nor dirty"));
    }
    flags.extend(is_async.then(|| format_ident!("FLAG_MAY_YIELD")));
    let name = name.unwrap_or_else(|| ident.unraw().to_string());
    let conditions: Vec<Attribute> =
        attrs.iter().filter(|attribute| attribute.path().is_ident("cfg")).cloned().collect();
    let mut inputs = Vec::new();
    for argument in &mut signature.inputs {
        let input = scan_input(argument, owner)?;
        if matches!(input, Input::Process) && inputs.iter().any(|other| matches!(other, Input::Process)) {
            return Err(Error::new_spanned(argument, "the process state can be borrowed only once"));
        }
        inputs.push(input);
    }
    let arity = |inputs: &[Input]| inputs.iter().filter(|input| matches!(input, Input::Loom { .. })).count();
    if conditions.is_empty()
        && provider.exports.iter().any(|other| other.name == name && arity(&other.inputs) == arity(&inputs))
    {
        return Err(Error::new_spanned(
            ident,
            format!("this provider already exports `{name}`; rename one with `#[export(name = \"..\")]`"),
        ));
    }
    let output = match &signature.output {
        syn::ReturnType::Default => parse_quote!(()),
        syn::ReturnType::Type(_, ty) => standalone(ty, owner),
    };
    let path = owner.map_or_else(|| quote!(self::#ident), |owner| quote!(<#owner>::#ident));
    provider.exports.push(Export { path, name, doc: doc(attrs), flags, conditions, inputs, is_async, output });
    Ok(())
}

fn refuse_unexportable(signature: &syn::Signature) -> Result<()> {
    let generic = signature.generics.params.iter().find(|param| !matches!(param, syn::GenericParam::Lifetime(_)));
    let faults = [
        (signature.unsafety.to_token_stream(), "an export cannot be `unsafe`: any Loom program may call it"),
        (generic.to_token_stream(), "an export cannot be generic: it has one Loom signature"),
    ];
    faults
        .into_iter()
        .find(|fault| !fault.0.is_empty())
        .map_or(Ok(()), |(tokens, message)| Err(Error::new_spanned(tokens, message)))
}

fn scan_input(argument: &mut FnArg, owner: Option<&Type>) -> Result<Input> {
    let (name, ty) = match argument {
        FnArg::Receiver(receiver) if !matches!(*receiver.ty, Type::Reference(_)) => {
            return Err(Error::new_spanned(
                receiver,
                "other handles may name this object: take `&self`, `&mut self` or `this: Ref<Self>`",
            ));
        }
        FnArg::Receiver(receiver) => ("self".to_owned(), &receiver.ty),
        FnArg::Typed(typed) => {
            for (marker, input) in [("state", Input::State), ("process", Input::Process), ("env", Input::Env)] {
                if take(&mut typed.attrs, marker).is_some() {
                    return Ok(input);
                }
            }
            let name = if let syn::Pat::Ident(pattern) = &*typed.pat {
                pattern.ident.unraw().to_string()
            } else {
                String::new()
            };
            (name, &typed.ty)
        }
    };
    if let Type::Reference(syn::TypeReference { lifetime: Some(lifetime), .. }) = &**ty
        && lifetime.ident == "static"
    {
        let message =
            "an argument is borrowed only for the call; to keep it, take `String`, `Vec<u8>`, `Ref<T>` or `&Ref<T>`";
        return Err(Error::new_spanned(lifetime, message));
    }
    Ok(Input::Loom { name, ty: Box::new(standalone(ty, owner)) })
}

/// `ty` with `Self` replaced and every lifetime `'static`. What the export is called with still
/// borrows only for the call.
fn standalone(ty: &Type, owner: Option<&Type>) -> Type {
    struct Rewrite<'a>(Option<&'a Type>);

    impl VisitMut for Rewrite<'_> {
        fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
            *lifetime = syn::Lifetime::new("'static", lifetime.span());
        }

        fn visit_type_mut(&mut self, ty: &mut Type) {
            match (&mut *ty, self.0) {
                (Type::Path(path), Some(owner)) if path.path.is_ident("Self") => *ty = owner.clone(),
                (Type::Reference(reference), _) => {
                    reference.lifetime = Some(syn::Lifetime::new("'_", reference.and_token.span))
                }
                _ => {}
            }
            visit_mut::visit_type_mut(self, ty);
        }
    }

    let mut ty = ty.clone();
    Rewrite(owner).visit_type_mut(&mut ty);
    ty
}

struct MutablyBorrowed<'a>(&'a mut [Object]);

impl VisitMut for MutablyBorrowed<'_> {
    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        if let (Some(_), Type::Path(path)) = (reference.mutability, &*reference.elem) {
            let named = self
                .0
                .iter_mut()
                .filter(|object| path.path.segments.last().is_some_and(|last| last.ident == object.ident));
            named.for_each(|object| object.is_mutable = true);
        }
    }
}

fn take(attrs: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    attrs.extract_if(.., |attribute| attribute.path().is_ident(name)).next()
}

/// Takes a marker that a provider may use once, and remembers what it was on.
fn take_unique<T>(attrs: &mut Vec<Attribute>, name: &str, place: &mut Option<T>, item: T) -> Result<()> {
    match take(attrs, name) {
        Some(attribute) if place.replace(item).is_some() => {
            Err(Error::new_spanned(attribute, format!("a provider has at most one `#[{name}]`")))
        }
        Some(attribute) => attribute.meta.require_path_only().map(drop),
        None => Ok(()),
    }
}

/// Gives each option of `attribute` to `accept`, which says whether it knows it.
fn options(
    attribute: &Attribute,
    expected: &str,
    mut accept: impl FnMut(&ParseNestedMeta<'_>) -> Result<bool>,
) -> Result<()> {
    if let Meta::Path(_) = attribute.meta {
        return Ok(());
    }
    attribute.parse_nested_meta(|option| {
        if accept(&option)? { Ok(()) } else { Err(option.error(format!("expected {expected}"))) }
    })
}

/// Reads `key = "text"` into `place`. None if the option is another.
fn text_option(option: &ParseNestedMeta<'_>, key: &str, place: &mut Option<String>) -> Result<Option<()>> {
    if !option.path.is_ident(key) {
        return Ok(None);
    }
    let literal: LitStr = option.value()?.parse()?;
    if literal.value().is_empty() || literal.value().contains('\0') {
        return Err(Error::new_spanned(literal, "a name cannot be empty or contain NUL"));
    }
    *place = Some(literal.value());
    Ok(Some(()))
}

fn doc(attrs: &[Attribute]) -> String {
    let lines = attrs.iter().filter(|attribute| attribute.path().is_ident("doc")).filter_map(|attribute| {
        let line: LitStr = syn::parse2(attribute.meta.require_name_value().ok()?.value.to_token_stream()).ok()?;
        let line = line.value();
        Some(line.strip_prefix(' ').unwrap_or(&line).to_owned())
    });
    lines.collect::<Vec<_>>().join("\n")
}
