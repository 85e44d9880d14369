//! Modules. An instance reads the text of its module again, in a scope of its own.

use super::Parser;
use crate::syntax::{Body, Id, Place, Read, Scope, Script};
use quod_base::{Token, TokenKind};

const MAX_INSTANCES: usize = 1 << 10;

/// `instance name = module(arguments)`.
#[derive(Clone)]
pub(crate) struct Instance {
    name: Box<str>,
    module: Box<str>,
    arguments: Vec<Id>,
    place: Place,
}

impl<'a> Parser<'a> {
    /// `first` with the names that `::` joins to it, as in `Outer::Inner::name`.
    pub(super) fn qualified(&mut self, first: Token<'a>) -> Box<str> {
        let mut name = first.text.to_owned();
        while let [colons, next] = [0, 1].map(|distance| self.tokens.ahead(distance))
            && (colons.text, next.kind) == ("::", TokenKind::Word)
            && next.span.offset == first.span.offset + name.len() + colons.text.len()
        {
            name += &format!("::{}", next.text);
            self.tokens.position += 2;
        }
        name.into()
    }

    fn parameters(&mut self) -> Read<Vec<Id>> {
        if self.tokens.peek().text != "(" || self.starts_definition() {
            return Ok(Vec::new());
        }
        self.tokens.take();
        self.list(")")
    }

    pub(super) fn module(&mut self) -> Read<()> {
        let (name, start) = (self.name()?, self.tokens.position);
        let place = self.place(name);
        let whole = self.script.qualify(place, name.text);
        if self.script.modules.insert(whole, (place, start)).is_some() {
            return Err(self.tokens.error(name, format!("`{}` is defined twice", name.text)));
        } else if self.parameters()?.is_empty() {
            return self.contents(name.text, place, self.scope, Vec::new());
        }
        let mut depth = 1;
        while depth > 0 {
            match self.tokens.peek() {
                end if end.kind == TokenKind::End => {
                    return Err(self.tokens.expected("`endmodule`"));
                }
                own => {
                    depth += i32::from(own.text == "module") - i32::from(own.text == "endmodule")
                }
            }
            self.tokens.take();
        }
        Ok(())
    }

    /// Reads a module's declarations, as those of `name`, which is declared at `place`. They see the
    /// names of the scope `outer`, and `arguments` for the parameters, if those are still to be read.
    fn contents(&mut self, name: &str, place: Place, outer: usize, arguments: Vec<Id>) -> Read<()> {
        let whole = self.script.qualify(place, name);
        let (before, prefix) = (self.scope, format!("{whole}::"));
        self.script.hide_if_private(place, &whole);
        self.tokens.descend()?;
        for (is_private, end) in [(true, "exports"), (false, "endmodule")] {
            self.scope = self.script.scopes.len();
            self.script.scopes.push(Scope { prefix: prefix.clone(), outer, is_private });
            if is_private && !arguments.is_empty() {
                let (own, patterns) = (self.place(self.tokens.peek()), self.parameters()?);
                for (pattern, &argument) in patterns.into_iter().zip(&arguments) {
                    let definition = self.define("", own, Body::Pattern(pattern, argument));
                    self.script.globals.members.push(definition);
                }
            }
            while ![end, "endmodule", ""].contains(&self.tokens.peek().text) {
                self.declaration()?;
            }
            self.tokens.accept("exports");
        }
        self.tokens.ascend();
        self.scope = before;
        self.tokens.expect("endmodule").map(drop)
    }

    pub(super) fn instance(&mut self) -> Read<()> {
        let name = self.name()?;
        self.tokens.expect("=")?;
        let module = self.name().map(|first| self.qualified(first))?;
        let (arguments, place) = (self.parameters()?, self.place(name));
        self.script.instances.push(Instance { name: name.text.into(), module, arguments, place });
        Ok(())
    }
}

/// Adds the declarations of every instance. A module may be defined after its instances.
pub(crate) fn instantiate(script: &mut Script) -> Read<()> {
    let mut done = 0;
    while let Some(Instance { name, module, arguments, place }) =
        script.instances.get(done).cloned()
    {
        done += 1;
        if done > MAX_INSTANCES {
            return Err(
                script.error(place, format!("there are more than {MAX_INSTANCES} instances"))
            );
        }
        let found = script.look_up(place, &module, |whole| script.modules.get(whole).copied())?;
        let (home, start) =
            found.ok_or_else(|| script.error(place, format!("there is no module `{module}`")))?;
        let source = script.sources[home.file].clone();
        let mut parser = Parser::again(&source, script, home.file)?;
        parser.tokens.position = start;
        let wanted = parser.parameters()?.len();
        if wanted != arguments.len() {
            let message = format!("`{module}` takes {wanted} arguments, not {}", arguments.len());
            return Err(script.error(place, message));
        }
        parser.tokens.position = start;
        parser.contents(&name, place, home.scope, arguments)?;
    }
    Ok(())
}
