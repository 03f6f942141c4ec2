//! The definitions of a file.

use super::lexer::Kind;
use super::{Gap, Parsed, Parser, fail, no_function, unknown};
use crate::ir::{Definition, Function, FunctionKind, Global, Item, Modifiers, Rodata, SourceOp, Symbol};
use loomvm_spec::diagnostic::{Code, Diagnostic};

const KEYWORDS: &[&str] = &[
    "func.def",
    "func.decl",
    "type.decl",
    "term.record.decl",
    "global.variable",
    "global.constant",
    "global.rodata.def",
    "global.rodata.decl",
    "check.case",
    "check.scenario",
    "check.benchmark",
    "vm.target",
    "low.func.def",
    "low.func.decl",
];

pub fn starts_item(word: &str) -> bool {
    KEYWORDS.contains(&word)
}

impl Parser<'_> {
    pub(super) fn items(&mut self) {
        while self.token.kind != Kind::End {
            let start = self.token.start;
            (self.braces, self.indent, self.gap, self.item_symbol) = (0, 0, Gap::Line(0), None);
            self.earlier_diagnostics = self.diagnostics.len();
            if let Err(error) = self.item() {
                self.report(*error);
                self.skip_item(start);
            }
            self.scopes.clear();
            self.function = no_function();
        }
    }

    /// Skips to the next definition. The broken one keeps its symbol, so that its uses are not errors too.
    fn skip_item(&mut self, start: u32) {
        let span = self.since(start);
        let starts_other = |parser: &Self| {
            let named = parser.token.kind == Kind::Attribute || parser.token.is_dotted_word();
            parser.at_item() || (named && parser.token.starts_line && parser.braces == 0)
        };
        let mut parentheses = 0usize;
        while self.token.start == start || !starts_other(self) {
            let token = self.take();
            parentheses = (parentheses + usize::from(token.text == "(")).saturating_sub(usize::from(token.text == ")"));
            if token.kind == Kind::Symbol && self.item_symbol.is_none() && parentheses + self.braces == 0 {
                self.item_symbol = Some(self.module.symbol(token.name()));
            }
        }
        if let Some(symbol) = self.item_symbol.filter(|&symbol| self.module.item(symbol).is_none()) {
            self.module.push(Item { symbol, definition: Definition::Broken, span });
        }
    }

    pub(super) fn symbol(&mut self) -> Parsed<Symbol> {
        let token = self.expect_kind(Kind::Symbol)?;
        Ok(self.module.symbol(token.name()))
    }

    fn own_symbol(&mut self) -> Parsed<Symbol> {
        self.gap = Gap::Space;
        let symbol = self.symbol()?;
        self.item_symbol = Some(symbol);
        Ok(symbol)
    }

    fn item(&mut self) -> Parsed {
        let keyword = self.token;
        if keyword.kind == Kind::Attribute {
            return self.alias();
        }
        if keyword.kind != Kind::Word {
            return Err(self.unexpected("a definition such as `func.def`"));
        }
        self.take();
        let (symbol, definition) = match keyword.text {
            "func.def" | "low.func.def" => return self.function(FunctionKind::Definition, keyword.text, keyword.start),
            "func.decl" | "low.func.decl" => {
                return self.function(FunctionKind::Declaration, keyword.text, keyword.start);
            }
            "check.case" => return self.function(FunctionKind::Case, keyword.text, keyword.start),
            "check.scenario" => return self.function(FunctionKind::Scenario(1), keyword.text, keyword.start),
            "type.decl" => return self.type_declaration(keyword.start),
            "global.variable" | "global.constant" => self.global(keyword.text == "global.constant")?,
            "term.record.decl" => self.record()?,
            "global.rodata.def" => self.rodata()?,
            "global.rodata.decl" => (self.own_symbol()?, Definition::Rodata(Rodata { align: None, bytes: None })),
            "check.benchmark" => self.benchmark()?,
            "vm.target" => self.target()?,
            name if SourceOp::from_name(name, false).is_some() => {
                return fail(Code::Placement, keyword.span(), format!("`{name}` belongs in the body of a function"));
            }
            _ => {
                return Err(unknown::unsupported(keyword)
                    .unwrap_or_else(|| unknown::name("definition", keyword, KEYWORDS.iter()))
                    .into());
            }
        };
        self.module.push(Item { symbol, definition, span: self.since(keyword.start) });
        self.location().map(drop)
    }

    /// `#short = #encoding…`
    fn alias(&mut self) -> Parsed {
        let name = self.take();
        self.expect("=")?;
        let layout = self.layout()?;
        match self.aliases.insert(name.text, layout) {
            Some(_) => fail(Code::Redefined, name.span(), format!("the alias `{}` is defined twice", name.text)),
            None => Ok(()),
        }
    }

    fn type_declaration(&mut self, start: u32) -> Parsed {
        self.expect("import")?;
        let (namespace, name) = self.parenthesized(|parser| {
            let namespace = parser.string()?;
            parser.expect(",")?;
            Ok((namespace, parser.string()?))
        })?;
        let symbol = self.own_symbol()?;
        self.module.declare_type(symbol, namespace, name, self.since(start));
        self.location().map(drop)
    }

    fn global(&mut self, is_constant: bool) -> Parsed<(Symbol, Definition)> {
        let symbol = self.own_symbol()?;
        self.expect(":")?;
        let ty = self.ty()?;
        if self.eat("where") {
            self.gap = Gap::Space;
            self.skip_brackets()?;
        }
        let initial = if self.eat("=") { Some(self.literal()?) } else { None };
        Ok((symbol, Definition::Global(Global { ty, is_constant, initial })))
    }

    fn record(&mut self) -> Parsed<(Symbol, Definition)> {
        let symbol = self.own_symbol()?;
        self.gap = Gap::Space;
        Ok((symbol, Definition::Record(self.list(["[", "]"], |parser| parser.word().map(String::from))?)))
    }

    fn rodata(&mut self) -> Parsed<(Symbol, Definition)> {
        let symbol = self.own_symbol()?;
        self.expect("=")?;
        let align = if self.at("align") { Some(self.alignment()?) } else { None };
        Ok((symbol, Definition::Rodata(Rodata { align, bytes: Some(self.bytes()?) })))
    }

    fn benchmark(&mut self) -> Parsed<(Symbol, Definition)> {
        self.expect("<")?;
        let check = self.symbol()?;
        self.expect(">")?;
        let symbol = self.own_symbol()?;
        let parameters = if self.at("{") { self.dict()? } else { Vec::new() };
        Ok((symbol, Definition::Benchmark(check, parameters)))
    }

    fn target(&mut self) -> Parsed<(Symbol, Definition)> {
        self.skip_brackets()?;
        let symbol = self.own_symbol()?;
        if self.at("{") {
            self.dict()?;
        }
        Ok((symbol, Definition::Target))
    }

    fn function(&mut self, kind: FunctionKind, keyword: &str, start: u32) -> Parsed {
        self.function = Function::new(Symbol::from_u32(0), kind);
        self.function.is_low = keyword.starts_with("low.");
        self.function_header()?;
        self.function.span = self.since(start);
        let mut rest = Ok(());
        if kind != FunctionKind::Declaration {
            if self.function.is_low {
                self.eat("asm");
            }
            rest = self.body();
        }
        match rest.and_then(|()| self.location()) {
            Ok(origin) => self.function.origin = origin,
            Err(error) => {
                self.report(*error);
                while !self.at_item() {
                    self.take();
                }
            }
        }
        let function = std::mem::replace(&mut self.function, no_function());
        self.module.push(Item {
            symbol: function.symbol,
            span: function.span,
            definition: Definition::Function(function.into()),
        });
        Ok(())
    }

    fn function_header(&mut self) -> Parsed {
        let import = self.function_modifiers()?;
        self.function.symbol = self.own_symbol()?;
        let own_name = self.module.name(self.function.symbol);
        self.function.import = import.map(|(namespace, name)| (namespace, name.unwrap_or_else(|| own_name.into())));
        let mut params = self.function.new_list();
        if !self.function.is_check() {
            self.parameters(&mut params, true)?;
        } else if self.function.kind != FunctionKind::Case && self.eat("configure") {
            self.function.kind = FunctionKind::Scenario(self.count()? as u64);
            params = self.optional_parameters()?;
        }
        self.function.params = params;
        self.bind(params);
        let mut results = self.function.new_list();
        if !self.function.is_check() && self.eat("->") {
            self.parameters(&mut results, true)?;
        }
        self.function.results = results;
        if self.eat("where") {
            self.scopes.enter();
            self.bind(results);
            self.function.promises = self.promises()?;
            self.scopes.leave();
        }
        Ok(())
    }

    /// Everything before the symbol. Gives the namespace and any name of an `import`.
    fn function_modifiers(&mut self) -> Parsed<Option<(String, Option<String>)>> {
        let mut import = None;
        loop {
            self.function.modifiers = self.modifiers(self.function.modifiers)?;
            if self.token.kind != Kind::Word || self.at_item() {
                return Ok(import);
            }
            let word = self.take();
            match word.text {
                "import" if self.function.is_low => import = Some(self.parenthesized(Self::low_import)?),
                "import" => {
                    import = Some(self.parenthesized(|parser| {
                        Ok((parser.string()?, if parser.eat(",") { Some(parser.string()?) } else { None }))
                    })?);
                }
                "export" => self.function.export = Some(self.parenthesized(Self::export)?),
                "target" | "source_signature" | "abi" => {
                    if self.at("<") {
                        self.skip_brackets()?;
                    }
                    self.skip_brackets()?;
                }
                _ => {
                    let known = Modifiers::all().words().chain(["import".into(), "export".into()]);
                    let error: Diagnostic = unknown::name("modifier", word, known);
                    let is_name = self.at("(") && error.help.is_none();
                    return Err(if is_name {
                        error.help(format!("a function's name starts with `@`: `@{}`", word.text))
                    } else {
                        error
                    }
                    .into());
                }
            }
        }
    }

    /// `native, "name", module = "namespace"`
    fn low_import(&mut self) -> Parsed<(String, Option<String>)> {
        self.expect("native")?;
        self.expect(",")?;
        let name = self.string()?;
        [",", "module", "="].into_iter().try_for_each(|text| self.expect(text))?;
        Ok((self.string()?, Some(name)))
    }

    /// `"name"«, DICT»`
    fn export(&mut self) -> Parsed<String> {
        let name = self.string()?;
        if self.eat(",") {
            self.dict()?;
        }
        Ok(name)
    }
}
