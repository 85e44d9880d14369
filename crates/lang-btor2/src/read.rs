//! From BTOR2 text to a [`Design`].

use crate::line::{Line, lines};
use crate::operator;
use quod_base::{Diagnostic, Map, Set, Source};
use quod_model::{Action, Claim, Design, Property, System, Variable};
use quod_term::{IBig, Sort, Term, Terms, Value};
use std::sync::Arc;

/// The widest vector that a model may declare.
const MAX_WIDTH: u32 = 1 << 20;
/// How many levels deep arrays of arrays may go.
const MAX_NESTING: usize = 8;

/// A model, with what its witnesses refer to. The system's variables are the file's states, and
/// its first inputs are the file's inputs, both in the file's order.
pub struct Btor2 {
    /// The model.
    pub design: Design,
    /// How many of the system's inputs the file declares.
    pub(crate) inputs: usize,
    /// The position of each state without `next`, with the input that gives its next value.
    pub(crate) free: Vec<(usize, Term)>,
}

struct State {
    variable: Variable,
    next: Option<Term>,
    init_offset: usize,
}

struct Reader<'a> {
    terms: &'a mut Terms,
    seen: Set<u64>,
    sorts: Map<u64, (Sort, usize)>,
    nodes: Map<u64, Term>,
    positions: Map<Term, usize>,
    states: Vec<State>,
    system: System,
    properties: Vec<Property>,
    counts: Map<char, usize>,
    named: Vec<(String, Term)>,
}

/// Reads a BTOR2 model.
pub fn read(source: &Source, terms: &mut Terms) -> Result<Btor2, Diagnostic> {
    let mut reader = Reader {
        terms,
        seen: Set::default(),
        sorts: Map::default(),
        nodes: Map::default(),
        positions: Map::default(),
        states: Vec::new(),
        system: System::default(),
        properties: Vec::new(),
        counts: Map::default(),
        named: Vec::new(),
    };
    lines(source)?.try_for_each(|mut line| reader.line(&mut line))?;
    let Reader { terms, states, mut system, properties, named, .. } = reader;

    let leaves =
        system.inputs.iter().copied().chain(states.iter().map(|state| state.variable.term));
    let mut signals: Vec<(String, Term)> =
        leaves.map(|term| (terms.name(term).to_owned(), term)).collect();
    let mut names: Set<String> = signals.iter().map(|(name, _)| name.clone()).collect();
    signals.extend(named.into_iter().filter(|(name, _)| names.insert(name.clone())));

    let (inputs, mut free, mut updates) = (system.inputs.len(), Vec::new(), Vec::new());
    for (position, state) in states.iter().enumerate() {
        let next = state.next.unwrap_or_else(|| {
            let input = terms.copy(state.variable.term, "'");
            system.inputs.push(input);
            free.push((position, input));
            input
        });
        updates.push((state.variable.term, next));
        system.variables.push(state.variable.clone());
    }
    if let Some(position) = system.cyclic_initial_value(terms) {
        return Err(source
            .error(states[position].init_offset, "this initial value depends on its own state"));
    }
    system.actions.push(Action { label: String::new(), guard: Term::TRUE, updates });
    Ok(Btor2 {
        design: Design { system: Arc::new(system), properties, signals, ..Design::default() },
        inputs,
        free,
    })
}

fn vector_sort(width: u32) -> Sort {
    if width == 1 { Sort::Bool } else { Sort::Bits(width) }
}

/// The value of a vector `sort` whose low bits are those of `number`.
pub(crate) fn vector_value(sort: Sort, number: IBig) -> Value {
    match sort {
        Sort::Bits(width) => Value::bits(width, number),
        _ => Value::Bool(!number.is_zero()),
    }
}

/// A sort in the format's words.
fn describe(sort: Sort) -> String {
    match sort {
        Sort::Array(array) => {
            format!("array from {} to {}", describe(array.index()), describe(array.element()))
        }
        _ => format!("bitvec {}", sort.bit_count().unwrap_or_default()),
    }
}

impl Reader<'_> {
    fn line(&mut self, line: &mut Line<'_>) -> Result<(), Diagnostic> {
        let id: u64 = line.number("a line's number")?;
        if id == 0 || !self.seen.insert(id) {
            return Err(line.error("a line's number must be positive and new"));
        }
        match line.word("a keyword")? {
            "sort" => self.declare_sort(line, id)?,
            keyword @ ("init" | "next") => self.define_state(line, keyword)?,
            "constraint" => {
                self.condition(line).map(|condition| self.system.constraints.push(condition))?
            }
            "fair" => self.condition(line).map(|condition| self.system.fairness.push(condition))?,
            "bad" => {
                let claim = Claim::Never(self.condition(line)?);
                self.add_property(line, 'b', claim);
            }
            "justice" => {
                let count: usize = line.number("the number of conditions")?;
                let claim = Claim::Justice(
                    (0..count).map(|_| self.condition(line)).collect::<Result<_, _>>()?,
                );
                self.add_property(line, 'j', claim);
            }
            "output" => {
                let node = self.node(line)?;
                self.show(line, node);
            }
            keyword => {
                let node = self.expression(line, keyword, id)?;
                self.nodes.insert(id, node);
                self.show(line, node);
            }
        }
        line.finish()
    }

    fn show(&mut self, line: &mut Line<'_>, node: Term) {
        let Some(name) = line.symbol() else { return };
        // Yosys names some registers only through an alias, which then replaces our stand-in.
        if self.terms.name(node).starts_with('#') {
            self.terms.rename(node, name);
        }
        self.named.push((name.to_owned(), node));
    }

    fn add_property(&mut self, line: &mut Line<'_>, letter: char, claim: Claim) {
        let count = self.counts.entry(letter).or_default();
        self.properties.push(Property {
            name: format!("{letter}{count}"),
            label: line.symbol().map(str::to_owned),
            claim,
        });
        *count += 1;
    }

    fn declare_sort(&mut self, line: &mut Line<'_>, id: u64) -> Result<(), Diagnostic> {
        let entry = match line.word("`bitvec` or `array`")? {
            "bitvec" => match line.number("a width")? {
                width @ 1..=MAX_WIDTH => (vector_sort(width), 0),
                _ => return Err(line.error(format!("a width must be between 1 and {MAX_WIDTH}"))),
            },
            "array" => {
                let (index, element) = (self.nested_sort(line)?, self.nested_sort(line)?);
                match index.1.max(element.1) {
                    MAX_NESTING => {
                        return Err(
                            line.error(format!("arrays may nest at most {MAX_NESTING} deep"))
                        );
                    }
                    nesting => (Sort::array(index.0, element.0), nesting + 1),
                }
            }
            _ => return Err(line.error("expected `bitvec` or `array`")),
        };
        self.sorts.insert(id, entry);
        Ok(())
    }

    fn nested_sort(&self, line: &mut Line<'_>) -> Result<(Sort, usize), Diagnostic> {
        let id = line.number("a sort's number")?;
        self.sorts
            .get(&id)
            .copied()
            .ok_or_else(|| line.error(format!("no earlier line declares sort {id}")))
    }

    fn sort(&self, line: &mut Line<'_>) -> Result<Sort, Diagnostic> {
        Ok(self.nested_sort(line)?.0)
    }

    fn node(&mut self, line: &mut Line<'_>) -> Result<Term, Diagnostic> {
        let id: i64 = line.number("a node's number")?;
        let Some(&node) = self.nodes.get(&id.unsigned_abs()) else {
            return Err(line.error(format!("no earlier line defines node {}", id.unsigned_abs())));
        };
        if id > 0 {
            Ok(node)
        } else {
            operator::invert(self.terms, node).map_err(|_| line.error("an array cannot be negated"))
        }
    }

    fn expect(&self, line: &Line<'_>, node: Term, sort: Sort) -> Result<Term, Diagnostic> {
        match self.terms.sort(node) {
            found if found == sort => Ok(node),
            found => Err(line.error(format!(
                "expected {}, but this gives {}",
                describe(sort),
                describe(found)
            ))),
        }
    }

    fn condition(&mut self, line: &mut Line<'_>) -> Result<Term, Diagnostic> {
        let node = self.node(line)?;
        self.expect(line, node, Sort::Bool)
    }

    fn define_state(&mut self, line: &mut Line<'_>, keyword: &str) -> Result<(), Diagnostic> {
        let (sort, state) = (self.sort(line)?, self.node(line)?);
        let position = *self
            .positions
            .get(&self.expect(line, state, sort)?)
            .ok_or_else(|| line.error("this is not a state"))?;
        let mut value = self.node(line)?;
        if let (Sort::Array(array), "init") = (sort, keyword)
            && self.terms.sort(value) == array.element()
        {
            value = self.terms.fill(array, value);
        }
        self.expect(line, value, sort)?;
        let state = &mut self.states[position];
        let slot = if keyword == "init" {
            state.init_offset = line.offset();
            &mut state.variable.initial
        } else {
            &mut state.next
        };
        match slot.replace(value) {
            Some(_) => Err(line.error(format!("this state has a second `{keyword}`"))),
            None => Ok(()),
        }
    }

    fn expression(
        &mut self,
        line: &mut Line<'_>,
        keyword: &str,
        id: u64,
    ) -> Result<Term, Diagnostic> {
        match keyword {
            "input" | "state" => {
                let sort = self.sort(line)?;
                let term = self.terms.variable(format!("#{id}"), sort);
                if keyword == "input" {
                    self.system.inputs.push(term);
                } else {
                    self.positions.insert(term, self.states.len());
                    self.states.push(State {
                        variable: Variable { term, initial: None },
                        next: None,
                        init_offset: 0,
                    });
                }
                Ok(term)
            }
            "zero" | "one" | "ones" | "const" | "constd" | "consth" => self.constant(line, keyword),
            _ => {
                let (nodes, numbers) = operator::shape(keyword)
                    .ok_or_else(|| line.error(format!("unknown keyword `{keyword}`")))?;
                let sort = self.sort(line)?;
                let nodes: Vec<Term> =
                    (0..nodes).map(|_| self.node(line)).collect::<Result<_, _>>()?;
                let numbers: Vec<u32> = (0..numbers)
                    .map(|_| line.number("a number of bits"))
                    .collect::<Result<_, _>>()?;
                let node =
                    operator::apply(self.terms, keyword, &nodes, &numbers).map_err(|_| {
                        let sorts: Vec<String> =
                            nodes.iter().map(|&node| describe(self.terms.sort(node))).collect();
                        line.error(format!(
                            "this `{keyword}` does not apply to {}",
                            sorts.join(" and ")
                        ))
                    })?;
                self.expect(line, node, sort)
            }
        }
    }

    fn constant(&mut self, line: &mut Line<'_>, keyword: &str) -> Result<Term, Diagnostic> {
        let sort = self.sort(line)?;
        let (Sort::Bool | Sort::Bits(_), Some(width)) = (sort, sort.bit_count()) else {
            return Err(line.error("a constant must be a bit-vector"));
        };
        let mut digits = |radix: u32| {
            let word = line.word("the constant's digits")?;
            let limit = IBig::ONE << width as usize;
            match IBig::from_str_radix(word, radix) {
                Ok(number)
                    if number < limit
                        && &number * 2 >= -&limit
                        && (radix == 10 || !word.starts_with('-')) =>
                {
                    Ok(number)
                }
                Ok(_) => Err(line.error(format!("this does not fit in {width} bits"))),
                Err(_) => Err(line.error(format!("expected digits in base {radix}"))),
            }
        };
        let number = match keyword {
            "zero" => IBig::ZERO,
            "one" => IBig::ONE,
            "ones" => IBig::NEG_ONE,
            "const" => digits(2)?,
            "constd" => digits(10)?,
            _ => digits(16)?,
        };
        Ok(self.terms.constant(vector_value(sort, number)))
    }
}
