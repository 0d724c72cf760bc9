//! Takes and gives every type that can cross, and fails in every way that Rust can.

use std::cell::Cell;
use std::sync::Mutex;

use zyn_plugin::{Printer, Stop, export, plugin};

plugin! {
    pub static PROBE = {
        name: "probe",
        version: env!("CARGO_PKG_VERSION"),
        requires: ["system"],
        on_load: || hook("on_load"),
        on_unload: || hook("on_unload"),
        units: { "helpers": ["zyn/helpers.zyn"] },
    }
}

/// `PROBE_HOOKS` is `trace`, the hook that is to fail, or `panic`.
fn hook(name: &str) -> Result<(), String> {
    match std::env::var("PROBE_HOOKS").unwrap_or_default().as_str() {
        "trace" => eprintln!("{name}, after dropping {:?}", dropped()),
        "panic" => panic!("no power"),
        failing if failing == name => return Err("the lamp is broken".to_owned()),
        _ => {}
    }
    Ok(())
}

/// It wraps.
#[export(module = "probe", pure)]
pub fn add(a: i64, b: i64) -> i64 {
    a.wrapping_add(b)
}

#[export(module = "probe")]
fn secret() -> i64 {
    21
}

#[export(module = "probe")]
pub fn scalars(pair: (f64, bool), letter: char, byte: u8) -> (u8, char, (bool, f64)) {
    (byte + 1, letter.to_ascii_uppercase(), (!pair.1, -pair.0))
}

#[export(on = "str", pure)]
pub fn behead(this: &str) -> Option<(char, &str)> {
    let mut chars = this.chars();
    Some((chars.next()?, chars.as_str()))
}

#[export]
pub fn number_in(text: String) -> Result<Option<i64>, String> {
    if text.is_empty() { Ok(None) } else { text.parse().map(Some).map_err(|_| format!("bad {text}")) }
}

#[export(module = "probe")]
pub fn scale(values: &mut [f64], factors: &[i64]) {
    values.iter_mut().zip(factors).for_each(|(value, &factor)| *value *= factor as f64);
}

#[export(module = "probe")]
pub fn invert(bytes: &mut [u8]) -> &[u8] {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
    &bytes[bytes.len() / 2..]
}

macro_rules! reversals {
    ($($name:ident: $element:ty),*) => {$(
        #[export(module = "probe")]
        pub fn $name(mut items: Vec<$element>) -> Vec<$element> {
            items.reverse();
            items
        }
    )*};
}

reversals!(ints: i64, floats: f64, bytes: u8, bools: bool, chars: char, texts: String);

#[export(module = "probe")]
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace()
}

#[export(module = "probe")]
pub fn say(printer: &Printer, text: &str) -> Result<(), Stop> {
    printer.write(&format!("{text}\n"))
}

#[export(module = "probe", needs = "env")]
pub fn home() -> bool {
    std::env::var_os("HOME").is_some()
}

#[export(module = "probe")]
pub fn process() -> i64 {
    std::process::id().into()
}

#[export(module = "probe")]
pub fn explode(code: i64) {
    panic!("code {code}");
}

#[export(module = "probe")]
pub fn leave(status: i64) -> Stop {
    Stop::Exit(status)
}

static DROPPED: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// The lamps that have been dropped since the last call.
#[export(module = "probe")]
pub fn dropped() -> Vec<String> {
    std::mem::take(&mut DROPPED.lock().unwrap())
}

/// Notes when it is dropped.
#[export]
pub struct Lamp {
    name: String,
    oil: i64,
    looks: Cell<i64>,
}

impl Drop for Lamp {
    fn drop(&mut self) {
        DROPPED.lock().unwrap().push(self.name.clone());
        assert!(self.oil >= 0, "a destructor that panics");
    }
}

#[export(on = "Lamp")]
pub fn new(name: String, oil: i64) -> Lamp {
    Lamp { name, oil, looks: Cell::new(0) }
}

#[export(on = "Lamp")]
pub fn split(this: &mut Lamp) -> Option<Lamp> {
    this.oil /= 2;
    (this.oil > 0).then(|| new(format!("{}'", this.name), this.oil))
}

#[export(on = "Lamp")]
pub fn fill_from(this: &mut Lamp, other: &mut Lamp) {
    this.oil += std::mem::take(&mut other.oil);
}

#[export(on = "Lamp")]
pub fn look(this: &Lamp) -> (&str, i64, i64) {
    this.looks.update(|looks| looks + 1);
    (&this.name, this.oil, this.looks.get())
}
