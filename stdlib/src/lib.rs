//! Zyn's standard library, as an ordinary plugin.
//!
//! What must inline or take a closure is Zyn source under `zyn/`. Bulk work on text, arrays and hash
//! indexes is exported from the Rust modules. An export that is not `pub` serves that source or the
//! compiler's own code.
#![forbid(unsafe_code)]

mod arrays;
mod chars;
mod floats;
mod format;
mod hashing;
mod integers;
mod logic;
mod maps;
mod objects;
mod parse;
mod process;
mod sorting;
mod splitting;
mod strings;
mod tasks;
#[cfg(test)]
mod testing;

zyn_plugin::plugin! {
    /// The standard library, to be given to a `Registry`.
    pub static STDLIB = {
        name: "std",
        version: env!("CARGO_PKG_VERSION"),
        units: {
            "core": ["zyn/core.zyn"],
            "intrinsics": ["zyn/intrinsics.zyn"],
            "assertions": ["zyn/assertions.zyn"],
            "type:Option": ["zyn/option.zyn"],
            "type:Result": ["zyn/result.zyn"],
            "type:Error": ["zyn/error.zyn"],
            "type:Weak": ["zyn/weak.zyn"],
            "type:Reference": ["zyn/reference.zyn"],
            "type:Ord": ["zyn/comparable.zyn"],
            "type:Ordering": ["zyn/ordering.zyn"],

            "type:i64": ["zyn/numbers/i64.zyn", "zyn/numbers/integer.zyn"],
            "type:u8": ["zyn/numbers/u8.zyn", "zyn/numbers/integer.zyn"],
            "type:f64": ["zyn/numbers/f64.zyn"],
            "type:bool": ["zyn/numbers/bool.zyn"],
            "module:logic": ["zyn/modules/logic.zyn"],
            "module:math": ["zyn/modules/math.zyn"],

            "type:char": ["zyn/text/char.zyn"],
            "type:str": ["zyn/text/str.zyn"],
            "format": ["zyn/text/format.zyn"],
            "type:Parse": ["zyn/text/parse.zyn"],

            "type:Array": [
                "zyn/array/basics.zyn",
                "zyn/array/operations.zyn",
                "zyn/sequence/reductions.zyn",
                "zyn/sequence/contains.zyn",
            ],
            "derived": ["zyn/array/derived.zyn"],
            "declared": ["zyn/array/declared.zyn"],
            "sorting": ["zyn/array/sorting.zyn"],
            "type:Stream": [
                "zyn/stream/stream.zyn",
                "zyn/stream/operations.zyn",
                "zyn/sequence/reductions.zyn",
                "zyn/sequence/contains.zyn",
            ],
            "ranges": ["zyn/stream/ranges.zyn"],
            "sequences": ["zyn/sequence/helpers.zyn"],
            "grouping": ["zyn/sequence/grouping.zyn"],
            "tasks": ["zyn/tasks.zyn"],

            "type:Map": ["zyn/collections/map.zyn"],
            "type:Set": ["zyn/collections/set.zyn", "zyn/sequence/reductions.zyn"],
            "type:Deque": ["zyn/collections/deque.zyn", "zyn/sequence/reductions.zyn", "zyn/sequence/contains.zyn"],
            "type:Heap": ["zyn/collections/heap.zyn"],
        },
    }
}
