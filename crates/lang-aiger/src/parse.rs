//! From bytes to a [`File`]. Sections grow as they are read, so a header cannot force an allocation.

use crate::file::{File, Gate, Latch, Use};
use quod_base::{Diagnostic, Source};

/// Binary inputs take no room in the file, so their number needs a limit of its own.
const MAX_INPUTS: u32 = 1 << 22;
const MAX_VARIABLES: u32 = (1 << 30) - 1;

struct Parser<'a> {
    source: &'a Source,
    offset: usize,
    maximum: u32,
}

/// Parses a binary or ASCII file.
pub fn parse(source: &Source) -> Result<File, Diagnostic> {
    let binary = match source.bytes().get(..3) {
        Some(b"aig") => true,
        Some(b"aag") => false,
        _ => return Err(source.error(0, "not an AIGER file: it must start with `aig` or `aag`")),
    };
    let mut parser = Parser { source, offset: 3, maximum: 0 };
    let mut header = [0; 9];
    for (position, count) in header.iter_mut().enumerate() {
        if position < 5 || !parser.at_line_end() {
            *count = parser.number("a count in the header")?;
        }
    }
    parser.end_line()?;
    let [maximum, inputs, latches, outputs, gates, bad, constraints, justice, fairness] = header;
    let defined = u64::from(inputs) + u64::from(latches) + u64::from(gates);
    if maximum > MAX_VARIABLES || inputs > MAX_INPUTS {
        return Err(source.error(
            4,
            format!("the limits are {MAX_VARIABLES} variables and {MAX_INPUTS} inputs"),
        ));
    }
    if defined > maximum.into() || binary && defined != maximum.into() {
        return Err(source.error(
            4,
            format!(
                "the header counts {defined} inputs, latches and gates, but {maximum} variables"
            ),
        ));
    }
    if u64::from(latches) + u64::from(gates) > source.bytes().len() as u64 {
        return Err(source
            .error(4, format!("the file is too short for {latches} latches and {gates} gates")));
    }
    parser.maximum = maximum;

    let mut file = File::default();
    let implicit = |variable: u32, offset: usize| Use { literal: 2 * variable, offset };
    file.inputs = if binary {
        (1..=inputs).map(|input| implicit(input, 0)).collect()
    } else {
        parser.lines(inputs, "an input")?
    };
    for latch in 1..=latches {
        let state = if binary {
            implicit(inputs + latch, parser.offset)
        } else {
            parser.literal("a latch")?
        };
        let next = parser.literal("a latch's next value")?;
        let reset = if parser.at_line_end() {
            Use::default()
        } else {
            parser.literal("a latch's reset")?
        };
        parser.end_line()?;
        file.latches.push(Latch { state, next, reset });
    }
    file.outputs = parser.lines(outputs, "an output")?;
    file.bad = parser.lines(bad, "a bad-state literal")?;
    file.constraints = parser.lines(constraints, "a constraint")?;
    let mut sizes = Vec::new();
    for _ in 0..justice {
        sizes.push(parser.number("the size of a justice property")?);
        parser.end_line()?;
    }
    file.justice = sizes
        .into_iter()
        .map(|size| parser.lines(size, "a justice literal"))
        .collect::<Result<_, _>>()?;
    file.fairness = parser.lines(fairness, "a fairness literal")?;
    for gate in 1..=gates {
        file.gates.push(if binary {
            parser.binary_gate(2 * (inputs + latches + gate))?
        } else {
            parser.ascii_gate()?
        });
    }
    parser.symbols(&mut file)?;
    Ok(file)
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.source.bytes()[self.offset..]
    }

    fn skip_blanks(&mut self) {
        self.offset +=
            self.rest().iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
    }

    fn at_line_end(&mut self) -> bool {
        self.skip_blanks();
        matches!(self.rest().first(), None | Some(b'\n'))
    }

    fn end_line(&mut self) -> Result<(), Diagnostic> {
        if !self.at_line_end() {
            return Err(self.source.error(self.offset, "expected the end of the line"));
        }
        self.offset += self.rest().len().min(1);
        Ok(())
    }

    fn number(&mut self, what: &str) -> Result<u32, Diagnostic> {
        self.skip_blanks();
        let digits =
            &self.rest()[..self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count()];
        let number = digits.iter().try_fold(0u32, |number, digit| {
            number.checked_mul(10)?.checked_add((digit - b'0').into())
        });
        let problem = match number {
            _ if self.rest().is_empty() => format!("the file ends where {what} should be"),
            _ if digits.is_empty() => format!("expected {what}"),
            None => format!("{what} does not fit in 32 bits"),
            Some(number) => {
                self.offset += digits.len();
                return Ok(number);
            }
        };
        Err(self.source.error(self.offset, problem))
    }

    fn literal(&mut self, what: &str) -> Result<Use, Diagnostic> {
        self.skip_blanks();
        let (offset, literal) = (self.offset, self.number(what)?);
        if literal / 2 > self.maximum {
            let problem = format!(
                "literal {literal} is past the header's greatest variable, {}",
                self.maximum
            );
            return Err(self.source.error(offset, problem));
        }
        Ok(Use { literal, offset })
    }

    fn lines(&mut self, count: u32, what: &str) -> Result<Vec<Use>, Diagnostic> {
        (0..count)
            .map(|_| self.literal(what).and_then(|literal| self.end_line().and(Ok(literal))))
            .collect()
    }

    fn ascii_gate(&mut self) -> Result<Gate, Diagnostic> {
        let output = self.literal("an and-gate")?;
        let inputs = [
            self.literal("a gate's first input")?.literal,
            self.literal("a gate's second input")?.literal,
        ];
        self.end_line().and(Ok(Gate { output, inputs }))
    }

    fn binary_gate(&mut self, literal: u32) -> Result<Gate, Diagnostic> {
        let offset = self.offset;
        let first = literal.checked_sub(self.delta()?).filter(|&first| first < literal);
        let second = self.delta()?;
        match first.and_then(|first| Some([first, first.checked_sub(second)?])) {
            Some(inputs) => Ok(Gate { output: Use { literal, offset }, inputs }),
            None => Err(self.source.error_at_byte(
                offset,
                format!("the inputs of gate {literal} are not smaller literals"),
            )),
        }
    }

    fn delta(&mut self) -> Result<u32, Diagnostic> {
        let mut delta = 0u64;
        for (position, &byte) in self.rest().iter().take(5).enumerate() {
            delta |= u64::from(byte & 0x7f) << (7 * position);
            if let (0, Ok(delta)) = (byte & 0x80, u32::try_from(delta)) {
                self.offset += position + 1;
                return Ok(delta);
            }
        }
        let problem = if self.rest().len() < 5 {
            "the file ends inside the and-gates"
        } else {
            "a gate's number does not fit in 32 bits"
        };
        Err(self.source.error_at_byte(self.offset, problem))
    }

    fn symbols(&mut self, file: &mut File) -> Result<(), Diagnostic> {
        while !self.rest().is_empty() {
            if self.at_line_end() {
                self.end_line()?;
                continue;
            }
            let (start, section) = (self.offset, char::from(self.rest()[0]));
            self.offset += 1;
            let size = match section {
                'c' if !self.rest().first().is_some_and(u8::is_ascii_digit) => {
                    file.comment = String::from_utf8_lossy(self.rest()).into_owned();
                    return Ok(());
                }
                'i' => file.inputs.len(),
                'l' => file.latches.len(),
                'o' => file.outputs.len(),
                'b' => file.bad.len(),
                'c' => file.constraints.len(),
                'j' => file.justice.len(),
                'f' => file.fairness.len(),
                _ => {
                    return Err(self.source.error(
                        start,
                        "expected a symbol or a comment: the header's counts end here",
                    ));
                }
            };
            let position = self.number("a symbol's position")? as usize;
            if position >= size {
                return Err(self
                    .source
                    .error(start, format!("there is no {section}{position} to name")));
            }
            let name = self.rest().split(|&byte| byte == b'\n').next().unwrap_or_default();
            self.offset += name.len();
            file.symbols
                .insert((section, position), String::from_utf8_lossy(name).trim().to_owned());
        }
        Ok(())
    }
}
