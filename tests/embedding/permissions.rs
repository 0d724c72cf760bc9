use std::fs;

use zyn::{Error, Limit, Output, Permission, Permissions, Zyn};

use crate::{assert_fails, call, instance, run};

mod vault {
    zyn_plugin::plugin! {
        pub static VAULT = { name: "vault", version: "1.0.0" }
    }

    #[zyn_plugin::export(module = "vault", needs = "env, fs")]
    pub fn open(key: &str) -> i64 {
        key.len() as i64
    }
}

#[test]
fn each_way_out_needs_its_permission() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.csv"), "a\n1\n").unwrap();
    let cases = [
        (Permission::Fs, "print(fs.read(\"@/in.csv\"))"),
        (Permission::Fs, "print(fs.exists(\"@/in.csv\"))"),
        (Permission::Fs, "print(fs.glob(\"@/*\"))"),
        (Permission::Fs, "print(fs.lines(\"@/in.csv\").count())"),
        (Permission::Fs, "print(embed(\"@/in.csv\"))"),
        (Permission::Fs, "print(load(\"@/in.csv\").map(|row| row.a).sum())"),
        (Permission::Fs, "struct R { a: i64 }\nprint(load<R>(\"@/in.csv\").count())"),
        (Permission::Fs, "struct R { a: i64 }\nstore([R { a: 1 }], \"@/out.csv\")"),
        (Permission::Process, "print(os.run([\"true\"]))"),
        (Permission::Env, "print(os.env(\"NO_SUCH_VARIABLE\"))"),
    ];
    for (permission, text) in cases {
        let (text, mut zyn) = (text.replace('@', folder.path().to_str().unwrap()), Zyn::new());
        let refusal = format!("needs the permission `{permission}`");
        assert_fails(run(&zyn, &text), &refusal);
        assert_fails(run(zyn.allow(Permissions::ALL).deny(permission), &text), &refusal);
        assert!(!folder.path().join("out.csv").exists());
        assert_eq!(run(Zyn::new().allow(permission), &text).err(), None);
        _ = fs::remove_file(folder.path().join("out.csv"));
    }
    for text in [
        "print(io.read_line())",
        "print(io.read_all())",
        "struct R { a: i64 }\nprint(load<R>(\"-\").count())",
    ] {
        assert_fails(run(&Zyn::new(), text), "needs the permission `stdin`");
    }
}

/// A new export of these modules must say what it needs, or be added here.
#[test]
fn the_exports_of_fs_and_os_that_need_nothing_are_known() {
    let zyn = Zyn::new();
    let free = zyn.registry().exports().map(|(export, _)| export).filter(|export| {
        let (symbol, description) = (export.symbol(), export.describe());
        (symbol.starts_with("$fs$") || symbol.starts_with("$os$"))
            && !description.is_pure
            && description.needs == Permissions::NONE
    });
    assert_eq!(free.map(|export| export.symbol()).collect::<Vec<_>>(), ["$os$args", "$os$exit"]);
}

#[test]
fn an_outside_plugin_names_what_it_needs() {
    let mut zyn = Zyn::with_plugins(&[&vault::VAULT]).unwrap();
    let text = "pub def f(opens: bool) { if opens { vault.open(\"key\") } else { 0 } }";
    let mut script = instance(zyn.allow(Permission::Env), text);
    let refused = call::<(bool,), i64>(&mut script, "f", (true,));
    assert!(matches!(refused, Err(Error::Limit(Limit::Permission(Permission::Fs), _))));
    assert_fails(refused, "permission denied: `vault.open` needs the permission `fs`");
    assert_eq!(call::<(bool,), i64>(&mut script, "f", (false,)), Ok(0));
    assert_eq!(call::<(bool,), i64>(&mut instance(zyn.allow(Permission::Fs), text), "f", (true,)), Ok(3));
}

#[test]
fn text_imports_only_what_it_is_given_and_a_file_its_neighbours() {
    let (folder, text) = (tempfile::tempdir().unwrap(), "import util\nprint(util.name())");
    let main = folder.path().join("main.zyn");
    fs::write(&main, text).unwrap();
    fs::write(folder.path().join("util.zyn"), "pub def name() { \"file\" }").unwrap();
    let mut zyn = Zyn::new();
    assert_fails(zyn.compile_script(main.to_str().unwrap(), text), "needs the permission `fs`");
    let mut script = zyn.instantiate(&zyn.compile_file(&main).unwrap(), Output::captured()).unwrap();
    assert_eq!((script.run(), script.output().take()), (Ok(0), "file\n".into()));
    assert_eq!(run(zyn.add_module("util", "pub def name() { \"added\" }"), text), Ok("added\n".into()));
}
