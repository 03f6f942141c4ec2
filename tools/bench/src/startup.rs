//! Programs whose time goes to starting, loading and compiling. They exist in Loom and C.

use crate::kernels::Kernel;
use anyhow::Result;
use std::fs;
use std::path::Path;

const FUNCTIONS: u32 = 5000;

/// Writes them into `folder`.
pub fn kernels(folder: &Path) -> Result<Vec<Kernel>> {
    let kernel = |name: &str, functions: u32, spacing: u32| {
        let loom = folder.join(name).with_extension("loom");
        fs::write(&loom, in_loom(functions))?;
        fs::write(loom.with_extension("c"), in_c(functions))?;
        Ok(Kernel { name: name.into(), argument: spacing.to_string(), is_held_out: false, loom })
    };
    [("one_function", 1, 1), ("run_2_percent", FUNCTIONS, 50), ("run_all", FUNCTIONS, 1)]
        .into_iter()
        .map(|(name, functions, spacing)| kernel(name, functions, spacing))
        .collect()
}

/// Makes each function differ from the others.
fn constants(function: u32) -> [u32; 3] {
    [function * 2 + 3, function % 13 + 3, function * 7 + 1]
}

fn in_c(functions: u32) -> String {
    let each = (0..functions).map(|function| {
        let [factor, modulus, seed] = constants(function);
        format!(
            "__attribute__((noinline)) static i32 work{function}(i32 *data, i32 n) {{
               i32 hash = {seed};
               for (i32 i = 0; i < n; i++) {{
                 i32 mixed = add32(mul32(hash, {factor}), data[i]);
                 if (mixed % {modulus} == 0) data[i] = mixed ^ i; else mixed = add32(mixed, data[n - i]);
                 hash = mixed ^ shr(mixed, {modulus});
               }}
               return hash;
             }}\n"
        )
    });
    let cases: String = (0..functions)
        .map(|function| format!("case {function}: total += work{function}(data, spacing + 3); break;\n"))
        .collect();
    format!(
        "#include \"{}/kernels/kernel.h\"\n{}
         i64 kernel(i32 spacing) {{
           i32 *data = array(i32, 64);
           i64 total = 0;
           for (i32 f = 0; f < {functions}; f += spacing) switch (f) {{ {cases} }}
           return total;
         }}",
        env!("CARGO_MANIFEST_DIR"),
        each.collect::<String>()
    )
}

fn in_loom(functions: u32) -> String {
    let each = (0..functions).map(|function| {
        let [factor, modulus, seed] = constants(function);
        format!(
            "func.def noinline @work{function}(%data: buffer, %n: index) -> (i32) {{
               %origin = index.constant 0 : offset
               %view = buffer.view %data[%origin] : buffer -> view<64xi32>
               %first = index.constant 0 : index
               %step = index.constant 1 : index
               %seed = scalar.constant {seed} : i32
               %result = scf.for %i = [%first to %n step %step](%hash = %seed : i32) -> (i32) {{
                 %factor = scalar.constant {factor} : i32
                 %modulus = scalar.constant {modulus} : i32
                 %zero = scalar.constant 0 : i32
                 %element = view.load %view[%i] : view<64xi32> -> i32
                 %product = scalar.muli %hash, %factor : i32
                 %sum = scalar.addi %product, %element : i32
                 %rest = scalar.remsi %sum, %modulus : i32
                 %divides = scalar.cmpi eq, %rest, %zero : i32
                 %mixed = scf.if %divides -> (i32) {{
                   %position = index.cast %i : index to i32
                   %marked = scalar.xori %sum, %position : i32
                   view.store %marked, %view[%i] : i32, view<64xi32>
                   scf.yield %sum : i32
                 }} else {{
                   %mirror = index.sub %n, %i : index
                   %other = view.load %view[%mirror] : view<64xi32> -> i32
                   %more = scalar.addi %sum, %other : i32
                   scf.yield %more : i32
                 }}
                 %high = scalar.shrui %mixed, %modulus : i32
                 %next = scalar.xori %mixed, %high : i32
                 scf.yield %next : i32
               }}
               func.return %result : i32
             }}\n"
        )
    });
    let case = |function| {
        format!(
            "case {function} {{ %r = func.call @work{function}(%data, %n) : (buffer, index) -> (i32) scf.yield %r : i32 }}\n"
        )
    };
    format!(
        "{}func.def public @main(%spacing: index) -> (i64) {{
           %bytes = index.constant 256 : offset
           %data = buffer.alloca<private> align(4) %bytes : buffer
           %first = index.constant 0 : index
           %three = index.constant 3 : index
           %count = index.constant {functions} : index
           %n = index.add %spacing, %three : index
           %zero = scalar.constant 0 : i64
           %none = scalar.constant 0 : i32
           %total = scf.for %f = [%first to %count step %spacing](%sum = %zero : i64) -> (i64) {{
             %hash = scf.switch %f -> (i32) {{ {} default {{ scf.yield %none : i32 }} }}
             %wide = scalar.extsi %hash : i32 to i64
             %next = scalar.addi %sum, %wide : i64
             scf.yield %next : i64
           }}
           func.return %total : i64
         }}",
        each.collect::<String>(),
        (0..functions).map(case).collect::<String>()
    )
}
