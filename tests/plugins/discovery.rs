//! Where plugins are looked for, and when they are not loaded at all.

use zyn::{Output, Permission, Zyn};

use crate::{Folder, assert_has, built};

const SCRIPT: &str = "import counter\nprint(counter.add(os.args().len(), 1))\n";

#[test]
fn import_looks_in_the_path_and_beside_the_script_but_never_in_the_working_directory() {
    let mut folder = Folder::new();
    folder.counter("libcounter.so", &["BUILD=1"]);
    folder.write("app/main.zyn", SCRIPT);
    folder.write("<code>", "");
    for list in ["", ":", "absent::"] {
        folder.set("ZYN_PLUGIN_PATH", list);
        for words in [&["app/main.zyn"][..], &["-e", SCRIPT]] {
            assert_eq!(folder.refusal(words), "error: cannot find the module `counter`");
        }
    }
    folder.counter("app/libcounter.so", &["BUILD=2"]);
    assert_eq!(folder.zyn(&["app/main.zyn"], 0).out, "2\n");
    folder.counter("installed/libcounter.so", &["BUILD=3"]);
    folder.set("ZYN_PLUGIN_PATH", &format!("absent:{}", folder.path("installed").display()));
    assert_eq!(folder.zyn(&["app/main.zyn"], 0).out, "3\n");
    assert_eq!(folder.zyn(&["run", "--plugin", "libcounter.so", "app/main.zyn"], 0).out, "1\n");
    folder.write("app/counter.zyn", "pub def add(a: i64, b: i64) -> i64 { 4 }");
    assert_eq!(folder.zyn(&["app/main.zyn"], 0).out, "4\n");
}

#[test]
fn a_script_may_have_the_name_of_its_plugin_but_a_plugin_not_that_of_another() {
    let folder = Folder::new();
    folder.counter("libmy_counter.so", &["NAME=\"my-counter\""]);
    folder.write("my_counter.zyn", "import my_counter as mine\nprint(mine.Counter.new().next())");
    assert_eq!(folder.zyn(&["my_counter.zyn"], 0).out, "1\n");
    folder.zyn(&["compile", "my_counter.zyn"], 0);
    assert_eq!(folder.zyn(&["my_counter.zbc"], 0).out, "1\n");
    folder.link("libcounter.so", "libmy_counter.so");
    folder.write("main.zyn", SCRIPT);
    assert_eq!(
        folder.refusal(&["main.zyn"]),
        "error: cannot load plugin `counter`: `libcounter.so` holds plugin `my-counter`"
    );
}

#[test]
fn a_required_plugin_starts_first_and_stops_last() {
    let mut folder = Folder::new();
    folder.set("COUNTER_TRACE", "1");
    folder.counter(
        "libcounter.so",
        &["REQUIRES=\"base 1.2\"", "SOURCE=\"pub def both() -> i64 { base.add(1, 2) }\""],
    );
    folder.counter("elsewhere/b.so", &["NAME=\"base\"", "MODULE=\"base\"", "PLAIN"]);
    let order = "load base 1\nload counter 1\nunload counter 1\nunload base 1\n";
    let given =
        folder.zyn(&["--plugin", "libcounter.so", "--plugin", "elsewhere/b.so", "-e", "print(both())"], 0);
    assert_eq!((&*given.out, &*given.errors), ("3\n", order));
    folder.link("libbase.so", "elsewhere/b.so");
    folder.write("main.zyn", "import counter\nimport base\nprint(both())");
    let found = folder.zyn(&["main.zyn"], 0);
    assert_eq!((&*found.out, &*found.errors), ("3\n", order));
}

#[test]
fn each_file_of_one_command_has_its_own_plugins() {
    let folder = Folder::new();
    for (name, build) in [("a", 1), ("b", 2)] {
        folder.counter(&format!("{name}/libcounter.so"), &[&format!("BUILD={build}")]);
        let test = format!("import counter\ntest \"t\" {{ assert_eq(Counter.new().next(), {build}) }}");
        folder.write(&format!("{name}/main.zyn"), test);
    }
    assert_has(&folder.zyn(&["test", "a", "b"], 0).out, "2 passed, 0 failed");
    folder.zyn(&["check", "a/main.zyn", "b/main.zyn"], 0);
    folder.write("a/other.zyn", "Counter.new();");
    assert_has(&folder.zyn(&["check", "a/main.zyn", "a/other.zyn"], 2).errors, "other.zyn:1:1");
}

#[test]
fn without_the_permission_nothing_is_loaded() {
    let mut folder = Folder::new();
    folder.counter("libcounter.so", &[]);
    folder.write("main.zyn", SCRIPT);
    folder.zyn(&["compile", "main.zyn"], 0);
    folder.set("COUNTER_TRACE", "1");
    for words in [
        &["run", "main.zyn"][..],
        &["run", "main.zbc"],
        &["run", "--isolate", "main.zbc"],
        &["run", "--plugin", "libcounter.so", "-e", "1"],
        &["check", "main.zyn"],
    ] {
        let message = folder.refusal(&[&[words[0], "--deny", "plugins"], &words[1..]].concat());
        assert!(
            message.contains("counter") && message.ends_with("needs the permission `plugins`"),
            "{message}"
        );
    }
}

#[test]
fn an_embedder_must_allow_it() {
    let mut zyn = Zyn::new();
    assert_has(zyn.load_plugins(&[built("fuzzy")]).unwrap_err().reason(), "needs the permission `plugins`");
    zyn.allow(Permission::Plugins).load_plugins(&[built("fuzzy")]).unwrap();
    let script =
        zyn.compile_script("main", "import fuzzy\nprint(Lexicon.of([\"zyn\"]).near(\"zen\", 1))").unwrap();
    let mut instance = zyn.instantiate(&script, Output::captured()).unwrap();
    instance.run().unwrap();
    assert_eq!(instance.output().take(), "Ok([\"zyn\"])\n");

    let folder = Folder::new();
    folder.write("main.zbc", script.to_bundle());
    folder.link("libfuzzy.so", &built("fuzzy"));
    assert_eq!(folder.zyn(&["main.zbc"], 0).out, "Ok([\"zyn\"])\n");
}
