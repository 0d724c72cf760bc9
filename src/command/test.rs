//! `zyn test`: finds the files, runs their tests, and reports.

use std::fmt::Write;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use clap::Args;
use zyn::{Options, Purpose, Tested, Zyn};

use super::arguments::Compiler;
use super::status::{FAILED, REFUSED, Step, error};
use super::{input, output, plugins};

#[derive(Args)]
pub struct Test {
    /// Files, and folders to search [default: the working directory]. Any other word is a filter.
    #[arg(value_name = "PATH")]
    words: Vec<String>,
    /// Run only the tests whose names contain TEXT
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    #[command(flatten)]
    pub compiler: Compiler,
    #[command(flatten)]
    pub limits: super::limits::Limits,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    filtered: usize,
    /// The highest status among the files that did not compile.
    refusal: u8,
}

pub fn test(zyn: &Zyn, request: Test) -> Step<u8> {
    let is_path = |word: &String| word.ends_with(".zyn") || word.contains('/') || Path::new(word).exists();
    let (mut paths, mut filters): (Vec<String>, Vec<String>) = request.words.into_iter().partition(is_path);
    filters.extend(request.filter);
    paths.extend(paths.is_empty().then(|| ".".to_owned()));
    let options = Options { purpose: Purpose::Test, ..request.compiler.options() };
    let mut tally = Tally::default();
    for path in paths {
        for file in files_with_tests(Path::new(&path))? {
            test_file(zyn, &file, options, &filters, &mut tally)?;
            tally.refusal = tally.refusal.max(plugins::unload_found(zyn));
        }
    }
    let Tally { passed, failed, filtered, refusal } = tally;
    let filtered_out = if filtered > 0 { format!(", {filtered} filtered out") } else { String::new() };
    output::print(&format!("{passed} passed, {failed} failed{filtered_out}\n"))?;
    Ok(refusal.max(if failed > 0 { FAILED } else { 0 }))
}

/// A file that is named is always tested. In a folder, hidden entries and files without a test are left out.
fn files_with_tests(path: &Path) -> Step<Vec<PathBuf>> {
    let mut files = input::scripts_in(path)?;
    files.retain(|file| file == path || zyn::read_source(file).map_or(true, |text| has_test(&text)));
    Ok(files)
}

/// It does not parse, so that a syntax error cannot hide a file's tests.
fn has_test(text: &str) -> bool {
    text.match_indices("test").any(|(at, word)| {
        let before = text[..at].trim_end_matches([' ', '\t', '\u{feff}']);
        let after = text[at + word.len()..].trim_start_matches([' ', '\t', 'r', '#']);
        (before.is_empty() || before.ends_with(['\n', ';', '}'])) && after.starts_with('"')
    })
}

fn test_file(zyn: &Zyn, file: &Path, options: Options, filters: &[String], tally: &mut Tally) -> Step<()> {
    let (module, tests) = match input::with_report(zyn, file, options, |report| report.tests.clone()) {
        Ok((module, tests)) => (ManuallyDrop::new(module), tests),
        Err(status) => {
            tally.refusal = tally.refusal.max(status);
            return Ok(());
        }
    };
    for test in tests {
        if !filters.is_empty() && !filters.iter().any(|filter| test.name.contains(filter)) {
            tally.filtered += 1;
            continue;
        }
        let tested = zyn.run_test(&module, &test).map_err(|reason| error(REFUSED, reason))?;
        let (count, verdict) =
            if tested.has_passed() { (&mut tally.passed, "ok  ") } else { (&mut tally.failed, "FAIL") };
        *count += 1;
        let details = if tested.has_passed() { String::new() } else { explain(&tested) };
        output::print(&format!("{verdict} {}: {}\n{details}", file.display(), test.name))?;
    }
    Ok(())
}

fn explain(tested: &Tested) -> String {
    let mut text = tested.output.clone();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    tested.outcome.panics.iter().for_each(|panic| _ = writeln!(text, "{panic}"));
    if tested.outcome.panics.is_empty() {
        _ = writeln!(text, "it ended the program with status {}", tested.outcome.status);
    }
    text.lines().map(|line| format!("     {line}\n")).collect()
}
