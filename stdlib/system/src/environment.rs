//! The capability `env`: the variables of the environment.

use std::env;

use zyn_plugin::export;

/// The value of an environment variable, or `None` if it is not set. Bytes that are not UTF-8 become U+FFFD.
#[export(module = "os", needs = "env")]
pub fn env(name: &str) -> Option<String> {
    // The C library would take `A=B` for the start of the entry of `A`.
    let value = env::var_os(name).filter(|_| !name.contains('='))?;
    Some(value.to_string_lossy().into_owned())
}

/// Each name, and then its value, in the order of the names.
#[export(module = "os", needs = "env")]
fn env_words() -> Vec<String> {
    let mut pairs: Vec<_> = env::vars_os().collect();
    pairs.sort();
    pairs.iter().flat_map(|(name, value)| [name, value]).map(|word| word.to_string_lossy().into()).collect()
}

/// The user's home directory, or `None` if there is none or its path is not UTF-8.
#[export(module = "os", needs = "env")]
pub fn home_dir() -> Option<String> {
    env::home_dir()?.into_os_string().into_string().ok()
}
