//! `zyn build` and `--native` as a shell sees them. `tests/harness` checks what the programs do.
#![cfg(feature = "native")]

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use object::{Object, ObjectSymbol, SymbolKind};
use tempfile::TempDir;

const ZYN: &str = env!("CARGO_BIN_EXE_zyn");
const APP: &str = "def steps(n: i64) -> i64 {\n  if n == 1 { 0 } else { 1 + steps(n / (n % 4)) + steps(1) }\n}\n\
    print(os.args())\nprint(steps(os.args().len()))\n";

struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        fs::write(folder.0.path().join("app.zyn"), APP).unwrap();
        folder
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// Asserts the status, and gives standard output followed by standard error.
    #[track_caller]
    fn check(&self, command: &mut Command, status: i32) -> String {
        let output = command.current_dir(self.0.path()).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{command:?}: {text}");
        text
    }

    #[track_caller]
    fn run(&self, program: &str, words: &[&str], status: i32) -> String {
        self.check(Command::new(self.0.path().join(program)).args(words), status)
    }
}

fn contains(bytes: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(bytes).contains(text)
}

#[test]
fn an_executable_needs_nothing_else() {
    let folder = Folder::new();
    assert_eq!(folder.run(ZYN, &["build", "app.zyn"], 0), "");
    let interpreted = folder.run(ZYN, &["app.zyn"], 1);
    fs::remove_file(folder.0.path().join("app.zyn")).unwrap();
    assert_eq!(folder.check(Command::new(folder.0.path().join("app")).env_clear(), 1), interpreted);
    assert_eq!(folder.run("app", &["--help", "b"], 0), "[\"--help\", \"b\"]\n1\n");

    let app = folder.read("app");
    let file = object::File::parse(&*app).unwrap();
    let functions: Vec<_> = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text).collect();
    let has = |part: &str| functions.iter().any(|symbol| symbol.name().unwrap().contains(part));
    assert!(
        has("zyn_runtime")
            && functions.iter().any(|symbol| symbol.name() == Ok("steps") && symbol.size() > 0)
    );
    for absent in ["cranelift", "zyn_aot", "zyn_syntax", "zyn_check", "zyn_middle", "zyn_vm", "zyn_data"] {
        assert!(!has(absent), "{absent}");
    }
    assert_eq!(file.build_id().unwrap(), None);

    folder.check(Command::new("strip").arg("app"), 0);
    assert_eq!(folder.run("app", &[], 1), interpreted);
}

#[test]
fn a_bundle_gives_the_same_bytes_as_its_source() {
    let folder = Folder::new();
    folder.run(ZYN, &["compile", "app.zyn"], 0);
    folder.run(ZYN, &["build", "app.zyn", "-o", "first"], 0);
    folder.run(ZYN, &["build", "app.zbc", "-o", "second"], 0);
    assert!(folder.read("first") == folder.read("second"));
    assert_eq!(folder.run(ZYN, &["run", "--native", "app.zbc", "a", "b"], 0), "[\"a\", \"b\"]\n1\n");
}

#[test]
fn an_object_has_no_undefined_symbols() {
    let folder = Folder::new();
    let source =
        "let x = os.args().len() as f64\nprint(x.floor(), x.ceil(), x % 2.5, os.args().len().count_ones())";
    fs::write(folder.0.path().join("app.zyn"), source).unwrap();
    for cpu in ["portable", "native"] {
        folder.run(ZYN, &["build", "--emit", "obj", "--cpu", cpu, "app.zyn"], 0);
        let bytes = folder.read("app.o");
        let file = object::File::parse(&*bytes).unwrap();
        let global = file.symbols().filter(|symbol| symbol.is_global() || symbol.is_undefined());
        assert_eq!(
            global.map(|symbol| symbol.name().unwrap()).collect::<Vec<_>>(),
            ["zyn_code", "zyn_description"]
        );
    }
}

#[test]
fn a_library_is_run_or_refused() {
    let folder = Folder::new();
    folder.run(ZYN, &["build", "--emit", "lib", "--cpu", "native", "app.zyn"], 0);
    assert_eq!(folder.run(ZYN, &["run", "--check-leaks", "app.so"], 1), folder.run(ZYN, &["app.zyn"], 1));
    assert_eq!(folder.run(ZYN, &["app.so", "a", "b"], 0), "[\"a\", \"b\"]\n1\n");

    let library = folder.read("app.so");
    let changed = |old: &str, new: &str| {
        let mut bytes = library.clone();
        let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
        bytes[at..][..new.len()].copy_from_slice(new.as_bytes());
        bytes
    };
    let files = [
        (changed("+native.", "+ancient"), "build it again"),
        (changed("sse3", "sse9"), "needs a processor with sse9"),
        (changed("zyn_code", "zyn_coda"), "holds no Zyn program"),
        (changed("app.zyn", "ape.zyn"), "damaged"),
        (library[..library.len() / 2].to_vec(), "damaged"),
        (APP.into(), "damaged"),
    ];
    for (bytes, reason) in files {
        fs::write(folder.0.path().join("bad.so"), bytes).unwrap();
        let message = folder.run(ZYN, &["bad.so"], 2);
        assert!(message.starts_with("error: cannot load `bad.so`") && message.contains(reason), "{message}");
    }
    assert!(folder.run(ZYN, &["absent.so"], 2).contains("no such file"));
    for command in ["dis", "explain"] {
        assert!(folder.run(ZYN, &[command, "app.so"], 2).contains("can only be run"));
    }
    for flag in ["--stats", "--profile"] {
        assert!(folder.run(ZYN, &["run", flag, "app.so"], 2).contains("cannot measure"));
    }
}

#[test]
fn a_build_that_fails_leaves_the_old_file() {
    let folder = Folder::new();
    for name in ["old", "old.so", "bad.zyn"] {
        fs::write(folder.0.path().join(name), "absent").unwrap();
    }
    folder.run(ZYN, &["build", "bad.zyn", "-o", "old"], 2);
    for name in ["app.zyn", "bad.zyn", "old.zbc", "old.so", "."] {
        assert!(folder.run(ZYN, &["build", "app.zyn", "-o", name], 2).starts_with("error: cannot write"));
    }
    let mut without_linker = Command::new(ZYN);
    without_linker.args(["build", "--emit", "lib", "app.zyn", "-o", "old.so"]).env("PATH", folder.0.path());
    assert!(folder.check(&mut without_linker, 1).contains("`cc`"));

    let runner = folder.0.path().join("zyn-runner");
    fs::hard_link(ZYN, folder.0.path().join("zyn")).unwrap();
    let refusal = || folder.run("zyn", &["build", "app.zyn", "-o", "old"], 1);
    assert!(refusal().contains("zyn-runner` to make an executable: there is no such file"));
    fs::write(&runner, "#!/bin/sh").unwrap();
    assert!(refusal().contains("not an executable"));
    folder.run(ZYN, &["build", "app.zyn", "-o", "zyn-runner"], 0);
    assert!(refusal().contains("not the runner of this version"));
    assert_eq!((folder.read("old"), folder.read("old.so")), (b"absent".into(), b"absent".into()));
}

#[test]
fn a_stripped_runner_will_do() {
    let folder = Folder::new();
    fs::hard_link(ZYN, folder.0.path().join("zyn")).unwrap();
    folder.check(Command::new("strip").args([env!("CARGO_BIN_EXE_zyn-runner"), "-o", "zyn-runner"]), 0);
    assert!(folder.run("zyn-runner", &[], 2).contains("holds no program"));
    folder.run("zyn", &["build", "app.zyn"], 0);
    assert_eq!(folder.run("app", &["a"], 0), "[\"a\"]\n0\n");
    assert!(object::File::parse(&*folder.read("app")).unwrap().symbol_by_name("steps").is_some());
}

#[test]
fn perf_is_told_of_code_in_memory() {
    let folder = Folder::new();
    let map_after = |under_perf: bool| {
        let mut command = Command::new(ZYN);
        command.args(["run", "--native", "app.zyn", "a"]).current_dir(folder.0.path()).stdout(Stdio::null());
        let mut child = command.envs(under_perf.then_some(("PERF_BUILDID_DIR", "."))).spawn().unwrap();
        assert!(child.wait().unwrap().success());
        Path::new("/tmp").join(format!("perf-{}.map", child.id()))
    };
    let map = map_after(true);
    assert!(contains(&fs::read(&map).unwrap(), " steps\n"));
    fs::remove_file(map).unwrap();
    assert!(!map_after(false).exists());
}

#[test]
fn the_listing_names_callees_and_failures() {
    let listing = Folder::new().run(ZYN, &["dis", "--native", "app.zyn"], 0);
    for part in ["def steps ", "call steps ", "; DivisionByZero at app.zyn:2", "def <raise> "] {
        assert!(listing.contains(part), "{part}:\n{listing}");
    }
}

/// The failures that a function can still report, by the listing.
fn checks_in(function: &str) -> Vec<String> {
    let folder = Folder::new();
    // It calls itself so that it is not inlined.
    let source = format!(
        "def f(mut xs: Array<i64>, n: i64) {{\n{function}\nif n == 99 {{ f(mut xs, 0); f(mut xs, 1) }} }}\n\
         let mut xs = [1]\nf(mut xs, os.args().len())"
    );
    fs::write(folder.0.path().join("app.zyn"), source).unwrap();
    let listing = folder.run(ZYN, &["dis", "--native", "app.zyn"], 0);
    let lines = listing.lines().filter(|line| line.ends_with(" at app.zyn:2"));
    let mut checks: Vec<_> = lines.map(|line| line.rsplit(' ').nth(2).unwrap().to_owned()).collect();
    checks.retain(|check| !matches!(check.as_str(), "Null" | "OutOfMemory"));
    checks.sort();
    checks.dedup();
    checks
}

#[test]
fn checks_that_cannot_fail_are_removed() {
    let unchecked = [
        "for i in 0..xs.len() { xs[i] = i + 1 }",
        "for i in 1..xs.len() { xs[i - 1] = xs[i] }",
        "for i in 0..xs.len() - 1 { xs[i] = xs[i + 1] }",
        "for i in 0..xs.len() { for j in i + 1..xs.len() { xs[j] = xs[i] ^ (i + j) } }",
        "let mut i = xs.len(); while i > 0 { i -= 1; xs[i] = i * 3 }",
        "if n >= 0 && xs.len() > 0 { xs[n % xs.len()] = 1 << (n & 63) }",
    ];
    for function in unchecked {
        assert_eq!(checks_in(function), [""; 0], "{function}");
    }
    assert_eq!(checks_in("for i in 0..=xs.len() { xs[i] = 0 }"), ["OutOfRange"]);
    assert_eq!(checks_in("for i in 0..xs.len() { xs[i] += 1 }"), ["Overflow"]);
}
