//! Calls, which are expanded in place, and value processes.

use super::{Binding, Compiled, Compiler, Object, Place};
use crate::code::{Datum, Fault, Formula, Node, Op};
use crate::parse::INTRINSICS;
use crate::read::At;
use crate::scalar::{Operator, Scalar};
use crate::syntax::{
    Expression, Form, Formal, Mode, Name, Scoped, Specification, Specified, Valof,
};
use crate::types::Type;

fn count(name: &Name, wanted: usize, found: usize) -> Compiled {
    let message = || format!("`{}` takes {wanted} parameters, not {found}", name.text);
    (wanted == found).then_some(()).ok_or_else(|| name.at.refuse(message()))
}

fn intrinsic(name: &Name) -> Option<&'static str> {
    INTRINSICS.get(name.declared?).copied()
}

impl<'a> Compiler<'a> {
    /// The outermost process, or else a `PROC` whose parameters face the environment.
    pub(super) fn program(&mut self, entry: Option<&str>) -> Compiled {
        if let (Some(process), None) = (&self.unit.process, entry) {
            self.code.processes[0].name = "the program".into();
            return self.process(process);
        }
        let found = self.unit.specifications.iter().rev().find_map(|own| match &own.what {
            Specified::Procedure(name, procedure)
                if entry.map_or(!self.files.is_built_in(own.at), |entry| {
                    *self.name(*name) == *entry
                }) =>
            {
                Some((*name, procedure, own.at))
            }
            _ => None,
        });
        let (name, procedure, at) = found.ok_or_else(|| {
            At::default().refuse(match entry {
                Some(entry) => format!("there is no outermost `PROC {entry}`"),
                None => "the file has no `PROC` to check".into(),
            })
        })?;
        self.blame(at);
        self.expanded.insert(name);
        self.code.processes[0].name = self.name(name).to_string();
        for formal in &procedure.formals {
            let object = self.invent(formal)?;
            if object.of.is_data() {
                self.take_from_environment(formal.name, &object)?;
            }
        }
        self.process(&procedure.body)
    }

    /// Binds a parameter for which there is no actual one.
    fn invent(&mut self, formal: &'a Formal) -> Compiled<Object> {
        let at = self.unit.declarations[formal.name].at;
        let mut of =
            self.type_of(formal.specifier.as_ref().expect("a parameter has a type"), at)?;
        if self.is_trial {
            of = of.with_length(&Node::Clock.into());
        }
        self.size_of(&of, at)?;
        let mut object = self.create(formal.name, &of, true)?;
        object.is_variable &= formal.mode != Mode::Value;
        let object = self.directed(object, formal.direction, at)?;
        self.bind(formal.name, Binding::Object(object.clone()));
        Ok(object)
    }

    /// Checks a routine that nothing has called.
    pub(super) fn check_unused(&mut self, specification: &'a Specification) -> Compiled {
        let (Specified::Procedure(name, _) | Specified::Function(name, _)) = specification.what
        else {
            return Ok(());
        };
        if self.files.is_built_in(specification.at) || !self.expanded.insert(name) {
            return Ok(());
        }
        let outer = self.pure_from.take();
        self.trial(|compiler| match &specification.what {
            Specified::Procedure(_, procedure) => {
                procedure
                    .formals
                    .iter()
                    .try_for_each(|formal| compiler.invent(formal).map(drop))?;
                compiler.process(&procedure.body)
            }
            Specified::Function(_, function) => {
                function.formals.iter().try_for_each(|formal| compiler.invent(formal).map(drop))?;
                let types =
                    function.results.iter().map(|of| compiler.data_type(of, specification.at));
                let types = types.collect::<Compiled<Vec<_>>>()?;
                compiler.valof(&function.body, &types, true).map(drop)
            }
            _ => Ok(()),
        })?;
        self.pure_from = outer;
        Ok(())
    }

    fn pass(&mut self, name: &Name, formals: &'a [Formal], actuals: &'a [Expression]) -> Compiled {
        count(name, formals.len(), actuals.len())?;
        self.expanded.extend(name.declared);
        // An actual parameter may call the same function, so nothing is bound before all are known.
        let objects = formals.iter().zip(actuals).map(|(formal, actual)| {
            self.lend(Some(formal), actual, |compiler| compiler.abbreviate(formal, actual))
        });
        for (formal, object) in formals.iter().zip(objects.collect::<Compiled<Vec<_>>>()?) {
            self.bind(formal.name, Binding::Object(object));
        }
        Ok(())
    }

    pub(super) fn call(&mut self, name: &Name, actuals: &'a [Expression]) -> Compiled {
        if intrinsic(name) == Some("ASSERT") {
            count(name, 1, actuals.len())?;
            let condition = self.condition(&actuals[0])?;
            self.check(condition, Fault::Assert);
            return Ok(());
        }
        let Binding::Procedure(procedure) = self.binding(name)? else {
            return Err(name.at.refuse(format!("`{}` is not a `PROC`", name.text)));
        };
        self.pass(name, &procedure.formals, actuals)?;
        self.process(&procedure.body)
    }

    /// The values of a function call or of a value process, which the context wants as `hints`.
    pub(super) fn results(&mut self, form: &'a Form, hints: &[Type]) -> Compiled<Vec<Object>> {
        let (at, mark) = (self.at, self.aliases.mark());
        let objects = match form {
            Form::Valof(valof) => self.valof(valof, hints, false)?,
            Form::Call(name, actuals) if let Some(root @ ("SQRT" | "DSQRT")) = intrinsic(name) => {
                count(name, 1, actuals.len())?;
                let (of, scalar) = if root == "SQRT" {
                    (Type::REAL32, Scalar::Real32)
                } else {
                    (Type::REAL64, Scalar::Real64)
                };
                let operand = self.scalar(&actuals[0], &of)?;
                vec![Object::value(
                    of,
                    Formula::dyadic(Operator::Root, scalar, operand, Formula::ZERO),
                )]
            }
            Form::Call(name, actuals) => {
                let Binding::Function(function) = self.binding(name)? else {
                    return Err(name.at.refuse(format!("`{}` is not a `FUNCTION`", name.text)));
                };
                let types = function.results.iter().map(|of| self.data_type(of, name.at));
                let types = types.collect::<Compiled<Vec<_>>>()?;
                self.pass(name, &function.formals, actuals)?;
                self.valof(&function.body, &types, true)?
            }
            _ => unreachable!("only these give several values"),
        };
        self.at = at;
        self.aliases.release(mark);
        Ok(objects)
    }

    /// The variables of the body stay in scope as long as the results, which may refer to them.
    fn valof(
        &mut self,
        valof: &'a Scoped<Valof>,
        types: &[Type],
        are_binding: bool,
    ) -> Compiled<Vec<Object>> {
        let outer = self.pure_from.replace(self.code.variables.len() as u32);
        let Valof { specifications, body, results } = &valof.item;
        let objects = self.nested(valof.at, |compiler| {
            compiler.under(&valof.specifications, |compiler| {
                let mark = compiler.aliases.mark();
                compiler.under(specifications, |compiler| {
                    body.iter().try_for_each(|body| compiler.process(body))?;
                    // The abbreviations after `VALOF` belong to its process alone.
                    compiler.aliases.release(mark);
                    compiler.under(&results.specifications, |compiler| {
                        compiler.blame(results.at);
                        let objects = compiler.list(&results.item, types)?;
                        if are_binding {
                            compiler.all_agree(types, &objects, results.at)?;
                        }
                        objects
                            .into_iter()
                            .map(|object| compiler.result(object, results.at))
                            .collect()
                    })
                })
            })
        });
        self.pure_from = outer;
        objects
    }

    fn result(&mut self, object: Object, at: At) -> Compiled<Object> {
        Ok(match self.datum(&object, at)? {
            // A claim must be a formula, and a fault in it is blamed on no line.
            Datum::Scalar(_, formula) if self.is_claim => Object::value(object.of, formula),
            Datum::Scalar(_, formula) => {
                Object::value(object.of.clone(), self.fix(None, &object.of, formula)?)
            }
            Datum::Block(location, _) => Object::new(object.of, Place::Memory(location)),
        })
    }

    /// The values of expressions, or of one that gives several.
    pub(super) fn list(
        &mut self,
        expressions: &'a [Expression],
        hints: &[Type],
    ) -> Compiled<Vec<Object>> {
        if let [Expression { form: form @ (Form::Call(..) | Form::Valof(_)), at }] = expressions {
            return self.nested(*at, |compiler| compiler.results(form, hints));
        }
        let value = |(position, expression)| self.expression(expression, hints.get(position));
        expressions.iter().enumerate().map(value).collect()
    }

    fn all_agree(&mut self, types: &[Type], objects: &[Object], at: At) -> Compiled {
        if types.len() != objects.len() {
            return Err(at.refuse(format!(
                "expected {} values, found {}",
                types.len(),
                objects.len()
            )));
        }
        types.iter().zip(objects).try_for_each(|(of, object)| self.agree(of, &object.of, at))
    }

    pub(super) fn assign(
        &mut self,
        targets: &'a [Expression],
        values: &'a [Expression],
    ) -> Compiled {
        let (mark, mut locations, mut types) = (self.aliases.mark(), Vec::new(), Vec::new());
        for target in targets {
            let object = self.lend(None, target, |compiler| {
                let object = compiler.expression(target, None)?;
                locations.push(compiler.changeable(&object, target)?);
                Ok(object)
            });
            types.push(object?.of);
        }
        self.aliases.release(mark);
        let (objects, at) = (self.list(values, &types)?, values[0].at);
        self.all_agree(&types, &objects, at)?;
        let data =
            objects.iter().map(|object| self.datum(object, at)).collect::<Compiled<Vec<_>>>()?;
        self.emit(Op::Assign(locations.into_iter().zip(data).collect()));
        Ok(())
    }
}
