//! Sorts and terms from s-expressions.

use super::float;
use super::operator::{self, coerce};
use super::{Expression, TextError};
use crate::{
    IBig, MAX_WIDTH, NumberOp, RBig, Sort, SortError, Substitution, Term, Terms, UBig, Value,
};
use quod_base::{Map, OrderedMap};
use std::ops::Range;

/// How many sort names one sort may spell out to.
const LARGEST_SORT: usize = 64;
/// How many opaque parts the expansion of definitions may lead to.
const MOST_OPAQUE: usize = 1 << 22;

/// What terms cannot express. The reader puts a new variable in its place, and records this.
#[derive(Clone, Debug)]
pub enum Opaque {
    /// A declared function, by the number that [`Reader::declare_function`] got, and its arguments.
    Application(usize, Vec<Term>),
    /// A quantified formula.
    Quantifier {
        /// `forall` rather than `exists`.
        universal: bool,
        /// What it binds.
        variables: Vec<Term>,
        /// The formula.
        body: Term,
    },
    /// A quotient or remainder whose divisor may be zero; see [`Reader::open_division`].
    Division(NumberOp, [Term; 2]),
}

#[derive(Clone)]
enum Function {
    Declared { number: usize, parameters: Vec<Sort>, result: Sort },
    Defined { parameters: Vec<Term>, body: Term, opaque: Range<usize> },
}

/// The names in scope while a text is read.
#[derive(Default)]
pub struct Reader<'a> {
    /// Makes each division whose divisor may be zero [`Opaque`]. Otherwise it is read as our total
    /// division, which is only one of the meanings that SMT-LIB allows.
    pub open_division: bool,
    /// The variables that stand for what terms cannot express, inner ones first.
    pub opaque: OrderedMap<Term, Opaque>,
    names: Map<&'a str, Vec<Term>>,
    functions: Map<&'a str, Function>,
    sorts: Map<&'a str, (Sort, usize)>,
}

enum Work<'a> {
    Read(Expression<'a>),
    /// Applies the list's head to this many results.
    Apply(Expression<'a>, usize),
    Bind(Expression<'a>),
    Unbind(Expression<'a>),
    Quantify(Expression<'a>, Vec<Term>),
}

impl<'a> Reader<'a> {
    /// Makes `name` stand for `term`.
    pub fn bind(&mut self, name: &'a str, term: Term) {
        self.names.entry(name).or_default().push(term);
    }

    /// Whether `name` has been bound, declared or defined.
    pub fn knows(&self, name: &str) -> bool {
        self.functions.contains_key(name) || self.lookup(name).is_some()
    }

    /// Declares a function, whose applications become [`Opaque`].
    pub fn declare_function(
        &mut self,
        name: &'a str,
        number: usize,
        parameters: Vec<Sort>,
        result: Sort,
    ) {
        self.functions.insert(name, Function::Declared { number, parameters, result });
    }

    /// Reads `(define-sort name () sort)`.
    pub fn define_sort(&mut self, command: Expression<'a>) -> Result<(), TextError> {
        let [_, name, parameters, sort] = command.exactly("`(define-sort name () sort)`")?;
        parameters.exactly::<0>("`()`: sorts with parameters are not supported")?;
        let mut size = 0;
        let sort = self.sized_sort(sort, &mut size)?;
        self.sorts.insert(name.symbol()?, (sort, size));
        Ok(())
    }

    /// Reads `(define-fun name ((parameter sort) ...) sort body)`, and gives its parameters and body.
    pub fn define_function(
        &mut self,
        terms: &mut Terms,
        command: Expression<'a>,
    ) -> Result<(Vec<Term>, Term), TextError> {
        let [_, name, list, sort, text] =
            command.exactly("`(define-fun name (parameters) sort body)`")?;
        let (first, sort) = (self.opaque.len(), self.sort(sort)?);
        let parameters = self.bind_variables(terms, list)?;
        let body = self.term_of_sort(terms, text, sort)?;
        self.unbind(list)?;
        let opaque = first..self.opaque.len();
        self.functions.insert(
            name.symbol()?,
            Function::Defined { parameters: parameters.clone(), body, opaque },
        );
        Ok((parameters, body))
    }

    /// Reads a sort.
    pub fn sort(&self, text: Expression<'a>) -> Result<Sort, TextError> {
        self.sized_sort(text, &mut 0)
    }

    /// `size` bounds the recursion.
    fn sized_sort(&self, text: Expression<'a>, size: &mut usize) -> Result<Sort, TextError> {
        let defined = text.symbol().ok().and_then(|name| self.sorts.get(name));
        *size += defined.map_or(1, |&(_, size)| size);
        if *size > LARGEST_SORT {
            return Err(text.error(format!("this sort has more than {LARGEST_SORT} parts")));
        }
        if let Some(&(sort, _)) = defined {
            return Ok(sort);
        }
        let items: Vec<Expression> = text.items().collect();
        Ok(match (text.symbol().unwrap_or(text.head()), &items[..]) {
            ("Bool", []) => Sort::Bool,
            ("Int", []) => Sort::Int,
            ("Real", []) => Sort::Real,
            ("Array", &[_, index, element]) => {
                Sort::array(self.sized_sort(index, size)?, self.sized_sort(element, size)?)
            }
            ("_", &[_, name, bits]) if name.text() == "BitVec" => Sort::Bits(width(bits)?),
            _ => float::sort(text).ok_or_else(|| text.error("this sort is not supported"))?,
        })
    }

    /// Reads a term that must have `sort`.
    pub fn term_of_sort(
        &mut self,
        terms: &mut Terms,
        text: Expression<'a>,
        sort: Sort,
    ) -> Result<Term, TextError> {
        let term = self.term(terms, text)?;
        let term = coerce(terms, term, sort);
        match terms.sort(term) {
            found if found == sort => Ok(term),
            found => Err(text.error(format!("expected {sort}, but this is {found}"))),
        }
    }

    /// Reads a value of `sort`, as solvers print it.
    pub fn value(
        &mut self,
        terms: &mut Terms,
        text: Expression<'a>,
        sort: Sort,
    ) -> Result<Value, TextError> {
        let term = self.term_of_sort(terms, text, sort)?;
        terms.value(term).cloned().ok_or_else(|| text.error("expected a constant"))
    }

    /// Reads a term. After an error the reader's scopes are of no more use.
    pub fn term(&mut self, terms: &mut Terms, text: Expression<'a>) -> Result<Term, TextError> {
        let (mut work, mut results) = (vec![Work::Read(text)], Vec::new());
        while let Some(next) = work.pop() {
            match next {
                Work::Read(text) if !text.is_list() => results.push(self.atom(terms, text)?),
                Work::Read(text) if let Some(float) = float::constant(text) => {
                    results.push(terms.constant(float))
                }
                Work::Read(text) if text.head() == "_" => {
                    results.push(indexed_constant(terms, text)?)
                }
                Work::Read(text) => self.open(terms, text, &mut work)?,
                Work::Apply(text, count) => {
                    let first = results.len() - count;
                    let head = text.items().next().ok_or_else(|| text.error("expected a term"))?;
                    let (rounding, arguments) = (float::rounding(text), &mut results[first..]);
                    let result = match float::apply(terms, head, rounding, arguments) {
                        Some(built) => {
                            built.map_err(|error| head.error(format!("this {error}")))?
                        }
                        None if rounding.is_some() => {
                            return Err(head.error("this operation is not supported"));
                        }
                        None => self.apply(terms, head, arguments)?,
                    };
                    results.truncate(first);
                    results.push(result);
                }
                Work::Bind(list) => {
                    let first = results.len() - list.items().count();
                    for (pair, term) in list.items().zip(results.drain(first..)) {
                        self.bind(pair.exactly::<2>("`(name term)`")?[0].symbol()?, term);
                    }
                }
                Work::Unbind(list) => self.unbind(list)?,
                Work::Quantify(text, variables) => {
                    let body = results.pop().expect("the body");
                    if terms.sort(body) != Sort::Bool {
                        return Err(text.error("the body of a quantifier must be Bool"));
                    }
                    let quantifier =
                        Opaque::Quantifier { universal: text.head() == "forall", variables, body };
                    results.push(stand_in(&mut self.opaque, terms, quantifier, Sort::Bool));
                }
            }
        }
        Ok(results[0])
    }

    /// Plans the reading of a list.
    fn open(
        &mut self,
        terms: &mut Terms,
        text: Expression<'a>,
        work: &mut Vec<Work<'a>>,
    ) -> Result<(), TextError> {
        let first = work.len();
        match text.head() {
            "let" => {
                let [_, list, body] = text.exactly("`(let (bindings) body)`")?;
                if !list.is_list() {
                    return Err(list.error("expected a list of bindings"));
                }
                for pair in list.items() {
                    work.push(Work::Read(pair.exactly::<2>("`(name term)`")?[1]));
                }
                work.extend([Work::Bind(list), Work::Read(body), Work::Unbind(list)]);
            }
            "forall" | "exists" => {
                let [_, list, body] = text.exactly("`(quantifier (variables) body)`")?;
                let variables = self.bind_variables(terms, list)?;
                work.extend([
                    Work::Read(body),
                    Work::Unbind(list),
                    Work::Quantify(text, variables),
                ]);
            }
            "!" => work.push(Work::Read(
                text.items().nth(1).ok_or_else(|| text.error("expected a term"))?,
            )),
            _ => {
                let skipped = 1 + usize::from(float::rounding(text).is_some());
                work.extend(text.items().skip(skipped).map(Work::Read));
                work.push(Work::Apply(text, work.len() - first));
            }
        }
        work[first..].reverse();
        Ok(())
    }

    fn bind_variables(
        &mut self,
        terms: &mut Terms,
        list: Expression<'a>,
    ) -> Result<Vec<Term>, TextError> {
        if !list.is_list() {
            return Err(list.error("expected a list of variables"));
        }
        let bind = |pair: Expression<'a>| {
            let [name, sort] = pair.exactly("`(name sort)`")?;
            let variable = terms.variable(name.symbol()?, self.sort(sort)?);
            self.bind(name.symbol()?, variable);
            Ok(variable)
        };
        list.items().map(bind).collect()
    }

    fn unbind(&mut self, list: Expression<'a>) -> Result<(), TextError> {
        for name in list.items().filter_map(|pair| pair.items().next()) {
            self.names.get_mut(name.symbol()?).and_then(Vec::pop);
        }
        Ok(())
    }

    fn lookup(&self, name: &str) -> Option<Term> {
        self.names.get(name)?.last().copied()
    }

    fn atom(&mut self, terms: &mut Terms, text: Expression<'a>) -> Result<Term, TextError> {
        let name = text.symbol().ok();
        match name.map(|name| (name, self.lookup(name))) {
            Some((_, Some(term))) => Ok(term),
            Some((name @ ("true" | "false"), _)) => Ok(Term::from(name == "true")),
            Some((name, _)) if self.functions.contains_key(name) => {
                self.apply(terms, text, &mut [])
            }
            _ => {
                literal(text.text()).map(|value| terms.constant(value)).ok_or_else(|| match name {
                    Some(name) => text.error(format!("`{name}` is not declared")),
                    None => text.error("this constant is malformed or not supported"),
                })
            }
        }
    }

    fn apply(
        &mut self,
        terms: &mut Terms,
        head: Expression<'a>,
        arguments: &mut [Term],
    ) -> Result<Term, TextError> {
        let items: Vec<Expression> = head.items().collect();
        let built = match (head.head(), &items[..], &*arguments) {
            ("as", &[_, name, sort], &[element]) if name.text() == "const" => {
                let Sort::Array(array) = self.sort(sort)? else {
                    return Err(sort.error("expected an array sort"));
                };
                let element = coerce(terms, element, array.element());
                let sort = terms.sort(element);
                Some(if sort == array.element() {
                    Ok(terms.fill(array, element))
                } else {
                    Err(SortError(vec![sort]))
                })
            }
            ("_", [_, name, indices @ ..], _) => {
                let index = |text: &Expression| {
                    text.text().parse().map_err(|_| text.error("expected an index"))
                };
                let indices = indices.iter().map(index).collect::<Result<Vec<u32>, _>>()?;
                operator::apply_indexed(terms, name.text(), &indices, arguments)
            }
            _ => match self.functions.get(head.symbol()?).cloned() {
                Some(_) if self.opaque.len() > MOST_OPAQUE => {
                    return Err(
                        head.error(format!("more than {MOST_OPAQUE} applications and quantifiers"))
                    );
                }
                Some(function) => Some(self.call(terms, function, arguments)),
                None => {
                    operator::apply(terms, head.symbol()?, arguments, &mut |terms, op, pair| {
                        let result = terms.try_apply(op, &pair)?;
                        let sort = terms.sort(result);
                        let safe =
                            terms.value(pair[1]).is_some_and(|value| *value != Value::zero(sort));
                        let open = self.open_division && !safe;
                        Ok(if open {
                            stand_in(&mut self.opaque, terms, Opaque::Division(op, pair), sort)
                        } else {
                            result
                        })
                    })
                }
            },
        };
        let name = || head.text().chars().take(60).collect::<String>();
        let built = built
            .ok_or_else(|| head.error(format!("`{}` is not declared, or not supported", name())))?;
        built.map_err(|error| head.error(format!("`{}` {error}", name())))
    }

    fn call(
        &mut self,
        terms: &mut Terms,
        function: Function,
        arguments: &mut [Term],
    ) -> Result<Term, SortError> {
        let wanted: Vec<Sort> = match &function {
            Function::Declared { parameters, .. } => parameters.clone(),
            Function::Defined { parameters, .. } => {
                parameters.iter().map(|&term| terms.sort(term)).collect()
            }
        };
        for (argument, &sort) in arguments.iter_mut().zip(&wanted) {
            *argument = coerce(terms, *argument, sort);
        }
        let given: Vec<Sort> = arguments.iter().map(|&term| terms.sort(term)).collect();
        if given != wanted {
            return Err(SortError(given));
        }
        match function {
            Function::Declared { number, result, .. } => Ok(stand_in(
                &mut self.opaque,
                terms,
                Opaque::Application(number, arguments.to_vec()),
                result,
            )),
            Function::Defined { parameters, body, opaque } => {
                let mut images =
                    Substitution::new(parameters.into_iter().zip(arguments.iter().copied()));
                for (_, part) in &self.opaque[opaque.clone()] {
                    if let Opaque::Quantifier { variables, .. } = part {
                        variables
                            .iter()
                            .for_each(|&bound| images.insert(bound, terms.copy(bound, "")));
                    }
                }
                for position in opaque {
                    let (&old, part) = self.opaque.get_index(position).expect("a recorded part");
                    let mut part = part.clone();
                    let mut replace = |term: &mut Term| *term = images.apply(terms, *term);
                    match &mut part {
                        Opaque::Application(_, inner) => inner.iter_mut().for_each(replace),
                        Opaque::Division(_, inner) => inner.iter_mut().for_each(replace),
                        Opaque::Quantifier { variables, body, .. } => {
                            variables.iter_mut().chain([body]).for_each(&mut replace);
                        }
                    }
                    let sort = terms.sort(old);
                    images.insert(old, stand_in(&mut self.opaque, terms, part, sort));
                }
                Ok(images.apply(terms, body))
            }
        }
    }
}

fn stand_in(
    all: &mut OrderedMap<Term, Opaque>,
    terms: &mut Terms,
    part: Opaque,
    sort: Sort,
) -> Term {
    let variable = terms.variable("opaque", sort);
    all.insert(variable, part);
    variable
}

fn width(text: Expression<'_>) -> Result<u32, TextError> {
    let width = text.text().parse().ok().filter(|width| (1..=MAX_WIDTH).contains(width));
    width.ok_or_else(|| text.error(format!("expected a width from 1 to {MAX_WIDTH}")))
}

fn indexed_constant(terms: &mut Terms, text: Expression<'_>) -> Result<Term, TextError> {
    let [_, name, bits] = text.exactly("`(_ bvN width)`")?;
    let number = name.text().strip_prefix("bv").and_then(|number| digits(number, 10));
    Ok(terms
        .bits(width(bits)?, number.ok_or_else(|| name.error("this constant is not supported"))?))
}

fn digits(text: &str, radix: u32) -> Option<UBig> {
    text.chars()
        .all(|digit| digit.is_digit(radix))
        .then(|| UBig::from_str_radix(text, radix).ok())?
}

/// A numeral, decimal, binary or hexadecimal. Like Z3, this also takes `-1`.
fn literal(text: &str) -> Option<Value> {
    for (prefix, radix) in [("#b", 2u32), ("#x", 16)] {
        if let Some(rest) = text.strip_prefix(prefix) {
            let width = u32::try_from(rest.len()).ok()?.checked_mul(radix.ilog2())?;
            return Some(Value::bits(
                Some(width).filter(|&width| width <= MAX_WIDTH)?,
                digits(rest, radix)?,
            ));
        }
    }
    let (sign, text) =
        text.strip_prefix('-').map_or((IBig::ONE, text), |rest| (IBig::NEG_ONE, rest));
    Some(match text.split_once('.') {
        None => Value::Int(sign * digits(text, 10)?),
        Some((whole, part)) => {
            let numerator = sign * digits(&format!("{whole}{part}"), 10)?;
            Value::real(RBig::from_parts(numerator, UBig::from(10u8).pow(part.len())))
        }
    })
}
