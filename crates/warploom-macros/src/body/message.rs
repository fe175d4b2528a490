//! Expands the standard macros that assert, panic and print. A device sends the values, and the host formats them.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Error, Expr, Ident, Lit, Macro, Pat, Result, Token, parse_quote, parse_quote_spanned};

use super::expression::bare;
use super::temporary;
use crate::device::hidden;

/// The names that a format string takes from its surroundings, as in `{x:width$}`.
fn captured_names(format: &str) -> Vec<String> {
    let mut names = Vec::new();
    for placeholder in format.replace("{{", "").split('{').skip(1) {
        let placeholder = placeholder.split('}').next().unwrap_or_default();
        let (name, style) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let counts = style.split_inclusive('$').filter_map(|piece| piece.strip_suffix('$'));
        let counts = counts.filter_map(|piece| piece.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
        let counts = counts.map(|count| count.trim_start_matches(|c: char| c.is_ascii_digit()));
        for name in counts.chain([name.trim()]) {
            if syn::parse_str::<Ident>(name).is_ok() && !names.iter().any(|known| known == name) {
                names.push(name.to_owned());
            }
        }
    }
    names
}

/// A message in the making.
struct Message {
    span: Span,
    /// What the device sends.
    values: Vec<Expr>,
    /// What the host calls each of those.
    names: Vec<Ident>,
    /// Expressions that the host joins.
    pieces: Vec<TokenStream>,
}

impl Message {
    fn send(&mut self, value: &Expr) -> TokenStream {
        if let Expr::Lit(literal) = bare(value) {
            return literal.to_token_stream();
        }
        let name = temporary(&format!("sent{}", self.names.len()), self.span);
        let mut call: syn::ExprMethodCall = parse_quote_spanned!(syn::spanned::Spanned::span(value)=> value.printed());
        *call.receiver = value.clone();
        self.values.push(call.into());
        self.names.push(name.clone());
        name.to_token_stream()
    }

    fn text(&mut self, text: &str) {
        self.pieces.push(quote!(#text));
    }

    /// Adds what `format!(arguments)` gives.
    fn format(&mut self, arguments: &[Expr]) -> Result<()> {
        let Some((format, arguments)) = arguments.split_first() else { return Ok(()) };
        let Expr::Lit(syn::ExprLit { lit: Lit::Str(format), .. }) = bare(format) else {
            return Err(Error::new_spanned(format, "in device code, a message starts with a string literal"));
        };
        let (mut captured, mut passed) = (captured_names(&format.value()), Vec::new());
        for argument in arguments {
            passed.push(if let Expr::Assign(syn::ExprAssign { left: name, right, .. }) = argument {
                captured.retain(|captured| *captured != name.to_token_stream().to_string());
                let value = self.send(right);
                quote!(#name = #value)
            } else {
                self.send(argument)
            });
        }
        for name in captured {
            let name = Ident::new(&name, format.span());
            let value = self.send(&parse_quote!(#name));
            passed.push(quote!(#name = #value));
        }
        self.pieces.push(quote!(&::std::format!(#format, #(#passed),*)));
        Ok(())
    }

    /// The call of `fail` or `print` that delivers it.
    fn deliver(self, function: &str) -> TokenStream {
        let Message { span, values, names, pieces } = self;
        let (hidden, function) = (hidden(span), Ident::new(function, span));
        let format = quote!(|(#(#names,)*)| <[&str]>::concat(&[#(#pieces),*]));
        quote_spanned!(span=> #hidden::#function((#(#values,)*), #format))
    }
}

/// The expansion of a macro that devices support; `desugar` is applied to the code inside it.
pub(super) fn expand(call: &Macro, desugar: &mut impl VisitMut) -> Result<Option<Expr>> {
    let name = &call.path.segments.last().expect("a path has a segment").ident;
    let (span, name) = (call.path.segments[0].ident.span(), name.to_string());
    if name == "matches" {
        return call.parse_body_with(|input: ParseStream| matches(input, span, desugar)).map(Some);
    }
    let (operands, lead) = match name.strip_prefix("debug_").unwrap_or(&name) {
        "assert" => (1, ""),
        "assert_eq" | "assert_ne" => (2, ""),
        "panic" => (0, "explicit panic"),
        "unreachable" => (0, "entered unreachable code"),
        "todo" | "unimplemented" => (0, "not implemented"),
        "print" | "println" => (0, ""),
        _ => return Ok(None),
    };
    let mut arguments: Vec<_> =
        call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?.into_iter().collect();
    if arguments.len() < operands {
        return Err(Error::new(span, format!("`{name}!` needs more arguments")));
    }
    let written = arguments[..operands].to_vec();
    arguments.iter_mut().for_each(|argument| desugar.visit_expr_mut(argument));
    let (operands, rest) = arguments.split_at(operands);
    let mut message = Message { span, values: Vec::new(), names: Vec::new(), pieces: Vec::new() };
    let expanded = match (operands, &written[..]) {
        ([condition], [written]) => {
            message.format(rest)?;
            if rest.is_empty() {
                let source = call.delimiter.span().join().source_text();
                let source =
                    source.map_or(written.to_token_stream().to_string(), |text| text[1..text.len() - 1].trim().into());
                message.text(&format!("assertion failed: {source}"));
            }
            let (holds, fail) = (temporary("holds", span), message.deliver("fail"));
            quote_spanned!(span=> { let #holds: bool = #condition; if !#holds { #fail; } })
        }
        ([left, right], [first, second]) => {
            let (a, b) = (temporary("left", span), temporary("right", span));
            let operator = if name.ends_with("eq") { quote_spanned!(span=> ==) } else { quote_spanned!(span=> !=) };
            message.pieces.push(quote!("assertion failed: ", ::core::stringify!(#first #operator #second)));
            message.format(&[parse_quote!(" (left: {:?}, right: {:?})"), parse_quote!(#a), parse_quote!(#b)])?;
            message.text(if rest.is_empty() { "" } else { ": " });
            message.format(rest)?;
            let (holds, fail) = (temporary("holds", span), message.deliver("fail"));
            quote_spanned!(span=> { let (#a, #b) = (#left, #right); let #holds = #a #operator #b; if !#holds { #fail; } })
        }
        _ => {
            message.text(if rest.is_empty() { lead } else { "" });
            message.format(rest)?;
            message.text(if name == "println" { "\n" } else { "" });
            message.deliver(if name.starts_with("print") { "print" } else { "fail" })
        }
    };
    let debug = quote_spanned!(span=> if cfg!(debug_assertions) #expanded);
    syn::parse2(if name.starts_with("debug_") { debug } else { expanded }).map(Some)
}

fn matches(input: ParseStream, span: Span, desugar: &mut impl VisitMut) -> Result<Expr> {
    let (value, _, pattern) =
        (input.parse::<Expr>()?, input.parse::<Token![,]>()?, Pat::parse_multi_with_leading_vert(input)?);
    let guard =
        input.parse::<Option<Token![if]>>()?.map(|token| input.parse::<Expr>().map(|guard| quote!(#token #guard)));
    let guard = guard.transpose()?;
    input.parse::<Option<Token![,]>>()?;
    let mut expanded = parse_quote_spanned!(span=> match #value { #pattern #guard => true, _ => false });
    desugar.visit_expr_mut(&mut expanded);
    Ok(expanded)
}
