//! Every failure names its plugin.

use std::{error, fmt};

use zyn_bytecode::printable;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PluginError {
    action: &'static str,
    plugin: String,
    reason: String,
}

impl PluginError {
    pub fn loading(plugin: impl fmt::Display, reason: impl fmt::Display) -> PluginError {
        PluginError { action: "load", plugin: plugin.to_string(), reason: reason.to_string() }
    }

    pub(crate) fn unloading(plugin: &str, reason: String) -> PluginError {
        PluginError { action: "unload", plugin: plugin.to_owned(), reason }
    }

    /// Its name, or its path if it was not read that far.
    pub fn plugin(&self) -> &str {
        &self.plugin
    }

    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl fmt::Display for PluginError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "cannot {} plugin `{}`: {}", self.action, printable(&self.plugin), self.reason)
    }
}

impl error::Error for PluginError {}
