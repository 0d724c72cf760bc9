//! The part of Zyn's standard library that deals with the machine, and with patterns and JSON.
//!
//! Each capability has one module, which holds nothing else: `files`, `process` and `environment`.
//! The Zyn source needs the `data` plugin for its dates and durations.
#![forbid(unsafe_code)]

mod clock;
mod environment;
mod failure;
mod files;
mod json;
mod paths;
mod patterns;
mod process;
mod random;

zyn_plugin::plugin! {
    /// To be given to a `Registry` beside the standard library and the `data` plugin.
    pub static SYSTEM = {
        name: "system",
        version: env!("CARGO_PKG_VERSION"),
        units: {
            "module:io": ["zyn/io.zyn"],
            "module:fs": ["zyn/fs.zyn"],
            "module:os": ["zyn/os.zyn"],
            "type:RunOutput": ["zyn/run.zyn"],
            "module:time": ["zyn/time.zyn"],
            "type:Instant": ["zyn/instant.zyn"],
            "module:random": ["zyn/random.zyn"],
            "type:Rng": ["zyn/rng.zyn"],
            "module:regex": ["zyn/regex.zyn"],
            "type:Regex": ["zyn/pattern.zyn"],
            "module:json": ["zyn/json/module.zyn"],
            "type:Json": ["zyn/json/value.zyn"],
            "type:JsonData": ["zyn/json/forms.zyn", "zyn/json/reader.zyn", "zyn/json/writer.zyn"],
        },
    }
}
