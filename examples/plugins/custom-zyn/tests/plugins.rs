//! The built-in plugin is there wherever the standard library is.

use std::io::Write;
use std::process::Command;

const ZYN: &str = env!("CARGO_BIN_EXE_custom-zyn");
const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fuzzy/cities.zyn");

#[track_caller]
fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn scripts_bundles_and_executables_use_it() {
    let script = std::fs::read_to_string(SCRIPT).unwrap();
    let lines = script.lines().filter_map(|line| line.split_once("// expect: "));
    let expected: String = lines.flat_map(|(_, text)| [text, "\n"]).collect();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let zyn = |words: &[&str]| printed(Command::new(ZYN).args(words).current_dir(&folder));

    assert_eq!(zyn(&[SCRIPT]), expected);
    assert_eq!(zyn(&["run", "--native", "--deny", "plugins", SCRIPT]), expected);
    zyn(&["compile", SCRIPT, "-o", "cities.zbc"]);
    assert_eq!(zyn(&["cities.zbc"]), expected);
    zyn(&["build", "cities.zbc"]);
    assert_eq!(printed(Command::new(folder.path().join("cities")).arg("--help")), expected);
}

#[test]
fn the_repl_and_the_list_know_it() {
    let (input, mut typed) = std::io::pipe().unwrap();
    typed.write_all(b"fuzzy.distance(\"a\", \"abc\")\nfuzzy.Lexicon.of([]).insert(\"a\")\n").unwrap();
    drop(typed);
    assert_eq!(printed(Command::new(ZYN).stdin(input)), "2\ntrue\n");
    let list = printed(Command::new(ZYN).args(["plugin", "list"]));
    assert!(list.lines().any(|line| line.split_whitespace().eq(["fuzzy", "1.0.0", "built", "in"])), "{list}");
}
