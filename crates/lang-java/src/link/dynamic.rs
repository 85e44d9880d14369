//! The call sites that `javac` leaves for the JVM to fill in: lambdas, concatenation, and the methods
//! of records. Each becomes a small method.

use super::Linker;
use super::bytecode::{DUP, Flaw, POP, whole};
use crate::classfile::{self, ClassFile, Constant, Reference, STATIC};
use crate::code::{Op, REFERENCES};

/// Each primitive type with its box and its name.
const BOXES: [(&str, &str, &str); 8] = [
    ("Z", "Boolean", "boolean"),
    ("B", "Byte", "byte"),
    ("C", "Character", "char"),
    ("S", "Short", "short"),
    ("I", "Integer", "int"),
    ("J", "Long", "long"),
    ("F", "Float", "float"),
    ("D", "Double", "double"),
];
const OBJECT: &str = "Ljava/Object;";

/// Loads each parameter, from the local `first` on.
fn loads<'a>(parameters: &[&'a str], mut first: u16) -> Vec<(Op, &'a str)> {
    let load = |&of: &&'a str| {
        first += classfile::width(of);
        (Op::Load(first - classfile::width(of), classfile::width(of)), of)
    };
    parameters.iter().map(load).collect()
}

impl Linker {
    pub(super) fn call_site(
        &mut self,
        file: &ClassFile,
        index: u16,
        class: u32,
    ) -> Result<Op, Flaw> {
        let (bootstrap, site) = whole(file.pair(index))?;
        let ((name, descriptor), (handle, arguments)) =
            (whole(file.name_and_type(site))?, whole(file.bootstraps.get(bootstrap as usize))?);
        let ((parameters, result), (_, maker)) =
            (whole(classfile::signature(&descriptor))?, whole(file.handle(*handle))?);
        let ops = match maker.name.as_str() {
            "metafactory" | "altMetafactory" => {
                return self.lambda(file, &name, (&parameters, result), arguments);
            }
            "makeConcatWithConstants" => self.concatenation(file, &parameters, arguments)?,
            "bootstrap" if maker.class.ends_with("ObjectMethods") => {
                self.record_method(file, &name, class, arguments)?
            }
            _ => return Ok(super::missing(&maker)),
        };
        let method = self.add_method(
            class,
            &format!("<site {}>", self.program.methods.len()),
            &descriptor,
            STATIC,
        )?;
        self.program.methods[method as usize].ops = [ops, vec![Op::Return(1)]].concat();
        Ok(Op::Call(method))
    }

    /// Turns the topmost operand from one type into another.
    fn adapt(&mut self, from: &str, to: &str, ops: &mut Vec<Op>) -> Result<(), Flaw> {
        let [source, target] = [from, to].map(|of| BOXES.iter().position(|own| own.0 == of));
        match (source, target) {
            _ if from == to => {}
            _ if to == "V" => ops.push(Op::Compute(POP + classfile::width(from) as u8 - 1)),
            (None, None) => ops.extend(self.class_of(to)?.map(Op::Cast)),
            (Some(source), None) => {
                let class = BOXES[source].1;
                ops.push(Op::Call(self.model(
                    class,
                    "valueOf",
                    &format!("({from})Ljava/{class};"),
                )?));
            }
            (None, Some(target)) => ops.push(Op::Dispatch(
                self.selector(&format!("{}Value", BOXES[target].2), &format!("(){to}")),
                1,
            )),
            // The opcodes that widen, from `i2l` on.
            (Some(source), Some(target)) => ops.extend(match (source.max(4), target) {
                (4, 5..) => Some(Op::Compute(128 + target as u8)),
                (5, 6..) => Some(Op::Compute(131 + target as u8)),
                (6, 7) => Some(Op::Compute(141)),
                _ => None,
            }),
        }
        Ok(())
    }

    fn lambda(
        &mut self,
        file: &ClassFile,
        name: &str,
        (captured, interface): (&[&str], &str),
        arguments: &[u16],
    ) -> Result<Op, Flaw> {
        let &[erased, target, exact, ..] = arguments else { return Err(Flaw::Damaged) };
        let (erased, exact, (kind, target)) = (
            whole(file.descriptor(erased))?,
            whole(file.descriptor(exact))?,
            whole(file.handle(target))?,
        );
        let field = |(position, of): (usize, &&str)| classfile::Member {
            flags: 0,
            name: position.to_string(),
            descriptor: (*of).into(),
            body: None,
            value: None,
        };
        let class = self.define(ClassFile {
            name: format!("{}$Lambda", file.name),
            parent: Some("java/Object".into()),
            interfaces: vec![whole(interface.get(1..interface.len() - 1))?.into()],
            fields: captured.iter().enumerate().map(field).collect(),
            ..ClassFile::default()
        })?;
        self.program.mentioned.extend(
            (!file.name.starts_with("java/"))
                .then(|| [target.name.clone(), target.name.clone() + &target.descriptor])
                .into_iter()
                .flatten(),
        );
        let (owner, mut ops) = (format!("L{};", target.class), Vec::new());
        let (mut wanted, mut result) = whole(classfile::signature(&target.descriptor))?;
        // The kinds of handle: 5 and 9 dispatch, 6 is static, and 8 makes an object.
        match kind {
            8 => {
                ops.extend([Op::New(self.class(&target.class)?), Op::Compute(DUP)]);
                result = &owner;
            }
            6 => {}
            _ => {
                wanted.insert(0, if target.class.starts_with('[') { &target.class } else { &owner })
            }
        }
        for position in 0..captured.len() {
            ops.extend([Op::Load(0, 1), Op::Get(self.fields[&(class, position.to_string())].0)]);
        }
        let ((given, promised), (exact, _)) =
            (whole(classfile::signature(&erased))?, whole(classfile::signature(&exact))?);
        for (((load, from), exact), to) in
            loads(&given, 1).into_iter().zip(exact).zip(wanted.iter().skip(captured.len()))
        {
            ops.push(load);
            self.adapt(from, exact, &mut ops)?;
            self.adapt(exact, to, &mut ops)?;
        }
        ops.push(self.call(&target, matches!(kind, 5 | 9))?);
        self.adapt(result, promised, &mut ops)?;
        ops.push(Op::Return(classfile::width(promised)));
        let method = self.add_method(class, name, &erased, 0)?;
        self.program.methods[method as usize].ops = ops;
        Ok(Op::Capture(class))
    }

    /// In the recipe, the unit 1 stands for the next argument and 2 for the next constant.
    fn concatenation(
        &mut self,
        file: &ClassFile,
        parameters: &[&str],
        arguments: &[u16],
    ) -> Result<Vec<Op>, Flaw> {
        let Constant::String(recipe) = *file.get(*whole(arguments.first())?) else {
            return Err(Flaw::Damaged);
        };
        let (mut values, mut constants) = (loads(parameters, 0).into_iter(), arguments[1..].iter());
        let (mut ops, join) = (
            vec![self.string(Vec::new())],
            self.model("Model", "concat", "(Ljava/String;Ljava/String;)Ljava/String;")?,
        );
        for piece in whole(file.units(recipe))?
            .chunk_by(|left, right| ![1, 2].contains(left) && ![1, 2].contains(right))
        {
            match piece {
                [1] => {
                    let (load, of) = whole(values.next())?;
                    ops.push(load);
                    self.adapt(of, OBJECT, &mut ops)?;
                    ops.push(Op::Call(self.model(
                        "Model",
                        "shown",
                        "(Ljava/Object;)Ljava/String;",
                    )?));
                }
                [2] => ops.push(whole(self.literal(file, *whole(constants.next())?))?),
                _ => ops.push(self.string(piece.to_vec())),
            }
            ops.push(Op::Call(join));
        }
        Ok(ops)
    }

    /// Passes the components of the record, and of the other one for `equals`, to the model.
    fn record_method(
        &mut self,
        file: &ClassFile,
        name: &str,
        class: u32,
        arguments: &[u16],
    ) -> Result<Vec<Op>, Flaw> {
        let [_, names, getters @ ..] = arguments else { return Err(Flaw::Damaged) };
        let getters: Vec<Reference> =
            whole(getters.iter().map(|&own| Some(file.handle(own)?.1)).collect())?;
        let mut ops = Vec::new();
        if name == "equals" {
            ops.extend([
                Op::Load(1, 1),
                Op::InstanceOf(class),
                Op::If(154, 5),
                Op::Push(0),
                Op::Return(1),
            ]);
        }
        for local in 0..1 + u16::from(name == "equals") {
            ops.extend([
                Op::Push(getters.len() as u64),
                Op::NewArray(self.class("[Ljava/Object;")?, 1),
            ]);
            for (position, getter) in (0..).zip(&getters) {
                ops.extend([
                    Op::Compute(DUP),
                    Op::Push(position),
                    Op::Load(local, 1),
                    Op::Get(whole(self.field(getter)?)?.0),
                ]);
                self.adapt(&getter.descriptor, OBJECT, &mut ops)?;
                ops.push(Op::ArrayStore(REFERENCES));
            }
        }
        let descriptor = match name {
            "equals" => "([Ljava/Object;[Ljava/Object;)Z",
            "hashCode" => "([Ljava/Object;)I",
            _ => {
                ops.extend([Op::Load(0, 1), whole(self.literal(file, *names))?]);
                "([Ljava/Object;Ljava/Object;Ljava/String;)Ljava/String;"
            }
        };
        ops.push(Op::Call(self.model("Record", name, descriptor)?));
        Ok(ops)
    }
}
