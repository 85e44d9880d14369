//! From LLVM's text to code. An instruction that is not understood ends the runs that reach it, as
//! something without a model.

mod call;
mod debug;
mod instruction;
mod intrinsic;
mod module;
pub(crate) mod signature;
mod text;
mod value;

pub(crate) use module::{Module, link};

use crate::literals::Constants;
use quod_base::Map;
use quod_code::{Code, Ending, Fault, Instruction, Kind, Operand, Origin, Place, Region};
use quod_lower::{Builder, FunctionPointers, Label};
use text::{Line, Type, Understood, bare};

/// What to lower.
pub(crate) struct Target<'a> {
    pub entry: &'a str,
    /// If this is given, floats are exact reals.
    pub reals: Option<&'a Constants>,
    /// The `cover` that counts as the error.
    pub cover: Option<Place>,
}

/// The kinds of the scalars that a function takes, and of those that it gives.
type Signature = (Vec<Kind>, Vec<Kind>);

/// The function that is being lowered.
#[derive(Default)]
struct Frame<'a> {
    registers: Map<&'a str, Vec<Operand>>,
    /// The pointer that each result of `ptrtoint` comes from.
    addresses: Map<Operand, Operand>,
    labels: Map<&'a str, Label>,
    /// The `phi`s at the start of each block.
    choices: Map<&'a str, Vec<&'a str>>,
    block: &'a str,
    results: Vec<Operand>,
    exit: Option<Label>,
    objects: Vec<Operand>,
    /// The register that shows each variable of the source.
    variables: Map<&'a str, Operand>,
}

struct Lowering<'a> {
    module: &'a Module<'a>,
    target: Target<'a>,
    out: Builder,
    frame: Frame<'a>,
    procedures: Map<&'a str, u32>,
    /// The addresses of the globals.
    globals: Map<&'a str, Operand>,
    pointers: FunctionPointers<&'a str, Signature>,
    owed: Vec<&'a str>,
    /// What gives the globals their first values.
    initializers: Vec<Instruction>,
    /// The globals that carry all results but the first, by position and kind.
    carriers: Map<(usize, Kind), Operand>,
    /// By the metadata of a file: its number, if it is the user's.
    files: Map<&'a str, Option<u32>>,
    covers: Vec<Place>,
}

/// The procedure that calls the entry.
pub(crate) const ENTERED: u32 = 1;

/// The code, and the places of the `cover`s that it has.
pub(crate) fn lower<'a>(module: &'a Module<'a>, target: Target<'a>) -> (Code, Vec<Place>) {
    let mut out = Builder::new(8);
    let (start, entered) = (out.declare("the start", true), out.declare("the start", true));
    out.code.files.push(module.source.clone());
    let (frame, procedures, globals, pointers, owed, initializers, carriers, files, covers) =
        Default::default();
    let mut this = Lowering {
        module,
        target,
        out,
        frame,
        procedures,
        globals,
        pointers,
        owed,
        initializers,
        carriers,
        files,
        covers,
    };
    this.out.place.line = 1;
    let mut parameters = 0;
    let is_called = this.target.entry == signature::CALLER;
    match this.signature(this.target.entry) {
        Ok((kinds, _)) if is_called => {
            let arguments = this.out.ports(kinds.len() / 2).concat();
            let passed: Vec<_> = arguments
                .iter()
                .zip(&kinds)
                .map(|(&own, &kind)| this.out.convert(own, kind))
                .collect();
            let entry = this.procedure(this.target.entry);
            this.out.call(entry, &passed, None);
            this.out.emit(Instruction::Return(None));
            parameters = arguments.len();
        }
        Ok((kinds, _)) if !kinds.contains(&Kind::Pointer) => {
            let (origin, entry) =
                (Origin::Input(this.out.text("a parameter")), this.procedure(this.target.entry));
            let arguments: Vec<Operand> =
                kinds.into_iter().map(|kind| this.out.havoc(kind, origin)).collect();
            this.out.call(entry, &arguments, None);
            this.out.emit(Instruction::Stop(Ending::Exit));
        }
        _ => this.out.abort(Fault::Unmodelled, "an entry with parameters that are no numbers"),
    }
    this.out.finish(entered, parameters);
    loop {
        while let Some(symbol) = this.owed.pop() {
            this.function(symbol);
        }
        let Some(dispatchers) = this.pointers.outdated() else { break };
        for (signature, procedure) in dispatchers {
            this.dispatcher(procedure, &signature);
        }
    }
    this.initializers.into_iter().for_each(|instruction| this.out.emit(instruction));
    if is_called {
        this.out.emit(Instruction::Return(None));
    }
    this.out.call(entered, &[], None);
    this.out.finish(start, 0);
    this.covers.sort_unstable();
    this.covers.dedup();
    (this.out.into_code(), this.covers)
}

impl<'a> Lowering<'a> {
    fn procedure(&mut self, symbol: &'a str) -> u32 {
        if let Some(&known) = self.procedures.get(symbol) {
            return known;
        }
        let origin = Module::origin(self.module.functions[symbol].header.0);
        let is_shown = origin.map_or(self.module.is_source, |scope| self.file(scope).is_some())
            && !symbol.starts_with("__quod:");
        let name = origin.and_then(|scope| self.module.field(scope, "name")).map_or(symbol, bare);
        let procedure = self.out.declare(name, !is_shown);
        self.procedures.insert(symbol, procedure);
        self.owed.push(symbol);
        procedure
    }

    /// The result and the named parameters of a function that has a body.
    fn header(&self, symbol: &str) -> Understood<(Type, Vec<(Type, &'a str)>)> {
        let text = self.module.functions[symbol].header.0;
        let (mut line, mut parameters) = (Line::new(text), Vec::new());
        let result = line.read_type(self.module)?;
        line.take();
        line.expect("(")?;
        while !line.eat(")") {
            line.eat(",");
            let of_type = line.read_type(self.module)?;
            line.skip_to(|token| token.starts_with('%'));
            parameters.push((of_type, line.take()));
        }
        if text.contains(" byval") {
            Err("a struct that is passed by value to C".into())
        } else {
            Ok((result, parameters))
        }
    }

    fn signature(&self, symbol: &str) -> Understood<Signature> {
        let (result, parameters) = self.header(symbol)?;
        Ok((
            self.kinds(&Type::Struct(
                parameters.into_iter().map(|parameter| parameter.0).collect(),
                false,
            ))?,
            self.kinds(&result)?,
        ))
    }

    /// Starts a procedure. Gives the registers of its parameters.
    fn begin(&mut self, (parameters, results): &Signature) -> Vec<Operand> {
        let [parameters, results] = [parameters, results]
            .map(|kinds| kinds.iter().map(|&kind| self.out.local(kind, None)).collect());
        self.frame = Frame { results, exit: Some(self.out.label()), ..Frame::default() };
        parameters
    }

    fn end(&mut self, procedure: u32, parameters: usize) {
        self.out.bind(self.frame.exit.expect("a procedure"));
        self.frame.objects.iter().for_each(|&address| {
            self.out.emit(Instruction::Release { address, region: Region::Scope })
        });
        for (position, result) in self.frame.results.clone().into_iter().enumerate().skip(1) {
            let carrier = self.carrier(position, self.out.kind(result));
            self.out.copy(carrier, result);
        }
        self.out.emit(Instruction::Return(self.frame.results.first().copied()));
        self.out.finish(procedure, parameters);
    }

    fn label(&mut self, name: &'a str) -> Label {
        *self.frame.labels.entry(bare(name)).or_insert_with(|| self.out.label())
    }

    fn function(&mut self, symbol: &'a str) {
        let (function, signature) =
            (&self.module.functions[symbol], self.signature(symbol).expect("checked at the call"));
        let (parameters, mut registers) = (
            self.header(symbol).expect("checked at the call").1,
            self.begin(&signature).into_iter(),
        );
        for (of_type, name) in &parameters {
            let own = registers
                .by_ref()
                .take(of_type.scalars().expect("checked at the call").len())
                .collect();
            self.frame.registers.insert(name, own);
        }
        let label = |statement: &'a str| {
            let mut line = Line::new(statement);
            Some(bare(line.take())).filter(|_| line.eat(":"))
        };
        let mut block = "";
        for &(statement, _) in &function.body {
            block = label(statement).unwrap_or(block);
            self.frame
                .choices
                .entry(block)
                .or_default()
                .extend(statement.contains(" = phi ").then_some(statement));
        }
        self.refuse_folded(function);
        for &(statement, number) in &function.body {
            if let Some(name) = label(statement) {
                let label = self.label(name);
                self.out.bind(label);
                self.frame.block = name;
                continue;
            }
            self.move_to(statement, number);
            let kept = self.out.temporaries();
            if let Err(what) = self.statement(statement) {
                self.out.abort(Fault::Unmodelled, &what);
            }
            self.out.free(kept);
        }
        self.end(self.procedures[symbol], signature.0.len());
    }
}
