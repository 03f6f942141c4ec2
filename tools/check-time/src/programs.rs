//! Valid programs of about a given number of lines. All use owners and pointers, so every stage has work.

type Generator = fn(usize) -> String;

pub const ALL: [(&str, Generator); 5] = [
    ("The number of functions", functions),
    ("One straight function", straight),
    ("The blocks of one function", blocks),
    ("The owners that are live at once", owners),
    ("Both blocks and live owners", owners_across_blocks),
];

const PRELUDE: &str = r#"type.decl import("store", "item") @Item
func.decl import("store", "create") @create(i32) -> (ref<@Item>)
func.decl import("store", "read") @read(ptr<@Item>) -> (i32)
"#;

/// `count` pieces, each from its number and the next.
fn repeat(count: usize, piece: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|number| piece(number, number + 1)).collect()
}

fn one_function(body: &str) -> String {
    format!("{PRELUDE}func.def public @main(%x0: i32, %c: i1) {{\n{body}  func.return\n}}\n")
}

fn create(n: usize) -> String {
    format!("  %item{n} = func.call @create(%x0) : (i32) -> (ref<@Item>)\n")
}

fn borrow(n: usize) -> String {
    format!("  %look{n} = ref.borrow %item{n} : ref<@Item> -> ptr<@Item>\n")
}

fn read(n: usize) -> String {
    format!("  %read{n} = func.call @read(%look{n}) : (ptr<@Item>) -> (i32)\n")
}

fn release(n: usize) -> String {
    format!("  ref.release %item{n} : ref<@Item>\n")
}

fn functions(lines: usize) -> String {
    let function = |n, _| {
        format!(
            "func.def public @sum{n}(%x0: i32, %count: index, %data: view<[%count]xi32>) -> (i32) {{
  %zero = index.constant 0 : index
  %one = index.constant 1 : index
{}{}  %sum = scf.for %i = [%zero to %count step %one](%total = %x0 : i32) -> (i32) {{
    %element = view.load %data[%i] : view<[%count]xi32> -> i32
    %less = scalar.cmpi slt, %element, %total : i32
    %next = scf.if %less -> (i32) {{
    {}      scf.yield %read0 : i32
    }} else {{
      %more = scalar.addi %total, %element : i32
      scf.yield %more : i32
    }}
    scf.yield %next : i32
  }}
{}  func.return %sum : i32
}}
",
            create(0),
            borrow(0),
            read(0),
            release(0)
        )
    };
    PRELUDE.to_owned() + &repeat(lines / 20, function)
}

fn straight(lines: usize) -> String {
    let add = |n, next| format!("  %x{next} = scalar.addi %x{n}, %read{n} : i32\n");
    one_function(&repeat(lines / 5, |n, next| create(n) + &borrow(n) + &read(n) + &release(n) + &add(n, next)))
}

/// A branch that reads pointer `n` on one side only.
fn diamond(n: usize) -> String {
    format!("  cfg.cond_br %c, ^read{n}, ^join{n}\n^read{n}:\n{}  cfg.br ^join{n}\n^join{n}:\n", read(n))
}

fn blocks(lines: usize) -> String {
    one_function(&repeat(lines / 8, |n, _| create(n) + &borrow(n) + &diamond(n) + &release(n)))
}

fn owners(lines: usize) -> String {
    let count = lines / 4;
    one_function(&(repeat(count, |n, _| create(n) + &borrow(n)) + &repeat(count, |n, _| read(n) + &release(n))))
}

fn owners_across_blocks(lines: usize) -> String {
    let count = lines / 8;
    one_function(&(repeat(count, |n, _| create(n) + &borrow(n)) + &repeat(count, |n, _| diamond(n) + &release(n))))
}
