//! Linking and calling, as an engine does, with the wrong arguments that a verified module can still pass.

use zyn_plugin::bytecode::Passing::{Borrowed, Mutated, Owned};
use zyn_plugin::bytecode::Slot::{Any, Float, Int};
use zyn_plugin::bytecode::{
    FunctionId, Import, Module, ObjectKind, ObjectType, Param, Passing, Signature, Slot, TypeId,
};
use zyn_plugin::runtime::{Array, Object, Output, Ref, Status};
use zyn_plugin::{Context, LinkError, Registry, Stop, Str};

use crate::sample::SAMPLE;

const STR: Slot = Slot::STR;
const INTS: Slot = Slot::Ref(TypeId(1));
const STRS: Slot = Slot::Ref(TypeId(2));
const BYTES: Slot = Slot::Ref(TypeId(3));
const MAP: Slot = Slot::Ref(TypeId(4));

fn module(symbol: &str, params: &[(Passing, Slot)], results: &[Slot]) -> Module {
    let types = [
        ("str", ObjectKind::Str, vec![Int]),
        ("Array<i64>", ObjectKind::Array, vec![Int]),
        ("Array<str>", ObjectKind::Array, vec![STR]),
        ("Array<u8>", ObjectKind::Bytes, vec![Int]),
        ("Map<str, i64>", ObjectKind::Map, vec![Int, STR, Int]),
    ];
    let params = params.iter().map(|&(passing, slot)| Param { slot, passing }).collect();
    Module {
        types: types
            .map(|(name, kind, slots)| ObjectType { name: name.into(), kind, slots, methods: vec![] })
            .into(),
        imports: vec![Import {
            symbol: symbol.into(),
            signature: Signature { params, results: results.into() },
        }],
        functions: vec![],
        selectors: vec![],
        globals: vec![],
        constants: vec![],
        sites: vec![],
        texts: vec![],
        entry: FunctionId(0),
        cleanup: None,
        placement: Default::default(),
        exports: Vec::new(),
        memory: Default::default(),
    }
}

fn link_error(symbol: &str, params: &[(Passing, Slot)], results: &[Slot]) -> Option<LinkError> {
    Registry::new(&[&SAMPLE]).unwrap().link(&module(symbol, params, results)).err()
}

/// One import, ready to be called.
struct Engine {
    module: Module,
    context: Context,
}

impl Engine {
    fn new(symbol: &str, params: &[(Passing, Slot)], results: &[Slot]) -> Engine {
        let module = module(symbol, params, results);
        Engine { context: Context::new(&module, vec![], Output::captured()).unwrap(), module }
    }

    /// The tests pass only arguments of the import's signature.
    fn call(&self, arguments: &[u64]) -> Result<Vec<u64>, Stop> {
        let function = Registry::new(&[&SAMPLE]).unwrap().link(&self.module).unwrap()[0];
        let import = &self.module.imports[0];
        let mut slots = arguments.to_vec();
        slots.resize(arguments.len().max(import.signature.results.len()), u64::MAX);
        // SAFETY: the import is linked, and the slots hold its arguments and have room for its results.
        match unsafe { function(&self.context, slots.as_mut_ptr(), import) } {
            Status::Ok => Ok(slots[..import.signature.results.len()].to_vec()),
            Status::Stopped => Err(self.context.take_stop().unwrap()),
        }
    }

    fn text(&self, text: &str) -> u64 {
        Str::new(self.context.heap(), text).unwrap().into_object().into_raw().bits()
    }

    fn ints(&self, numbers: &[i64]) -> u64 {
        let mut array = Array::with_capacity(self.context.heap(), TypeId(1), 0).unwrap();
        array.extend_from_slice(numbers).unwrap();
        array.into_object().into_raw().bits()
    }

    fn take(&self, bits: u64) -> Object<'_> {
        // SAFETY: the tests pass each count that they own here once.
        unsafe { Object::owned(self.context.heap(), Ref::from_bits(bits)) }
    }

    fn take_text(&self, bits: u64) -> String {
        Str::from_object(self.take(bits)).unwrap().to_string()
    }

    fn take_array(&self, bits: u64) -> Array<'_> {
        // SAFETY: the tests only read it.
        unsafe { Array::from_object(self.take(bits)) }.unwrap()
    }
}

#[test]
fn linking_explains_what_is_wrong() {
    assert_eq!(
        link_error("$$no", &[], &[]).unwrap().to_string(),
        "the program needs `$$no`, which no plugin exports"
    );
    assert_eq!(
        link_error("$$add", &[(Borrowed, Int), (Owned, STR)], &[Int]).unwrap().to_string(),
        "the program imports `$$add` as `(i64, own str) -> (i64)`, but plugin `sample` exports it as `(i64, i64) -> i64`"
    );
}

#[test]
fn linking_refuses_every_difference() {
    let refuses = |symbol, params: &[_], results: &[_]| {
        assert!(
            matches!(link_error(symbol, params, results), Some(LinkError::Mismatch { .. })),
            "{symbol} {params:?}"
        );
    };
    refuses("$$add", &[(Borrowed, Int)], &[Int]);
    refuses("$$add", &[(Borrowed, Int); 3], &[Int]);
    refuses("$$add", &[(Borrowed, Int); 2], &[]);
    refuses("$$add", &[(Borrowed, Int); 2], &[Float]);
    refuses("$$append", &[(Borrowed, Int), (Borrowed, STR)], &[STR]);
    refuses("$$append", &[(Borrowed, Int), (Owned, Any)], &[STR]);
    refuses("$$words", &[(Borrowed, STR)], &[INTS]);
    refuses("$$add_all", &[(Borrowed, INTS); 2], &[]);
    refuses("$$add_all", &[(Mutated, INTS), (Borrowed, BYTES)], &[]);
    refuses("$Array$extend", &[(Mutated, INTS), (Borrowed, STRS)], &[]);
    refuses("$Array$extend", &[(Mutated, INTS), (Borrowed, BYTES)], &[]);
    refuses("$Array$extend", &[(Mutated, STR), (Borrowed, STR)], &[]);
    refuses("$Array$extend", &[(Mutated, MAP), (Borrowed, MAP)], &[]);
    refuses("$$size", &[(Borrowed, INTS)], &[Int]);
    refuses("$$size", &[(Borrowed, Slot::Ref(TypeId(99)))], &[Int]);
    refuses("$$same", &[(Borrowed, Int)], &[Int]);
    assert_eq!(link_error("$Array$extend", &[(Mutated, BYTES), (Borrowed, BYTES)], &[]), None);
    assert_eq!(link_error("$$size", &[(Borrowed, MAP)], &[Int]), None);
}

#[test]
fn scalars_cross_and_invalid_characters_do_not() {
    let engine =
        Engine::new("$$mixed", &[Float, Int, Int, Int].map(|slot| (Borrowed, slot)), &[Int, Int, Float]);
    let half = 0.5_f64.to_bits();
    assert_eq!(engine.call(&[half, 256, 0xe9, 0x107]), Ok(vec![7, 0xe9, half]));
    for code in [0xd800, 0x11_0000, 1 << 32 | 65] {
        let message = format!("{code:#x} is not the code of a character");
        assert_eq!(engine.call(&[half, 1, code, 0]), Err(Stop::panic(message)));
    }
}

#[test]
fn absent_parts_of_a_result_are_zero() {
    let engine = Engine::new("$str$number", &[(Borrowed, STR)], &[Int, Int, Int, STR]);
    assert_eq!(engine.call(&[engine.text("12")]), Ok(vec![1, 1, 12, 0]));
    assert_eq!(engine.call(&[engine.text("")]), Ok(vec![1, 0, 0, 0]));
    let failure = engine.call(&[engine.text("x")]).unwrap();
    assert_eq!((&failure[..3], engine.take_text(failure[3])), (&[0, 0, 0][..], "bad x".into()));
    assert_eq!(engine.call(&[0]), Err(Stop::null()));
}

#[test]
fn an_owned_string_grows_in_place_and_is_released_on_failure() {
    let engine = Engine::new("$$append", &[(Borrowed, Int), (Owned, STR)], &[STR]);
    let text = engine.text("a");
    assert_eq!(engine.call(&['b' as u64, text]), Ok(vec![text]));
    assert_eq!(engine.take_text(text), "ab");
    assert!(engine.call(&[0xd800, engine.text("lost")]).is_err());
    assert_eq!(engine.context.heap().live_objects(), 0);
}

#[test]
fn an_iterator_becomes_an_array() {
    let engine = Engine::new("$$words", &[(Borrowed, STR)], &[STRS]);
    let words = engine.take_array(engine.call(&[engine.text("to be")]).unwrap()[0]);
    assert_eq!((words.len(), words.str_at(0, 0), words.str_at(1, 0)), (2, Ok("to"), Ok("be")));
}

#[test]
fn a_changed_array_has_no_alias() {
    for symbol in ["$$add_all", "$Array$extend"] {
        let engine = Engine::new(symbol, &[(Mutated, INTS), (Borrowed, INTS)], &[]);
        let array = engine.ints(&[1, 2]);
        assert!(matches!(engine.call(&[array, array]), Err(Stop::Panic(_))));
        assert_eq!(engine.call(&[array, 0]), Err(Stop::null()));
        engine.call(&[array, engine.ints(&[10])]).unwrap();
        let expected: &[i64] = if symbol == "$$add_all" { &[11, 2] } else { &[1, 2, 10] };
        assert_eq!(engine.take_array(array).as_slice(), Ok(expected));
    }
}

#[test]
fn a_returned_reference_must_fit_the_import() {
    let engine = Engine::new("$$same", &[(Borrowed, Any)], &[INTS]);
    let array = engine.ints(&[]);
    assert_eq!(engine.call(&[array]), Ok(vec![array]));
    assert_eq!(engine.call(&[engine.text("x")]), Err(Stop::wrong_type()));
}

#[test]
fn an_export_stops_the_script_and_not_the_process() {
    let message = "`$fault$explode` of plugin `sample` panicked: code 7";
    assert_eq!(Engine::new("$fault$explode", &[(Borrowed, Int)], &[]).call(&[7]), Err(Stop::panic(message)));
    assert_eq!(Engine::new("$fault$leave", &[], &[]).call(&[]), Err(Stop::Exit(3)));
}
