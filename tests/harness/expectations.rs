//! What a script's comments say that it does.
//!
//! | Comment | Meaning |
//! |---|---|
//! | `// expect: TEXT` | The next line of standard output |
//! | `// error: TEXT` | A compile error that names this line and says TEXT; there are no others |
//! | `// warning: TEXT` | A warning that says TEXT; a program that runs has no others |
//! | `// panic: TEXT` | A panic that says TEXT, with this line in its trace |
//! | `// trace: TEXT` | The next line of the stack trace contains TEXT |
//! | `// status: N` | The exit status, if it is not 2 for errors, 1 for a panic or else 0 |
//! | `// flags: WORDS` | Options for the compiler |
//! | `// args: WORDS` | Arguments for the program |
//! | `// timing: REASON` | What it prints depends on when instances are dropped, so under `gc` it need only end without a leak or a crash |
//!
//! Under `gc`, the lines of a script with destructors may come in any order. Messages are matched in any letter case, and not against the source that they quote.

use std::fs;
use std::path::Path;

use libtest_mimic::Failed;

use crate::outcome::Outcome;

/// A directive's text, and the line that it is on.
type Lines = Vec<(usize, String)>;

#[derive(Default)]
pub struct Expectations {
    pub file_name: String,
    pub flags: Vec<String>,
    pub args: Vec<String>,
    pub has_instances: bool,
    has_destructors: bool,
    depends_on_timing: bool,
    status: Option<i32>,
    output: Lines,
    errors: Lines,
    warnings: Lines,
    panics: Lines,
    trace: Lines,
}

impl Expectations {
    pub fn read(script: &Path) -> Result<Expectations, Failed> {
        let file_name = script.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let source = fs::read_to_string(script)?;
        let has_destructors = source.contains("def drop(")
            || script.parent().is_some_and(|folder| folder.ends_with("destructors"));
        let has_instances =
            has_destructors || ["@reference", "yield"].iter().any(|word| source.contains(word));
        let mut expected =
            Expectations { file_name, has_instances, has_destructors, ..Expectations::default() };
        for (number, line) in (1..).zip(source.lines()) {
            for (at, marker) in line.match_indices("// ") {
                if let Some((kind, text)) = line[at + marker.len()..].split_once(':')
                    && expected.add(kind, number, text.strip_prefix(' ').unwrap_or(text))?
                {
                    break;
                }
            }
        }
        Ok(expected)
    }

    /// False if `kind` is no directive.
    fn add(&mut self, kind: &str, line: usize, text: &str) -> Result<bool, Failed> {
        let words = text.split_whitespace().map(str::to_owned);
        match kind {
            "expect" => self.output.push((line, text.to_owned())),
            "error" => self.errors.push((line, text.to_lowercase())),
            "warning" => self.warnings.push((line, text.to_lowercase())),
            "panic" => self.panics.push((line, text.to_lowercase())),
            "trace" => self.trace.push((line, text.to_lowercase())),
            "status" => self.status = Some(text.trim().parse()?),
            "flags" => self.flags.extend(words),
            "args" => self.args.extend(words),
            "timing" => self.depends_on_timing = true,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn is_empty(&self) -> bool {
        let lists = [&self.output, &self.errors, &self.warnings, &self.panics];
        self.status.is_none() && lists.iter().all(|list| list.is_empty())
    }

    /// Whether it runs at all, and leaves the strategy open.
    pub fn can_be_traced(&self) -> bool {
        self.errors.is_empty() && !self.flags.iter().any(|flag| flag.starts_with("--memory"))
    }

    pub fn check_traced(mut self, mut outcome: Outcome) -> Result<(), String> {
        if self.depends_on_timing {
            return if matches!(outcome.status, 0 | 1) {
                Ok(())
            } else {
                Err(format!("status {}", outcome.status))
            };
        }
        if self.has_destructors {
            let mut lines: Vec<_> = outcome.stdout.lines().map(|line| format!("{line}\n")).collect();
            lines.sort();
            outcome.stdout = lines.concat();
            self.output.sort_by_key(|(_, text)| format!("{text}\n"));
        }
        self.check(&outcome)
    }

    pub fn check(&self, outcome: &Outcome) -> Result<(), String> {
        let usual = if self.errors.is_empty() { i32::from(!self.panics.is_empty()) } else { 2 };
        let status = self.status.unwrap_or(usual);
        if outcome.status != status {
            return Err(format!("status {}, expected {status}", outcome.status));
        }
        self.check_output(&outcome.stdout)?;
        self.check_messages(&outcome.stderr)?;
        self.check_trace(&outcome.stderr)
    }

    fn check_output(&self, stdout: &str) -> Result<(), String> {
        let mut printed = stdout.lines();
        for (line, text) in &self.output {
            match printed.next() {
                Some(found) if found == text => {}
                Some(found) => return Err(format!("line {line}: printed {found:?}, expected {text:?}")),
                None => return Err(format!("line {line}: printed nothing, expected {text:?}")),
            }
        }
        printed.next().map_or(Ok(()), |extra| Err(format!("also printed {extra:?}")))
    }

    fn check_messages(&self, stderr: &str) -> Result<(), String> {
        // The script's own name must not supply the words that are looked for.
        let messages = messages(&stderr.replace(&self.file_name, "<script>"));
        for (kind, wanted) in [("error", &self.errors), ("warning", &self.warnings), ("panic", &self.panics)]
        {
            let found: Vec<_> = messages.iter().filter(|message| message.starts_with(kind)).collect();
            for (line, text) in wanted {
                let place = if kind == "warning" { String::new() } else { format!("<script>:{line}:") };
                if !found.iter().any(|message| message.contains(text) && message.contains(&place)) {
                    return Err(format!("line {line}: no {kind} says {text:?}"));
                }
            }
            let is_counted = kind == if self.errors.is_empty() { "warning" } else { "error" };
            if is_counted && self.status != Some(2) && found.len() != wanted.len() {
                return Err(format!("{} of `{kind}`, expected {}", found.len(), wanted.len()));
            }
        }
        Ok(())
    }

    fn check_trace(&self, stderr: &str) -> Result<(), String> {
        let mut frames =
            stderr.lines().filter(|line| line.starts_with("  at ") || line.starts_with("  ... "));
        for (line, text) in &self.trace {
            if !frames.next().is_some_and(|frame| frame.to_lowercase().contains(text)) {
                return Err(format!("line {line}: the trace does not go on with {text:?}"));
            }
        }
        Ok(())
    }
}

/// Standard error in lower case and without quoted source, cut where each message starts.
fn messages(stderr: &str) -> Vec<String> {
    let is_quoted =
        |line: &str| line.split_once('|').is_some_and(|(margin, _)| margin.trim().parse::<u32>().is_ok());
    let mut messages: Vec<String> = Vec::new();
    for line in stderr.to_lowercase().split_inclusive('\n').filter(|line| !is_quoted(line)) {
        if ["error", "warning", "panic"].iter().any(|kind| line.starts_with(kind)) {
            messages.push(String::new());
        }
        if let Some(message) = messages.last_mut() {
            message.push_str(line);
        }
    }
    messages
}
