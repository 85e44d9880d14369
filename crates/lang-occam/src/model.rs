//! A compiled program, which can be searched more or less exactly.

use crate::code::Code;
use crate::read::Files;
use crate::run::{Purpose, Setting};
use crate::{Precision, Space, story};
use quod_base::{Budget, Stopped};
use quod_model::{Event, Link, Question, Route};
use quod_story::Story;
use std::sync::{Arc, OnceLock};

/// The code of a program, with the annotations that one property needs.
#[derive(Clone)]
pub struct Model {
    pub(crate) code: Arc<Code>,
    pub(crate) files: Arc<Files>,
    pub(crate) purpose: Purpose,
    pub(crate) setting: Arc<OnceLock<Setting>>,
}

impl Model {
    pub(crate) fn serving(&self, purpose: Purpose) -> Self {
        Self { purpose, setting: Arc::default(), ..self.clone() }
    }

    fn setting(&self, precision: &Precision) -> Setting {
        let setting = self
            .setting
            .get_or_init(|| Setting::new(self.code.clone(), self.files.clone(), self.purpose));
        Setting { precision: precision.clone(), ..setting.clone() }
    }

    /// What makes copies of the state space, which stop when the budget that they are given does.
    pub fn spaces(&self, precision: &Precision) -> impl Fn(&Budget) -> Space + use<> {
        let setting = Arc::new(self.setting(precision));
        move |budget| Space::new(setting.clone(), budget)
    }

    /// Replays a run of one of those with all its data, and tells it.
    pub fn tell(
        &self,
        precision: &Precision,
        question: Question,
        route: &Route,
        budget: &Budget,
    ) -> Result<Story, Stopped> {
        story::tell(&self.setting(precision), question, route, budget)
    }

    /// Whether the program inputs from its environment.
    pub fn has_inputs(&self) -> bool {
        !self.input_channels().is_empty()
    }

    /// The channels on which it does, each with its subscripts as values.
    pub fn input_channels(&self) -> Vec<Event> {
        let inputs =
            self.code.channels.iter().filter(|own| own.is_external && !own.users[0].is_empty());
        inputs
            .map(|own| Event {
                name: own.name.to_string(),
                values: own.subscripts.iter().map(u32::to_string).collect(),
            })
            .collect()
    }

    /// The variables that an impatient space has named as its `reason` for giving up.
    pub fn blamed_in(&self, reason: &str) -> Vec<u32> {
        let setting = self.setting(&Precision::default());
        (0..self.code.variables.len() as u32)
            .filter(|&own| reason.contains(&setting.describe(own)))
            .collect()
    }

    /// The name of each process.
    pub fn processes(&self) -> Vec<String> {
        story::names(&self.code)
    }

    /// What happens on a link of the program's network.
    pub fn link(&self, link: Link) -> String {
        match self.code.channels.get(link.port as usize) {
            Some(channel) => format!("a message on {channel}"),
            None if link.sender < link.receiver => "a branch of a PAR starts".into(),
            None => "a branch of a PAR is joined".into(),
        }
    }

    /// Whether the spaces are networks.
    pub fn is_network(&self) -> bool {
        self.purpose == Purpose::Reduction
    }

    /// Whether both are copies of one model.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.setting, &other.setting)
    }
}

impl Space {
    /// The line at which a process rests in a local state, with its file unless that is the
    /// program's own. One that is not running has none.
    pub fn place(&self, process: u32, local: u32) -> Option<String> {
        let instruction =
            self.setting.code.instructions.get(self.address(process, local) as usize)?;
        Some(self.setting.files.place(instruction.at))
    }
}
