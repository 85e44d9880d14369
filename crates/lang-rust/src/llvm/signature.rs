//! The parameters and results of a function, as its debugging information has them, and the Rust
//! that calls it through the interface of a [`quod_lower::Callable`].

use super::Module;
use super::text::{Line, bare};
use quod_code::Kind;
use quod_lower::{Port, Role};
use quod_term::FloatSort;

/// The function that names the one to describe.
pub(crate) const PROBE: &str = "__quod:probe";
/// The function that calls it.
pub(crate) const CALLER: &str = "__quod:caller";

/// Rust that makes the compiler keep the function at `path`.
pub(crate) fn probe(path: &str) -> String {
    format!(
        "\n#[unsafe(export_name = \"{PROBE}\")] fn __quod_probe() -> *const () {{ {path} as *const () }}\n"
    )
}

/// Numbers that lie side by side.
struct Numbers {
    spelling: String,
    kind: Kind,
    count: u64,
}

impl<'a> Module<'a> {
    /// The entries of the list that a field of `node` names.
    fn list(&self, node: &str, name: &str) -> Vec<&'a str> {
        let list = self.field(node, name).and_then(|list| self.metadata.get(list));
        let all = Line::new(list.unwrap_or(&"")).tokens();
        all.filter(|token| *token == "null" || token.len() > 1 && token.starts_with('!')).collect()
    }

    fn name(&self, node: &str) -> &'a str {
        self.field(node, "name").map_or("", bare)
    }

    fn numbers(&self, of_type: &str) -> Option<Numbers> {
        if self.field(of_type, "tag") == Some("DW_TAG_array_type") {
            let inner = self.numbers(self.field(of_type, "baseType")?)?;
            let length: u64 =
                self.field(self.list(of_type, "elements").first()?, "count")?.parse().ok()?;
            let spelling = format!("[{}; {length}]", inner.spelling);
            return Some(Numbers { spelling, count: inner.count.checked_mul(length)?, ..inner });
        }
        let kind =
            match (self.field(of_type, "encoding")?, self.field(of_type, "size")?.parse().ok()?) {
                ("DW_ATE_boolean", _) => Kind::BOOL,
                ("DW_ATE_float", 32) => Kind::Float(FloatSort::SINGLE),
                ("DW_ATE_float", 64) => Kind::Float(FloatSort::DOUBLE),
                ("DW_ATE_signed", bits @ 1..) => Kind::signed(bits),
                ("DW_ATE_unsigned", bits @ 1..) => Kind::unsigned(bits),
                _ => return None,
            };
        Some(Numbers { spelling: self.name(of_type).into(), kind, count: 1 })
    }

    /// The port for a value of this type, and the Rust for that value if the port has this `number`.
    fn port(&self, name: &str, of_type: &str, role: Role, number: usize) -> Option<(Port, String)> {
        let own = self.name(of_type);
        let (is_shared, is_slice) =
            (own.starts_with('&') && role == Role::In, self.field(of_type, "baseType").is_none());
        let (borrow, role) =
            if own.starts_with("&mut ") { ("&mut ", Role::InOut) } else { ("&", role) };
        let numbers = match (is_shared, is_slice) {
            (false, _) => self.numbers(of_type)?,
            (true, false) => self.numbers(self.field(of_type, "baseType")?)?,
            (true, true) => {
                let pointer = self.field(self.list(of_type, "elements").first()?, "baseType")?;
                self.numbers(self.field(pointer, "baseType")?).filter(|_| own != "&str")?
            }
        };
        let address = format!("(port{number} as *mut {})", numbers.spelling);
        let value = match (is_shared, is_slice) {
            (false, _) => format!("*{address}"),
            (true, false) => format!("{borrow}*{address}"),
            (true, true) => {
                format!(
                    "{borrow}*::core::ptr::slice_from_raw_parts_mut({address}, count{number} / {})",
                    numbers.count
                )
            }
        };
        let (size, count) = (
            numbers.kind.bits().div_ceil(8).into(),
            (!(is_shared && is_slice)).then_some(numbers.count),
        );
        Some((Port { name: name.into(), kind: numbers.kind, size, count, role }, value))
    }

    /// The ports of the function that [`probe`] names, its line, and the Rust for [`CALLER`].
    pub(crate) fn interface(&self, path: &str) -> Result<(Vec<Port>, &'a str, String), String> {
        let mentions = self.functions.get(PROBE).into_iter().flat_map(|probe| &probe.body).rev();
        let symbol = mentions
            .filter_map(|own| Some(bare(Line::new(&own.0[own.0.find('@')?..]).take())))
            .next();
        let scope = symbol.and_then(|symbol| Self::origin(self.functions.get(symbol)?.header.0));
        let scope = scope.ok_or_else(|| format!("`{path}` is no function with a body"))?;
        let types = self.list(self.field(scope, "type").unwrap_or(""), "types");
        let variables = self.list(scope, "retainedNodes");
        let (result, parameters) = types.split_first().unwrap_or((&"null", &[]));
        let is_tuple = self.name(result).starts_with('(');
        let results = match *result {
            "null" => Vec::new(),
            _ if is_tuple => (self.list(result, "elements").iter().enumerate())
                .filter_map(|(number, part)| {
                    Some((format!("result.{number}"), self.field(part, "baseType")?))
                })
                .collect(),
            _ => vec![("result".into(), *result)],
        };
        let parameters = parameters.iter().zip(1..).map(|(&of_type, position): (_, u32)| {
            let is_it = |own: &&&str| self.field(own, "arg") == Some(&position.to_string());
            let name = variables
                .iter()
                .find(is_it)
                .map(|own| self.name(own))
                .filter(|own| !own.is_empty());
            (name.map_or_else(|| format!("argument{position}"), String::from), of_type, Role::In)
        });
        let all = results.iter().map(|own| (own.0.clone(), own.1, Role::Result)).chain(parameters);
        let port = |(number, (name, of_type, role)): (usize, (String, &str, Role))| {
            let why = || format!("`{name}` of `{path}` is neither a number nor an array of them");
            self.port(&name, of_type, role, number).ok_or_else(why)
        };
        let (ports, values): (Vec<Port>, Vec<String>) =
            all.enumerate().map(port).collect::<Result<_, _>>()?;
        let registers: String = (0..ports.len())
            .map(|own| format!("port{own}: *mut u8, count{own}: usize, "))
            .collect();
        let (targets, arguments) =
            (values[..results.len()].join(", "), values[results.len()..].join(", "));
        let targets = if is_tuple && results.len() == 1 { targets + "," } else { targets };
        let caller = format!(
            "\n#[unsafe(export_name = \"{CALLER}\")] unsafe fn __quod_caller({registers}) {{ ({targets}) = {path}({arguments}); }}\n"
        );
        Ok((ports, self.field(scope, "line").unwrap_or("1"), caller))
    }
}
