//! `zyn sim`: one simulated processor for each file, on shared blocks.

mod checks;
mod inputs;
mod report;
mod unit;
mod watch;

use std::io;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use zyn::Zyn;
use zyn_sim::map::Map;
use zyn_sim::{BlockKind, Speed, World};

use super::arguments::Compiler;
use super::input::has_colour;
use super::mlog::Target;
use super::output::{self, DATA_MODE, Destination};
use super::status::{FAILED, Step, error, tell};
use inputs::{Fill, Sensor};
use unit::Unit;
use watch::{Halt, Watcher};

#[derive(Args)]
pub struct Sim {
    /// Zyn programs, bundles or mlog text
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The kind of processor, which sets the speed
    #[arg(long, default_value = "logic", value_name = "KIND", ignore_case = true)]
    processor: Processor,
    /// End after this many ticks, of which a second has 60 [default: when all have stopped]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    /// Load each processor's code again after it stops, this many times. Memory stays.
    #[arg(long, default_value = "0", value_name = "N")]
    restarts: u64,
    /// Load numbers, one to a line, into a block from slot 0
    #[arg(long, value_name = "BLOCK=FILE", value_parser = Fill::parse)]
    fill: Vec<Fill>,
    /// Script a sensor, as in `vault1.@copper=10,20,30`. Its last reading repeats.
    #[arg(long, value_name = "BLOCK.PROPERTY=READINGS", value_parser = Sensor::parse)]
    sensor: Vec<Sensor>,
    /// Link a block. KIND is `cell`, `bank` or `message`, where the name does not say so.
    #[arg(long, value_name = "BLOCK[=KIND]", value_parser = inputs::parse_link)]
    link: Vec<(String, BlockKind)>,
    /// Print one JSON object in place of the text
    #[arg(long)]
    json: bool,
    /// Draw each block with its arrays, free slots and accesses
    #[arg(long)]
    map: bool,
    /// Write that map as a picture
    #[arg(long, value_name = "FILE")]
    map_svg: Option<PathBuf>,
    /// Print each step on standard error
    #[arg(long)]
    trace: bool,
    /// Report the steps of each source line, on standard error
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    pub compiler: Compiler,
}

#[derive(Clone, Copy, ValueEnum)]
enum Processor {
    /// 2 instructions a tick
    Micro,
    /// 8 instructions a tick
    Logic,
    /// 25 instructions a tick
    Hyper,
}

pub fn simulate(zyn: &Zyn, request: &Sim) -> Step<u8> {
    let mut picture = None;
    if let Some(path) = &request.map_svg {
        for input in request.files.iter().chain(request.fill.iter().map(|fill| &fill.file)) {
            picture = Some(Destination::new(path, input)?);
        }
    }
    let (mut world, units) = set_up(zyn, request)?;
    let mut watcher = Watcher::new(&units, request.json, request.trace);
    let halt = world.run_watched(request.ticks, &mut watcher).err();
    let record = watcher.finish();
    let fault = match halt {
        Some(Halt::OutputClosed) => return Ok(0),
        Some(Halt::OutputFailed(reason)) => {
            return Err(error(FAILED, format_args!("cannot write the output: {reason}")));
        }
        Some(Halt::Fault(panic)) => Some(panic),
        None => None,
    };

    let areas = report::areas(&units);
    let allocated: Vec<_> =
        units.iter().flat_map(Unit::regions).map(|it| (&*it.block, it.start..it.end)).collect();
    let map = Map::new(&world, &areas, &allocated);
    if request.json {
        output::print(&format!("{}\n", report::json(&world, &units, &record, fault.as_ref())))?;
        request.map.then(|| tell(map.text(has_colour(&io::stderr()))));
    } else if request.map {
        output::print(&format!("{}{}", record.line_end(), map.text(has_colour(&io::stdout()))))?;
    } else if io::IsTerminal::is_terminal(&io::stdout()) {
        output::print(record.line_end())?;
    }
    picture.map(|picture| picture.replace(map.svg().as_bytes(), DATA_MODE)).transpose()?;
    request.profile.then(|| tell(report::profile(&world, &units)));
    match fault {
        Some(panic) => tell(format_args!("{panic}\n")),
        None if request.json => return Ok(0),
        None => {
            tell(report::summary(&world, &units));
            return Ok(0);
        }
    }
    Ok(FAILED)
}

fn set_up(zyn: &Zyn, request: &Sim) -> Step<(World, Vec<Unit>)> {
    let speed = match request.processor {
        Processor::Micro => Speed::Micro,
        Processor::Logic => Speed::Logic,
        Processor::Hyper => Speed::Hyper,
    };
    let units: Vec<Unit> =
        request.files.iter().map(|file| Unit::load(zyn, file, request)).collect::<Step<_>>()?;
    let mut links = request.link.clone();
    let regions = units.iter().flat_map(Unit::regions);
    links.extend(regions.map(|region| (region.block.clone(), BlockKind::Memory(region.block_size))));
    let mut world = World::new();
    for (name, kind) in &links {
        inputs::link(&mut world, name, *kind)?;
    }
    let scripted = request.sensor.iter().filter(|sensor| !sensor.block.starts_with('@'));
    links.extend(scripted.map(|sensor| (sensor.block.clone(), inputs::kind_by_name(&sensor.block))));
    for unit in &units {
        let program = unit.parse(&links)?;
        if request.ticks.is_none() && !program.can_stop() {
            tell(format_args!("note: `{}` never stops; `--ticks` sets an end\n", unit.name));
        }
        world.add_processor(program, speed);
    }
    report::warn_of_clashes(&units);
    world.set_restarts(request.restarts);
    request
        .sensor
        .iter()
        .for_each(|sensor| world.script(&sensor.block, &sensor.property, sensor.readings.clone()));
    request.fill.iter().try_for_each(|fill| fill.load(&mut world))?;
    Ok((world, units))
}
