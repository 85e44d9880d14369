//! Declarators: the part of a declaration that builds pointers, arrays and functions round a name.

use super::specifier::{Attributes, Specifiers, is_qualifier};
use super::{Meaning, Names, Parsed, Parser};
use crate::lexer::Class;
use crate::syntax::{Expression, VariableId};
use crate::types::{Length, Shape, Signature, Type};
use quod_lower::Nesting;

pub(super) struct Declarator<'a> {
    pub name: Option<&'a str>,
    pub at: u32,
    pub of_type: Type,
    pub attributes: Attributes,
    /// Those of the function that it declares.
    pub parameters: Option<Parameters<'a>>,
}

#[derive(Default)]
pub(super) struct Parameters<'a> {
    pub variables: Vec<VariableId>,
    /// The scope that they are declared in.
    pub names: Names<'a>,
    /// Assignments of the array lengths in their types.
    pub lengths: Vec<Expression>,
}

enum Layer {
    /// With whether it is atomic.
    Pointer(bool),
    Array(Length),
    Function(Option<Vec<Type>>, bool),
}

impl<'a> Parser<'a> {
    pub(super) fn type_name(&mut self) -> Parsed<Type> {
        if !self.starts_type(self.position) {
            return self.expected("a type");
        }
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers)?;
        if declarator.name.is_some() {
            self.fail(declarator.at, "expected a type without a name")
        } else {
            Ok(declarator.of_type)
        }
    }

    /// A declarator, with or without a name.
    pub(super) fn declarator(&mut self, specifiers: &Specifiers) -> Parsed<Declarator<'a>> {
        let mut own = Declarator {
            name: None,
            at: self.position,
            of_type: specifiers.of_type,
            attributes: specifiers.attributes,
            parameters: None,
        };
        let mut layers = Vec::new();
        self.nested(|parser| parser.layers(&mut own, &mut layers))?;
        self.attributes(&mut own.attributes)?;
        if self.eat("__asm__") || self.eat("asm") {
            self.skip_group()?;
            self.attributes(&mut own.attributes)?;
        }
        own.of_type = self.attributed(own.of_type, own.attributes);
        for layer in layers.into_iter().rev() {
            let (inner, types) = (own.of_type, &self.unit.types);
            let is_atomic = matches!(layer, Layer::Pointer(true));
            let shape = match layer {
                Layer::Pointer(_) => Shape::Pointer(inner),
                Layer::Array(_) if types.size(inner).is_none() && !types.is_variable(inner) => {
                    return self.fail(own.at, "the elements of this array have no size");
                }
                Layer::Array(length) => Shape::Array(inner, length),
                Layer::Function(parameters, variadic) => {
                    Shape::Function(Signature { result: inner, parameters, variadic }.into())
                }
            };
            own.of_type = self.unit.types.intern(shape).atomic_if(is_atomic);
        }
        Ok(own)
    }

    /// Adds the layers from the name outwards.
    fn layers(&mut self, own: &mut Declarator<'a>, layers: &mut Vec<Layer>) -> Parsed<()> {
        let mut pointers = Vec::new();
        loop {
            self.attributes(&mut own.attributes)?;
            if self.sees("*") {
                pointers.push(false);
            } else if self.sees("_Atomic")
                && let Some(last) = pointers.last_mut()
            {
                *last = true;
            } else if !is_qualifier(self.peek().text) {
                break;
            }
            self.advance();
        }
        let is_group = self.second() == "__attribute__"
            || !matches!(self.second(), ")" | "..." | "") && !self.starts_type(self.position + 1);
        if self.sees("(") && is_group {
            self.advance();
            self.nested(|parser| parser.layers(own, layers))?;
            self.attributes(&mut own.attributes)?;
            self.expect(")")?;
        } else if self.peek().class == Class::Word && !self.sees("__asm__") {
            (own.at, own.name) = (self.position, Some(self.advance().text));
        }
        loop {
            self.deepen()?;
            if self.eat("[") {
                layers.push(Layer::Array(self.length()?));
            } else if self.eat("(") {
                let (layer, parameters) = self.parameters()?;
                own.parameters = own.parameters.take().or(layers.is_empty().then_some(parameters));
                layers.push(layer);
            } else {
                layers.extend(pointers.into_iter().rev().map(Layer::Pointer));
                return Ok(());
            }
        }
    }

    fn length(&mut self) -> Parsed<Length> {
        while is_qualifier(self.peek().text) || self.sees("static") {
            self.advance();
        }
        let (at, size_type) = (self.position, self.unit.types.size_type(false));
        if self.eat("]") {
            return Ok(Length::Unknown);
        } else if self.sees("*") && self.second() == "]" {
            self.position += 2;
            return Ok(Length::Variable(self.new_variable("", size_type, at, false)));
        }
        let length = self.assignment()?;
        self.expect("]")?;
        if !self.types().is_integer(length.of_type) {
            return self.fail(at, "the length of an array must be an integer");
        }
        if let Some(known) = self.integer_value(&length) {
            return u64::try_from(known)
                .map(Length::Fixed)
                .or_else(|_| self.fail(at, "the length of this array is negative"));
        }
        let variable = self.new_variable("", size_type, at, false);
        let target = self.use_variable(variable, at);
        let assignment = self.assign(target, length, at)?;
        self.lengths.push(assignment);
        Ok(Length::Variable(variable))
    }

    /// What follows the `(` of a function.
    fn parameters(&mut self) -> Parsed<(Layer, Parameters<'a>)> {
        if self.sees("void") && self.second() == ")" {
            self.position += 2;
            return Ok((Layer::Function(Some(Vec::new()), false), Parameters::default()));
        }
        let (outer_lengths, is_prototype) =
            (std::mem::take(&mut self.lengths), self.starts_type(self.position));
        let (mut variables, mut variadic) = (Vec::new(), false);
        self.names.push(Names::default());
        while !self.eat(")") {
            if !variables.is_empty() {
                self.expect(",")?;
            }
            if self.eat("...") {
                variadic = true;
                self.expect(")")?;
                break;
            }
            if self.peek().class != Class::Word || is_prototype && !self.starts_type(self.position)
            {
                return self.expected("the type of a parameter");
            }
            let specifiers = self.specifiers()?;
            let declarator = self.declarator(&specifiers)?;
            let of_type = self.adjusted(declarator.of_type);
            let variable =
                self.new_variable(declarator.name.unwrap_or(""), of_type, declarator.at, false);
            declarator
                .name
                .into_iter()
                .for_each(|name| self.bind(name, Meaning::Variable(variable)));
            variables.push(variable);
        }
        variables.retain(|variable| self.unit.variables[variable.0].of_type != Type::VOID);
        let types = is_prototype.then(|| {
            variables.iter().map(|variable| self.unit.variables[variable.0].of_type).collect()
        });
        let (names, lengths) = (
            self.names.pop().expect("just pushed"),
            std::mem::replace(&mut self.lengths, outer_lengths),
        );
        Ok((Layer::Function(types, variadic), Parameters { variables, names, lengths }))
    }

    /// The type that a parameter declared as `of_type` has.
    pub(super) fn adjusted(&mut self, of_type: Type) -> Type {
        match *self.types().shape(of_type) {
            Shape::Array(element, _) => self.unit.types.pointer_to(element),
            Shape::Function(_) => self.unit.types.pointer_to(of_type),
            _ => of_type.plain(),
        }
    }
}
