//! What each command does. The process ends right after one, so nothing large is dropped.
//!
//! A command takes its program from `input`, and runs it (`run`) or makes something of it (`output`).

mod arguments;
#[cfg_attr(not(feature = "editor"), path = "no_editor.rs")]
mod editor;
mod ending;
#[cfg(feature = "editor")]
mod format;
mod input;
mod limits;
mod memory;
mod mlog;
#[cfg_attr(not(feature = "native"), path = "no_native.rs")]
mod native;
mod output;
mod plugins;
mod profile;
#[cfg(feature = "repl")]
mod repl;
mod run;
mod sim;
mod status;
mod test;

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use arguments::{Build, Command, Target};
use input::BUNDLE_EXTENSION;
pub use mimalloc::MiMalloc as Allocator;
use output::Destination;
use status::{REFUSED, Step, error};
use zyn::{Options, Purpose, Zyn};
use zyn_plugin::Plugin;

/// The whole of the `zyn` command, with these plugins beside the standard library. Call it before all else:
/// the same executable is also started for an isolated plugin, and `zyn build` makes programs of copies of it.
pub fn main(plugins: &[&'static Plugin]) -> ExitCode {
    zyn_loader::serve_if_asked();
    let embedded = if plugins.is_empty() { None } else { plugins::run_embedded(plugins) };
    embedded.unwrap_or_else(|| start(plugins).unwrap_or_else(|status| status)).into()
}

/// Gives the exit status.
fn start(plugins: &[&'static Plugin]) -> Step<u8> {
    let command = arguments::parse(std::env::args_os().collect());
    #[cfg(feature = "repl")]
    let plugins = &[plugins, command.is_repl().then_some(&repl::REPL).as_slice()].concat();
    let zyn = if plugins.is_empty() { Ok(Zyn::new()) } else { Zyn::with_plugins(plugins) };
    let mut zyn = ManuallyDrop::new(zyn.map_err(plugins::refused)?);
    limits::impose(&command, &mut zyn);
    let outcome = plugins::load(&command, &mut zyn).and_then(|()| execute(&zyn, command));
    Ok(ending::after_unloading(outcome.unwrap_or_else(|status| status), zyn.unload_plugins()))
}

fn execute(zyn: &Zyn, command: Command) -> Step<u8> {
    match command {
        #[cfg(feature = "repl")]
        Command::Run(request) if request.has_no_program() => repl::run(zyn, request.compiler.options()),
        Command::Run(request) => run::run(zyn, request),
        Command::Compile { file, output, exports, compiler, .. } => {
            let purpose = if exports { Purpose::Embed } else { Purpose::Run };
            bundle(zyn, &file, output, Options { purpose, ..compiler.options() })
        }
        Command::Build(Build { target: Target::Mlog, file, output, compiler, game, .. }) => {
            mlog::build(zyn, &file, output, compiler.options(), &game)
        }
        Command::Build(Build { game, .. }) if game.game_build.is_some() || !game.allow.is_empty() => {
            Err(error(REFUSED, "`--game-build` and `--allow` need `--target mlog`"))
        }
        Command::Build(request) => native::build(zyn, request),
        Command::Check { files, json, compiler, .. } => {
            let options = Options { advise: true, ..compiler.options() };
            let statuses = files.iter().map(|file| {
                let refusal = match json {
                    true => editor::check_to_json(zyn, file, options).err(),
                    false => input::load(zyn, file, options).err(),
                };
                refusal.unwrap_or(0).max(plugins::unload_found(zyn))
            });
            Ok(statuses.max().unwrap_or(0))
        }
        Command::Dis { file, native, cpu, compiler } => {
            input::load(zyn, &file, compiler.options())
                .and_then(|module| {
                    if native { native::disassemble(&module, cpu) } else { Ok(zyn::disassemble(&module)) }
                })
                .and_then(|listing| output::print(&listing))
        }
        Command::Explain { file, compiler } => {
            let options = Options { explain: true, ..compiler.options() };
            input::with_report(zyn, &file, options, |report| report.explanation.clone())
                .and_then(|(_, text)| output::print(&text))
        }
        Command::Sim(request) => sim::simulate(zyn, &request),
        Command::Test(request) => test::test(zyn, request),
        Command::Fmt(request) => editor::format(request),
        Command::Lsp { .. } => editor::serve(zyn),
        Command::Plugin(request) => plugins::execute(zyn, request),
        Command::Completions { shell } => editor::completions(shell),
    }
}

fn bundle(zyn: &Zyn, file: &Path, path: Option<PathBuf>, options: Options) -> Step<u8> {
    let path = path.unwrap_or_else(|| file.with_extension(BUNDLE_EXTENSION));
    let destination = Destination::new(&path, file)?;
    if !input::is_bundle(&path) {
        let name = path.display();
        return Err(error(
            REFUSED,
            format_args!("cannot write `{name}`: a bundle's name must end in `.zbc`"),
        ));
    }
    let module = input::load_portable(zyn, file, options)?;
    destination
        .replace(&zyn::encode(&module), output::DATA_MODE)
        .inspect(|_| plugins::advise(zyn, &module, &path))
}
