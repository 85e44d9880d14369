//! Debugging information: places in the source, and the values of its variables.

use super::module::Function;
use super::text::{Line, Understood, bare};
use super::{Lowering, Module};
use quod_base::Source;
use quod_code::{Fault, Kind, Place};

impl<'a> Lowering<'a> {
    /// The number of the file of a scope, if that is the user's.
    pub(super) fn file(&mut self, scope: &str) -> Option<u32> {
        let (module, files) = (self.module, &mut self.out.code.files);
        *self.files.entry(module.field(scope, "file")?).or_insert_with(|| {
            let path = module.path(scope)?;
            let known = files.iter().position(|file| file.name() == path.as_os_str());
            known
                .or_else(|| {
                    Source::read(&path)
                        .ok()
                        .map(|file| (files.len(), files.push(file.into_text())).0)
                })
                .map(|number| number as u32)
        })
    }

    /// The place of a location, or of the innermost of the calls that were inlined around it, that is
    /// the user's.
    fn place(&mut self, location: &'a str) -> Option<Place> {
        let module = self.module;
        std::iter::successors(Some(location), |inner| module.field(inner, "inlinedAt"))
            .take(1 << 10)
            .find_map(|location| {
                let [line, column] = ["line", "column"].map(|name| {
                    module.field(location, name).and_then(|number| number.parse().ok())
                });
                Some(Place {
                    file: self.file(module.field(location, "scope")?)?,
                    line: line.filter(|&line| line > 0)?,
                    column: column.unwrap_or(1),
                })
            })
    }

    /// Makes the place of a statement, which stands in `line` of the module, the current one.
    pub(super) fn move_to(&mut self, statement: &'a str, line: u32) {
        match Module::origin(statement).and_then(|location| self.place(location)) {
            Some(place) => self.out.place = place,
            None if self.module.is_source && self.out.place.file == 0 => {
                self.out.place = Place { file: 0, line, column: 3 }
            }
            None => {}
        }
    }

    /// Copies a value to a register that has the name and the signedness of its variable. Nothing
    /// reads that register, so only a story of the run sees it.
    pub(super) fn show_variable(&mut self, line: &mut Line<'a>) -> Understood<()> {
        line.expect("(")?;
        let of_type = line.read_type(self.module)?;
        let is_set = !matches!(line.peek(), "undef" | "poison");
        let (value, (), variable) = (self.values(line, &of_type)?, line.expect(",")?, line.take());
        let is_whole = [",", "!DIExpression", "(", ")", ","].iter().all(|token| line.eat(token));
        let (module, location) = (self.module, line.take());
        let of_type = std::iter::successors(module.field(variable, "type"), |alias| {
            module
                .field(alias, "baseType")
                .filter(|_| module.field(alias, "tag") == Some("DW_TAG_typedef"))
        });
        let encoding = of_type.take(1 << 6).find_map(|of_type| module.field(of_type, "encoding"));
        let is_shown = is_set
            && is_whole
            && module.field(variable, "scope").and_then(|scope| self.file(scope)).is_some();
        if let (&[value], Some(encoding), Some(name), Some(place), true) =
            (&value[..], encoding, module.field(variable, "name"), self.place(location), is_shown)
        {
            let value = if encoding == "DW_ATE_signed" { self.signed(value) } else { value };
            let kind = self.out.kind(value);
            let register = *self
                .frame
                .variables
                .entry(variable)
                .or_insert_with(|| self.out.local(kind, Some(bare(name))));
            self.out.place =
                if module.field(variable, "arg").is_some() || self.out.place.line < place.line {
                    place
                } else {
                    self.out.place
                };
            if self.out.kind(register) == kind && kind != Kind::Pointer {
                self.out.copy(register, value);
            }
        }
        Ok(())
    }

    /// With reals, ends the runs of a function in which the compiler has computed with floats.
    pub(super) fn refuse_folded(&mut self, function: &Function<'a>) {
        let (Some(scope), Some(constants)) = (Module::origin(function.header.0), self.target.reals)
        else {
            return;
        };
        let name = self.module.field(scope, "name").and_then(|name| bare(name).split('<').next());
        let line = self.module.field(scope, "line").and_then(|line| line.parse().ok());
        if let Some(file) =
            self.file(scope).filter(|_| constants.folded.contains(name.unwrap_or("")))
        {
            self.out.place = Place { file, line: line.unwrap_or(1), column: 1 };
            self.out.abort(
                Fault::Unmodelled,
                "a function with constants that the compiler folds in floats, so that their exact value is lost",
            );
        }
    }
}
