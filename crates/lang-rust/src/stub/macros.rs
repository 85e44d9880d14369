//! Kani's attributes, and quod's. Each exports a function whose name says what it means.

extern crate proc_macro;
use proc_macro::{Delimiter, TokenStream, TokenTree};

fn mark(meaning: &str, item: TokenStream) -> TokenStream {
    let mut tokens = item.clone().into_iter().skip_while(|token| token.to_string() != "fn");
    let name = tokens.nth(1).expect("this attribute belongs on a function");
    let marker = format!(
        r#"const _: () = {{
            #[unsafe(export_name = concat!("__quod:{meaning}:", line!(), ":", module_path!(), "::{name}"))]
            fn marker() {{ {name}(); }}
            #[used]
            static KEPT: fn() = marker;
        }};"#
    );
    item.into_iter().chain(marker.parse::<TokenStream>().unwrap()).collect()
}

#[proc_macro_attribute]
pub fn proof(_: TokenStream, item: TokenStream) -> TokenStream {
    // The harnesses of a package's dependencies are not its own.
    if std::env::var_os("QUOD_PACKAGE").is_some() && std::env::var_os("CARGO_PRIMARY_PACKAGE").is_none() {
        return TokenStream::new();
    }
    mark("proof", "#[inline(never)]".parse::<TokenStream>().unwrap().into_iter().chain(item).collect())
}

#[proc_macro_attribute]
pub fn should_panic(_: TokenStream, item: TokenStream) -> TokenStream {
    mark("should_panic", item)
}

#[proc_macro_attribute]
pub fn reals(_: TokenStream, item: TokenStream) -> TokenStream {
    mark("reals", item)
}

/// For hints that quod has no need of.
#[proc_macro_attribute]
pub fn hint(_: TokenStream, item: TokenStream) -> TokenStream {
    item
}

/// The parts between the commas that are outside all angle brackets.
fn parts(tokens: impl IntoIterator<Item = TokenTree>) -> Vec<Vec<TokenTree>> {
    let (mut parts, mut depth) = (vec![Vec::new()], 0);
    for token in tokens {
        depth += i32::from(token.to_string() == "<") - i32::from(token.to_string() == ">");
        match token.to_string().as_str() {
            "," if depth <= 0 => parts.push(Vec::new()),
            _ => parts.last_mut().unwrap().push(token),
        }
    }
    parts.retain(|part| !part.is_empty());
    parts
}

/// What follows the name of a struct or variant in an expression that makes any of them.
fn fields(group: Option<&TokenTree>) -> String {
    let Some(TokenTree::Group(group)) = group else { return String::new() };
    let named = group.delimiter() == Delimiter::Brace;
    let field = |(number, part): (usize, &Vec<TokenTree>)| match part.iter().position(|token| token.to_string() == ":") {
        Some(colon) if named => format!("{}: kani::any(),", part[colon - 1]),
        _ => format!("{number}: kani::any(),"),
    };
    format!("{{ {} }}", parts(group.stream()).iter().enumerate().map(field).collect::<String>())
}

#[proc_macro_derive(Arbitrary)]
pub fn arbitrary(item: TokenStream) -> TokenStream {
    let tokens: Vec<TokenTree> = item.into_iter().skip_while(|token| !["struct", "enum"].contains(&token.to_string().as_str())).collect();
    let body = tokens.iter().rfind(|token| matches!(token, TokenTree::Group(_)));
    let end = tokens.iter().rposition(|token| token.to_string() == ">").unwrap_or(3);
    let text = |tokens: &[TokenTree]| tokens.iter().cloned().collect::<TokenStream>().to_string();
    let (mut declared, mut used, mut bounds) = (String::new(), String::new(), String::new());
    for part in parts(tokens.get(3..end).unwrap_or_default().to_vec()) {
        let is_constant = part[0].to_string() == "const";
        declared += &(text(&part) + ",");
        used += &format!("{},", part[usize::from(is_constant)]);
        bounds.extend((!is_constant).then(|| format!("{}: kani::Arbitrary,", part[0])));
    }
    let value = match body {
        Some(TokenTree::Group(variants)) if tokens[0].to_string() == "enum" => {
            let variants = parts(variants.stream());
            let arm = |(number, variant): (usize, &Vec<TokenTree>)| {
                let name = variant.iter().position(|token| matches!(token, TokenTree::Ident(_))).unwrap();
                let pattern = if number + 1 == variants.len() { "_".into() } else { number.to_string() };
                format!("{pattern} => Self::{} {},", variant[name], fields(variant.get(name + 1)))
            };
            format!("match kani::any::<u32>() {{ {} }}", variants.iter().enumerate().map(arm).collect::<String>())
        }
        _ => format!("Self {}", fields(body)),
    };
    format!("impl<{declared}> kani::Arbitrary for {}<{used}> where {bounds} {{ fn any() -> Self {{ {value} }} }}", tokens[1]).parse().unwrap()
}
