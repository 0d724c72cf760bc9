//! Where a run spends its time. The VM notes each line as it comes to it, and a thread samples that note.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use zyn_bytecode::Module;
use zyn_vm::Vm;

const INTERVAL: Duration = Duration::from_micros(500);

/// Time in the library counts for the line that called it, and time in inlined code for that code.
#[derive(Debug, Default)]
pub struct Profile {
    pub total: Duration,
    /// By file and function.
    pub functions: BTreeMap<(String, String), Duration>,
    /// By file and line.
    pub lines: BTreeMap<(String, u32), Duration>,
}

/// `run` must run the VM, which has not run yet and was loaded from `module`.
pub fn profile<'m, T>(module: &Module, mut vm: Vm<'m>, run: impl FnOnce(Vm<'m>) -> T) -> (T, Profile) {
    let (current, is_done) = (vm.note_sites(), AtomicBool::new(false));
    let sample = || {
        let (mut times, mut last) = (vec![Duration::ZERO; module.sites.len()], Instant::now());
        while !is_done.load(Ordering::Relaxed) {
            std::thread::sleep(INTERVAL);
            let before = std::mem::replace(&mut last, Instant::now());
            if let Some(time) = times.get_mut(current.load(Ordering::Relaxed) as usize) {
                *time += last - before;
            }
        }
        times
    };
    let (result, times) = std::thread::scope(|scope| {
        let sampler = scope.spawn(sample);
        let result = run(vm);
        is_done.store(true, Ordering::Relaxed);
        (result, sampler.join().unwrap_or_default())
    });
    let mut profile = Profile::default();
    for (site, time) in module.sites.iter().zip(times).filter(|(_, time)| !time.is_zero()) {
        let [file, function] = [site.file, site.function].map(|text| module.texts[text.index()].clone());
        profile.total += time;
        *profile.functions.entry((file.clone(), function)).or_default() += time;
        *profile.lines.entry((file, site.line)).or_default() += time;
    }
    (result, profile)
}
