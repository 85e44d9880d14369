//! Interrupts a check when its budget ends. Z3 has no callback to poll, so a thread watches.
//!
//! The thread lives only as long as some solver does, so there is none when quod forks a worker.

use super::api::Handle;
use super::context::{Context, call};
use quod_base::{Budget, Stopped};
use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

const INTERVAL: Duration = Duration::from_millis(10);

struct Check {
    budget: Budget,
    interrupt: unsafe extern "C" fn(Handle, Handle),
    context: Handle,
    solver: Handle,
}

// SAFETY: the other thread only interrupts, which Z3 allows, and only while the check runs.
unsafe impl Send for Check {}

pub struct Alarm {
    running: Arc<Mutex<Option<Check>>>,
    /// Dropping the sender ends the thread.
    thread: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Alarm {
    /// The alarm that this thread's solvers share.
    pub fn get() -> Result<Rc<Self>, Stopped> {
        thread_local!(static ALARM: RefCell<Weak<Alarm>> = const { RefCell::new(Weak::new()) });
        if let Some(alarm) = ALARM.with_borrow(Weak::upgrade) {
            return Ok(alarm);
        }
        let running = Arc::new(Mutex::new(None::<Check>));
        let (watched, (sender, receiver)) = (running.clone(), mpsc::channel());
        let watch = move || {
            while receiver.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let check = watched.lock().unwrap_or_else(PoisonError::into_inner);
                if let Some(check) = check.as_ref().filter(|check| check.budget.poll().is_err()) {
                    call!(@ (check.interrupt), check.context, check.solver);
                }
            }
        };
        let thread = std::thread::Builder::new()
            .spawn(watch)
            .map_err(|error| Stopped::Failed(format!("cannot start a thread: {error}")))?;
        let alarm = Rc::new(Self { running, thread: Some((sender, thread)) });
        ALARM.set(Rc::downgrade(&alarm));
        Ok(alarm)
    }

    /// Runs `check`, and interrupts `solver` if `budget` ends meanwhile.
    pub fn watch<T>(
        &self,
        context: &Context,
        solver: Handle,
        budget: &Budget,
        check: impl FnOnce() -> T,
    ) -> T {
        let set = |check| *self.running.lock().unwrap_or_else(PoisonError::into_inner) = check;
        let interrupt = context.api.solver_interrupt;
        set(Some(Check { budget: budget.clone(), interrupt, context: context.handle, solver }));
        let result = check();
        set(None);
        result
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.thread.take() {
            drop(sender);
            thread.join().expect("the alarm does not panic");
        }
    }
}
