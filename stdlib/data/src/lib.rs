//! The part of Zyn's standard library that reads and writes rows and lines, and knows the calendar.
//!
//! The Zyn source under `zyn/` turns a row type into a list of columns, and cells into rows. Options
//! cross the boundary as pairs of words, so that a new one changes no signature that a bundle imports.
#![forbid(unsafe_code)]

mod column;
mod input;
mod limits;
mod lines;
mod names;
mod options;
mod progress;
mod read;
mod time;
mod write;

pub use read::{InferredColumn, infer_columns};

zyn_plugin::plugin! {
    /// To be given to a `Registry` beside the standard library.
    pub static DATA = {
        name: "data",
        version: env!("CARGO_PKG_VERSION"),
        units: {
            "type:Record": ["zyn/record.zyn"],
            "type:RowReader": ["zyn/load.zyn"],
            "type:RowWriter": ["zyn/store.zyn"],
            "type:LineReader": ["zyn/lines.zyn"],
            "module:io": ["zyn/io.zyn"],
            "module:fs": ["zyn/fs.zyn"],
            "type:Date": ["zyn/date.zyn"],
            "type:Timestamp": ["zyn/timestamp.zyn"],
            "type:Duration": ["zyn/duration.zyn"],
        },
    }
}
