//! Plugins that were built against a released header must go on loading, so no number here ever changes.

use std::mem::offset_of;
use std::process::Command;

use zyn_plugin::{Permission, Permissions, abi};

use crate::{Folder, ROOT, assert_has, ran};

/// Lists the offset of each field in Rust, as C spells it, and with its released value.
macro_rules! layouts {
    ($($ty:ident { $($field:ident: $offset:literal),* })*) => {
        vec![$($((
            offset_of!(abi::$ty, $field) as u64,
            concat!("offsetof(Zyn", stringify!($ty), ", ", stringify!($field), ")"),
            $offset,
        ),)*)*]
    };
}

#[test]
fn rust_and_the_header_keep_the_released_layout() {
    let mut numbers = layouts! {
        View { data: 0, len: 8 }
        Export { symbol: 0, signature: 8, doc: 16, flags: 24, function: 32 }
        Unit { module: 0, text: 8 }
        Plugin {
            abi: 0, size: 4, name: 8, version: 16, required: 24, required_count: 32, exports: 40, export_count: 48,
            export_size: 56, units: 64, unit_count: 72, on_load: 80, on_unload: 88, drop_value: 96
        }
        Host {
            abi: 0, size: 4, report: 8, panic: 16, exit: 24, require: 32, write: 40, text: 48, elements: 56,
            text_at: 64, value: 72, new_text: 80, new_array: 88, new_value: 96
        }
    };
    let bit = |permission| u64::from(Permissions::from(permission).bits());
    numbers.extend([
        (size_of::<abi::Unit>() as u64, "sizeof(ZynUnit)", 16),
        (abi::OK.into(), "ZYN_OK", 0),
        (abi::STOPPED.into(), "ZYN_STOPPED", 1),
        (zyn_runtime::Status::Ok as u64, "ZYN_OK", 0),
        (zyn_runtime::Status::Stopped as u64, "ZYN_STOPPED", 1),
        (abi::PUBLIC, "ZYN_PUBLIC", 1),
        (abi::PURE, "ZYN_PURE", 2),
        (abi::OF_TYPE, "ZYN_OF_TYPE", 4),
        (bit(Permission::Fs), "ZYN_FS", 1),
        (bit(Permission::Process), "ZYN_PROCESS", 2),
        (bit(Permission::Env), "ZYN_ENV", 4),
        (bit(Permission::Stdin), "ZYN_STDIN", 16),
    ]);
    let mut source =
        format!("#include \"zyn_plugin.h\"\n_Static_assert(ZYN_ABI == {}, \"\");\n", abi::VERSION);
    for (in_rust, in_c, released) in numbers {
        assert_eq!(in_rust, released, "{in_c}");
        source += &format!("_Static_assert({in_c} == {released}, \"{in_c}\");\n");
    }
    let folder = Folder::new();
    folder.write("layout.c", source);
    ran(
        Command::new("cc")
            .args(["-fsyntax-only", "-Iplugin/include"])
            .arg(folder.path("layout.c"))
            .current_dir(ROOT),
        0,
    );
}

#[test]
fn a_plugin_in_c_uses_every_function_of_the_host() {
    let folder = Folder::new();
    folder.counter("libcounter.so", &[]);
    let code = "let mut xs = [4]; print(counter.first(mut xs, [\"a\"], \"b\"), xs)\n\
        let c = Counter.new(); print(c.next(), counter.add(c.next(), 5)); counter.leave(9)";
    for mode in [&["--plugin", "libcounter.so"][..], &["--plugin", "libcounter.so", "--isolate"]] {
        let run = |words: &[&str], status| folder.zyn(&[mode, words].concat(), status);
        assert_eq!(run(&["-e", code], 9).out, "first\nSome((\"a\", [\"a\", \"b\"])) [5]\n1 7\n");
        assert_has(
            &run(&["--deny", "process", "-e", code], 1).errors,
            "leaving needs the permission `process`",
        );
        assert_has(
            &run(&["-e", "let mut xs = []; counter.first(mut xs, [\"\"], \"\");"], 1).errors,
            "no numbers",
        );
        run(&["-e", "let mut xs = [1]; counter.first(mut xs, [], \"\");"], 1);
        assert_has(&run(&["-e", "print(counter.garble())"], 1).errors, "text that is not UTF-8");
    }
}
