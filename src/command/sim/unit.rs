//! The code of one processor, and where each of its instructions came from.

use std::io;
use std::ops::Range;
use std::path::Path;

use zyn::{VerifiedModule, Zyn};
use zyn_bytecode::placement::Region;
use zyn_bytecode::{Site, SiteId};
use zyn_mlog::Compiled;
use zyn_sim::{BlockKind, Problem, Program};
use zyn_source::{Diagnostic, FileId, Severity, Sources, Span, render};

use super::Sim;
use crate::command::input::{self, has_colour};
use crate::command::mlog;
use crate::command::status::{REFUSED, Step, tell};

pub struct Unit {
    pub name: String,
    /// Its one file is the mlog text.
    sources: Sources,
    pub zyn: Option<(VerifiedModule, Compiled)>,
}

impl Unit {
    pub fn load(zyn: &Zyn, file: &Path, request: &Sim) -> Step<Unit> {
        let is_source = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zyn"));
        let compiled = (is_source || input::is_bundle(file))
            .then(|| mlog::compile(zyn, file, request.compiler.options(), &request.target))
            .transpose()?;
        let text = match &compiled {
            Some((_, compiled)) => compiled.text.clone(),
            None => zyn::read_source(file).map_err(|reason| input::unreadable(file, &reason))?,
        };
        let (name, mut sources) = (file.display().to_string(), Sources::default());
        sources.add(name.clone(), text.into(), false);
        Ok(Unit { name, sources, zyn: compiled })
    }

    pub fn text(&self) -> &str {
        &self.sources.file(FileId(0)).text
    }

    /// Those of its heaps and its stack.
    pub fn regions(&self) -> impl Iterator<Item = &Region> {
        let placement = self.zyn.iter().map(|(module, _)| &module.placement);
        placement.flat_map(|placement| {
            let heaps = placement.heaps.iter().flat_map(|heap| &heap.regions);
            heaps.chain(placement.stack.iter().flat_map(|stack| &stack.regions))
        })
    }

    pub fn parse(&self, links: &[(String, BlockKind)]) -> Step<Program> {
        let links: Vec<(&str, BlockKind)> = links.iter().map(|(name, kind)| (name.as_str(), *kind)).collect();
        let describe = |problem: &Problem, severity| {
            tell(self.describe(severity, &problem.title, problem.span.clone(), problem.hint));
        };
        let program = Program::parse_with_links(self.text(), &links).map_err(|problem| {
            describe(&problem, Severity::Error);
            REFUSED
        })?;
        program
            .warnings()
            .iter()
            .take(zyn_source::limits::DIAGNOSTICS_SHOWN)
            .for_each(|it| describe(it, Severity::Warning));
        Ok(program)
    }

    fn line_at(&self, offset: usize) -> u32 {
        self.sources.file(FileId(0)).position(offset as u32).line
    }

    /// Of the instruction at an offset of the text, which has one to a line if it was compiled.
    fn site_at(&self, offset: usize) -> Option<(&VerifiedModule, SiteId)> {
        let (module, compiled) = self.zyn.as_ref()?;
        Some((module, compiled.instructions.get(self.line_at(offset) as usize - 1)?.site?))
    }

    /// The file and line that a user wrote, if there is one.
    pub fn origin(&self, offset: usize) -> Option<(&str, u32)> {
        if self.zyn.is_none() {
            return Some((&self.name, self.line_at(offset)));
        }
        let (module, site) = self.site_at(offset)?;
        let Site { file, line, hidden, .. } = module.sites[site.index()];
        (!hidden).then(|| (module.texts[file.index()].as_str(), line))
    }

    /// A diagnostic for a part of the text, at the Zyn line if it has one.
    pub fn describe(
        &self,
        severity: Severity,
        title: &str,
        span: Range<usize>,
        hint: Option<&str>,
    ) -> String {
        if let Some((module, site)) = self.site_at(span.start) {
            return mlog::describe(module, severity, title, Some(site), hint);
        }
        let span = Span { file: FileId(0), start: span.start as u32, end: span.end as u32 };
        let diagnostic =
            Diagnostic { severity, hint: hint.map(String::from), ..Diagnostic::error(title, span, "") };
        render(&[diagnostic], &self.sources, has_colour(&io::stderr()))
    }
}
