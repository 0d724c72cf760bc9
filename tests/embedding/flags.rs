use std::fs;
use std::path::Path;
use std::process::Command;

use zyn::{Output, Script, Zyn};

use crate::limits::{ENDLESS, GREEDY, HOARDS, TREE};
use crate::{assert_fails, call};

const ENGINES: &[&str] = if cfg!(feature = "native") { &["run", "run --native"] } else { &["run"] };

/// What it prints, or its status and its errors.
fn zyn(folder: &Path, line: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_zyn"));
    let ended = command.current_dir(folder).args(line.split(' ')).output().unwrap();
    match ended.status.code() {
        Some(0) => Ok(String::from_utf8(ended.stdout).unwrap()),
        status => Err(format!("{status:?} {}", String::from_utf8_lossy(&ended.stderr))),
    }
}

fn folder_with(text: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.zyn"), text).unwrap();
    folder
}

#[test]
fn fuel_binds_bundles_on_every_engine_and_leaks_nothing() {
    for body in ENDLESS {
        let folder = folder_with(&format!(
            "{TREE}\ndef main() {{ let kept = os.args(); if kept.len() == 0 {{ {body} }}; print(kept) }}"
        ));
        zyn(folder.path(), "compile main.zyn").unwrap();
        for engine in ENGINES {
            let stopped = zyn(folder.path(), &format!("{engine} --check-leaks --fuel 10_000 main.zbc"));
            assert_fails(stopped, "Some(1) panic: out of fuel: the limit is 10000\n  at ");
        }
    }
}

#[test]
fn the_limit_on_memory_binds_every_engine_and_is_written_as_people_write_sizes() {
    for body in GREEDY {
        let folder = folder_with(&format!("{HOARDS}\n{body}"));
        for engine in ENGINES {
            assert_fails(
                zyn(folder.path(), &format!("{engine} --max-memory 2M main.zyn")),
                " is 2 MiB\n  at ",
            );
        }
    }
    let folder = folder_with(GREEDY[0]);
    for size in ["1572864", "1536k", "1.5MB", "1.5MiB", "1_536KB"] {
        assert_fails(
            zyn(folder.path(), &format!("run --max-memory {size} main.zyn")),
            "Some(1) panic: out of memory: the limit is 1536 KiB",
        );
    }
    assert_fails(zyn(folder.path(), "run --max-memory lots main.zyn"), "Some(2) error: invalid value 'lots'");
}

#[test]
fn deny_binds_bundles_tests_and_compiling() {
    let folder = folder_with(
        "print(\"before\")\nprint(os.env(\"NO_SUCH_VARIABLE\"))\ntest \"t\" { let _ = os.env(\"A\") }",
    );
    zyn(folder.path(), "compile main.zyn").unwrap();
    for engine in ENGINES {
        assert_eq!(
            zyn(folder.path(), &format!("{engine} --deny fs,process,plugins main.zbc")),
            Ok("before\nNone\n".into())
        );
        let refused = zyn(folder.path(), &format!("{engine} --deny fs --deny ENV main.zbc"));
        assert_fails(
            refused,
            "Some(1) panic: permission denied: `os.env` needs the permission `env`\n  at <top level> (main.zyn:2:",
        );
    }
    assert!(
        zyn(folder.path(), "test main.zyn").is_ok()
            && zyn(folder.path(), "test --deny env main.zyn").is_err()
    );
    assert_fails(
        zyn(folder.path(), "run --deny net main.zyn"),
        "the permissions are fs, process, env, plugins, stdin",
    );
    assert_fails(zyn(folder.path(), "run --deny plugins main.so"), "is machine code");
    let folder = folder_with("print(embed(\"main.zyn\").len())");
    for command in ["run", "check", "compile"] {
        assert_fails(
            zyn(folder.path(), &format!("{command} --deny fs main.zyn")),
            "needs the permission `fs`",
        );
    }
}

#[test]
fn a_bundle_with_exports_serves_a_host_and_still_runs() {
    let folder = folder_with(
        "@reference struct R { n: i64 }\nimpl R { def drop(self) { print(\"dropped\") } }
        let r = R { n: 2 }\npub def scale(n: i64) { n * r.n }\ndef main() { print(scale(1)) }",
    );
    zyn(folder.path(), "compile --exports main.zyn").unwrap();
    let script = Script::from_bundle(&fs::read(folder.path().join("main.zbc")).unwrap()).unwrap();
    let mut instance = Zyn::new().instantiate(&script, Output::captured()).unwrap();
    assert_eq!(call::<(i64,), i64>(&mut instance, "scale", (21,)), Ok(42));
    for engine in ENGINES {
        assert_eq!(zyn(folder.path(), &format!("{engine} main.zbc")), Ok("2\ndropped\n".into()));
    }
}
