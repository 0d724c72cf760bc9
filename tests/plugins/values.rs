//! One source gives the same results built in, loaded and isolated, on every engine.

use zyn::{Options, Output, Zyn};

use crate::{Folder, assert_has, built, script};

const TYPES: &str = "tests/plugins/types.zyn";

#[test]
fn a_static_plugin_takes_and_gives_every_type() {
    let (text, expected) = script(TYPES);
    let zyn = Zyn::with_plugins(&[&probe::PROBE, &fuzzy::FUZZY]).unwrap();
    let (module, report) = zyn.compile("types.zyn".into(), text, Options::default());
    assert_eq!(report.render(false), "");
    let module = module.unwrap();
    let mut vm = zyn.load(&module, Vec::new(), Output::captured()).unwrap();
    assert_eq!((vm.run().panics, vm.output().take()), (Vec::new(), expected));
    assert_eq!(vm.count_leaks(), 0);
}

#[test]
fn a_dynamic_one_does_in_scripts_bundles_and_executables() {
    for (name, path) in [("probe", TYPES), ("fuzzy", "examples/plugins/fuzzy/cities.zyn")] {
        let (folder, (text, expected)) = (Folder::new(), script(path));
        folder.write("app/main.zyn", text);
        folder.link(&format!("app/lib{name}.so"), &built(name));
        folder.zyn(&["compile", "app/main.zyn"], 0);
        let mut runs = vec![
            vec!["-O0", "app/main.zyn"],
            vec!["app/main.zyn"],
            vec!["--isolate", "app/main.zyn"],
            vec!["app/main.zbc"],
            vec!["--isolate", "app/main.zbc"],
        ];
        if cfg!(feature = "native") {
            folder.zyn(&["build", "app/main.zbc"], 0);
            assert_eq!(folder.run("app/main", &[], 0).out, expected);
            folder.zyn(&["build", "--emit", "lib", "app/main.zyn"], 0);
            runs.extend([
                vec!["--native", "app/main.zyn"],
                vec!["--native", "--isolate", "app/main.zyn"],
                vec!["app/main.so"],
            ]);
        }
        for words in runs {
            assert_eq!(
                folder.zyn(&[&["run", "--check-leaks"], &words[..]].concat(), 0).out,
                expected,
                "{words:?}"
            );
        }
    }
}

#[test]
fn an_export_can_stop_the_script() {
    let (folder, probe) = (Folder::new(), built("probe"));
    for mode in [&["--plugin", &probe][..], &["--plugin", &probe, "--isolate"]] {
        let run = |words: &[&str], status| folder.zyn(&[mode, words].concat(), status);
        assert_eq!(run(&["-e", "print(1); probe.leave(7)"], 7).out, "1\n");
        let aliased = run(&["-e", "let a = Lamp.new(\"a\", 1); a.fill_from(a)"], 1);
        assert_has(&aliased.errors, "one value was passed both to be changed and as another argument");
        let denied = run(&["--deny", "env", "-e", "probe.home()"], 1);
        assert_has(&denied.errors, "`probe.home` needs the permission `env`");
        assert_has(&run(&["-e", "probe.secret()"], 2).errors, "the module `probe` has no `secret`");
        assert_has(&run(&["-e", "comptime probe.process()"], 2).errors, "comptime");
    }
}

#[test]
fn values_go_before_the_plugin_does() {
    let (mut folder, probe) = (Folder::new(), built("probe"));
    folder.set("PROBE_HOOKS", "trace");
    for mode in [&["--plugin", &probe][..], &["--plugin", &probe, "--isolate"]] {
        for (ending, status, dropped) in [
            ("let b = Lamp.new(\"b\", 1)", 0, "\"b\", \"a\""),
            ("panic(\"\")", 1, "\"a\""),
            ("os.exit(4)", 4, "\"a\""),
        ] {
            let code = format!("let a = Lamp.new(\"a\", 1); {ending}");
            let errors = folder.zyn(&[mode, &["-e", &code]].concat(), status).errors;
            let hooks: Vec<_> = errors.lines().filter(|line| line.starts_with("on_")).collect();
            assert_eq!(
                hooks,
                ["on_load, after dropping []", &format!("on_unload, after dropping [{dropped}]")]
            );
        }
    }
}

#[test]
fn a_value_in_a_cycle_or_a_traced_instance_is_dropped_once() {
    let (mut folder, probe) = (Folder::new(), built("probe"));
    folder.set("PROBE_HOOKS", "trace");
    let code = "@reference struct Ring { lamp: Lamp, next: Option<Ring> }\n\
        for n in 0..5 { let ring = Ring { lamp: Lamp.new(n.to_str(), 1), next: None }; ring.next = Some(ring) }";
    for memory in [&["drop"][..], &["gc"], &["gc", "--gc-stress"]] {
        let errors =
            folder.zyn(&[&["--plugin", &probe, "--memory"], memory, &["-e", code]].concat(), 0).errors;
        let mut dropped: Vec<_> = errors.matches(char::is_numeric).collect();
        dropped.sort();
        assert_eq!(dropped, ["0", "1", "2", "3", "4"], "{memory:?}");
    }
}

#[test]
fn a_pure_call_is_folded_so_that_its_bundle_needs_no_plugin() {
    let folder = Folder::new();
    folder
        .write("main.zyn", "def sum() -> i64 { probe.add(20, 22) }\nprint(sum(), comptime \"ab\".behead())");
    assert_eq!(folder.zyn(&["compile", "--plugin", &built("probe"), "main.zyn"], 0).errors, "");
    assert_eq!(folder.zyn(&["main.zbc"], 0).out, "42 Some(('a', \"b\"))\n");
}

#[test]
fn tasks_call_a_plugin_at_once_but_share_no_opaque_value() {
    let (folder, probe) = (Folder::new(), built("probe"));
    let code = "def work(n: i64) -> i64 { (0..50).map(|_| Lamp.new(\"\", n).look().1).sum() }\n\
        let tasks = (1..5).map(|n| async work(n)).collect()\n\
        print(tasks.map(|task| await task), probe.dropped().len(), [1, 2, 3].par_map(|n| probe.add(n, n)))";
    for mode in ["-O1", "--isolate"] {
        let ran = folder.zyn(&["--plugin", &probe, mode, "-e", code], 0);
        assert_eq!(ran.out, "[50, 100, 150, 200] 200 [2, 4, 6]\n");
    }
    let crossing = ["--plugin", &probe, "-e", "let lamp = Lamp.new(\"\", 1); await async lamp.look();"];
    assert_has(&folder.refusal(&crossing), "`lamp` cannot cross to another thread");
}

#[test]
fn a_task_has_the_globals_of_a_method_that_a_script_gave_to_an_opaque_type() {
    let code = "interface Sized { def size(self) -> i64 }
        let extra = os.args().len() + 5
        impl Sized for Lexicon { def size(self) -> i64 { extra } }
        impl Sized for i64 { def size(self) -> i64 { self } }
        def total() -> i64 { let all: Array<Sized> = [Lexicon.of([]), 1]; all.map(|it| it.size()).sum() }
        print(await async total())";
    let zyn = Zyn::with_plugins(&[&fuzzy::FUZZY]).unwrap();
    let mut session = zyn.session(Options::default(), Output::captured());
    let ending = session.enter("<entry>", code).ending;
    assert_eq!(session.replace_output(Output::captured()).take(), "6\n", "{ending:?}");
    // A program keeps only the methods of the types that it makes.
    let module = zyn.compile("sized.zyn".into(), code.into(), Options::default()).0.unwrap();
    let mut vm = zyn.load(&module, Vec::new(), Output::captured()).unwrap();
    assert_eq!((vm.run().panics, vm.output().take()), (Vec::new(), "6\n".into()));
}

mod shared {
    use std::sync::Mutex;

    pub static EVENTS: Mutex<Vec<&str>> = Mutex::new(Vec::new());

    fn note(event: &'static str) -> Result<(), String> {
        EVENTS.lock().unwrap().push(event);
        Ok(())
    }

    zyn_plugin::plugin! {
        pub static SHARED = { name: "shared", version: "1.0.0", on_load: || note("load"), on_unload: || note("unload") }
    }
}

#[test]
fn the_first_engine_loads_a_plugin_and_the_last_unloads_it() {
    let [first, second] = [(); 2].map(|()| Zyn::with_plugins(&[&shared::SHARED]).unwrap());
    drop(first);
    assert_eq!(*shared::EVENTS.lock().unwrap(), ["load"]);
    assert_eq!(second.unload_plugins(), []);
    drop(second);
    assert_eq!(*shared::EVENTS.lock().unwrap(), ["load", "unload"]);
}
