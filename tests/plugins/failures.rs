//! Each way in which a plugin can fail gives a message that names it, and no crash.

use std::fs;

use zyn::Zyn;

use crate::{Folder, ZYN, assert_has, built};

/// In the host's process and in a child alike.
#[track_caller]
fn refusal(folder: &Folder, plugins: &[&str]) -> String {
    let words: Vec<&str> =
        plugins.iter().flat_map(|plugin| ["--plugin", plugin]).chain(["-e", "print(1)"]).collect();
    let message = folder.refusal(&words);
    assert_eq!(folder.refusal(&[&["--isolate"], &words[..]].concat()), message);
    message.strip_prefix("error: cannot load plugin ").unwrap().to_owned()
}

#[test]
fn a_file_that_is_no_plugin() {
    let folder = Folder::new();
    folder.counter("other.so", &["NO_ENTRY"]);
    folder.counter("whole.so", &[]);
    let whole = fs::read(folder.path("whole.so")).unwrap();
    let damaged = "it is not a Zyn plugin: it is no shared library, or one that is cut short";
    for bytes in [&b""[..], b"print(1)\n", &whole[..64], &whole[..whole.len() / 2], &whole[..whole.len() - 1]]
    {
        folder.write("bad.so", bytes);
        assert_eq!(refusal(&folder, &["bad.so"]), format!("`bad.so`: {damaged}"));
    }
    assert_eq!(
        refusal(&folder, &["other.so"]),
        "`other.so`: it is not a Zyn plugin: it does not define `zyn_plugin`"
    );
    assert_has(&refusal(&folder, &[ZYN]), "it is not a Zyn plugin");
    assert_eq!(refusal(&folder, &["absent.so"]), "`absent.so`: there is no such file");
    assert_eq!(refusal(&folder, &["."]), "`.`: it is not a file");

    folder.write("libbad.so", "text");
    folder.write("main.zyn", "import bad\nprint(bad.f())");
    let errors = folder.zyn(&["main.zyn"], 2).errors;
    assert_has(&errors, &format!("error: cannot load plugin `libbad.so`: {damaged}"));
    assert_eq!((errors.matches("error").count(), errors.contains("main.zyn:1:8")), (1, true), "{errors}");
}

#[test]
fn a_wrong_table() {
    let folder = Folder::new();
    for (definition, reason) in [
        ("ABI=2", "it was built for plugin ABI version 2, and this Zyn has version 1"),
        ("ABI=0", "it was built for plugin ABI version 0, and this Zyn has version 1"),
        ("NAME=\"../x\"", "\"../x\" is not a name of letters, digits, `_` and `-`"),
        ("NAME=\"system\"", "a plugin named `system` is built in"),
        ("MODULE=\"a b\"", "\"$a b$add\" is not a symbol such as `$$name` or `$owner$name`"),
        ("ADD_SIGNATURE=\"(a: i32)\"", "`$counter$add` has a signature that cannot cross: `(a: i32)`"),
        ("UNDEFINED", "undefined symbol: no_library_has_this"),
    ] {
        folder.counter("libcounter.so", &[definition]);
        let message = refusal(&folder, &["libcounter.so"]);
        assert!(message.contains("libcounter.so`: ") && message.ends_with(reason), "{message}");
    }
}

#[test]
fn a_missing_dependency() {
    let folder = Folder::new();
    folder.counter("libcounter.so", &["REQUIRES=\"base 1.5\""]);
    assert_eq!(
        refusal(&folder, &["libcounter.so"]),
        "`counter`: it requires plugin `base`, and there is no `libbase.so` in `ZYN_PLUGIN_PATH` or beside it"
    );
    folder.counter("libbase.so", &["NAME=\"base\"", "MODULE=\"base\"", "PLAIN"]);
    assert_eq!(
        refusal(&folder, &["libcounter.so"]),
        "`counter`: it requires version 1.5 of plugin `base`, whose version is 1.4.0"
    );
    folder.counter("libbase.so", &["NAME=\"base\"", "MODULE=\"base\"", "PLAIN", "REQUIRES=\"counter\""]);
    assert_eq!(
        refusal(&folder, &["libcounter.so"]),
        "`counter`: it requires itself: counter -> base -> counter"
    );
}

#[test]
fn a_bundle_that_its_plugin_no_longer_fits() {
    let folder = Folder::new();
    folder.counter("libcounter.so", &[]);
    folder.write("main.zyn", "import counter\nprint(counter.add(os.args().len(), 2))");
    let note = folder.zyn(&["compile", "main.zyn"], 0).errors;
    assert_eq!(note, "note: `main.zbc` needs `libcounter.so` beside it or in `ZYN_PLUGIN_PATH`\n");
    if cfg!(feature = "native") {
        folder.zyn(&["build", "main.zbc"], 0);
    }
    let check = |reason: &str| {
        let expected = format!("error: cannot load plugin `counter`: {reason}\n");
        assert_eq!(folder.zyn(&["main.zbc"], 2).errors, expected);
        if cfg!(feature = "native") {
            assert_eq!(folder.run("main", &[], 2).errors, expected);
        }
    };
    folder.counter("libcounter.so", &["ADD_SIGNATURE=\"(a: str, b: f64) -> i64\""]);
    check(
        "the program imports `$counter$add` as `(i64, i64) -> (i64)`, but plugin `counter` exports it as \
         `(str, f64) -> i64`",
    );
    folder.counter("libcounter.so", &["ADD_SIGNATURE=\"(a: i64, b: u8) -> bool\""]);
    check(
        "the program imports `$counter$add` as `(i64, i64) -> i64`, but plugin `counter` exports it as \
         `(i64, u8) -> bool`",
    );
    folder.counter("libcounter.so", &["ADD_SIGNATURE=\"(renamed: i64, b: i64) -> i64\""]);
    assert_eq!(folder.zyn(&["main.zbc"], 0).out, "2\n");
    folder.counter("libcounter.so", &["MODULE=\"renamed\""]);
    check("the program needs `$counter$add`, which no plugin exports");
    fs::remove_file(folder.path("libcounter.so")).unwrap();
    check("there is no `libcounter.so` in `ZYN_PLUGIN_PATH` or beside the program");
}

#[test]
fn a_failing_hook() {
    let (mut folder, probe) = (Folder::new(), built("probe"));
    folder.set("PROBE_HOOKS", "on_load");
    assert_eq!(refusal(&folder, &[&probe]), "`probe`: its `on_load` failed: the lamp is broken");
    folder.set("PROBE_HOOKS", "panic");
    let errors = folder.zyn(&["--plugin", &probe, "-e", "1"], 2).errors;
    assert_has(&errors, "error: cannot load plugin `probe`: its `on_load` failed: it panicked: no power");
    folder.set("PROBE_HOOKS", "on_unload");
    let ran = folder.zyn(&["--plugin", &probe, "-e", "print(1)"], 1);
    assert_eq!(ran.out, "1\n");
    assert_eq!(
        ran.errors,
        "error: cannot unload plugin `probe`: its `on_unload` failed: the lamp is broken\n"
    );
}

#[test]
fn a_panic_in_an_export() {
    let (folder, probe) = (Folder::new(), built("probe"));
    let native = cfg!(feature = "native").then_some("--native");
    for mode in ["-O0", "--isolate"].into_iter().chain(native) {
        let errors = folder.zyn(&["--plugin", &probe, mode, "-e", "probe.explode(3)"], 1).errors;
        assert_has(&errors, "`$probe$explode` of plugin `probe` panicked: code 3");
        assert_has(&errors, "<code>:1:");
    }
}

#[test]
fn a_clash_of_dynamic_plugins() {
    let folder = Folder::new();
    folder.counter("a.so", &[]);
    folder.counter("b.so", &["NAME=\"rival\"", "PLAIN"]);
    assert_eq!(
        refusal(&folder, &["a.so", "b.so"]),
        "`rival`: `$counter$add` is defined twice, by plugin `counter` and by plugin `rival`"
    );
    folder.counter("b.so", &["BUILD=2"]);
    assert_has(&refusal(&folder, &["a.so", "b.so"]), "a plugin named `counter` is loaded from");
    for (source, message) in [
        ("pub struct Set {}", "the name `Set` is defined twice"),
        ("impl str { pub def is_empty(self) -> bool { true } }", "the method `is_empty` is defined twice"),
    ] {
        folder.counter("a.so", &[&format!("SOURCE=\"{source}\"")]);
        let errors = folder.zyn(&["--plugin", "a.so", "-e", "print(\"a\".is_empty())"], 2).errors;
        assert!(errors.contains(message) && errors.contains("<plugin:counter>"), "{errors}");
    }
}

mod rival {
    zyn_plugin::plugin!(pub static RIVAL = { name: "rival", version: "1.0.0" });

    #[zyn_plugin::export(module = "fuzzy")]
    fn distance() {}
}

mod impostor {
    zyn_plugin::plugin!(pub static IMPOSTOR = { name: "impostor", version: "1.0.0" });

    #[zyn_plugin::export]
    #[expect(dead_code, reason = "only its name matters")]
    pub struct Regex;
}

mod needy {
    zyn_plugin::plugin!(pub static NEEDY = { name: "needy", version: "1.0.0", requires: ["fuzzy 1"] });
}

mod broken {
    zyn_plugin::plugin!(pub static BROKEN = { name: "broken", version: "1.0.0", on_load: || Err(std::fmt::Error) });
}

#[test]
fn static_plugins_fail_alike() {
    let reason = |plugins: &[_]| Zyn::with_plugins(plugins).err().map(|error| error.to_string());
    for (plugins, expected) in [
        (
            &[&fuzzy::FUZZY, &rival::RIVAL][..],
            "`rival`: `$fuzzy$distance` is defined twice, by plugin `fuzzy` and by plugin `rival`",
        ),
        (
            &[&impostor::IMPOSTOR],
            "`impostor`: `type:Regex` is defined twice, by plugin `impostor` and by plugin `system`",
        ),
        (&[&needy::NEEDY], "`needy`: it requires plugin `fuzzy`, which is not built in"),
        (&[&broken::BROKEN], "`broken`: its `on_load` failed: an error occurred when formatting an argument"),
    ] {
        assert_eq!(reason(plugins), Some(format!("cannot load plugin {expected}")));
    }
    assert_eq!(reason(&[&needy::NEEDY, &fuzzy::FUZZY]), None);
}
