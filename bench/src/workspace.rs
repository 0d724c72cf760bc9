//! Where things are, and building the `zyn` to be measured.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub fn bench_folder() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn target_folder() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR")
        .map_or_else(|| bench_folder().with_file_name("target"), PathBuf::from)
}

/// The folder for built twins and generated scripts.
pub fn scratch_folder() -> Result<PathBuf> {
    let folder = target_folder().join("bench");
    std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(folder)
}

/// Saves a generated script and gives its path.
pub fn write_script(name: &str, text: &str) -> Result<PathBuf> {
    let path = scratch_folder()?.join(name).with_extension("zyn");
    std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

/// Builds `zyn` in release mode and gives its path, unless `ZYN_BENCH_BINARY` names another.
pub fn build_zyn() -> Result<PathBuf> {
    if let Some(path) = std::env::var_os("ZYN_BENCH_BINARY") {
        return Ok(std::path::absolute(path)?);
    }
    run_build(
        Command::new(env!("CARGO"))
            .args(["build", "--release", "--package", "zyn", "--manifest-path"])
            .arg(bench_folder().with_file_name("Cargo.toml"))
            .arg("--target-dir")
            .arg(target_folder()),
    )?;
    Ok(std::path::absolute(target_folder().join("release/zyn"))?)
}

pub fn run_build(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(())
}
