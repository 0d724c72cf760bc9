//! What is said after a run: the summary, the profile and the JSON object.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use serde_json::{Value as Json, json};
use zyn::Panic;
use zyn_bytecode::printable;
use zyn_mlog::{Kind, Part, Placed};
use zyn_sim::map::Area;
use zyn_sim::{TICKS_PER_SECOND, Value, World};

use super::unit::Unit;
use super::watch::Record;
use crate::command::status::tell;

const SOURCE_CHARS: usize = 70;

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn summary(world: &World, units: &[Unit]) -> String {
    let mut out = String::new();
    for (unit, processor) in units.iter().zip(world.processors()) {
        let instructions = counted(processor.counts().len() as u64, "instruction");
        let state = if processor.has_stopped() { "stopped" } else { "still running" };
        _ = write!(out, "{}: {instructions}, {}, {state}", unit.name, counted(processor.steps(), "step"));
        _ = match processor.unflushed().chars().count() {
            0 => writeln!(out),
            count => writeln!(out, ", with {} not flushed", counted(count as u64, "character")),
        };
    }
    let seconds = world.ticks() as f64 / f64::from(TICKS_PER_SECOND);
    _ = writeln!(out, "{}, or {seconds:.2} s in the game", counted(world.ticks(), "tick"));
    out
}

pub fn profile(world: &World, units: &[Unit]) -> String {
    let (mut out, mut texts) = (String::new(), BTreeMap::new());
    for (unit, processor) in units.iter().zip(world.processors()) {
        let mut lines: BTreeMap<Option<(&str, u32)>, u64> = BTreeMap::new();
        for (span, &count) in
            processor.program().spans().iter().zip(processor.counts()).filter(|it| *it.1 > 0)
        {
            *lines.entry(unit.origin(span.start)).or_default() += count;
        }
        let mut rows: Vec<_> = lines.into_iter().collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.1));
        _ = writeln!(out, "{:>10} {:>6}  line of {}", "steps", "share", unit.name);
        for (origin, steps) in rows {
            let place = origin.map_or("(the compiler's own code)".to_owned(), |(file, line)| {
                let read =
                    || Path::new(file).is_file().then(|| zyn::read_source(Path::new(file)).ok()).flatten();
                let text: &String = texts.entry(file).or_insert_with(|| read().unwrap_or_default());
                let source = text.lines().nth((line as usize).saturating_sub(1)).unwrap_or_default();
                format!("{file}:{line}  {}", source.trim().chars().take(SOURCE_CHARS).collect::<String>())
            });
            let share = 100.0 * steps as f64 / processor.steps() as f64;
            _ = writeln!(out, "{steps:>10} {share:>5.1}%  {}", printable(place.trim_end()));
        }
        out.push('\n');
    }
    out
}

fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Heap | Kind::Segments => "heap",
        Kind::Split => "split",
        Kind::Large => "large",
        Kind::Internal => "internal",
    }
}

/// Its arrays and external variables, and then what its code keeps for itself.
fn placed(unit: &Unit) -> impl Iterator<Item = (&Placed, bool)> {
    unit.zyn.iter().flat_map(|(_, compiled)| {
        compiled.layout.iter().map(|it| (it, false)).chain(compiled.reserved.iter().map(|it| (it, true)))
    })
}

/// What several programs declare alike is there once.
pub fn areas(units: &[Unit]) -> Vec<Area> {
    let mut areas = Vec::new();
    for (placed, is_reserved) in units.iter().flat_map(placed) {
        let part = |part: &Part| (part.block.clone(), part.start..part.start + part.len);
        let steps = counted(placed.steps.into(), "step");
        let kind =
            if is_reserved { "reserved".to_owned() } else { format!("{}, {steps}", kind_name(placed.kind)) };
        let area = Area {
            name: placed.name.clone(),
            kind,
            slots: placed.slots,
            parts: placed.parts.iter().map(part).collect(),
        };
        if !areas.contains(&area) {
            areas.push(area);
        }
    }
    areas
}

/// Two programs may use the same slots only for the same item of a public heap.
pub fn warn_of_clashes(units: &[Unit]) {
    let is_public = |unit: &Unit, part: &Part| {
        let heaps = unit.zyn.iter().flat_map(|(module, _)| &module.placement.heaps);
        let mut regions = heaps.filter(|heap| heap.is_public).flat_map(|heap| &heap.regions);
        regions.any(|region| region.block == part.block && (region.start..region.end).contains(&part.start))
    };
    let parts =
        |unit| placed(unit).flat_map(|(placed, _)| placed.parts.iter().map(|part| (&placed.name, part)));
    for (index, second) in units.iter().enumerate() {
        for first in &units[..index] {
            let mut pairs = parts(first).flat_map(|one| parts(second).map(move |other| (one, other)));
            let clash = pairs.find(|&((_, a), (_, b))| {
                let overlap = a.block == b.block && a.start < b.start + b.len && b.start < a.start + a.len;
                overlap && !(a == b && is_public(first, a) && is_public(second, b))
            });
            if let Some(((one, part), (other, _))) = clash {
                tell(format_args!(
                    "warning: `{one}` of {} and `{other}` of {} overlap in `{}`\n  \
                     = help: Give each program its own blocks, or declare the same items in a public heap.\n",
                    first.name, second.name, part.block
                ));
            }
        }
    }
}

fn slot(value: &Value) -> Json {
    match *value {
        Value::Null => Json::Null,
        Value::Number(number) if number.fract() == 0.0 && number.abs() < 1e18 => json!(number as i64),
        Value::Number(number) => json!(number),
        Value::Text(_) => json!(value.printed()),
        _ => json!({ "object": value.to_string() }),
    }
}

pub fn json(world: &World, units: &[Unit], record: &Record, fault: Option<&Panic>) -> Json {
    let processors = units.iter().zip(world.processors()).map(|(unit, processor)| {
        json!({
            "file": unit.name,
            "instructions": processor.counts().len(),
            "steps": processor.steps(),
            "stopped": processor.has_stopped(),
        })
    });
    let memories = world.blocks().iter().filter(|block| !block.slots.is_empty());
    let memory =
        memories.map(|block| (block.name.to_string(), block.slots.iter().map(slot).collect::<Json>()));
    let layout = units.iter().enumerate().flat_map(|(processor, unit)| {
        placed(unit).filter(|(_, is_reserved)| !is_reserved).map(move |(placed, _)| {
            let parts =
                placed.parts.iter().map(|it| json!({ "block": it.block, "start": it.start, "len": it.len }));
            json!({
                "name": placed.name,
                "kind": kind_name(placed.kind),
                "parts": parts.collect::<Json>(),
                "processor": processor,
                "steps": placed.steps,
            })
        })
    });
    let actions = record
        .actions
        .iter()
        .map(|it| json!({ "tick": it.tick, "processor": it.processor, "text": it.text }));
    json!({
        "output": record.output,
        "ticks": world.ticks(),
        "processors": processors.collect::<Json>(),
        "memory": memory.collect::<Json>(),
        "layout": layout.collect::<Json>(),
        "actions": actions.collect::<Json>(),
        "panic": fault.map(Panic::to_string),
    })
}
