//! Pins the bytecode of small functions, so that a lost optimisation shows as a difference, and the text
//! of `zyn explain`.

use zyn::{Options, Zyn};

fn snapshot(name: &str, text: &str) {
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, text)
    });
}

/// The listing of the top level, and of the functions named `shown_...` that it has not inlined.
fn listing(source: &str) -> String {
    let zyn = Zyn::new();
    let (module, report) = zyn.compile("test.zyn".into(), source.into(), Options::default());
    assert_eq!(report.render(false), "");
    let all = zyn::disassemble(&module.unwrap());
    let functions = all
        .split("\n\n")
        .filter(|function| ["def <top level>", "def shown_"].iter().any(|name| function.starts_with(name)));
    let lines = functions.flat_map(|function| function.lines().chain([""]));
    lines.map(|line| format!("{}\n", line.split(" ;").next().unwrap().trim_end())).collect()
}

macro_rules! cases {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            snapshot(stringify!($name), &listing(include_str!(concat!("cases/", stringify!($name), ".zyn"))));
        }
    )*};
}

cases!(externals calls updates structs globals pipelines generators constants orderings);

#[test]
fn explanation() {
    let (zyn, source) = (Zyn::new(), include_str!("cases/explained.zyn"));
    let (module, report) =
        zyn.compile("test.zyn".into(), source.into(), Options { explain: true, ..Options::default() });
    assert!(module.is_ok(), "{}", report.render(false));
    snapshot("explanation", &report.explanation);
}
