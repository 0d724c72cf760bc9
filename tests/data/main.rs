//! Data files through the whole of Zyn: each test writes its files and runs a script on them.

mod faults;
mod forms;
mod inference;
mod live;
mod storing;

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use flate2::write::GzEncoder;
use tempfile::TempDir;
use zyn::{Options, Output, Zyn};

struct Folder(TempDir);

#[derive(Debug, Default, PartialEq)]
struct Ran {
    output: String,
    /// What went to standard error.
    notes: String,
    /// A compile error or a panic.
    failure: String,
}

impl Folder {
    fn with(name: &str, bytes: impl AsRef<[u8]>) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        fs::write(folder.path(name), bytes).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// In the script, `@/` stands for the folder. In what comes back it is left out.
    fn run(&self, script: &str) -> Ran {
        let (mut zyn, folder) = (Zyn::new(), format!("{}/", self.0.path().display()));
        zyn.allow(zyn::Permissions::ALL);
        let (module, report) =
            zyn.compile("test.zyn".into(), script.replace("@/", &folder), Options::default());
        let Ok(module) = module else {
            let errors =
                report.diagnostics.iter().map(|error| format!("{}: {}", error.title, error.primary.text));
            return Ran { failure: errors.collect::<String>().replace(&folder, ""), ..Ran::default() };
        };
        let mut vm = zyn.load(&module, Vec::new(), Output::captured()).unwrap();
        let failure: String = vm.run().panics.into_iter().map(|panic| panic.message).collect();
        let [output, notes, failure] =
            [vm.output().take(), vm.output().take_errors(), failure].map(|text| text.replace(&folder, ""));
        assert_eq!(vm.count_leaks(), 0);
        Ran { output, notes, failure }
    }

    /// The output of a script that must end well and without a note.
    #[track_caller]
    fn output(&self, script: &str) -> String {
        let ran = self.run(script);
        assert_eq!((&*ran.failure, &*ran.notes), ("", ""));
        ran.output
    }

    /// Runs a script that must fail with all of `parts` in its message, and gives its output.
    #[track_caller]
    fn fails(&self, script: &str, parts: &[&str]) -> String {
        let ran = self.run(script);
        assert!(parts.iter().all(|part| ran.failure.contains(part)), "wanted {parts:?}: {ran:?}");
        ran.output
    }
}

fn csv(bytes: impl AsRef<[u8]>) -> Folder {
    Folder::with("t.csv", bytes)
}

fn jsonl(bytes: impl AsRef<[u8]>) -> Folder {
    Folder::with("t.jsonl", bytes)
}

/// A script that prints `shown` for each row `r` of `t.csv`. `fields` declare the type, unless they are empty.
fn each(fields: &str, options: &str, shown: &str) -> String {
    let (declaration, argument) = match fields {
        "" => (String::new(), ""),
        _ => (format!("struct T {{ {fields} }}"), "<T>"),
    };
    format!(
        "{declaration}\nfor r in load{argument}(\"@/t.csv\", LoadOptions {{ {options} }}) {{ print({shown}) }}"
    )
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}
