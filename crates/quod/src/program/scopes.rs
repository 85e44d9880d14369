//! The variables of the calls that a run is inside.

use quod_base::OrderedSet;
use quod_story::{Kind, Story};

/// The name of each open call, outermost first, with its variables in a story.
#[derive(Default)]
pub(crate) struct Scopes(Vec<(String, OrderedSet<usize>)>);

impl Scopes {
    /// Ends all calls but the outermost `depth`.
    pub fn keep(&mut self, depth: usize, story: &mut Story) {
        let ended = self.0.drain(depth.min(self.0.len())..);
        ended.flat_map(|(_, variables)| variables).for_each(|variable| story.set(variable, None));
    }

    /// Sets a variable of the call of `procedure` that is inside `depth` others.
    pub fn set(
        &mut self,
        procedure: &str,
        depth: usize,
        name: &str,
        value: String,
        story: &mut Story,
    ) {
        self.0.resize_with(self.0.len().max(depth + 1), Default::default);
        if self.0[depth].0 != procedure {
            self.keep(depth, story);
            self.0.push((procedure.into(), OrderedSet::default()));
        }
        let scope = match self.0[..depth].iter().filter(|outer| outer.0 == procedure).count() {
            0 => procedure.into(),
            outer => format!("{procedure} #{}", outer + 1),
        };
        let variable = story.variable(&scope, name, Kind::Data);
        self.0[depth].1.insert(variable);
        story.set(variable, value);
    }
}
