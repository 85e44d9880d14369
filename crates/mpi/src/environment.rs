//! Starting and ending, the small functions, and which file has each of the others.

use crate::call::{Call, Done, Trouble, misuse};
use crate::collective::Part;
use crate::rank::{Activity, Phase};
use crate::request::Progress;
use quod_code::Kind;

impl Call<'_> {
    /// Makes the call. If it cannot return at once, the rank waits.
    pub fn begin(&mut self) -> Done {
        let (name, phase) = (self.name(), self.rank().phase);
        match (name, phase) {
            ("Initialized", _) => self.set("flag", phase != Phase::Before),
            ("Finalized", _) => self.set("flag", phase == Phase::Finalized),
            ("Get_version", _) => self.set("version", 3).and_then(|()| self.set("subversion", 1)),
            // The standard wants these between the start and the end, but no library does.
            ("Wtime" | "Wtick", _) => Ok(()),
            ("Init" | "Init_thread", Phase::Before) => {
                self.rank_mut().phase = Phase::Running;
                if self.has("provided") {
                    self.integer("required").and_then(|level| self.set("provided", level))
                } else {
                    Ok(())
                }
            }
            ("Init" | "Init_thread", _) => misuse("MPI has been initialised before"),
            (_, Phase::Before) => misuse("MPI_Init has not been called"),
            (_, Phase::Finalized) => misuse("MPI_Finalize has been called"),
            ("Finalize", _) => self.finalize(),
            ("Abort", _) => {
                self.rank_mut().activity = Activity::Halted;
                Ok(())
            }
            ("Get_processor_name", _) => {
                let (address, end) =
                    (self.bits("name")?, if self.setting.is_fortran { b' ' } else { 0 });
                let text = b"node".iter().copied().chain([end]);
                text.zip(address..)
                    .try_for_each(|(byte, at)| self.store(at, Kind::BYTE, byte.into(), "name"))?;
                self.set("resultlen", 4)
            }
            ("Get_address", _) => {
                let pointer = self.bits("location")?;
                let address = self.rank_mut().process.expose(pointer);
                self.set(
                    "address",
                    address.map_err(|_| {
                        Trouble::Unmodelled("the addresses of very large objects".into())
                    })?,
                )
            }
            ("Buffer_attach", _) => {
                let (address, size) = (self.bits("buffer")?, self.count("size")?);
                let room =
                    self.rank().process.size(address).unwrap_or(0).saturating_sub(address as u64);
                match self.rank_mut().attached.replace((address, size)) {
                    Some(_) => misuse("a buffer is attached already"),
                    None if room < size => {
                        misuse(format!("`size` is {size}, and `buffer` has {room} bytes"))
                    }
                    None => Ok(()),
                }
            }
            ("Buffer_detach", _) => {
                let (address, size) = self.rank_mut().attached.take().unwrap_or_default();
                if !self.setting.is_fortran {
                    self.store(self.bits("buffer_addr")?, Kind::Pointer, address, "buffer_addr")?;
                }
                self.set("size", size)?;
                self.flush()
            }
            ("Op_create", _) => self.make("op", |rank| &mut rank.operations, None),
            ("Op_free", _) => self.free("op", |rank| &mut rank.operations),
            ("Get_count" | "Get_elements", _) => self.count_values(),
            ("Probe" | "Iprobe", _) => self.probe(),
            ("Start" | "Startall", _) => self.start_all(),
            ("Request_free", _) => self.free_request(),
            ("Dims_create", _) => self.create_dimensions(),
            _ if name.starts_with("Wait") || name.starts_with("Test") => self.wait_for_given(),
            _ if name.starts_with("Type_") => self.on_datatypes(),
            _ if name.starts_with("Comm_") || name.starts_with("Group_") => self.on_groups(),
            _ if name.starts_with("Cart_") => self.on_grids(),
            _ if self.has("dest") || self.has("source") => self.communicate(),
            _ => self.collect(),
        }
    }

    /// Nothing of MPI follows, so it is enough to let this wait for all.
    fn finalize(&mut self) -> Done {
        let mut requests = self.rank().requests.iter().map(|own| own.1);
        if let Some(open) =
            requests.find(|own| !own.is_freed && !matches!(own.progress, Progress::Inactive))
        {
            return misuse(format!("nothing has waited for {}", open.name(self.setting)));
        }
        drop(requests);
        self.rank_mut().phase = Phase::Finalized;
        let (request, mut part) = (self.request(None), Part::default());
        part.needs_all = true;
        self.meet("", request, part)
    }
}
