//! `zyn run`: finds the program and its arguments, and hands them to an engine.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use zyn::{Options, Output, Permissions, Program, Purpose, Zyn};

use super::arguments::Run;
use super::ending::{program_arguments, run_to_end};
use super::memory::Watch;
use super::status::{REFUSED, Step, error, tell};
use super::{input, native, profile};

pub fn run(zyn: &Zyn, request: Run) -> Step<u8> {
    let purpose = if request.profile { Purpose::Profile } else { Purpose::Run };
    let options = Options { purpose, explain: request.stats, ..request.compiler.options() };
    let watch = Watch {
        stats: request.stats,
        stress: request.gc_stress,
        check_leaks: request.check_leaks,
        ..Watch::default()
    };
    let run_native = |program: Program, args| {
        run_to_end(zyn.load_native(&ManuallyDrop::new(program), args, Output::standard()), &watch)
    };
    let mut words = request.code_and_args.into_iter();
    let (module, args) = if let Some(code) = words.next() {
        (
            input::compile(zyn, "<code>".to_owned(), code, options, |report| watch.note_sites(report))?.0,
            words.collect(),
        )
    } else {
        let mut words = request.file_and_args.into_iter();
        let file = PathBuf::from(words.next().unwrap_or_default());
        let args = program_arguments(words)?;
        if input::is_library(&file) {
            return run_native(library(zyn, &file, request.stats || request.profile)?, args);
        }
        (input::load_noting(zyn, &file, options, |report| watch.note_sites(report))?, args)
    };
    let module = ManuallyDrop::new(module);
    if request.native {
        return run_native(native::in_memory(zyn, &module, request.cpu, request.stats)?, args);
    }
    match zyn.load(&module, args, Output::standard()) {
        Ok(vm) if request.profile => {
            let (status, times) = zyn::profile(&module, vm, |vm| run_to_end(Ok(vm), &watch));
            tell(profile::report(&times));
            status
        }
        loaded => run_to_end(loaded, &watch),
    }
}

/// Its code is finished, so nothing can be added to it that would limit or measure it.
fn library(zyn: &Zyn, file: &Path, is_measured: bool) -> Step<Program> {
    let refuse =
        |what| Err(error(REFUSED, format_args!("`{}` is machine code, which {what}", file.display())));
    if zyn.permissions() != Permissions::ALL || zyn.fuel().is_some() || zyn.max_memory().is_some() {
        return refuse("`--deny`, `--fuel` and `--max-memory` cannot bind");
    }
    if is_measured {
        return refuse("`--stats` and `--profile` cannot measure");
    }
    let program = input::load_library(file)?;
    zyn.load_plugins_of(program.module(), file).map_err(super::plugins::refused)?;
    Ok(program)
}
