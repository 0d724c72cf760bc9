//! The commands that make machine code: `zyn build`, and `run` and `dis` with `--native`.

use std::fmt::Write;
use std::path::Path;
use std::process::{self, Command};
use std::{env, fs, io};

use zyn::{Program, VerifiedModule, Zyn};
use zyn_aot::{Error, ObjectFile, Symbol};
use zyn_plugin::Registry;
use zyn_plugin::added::Need;

use super::arguments::{Build, Cpu, Emit};
use super::input::{self, LIBRARY_EXTENSION};
use super::output::{DATA_MODE, Destination};
use super::status::{FAILED, INTERNAL_ERROR, REFUSED, Step, error};

const PROGRAM_MODE: u32 = 0o777;

pub fn build(zyn: &Zyn, Build { file, output, emit, cpu, compiler, .. }: Build) -> Step<u8> {
    let extension = match emit {
        Emit::Exe => "",
        Emit::Obj => "o",
        Emit::Lib => LIBRARY_EXTENSION,
    };
    let path = output.unwrap_or_else(|| file.with_extension(extension));
    let destination = Destination::new(&path, &file)?;
    let refuse = |reason| Err(error(REFUSED, format_args!("cannot write `{}`: {reason}", path.display())));
    if input::is_bundle(&path) {
        return refuse("that is the name of a bundle, which `zyn compile` makes");
    }
    if input::is_library(&path) != (emit == Emit::Lib) {
        return refuse("a name ends in `.so` if and only if it is for `--emit lib`");
    }
    let module = input::load_portable(zyn, &file, compiler.options())?;
    let module = zyn_bytecode::verify(module).map_err(|reason| error(INTERNAL_ERROR, reason))?;
    let object = zyn_aot::compile(&module, cpu.into()).map_err(failed)?;
    match emit {
        Emit::Exe => destination.replace(&executable(&object, runner_for(zyn, &module))?, PROGRAM_MODE),
        Emit::Obj => destination.replace(object.bytes(), DATA_MODE),
        Emit::Lib => destination.replace(&library(&object)?, PROGRAM_MODE),
    }
    .inspect(|_| super::plugins::advise(zyn, &module, &path))
}

/// The code will not leave this machine, so it may use all that the processor has.
pub fn in_memory(zyn: &Zyn, module: &VerifiedModule, cpu: Option<Cpu>, tallies: bool) -> Step<Program> {
    let instruments = zyn_aot::Instruments { is_metered: zyn.fuel().is_some(), tallies };
    let object =
        zyn_aot::compile_with(module, cpu.unwrap_or(Cpu::Native).into(), instruments).map_err(failed)?;
    let (program, symbols) = object
        .load()
        .map_err(|reason| error(FAILED, format_args!("cannot map the machine code: {reason}")))?;
    // `perf` sets this for the command that it starts.
    if env::var_os("PERF_BUILDID_DIR").is_some() {
        write_perf_map(&program, &symbols)?;
    }
    Ok(program)
}

pub fn disassemble(module: &VerifiedModule, cpu: Option<Cpu>) -> Step<String> {
    zyn_aot::disassemble(module, cpu.unwrap_or(Cpu::Portable).into()).map_err(failed)
}

/// A command with plugins of its own is its own runner, as no other has them.
fn runner_for(zyn: &Zyn, module: &VerifiedModule) -> Option<&'static str> {
    let core_will_do = Registry::new(&[&zyn_stdlib::STDLIB]).is_ok_and(|core| core.link(module).is_ok());
    let needs_plugins = module.imports.iter().any(|import| Need::of(import).is_some());
    let runner = if core_will_do && !needs_plugins { "zyn-runner" } else { "zyn-runner-full" };
    zyn.loader().statics().is_empty().then_some(runner)
}

fn executable(object: &ObjectFile, runner: Option<&str>) -> Step<Vec<u8>> {
    let zyn = env::current_exe()
        .map_err(|reason| error(FAILED, format_args!("cannot find this command's own file: {reason}")))?;
    let path = runner.map_or(zyn.clone(), |runner| zyn.with_file_name(runner));
    let unusable = |reason: String| {
        let help = runner.map_or(String::new(), |runner| {
            format!("\n  = help: `cargo install` and `cargo build` put `{runner}` beside `zyn`; keep the two together")
        });
        error(FAILED, format_args!("cannot use `{}` to make an executable: {reason}{help}", path.display()))
    };
    let bytes = fs::read(&path).map_err(|reason| match reason.kind() {
        io::ErrorKind::NotFound => unusable("there is no such file".to_owned()),
        _ => unusable(reason.to_string()),
    })?;
    object.executable(&bytes).map_err(|reason| match reason {
        Error::Runner(reason) => unusable(reason),
        other => failed(other),
    })
}

fn library(object: &ObjectFile) -> Step<Vec<u8>> {
    let link = || -> io::Result<Vec<u8>> {
        let scratch = tempfile::tempdir()?;
        let [input, output] = ["program.o", "program.so"].map(|name| scratch.path().join(name));
        fs::write(&input, object.bytes())?;
        let status =
            Command::new("cc").args(["-shared", "-nostdlib", "-o"]).args([&output, &input]).status()?;
        if status.success() { fs::read(output) } else { Err(io::Error::other(status.to_string())) }
    };
    link().map_err(|reason| {
        error(FAILED, format_args!("cannot link a library with `cc`, which `--emit lib` needs: {reason}"))
    })
}

/// The path and the format are `perf`'s. The file is made under another name, so no link there is followed.
fn write_perf_map(program: &Program, symbols: &[Symbol]) -> Step<()> {
    let mut text = String::new();
    for Symbol { name, start, size } in symbols {
        _ = writeln!(text, "{:x} {size:x} {name}", program.address() as u64 + start);
    }
    let path = Path::new("/tmp").join(format!("perf-{}.map", process::id()));
    let write = || -> io::Result<()> {
        let file = tempfile::NamedTempFile::new_in("/tmp")?;
        fs::write(&file, text)?;
        Ok(file.persist(&path).map(drop)?)
    };
    write().map_err(|reason| error(FAILED, format_args!("cannot write `{}`: {reason}", path.display())))
}

fn failed(reason: Error) -> u8 {
    error(if matches!(reason, Error::Internal(_)) { INTERNAL_ERROR } else { REFUSED }, reason)
}

impl From<Cpu> for zyn_aot::Cpu {
    fn from(cpu: Cpu) -> zyn_aot::Cpu {
        match cpu {
            Cpu::Portable => zyn_aot::Cpu::Portable,
            Cpu::Native => zyn_aot::Cpu::Native,
        }
    }
}
