//! A batch on this machine.

use super::ledger::Ledger;
use super::measure;
use quod::Diagnostic;
use std::num::NonZeroUsize;
use std::sync::mpsc;
use std::time::Duration;

const TICK: Duration = Duration::from_millis(200);

/// Starts the jobs in order, each when enough cores are free, or fewer than `parallel` are running.
pub fn run(ledger: &mut Ledger, parallel: Option<NonZeroUsize>) -> Result<(), Diagnostic> {
    let (jobs, folder) = (ledger.open_jobs(), &ledger.folder.clone());
    let room = parallel.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let need = |cores: usize| if parallel.is_some() { 1 } else { cores.min(room) };
    let (mut waiting, mut used, (sender, ended)) = (jobs.iter().peekable(), 0, mpsc::channel());
    std::thread::scope(|scope| {
        let mut go = || loop {
            while !measure::is_stopping()
                && let Some(job) = waiting.next_if(|job| used + need(job.limits.cores) <= room)
            {
                used += need(job.limits.cores);
                let sender = sender.clone();
                scope.spawn(move || _ = sender.send((job, measure::perform(job, folder))));
            }
            if used == 0 {
                return Ok(());
            }
            if let Ok((job, performed)) = ended.recv_timeout(TICK) {
                used -= need(job.limits.cores);
                performed.and_then(|()| ledger.look(job))?;
            }
            ledger.refresh("")?;
        };
        go().inspect_err(|_| measure::stop())
    })
}
