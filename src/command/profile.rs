//! The report of `zyn run --profile`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use zyn::Profile;
use zyn_bytecode::printable;

const ROWS: usize = 15;
const SOURCE_CHARS: usize = 70;

pub fn report(profile: &Profile) -> String {
    let mut out = format!("\nprofile: {:.0} ms\n", profile.total.as_secs_f64() * 1e3);
    table(&mut out, "function", profile.total, &profile.functions, |(file, function)| {
        format!("{function} ({file})")
    });
    table(&mut out, "line", profile.total, &profile.lines, |(file, line)| {
        let path = Some(Path::new(file)).filter(|path| path.is_file());
        let text = path.and_then(|path| zyn::read_source(path).ok()).unwrap_or_default();
        let source = text.lines().nth((*line as usize).saturating_sub(1)).unwrap_or_default();
        format!("{file}:{line}  {}", source.trim().chars().take(SOURCE_CHARS).collect::<String>())
    });
    out
}

fn table<K>(
    out: &mut String,
    heading: &str,
    total: Duration,
    times: &BTreeMap<K, Duration>,
    name: impl Fn(&K) -> String,
) {
    let mut rows: Vec<_> = times.iter().collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.1));
    _ = writeln!(out, "\n{:>9} {:>6}  {heading}", "ms", "share");
    for (key, time) in rows.into_iter().take(ROWS) {
        let (milliseconds, share) = (time.as_secs_f64() * 1e3, 100.0 * time.div_duration_f64(total));
        _ = writeln!(out, "{milliseconds:>9.1} {share:>5.1}%  {}", printable(name(key).trim_end()));
    }
}
