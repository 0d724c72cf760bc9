//! The manual's examples do what it says, and its links lead somewhere.

use std::path::Path;
use std::process::Command;

fn page(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(name)).unwrap()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let opening = format!("```{language}\n");
    page.match_indices(&opening)
        .map(|(at, _)| page[at + opening.len()..].split_once("```").unwrap().0)
        .collect()
}

/// Runs a command line in a folder, and gives its output.
fn run(folder: &Path, line: &str) -> String {
    let (program, words) = line.split_once(' ').unwrap();
    let program = if program == "zyn" { env!("CARGO_BIN_EXE_zyn").into() } else { folder.join(program) };
    let output = Command::new(program).args(words.split(' ')).current_dir(folder).output().unwrap();
    assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""), "{line}");
    String::from_utf8(output.stdout).unwrap()
}

/// A comment that starts `// prints` gives the next line of a block's output.
#[test]
fn each_program_prints_what_it_says() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["tour", "language", "streams", "tasks", "owned", "system", "testing", "processors"] {
        let page = page(&format!("docs/{name}.md"));
        assert!(!blocks(&page, "zyn").is_empty());
        for block in blocks(&page, "zyn") {
            std::fs::write(folder.path().join("block.zyn"), block).unwrap();
            let expected: Vec<_> =
                block.lines().filter_map(|line| Some(line.split_once("// prints ")?.1)).collect();
            assert_eq!(run(folder.path(), "zyn block.zyn").lines().collect::<Vec<_>>(), expected, "{block}");
            if block.contains("\ntest \"") {
                assert!(run(folder.path(), "zyn test block.zyn").ends_with(" passed, 0 failed\n"));
            }
        }
    }
}

#[test]
fn the_readme_sums_a_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("turnover.zyn"), blocks(&page("README.md"), "zyn")[0]).unwrap();
    std::fs::write(folder.path().join("trades.csv"), "symbol,price,size\nA,2.5,200\nB,9,1\n").unwrap();
    assert_eq!(run(folder.path(), "zyn turnover.zyn trades.csv"), "500.00\n");
}

#[test]
fn the_spark_filter_takes_a_partition_and_an_empty_one() {
    let trades = r#"{"symbol":"É\n","price":1.0E7,"size":3}
{"symbol":"B","price":9.0,"size":1}
"#;
    for (partition, deals) in [(trades, "{\"symbol\":\"É\\n\",\"worth\":30000000.0}\n"), ("", "")] {
        let input = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&input, partition).unwrap();
        let mut filter = Command::new(env!("CARGO_BIN_EXE_zyn"));
        filter.args([concat!(env!("CARGO_MANIFEST_DIR"), "/examples/spark/large_trades.zyn"), "10"]);
        let output = filter.stdin(input.reopen().unwrap()).output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stdout)), (Some(0), deals));
    }
}

#[test]
#[cfg(all(feature = "native", feature = "editor"))]
fn the_tour_ends_in_an_executable() {
    let (tour, folder) = (page("docs/tour.md"), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("primes.zyn"), blocks(&tour, "zyn").last().unwrap()).unwrap();
    let outputs: Vec<_> =
        blocks(&tour, "sh").last().unwrap().lines().map(|line| run(folder.path(), line)).collect();
    assert_eq!(outputs.iter().filter(|output| *output == "78498\n").count(), 3);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    for path in pages.filter(|path| path.is_file()).chain([root.join("README.md")]) {
        let text = std::fs::read_to_string(&path).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose
            .split("](")
            .skip(1)
            .map(|rest| rest.split_once(')').unwrap().0)
            .filter(|link| !link.starts_with("http"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let anchor_of = |heading: &str| {
                heading
                    .to_lowercase()
                    .replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "")
                    .trim()
                    .replace(' ', "-")
            };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor_of(line) == anchor)
            };
            assert!(target.exists() && (anchor.is_empty() || has_heading()), "{}: {link}", path.display());
        }
    }
}
