//! Plugins as their authors write them, seen from the compiler's side and from an engine's.

mod calls;
mod hosting;
mod registry;

mod sample {
    use zyn_plugin::generic::{K, T, V};
    use zyn_plugin::{Array, Context, Instance, Map, OutOfMemory, Stop, Str, export, plugin};

    plugin! {
        pub static SAMPLE = {
            name: "sample",
            version: "1.2.3",
            units: { "type:Circle": ["tests/plugins/zyn/circle.zyn"] },
        }
    }

    /// Adds.
    ///
    /// It wraps.
    #[export(pure)]
    pub fn add(a: i64, b: i64) -> i64 {
        a.wrapping_add(b)
    }

    #[export]
    fn mixed(_context: &Context, pair: (f64, bool), letter: char, byte: u8) -> (u8, char, f64) {
        (byte, letter, if pair.1 { pair.0 } else { 0.0 })
    }

    #[export(on = "str")]
    pub fn tail(this: &str) -> Option<(char, &str)> {
        let mut chars = this.chars();
        Some((chars.next()?, chars.as_str()))
    }

    #[export(on = "str", name = "number")]
    pub fn read_number(text: String) -> Result<Option<i64>, String> {
        if text.is_empty() { Ok(None) } else { text.parse().map(Some).map_err(|_| format!("bad {text}")) }
    }

    #[export]
    fn append(letter: char, mut out: Str) -> Result<Str, OutOfMemory> {
        out.push(letter)?;
        Ok(out)
    }

    #[export]
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(' ')
    }

    #[export]
    fn add_all(totals: &mut [i64], more: &[i64]) {
        totals.iter_mut().zip(more).for_each(|(total, more)| *total += more);
    }

    #[export(on = "Array")]
    pub fn extend<'h>(this: &mut Array<'h, T>, other: &Array<'h, T>) -> Result<(), Stop> {
        this.extend_from(other, 0..other.len())
    }

    #[export]
    fn size(map: &Map<K, V>) -> i64 {
        map.index().len() as i64
    }

    #[export]
    fn same(instance: Instance<T>) -> Instance<T> {
        instance
    }

    #[export(module = "fault")]
    pub fn explode(code: i64) {
        panic!("code {code}");
    }

    #[export(module = "fault")]
    pub fn leave() -> Stop {
        Stop::Exit(3)
    }
}
