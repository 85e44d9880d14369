//! What expressions stand for, and how the values of each type are held in a term.

use crate::number::{Number, width, width_for};
use quod_base::{OrderedMap, Set};
use quod_term::{BitsOp, Sort, Term, Terms};
use std::rc::Rc;

/// A failure that has yet to be given its place in the source.
pub(crate) type Typed<T> = Result<T, String>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Literal<'a> {
    Symbol(&'a str),
    Integer(i128),
}

/// One way that a value can be.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Simple<'a> {
    Truth(Term),
    Symbol(&'a str),
    Number(Number),
    /// The literal at this position in the list.
    Listed(Term, Rc<[Literal<'a>]>),
    /// A word, or an array of them that a word indexes; and whether they are signed.
    Word(Term, bool),
    /// All integers from one to another, as members of a set.
    Range(Number, Number),
}

/// Simple values, each with the condition under which it applies.
pub(crate) type Options<'a> = Vec<(Simple<'a>, Term)>;

/// A value, or a set of them.
#[derive(Clone)]
pub(crate) struct Choice<'a> {
    /// Exactly one of these applies, unless the expression has a fault. Truth values and words are
    /// always merged into one.
    pub first: Options<'a>,
    /// The other members of a set.
    pub others: Options<'a>,
}

#[derive(Clone)]
pub(crate) enum Value<'a> {
    Choice(Choice<'a>),
    /// The first index, and the elements.
    Array(i128, Rc<[Self]>),
    /// A node of the temporal formula that is being built.
    Temporal(usize),
}

/// The type of a variable that is neither an array nor an instance.
#[derive(Clone)]
pub(crate) enum Domain<'a> {
    Boolean,
    Range(i128, i128),
    Listed(Rc<[Literal<'a>]>),
    Word(Sort, bool),
}

impl<'a> From<Simple<'a>> for Value<'a> {
    fn from(simple: Simple<'a>) -> Self {
        Self::Choice(Choice { first: vec![(simple, Term::TRUE)], others: Vec::new() })
    }
}

impl<'a> Literal<'a> {
    fn simple(self, terms: &mut Terms) -> Simple<'a> {
        match self {
            Self::Symbol(name) => Simple::Symbol(name),
            Self::Integer(value) => Simple::Number(Number::constant(terms, value)),
        }
    }

    pub fn text(self) -> String {
        match self {
            Self::Symbol(name) => name.into(),
            Self::Integer(value) => value.to_string(),
        }
    }
}

pub(crate) fn has_code(terms: &mut Terms, word: Term, code: usize) -> Term {
    let code = terms.bits(width(terms, word), code);
    terms.equal(word, code)
}

impl<'a> Simple<'a> {
    pub fn describe(&self, terms: &Terms) -> String {
        match self {
            Self::Truth(_) => "a truth value".into(),
            Self::Symbol(name) => format!("`{name}`"),
            Self::Number(_) | Self::Range(..) => "an integer".into(),
            Self::Listed(..) => "a value of an enumeration".into(),
            Self::Word(word, is_signed) => match terms.sort(*word) {
                Sort::Bits(width) if *is_signed => format!("a signed word[{width}]"),
                Sort::Bits(width) => format!("an unsigned word[{width}]"),
                _ => "an array of words".into(),
            },
        }
    }

    /// Fails unless the two have one type.
    pub fn suits(&self, terms: &Terms, other: &Self) -> Typed<()> {
        let kind = |simple: &Self| match *simple {
            Self::Truth(_) => Some((Sort::Bool, false)),
            Self::Word(word, is_signed) => Some((terms.sort(word), is_signed)),
            _ => None,
        };
        let clash =
            || format!("{} does not go with {}", self.describe(terms), other.describe(terms));
        (kind(self) == kind(other)).then_some(()).ok_or_else(clash)
    }

    /// Whether this equals `other`, or is a member of it.
    pub fn equal(&self, terms: &mut Terms, other: &Self) -> Typed<Term> {
        use Simple::*;
        self.suits(terms, other)?;
        Ok(match (self, other) {
            (Truth(left), Truth(right)) | (Word(left, _), Word(right, _)) => {
                terms.equal(*left, *right)
            }
            (Symbol(left), Symbol(right)) => (left == right).into(),
            (Number(left), Number(right)) => left.equal(terms, *right),
            (Number(number), Range(low, high)) => number.between(terms, *low, *high),
            (Listed(left, own), Listed(right, theirs)) if own == theirs => {
                terms.equal(*left, *right)
            }
            (Listed(word, literals), Symbol(name)) => {
                let code = literals.iter().position(|literal| *literal == Literal::Symbol(name));
                code.map_or(Term::FALSE, |code| has_code(terms, *word, code))
            }
            (Listed(word, literals), _) => {
                let mut ways = Vec::new();
                for (code, literal) in literals.iter().enumerate() {
                    let fits = literal.simple(terms).equal(terms, other)?;
                    if fits != Term::FALSE {
                        let has = has_code(terms, *word, code);
                        ways.push(terms.and([has, fits]));
                    }
                }
                terms.or(ways)
            }
            (_, Listed(..)) => other.equal(terms, self)?,
            _ => Term::FALSE,
        })
    }

    /// The same as options, of which none is [`Self::Listed`].
    fn spelled_out(&self, terms: &mut Terms) -> Options<'a> {
        let Self::Listed(word, literals) = self else { return vec![(self.clone(), Term::TRUE)] };
        let option = |(code, literal): (usize, &Literal<'a>)| {
            (literal.simple(terms), has_code(terms, *word, code))
        };
        literals.iter().enumerate().map(option).collect()
    }

    /// Whether this equals one of `options` that applies.
    pub fn among(&self, terms: &mut Terms, options: &[(Self, Term)]) -> Typed<Term> {
        let ways = options.iter().map(|(option, applies)| {
            let equal = self.equal(terms, option)?;
            Ok(terms.and([*applies, equal]))
        });
        let ways = ways.collect::<Typed<Vec<Term>>>()?;
        Ok(terms.or(ways))
    }
}

/// The term of whichever option applies; the last one's if none does.
fn select(terms: &mut Terms, options: Vec<(Term, Term)>) -> Term {
    let mut options = options.into_iter().rev();
    let (last, _) = options.next().expect("a choice has an option");
    options.fold(last, |otherwise, (then, applies)| terms.ite(applies, then, otherwise))
}

impl<'a> Choice<'a> {
    pub fn members(&self) -> Options<'a> {
        [&self.first[..], &self.others].concat()
    }

    /// Whether each member of this is one of `set`.
    pub fn within(&self, terms: &mut Terms, set: &Self) -> Typed<Term> {
        let (allowed, mut parts) = (set.members(), Vec::new());
        for (member, applies) in self.members() {
            let values = match member {
                Simple::Range(low, high) => integers(terms, low, high)?,
                single => vec![single],
            };
            for value in values {
                let found = value.among(terms, &allowed)?;
                parts.push(terms.implies(applies, found));
            }
        }
        Ok(terms.and(parts))
    }
}

/// The members of a range that is small enough to list.
fn integers<'a>(terms: &mut Terms, low: Number, high: Number) -> Typed<Vec<Simple<'a>>> {
    const MOST: i128 = 1 << 16;
    if high.high - low.low >= MOST {
        return Err(format!("a range may have {MOST} members here"));
    }
    Ok((low.low..=high.high).map(|value| Literal::Integer(value).simple(terms)).collect())
}

impl<'a> Value<'a> {
    pub fn truth_of(term: Term) -> Self {
        Simple::Truth(term).into()
    }

    fn expected<T>(&self, terms: &Terms, wanted: &str) -> Typed<T> {
        let found = match self {
            Self::Choice(choice) if choice.others.is_empty() => choice.first[0].0.describe(terms),
            Self::Choice(_) => "a set".into(),
            Self::Array(..) => "an array".into(),
            Self::Temporal(_) => "a temporal formula".into(),
        };
        Err(format!("expected {wanted}, found {found}"))
    }

    pub fn choice(&self, terms: &Terms) -> Typed<&Choice<'a>> {
        if let Self::Choice(choice) = self { Ok(choice) } else { self.expected(terms, "a value") }
    }

    /// The options of what is no set.
    pub fn options(&self) -> &[(Simple<'a>, Term)] {
        match self {
            Self::Choice(choice) if choice.others.is_empty() => &choice.first,
            _ => &[],
        }
    }

    pub fn truth(&self, terms: &Terms) -> Typed<Term> {
        match self.options() {
            [(Simple::Truth(truth), _)] => Ok(*truth),
            _ => self.expected(terms, "a truth value"),
        }
    }

    /// The word, and whether it is signed.
    pub fn word(&self, terms: &Terms) -> Typed<(Term, bool)> {
        match self.options() {
            [(Simple::Word(word, is_signed), _)] if matches!(terms.sort(*word), Sort::Bits(_)) => {
                Ok((*word, *is_signed))
            }
            _ => self.expected(terms, "a word"),
        }
    }

    pub fn number(&self, terms: &mut Terms) -> Typed<Number> {
        let mut whole = None;
        for (option, applies) in self.options().iter().rev() {
            for (simple, has) in option.spelled_out(terms) {
                let Simple::Number(number) = simple else {
                    return Err(format!("expected an integer, found {}", simple.describe(terms)));
                };
                let applies = terms.and([*applies, has]);
                whole =
                    Some(whole.map_or(number, |rest| Number::choose(terms, applies, number, rest)));
            }
        }
        whole.map_or_else(|| self.expected(terms, "an integer"), Ok)
    }

    pub fn constant(&self, terms: &mut Terms) -> Typed<i128> {
        self.number(terms)?.value().ok_or_else(|| "this must be a constant".into())
    }

    pub fn equal(&self, terms: &mut Terms, other: &Self) -> Typed<Term> {
        let mut parts = Vec::new();
        if let (Self::Array(_, left), Self::Array(_, right)) = (self, other) {
            same_length(left, right)?;
            for (left, right) in left.iter().zip(right.iter()) {
                parts.push(left.equal(terms, right)?);
            }
            return Ok(terms.and(parts));
        }
        if let Some(odd) = [self, other].into_iter().find(|side| side.options().is_empty()) {
            return odd.expected(terms, "a value");
        }
        for (option, applies) in self.options() {
            let equal = option.among(terms, other.options())?;
            parts.push(terms.and([*applies, equal]));
        }
        Ok(terms.or(parts))
    }

    /// The value of the first branch whose condition holds, or else of the last.
    pub fn case(terms: &mut Terms, branches: &[(Term, Self)]) -> Typed<Self> {
        if let Self::Array(first, elements) = &branches[0].1 {
            let column = |position: usize| {
                let element = |(condition, row): &(Term, Self)| match row {
                    Self::Array(_, row) => {
                        same_length(row, elements).map(|()| (*condition, row[position].clone()))
                    }
                    other => other.expected(terms, "an array"),
                };
                let column = branches.iter().map(element).collect::<Typed<Vec<_>>>()?;
                Self::case(terms, &column)
            };
            return Ok(Self::Array(*first, (0..elements.len()).map(column).collect::<Typed<_>>()?));
        }
        let model = branches[0].1.choice(terms)?.first[0].0.clone();
        let mut merged: [OrderedMap<Simple<'a>, Vec<Term>>; 2] = Default::default();
        let (mut open, mut plain) = (Term::TRUE, Vec::new());
        for (position, (condition, value)) in branches.iter().enumerate() {
            let choice = value.choice(terms)?;
            model.suits(terms, &choice.first[0].0)?;
            let condition = if position + 1 == branches.len() { Term::TRUE } else { *condition };
            let taken = terms.and([open, condition]);
            for (options, merged) in [&choice.first, &choice.others].into_iter().zip(&mut merged) {
                for (option, applies) in options.iter().filter(|_| taken != Term::FALSE) {
                    merged.entry(option.clone()).or_default().push(terms.and([taken, *applies]));
                }
            }
            if let Simple::Truth(term) | Simple::Word(term, _) = choice.first[0].0 {
                plain.push((term, condition));
            }
            let passed = terms.not(condition);
            open = terms.and([open, passed]);
        }
        let [mut first, others] = merged.map(|merged| -> Options<'a> {
            merged.into_iter().map(|(option, ways)| (option, terms.or(ways))).collect()
        });
        match model {
            Simple::Truth(_) => first = vec![(Simple::Truth(select(terms, plain)), Term::TRUE)],
            Simple::Word(_, is_signed) => {
                first = vec![(Simple::Word(select(terms, plain), is_signed), Term::TRUE)]
            }
            _ => {}
        }
        Ok(Self::Choice(Choice { first, others }))
    }

    /// The set of all members of `parts`.
    pub fn union(terms: &mut Terms, parts: &[Self]) -> Typed<Self> {
        let mut set = parts[0].choice(terms)?.clone();
        for part in &parts[1..] {
            let part = part.choice(terms)?;
            set.first[0].0.suits(terms, &part.first[0].0)?;
            set.others.extend(part.members());
        }
        let mut merged: OrderedMap<Simple<'a>, Vec<Term>> = OrderedMap::default();
        set.others
            .into_iter()
            .for_each(|(member, applies)| merged.entry(member).or_default().push(applies));
        set.others = merged.into_iter().map(|(member, ways)| (member, terms.or(ways))).collect();
        Ok(Self::Choice(set))
    }
}

fn same_length<A, B>(left: &[A], right: &[B]) -> Typed<()> {
    let clash =
        || format!("an array of {} elements does not go with one of {}", left.len(), right.len());
    (left.len() == right.len()).then_some(()).ok_or_else(clash)
}

impl<'a> Domain<'a> {
    fn last_code(&self) -> Option<i128> {
        match self {
            Self::Range(low, high) => Some(high - low),
            Self::Listed(literals) => Some(literals.len() as i128 - 1),
            Self::Boolean | Self::Word(..) => None,
        }
    }

    pub fn sort(&self) -> Sort {
        match (self, self.last_code()) {
            (Self::Word(sort, _), _) => *sort,
            (_, Some(last)) => Sort::Bits(width_for(last)),
            (_, None) => Sort::Bool,
        }
    }

    /// Whether `term` holds a value of this type.
    pub fn admits(&self, terms: &mut Terms, term: Term) -> Term {
        let Some(last) = self.last_code().filter(|last| last + 1 < 1 << width_for(*last)) else {
            return Term::TRUE;
        };
        let count = terms.bits(width_for(last), last + 1);
        terms.apply(BitsOp::UnsignedLess, &[term, count])
    }

    pub fn decode(&self, terms: &mut Terms, term: Term) -> Simple<'a> {
        match *self {
            Self::Boolean => Simple::Truth(term),
            Self::Range(low, high) => Simple::Number(Number::within(terms, term, low, [low, high])),
            Self::Listed(ref literals) => Simple::Listed(term, literals.clone()),
            Self::Word(_, is_signed) => Simple::Word(term, is_signed),
        }
    }

    /// The term that holds whichever of `options` applies, and when that is outside this type.
    pub fn encode(&self, terms: &mut Terms, options: &[(Simple<'a>, Term)]) -> Typed<(Term, Term)> {
        let (mut codes, mut strays) = (Vec::new(), Vec::new());
        for (option, applies) in options {
            let (code, is_stray) = self.encode_one(terms, option)?;
            codes.push((code, *applies));
            strays.push(terms.and([*applies, is_stray]));
        }
        Ok((select(terms, codes), terms.or(strays)))
    }

    fn encode_one(&self, terms: &mut Terms, simple: &Simple<'a>) -> Typed<(Term, Term)> {
        let zero = terms.constant(quod_term::Value::zero(self.sort()));
        self.decode(terms, zero).suits(terms, simple)?;
        Ok(match (self, simple) {
            (_, Simple::Truth(term) | Simple::Word(term, _)) => (*term, Term::FALSE),
            (Self::Listed(own), Simple::Listed(term, literals)) if own == literals => {
                (*term, Term::FALSE)
            }
            (_, Simple::Listed(..)) => {
                let options = simple.spelled_out(terms);
                self.encode(terms, &options)?
            }
            (Self::Range(low, high), Simple::Number(number)) => {
                let [least, greatest] = [*low, *high].map(|bound| Number::constant(terms, bound));
                let fits = number.between(terms, least, greatest);
                (number.distance(terms, *low, width_for(high - low)), terms.not(fits))
            }
            (Self::Range(low, high), Simple::Range(first, last)) => {
                (zero, (first.low < *low || last.high > *high).into())
            }
            (Self::Listed(literals), Simple::Range(first, last)) => {
                let own: Set<_> = literals.iter().collect();
                (
                    zero,
                    (first.low..=last.high)
                        .any(|value| !own.contains(&Literal::Integer(value)))
                        .into(),
                )
            }
            (Self::Listed(literals), _) => {
                let mut codes = Vec::new();
                for (code, literal) in literals.iter().enumerate() {
                    let equal = literal.simple(terms).equal(terms, simple)?;
                    if equal != Term::FALSE {
                        codes.push((terms.bits(width(terms, zero), code), equal));
                    }
                }
                let fits = terms.or(codes.iter().map(|&(_, equal)| equal));
                (if codes.is_empty() { zero } else { select(terms, codes) }, terms.not(fits))
            }
            _ => (zero, Term::TRUE),
        })
    }
}
