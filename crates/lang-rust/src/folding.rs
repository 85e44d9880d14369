//! Which functions use a float that the compiler has computed. LLVM's text has only the rounded result,
//! so this reads rustc's MIR, in which macros are expanded and no constants have met yet. Items are known
//! by the last part of their path, which can only add to the suspects.

use quod_base::{Map, Set};

const OPERATIONS: [&str; 11] =
    ["Add", "Sub", "Mul", "Div", "Rem", "Eq", "Ne", "Lt", "Le", "Gt", "Ge"];

/// A function, a constant or a static, or a closure or constant inside one.
#[derive(Default)]
struct Body<'a> {
    owner: String,
    /// Whether the compiler evaluates it.
    is_constant: bool,
    types: Map<&'a str, &'a str>,
    /// The local that each statement sets, and the rest of it.
    statements: Vec<(&'a str, &'a str)>,
}

/// `text` without what stands in angle brackets or quotes.
fn without_generics(text: &str) -> String {
    let (mut depth, mut quoted, mut last) = (0, false, ' ');
    let is_kept = |&mark: &char| {
        let before = std::mem::replace(&mut last, mark);
        quoted ^= mark == '"' && before != '\\' && before != '\'';
        let closes = !quoted && mark == '>' && before != '-' && depth > 0;
        depth += i32::from(!quoted && mark == '<' && before != '\'') - i32::from(closes);
        depth == 0 && !closes && !quoted
    };
    text.chars().filter(is_kept).collect()
}

/// The name of the item that the path at the start of `text` leads to or into.
fn item(text: &str) -> String {
    let text = without_generics(text).replace("::", "/");
    let path = text.split(['(', ')', ',', ':', ' ', ';']).next().unwrap_or("");
    let mut parts = path.rsplit('/');
    let name = parts.find(|part| !part.is_empty() && !part.contains(['{', '['])).unwrap_or("");
    name.trim_start_matches("r#").trim_end_matches([']', '}']).into()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|mark: char| !mark.is_alphanumeric() && mark != '_')
}

fn locals(text: &str) -> impl Iterator<Item = &str> {
    words(text)
        .filter(|word| word.strip_prefix('_').is_some_and(|rest| rest.parse::<u32>().is_ok()))
}

/// The paths and literals that `text` uses as constants.
fn constants(text: &str) -> impl Iterator<Item = &str> {
    text.split("const ").skip(1)
}

fn is_call(value: &str) -> bool {
    value.contains(") -> ") && !value.starts_with("assert(") && !value.starts_with("switchInt(")
}

#[derive(Default)]
struct Crates<'a> {
    bodies: Vec<Body<'a>>,
    /// The constants that are floats.
    floats: Set<String>,
    /// The name of the static in each allocation. Several crates use one number.
    statics: Map<&'a str, Vec<String>>,
}

impl<'a> Crates<'a> {
    fn read(text: &'a str) -> Self {
        let mut crates = Self::default();
        for line in text.lines().filter(|line| !line.starts_with(['/', '}']) && !line.is_empty()) {
            let inner = line.trim_start().trim_end_matches(';');
            if let Some((allocation, name)) = line.split_once(" (static: ") {
                crates.statics.entry(allocation).or_default().push(item(name));
            }
            if !line.starts_with(' ') {
                let path = ["fn ", "const ", "static mut ", "static "]
                    .into_iter()
                    .find_map(|keyword| line.strip_prefix(keyword));
                let (owner, is_constant) = (item(path.unwrap_or(line)), !line.starts_with("fn "));
                let is_float = line.contains(": f32 = ") || line.contains(": f64 = ");
                crates.floats.extend(is_float.then(|| owner.clone()));
                let parameters = line.split(['(', ')', ',']).filter_map(|own| own.split_once(": "));
                let types = parameters.map(|(name, of_type)| (name.trim(), of_type)).collect();
                let value = line.split_once(" = ").map(|pair| ("_0", pair.1));
                let statements = Vec::from_iter(value);
                crates.bodies.push(Body { owner, is_constant, types, statements });
            } else if let Some(body) = crates.bodies.last_mut() {
                match (inner.strip_prefix("let "), inner.split_once(" = ")) {
                    (Some(rest), _) => {
                        body.types.extend(rest.trim_start_matches("mut ").split_once(": "))
                    }
                    (None, Some((target, value))) if !inner.starts_with("assert(") => {
                        body.statements.push((locals(target).next().unwrap_or(""), value))
                    }
                    _ => body.statements.push(("", inner)),
                }
            }
        }
        crates
    }

    fn has_floats(&self, body: &Body<'_>, (target, value): (&str, &str)) -> bool {
        let is_float = |word: &str| word.ends_with("f32") || word.ends_with("f64");
        let mut types = locals(value).chain([target]).filter_map(|local| body.types.get(local));
        words(value).any(is_float)
            || types.any(|of_type| is_float(of_type))
            || constants(value).any(|path| self.floats.contains(&item(path)))
    }

    /// Whether a statement is arithmetic, a comparison or a cast on floats.
    fn computes(&self, body: &Body<'_>, statement: (&str, &str)) -> bool {
        let is_cast = ["(IntToFloat)", "(FloatToInt)", "(FloatToFloat)", "(Transmute)"]
            .iter()
            .any(|cast| statement.1.ends_with(cast));
        (is_cast || statement.1.split_once('(').is_some_and(|pair| OPERATIONS.contains(&pair.0)))
            && self.has_floats(body, statement)
    }

    /// Whether code generation can find only constants in an operation on floats. It keeps a local in
    /// a register if that is set once, not counting the branches that it drops.
    fn folds(&self, body: &Body<'_>) -> bool {
        let mut counts: Map<&str, usize> = Map::default();
        body.statements.iter().for_each(|statement| *counts.entry(statement.0).or_default() += 1);
        let (mut known, mut drops_branches, mut before) = (Set::default(), false, None);
        while before.replace((known.len(), drops_branches)) != Some((known.len(), drops_branches)) {
            for &(target, value) in body.statements.iter().filter(|own| !is_call(own.1)) {
                let is_known = |local| known.contains(local);
                let is_load =
                    value.contains("(*") || value.starts_with('&') || value.contains("[_");
                let all = !is_load && locals(value).all(is_known);
                if all && self.computes(body, (target, value)) {
                    return true;
                }
                drops_branches |= all && value.starts_with("switchInt(");
                let is_operation = OPERATIONS.iter().any(|name| {
                    value.strip_prefix(name).is_some_and(|rest| rest.starts_with(['(', 'W']))
                });
                // One known member of a tuple or struct is enough.
                let some = !is_load && (value.contains("const ") || locals(value).any(is_known));
                if (all || some && !is_operation) && (counts[target] == 1 || drops_branches) {
                    known.insert(target);
                }
            }
        }
        false
    }

    /// The constants and statics that `body` names.
    fn uses(&self, body: &Body<'_>) -> Vec<String> {
        let values = || body.statements.iter().map(|statement| statement.1);
        let statics = values().flat_map(words).filter_map(|word| self.statics.get(word));
        values().flat_map(constants).map(item).chain(statics.flatten().cloned()).collect()
    }

    /// Adds the owners of the bodies that lead to a member of `found`.
    fn close(&self, found: &mut Set<String>, leads_to: impl Fn(&Body<'_>) -> Vec<String>) {
        let edges: Vec<Vec<String>> = self.bodies.iter().map(leads_to).collect();
        let mut before = None;
        while before.replace(found.len()) != Some(found.len()) {
            for (body, others) in self.bodies.iter().zip(&edges) {
                if others.iter().any(|other| found.contains(other)) {
                    found.insert(body.owner.clone());
                }
            }
        }
    }
}

/// The names of the functions in `mir` whose constants may have been rounded on the way.
pub(crate) fn functions(mir: &str) -> Set<String> {
    let crates = Crates::read(mir);
    let owners = |test: &dyn Fn(&Body<'_>) -> bool| -> Set<String> {
        crates.bodies.iter().filter(|body| test(body)).map(|body| body.owner.clone()).collect()
    };
    let calls = |body: &Body<'_>| -> Vec<String> {
        body.statements.iter().filter(|own| is_call(own.1)).map(|own| item(own.1)).collect()
    };
    let computes = |body: &Body<'_>| {
        body.statements.iter().any(|&own| {
            let is_library = own.1.contains("<impl f") || own.1.contains("transmute");
            crates.computes(body, own) || is_call(own.1) && is_library
        })
    };
    let mut computing = owners(&computes);
    crates.close(&mut computing, |body| [calls(body), crates.uses(body)].concat());
    let is_rounded = |path: &str| {
        let name = path.split([',', ')']).next().unwrap_or(path);
        ["f32::consts::", "f64::consts::", "<impl f32>::", "<impl f64>::"]
            .iter()
            .any(|home| name.contains(home) && !name.contains("INFINITY"))
    };
    let mut found = owners(&|body| {
        let is_evaluated =
            || computes(body) || calls(body).iter().any(|own| computing.contains(own));
        crates.folds(body)
            || body.is_constant && is_evaluated()
            || body.statements.iter().flat_map(|own| constants(own.1)).any(is_rounded)
    });
    crates.close(&mut found, |body| crates.uses(body));
    found
}
