//! Rust's items as an outline's.

use syn::{Attribute, Block, FnArg, ImplItem, Item, Signature, Type};

use super::expressions::{Reader, names_of, pattern};
use crate::outline::{Class, Form, Function, Kind, Node, Purpose, Unit};

pub(super) fn outline(source: &str, file: &syn::File) -> Unit {
    let (mut reader, mut unit) = (Reader::new(source), Unit::default());
    items(&mut reader, &file.items, "", &mut unit);
    Unit { edits: reader.edits, ..unit }
}

/// `folder` is where the files of the modules among them are, from the folder of this file's own.
fn items(reader: &mut Reader, all: &[Item], folder: &str, unit: &mut Unit) {
    for item in all {
        match item {
            Item::Fn(own) => {
                unit.functions.push(function(reader, &own.attrs, &own.sig, &own.block, None))
            }
            Item::Const(own) => unit.top.push(reader.constant(&own.ident, &own.expr)),
            Item::Static(own) => unit.top.push(reader.constant(&own.ident, &own.expr)),
            Item::Struct(own) => {
                unit.classes.push(Class { name: own.ident.to_string(), ..Class::default() })
            }
            Item::Mod(module) => match &module.content {
                Some((_, inner)) => {
                    items(reader, inner, &format!("{folder}{}/", module.ident), unit)
                }
                None => unit
                    .imports
                    .push(path_of(&module.attrs).unwrap_or(format!("{folder}{}", module.ident))),
            },
            Item::Impl(own) => {
                let class = if let Type::Path(path) = &*own.self_ty {
                    names_of(&path.path).pop()
                } else {
                    None
                };
                for member in &own.items {
                    match member {
                        ImplItem::Fn(own) => unit.functions.push(function(
                            reader,
                            &own.attrs,
                            &own.sig,
                            &own.block,
                            class.clone(),
                        )),
                        ImplItem::Const(own) => {
                            unit.top.push(reader.constant(&own.ident, &own.expr))
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
}

fn path_of(attributes: &[Attribute]) -> Option<String> {
    let path = attributes.iter().find(|own| own.path().is_ident("path"))?;
    match &path.meta.require_name_value().ok()?.value {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

fn function(
    reader: &mut Reader,
    attributes: &[Attribute],
    signature: &Signature,
    block: &Block,
    class: Option<String>,
) -> Function {
    let name = signature.ident.to_string();
    let is_test = attributes
        .iter()
        .any(|own| names_of(own.path()).last().is_some_and(|name| name.ends_with("test")));
    let purpose = match name.as_str() {
        _ if is_test => Purpose::Test,
        "main" if class.is_none() => Purpose::Main,
        _ => Purpose::Helper,
    };
    let parameter = |input: &FnArg| match input {
        FnArg::Typed(typed) => Some((pattern(&typed.pat).names().concat(), None)),
        FnArg::Receiver(_) => None,
    };
    let mut body = reader.block(block);
    if let Some(tail) = body.last_mut().filter(|last| last.form == Form::Leaving) {
        tail.node = Kind::Return(std::mem::replace(&mut tail.node, Node::nothing()).into()).into();
    }
    Function {
        name,
        class,
        purpose,
        parameters: signature.inputs.iter().filter_map(parameter).collect(),
        body,
        ..Function::default()
    }
}
