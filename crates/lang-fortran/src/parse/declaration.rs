//! The statements that describe names.

use super::expression::integer;
use super::{Parsed, Parser};
use crate::script::Span;
use crate::syntax::{
    Attribute, Base, Binding, Data, Declared, Definition, Phrase, Term, TypeName, Use,
};

const ATTRIBUTES: [(&str, Attribute); 20] = [
    ("allocatable", Attribute::Allocatable),
    ("pointer", Attribute::Pointer),
    ("parameter", Attribute::Parameter),
    ("save", Attribute::Save),
    ("target", Attribute::Target),
    ("volatile", Attribute::Target),
    ("asynchronous", Attribute::Target),
    ("optional", Attribute::Optional),
    ("value", Attribute::Value),
    ("intent(in)", Attribute::In),
    ("intent(out)", Attribute::Out),
    ("intent(inout)", Attribute::Hint),
    ("external", Attribute::External),
    ("intrinsic", Attribute::Intrinsic),
    ("public", Attribute::Public),
    ("private", Attribute::Private),
    ("protected", Attribute::Hint),
    ("contiguous", Attribute::Hint),
    ("nopass", Attribute::Hint),
    ("codimension", Attribute::Coarray),
];

/// Each keyword of a type, with the kind that it implies.
const TYPES: [(&str, Base, Option<u128>); 8] = [
    ("integer", Base::Integer, None),
    ("real", Base::Real, None),
    ("doubleprecision", Base::Real, Some(8)),
    ("complex", Base::Complex, None),
    ("doublecomplex", Base::Complex, Some(8)),
    ("logical", Base::Logical, None),
    ("character", Base::Character, None),
    ("byte", Base::Integer, Some(1)),
];

fn plain(base: Base) -> TypeName {
    TypeName { base, kind: None, length: None }
}

impl Parser<'_> {
    /// Takes a type. In an `IMPLICIT` statement, the last parentheses are no part of it.
    pub(super) fn type_name(&mut self, is_implicit: bool) -> Parsed<Option<TypeName>> {
        let start = self.at;
        if self.eat("type(") || self.eat("class(") {
            if self.sees_intrinsic_type() {
                let own = self.type_name(false)?;
                return self.expect(")").map(|()| own);
            }
            let base = match self.eat("*") {
                true => Base::Unmodelled("an object of any type"),
                false => Base::Record(self.name()?),
            };
            if self.sees("(") {
                self.skip();
                let base = Base::Unmodelled("a type with parameters");
                return self.expect(")").map(|()| Some(plain(base)));
            }
            return self.expect(")").map(|()| Some(plain(base)));
        }
        let Some((_, base, kind)) = TYPES.into_iter().find(|own| self.eat(own.0)) else {
            return Ok(None);
        };
        let mut own =
            TypeName { kind: kind.map(|kind| integer(kind, self.since(start))), ..plain(base) };
        let is_letters = |this: &mut Self| {
            this.skip();
            is_implicit && !this.sees("(")
        };
        if self.sees("(") && !self.ahead(is_letters) {
            for (position, argument) in self.arguments()?.into_iter().enumerate() {
                let is_first = own.base == Base::Character && position == 0;
                match argument.keyword.map_or(is_first, |keyword| keyword == "len") {
                    true => own.length = Some(argument.value),
                    false => own.kind = Some(argument.value),
                }
            }
        }
        self.starred_size(&mut own).map(|()| Some(own))
    }

    fn sees_intrinsic_type(&mut self) -> bool {
        self.ahead(Self::word)
            .is_some_and(|word| word == "double" || TYPES[..7].iter().any(|own| own.0 == word))
    }

    /// Takes `*SIZE`.
    fn starred_size(&mut self, own: &mut TypeName) -> Parsed<()> {
        if !self.eat("*") {
            return Ok(());
        }
        let start = self.at;
        let size = if self.eat("(") {
            let size = self.subscript()?;
            self.expect(")").map(|()| size)?
        } else {
            let size = self.label()? / if own.base == Base::Complex { 2 } else { 1 };
            integer(size.into(), self.since(start))
        };
        *if own.base == Base::Character { &mut own.length } else { &mut own.kind } = Some(size);
        Ok(())
    }

    /// Takes `TYPE ::`, as a constructor or `ALLOCATE` may have it.
    pub(super) fn leading_type(&mut self) -> Parsed<Option<Box<TypeName>>> {
        let found = self.ahead(|this| {
            let word = this.word()?;
            this.word();
            if this.eat("*") {
                this.digits();
            }
            if this.sees("(") {
                this.skip();
            }
            this.sees("::").then_some(word)
        });
        let own = match found {
            None => return Ok(None),
            Some(word) if word == "double" || TYPES.iter().any(|own| own.0 == word) => {
                self.type_name(false)?
            }
            Some(_) => Some(plain(Base::Record(self.name()?))),
        };
        self.expect("::").map(|()| own.map(Box::new))
    }

    /// Takes a statement that is not executed, and tells whether there is one.
    pub(super) fn specification(&mut self) -> Parsed<bool> {
        if let Some(declared) = self.declarations()? {
            declared.into_iter().try_for_each(|(name, own)| self.declare(name, own))?;
        } else if self.eat("use") {
            self.use_statement()?;
        } else if self.sees("include") {
            let module = "mpi".into();
            self.unit.uses.push(Use { module, is_limited: false, names: Vec::new() });
            self.skip_statement();
        } else if self.eat("implicitnone") {
            self.unit.forbids_implicit |= self.rest() != b"(external)";
            self.skip_statement();
        } else if self.eat("implicit") {
            self.list(Self::implicit)?;
        } else if self.eat_before_list("parameter") {
            self.enclosed(|this| {
                let attributes = vec![Attribute::Parameter];
                let (name, own) = this.entity(&Declared { attributes, ..Declared::default() })?;
                this.declare(name, own)
            })?;
        } else if self.eat("common") {
            self.common()?;
        } else if self.eat("equivalence") {
            let sets = self.list(|this| this.enclosed(Self::primary))?;
            self.unit.equivalences.extend(sets);
        } else if self.eat("data") {
            while !self.is_done() {
                let targets = self.list(Self::primary)?;
                self.data_values(targets)?;
                self.eat(",");
            }
        } else if self.eat("namelist") {
            while self.eat("/") {
                let name = self.name()?;
                self.unit.namelists.insert(name);
                self.expect("/")?;
                while self.word().is_some() && self.eat(",") {}
            }
        } else if self.eat("format(") || self.eat("import") {
            self.skip_statement();
        } else if self.eat("interface") || self.eat("abstractinterface") {
            self.interface()?;
        } else if self.eat("enum,bind(c)") {
            self.enumeration()?;
        } else if self.eat("type") {
            self.definition()?;
        } else {
            return self.attribute_statement();
        }
        self.finish().map(|()| true)
    }

    /// Adds what a statement says of `name` to what others have said.
    pub(super) fn declare(&mut self, name: String, new: Declared) -> Parsed<()> {
        if new.is(Attribute::Public) || new.is(Attribute::Private) {
            self.unit.access.insert(name.clone(), new.is(Attribute::Public));
        }
        let span = new.span;
        let own = self.unit.names.entry(name).or_insert(Declared { span, ..Declared::default() });
        if own.of_type.is_some() && new.of_type.is_some() {
            return Err(self.script.error(span, "this name has a type already"));
        }
        own.of_type = own.of_type.take().or(new.of_type);
        own.initial = own.initial.take().or(new.initial);
        own.attributes.extend(new.attributes);
        if !new.shape.is_empty() {
            own.shape = new.shape;
        }
        Ok(())
    }

    /// Takes one attribute, and tells whether there is one.
    fn attribute(&mut self, own: &mut Declared) -> Parsed<bool> {
        if self.eat_before_list("dimension") {
            own.shape = self.enclosed(Self::subscript)?;
        } else if self.eat_before_list("bind") || self.eat_before_list("pass") {
            self.skip();
        } else if let Some(found) = ATTRIBUTES.iter().find(|known| self.eat(known.0)) {
            own.attributes.push(found.1);
            if self.sees("[") {
                self.skip();
            }
        } else {
            return Ok(self.eat("dimension") || self.eat("pass"));
        }
        Ok(true)
    }

    /// Takes a statement that starts with a type, and gives the names that it declares.
    fn declarations(&mut self) -> Parsed<Option<Vec<(String, Declared)>>> {
        let mut shared = Declared::default();
        shared.of_type = if self.eat_before_list("procedure") {
            shared.attributes.push(Attribute::External);
            let mut interface = self.enclosed(|this| match this.sees_intrinsic_type() {
                true => this.type_name(false),
                false => this.name().map(|name| Some(plain(Base::Procedure(Some(name))))),
            })?;
            interface.pop().flatten().or(Some(plain(Base::Procedure(None))))
        } else {
            self.type_name(false)?
        };
        if shared.of_type.is_none() {
            return Ok(None);
        }
        let has_colons = self.ahead(|this| {
            while !this.is_done() && !this.sees("::") {
                this.skip();
            }
            !this.is_done()
        });
        while self.eat(",") && has_colons {
            if !self.attribute(&mut shared)? {
                return self.fail("expected an attribute");
            }
        }
        self.eat("::");
        self.list(|this| {
            let (name, own) = this.entity(&shared)?;
            if this.sees("/") {
                this.data_values(vec![Phrase { term: Term::Name(name.clone()), span: own.span }])?;
            }
            Ok((name, own))
        })
        .map(Some)
    }

    fn entity(&mut self, shared: &Declared) -> Parsed<(String, Declared)> {
        let (start, name) = (self.at, self.name()?);
        let mut own = Declared { span: self.since(start), ..shared.clone() };
        if self.sees("(") {
            own.shape = self.enclosed(Self::subscript)?;
        }
        if self.sees("[") {
            self.skip();
            own.attributes.push(Attribute::Coarray);
        }
        if let Some(of_type) = &mut own.of_type {
            self.starred_size(of_type)?;
        }
        if self.eat("=>") || self.eat("=") {
            own.initial = Some(self.expression()?);
        }
        Ok((name, own))
    }

    fn attribute_statement(&mut self) -> Parsed<bool> {
        let mut shared = Declared::default();
        if self.sees("pointer(") {
            return self.fail("quod does not read Cray pointers");
        } else if !self.attribute(&mut shared)? {
            return Ok(false);
        }
        let is_access = shared.is(Attribute::Public) || shared.is(Attribute::Private);
        if self.is_done() {
            self.unit.saves_all |= shared.is(Attribute::Save);
            self.unit.is_private |= shared.is(Attribute::Private);
            return self.finish().map(|()| true);
        }
        self.eat("::");
        self.list(|this| {
            if is_access {
                let name = this.generic_name()?;
                this.unit.access.insert(name, shared.is(Attribute::Public));
                Ok(())
            } else if this.eat("/") {
                this.name().and_then(|_| this.expect("/"))
            } else {
                this.entity(&shared).and_then(|(name, own)| this.declare(name, own))
            }
        })?;
        self.finish().map(|()| true)
    }

    /// A name, or an operator that an interface defines.
    pub(super) fn generic_name(&mut self) -> Parsed<String> {
        if self.eat("assignment(=)") {
            return Ok("=".into());
        } else if self.eat("operator(") {
            let Some((operator, _)) = self.operator() else {
                return self.fail("expected an operator");
            };
            return self.expect(")").map(|()| operator);
        }
        let name = self.name()?;
        if matches!(name.as_str(), "read" | "write") && self.sees("(") {
            self.skip();
            return Ok("(transfer)".into());
        }
        Ok(name)
    }

    fn use_statement(&mut self) -> Parsed<()> {
        _ = self.eat(",intrinsic") || self.eat(",non_intrinsic");
        self.eat("::");
        let (module, is_limited) = (self.name()?, self.eat(",only:"));
        let mut names = Vec::new();
        if !self.is_done() && (is_limited || self.eat(",")) {
            names = self.list(|this| {
                let here = this.generic_name()?;
                let there = if this.eat("=>") { this.generic_name()? } else { here.clone() };
                Ok((here, there))
            })?;
        }
        self.unit.uses.push(Use { module, is_limited, names });
        Ok(())
    }

    fn implicit(&mut self) -> Parsed<()> {
        let Some(of_type) = self.type_name(true)? else { return self.fail("expected a type") };
        let ranges = self.enclosed(|this| {
            let first = this.name()?.as_bytes()[0];
            Ok(first..=if this.eat("-") { this.name()?.as_bytes()[0] } else { first })
        })?;
        let letters = ranges.into_iter().flatten();
        self.unit.implicit.extend(letters.map(|letter| (letter, of_type.clone())));
        Ok(())
    }

    fn common(&mut self) -> Parsed<()> {
        let mut block = String::new();
        while !self.is_done() {
            if self.eat("/") {
                block = self.word().unwrap_or_default().into();
                self.expect("/")?;
            }
            let (name, own) = self.entity(&Declared::default())?;
            self.unit.commons.entry(block.clone()).or_default().push(name.clone());
            self.declare(name, own)?;
            self.eat(",");
        }
        Ok(())
    }

    fn data_values(&mut self, targets: Vec<Phrase>) -> Parsed<()> {
        let constant = |this: &mut Self| {
            let (start, is_negative) = (this.at, !this.eat("+") && this.eat("-"));
            let value = this.primary()?;
            Ok(match is_negative {
                true => Phrase {
                    term: Term::Operator("-".into(), vec![value]),
                    span: this.since(start),
                },
                false => value,
            })
        };
        self.expect("/")?;
        let values = self.list(|this| {
            let first = constant(this)?;
            Ok(if this.eat("*") { (Some(first), constant(this)?) } else { (None, first) })
        })?;
        self.unit.data.push(Data { targets, values });
        self.expect("/")
    }

    fn enumeration(&mut self) -> Parsed<()> {
        let shared = Declared {
            of_type: Some(plain(Base::Integer)),
            attributes: vec![Attribute::Parameter],
            ..Declared::default()
        };
        let mut next = integer(0, Span::default());
        while self.finish().map(|()| !self.eat("endenum"))? {
            self.expect("enumerator")?;
            self.eat("::");
            for (name, own) in self.list(|this| this.entity(&shared))? {
                let span = own.span;
                let sum = vec![Phrase { term: Term::Name(name.clone()), span }, integer(1, span)];
                let after = Phrase { term: Term::Operator("+".into(), sum), span };
                let counted = std::mem::replace(&mut next, after);
                self.declare(name, Declared { initial: own.initial.or(Some(counted)), ..own })?;
            }
        }
        Ok(())
    }

    fn definition(&mut self) -> Parsed<()> {
        let (mut own, mut shared) = (Definition::default(), Declared::default());
        while self.eat(",") {
            if self.eat_before_list("extends") {
                own.parent = self.enclosed(Self::name)?.pop();
            } else if !self.eat("abstract") && !self.attribute(&mut shared)? {
                return self.fail("expected an attribute");
            }
        }
        self.eat("::");
        let (name, mut has_bindings) = (self.name()?, false);
        if shared.is(Attribute::Public) || shared.is(Attribute::Private) {
            self.unit.access.insert(name.clone(), shared.is(Attribute::Public));
        }
        if self.sees("(") {
            own.unmodelled = Some("a type with parameters");
            self.skip();
        }
        while self.finish().map(|()| !self.eat("endtype"))? {
            if self.eat("contains") {
                has_bindings = true;
            } else if self.eat("private") || self.eat("sequence") {
            } else if own.unmodelled.is_some() && !self.is_done() {
                self.skip_statement();
            } else if has_bindings {
                self.binding(&mut own)?;
            } else if let Some(components) = self.declarations()? {
                own.components.extend(components);
            } else {
                return self.fail("expected a component or `END TYPE`");
            }
        }
        self.word();
        self.unit.types.insert(name, own);
        Ok(())
    }

    fn binding(&mut self, own: &mut Definition) -> Parsed<()> {
        if self.eat("final") {
            own.unmodelled = Some("a type with a FINAL procedure");
            self.skip_statement();
            return Ok(());
        }
        let is_generic = self.eat("generic") || self.expect("procedure").map(|()| false)?;
        let interface = if self.sees("(") { self.enclosed(Self::name)?.pop() } else { None };
        let (mut passes, mut receiver) = (true, None);
        while self.eat(",") {
            passes &= self.name()? != "nopass";
            if self.sees("(") {
                receiver = self.enclosed(Self::name)?.pop();
            }
        }
        self.eat("::");
        if is_generic {
            let name = self.generic_name()?;
            self.expect("=>")?;
            own.generics.entry(name).or_default().extend(self.list(Self::name)?);
            return Ok(());
        }
        own.bindings.extend(self.list(|this| {
            let name = this.name()?;
            let given = this.eat("=>").then(|| this.name()).transpose()?;
            let procedure = given.or(interface.clone()).unwrap_or(name.clone());
            Ok((name, Binding { procedure, passes, receiver: receiver.clone() }))
        })?);
        Ok(())
    }
}
