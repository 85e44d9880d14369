//! Values that are known before the program runs. The lowering computes them, so that each
//! operation has one meaning.

use super::{Checked, Checker, unmodelled};
use crate::tree::{Entity, Expression, Form, Function, Item, Subscript, Type, Whole};

/// Longer constant texts are made when the program starts.
const LONGEST_TEXT: usize = 1 << 16;

impl Checker<'_> {
    /// `value` as a constant, if it is one.
    pub(super) fn folded(&self, value: Expression) -> Expression {
        let form = match value.of_type {
            _ if value.rank > 0 => None,
            Type::Character => self.text(&value).map(Form::Text),
            Type::Integer(_) | Type::Real(_) | Type::Logical(_) => {
                crate::lower::fold(&self.program, self.script, &value).map(Form::Constant)
            }
            _ => None,
        };
        Expression { form: form.unwrap_or(value.form), ..value }
    }

    pub(super) fn known_integer(&self, value: Expression) -> Checked<i128> {
        let span = value.span;
        self.folded(value).integer().map_or_else(
            || {
                unmodelled(format!(
                    "`{}`, whose value quod cannot compute",
                    self.script.quote(span)
                ))
            },
            Ok,
        )
    }

    pub(super) fn text(&self, value: &Expression) -> Option<Vec<u8>> {
        let number = |own: &Expression| usize::try_from(self.known_integer(own.clone()).ok()?).ok();
        match &value.form {
            Form::Text(text) => Some(text.clone()),
            Form::Elemental(Function::Character, code) => Some(vec![number(&code[0])? as u8]),
            Form::Elemental(Function::Concatenate | Function::Convert, parts) => {
                let parts: Vec<_> =
                    parts.iter().map(|part| self.text(part)).collect::<Option<_>>()?;
                Some(parts.concat()).filter(|whole| whole.len() <= LONGEST_TEXT)
            }
            Form::Substring(whole, ends) => {
                let whole = self.text(whole)?;
                let first = ends[0].as_ref().map_or(Some(1), number)?.checked_sub(1)?;
                Some(whole.get(first..ends[1].as_ref().map_or(Some(whole.len()), number)?)?.into())
            }
            _ => None,
        }
    }

    /// The value of a named constant, unless it must be kept in a variable.
    pub(super) fn named_constant(
        &self,
        entity: &Entity,
        value: &Expression,
    ) -> Checked<Option<Expression>> {
        let mut value = self.folded(self.convert(value.clone(), entity.of_type)?);
        match (&mut value.form, self.program.size(entity)) {
            _ if !entity.bounds.is_empty() => return Ok(None),
            (Form::Constant(_), _) => {}
            (Form::Text(text), Some(size)) if size <= LONGEST_TEXT as u64 => {
                text.resize(size as usize, b' ')
            }
            _ => return Ok(None),
        }
        Ok(Some(value))
    }

    /// The numbers in the constant array `whole`, if its `value` lists them.
    pub(super) fn elements(
        &self,
        whole: &Expression,
        value: &Expression,
    ) -> Option<Vec<Expression>> {
        let one = |item: &Item| match item {
            Item::Value(own) => Some(self.folded(self.convert(own.clone(), whole.of_type).ok()?))
                .filter(|own| matches!(own.form, Form::Constant(_))),
            Item::Loop(..) => None,
        };
        match &value.form {
            Form::Constructor(items, _) => items.iter().map(one).collect(),
            Form::Whole(Whole::Reshape, all) if all.len() == 2 => {
                self.elements(whole, all[0].as_ref()?)
            }
            _ => None,
        }
    }

    /// The element of a constant array that constant subscripts select.
    pub(super) fn element(
        &self,
        whole: &Expression,
        subscripts: &[Subscript],
    ) -> Option<Expression> {
        let Form::Variable(variable) = whole.form else { return None };
        let own = self.program.variable(variable);
        let (elements, mut position) = (own.elements.as_ref()?, 0i128);
        for (subscript, (lower, extent)) in subscripts.iter().zip(own.entity.dimensions()?).rev() {
            let Subscript::At(index) = subscript else { return None };
            let steps = self.folded(index.clone()).integer()? - lower;
            position = (0..extent).contains(&steps).then(|| position * extent + steps)?;
        }
        elements.get(position as usize).cloned()
    }
}
