//! What a release promises to the bundles that it wrote. Once released, a bundle in `released/` is
//! never made again: if it fails here, the change that broke it is wrong.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use zyn_bytecode::{Instr, Module, decode};

use crate::zyn;

const BUNDLES: [&str; 1] = ["v1.zbc"];

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/bundles/released")
}

fn modules() -> [Module; BUNDLES.len()] {
    BUNDLES.map(|name| decode(&fs::read(folder().join(name)).unwrap()).unwrap())
}

#[test]
fn released_bundles_do_what_their_source_says() {
    for name in BUNDLES {
        let source = fs::read_to_string(folder().join(name).with_extension("zyn")).unwrap();
        let said =
            |marker| source.lines().filter_map(|line| Some(line.split_once(marker)?.1)).collect::<Vec<_>>();
        let (stdout, stderr) = zyn(&folder(), &["run", "--check-leaks", name, "word"], 1);
        assert_eq!(stdout.lines().collect::<Vec<_>>(), said("// expect: "));
        assert_eq!(stderr.lines().collect::<Vec<_>>(), said("// stderr: "));
    }
}

#[test]
fn version_1_has_each_of_its_instructions() {
    let [version_1, ..] = modules();
    let opcodes: BTreeSet<u8> = version_1.functions.iter().flat_map(|f| &f.code).map(Instr::opcode).collect();
    assert_eq!(opcodes, (1..=29).collect());
}

/// Bundles name exports by symbol and rely on their signatures. So a line of this snapshot may be added,
/// but once released it is never changed or removed. A `*` marks an export that no bundle here imports.
#[test]
fn exports_keep_their_symbols_and_signatures() {
    let imported: BTreeSet<String> =
        modules().into_iter().flat_map(|module| module.imports).map(|import| import.symbol).collect();
    let mut listing = String::new();
    for (export, _) in ::zyn::Zyn::new().registry().exports() {
        let (symbol, description) = (export.symbol(), export.describe());
        let params = description.params.iter().map(|param| format!("{:?} {}", param.passing, param.ty));
        let params = params.collect::<Vec<_>>().join(", ").replace("Borrowed ", "");
        let mark = if imported.contains(symbol) { "" } else { " *" };
        writeln!(listing, "{symbol}({params}) -> {}{mark}", description.result).unwrap();
    }
    insta::assert_snapshot!(listing);
}
