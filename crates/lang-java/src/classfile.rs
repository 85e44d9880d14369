//! Class files, as chapter 4 of the Java Virtual Machine Specification lays them out.

pub(crate) const PRIVATE: u16 = 0x2;
pub(crate) const STATIC: u16 = 0x8;
pub(crate) const SYNCHRONIZED: u16 = 0x20;
pub(crate) const VOLATILE: u16 = 0x40;
pub(crate) const NATIVE: u16 = 0x100;
pub(crate) const ABSTRACT: u16 = 0x400;

/// The package of the models, and those of the classes that they stand for. All become `java/`.
const MODELS: &str = "quod/model/";
const MODELLED: [&str; 7] = [
    "lang",
    "io",
    "util",
    "util/function",
    "util/concurrent",
    "util/concurrent/atomic",
    "util/concurrent/locks",
];

/// The name under which a class is linked. A model whose name Java itself needs ends in `_`.
pub(crate) fn linked_name(name: &str) -> String {
    if name.starts_with('[') {
        return linked_descriptor(name);
    } else if let Some(model) = name.strip_prefix(MODELS) {
        return format!("java/{}", model.replace('_', ""));
    }
    match name.strip_prefix("java/").and_then(|rest| rest.rsplit_once('/')) {
        Some((package, simple)) if MODELLED.contains(&package) => format!("java/{simple}"),
        _ => name.to_owned(),
    }
}

fn linked_descriptor(mut descriptor: &str) -> String {
    let mut linked = String::new();
    while let Some((before, (name, rest))) =
        descriptor.split_once('L').and_then(|(before, rest)| Some((before, rest.split_once(';')?)))
    {
        linked += &format!("{before}L{};", linked_name(name));
        descriptor = rest;
    }
    linked + descriptor
}

/// The types of a method's parameters, and that of its result.
pub(crate) fn signature(descriptor: &str) -> Option<(Vec<&str>, &str)> {
    let ((mut rest, result), mut parameters) =
        (descriptor.strip_prefix('(')?.split_once(')')?, Vec::new());
    while !rest.is_empty() {
        let element = rest.trim_start_matches('[');
        let length = rest.len() - element.len()
            + if element.starts_with('L') { element.find(';')? + 1 } else { 1 };
        let (parameter, after) = rest.split_at_checked(length)?;
        parameters.push(parameter);
        rest = after;
    }
    Some((parameters, result))
}

/// How many slots a value of this type takes.
pub(crate) fn width(descriptor: &str) -> u16 {
    match descriptor {
        "V" => 0,
        "J" | "D" => 2,
        _ => 1,
    }
}

pub(crate) struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn u16(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes(self.take(2)?.try_into().ok()?))
    }

    pub fn u32(&mut self) -> Option<u32> {
        Some(u32::from_be_bytes(self.take(4)?.try_into().ok()?))
    }

    /// As many items as the next number says.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.u16()?).map(|_| item(self)).collect()
    }
}

pub(crate) enum Constant {
    Unused,
    Text(Vec<u16>),
    /// An `int` or a `float`, and a `long` or a `double`, as bits.
    Narrow(u32),
    Wide(u64),
    Class(u16),
    String(u16),
    MethodType(u16),
    /// A member of a class, a name with a type, or a call site.
    Pair(u16, u16),
    Handle(u8, u16),
}

#[derive(Default)]
pub(crate) struct Body {
    pub locals: u16,
    pub bytes: Vec<u8>,
    /// The start and the end of the guarded code, the handler, and the class that it catches.
    pub handlers: Vec<[u16; 4]>,
    /// Offsets with the lines that start there.
    pub lines: Vec<(u16, u16)>,
}

pub(crate) struct Member {
    pub flags: u16,
    pub name: String,
    pub descriptor: String,
    pub body: Option<Body>,
    /// The value of a field that is a compile-time constant.
    pub value: Option<u16>,
}

/// The class, the name and the descriptor of a field or a method.
pub(crate) struct Reference {
    pub class: String,
    pub name: String,
    pub descriptor: String,
}

#[derive(Default)]
pub(crate) struct ClassFile {
    pub constants: Vec<Constant>,
    pub name: String,
    pub parent: Option<String>,
    pub interfaces: Vec<String>,
    pub fields: Vec<Member>,
    pub methods: Vec<Member>,
    pub source: Option<String>,
    /// For each kind of call site, a handle and its arguments.
    pub bootstraps: Vec<(u16, Vec<u16>)>,
}

/// The format's own UTF-8 encodes each UTF-16 unit by itself.
fn decode(mut bytes: Bytes<'_>) -> Option<Vec<u16>> {
    let mut units = Vec::new();
    while let Some(first) = bytes.u8() {
        let (more, mask) =
            [(0, 0x7f), (0, 0), (1, 0x1f), (2, 0xf)].get(first.leading_ones() as usize).copied()?;
        units.push(
            bytes
                .take(more)?
                .iter()
                .fold(u16::from(first & mask), |unit, byte| unit << 6 | u16::from(byte & 0x3f)),
        );
    }
    Some(units)
}

impl ClassFile {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (mut bytes, mut file) =
            (Bytes(bytes), Self { constants: vec![Constant::Unused], ..Self::default() });
        bytes.take(8)?.strip_prefix(b"\xca\xfe\xba\xbe")?;
        let count = bytes.u16()?.into();
        while file.constants.len() < count {
            let tag = bytes.u8()?;
            file.constants.push(match tag {
                1 => Constant::Text(
                    bytes
                        .u16()
                        .and_then(|length| bytes.take(length.into()))
                        .map(Bytes)
                        .and_then(decode)?,
                ),
                3 | 4 => Constant::Narrow(bytes.u32()?),
                5 | 6 => Constant::Wide(u64::from(bytes.u32()?) << 32 | u64::from(bytes.u32()?)),
                7 => Constant::Class(bytes.u16()?),
                8 | 19 | 20 => Constant::String(bytes.u16()?),
                9..=12 | 17 | 18 => Constant::Pair(bytes.u16()?, bytes.u16()?),
                15 => Constant::Handle(bytes.u8()?, bytes.u16()?),
                16 => Constant::MethodType(bytes.u16()?),
                _ => return None,
            });
            file.constants.extend(matches!(tag, 5 | 6).then_some(Constant::Unused));
        }
        bytes.u16()?;
        file.name = file.class(bytes.u16()?)?;
        file.parent = file.class(bytes.u16()?).filter(|parent| *parent != file.name);
        file.interfaces = bytes.list(|bytes| file.class(bytes.u16()?))?;
        file.fields = bytes.list(|bytes| file.member(bytes))?;
        file.methods = bytes.list(|bytes| file.member(bytes))?;
        for (name, mut content) in file.attributes(&mut bytes)? {
            if name == "SourceFile" {
                file.source = file.text(content.u16()?);
            } else if name == "BootstrapMethods" {
                file.bootstraps =
                    content.list(|bytes| Some((bytes.u16()?, bytes.list(Bytes::u16)?)))?;
            }
        }
        Some(file)
    }

    fn attributes<'a>(&self, bytes: &mut Bytes<'a>) -> Option<Vec<(String, Bytes<'a>)>> {
        bytes.list(|bytes| {
            let (name, length) = (self.text(bytes.u16()?)?, bytes.u32()?);
            Some((name, Bytes(bytes.take(length as usize)?)))
        })
    }

    fn member(&self, bytes: &mut Bytes<'_>) -> Option<Member> {
        let (flags, name, descriptor) =
            (bytes.u16()?, self.text(bytes.u16()?)?, self.descriptor(bytes.u16()?)?);
        let mut member = Member { flags, name, descriptor, body: None, value: None };
        for (name, mut content) in self.attributes(bytes)? {
            if name == "ConstantValue" && flags & STATIC != 0 {
                member.value = Some(content.u16()?);
            } else if name == "Code" {
                let (_, locals, length) = (content.u16()?, content.u16()?, content.u32()?);
                let bytes = content
                    .take(length as usize)
                    .filter(|bytes| bytes.len() < u16::MAX.into())?
                    .to_vec();
                let handlers = content
                    .list(|bytes| Some([bytes.u16()?, bytes.u16()?, bytes.u16()?, bytes.u16()?]))?;
                let mut lines = Vec::new();
                for (_, mut table) in self
                    .attributes(&mut content)?
                    .into_iter()
                    .filter(|own| own.0 == "LineNumberTable")
                {
                    lines.extend(table.list(|bytes| Some((bytes.u16()?, bytes.u16()?)))?);
                }
                lines.sort_unstable();
                member.body = Some(Body { locals, bytes, handlers, lines });
            }
        }
        Some(member)
    }

    pub fn get(&self, index: u16) -> &Constant {
        self.constants.get(index as usize).unwrap_or(&Constant::Unused)
    }

    pub fn units(&self, index: u16) -> Option<&[u16]> {
        if let Constant::Text(units) = self.get(index) { Some(units) } else { None }
    }

    pub fn text(&self, index: u16) -> Option<String> {
        self.units(index).map(String::from_utf16_lossy)
    }

    pub fn descriptor(&self, index: u16) -> Option<String> {
        let index = if let Constant::MethodType(text) = self.get(index) { *text } else { index };
        Some(linked_descriptor(&self.text(index)?))
    }

    pub fn class(&self, index: u16) -> Option<String> {
        if let Constant::Class(name) = self.get(index) {
            Some(linked_name(&self.text(*name)?))
        } else {
            None
        }
    }

    pub fn pair(&self, index: u16) -> Option<(u16, u16)> {
        if let Constant::Pair(first, second) = *self.get(index) {
            Some((first, second))
        } else {
            None
        }
    }

    pub fn name_and_type(&self, index: u16) -> Option<(String, String)> {
        let (name, descriptor) = self.pair(index)?;
        Some((self.text(name)?, self.descriptor(descriptor)?))
    }

    pub fn reference(&self, index: u16) -> Option<Reference> {
        let (class, member) = self.pair(index)?;
        let (name, descriptor) = self.name_and_type(member)?;
        Some(Reference { class: self.class(class)?, name, descriptor })
    }

    /// The kind of a method handle, and what it refers to.
    pub fn handle(&self, index: u16) -> Option<(u8, Reference)> {
        if let Constant::Handle(kind, member) = *self.get(index) {
            Some((kind, self.reference(member)?))
        } else {
            None
        }
    }

    pub fn has_main(&self) -> bool {
        self.methods.iter().any(|own| {
            own.flags & STATIC != 0 && own.name == "main" && own.descriptor == "([Ljava/String;)V"
        })
    }
}
