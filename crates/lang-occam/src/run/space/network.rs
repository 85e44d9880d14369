//! The same tables as a network of processes, for saturation.

use super::{Brief, Space};
use crate::code::{Address, Op};
use crate::run::locals::{Cause, IDLE, Status};
use crate::run::machine::Guard;
use crate::run::{FAILURE, FALSE_ASSERTION};
use quod_base::Stopped;
use quod_model::{Link, Network};

impl Network for Space {
    fn links(&self) -> Vec<Link> {
        let (code, mut links) = (&self.setting.code, Vec::new());
        for (channel, port) in code.channels.iter().zip(0..) {
            for &sender in &channel.users[1] {
                let receivers = channel.users[0].iter().filter(|&&receiver| receiver != sender);
                links.extend(receivers.map(|&receiver| Link {
                    port,
                    sender,
                    receiver,
                    is_rare: false,
                }));
            }
        }
        // A `PAR` that no loop holds runs once.
        let jumps =
            (0..code.instructions.len() as Address).filter_map(|address| match code.op(address) {
                Op::Jump(target) if *target <= address => Some(*target..address),
                _ => None,
            });
        let (loops, port) = (Vec::from_iter(jumps), code.channels.len() as u32);
        for (process, branch) in code.processes.iter().zip(0..) {
            let Some(parent) = process.parent else { continue };
            let is_rare = !loops.iter().any(|own| {
                own.contains(&(process.code.start - 1)) && own.contains(&(process.code.end - 1))
            });
            links.push(Link { port, sender: parent, receiver: branch, is_rare });
            links.push(Link { port: port + 1, sender: branch, receiver: parent, is_rare });
        }
        links
    }

    fn alone(&mut self, process: u32, local: u32, out: &mut Vec<u32>) -> Result<bool, Stopped> {
        self.own_steps(process, local, None, |_, next| out.push(next))?;
        Ok(matches!(self.brief(process, local)?, Brief::Guessing(_)))
    }

    fn sends(&mut self, link: Link, local: u32) -> Result<Option<(u32, u32)>, Stopped> {
        Ok(match (self.starts(link), self.brief(link.sender, local)?) {
            (None, Brief::Sending { channel, message, .. }) if channel == link.port => {
                Some((message, self.sent(link.sender, local)?))
            }
            (Some(true), Brief::Starting(branch)) if branch == link.receiver => {
                Some((local, self.follow(link.sender, local, Cause::Itself)?))
            }
            (Some(false), Brief::Ended) => Some((local, IDLE)),
            _ => None,
        })
    }

    fn listens(&mut self, link: Link, local: u32) -> bool {
        match (self.starts(link), self.brief(link.receiver, local)) {
            (None, Ok(Brief::Waiting { start, end, .. })) => self.offers
                [start as usize..end as usize]
                .iter()
                .any(|own| own.offer.guard == Guard::Channel(link.port)),
            (Some(true), _) => local == IDLE,
            (Some(false), Ok(Brief::Joining(branch))) => branch == link.sender,
            _ => false,
        }
    }

    fn receives(
        &mut self,
        link: Link,
        local: u32,
        message: u32,
        out: &mut Vec<u32>,
    ) -> Result<(), Stopped> {
        match (self.starts(link), self.brief(link.receiver, local)?) {
            _ if !self.listens(link, local) => {}
            (Some(true), _) => {
                out.push(self.follow(link.receiver, local, Cause::Start(message))?)
            }
            (None, Brief::Waiting { start, end, .. }) => {
                for position in start..end {
                    if self.offers[position as usize].offer.guard == Guard::Channel(link.port) {
                        out.push(self.taken((link.receiver, local), start, position, message)?);
                    }
                }
            }
            _ => out.push(self.follow(link.receiver, local, Cause::Join(message))?),
        }
        Ok(())
    }

    fn shows(&mut self, process: u32, local: u32, condition: Option<usize>) -> bool {
        match (condition, self.brief(process, local)) {
            (None, brief) => process == 0 && (local == IDLE || matches!(brief, Ok(Brief::Ended))),
            (Some(FAILURE), Ok(Brief::Still)) => local != IDLE,
            (Some(FALSE_ASSERTION), Ok(Brief::Still)) if local != IDLE => {
                matches!(self.status(process, local), Ok(Status::Failed(fault, address)) if self.setting.code.is_assertion(fault, address))
            }
            _ => false,
        }
    }
}
