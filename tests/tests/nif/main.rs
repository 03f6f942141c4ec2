//! Erlang NIF libraries, in every tier. The ignored tests need the Debian packages that `docs/nif.md` lists.
#![cfg(all(target_os = "linux", target_pointer_width = "64"))]

mod debian;
mod in_c;
mod rustler;

use loomvm::{OwnedTerm, Plugin, Process, Program, Value};
use std::path::Path;

fn term(text: &str) -> OwnedTerm {
    text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn open(path: impl AsRef<Path>, load_info: &str) -> Plugin {
    loomvm_nif::open(path, term(load_info)).unwrap_or_else(|error| panic!("{error}"))
}

const HELPERS: &str = r#"
    func.decl import("erlang", "self") @own_pid() -> (term)
    func.decl import("erlang", "spawn") @start(%closure: term) -> (term)
    func.decl import("erlang", "send") @post(%to: term, %message: term) -> (term)
    func.decl import("erlang", "garbage_collect") @sweep() -> (term)
    func.def public @self_0() -> (term) {
      %pid = func.call @own_pid() : () -> (term)
      func.return %pid : term
    }
    func.def public @receive_0() -> (term) {
      %found, %message = proc.receive
      func.return %message : term
    }
    func.def public @waiter_0() -> (term) {
      %body = term.fun @receive_0()
      %pid = func.call @start(%body) : (term) -> (term)
      func.return %pid : term
    }
    func.def public @post_1(%to: term) -> (term) {
      %sent = func.call @post(%to, %to) : (term, term) -> (term)
      func.return %sent : term
    }
    func.def public @collect_0() -> (term) {
      %done = func.call @sweep() : () -> (term)
      func.return %done : term
    }
"#;

/// A process that can call each function of a library, and those of `HELPERS`.
struct Caller(Process);

impl Caller {
    fn in_every_tier(plugin: &Plugin, mut test: impl FnMut(&mut Self)) {
        let (mut source, module) = (HELPERS.to_owned(), &plugin.interface().namespace);
        for export in &plugin.interface().exports {
            let (name, arity) = (&export.name, export.signature.params.len());
            let list =
                |form: &str| (0..arity).map(|n| form.replace('N', &n.to_string())).collect::<Vec<_>>().join(", ");
            let (params, args, types) = (list("%aN: term"), list("%aN"), list("term"));
            source += &format!(
                "func.decl import({module:?}, {name:?}) @nif_{name}_{arity}({params}) -> (term)
                 func.def public @{name}_{arity}({params}) -> (term) {{
                   %r = func.call @nif_{name}_{arity}({args}) : ({types}) -> (term)
                   func.return %r : term
                 }}\n"
            );
        }
        let programs = loomvm_tests::programs(&source, |engine| engine.register_plugin(plugin).unwrap());
        programs.for_each(|program: Program| test(&mut Self(program.process().unwrap())));
    }

    fn attempt(&mut self, name: &str, args: &[&OwnedTerm]) -> Result<OwnedTerm, loomvm::Error> {
        let mut args: Vec<_> = args.iter().map(|&arg| Value::from(arg.clone())).collect();
        let Value::Term(result) = self.0.call(&format!("{name}_{}", args.len()), &mut args)?.remove(0) else {
            panic!()
        };
        Ok(result)
    }

    fn call(&mut self, name: &str, args: &[&OwnedTerm]) -> OwnedTerm {
        self.attempt(name, args).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// `ok` or the class of the exception, a tab, and the result or reason. `args` is a list.
    fn outcome(&mut self, name: &str, args: &str) -> String {
        let args: Vec<_> = term(args).term().as_list().unwrap().into_iter().map(OwnedTerm::from).collect();
        match self.attempt(name, &args.iter().collect::<Vec<_>>()).map_err(|error| (error.exception(), error)) {
            Ok(result) => format!("ok\t{result}"),
            Err((Some(raised), _)) => format!("{}\t{}", raised.class.name(), raised.reason),
            Err((None, error)) => panic!("{name}: {error}"),
        }
    }
}
