//! Stack traces. An engine reports the site of each frame as it unwinds; inlined calls are expanded,
//! library code is left out, and only the two ends of a long trace are ever held.

use std::collections::VecDeque;
use std::{fmt, iter};

use zyn_bytecode::{Module, Site, SiteId};

const INNERMOST: usize = 12;
const OUTERMOST: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub function: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// The calls in progress, from the innermost outwards.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    pub innermost: Vec<Frame>,
    /// The number of frames between `innermost` and `outermost`.
    pub omitted: usize,
    pub outermost: Vec<Frame>,
}

impl Trace {
    pub fn frames(&self) -> impl Iterator<Item = &Frame> {
        self.innermost.iter().chain(&self.outermost)
    }

    /// As if `callers` had called its outermost frame.
    pub(crate) fn followed_by(self, callers: Trace) -> Trace {
        let count = self.frames().chain(callers.frames()).count();
        let mut frames = [self.innermost, self.outermost, callers.innermost, callers.outermost].concat();
        let outermost = frames.split_off(count.min(INNERMOST).max(count.saturating_sub(OUTERMOST)));
        let omitted = self.omitted + callers.omitted + frames.len().saturating_sub(INNERMOST);
        frames.truncate(INNERMOST);
        Trace { innermost: frames, omitted, outermost }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Panic {
    pub message: String,
    pub trace: Trace,
}

pub struct TraceBuilder<'m> {
    module: &'m Module,
    innermost: Vec<&'m Site>,
    omitted: usize,
    outermost: VecDeque<&'m Site>,
}

impl<'m> TraceBuilder<'m> {
    pub fn new(module: &'m Module) -> TraceBuilder<'m> {
        TraceBuilder { module, innermost: Vec::new(), omitted: 0, outermost: VecDeque::new() }
    }

    /// Adds the caller of the frame that was added last.
    pub fn push(&mut self, site: SiteId) {
        let sites = &self.module.sites;
        let chain = iter::successors(Some(&sites[site.index()]), |site| Some(&sites[site.caller?.index()]));
        for site in chain.filter(|site| !site.hidden) {
            if self.innermost.len() < INNERMOST {
                self.innermost.push(site);
                continue;
            }
            if self.outermost.len() == OUTERMOST {
                self.outermost.pop_front();
                self.omitted += 1;
            }
            self.outermost.push_back(site);
        }
    }

    pub fn finish(self) -> Trace {
        let frame = |site: &Site| Frame {
            function: self.module.texts[site.function.index()].clone(),
            file: self.module.texts[site.file.index()].clone(),
            line: site.line,
            column: site.column,
        };
        Trace {
            innermost: self.innermost.into_iter().map(frame).collect(),
            omitted: self.omitted,
            outermost: self.outermost.into_iter().map(frame).collect(),
        }
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "at {} ({}:{}:{})", self.function, self.file, self.line, self.column)
    }
}

/// The message on the first line, and one frame on each line after it. No newline ends it.
impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "panic: {}", self.message)?;
        self.trace.innermost.iter().try_for_each(|frame| write!(f, "\n  {frame}"))?;
        match self.trace.omitted {
            0 => {}
            1 => write!(f, "\n  ... 1 more call")?,
            omitted => write!(f, "\n  ... {omitted} more calls")?,
        }
        self.trace.outermost.iter().try_for_each(|frame| write!(f, "\n  {frame}"))
    }
}
