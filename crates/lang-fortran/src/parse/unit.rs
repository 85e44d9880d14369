//! Programs, modules, procedures and interfaces.

use super::{Parsed, Parser};
use crate::script::Span;
use crate::syntax::{Attribute, Declared, Phrase, Role, Sentence, Term, Unit, Verb};
use quod_lower::Nesting;

impl Parser<'_> {
    fn span(&self) -> Span {
        self.lines[self.line.min(self.lines.len() - 1)].span
    }

    pub(super) fn program_unit(&mut self) -> Parsed<Unit> {
        let mut unit = Unit { span: self.span(), name: "main".into(), ..Unit::default() };
        if self.has_keyword() {
            let roles = [
                ("program", Role::Program),
                ("module", Role::Module),
                ("blockdata", Role::BlockData),
            ];
            if self.sees("submodule(") {
                return self.fail("quod does not read submodules");
            } else if let Some((_, role)) = roles.into_iter().find(|own| self.eat(own.0)) {
                (unit.role, unit.name) = (role, self.word().unwrap_or_default().into());
                self.finish()?;
            } else if let Some(header) = self.header()? {
                unit = header;
            }
        }
        self.contents(unit)
    }

    /// Takes the first statement of a procedure.
    fn header(&mut self) -> Parsed<Option<Unit>> {
        let (start, mut unit) = (self.at, Unit { span: self.span(), ..Unit::default() });
        let mut of_type = None;
        loop {
            let prefixes = ["recursive", "non_recursive", "pure", "impure", "module"];
            if self.eat("elemental") {
                unit.is_elemental = true;
            } else if !prefixes.iter().any(|prefix| self.eat(prefix)) {
                let None = of_type else { break };
                let Some(found) = self.type_name(false)? else { break };
                of_type = Some(found);
            }
        }
        let roles = [("subroutine", Role::Subroutine), ("function", Role::Function)];
        match (roles.into_iter().find(|own| self.eat(own.0)), self.word()) {
            (Some((_, role)), Some(name)) if role == Role::Subroutine || self.sees("(") => {
                (unit.role, unit.name) = (role, name.into());
            }
            _ => {
                self.at = start;
                return Ok(None);
            }
        }
        let dummy = |this: &mut Self| {
            let start = this.at;
            let name = if this.eat("*") { "*".into() } else { this.name()? };
            Ok((name, Declared { span: this.since(start), ..Declared::default() }))
        };
        for (name, declared) in if self.sees("(") { self.enclosed(dummy)? } else { Vec::new() } {
            unit.dummies.push(name.clone());
            unit.names.insert(name, declared);
        }
        unit.result = (unit.role == Role::Function).then(|| unit.name.clone());
        while !self.is_done() {
            if self.eat("result") {
                unit.result = self.enclosed(Self::name)?.pop();
                continue;
            }
            self.expect("bind")?;
            unit.foreign_name = Some(match self.arguments()?.pop().map(|last| last.value.term) {
                Some(Term::Text(name)) => String::from_utf8_lossy(&name).trim().into(),
                _ => unit.name.clone(),
            });
        }
        if let Some(result) = unit.result.clone() {
            unit.names.insert(result, Declared { span: unit.span, of_type, ..Declared::default() });
        }
        self.finish().map(|()| Some(unit))
    }

    /// Reads statements into `unit`, up to one that ends it or a part of it.
    pub(super) fn within(
        &mut self,
        unit: Unit,
        more: impl FnOnce(&mut Self) -> Parsed<()>,
    ) -> Parsed<Unit> {
        let outer = std::mem::replace(&mut self.unit, unit);
        self.unit.body = self.block(None)?;
        self.nested(more)?;
        let own = std::mem::replace(&mut self.unit, outer);
        let of_host = own.applied.iter().filter(|name| !own.names.contains_key(*name));
        self.unit.applied.extend(of_host.cloned());
        Ok(own)
    }

    /// All that follows the first statement of `unit`.
    fn contents(&mut self, unit: Unit) -> Parsed<Unit> {
        self.within(unit, |this| {
            this.find_statement_functions();
            if this.eat("contains") {
                this.finish()?;
                while !this.sees("end") {
                    let inner = this.procedure()?;
                    this.unit.procedures.insert(inner.name.clone(), inner);
                }
            }
            this.unit.end = this.span();
            let words = ["program", "module", "subroutine", "function", "blockdata"];
            if !this.eat("end") || !this.is_done() && !words.iter().any(|word| this.eat(word)) {
                return this.fail(format!("expected the `END` of `{}`", this.unit.name));
            }
            this.word();
            this.finish()
        })
    }

    fn procedure(&mut self) -> Parsed<Unit> {
        match self.header()? {
            Some(unit) => self.contents(unit),
            None => self.fail("expected a procedure or `END`"),
        }
    }

    pub(super) fn interface(&mut self) -> Parsed<()> {
        let generic = (!self.is_done()).then(|| self.generic_name()).transpose()?;
        let mut specifics = Vec::new();
        self.finish()?;
        while !self.eat("endinterface") {
            if self.eat("moduleprocedure") || self.eat("procedure") {
                self.eat("::");
                specifics.extend(self.list(Self::name)?);
                self.finish()?;
            } else {
                let inner = Unit { is_interface: true, ..self.procedure()? };
                specifics.push(inner.name.clone());
                self.unit.procedures.insert(inner.name.clone(), inner);
            }
        }
        if let Some(generic) = generic {
            self.unit.generics.entry(generic).or_default().extend(specifics);
        }
        self.skip_statement();
        Ok(())
    }

    /// Makes internal functions of the leading assignments to elements of what is no array.
    fn find_statement_functions(&mut self) {
        let mut body = std::mem::take(&mut self.unit.body).into_iter().peekable();
        while let Some(dummies) = body.peek().and_then(|first| self.statement_function(first)) {
            let Some(Sentence { span, verb: Verb::Assign(target, value), .. }) = body.next() else {
                unreachable!("an assignment")
            };
            let Term::Apply(callee, _) = target.term else { unreachable!("an element") };
            let Term::Name(name) = callee.term.clone() else { unreachable!("a name") };
            let declared = |name: &String| {
                let of_type = self.unit.names.get(name).and_then(|own| own.of_type.clone());
                let attributes = Vec::from_iter(dummies.contains(name).then_some(Attribute::In));
                (name.clone(), Declared { span, of_type, attributes, ..Declared::default() })
            };
            let verb = Verb::Assign(*callee, value);
            let function = Unit {
                role: Role::Function,
                name: name.clone(),
                span,
                end: span,
                names: dummies.iter().chain([&name]).map(declared).collect(),
                dummies,
                result: Some(name.clone()),
                body: vec![Sentence { label: None, name: None, span, verb }],
                ..Unit::default()
            };
            self.unit.names.shift_remove(&name);
            self.unit.procedures.insert(name, function);
        }
        self.unit.body = body.collect();
    }

    /// The dummy arguments, if `sentence` defines a statement function.
    fn statement_function(&self, sentence: &Sentence) -> Option<Vec<String>> {
        let name = |phrase: &Phrase| match &phrase.term {
            Term::Name(name) => Some(name.clone()),
            _ => None,
        };
        let Verb::Assign(Phrase { term: Term::Apply(callee, arguments), .. }, _) = &sentence.verb
        else {
            return None;
        };
        // A name that is not declared here may be an array of a host or of a module.
        let is_alone = self.depth == 1 && self.unit.uses.iter().all(|own| own.module == "mpi");
        let declared = self.unit.names.get(&name(callee)?);
        declared.map_or(is_alone, |own| own.shape.is_empty()).then_some(())?;
        arguments.iter().map(|argument| name(&argument.value)).collect()
    }
}
