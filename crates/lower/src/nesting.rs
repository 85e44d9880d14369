//! The limit on nesting that keeps a recursive parser, and all that walks its trees, within the stack.

use quod_base::Diagnostic;

/// A parser that counts how deep it is.
pub trait Nesting: Sized {
    /// The most levels.
    const DEEPEST: usize;

    /// The levels so far.
    fn depth(&mut self) -> &mut usize;

    /// A message about the place that the parser has reached.
    fn refusal(&self, message: String) -> Diagnostic;

    /// Counts one more level, until the enclosing [`Self::nested`] ends.
    fn deepen(&mut self) -> Result<(), Diagnostic> {
        *self.depth() += 1;
        if *self.depth() > Self::DEEPEST {
            return Err(self.refusal(format!("this nests more than {} levels deep", Self::DEEPEST)));
        }
        Ok(())
    }

    /// Parses one level deeper.
    fn nested<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let depth = *self.depth();
        self.deepen()?;
        let parsed = parse(self);
        *self.depth() = depth;
        parsed
    }
}
