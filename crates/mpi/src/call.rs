//! The call that a rank is at: its arguments, by their names in the standard, and the rank's memory.

use crate::Setting;
use crate::datatype::Buffer;
use crate::handles::Table;
use crate::interface::{Function, IGNORED, STATUS_SIZE};
use crate::rank::{Guard, Rank};
use crate::request::Status;
use crate::world::World;
use quod_code::{Access, Bytes, Code, Fault, Instruction, Kind, Open, Place};

const INTEGER: Kind = Kind::signed(32);

/// Why a call cannot go on.
pub(crate) enum Trouble {
    /// The standard forbids it.
    Misuse(String),
    /// It turns on a value that is open.
    Needs(Open),
    /// It is past a limit of quod's.
    Unmodelled(String),
}

pub(crate) type Done<T = ()> = Result<T, Trouble>;

pub(crate) fn misuse<T>(what: impl Into<String>) -> Done<T> {
    Err(Trouble::Misuse(what.into()))
}

pub(crate) struct Call<'a> {
    pub setting: &'a Setting,
    pub world: &'a mut World,
    /// The rank in `MPI_COMM_WORLD`.
    pub own: usize,
    pub function: &'static Function,
    arguments: Vec<u128>,
    pub place: Place,
}

/// The function that a rank is at, and its arguments.
pub(crate) fn called(setting: &Setting, rank: &Rank) -> (&'static Function, Vec<u128>) {
    let (code, site) = (&*setting.question.code, rank.process.sites().next().expect("a site"));
    let Instruction::External { function, arguments, .. } = code.instruction(site) else {
        unreachable!("a call")
    };
    (
        setting.functions[function],
        arguments.iter().map(|&own| rank.process.get(code, own)).collect(),
    )
}

impl<'a> Call<'a> {
    pub fn new(setting: &'a Setting, world: &'a mut World, own: usize) -> Self {
        let (function, arguments) = called(setting, &world.ranks[own]);
        let place = world.ranks[own].place(&setting.question.code);
        Self { setting, world, own, function, arguments, place }
    }

    pub fn code(&self) -> &'a Code {
        &self.setting.question.code
    }

    /// The function's name after `MPI_`.
    pub fn name(&self) -> &'static str {
        &self.function.name[4..]
    }

    pub fn rank(&self) -> &Rank {
        &self.world.ranks[self.own]
    }

    pub fn rank_mut(&mut self) -> &mut Rank {
        self.world.edit(self.own)
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.function.parameters.iter().position(|parameter| parameter.name == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.position(name).is_some()
    }

    /// The first of `names` that the function has.
    pub fn either(&self, names: &[&'static str]) -> &'static str {
        names.iter().find(|name| self.has(name)).expect("a parameter")
    }

    fn known(value: u128, name: &str) -> Done<u128> {
        match Open::of(value) {
            Some(Open::UNSET) => misuse(format!("`{name}` has not been given a value")),
            Some(open) => Err(Trouble::Needs(open)),
            None => Ok(value),
        }
    }

    /// The bits of an argument.
    pub fn bits(&self, name: &str) -> Done<u128> {
        Self::known(self.arguments[self.position(name).expect("a parameter")], name)
    }

    /// An integer or a handle, which is read from memory if it is passed by reference.
    pub fn integer(&mut self, name: &str) -> Done<i32> {
        Ok(self.number(name, 0)? as i32)
    }

    pub fn count(&mut self, name: &str) -> Done<u64> {
        self.count_at(name, 0)
    }

    pub fn count_at(&mut self, name: &str, index: usize) -> Done<u64> {
        let number = self.number(name, index)?;
        u64::try_from(number)
            .or_else(|_| misuse(format!("`{name}` is {number}, which is negative")))
    }

    fn kind(&self, name: &str) -> Kind {
        match self.function.parameters[self.position(name).expect("a parameter")].sort {
            crate::interface::Sort::Address => Kind::signed(self.code().address_kind().bits()),
            _ => INTEGER,
        }
    }

    fn element(&self, name: &str, index: usize, writes: bool) -> Done<u128> {
        let size = self.code().size_of(self.kind(name));
        let address = self.rank().process.displaced(self.bits(name)?, index as i64 * size as i64);
        self.touch(Access::at(address, size, writes), name).map(|()| address)
    }

    /// An element of an array of integers, or any argument that is one.
    pub fn number(&mut self, name: &str, index: usize) -> Done<i64> {
        let (kind, code, detail) = (self.kind(name), self.code(), self.setting.detail);
        let mut bits = self.bits(name)?;
        if self.function.parameters[self.position(name).expect("a parameter")].is_reference {
            let address = self.element(name, index, false)?;
            let loaded = self.rank_mut().process.load(code, address, kind, detail);
            bits = Self::known(self.valid(loaded, name)?, name)?;
        }
        Ok(kind.extend(bits & kind.mask()) as i64)
    }

    pub fn numbers(&mut self, name: &str, count: usize) -> Done<Vec<i64>> {
        (0..count).map(|index| self.number(name, index)).collect()
    }

    pub fn set(&mut self, name: &str, value: impl TryInto<i64>) -> Done {
        self.set_at(name, 0, value)
    }

    pub fn set_at(&mut self, name: &str, index: usize, value: impl TryInto<i64>) -> Done {
        let (address, kind) = (self.element(name, index, true)?, self.kind(name));
        self.store(address, kind, value.try_into().unwrap_or(i64::MAX) as u128 & kind.mask(), name)
    }

    pub fn store(&mut self, address: u128, kind: Kind, bits: u128, name: &str) -> Done {
        let (code, detail) = (self.code(), self.setting.detail);
        let stored = self.rank_mut().process.store(code, address, kind, bits, detail);
        self.valid(stored, name)
    }

    pub fn valid<T>(&self, result: Result<T, Fault>, name: &str) -> Done<T> {
        result.map_err(|fault| match fault {
            Fault::Unmodelled => {
                Trouble::Unmodelled("a very large message that steers the program".into())
            }
            _ => Trouble::Misuse(format!("`{name}` does not point to enough memory")),
        })
    }

    /// The position in `table` of the handle at `index` of an argument.
    pub fn find<T>(
        &mut self,
        name: &str,
        index: usize,
        table: fn(&Rank) -> &Table<T>,
    ) -> Done<usize> {
        let handle = self.number(name, index)? as i32;
        table(self.rank()).find(handle).or_else(|why| misuse(format!("`{name}` {why}")))
    }

    /// Adds an object, and gives its handle to the program.
    pub fn make<T>(
        &mut self,
        name: &str,
        table: fn(&mut Rank) -> &mut Table<T>,
        object: T,
    ) -> Done {
        let table = table(self.rank_mut());
        let position = table.add(object);
        let handle = table.handle(position);
        self.set(name, handle)
    }

    /// Frees an object, and makes its handle null.
    pub fn free<T>(&mut self, name: &str, table: fn(&mut Rank) -> &mut Table<T>) -> Done {
        let handle = self.integer(name)?;
        let table = table(self.rank_mut());
        match table.find(handle) {
            Ok(position) if !table.is_predefined(position) => drop(table.remove(position)),
            // An empty result is `MPI_GROUP_EMPTY`, and programs free every result.
            Ok(_) if name == "group" => {}
            Ok(_) => return misuse(format!("`{name}` is predefined")),
            Err(why) => return misuse(format!("`{name}` {why}")),
        }
        let null = table.handle(0) - 1;
        self.set(name, null)
    }

    /// Refuses to touch memory that belongs to MPI.
    pub fn touch(&self, access: Access, name: &str) -> Done {
        let Some(guard) = self.rank().guards.iter().find(|guard| guard.access.conflicts(access))
        else {
            return Ok(());
        };
        misuse(format!(
            "`{name}` overlaps {}",
            self.rank().requests[guard.request].buffer(self.setting)
        ))
    }

    /// The blocks of a buffer, which must lie in live objects.
    fn blocks(&self, buffer: &Buffer, writes: bool) -> Done<Vec<Access>> {
        let process = &self.rank().process;
        let block = |&(distance, size): &(i64, u64)| {
            let address = process.displaced(buffer.address, distance);
            let access = Access::at(address, size, writes);
            match process.size(address) {
                Some(whole) if access.end <= whole => Ok(access),
                Some(whole) if access.start <= whole => misuse(format!(
                    "`{}` is too small: {size} bytes are used where it has {}",
                    buffer.name,
                    whole - access.start
                )),
                _ => misuse(format!("`{}` points to no memory", buffer.name)),
            }
        };
        buffer.blocks.iter().map(block).collect()
    }

    /// Gives a buffer to MPI until `request` is complete.
    pub fn guard(&mut self, buffer: &Buffer, writes: bool, request: usize) -> Done {
        let mut blocks = self.blocks(buffer, writes)?;
        blocks.iter().try_for_each(|&access| self.touch(access, buffer.name))?;
        blocks.sort_unstable();
        if blocks.windows(2).any(|pair| pair[0].conflicts(pair[1])) {
            return misuse(format!("the datatype of `{}` has parts that overlap", buffer.name));
        }
        self.rank_mut().guards.extend(blocks.into_iter().map(|access| Guard { access, request }));
        Ok(())
    }

    /// What a buffer holds.
    pub fn read(&mut self, buffer: &Buffer) -> Done<Bytes> {
        let (mut all, detail) = (Bytes::default(), self.setting.detail);
        for access in self.blocks(buffer, false)? {
            let address = quod_code::pointer(access.object, access.start);
            let bytes = self.rank_mut().process.read(address, access.end - access.start, detail);
            all.append(&self.valid(bytes, buffer.name)?);
        }
        Ok(all)
    }

    /// Fills a buffer from its start, as far as `bytes` go.
    pub fn write(&mut self, buffer: &Buffer, bytes: &Bytes) -> Done {
        let (mut done, detail) = (0, self.setting.detail);
        for access in self.blocks(buffer, true)? {
            let size = (access.end - access.start).min(bytes.size() - done);
            let address = quod_code::pointer(access.object, access.start);
            let written = self.rank_mut().process.write(address, &bytes.slice(done, size), detail);
            self.valid(written, buffer.name)?;
            done += size;
        }
        Ok(())
    }

    /// Sets the status at `index` of the function's, unless the program ignores it.
    pub fn set_status(&mut self, index: usize, status: Status) -> Done {
        let name = ["status", "array_of_statuses"].into_iter().find(|name| self.has(name));
        let Some(name) = name.filter(|name| self.bits(name).ok() != Some(IGNORED)) else {
            return Ok(());
        };
        let size = i32::try_from(status.size).unwrap_or(-1);
        let mut fields = [status.source, status.tag, 0, size].into_iter().enumerate();
        fields.try_for_each(|(field, value)| {
            self.set_at(name, index * STATUS_SIZE as usize + field, value)
        })
    }
}
