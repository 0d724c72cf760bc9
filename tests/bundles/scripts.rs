//! The programs in `tests/scripts`, as material for other tests.

use std::fs;
use std::path::{Path, PathBuf};

/// The scripts of every feature that expect no compile error, in a fixed order.
pub fn valid_scripts() -> Vec<PathBuf> {
    let inside =
        |folder: &Path| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let features = inside(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts"));
    // Those of `data` and `system`, once damaged, could write or remove any file, or run any program.
    let features = features.filter(|feature| !feature.ends_with("data") && !feature.ends_with("system"));
    let mut scripts: Vec<_> = features.flat_map(|feature| inside(&feature)).collect();
    scripts.retain(|script| script.extension().is_some_and(|extension| extension == "zyn"));
    scripts.retain(|script| {
        let text = fs::read_to_string(script).unwrap();
        // One that waits uses no processor time, and so nothing would bound it.
        ["// error:", "// status: 2", "time.sleep", "logic.wait", "io.read_line"]
            .iter()
            .all(|mark| !text.contains(mark))
    });
    scripts.sort();
    assert!(scripts.len() > 100);
    scripts
}
