//! What `zyn run` can show of a program's memory: `--stats`, `--gc-stress` and `--check-leaks`.

use std::cell::Cell;

use zyn::Report;
use zyn_runtime::{Context, Statistics};

use super::ending::Observer;
use super::status::{LEAKED, Step, tell};

#[derive(Default)]
pub struct Watch {
    pub stats: bool,
    pub stress: bool,
    pub check_leaks: bool,
    /// How many allocation sites there are, and how many of them escape. A bundle does not say.
    pub sites: Cell<Option<(usize, usize)>>,
}

impl Watch {
    pub fn note_sites(&self, report: &Report) {
        let escaping = report.allocations.iter().filter(|site| site.escape.is_some()).count();
        self.sites.set(Some((report.allocations.len(), escaping)));
    }

    fn table(&self, counted: Statistics) -> String {
        let sites = self.sites.get().map(|(all, escaping)| {
            (
                "allocation sites",
                format!("{all} examined, {} eliminated, {escaping} escaping", all - escaping),
            )
        });
        let rows = sites.into_iter().chain([
            ("allocations", counted.allocations.to_string()),
            ("frees", counted.frees.to_string()),
            ("retains", format!("{} ({} of instances)", counted.retains, counted.instance_retains)),
            ("collections", format!("{} ({} full)", counted.collections, counted.full_collections)),
            ("longest pause", format!("{:.3} ms", counted.longest_pause.as_secs_f64() * 1e3)),
            ("peak heap", format!("{} KiB", counted.peak_bytes.div_ceil(1024))),
        ]);
        rows.map(|(name, value)| format!("{name:<18}{value}\n")).collect()
    }
}

impl Observer for Watch {
    fn before(&self, context: &mut Context) {
        if self.stats {
            context.heap().start_counting();
        }
        if self.stress {
            context.heap().stress();
        }
    }

    fn after(&self, context: &mut Context) -> Step<()> {
        if self.stats {
            tell(self.table(context.heap().statistics()));
        }
        let leaks = if self.check_leaks { context.count_leaks() } else { 0 };
        if leaks > 0 {
            let objects = if leaks == 1 { "object is" } else { "objects are" };
            tell(format_args!("leak: {leaks} {objects} still live at exit\n"));
            return Err(LEAKED);
        }
        Ok(())
    }
}
