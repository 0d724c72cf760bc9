//! `zyn compile`, and the commands that take a bundle.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use tempfile::TempDir;
use zyn_bytecode::{Instr, Module, Reg, decode, encode};

use crate::scripts::valid_scripts;
use crate::zyn;

const MAIN: &str = "import util.maths\nprint(os.args())\nprint(maths.share(os.args().len()))\n";
const MATHS: &str = "pub def share(n: i64) -> i64 {\n    12 / n\n}\n";

/// A folder with `app/main.zyn`, the file that it imports, and their bundle `app.zbc`.
fn project() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("app/util")).unwrap();
    fs::write(folder.path().join("app/main.zyn"), MAIN).unwrap();
    fs::write(folder.path().join("app/util/maths.zyn"), MATHS).unwrap();
    zyn(folder.path(), &["compile", "app/main.zyn", "-o", "app.zbc"], 0);
    folder
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_bundle_needs_no_source_and_keeps_its_lines() {
    let project = project();
    let folder = project.path();
    let listing = zyn(&folder.join("app"), &["dis", "main.zyn"], 0);
    fs::remove_dir_all(folder.join("app")).unwrap();

    assert_eq!(zyn(folder, &["app.zbc", "a", "-b"], 0).0, "[\"a\", \"-b\"]\n6\n");
    assert_eq!(zyn(folder, &["check", "app.zbc"], 0), Default::default());
    assert_eq!(zyn(folder, &["dis", "app.zbc"], 0), listing);
    insta::assert_snapshot!(zyn(folder, &["run", "app.zbc"], 1).1, @r"
    panic: division by zero
      at share (util/maths.zyn:2:5)
      at <top level> (main.zyn:3:7)
    ");
}

#[test]
fn the_bytes_do_not_depend_on_where_the_source_is() {
    let (project, elsewhere) = (project(), project());
    let (folder, app) = (project.path(), project.path().join("app"));
    symlink("app", folder.join("link")).unwrap();
    let absolute = elsewhere.path().join("app/main.zyn");
    let spellings = [
        (&*app, "main.zyn"),
        (&app, "./main.zyn"),
        (&app, "util/../main.zyn"),
        (&app.join("util"), "../main.zyn"),
        (folder, "app//./main.zyn"),
        (folder, "link/main.zyn"),
        (folder, absolute.to_str().unwrap()),
        (folder, "app.zbc"),
    ];
    let again = folder.join("again.zbc");
    for (start, path) in spellings {
        zyn(start, &["compile", path, "-o", again.to_str().unwrap()], 0);
        assert!(fs::read(&again).unwrap() == fs::read(folder.join("app.zbc")).unwrap(), "{path}");
    }
}

/// Each process has its own hash seeds and addresses, so this one and `zyn` would disagree if they mattered.
#[test]
fn every_script_compiles_to_the_same_bytes_twice() {
    let (folder, mut compiler) = (tempfile::tempdir().unwrap(), zyn::Zyn::new());
    compiler.allow(::zyn::Permissions::ALL);
    let bundle = folder.path().join("out.zbc");
    for script in valid_scripts() {
        let name = script.file_name().unwrap().to_str().unwrap();
        zyn(script.parent().unwrap(), &["compile", name, "-o", bundle.to_str().unwrap()], 0);
        let text = fs::read_to_string(&script).unwrap();
        let module = compiler.compile(script.display().to_string(), text, Default::default()).0.unwrap();
        assert!(encode(&zyn::relocate(module, &script)) == fs::read(&bundle).unwrap(), "{script:?}");
    }
}

#[test]
fn the_output_goes_beside_the_source_or_through_a_link() {
    let project = project();
    let folder = project.path();
    zyn(folder, &["compile", "app/main.zyn"], 0);
    assert_eq!(names_in(&folder.join("app")), ["main.zbc", "main.zyn", "util"]);

    symlink("app.zbc", folder.join("link.zbc")).unwrap();
    fs::write(folder.join("other.zyn"), "print(7)").unwrap();
    zyn(folder, &["compile", "other.zyn", "-o", "link.zbc"], 0);
    assert_eq!(zyn(folder, &["app.zbc"], 0).0, "7\n");
}

#[test]
fn a_failure_changes_no_file() {
    let project = project();
    let folder = project.path();
    fs::write(folder.join("bad.zyn"), "print(absent)").unwrap();
    fs::write(folder.join("script"), "print(1)").unwrap();
    fs::create_dir(folder.join("folder.zbc")).unwrap();
    symlink("app/util/maths.zyn", folder.join("import.zbc")).unwrap();
    symlink("script", folder.join("script.zbc")).unwrap();
    let files = ["app.zbc", "app/main.zyn", "app/util/maths.zyn", "script"];
    let contents = || (names_in(folder), files.map(|name| fs::read(folder.join(name)).unwrap()));
    let before = contents();

    zyn(folder, &["compile", "bad.zyn", "-o", "app.zbc"], 2);
    let attempts = [
        ("app/main.zyn", "app/../app/main.zyn", 2),
        ("app/main.zyn", "app/util/maths.zyn", 2),
        ("app/main.zyn", "import.zbc", 2),
        ("script", "script.zbc", 2),
        ("app.zbc", "app.zbc", 2),
        ("app/main.zyn", "script", 2),
        ("app/main.zyn", "folder.zbc", 2),
        ("app/main.zyn", "absent/app.zbc", 1),
    ];
    let refusals =
        attempts.map(|(input, output, status)| zyn(folder, &["compile", input, "-o", output], status).1);
    assert!(contents() == before);
    insta::assert_snapshot!(refusals.concat(), @r"
    error: cannot write `app/../app/main.zyn`: it is the input
    error: cannot write `app/util/maths.zyn`: that is the name of a source file
    error: cannot write `import.zbc`: that is the name of a source file
    error: cannot write `script.zbc`: it is the input
    error: cannot write `app.zbc`: it is the input
    error: cannot write `script`: a bundle's name must end in `.zbc`
    error: cannot write `folder.zbc`: it is not a regular file
    error: cannot write `absent/app.zbc`: there is no such folder
    ");
}

#[test]
fn a_refusal_says_what_is_wrong_with_the_bundle() {
    let project = project();
    let folder = project.path();
    let good = fs::read(folder.join("app.zbc")).unwrap();
    let with_byte = |at: usize, byte| [&good[..at], &[byte], &good[at + 1..]].concat();
    let edited = |edit: fn(&mut Module)| {
        let mut module = decode(&good).unwrap();
        edit(&mut module);
        encode(&module)
    };
    let bundles = [
        ("empty.zbc", Vec::new()),
        ("short.zbc", good[..40].to_vec()),
        ("flipped.zbc", with_byte(40, !good[40])),
        ("long.zbc", [&good[..], b"\n"].concat()),
        ("newer.zbc", with_byte(8, 2)),
        ("text.zbc", MAIN.into()),
        ("renamed", good.clone()),
        ("unsafe.zbc", edited(|module| module.functions[0].code[0] = Instr::Release { src: Reg(0) })),
        ("library.zbc", edited(|module| module.imports[0].symbol = "$$teleport".into())),
    ];
    let refusals = bundles.map(|(name, bytes)| {
        fs::write(folder.join(name), bytes).unwrap();
        let outcome = zyn(folder, &[name], 2);
        assert_eq!(outcome.0, "");
        for command in ["run", "check", "dis"] {
            assert_eq!(zyn(folder, &[command, name], 2), outcome);
        }
        outcome.1.replace(&format!("its {} bytes", good.len()), "its N bytes")
    });
    insta::assert_snapshot!(refusals.concat(), @r"
    error: cannot load `empty.zbc`: the bundle is truncated: it ends within its header
    error: cannot load `short.zbc`: the bundle is truncated: it has 40 of its N bytes
    error: cannot load `flipped.zbc`: the bundle is damaged: its checksum does not match
    error: cannot load `long.zbc`: the bundle is damaged: its length is not the one in its header
    error: cannot load `newer.zbc`: the bundle needs a newer Zyn: it has format version 2, and this release reads up to version 1
    error: cannot load `text.zbc`: it is not a Zyn bundle, or its first bytes are damaged
    error: cannot read `renamed`: it is a bundle, whose name must end in `.zbc`
    error: cannot load `unsafe.zbc`: the bundle is damaged: the verifier refused function 0 `<top level>`, instruction 0: r0 is unset, consumed, or a borrow that has ended
    error: cannot load `library.zbc`: the bundle needs a newer Zyn, or is damaged: the program needs `$$teleport`, which no plugin exports
    ");
}
