//! `zyn build --target mlog`: text for a Mindustry processor.

use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::PossibleValuesParser;
use zyn::{Module, Options, Purpose, VerifiedModule, Zyn};
use zyn_bytecode::SiteId;
use zyn_mlog::{Compiled, Kind, Placed, Problem};
use zyn_sim::MOST_INSTRUCTIONS;
use zyn_source::{Diagnostic, Severity, Sources, Span};

use super::input;
use super::output::{self, DATA_MODE, Destination};
use super::status::{REFUSED, Step, error, tell};

const EXTENSION: &str = "mlog";
/// The first build of version 7, which brought `stop`.
const OLDEST_BUILD: i64 = 136;

#[derive(Args, Clone, Default)]
pub struct Target {
    /// The oldest build of Mindustry that must run the mlog [default: 160]
    #[arg(long, value_name = "BUILD", value_parser = clap::value_parser!(u32).range(OLDEST_BUILD..))]
    pub game_build: Option<u32>,
    /// Silence a warning about the mlog
    #[arg(long, value_name = "WARNING", value_parser = PossibleValuesParser::new(zyn_mlog::WARNINGS))]
    pub allow: Vec<String>,
}

pub fn build(zyn: &Zyn, file: &Path, path: Option<PathBuf>, options: Options, target: &Target) -> Step<u8> {
    let path = path.unwrap_or_else(|| file.with_extension(EXTENSION));
    if input::is_bundle(&path) {
        let reason = "that is the name of a bundle, which `zyn compile` makes";
        return Err(error(REFUSED, format_args!("cannot write `{}`: {reason}", path.display())));
    }
    let destination = (path != Path::new("-")).then(|| Destination::new(&path, file)).transpose()?;
    let (_, compiled) = compile(zyn, file, options, target)?;
    match destination {
        Some(destination) => destination.replace(compiled.text.as_bytes(), DATA_MODE)?,
        None => output::print(&compiled.text)?,
    };
    tell(summary(&compiled));
    Ok(0)
}

/// Prints the errors and warnings.
pub fn compile(
    zyn: &Zyn,
    file: &Path,
    options: Options,
    target: &Target,
) -> Step<(VerifiedModule, Compiled)> {
    // Closures and streams exist on a processor only once the optimiser has taken them apart.
    let module = input::load(zyn, file, Options { purpose: Purpose::Processor, optimize: true, ..options })?;
    let mut wishes = zyn_mlog::Options::default();
    wishes.game_build = target.game_build.unwrap_or(wishes.game_build);
    wishes.optimize = options.optimize;
    let report = |severity, problem: &Problem| {
        tell(describe(&module, severity, &problem.title, problem.site, problem.hint.as_deref()));
    };
    let compiled = zyn_mlog::compile(&module, wishes).map_err(|problem| {
        report(Severity::Error, &problem);
        REFUSED
    })?;
    let is_allowed = |warning: &Problem| target.allow.iter().any(|allowed| Some(&**allowed) == warning.code);
    for warning in compiled.warnings.iter().filter(|warning| !is_allowed(warning)) {
        report(Severity::Warning, warning);
    }
    Ok((module, compiled))
}

/// A diagnostic that quotes the source, if the file of the site can still be read.
pub fn describe(
    module: &Module,
    severity: Severity,
    title: &str,
    site: Option<SiteId>,
    hint: Option<&str>,
) -> String {
    let site = site.map(|site| module.sites[site.index()]).filter(|site| !site.hidden);
    let quoted = site.and_then(|site| {
        let (name, mut sources) = (&module.texts[site.file.index()], Sources::default());
        let text = Path::new(name).is_file().then(|| zyn::read_source(Path::new(name)))?.ok()?;
        let file = sources.add(name.clone(), text.into(), false);
        let (start, end) = word_at(&sources.file(file).text, site.line, site.column)?;
        let diagnostic = Diagnostic::error(title, Span { file, start, end }, "");
        let diagnostic = Diagnostic { severity, hint: hint.map(str::to_owned), ..diagnostic };
        Some(zyn_source::render(&[diagnostic], &sources, input::has_colour(&io::stderr())))
    });
    quoted.unwrap_or_else(|| {
        let level = if severity == Severity::Error { "error" } else { "warning" };
        let place = site
            .map(|site| format!(" --> {}:{}:{}\n", module.texts[site.file.index()], site.line, site.column));
        let hint = hint.map(|hint| format!("  = help: {hint}\n"));
        format!("{level}: {title}\n{}{}", place.unwrap_or_default(), hint.unwrap_or_default())
    })
}

/// The bytes of the word, or else the character, that starts there.
fn word_at(text: &str, line: u32, column: u32) -> Option<(u32, u32)> {
    let line_start: usize =
        text.split_inclusive('\n').take(line.checked_sub(1)? as usize).map(str::len).sum();
    let (offset, first) = text[line_start..].char_indices().nth(column.checked_sub(1)? as usize)?;
    let (start, is_word) =
        (line_start + offset, |character: char| character.is_alphanumeric() || character == '_');
    let len = text[start..].len() - text[start..].trim_start_matches(is_word).len();
    Some((start as u32, (start + len.max(first.len_utf8())) as u32))
}

fn summary(compiled: &Compiled) -> String {
    let mut text = format!("{} of {MOST_INSTRUCTIONS} instructions\n", compiled.instructions.len());
    let width =
        compiled.layout.iter().chain(&compiled.reserved).map(|placed| placed.name.len()).max().unwrap_or(0);
    for placed in &compiled.layout {
        let steps = if placed.steps == 1 { "step" } else { "steps" };
        _ = writeln!(text, "  {:width$}  {}; {} {steps} an access", placed.name, place(placed), placed.steps);
    }
    for placed in &compiled.reserved {
        _ = writeln!(text, "  {:width$}  {}", placed.name, place(placed));
    }
    text
}

fn place(placed: &Placed) -> String {
    let part = |part: &zyn_mlog::Part| format!("{}[{}..{}]", part.block, part.start, part.start + part.len);
    match placed.kind {
        Kind::Internal => "in the processor".to_owned(),
        _ => placed.parts.iter().map(part).collect::<Vec<_>>().join(", "),
    }
}
