//! `zyn plugin`, and `--plugin` on the tools.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{Folder, ROOT, assert_has, built, ran};

#[test]
fn the_tools_take_a_plugin() {
    let (folder, probe) = (Folder::new(), built("probe"));
    folder.write("main.zyn", "print(probe.process())\ntest \"adds\" { assert_eq(probe.add(1, 2), 3) }");
    for (tool, said) in [("check", ""), ("test", "1 passed"), ("dis", "$probe$process"), ("explain", "")] {
        folder.zyn(&[tool, "main.zyn"], 2);
        assert_has(&folder.zyn(&[tool, "--plugin", &probe, "main.zyn"], 0).out, said);
    }
}

#[cfg(feature = "editor")]
#[test]
fn an_editor_loads_no_plugin_that_only_came_with_the_script() {
    use serde_json::json;

    let mut folder = Folder::new();
    folder.set("COUNTER_TRACE", "1");
    folder.counter("app/libcounter.so", &[]);
    let text = "import counter\nprint(counter.add(1, 2))\n";
    folder.write("app/main.zyn", text);
    let uri = format!("file://{}", folder.path("app/main.zyn").display());
    let messages = [
        json!({"id": 1, "method": "initialize", "params": {"capabilities": {}}}),
        json!({"method": "initialized", "params": {}}),
        json!({"method": "textDocument/didOpen",
            "params": {"textDocument": {"uri": uri, "languageId": "zyn", "version": 1, "text": text}}}),
        json!({"id": 2, "method": "textDocument/hover",
            "params": {"textDocument": {"uri": uri}, "position": {"line": 1, "character": 15}}}),
        json!({"id": 3, "method": "shutdown"}),
        json!({"method": "exit"}),
    ];
    let framed = messages.map(|mut message| {
        message["jsonrpc"] = "2.0".into();
        format!("Content-Length: {}\r\n\r\n{message}", message.to_string().len())
    });
    folder.write("input", framed.concat());
    let serve = |words: &[&str]| {
        ran(folder.command(crate::ZYN).args(words).stdin(fs::File::open(folder.path("input")).unwrap()), 0)
    };
    let unasked = serve(&["lsp"]);
    assert_eq!((unasked.out.contains("Adds."), &*unasked.errors), (false, ""));
    assert_has(&serve(&["lsp", "--plugin", "app/libcounter.so"]).out, "Adds.");
}

#[test]
fn list_shows_plugins_and_their_exports_without_starting_them() {
    let mut folder = Folder::new();
    folder.set("COUNTER_TRACE", "1");
    folder.set("ZYN_PLUGIN_PATH", "lib");
    folder.counter("lib/libcounter.so", &["REQUIRES=\"system\""]);
    folder.counter("lib/libother.so", &["NO_ENTRY"]);
    let all = folder.zyn(&["plugin", "list"], 0);
    let rows: Vec<Vec<_>> = all.out.lines().map(|line| line.split_whitespace().collect()).collect();
    assert!(rows.contains(&vec!["system", env!("CARGO_PKG_VERSION"), "built", "in"]), "{rows:?}");
    assert_eq!(
        (&rows[rows.len() - 1][..], &*all.errors),
        (&["counter", "1.4.0", "lib/libcounter.so"][..], "")
    );
    for chosen in ["counter", "lib/libcounter.so"] {
        let one = folder.zyn(&["plugin", "list", chosen], 0).out;
        assert_has(&one, "\nrequires system\n");
        assert_has(&one, "\ncounter.add(a: i64, b: i64) -> i64, pure\n    Adds.\n");
    }
    assert_eq!(
        folder.refusal(&["plugin", "list", "absent"]),
        "error: no plugin `absent` is built in or in `ZYN_PLUGIN_PATH`"
    );
}

#[test]
fn new_makes_a_crate_that_builds_and_loads() {
    let mut folder = Folder::new();
    folder.zyn(&["plugin", "new", "my-tools"], 0);
    // With the workspace's versions, every crate is already on the disk.
    fs::copy(Path::new(ROOT).join("Cargo.lock"), folder.path("my-tools/Cargo.lock")).unwrap();
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("new-plugin");
    let build = |folder: &Folder| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--offline", "--quiet", "--target-dir"]).arg(&target);
        assert_eq!(
            ran(cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").current_dir(folder.path("my-tools")), 0).errors,
            ""
        );
    };
    build(&folder);
    folder.set("ZYN_PLUGIN_PATH", target.join("debug").to_str().unwrap());
    assert_eq!(folder.zyn(&["my-tools/main.zyn"], 0).out, "Hello, world!\n42\n");

    let source = fs::read_to_string(folder.path("my-tools/src/lib.rs")).unwrap();
    folder.write("my-tools/src/lib.rs", source + "#[export]\nfn inner(_context: &zyn_plugin::Context) {}");
    build(&folder);
    assert_has(&folder.refusal(&["my-tools/main.zyn"]), "libmy_tools.so`: `$$inner` uses `Context`");
}

#[test]
fn new_refuses_what_would_not_work() {
    let folder = Folder::new();
    folder.write("taken/file", "");
    for (words, reason) in [
        (&["taken"][..], "it exists already"),
        (&["Two Words"], "a plugin's name is a small letter"),
        (&[".."], "a plugin's name is a small letter"),
        (&["json"], "already has a use"),
        (&["while"], "already has a use"),
        (&["fine", "--sdk", "taken"], "the crate `zyn-plugin` is not in `taken`"),
    ] {
        assert_has(&folder.refusal(&[&["plugin", "new"], words].concat()), reason);
    }
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}
