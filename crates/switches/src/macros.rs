//! Macros whose meaning depends on the switches, and their expansion in `#if`.

use crate::expression::{Token, evaluate, number, tokens};
use crate::logic::Logic;
use quod_base::Map;
use quod_sat::Lit;
use std::rc::Rc;

/// The most tokens that the expansion of one expression may handle, over all its cases.
const MOST_WORK: usize = 1 << 20;

#[derive(PartialEq)]
struct Definition {
    parameters: Option<Vec<Token>>,
    body: Vec<Token>,
}

/// The definitions of one macro, under conditions that exclude each other. Else it is undefined.
type Meanings = Vec<(Rc<Definition>, Lit)>;

#[derive(Clone, Default)]
pub struct Macros {
    prefix: String,
    /// A switch that is not listed has not been touched.
    table: Map<Rc<str>, Meanings>,
}

/// Tokens to go, the next one last, each with the macros that it may not call again.
type Pending = Vec<(Token, Rc<[Rc<str>]>)>;

/// One case of an expansion that is under way.
#[derive(Clone)]
struct Branch {
    condition: Lit,
    done: Vec<Token>,
    pending: Pending,
}

/// What an expression comes to.
pub struct Tested {
    pub is_true: Lit,
    /// The conditions under which the preprocessor would refuse it, and why.
    pub faults: Vec<(Lit, String)>,
}

impl Macros {
    pub fn new(prefix: &str) -> Self {
        Self { prefix: prefix.into(), table: Map::default() }
    }

    fn meanings(&mut self, name: &Rc<str>, logic: &mut Logic) -> &mut Meanings {
        self.table.entry(name.clone()).or_insert_with(|| {
            let switch = name.strip_prefix(&self.prefix).map(|switch| logic.switch(switch));
            Vec::from_iter(
                switch.map(|on| (Rc::new(Definition { parameters: None, body: tokens("1") }), on)),
            )
        })
    }

    pub fn is_defined(&mut self, name: &Rc<str>, logic: &mut Logic) -> Lit {
        let conditions: Vec<Lit> =
            self.meanings(name, logic).iter().map(|meaning| meaning.1).collect();
        logic.aig.any(&conditions)
    }

    pub fn undefine(&mut self, name: &Rc<str>, when: Lit, logic: &mut Logic) {
        self.meanings(name, logic).retain_mut(|(_, condition)| {
            *condition = logic.aig.and(*condition, !when);
            *condition != Lit::FALSE
        });
    }

    /// Follows `#define` and `text`. `None` if that does not start with a name.
    pub fn define(&mut self, text: &str, when: Lit, logic: &mut Logic) -> Option<()> {
        let all = tokens(text);
        let (Token::Name(name), mut body) = all.split_first()? else { return None };
        let mut parameters = None;
        if text[name.len()..].starts_with('(') {
            let end = body.iter().position(|token| token.text() == ")")?;
            let named = |list: &[Token]| {
                list.first().map(|first| {
                    if first.text() == "." {
                        Token::Name("__VA_ARGS__".into())
                    } else {
                        first.clone()
                    }
                })
            };
            parameters =
                Some(body[1..end].split(|token| token.text() == ",").filter_map(named).collect());
            body = &body[end + 1..];
        }
        self.undefine(name, when, logic);
        let (definition, meanings) =
            (Definition { parameters, body: body.to_vec() }, self.meanings(name, logic));
        match meanings.iter_mut().find(|meaning| *meaning.0 == definition) {
            Some((_, condition)) => *condition = logic.aig.or(*condition, when),
            None => meanings.push((Rc::new(definition), when)),
        }
        Some(())
    }

    /// Evaluates `expression`, which is met under the condition `context`.
    pub fn test(&mut self, expression: &str, context: Lit, logic: &mut Logic) -> Tested {
        let pending =
            tokens(expression).into_iter().rev().map(|token| (token, Rc::from([]))).collect();
        let mut branches = vec![Branch { condition: Lit::TRUE, done: Vec::new(), pending }];
        let (mut tested, mut work) = (Tested { is_true: Lit::FALSE, faults: Vec::new() }, 0);
        while let Some(mut branch) = branches.pop() {
            let expanded = self.expand(&mut branch, &mut branches, context, &mut work, logic);
            match expanded.and_then(|()| evaluate(&branch.done, &mut logic.aig)) {
                Ok((is_true, fails)) => {
                    let [is_true, fails] =
                        [is_true, fails].map(|one| logic.aig.and(branch.condition, one));
                    tested.is_true = logic.aig.or(tested.is_true, is_true);
                    tested.faults.push((fails, "division by zero".into()));
                }
                Err(why) => tested.faults.push((branch.condition, why)),
            }
        }
        tested
    }

    /// Expands all of `branch`. Where a macro has several meanings, the others go to `others`.
    fn expand(
        &mut self,
        branch: &mut Branch,
        others: &mut Vec<Branch>,
        context: Lit,
        work: &mut usize,
        logic: &mut Logic,
    ) -> Result<(), String> {
        while let Some((token, hidden)) = branch.pending.pop() {
            *work += 1 + hidden.len();
            if *work > MOST_WORK {
                return Err("its macros expand too far".into());
            }
            let name = match &token {
                Token::Name(name) if !hidden.contains(name) => name,
                _ => {
                    branch.done.push(token);
                    continue;
                }
            };
            if &name[..] == "defined" {
                let bracket = branch.pending.pop_if(|next| next.0.text() == "(");
                let Some((Token::Name(name), _)) = branch.pending.pop() else {
                    return Err("`defined` needs a name".into());
                };
                bracket
                    .map(|_| {
                        branch.pending.pop_if(|next| next.0.text() == ")").ok_or("expected `)`")
                    })
                    .transpose()?;
                branch.done.push(Token::truth(self.is_defined(&name, logic)));
                continue;
            }
            let (meanings, undefined) =
                (self.meanings(name, logic).clone(), !self.is_defined(name, logic));
            // Plain numbers need no cases of the whole expression, which would multiply.
            let plain = |(definition, when): &(Rc<Definition>, Lit)| match (
                &definition.parameters,
                &definition.body[..],
            ) {
                (None, [Token::Text(text)]) => Some((Some(number(text)?), *when)),
                _ => None,
            };
            let is_called = branch.pending.last().is_some_and(|next| next.0.text() == "(");
            if let Some(mut cases) =
                meanings.iter().map(plain).collect::<Option<Vec<_>>>().filter(|_| !is_called)
            {
                cases.push((Some(false.into()), undefined));
                branch.done.push(Token::Value(Rc::new(cases)));
                continue;
            }
            let cases = meanings.into_iter().map(|(definition, when)| (Some(definition), when));
            let mut made = Vec::new();
            for (definition, when) in cases.chain([(None, undefined)]) {
                let condition = logic.aig.and(branch.condition, when);
                let in_context = logic.aig.and(context, condition);
                if logic.is_possible(in_context) {
                    let mut case = Branch { condition, ..branch.clone() };
                    *work += case.done.len() + case.pending.len();
                    match definition
                        .filter(|definition| definition.parameters.is_none() || is_called)
                    {
                        Some(definition) => definition.call(name, &hidden, &mut case.pending)?,
                        None => case.done.push(token.clone()),
                    }
                    made.push(case);
                }
            }
            *branch = made.pop().expect("the context is possible");
            others.extend(made);
        }
        Ok(())
    }
}

impl Definition {
    /// Replaces the arguments on top of `pending` by the body. They are expanded after that.
    fn call(
        &self,
        name: &Rc<str>,
        hidden: &[Rc<str>],
        pending: &mut Pending,
    ) -> Result<(), String> {
        let (parameters, mut arguments) =
            (self.parameters.as_deref().unwrap_or_default(), vec![Pending::new()]);
        let mut depth = self.parameters.as_ref().and_then(|_| pending.pop()).map_or(0, |_| 1);
        while depth > 0 {
            let next =
                pending.pop().ok_or_else(|| format!("the arguments of `{name}` never end"))?;
            depth += i32::from(next.0.text() == "(") - i32::from(next.0.text() == ")");
            if depth == 1 && next.0.text() == "," && arguments.len() < parameters.len() {
                arguments.push(Pending::new());
            } else if depth > 0 {
                arguments.last_mut().expect("a first argument").push(next);
            }
        }
        let hidden: Rc<[Rc<str>]> = hidden.iter().chain([name]).cloned().collect();
        let (mut expansion, mut is_pasted) = (Pending::new(), false);
        for token in &self.body {
            if token.text() == "##" {
                is_pasted = true;
                continue;
            }
            let mut image = match parameters.iter().position(|parameter| parameter == token) {
                Some(position) => arguments.get(position).cloned().unwrap_or_default(),
                None => vec![(token.clone(), hidden.clone())],
            };
            if std::mem::take(&mut is_pasted)
                && !image.is_empty()
                && let Some((left, _)) = expansion.pop()
            {
                let pasted = tokens(&format!("{}{}", left.text(), image.remove(0).0.text()));
                expansion.extend(pasted.into_iter().map(|token| (token, hidden.clone())));
            }
            expansion.extend(image);
        }
        pending.extend(expansion.into_iter().rev());
        Ok(())
    }
}
