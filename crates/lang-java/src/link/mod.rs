//! Loads every class that the program may need, and lays out its fields and methods.

mod bytecode;
mod dynamic;
mod future;
mod liveness;

use crate::classfile::{
    self, ABSTRACT, ClassFile, Constant, PRIVATE, Reference, STATIC, VOLATILE, linked_name,
};
use crate::code::{Class, Field, Handler, Known, Method, Op, Origin, Program, Slot};
use crate::gather::Classes;
use quod_base::Map;
use std::rc::Rc;

const MAX_METHODS: usize = 1 << 16;
const MAX_ANCESTRY: usize = 200;
/// Exceptions that need no model of their own, after their parents. They have the constructors of
/// `Throwable`.
const EXCEPTIONS: [(&str, &str); 9] = [
    ("Throwable", "Exception Error"),
    ("Error", "AssertionError LinkageError"),
    ("LinkageError", "ExceptionInInitializerError NoClassDefFoundError NoSuchFieldError"),
    (
        "Exception",
        "RuntimeException InterruptedException CloneNotSupportedException IOException ExecutionException TimeoutException BrokenBarrierException",
    ),
    (
        "RuntimeException",
        "ArithmeticException ArrayStoreException ClassCastException IllegalArgumentException IllegalMonitorStateException \
        IllegalStateException IndexOutOfBoundsException NegativeArraySizeException NullPointerException UnsupportedOperationException \
        NoSuchElementException ConcurrentModificationException RejectedExecutionException",
    ),
    ("IllegalArgumentException", "IllegalThreadStateException NumberFormatException"),
    ("IllegalStateException", "CancellationException"),
    ("IndexOutOfBoundsException", "ArrayIndexOutOfBoundsException StringIndexOutOfBoundsException"),
    ("IOException", "FileNotFoundException"),
];

type Linked<T> = Result<T, String>;

struct Linker {
    classes: Classes,
    program: Program,
    numbers: Map<String, u32>,
    depth: usize,
    /// By class and name: the field, and its value if that is a compile-time constant.
    fields: Map<(u32, String), (u32, Option<Op>)>,
    /// Methods whose code is still to be translated, with their positions in their files.
    pending: Vec<(u32, Rc<ClassFile>, usize)>,
}

pub(crate) fn link(classes: Classes, main: &str) -> Linked<Program> {
    let program = Program { globals: 2, ..Program::default() };
    let mut linker = Linker {
        classes,
        program,
        numbers: Map::default(),
        depth: 0,
        fields: Map::default(),
        pending: Vec::new(),
    };
    let (string, class) = (linker.class("java/String")?, linker.class("java/Class")?);
    linker.program.known = Known { string, class, ..Known::default() };
    linker.program.known.live = linker.model("Thread", "live", "(Ljava/Thread;)V")?;
    linker.program.known.fault = linker.model("Model", "fault", "(I)V")?;
    let entry = Reference {
        class: main.into(),
        name: "main".into(),
        descriptor: "([Ljava/String;)V".into(),
    };
    let entry = linker
        .method(&entry)?
        .filter(|&own| linker.program.methods[own as usize].flags & STATIC != 0);
    let entry = entry
        .ok_or_else(|| format!("there is no class `{}` with a `main`", main.replace('/', ".")))?;
    let stand_in = linker.model("Model", "enter", "([Ljava/String;)V")?;
    linker.program.known.start = linker.model("Model", "start", "()V")?;
    while let Some((method, file, position)) = linker.pending.pop() {
        linker.translate(method, &file, position)?;
    }
    let (mut program, Classes { sources, folders, .. }) = (linker.program, linker.classes);
    let stand_in = &mut program.methods[stand_in as usize];
    (stand_in.ops, stand_in.dead) =
        (vec![Op::Load(0, 1), Op::Call(entry), Op::Return(0)], vec![0, 1, 1]);
    (program.given_sources, program.sources) = (sources.len(), sources);
    for name in program
        .classes
        .iter()
        .filter(|class| !class.is_model())
        .filter_map(|class| class.source.as_ref())
    {
        if !program.sources.contains_key(name) && !name.contains('/') {
            let text = folders.iter().find_map(|folder| std::fs::read(folder.join(name)).ok());
            program.sources.insert(
                name.clone(),
                String::from_utf8_lossy(&text.unwrap_or_default()).into_owned(),
            );
        }
    }
    future::analyse(&mut program);
    Ok(program)
}

fn exception_parent(name: &str) -> Option<String> {
    let simple = name.strip_prefix("java/")?;
    let (parent, _) =
        EXCEPTIONS.iter().find(|(_, children)| children.split(' ').any(|child| child == simple))?;
    Some(format!("java/{parent}"))
}

impl Linker {
    fn class(&mut self, name: &str) -> Linked<u32> {
        if let Some(&known) = self.numbers.get(name) {
            return Ok(known);
        }
        self.depth += 1;
        if self.depth > MAX_ANCESTRY {
            return Err(format!("`{name}` has over {MAX_ANCESTRY} ancestors or dimensions"));
        }
        let found = if name.starts_with('[') { None } else { self.classes.take(name)? };
        let is_unknown =
            found.is_none() && !name.starts_with('[') && exception_parent(name).is_none();
        let parent = exception_parent(name).unwrap_or_else(|| "java/Object".into());
        let mut file = found.unwrap_or_else(|| ClassFile {
            name: name.into(),
            parent: Some(parent),
            ..ClassFile::default()
        });
        let mut element = None;
        if let Some(descriptor) = name.strip_prefix('[') {
            file.interfaces.extend(["java/Cloneable", "java/Serializable"].map(String::from));
            element = Some((descriptor.to_owned(), self.class_of(descriptor)?));
        }
        let number = self.define(file)?;
        let class = &mut self.program.classes[number as usize];
        (class.element, class.is_unknown) = (element, is_unknown);
        self.numbers.insert(name.into(), number);
        self.depth -= 1;
        Ok(number)
    }

    /// The class of a type that is not primitive.
    fn class_of(&mut self, descriptor: &str) -> Linked<Option<u32>> {
        let name = descriptor.strip_prefix('L').and_then(|rest| rest.strip_suffix(';'));
        name.or(descriptor.starts_with('[').then_some(descriptor))
            .map(|name| self.class(name))
            .transpose()
    }

    fn selector(&mut self, name: &str, descriptor: &str) -> u32 {
        self.program.selectors.insert_full((name.into(), descriptor.into())).0 as u32
    }

    fn define(&mut self, file: ClassFile) -> Linked<u32> {
        let parent = file.parent.as_ref().map(|parent| self.class(parent)).transpose()?;
        let interfaces =
            file.interfaces.iter().map(|own| self.class(own)).collect::<Linked<Vec<_>>>()?;
        let (number, classes) = (self.program.classes.len() as u32, &self.program.classes);
        let mut class = Class {
            name: file.name.clone(),
            source: file.source.clone(),
            parent,
            size: 1,
            ..Class::default()
        };
        class.ancestors.insert(number);
        for above in parent.iter().chain(&interfaces).map(|&own| &classes[own as usize]) {
            class.size = class.size.max(above.size);
            class.ancestors.extend(&above.ancestors);
            // A method gives way to one from a class that has its class among its ancestors.
            for (&selector, &method) in &above.virtuals {
                let known = class.virtuals.entry(selector).or_insert(method);
                let [old, new] =
                    [*known, method].map(|own| self.program.methods[own as usize].class);
                *known =
                    if classes[new as usize].ancestors.contains(&old) { method } else { *known };
            }
        }
        let is_atomic = class
            .ancestors
            .iter()
            .any(|&own| classes.get(own as usize).is_some_and(|own| own.name == "java/Atomic"));
        let origin = [Origin::User, if is_atomic { Origin::Atomic } else { Origin::Model }]
            [usize::from(class.is_model())];
        self.program.classes.push(class);
        self.add_fields(number, &file);
        let file = Rc::new(file);
        for (position, member) in
            file.methods.iter().enumerate().filter(|(_, own)| own.flags & ABSTRACT == 0)
        {
            let name = if origin == Origin::User {
                &member.name
            } else {
                member.name.trim_end_matches('_')
            };
            let method = self.add_method(number, name, &member.descriptor, member.flags)?;
            self.program.methods[method as usize].origin = origin;
            self.pending.push((method, file.clone(), position));
        }
        for constant in &file.constants {
            if let Constant::Class(name) = constant
                && let Some(name) = file.text(*name).filter(|own| own.starts_with("java/"))
            {
                self.program.full_names.insert(linked_name(&name), name);
            }
        }
        self.add_initialiser(number)?;
        Ok(number)
    }

    fn add_fields(&mut self, class: u32, file: &ClassFile) {
        for member in &file.fields {
            let width = classfile::width(&member.descriptor).into();
            let next = if member.flags & STATIC == 0 {
                &mut self.program.classes[class as usize].size
            } else {
                &mut self.program.globals
            };
            *next += width;
            let (name, descriptor, slot) =
                (member.name.clone(), member.descriptor.clone(), *next - width);
            let value = member.value.and_then(|value| self.literal(file, value));
            self.fields.insert((class, name.clone()), (self.program.fields.len() as u32, value));
            let [is_static, is_volatile] = [STATIC, VOLATILE].map(|flag| member.flags & flag != 0);
            self.program.fields.push(Field {
                class,
                name,
                descriptor,
                slot,
                width,
                is_static,
                is_volatile,
                is_settled: true,
            });
        }
    }

    fn add_method(&mut self, class: u32, name: &str, descriptor: &str, flags: u16) -> Linked<u32> {
        let (selector, number) =
            (self.selector(name, descriptor), self.program.methods.len() as u32);
        if number as usize >= MAX_METHODS {
            return Err(format!("the program has over {MAX_METHODS} methods"));
        }
        let own = &mut self.program.classes[class as usize];
        let arguments = slots(descriptor)
            .ok_or_else(|| format!("`{}.class` is damaged", own.name))?
            + u16::from(flags & STATIC == 0);
        own.declared.insert(selector, number);
        own.virtuals.extend(
            (flags & (STATIC | PRIVATE) == 0 && name != "<init>").then_some((selector, number)),
        );
        self.program.methods.push(Method {
            class,
            name: name.into(),
            flags,
            arguments,
            locals: arguments,
            ..Method::default()
        });
        Ok(number)
    }

    fn add_initialiser(&mut self, class: u32) -> Linked<()> {
        let selector = self.selector("<clinit>", "()V");
        let own = &self.program.classes[class as usize];
        let parent = own
            .parent
            .filter(|&parent| self.program.classes[parent as usize].initialiser.is_some());
        let mut ops = Vec::from_iter(
            parent
                .map(Op::Need)
                .into_iter()
                .chain(own.declared.get(&selector).copied().map(Op::Call)),
        );
        if ops.is_empty() {
            return Ok(());
        }
        let (number, guarded) =
            (self.add_method(class, "<initialise>", "()V", STATIC)?, 0..ops.len() as u32);
        ops.extend([Op::Initialised(class, true), Op::Retry, Op::Initialised(class, false)]);
        let target = ops.len() as u32 - 1;
        ops.push(Op::Call(self.model("Model", "failToInitialise", "(Ljava/Throwable;)V")?));
        let method = &mut self.program.methods[number as usize];
        (method.ops, method.handlers) = (ops, vec![Handler { guarded, target, class: None }]);
        self.program.classes[class as usize].initialiser = Some((number, self.program.globals));
        self.program.globals += 1;
        Ok(())
    }

    /// The method that a reference names, in its class or above.
    fn method(&mut self, reference: &Reference) -> Linked<Option<u32>> {
        let (first, selector) =
            (self.class(&reference.class)?, self.selector(&reference.name, &reference.descriptor));
        let (classes, mut next) = (&self.program.classes, Some(first));
        while let Some(class) = next.map(|own| &classes[own as usize]) {
            if let Some(&method) = class.declared.get(&selector) {
                return Ok(Some(method));
            }
            next = class
                .parent
                .filter(|_| reference.name != "<init>" || exception_parent(&class.name).is_some());
        }
        Ok(classes[first as usize].virtuals.get(&selector).copied())
    }

    fn model(&mut self, class: &str, name: &str, descriptor: &str) -> Linked<u32> {
        let reference = Reference {
            class: format!("java/{class}"),
            name: name.into(),
            descriptor: descriptor.into(),
        };
        self.method(&reference)?.ok_or_else(|| format!("the models lack `{class}.{name}`"))
    }

    /// The field that a reference names: that of the lowest class which has one.
    fn field(&mut self, reference: &Reference) -> Linked<Option<(u32, Option<Op>)>> {
        let class = self.class(&reference.class)?;
        let mut ancestors =
            Vec::from_iter(self.program.classes[class as usize].ancestors.iter().copied());
        ancestors.sort_by_key(|&own| {
            (self.program.classes[own as usize].is_model(), std::cmp::Reverse(own))
        });
        let found =
            ancestors.into_iter().find_map(|own| self.fields.get(&(own, reference.name.clone())));
        Ok(found
            .filter(|(field, _)| {
                self.program.fields[*field as usize].descriptor == reference.descriptor
            })
            .cloned())
    }

    fn string(&mut self, units: Vec<u16>) -> Op {
        let text = self.program.constants.text(units);
        Op::Push(self.program.constants.intern(vec![self.program.known.string.into(), text]))
    }

    fn class_object(&mut self, class: u32) -> Op {
        Op::Push(self.program.constants.intern(vec![self.program.known.class.into(), class.into()]))
    }

    /// Pushes a number or a string.
    fn literal(&mut self, file: &ClassFile, index: u16) -> Option<Op> {
        match *file.get(index) {
            Constant::Narrow(bits) => Some(Op::Push(Slot::from(bits))),
            Constant::Wide(bits) => Some(Op::PushWide(bits)),
            Constant::String(text) => Some(self.string(file.units(text)?.to_vec())),
            _ => None,
        }
    }
}

/// How many slots the parameters of a method take.
fn slots(descriptor: &str) -> Option<u16> {
    let (parameters, _) = classfile::signature(descriptor).filter(|(all, _)| all.len() < 256)?;
    Some(parameters.into_iter().map(classfile::width).sum())
}

fn missing(reference: &Reference) -> Op {
    let class = reference
        .class
        .strip_prefix("java/")
        .filter(|rest| !rest.contains('/'))
        .unwrap_or(&reference.class)
        .replace('/', ".");
    Op::Missing(
        if reference.name == "<init>" {
            format!("new {class}")
        } else {
            format!("{class}.{}", reference.name)
        }
        .into(),
    )
}
