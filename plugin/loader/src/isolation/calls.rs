//! The host's half of an isolated call. It believes nothing that the child says about types or lengths.

use std::slice;

use zyn_bytecode::{Import, Passing, Slot};
use zyn_plugin::abi::View;
use zyn_plugin::{Description, Type};
use zyn_runtime::{Context, Status, Stop};

use super::messages::{Answer, Call, Datum, Request, Stopped};
use super::{Remote, SERVING};
use crate::foreign::{Foreign, Maker};
use crate::hooks::lock;
use crate::host::{self, Elements, Side};
use crate::script;
use crate::signature::{Shape, shapes};

/// The function of every isolated export.
///
/// # Safety
/// As for any `NativeFn`.
pub unsafe extern "C" fn call(context: &Context, slots: *mut u64, import: &Import) -> Status {
    // SAFETY: the slots hold the import's arguments, and have room for as many results as it has.
    unsafe {
        match forward(context, slice::from_raw_parts(slots, import.signature.params.len()), import) {
            Ok(results) => slots.copy_from(results.as_ptr(), results.len()),
            Err(reason) => return context.stop(reason),
        }
    }
    Status::Ok
}

/// # Safety
/// The arguments are those of the import.
unsafe fn forward(context: &Context, arguments: &[u64], import: &Import) -> Result<Vec<u64>, Stop> {
    let served = lock(&SERVING)
        .iter()
        .rev()
        .find_map(|&(remote, added)| Some((remote, added, added.export(&import.symbol)?)));
    let (remote, added, export) =
        served.ok_or_else(|| Stop::panic("an isolated plugin has been unloaded"))?;
    let (symbol, description) = (added.exports[export].symbol(), added.exports[export].describe());
    let (params, results) = checked_shapes(context, import, &description)?;
    let changed = import.signature.params.iter().position(|param| param.passing == Passing::Mutated);

    let mut state = lock(&remote.state);
    let readiness = state.unreported.take().map_or_else(|| remote.ready(&mut state), Err);
    let maker = Maker::Apart(remote, state.number);
    let answer = match readiness {
        Ok(()) => {
            // SAFETY: each argument has the shape that the import gives it.
            let copy = |(&word, &shape)| unsafe { copy_out(context, word, shape, maker) };
            let arguments = arguments.iter().zip(&params).map(copy).collect::<Result<_, _>>()?;
            let (results, permissions) = (results.clone(), context.permissions().bits());
            state.exchange::<Answer>(&Request::Call(Call {
                export,
                arguments,
                changed,
                results,
                permissions,
            }))
        }
        Err(reason) => Err(reason),
    };
    // Dropping a value of the plugin takes the lock.
    drop(state);

    let answer = match answer {
        Ok(answer) => answer,
        Err(reason) => {
            let message = format!("`{symbol}` of plugin `{}` failed: {reason}", added.name);
            let Type::Result(_) = description.result else { return Err(Stop::panic(message)) };
            return Ok([vec![0; results.len() - 1], vec![context.new_text(&message)?]].concat());
        }
    };
    answer.written.iter().try_for_each(|(is_error, text)| context.write(*is_error, text))?;
    if let Some(at) = changed {
        // SAFETY: that is the `mut` argument.
        unsafe { copy_back(context, arguments[at], answer.changed) }?;
    }
    let data = answer.outcome.map_err(|stopped| match stopped {
        Stopped::Panic(message) => Stop::panic(message),
        Stopped::Exit(status) => Stop::Exit(status),
        Stopped::Denied { permissions, what } => {
            let check = host::permissions(permissions).and_then(|wanted| context.require_all(wanted, &what));
            check.err().unwrap_or_else(|| nonsense(remote))
        }
    })?;
    if data.len() != results.len() {
        return Err(nonsense(remote));
    }
    let copy = |(slot, (datum, shape))| match (datum, shape) {
        (Datum::Word(word), Shape::Word) | (Datum::Word(word @ 0), _) => Ok(word),
        (Datum::Text(text), Shape::Text) => context.new_text(&text),
        (Datum::Bytes(bytes), Shape::Bytes) => context.new_array(import, slot, Elements::Bytes(&bytes)),
        (Datum::Words(words), Shape::Words) => context.new_array(import, slot, Elements::Words(&words)),
        (Datum::Texts(texts), Shape::Texts) => {
            context.new_array(import, slot, Elements::Texts(texts.iter().map(String::as_str).collect()))
        }
        (Datum::Value { kind, address }, Shape::Value) => {
            // SAFETY: the address is only ever sent back to the child.
            script::new_foreign(context, import, slot, unsafe { Foreign::new(maker, kind, address) })
        }
        _ => Err(nonsense(remote)),
    };
    data.into_iter().zip(results).enumerate().map(copy).collect()
}

fn nonsense(remote: &Remote) -> Stop {
    Stop::panic(format!("plugin `{}` gave a result that does not fit its signature", remote.manifest.name))
}

/// Linking checked the import against one build of a plugin, and the call may have found another.
fn checked_shapes(
    context: &Context,
    import: &Import,
    export: &Description,
) -> Result<(Vec<Shape>, Vec<Shape>), Stop> {
    let params: Vec<Shape> = export.params.iter().flat_map(|param| shapes(&param.ty)).collect();
    let results = shapes(&export.result);
    let fit = |slots: &mut dyn Iterator<Item = Slot>, shapes: &[Shape]| {
        slots.map(|slot| script::shape(context, slot)).eq(shapes.iter().copied().map(Some))
    };
    let fits = fit(&mut import.signature.params.iter().map(|param| param.slot), &params)
        && fit(&mut import.signature.results.iter().copied(), &results);
    if fits { Ok((params, results)) } else { Err(Stop::wrong_type()) }
}

/// # Safety
/// The word is an argument of the call in progress, and has this shape.
unsafe fn copy_out(context: &Context, word: u64, shape: Shape, maker: Maker) -> Result<Datum, Stop> {
    // SAFETY: the shape says what the handle stands for, and so what each view shows.
    unsafe {
        let text = |view: View| str::from_utf8_unchecked(view.items()).to_owned();
        Ok(match shape {
            Shape::Word => Datum::Word(word),
            Shape::Text => Datum::Text(text(context.text(word)?)),
            Shape::Bytes => Datum::Bytes(context.elements(word)?.items().to_vec()),
            Shape::Words => Datum::Words(context.elements(word)?.items().to_vec()),
            Shape::Texts => {
                let texts = (0..context.elements(word)?.len).map(|at| context.text_at(word, at).map(text));
                Datum::Texts(texts.collect::<Result<_, _>>()?)
            }
            Shape::Value => {
                let value = script::foreign(context, word)?;
                value.check_maker(maker)?;
                Datum::Value { kind: value.kind, address: value.address }
            }
        })
    }
}

/// # Safety
/// The handle is the `mut` argument of the call in progress.
unsafe fn copy_back(context: &Context, handle: u64, changed: Option<Datum>) -> Result<(), Stop> {
    fn assign<X>(old: &mut [X], new: impl ExactSizeIterator<Item = X>) -> Result<(), Stop> {
        let fits = old.len() == new.len();
        fits.then(|| old.iter_mut().zip(new).for_each(|(old, new)| *old = new)).ok_or_else(Stop::wrong_type)
    }
    // SAFETY: the caller vouches for the handle.
    let mut array = unsafe { script::array(context, handle) }?;
    match changed {
        Some(Datum::Bytes(bytes)) => assign(array.as_mut_slice()?, bytes.into_iter()),
        Some(Datum::Words(words)) if array.element_slots() == [Slot::Float] => {
            assign(array.as_mut_slice()?, words.into_iter().map(f64::from_bits))
        }
        Some(Datum::Words(words)) => assign(array.as_mut_slice()?, words.into_iter().map(u64::cast_signed)),
        _ => Err(Stop::wrong_type()),
    }
}
