//! `--plugin`, `--isolate` and `zyn plugin`.

mod list;
mod new;

use std::env;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use zyn::{Module, OpenError, Output, Permissions, Program, Zyn};
use zyn_loader::{Mode, PATH_VARIABLE, PluginError};
use zyn_plugin::Plugin;

use super::arguments::Command;
use super::ending;
use super::status::{REFUSED, Step, error, tell};

#[derive(Args, Clone, Default)]
pub struct Plugins {
    /// Load a dynamic plugin. It may be repeated.
    #[arg(long, value_name = "PATH")]
    plugin: Vec<PathBuf>,
    /// Run each dynamic plugin in a child process, so that its crash is an error in the script
    #[arg(long)]
    isolate: bool,
}

#[derive(Subcommand)]
pub enum Request {
    /// List the plugins that are built in or in ZYN_PLUGIN_PATH, or what one of them exports
    List {
        /// The name or the path of a plugin
        #[arg(value_name = "PLUGIN")]
        chosen: Option<PathBuf>,
        #[command(flatten)]
        plugins: Plugins,
    },
    /// Make a Rust crate for a new plugin
    New {
        /// The folder to make, whose name is the plugin's
        folder: PathBuf,
        /// The folder of the crate `zyn-plugin` [default: in the source that this `zyn` was built from]
        #[arg(long, value_name = "FOLDER")]
        sdk: Option<PathBuf>,
    },
}

pub fn execute(zyn: &Zyn, request: Request) -> Step<u8> {
    match request {
        Request::List { chosen, plugins } => list::list(zyn, chosen.as_deref(), &plugins),
        Request::New { folder, sdk } => new::create(zyn, &folder, sdk),
    }
}

pub fn refused(reason: PluginError) -> u8 {
    error(REFUSED, reason)
}

/// Loads what the command line names.
pub fn load(command: &Command, zyn: &mut Zyn) -> Step<()> {
    let Some(Plugins { plugin, isolate }) = command.plugins() else { return Ok(()) };
    zyn.plugins.is_for_editor = matches!(command, Command::Lsp { .. });
    zyn.loader().mode =
        Mode { is_isolated: *isolate, is_copied: zyn.plugins.is_for_editor || command.is_repl() };
    zyn.load_plugins(plugin).map_err(refused)
}

/// Ends one of several programs, so that the next finds its own plugins.
pub fn unload_found(zyn: &Zyn) -> u8 {
    ending::after_unloading(0, zyn.loader().unload_found(zyn.registry()))
}

/// Runs the program that `zyn build` added to a copy of this command, if it is such a copy.
pub fn run_embedded(plugins: &[&'static Plugin]) -> Option<u8> {
    let program = Some(Program::embedded()).filter(|found| !matches!(found, Err(OpenError::NoProgram)))?;
    let run = || {
        let program = ManuallyDrop::new(program.map_err(ending::cannot_start)?);
        let mut zyn = ManuallyDrop::new(Zyn::with_plugins(plugins).map_err(refused)?);
        zyn.allow(Permissions::ALL);
        let run = || {
            zyn.load_plugins_of(program.module(), &env::current_exe().map_err(ending::cannot_start)?)
                .map_err(refused)?;
            let args = ending::program_arguments(env::args_os().skip(1))?;
            ending::run_to_end(zyn.load_native(&program, args, Output::standard()), &())
        };
        Ok(ending::after_unloading(run().unwrap_or_else(|status| status), zyn.unload_plugins()))
    };
    Some(run().unwrap_or_else(|status| status))
}

/// Says which files must go with a saved program.
pub fn advise(zyn: &Zyn, module: &Module, saved: &Path) {
    let needs = module.imports.iter().filter_map(zyn_plugin::added::Need::of);
    let libraries = needs.flat_map(|need| zyn.loader().visible(Some(need.plugin)));
    let files = libraries.map(|library| zyn_loader::file_name(library.added().name));
    for file in std::collections::BTreeSet::from_iter(files) {
        tell(format_args!("note: `{}` needs `{file}` beside it or in `{PATH_VARIABLE}`\n", saved.display()));
    }
}
