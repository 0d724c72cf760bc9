//! Runs one program in every way, and compares each with the interpreter at `-O0`.

use std::fmt;

use zyn::bytecode::{decode, encode, verify};
use zyn::{Diagnostic, Engine, Failure, Memory, Options, Output, Permissions, VerifiedModule, Zyn};

use crate::program::CALL_OF_WORK;

/// When collections happen.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Pace {
    /// As usual, which for so small a program is only at its end.
    Calm,
    /// After each `burden()` of the program.
    Burdened,
    Stressed,
}

/// What a run did.
#[derive(Clone, PartialEq)]
struct Record {
    output: String,
    panics: Vec<String>,
    status: i64,
    leaks: usize,
}

impl Record {
    /// Without what depends on when instances are freed. Each is still dropped once.
    fn untimed(&self) -> Record {
        let lines = self.output.lines().filter(|line| !line.starts_with("timing"));
        let (mut drops, rest): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("dropped"));
        drops.sort_unstable();
        let panics = self.panics.iter().take(1).cloned().collect();
        Record { output: [rest, drops].concat().join("\n"), panics, ..*self }
    }

    /// Of two stages that would each panic, a fused loop may meet either first. This keeps only their callers.
    fn without_stage(&self) -> Option<Record> {
        let [panic] = &self.panics[..] else { return None };
        let callers = panic.rsplit_once("at <closure>")?.1.split_once('\n')?.1;
        Some(Record { panics: vec![callers.to_owned()], ..self.clone() })
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Record { output, panics, status, leaks } = self;
        write!(f, "{output:.3000}\n{:.3000}\nstatus {status}, {leaks} leaked", panics.join("\n"))
    }
}

fn record(mut engine: impl Engine, pace: Pace) -> Record {
    if pace == Pace::Stressed {
        engine.context().heap().stress();
    }
    let outcome = engine.run();
    let panics = outcome.panics.iter().map(ToString::to_string).collect();
    let leaks = engine.context().count_leaks();
    Record { output: engine.context().output().take(), panics, status: outcome.status, leaks }
}

/// `burden()` takes a mebibyte for each letter.
fn arguments(pace: Pace) -> Vec<String> {
    vec![if pace == Pace::Burdened { "heavy" } else { "" }.into()]
}

pub fn engine() -> Zyn {
    let mut zyn = Zyn::new();
    zyn.allow(Permissions::ALL);
    zyn
}

pub struct Comparison<'a> {
    pub zyn: &'a Zyn,
    pub text: &'a str,
    /// Told of each way before it is tried, so that a crash can be laid at its door.
    pub announce: &'a dyn Fn(&str),
}

impl Comparison<'_> {
    /// Machine code takes most of the time, so `turn` picks one kind of it.
    pub fn run(&self, turn: u64) -> Result<(), String> {
        let plain = self.compile("-O0", Memory::Drop, false)?;
        let expected = self.interpret(&plain, Pace::Calm);
        if expected.leaks > 0 || !matches!(expected.status, 0 | 1) {
            return Err(expected.to_string());
        }
        (self.announce)(if expected.status == 0 { "-O0, to its end" } else { "-O0, to a panic" });
        let optimised = self.compile("optimised", Memory::Drop, true)?;
        same(&expected, &self.interpret(&optimised, Pace::Calm))?;

        (self.announce)("bundle");
        let bundle = decode(&encode(&optimised)).map_err(|error| error.to_string())?;
        same(&expected, &self.interpret(&verify(bundle).map_err(|error| error.to_string())?, Pace::Calm))?;
        self.at_compile_time(&expected)?;

        let untimed = expected.untimed();
        self.at_each_pace("drop", &untimed, |pace| self.interpret(&optimised, pace))?;
        let traced = self.compile("gc", Memory::Gc, true)?;
        self.at_each_pace("gc", &untimed, |pace| self.interpret(&traced, pace))?;
        let has_instances = self.text.contains("@reference");
        if turn.is_multiple_of(3) {
            let traced = self.compile("gc -O0", Memory::Gc, false)?;
            self.at_each_pace("gc -O0", &untimed, |pace| self.interpret(&traced, pace))?;
        }
        if let Ok(owned) = self.compile_if_accepted("owned", self.text, Memory::Owned, true)? {
            (self.announce)(if has_instances { "owned, with instances" } else { "owned, without instances" });
            same(&untimed, &self.interpret(&owned, Pace::Calm).untimed())?;
        }

        #[cfg(feature = "native")]
        match turn % 8 {
            0 => self.as_machine_code("native -O0", &plain, Some(&expected), &untimed)?,
            1..5 if has_instances => self.as_machine_code("native gc", &traced, None, &untimed)?,
            _ => self.as_machine_code("native", &optimised, Some(&expected), &untimed)?,
        }
        Ok(())
    }

    fn at_each_pace(&self, way: &str, untimed: &Record, run: impl Fn(Pace) -> Record) -> Result<(), String> {
        [Pace::Burdened, Pace::Stressed].into_iter().try_for_each(|pace| {
            (self.announce)(&format!("{way}, {pace:?}"));
            same(untimed, &run(pace).untimed())
        })
    }

    /// The call may be refused as impure. A panic is an error with the same message.
    fn at_compile_time(&self, expected: &Record) -> Result<(), String> {
        if !self.text.contains(CALL_OF_WORK[0]) {
            return Ok(());
        }
        let text = self.text.replace(CALL_OF_WORK[0], CALL_OF_WORK[1]);
        let message = expected.panics.first().and_then(|panic| panic.lines().next()?.strip_prefix("panic: "));
        match self.compile_if_accepted("comptime", &text, Memory::Drop, true)? {
            Ok(module) => same(expected, &self.interpret(&module, Pace::Calm))?,
            Err(errors) if message.is_some_and(|message| errors.contains(message)) => {}
            Err(errors) if errors.contains("cannot be evaluated while compiling") => return Ok(()),
            Err(errors) => return Err(errors),
        }
        (self.announce)("comptime, accepted");
        Ok(())
    }

    #[cfg(feature = "native")]
    fn as_machine_code(
        &self,
        way: &str,
        module: &VerifiedModule,
        exactly: Option<&Record>,
        untimed: &Record,
    ) -> Result<(), String> {
        (self.announce)(way);
        let program = self.zyn.compile_native(module).map_err(|error| error.to_string())?;
        let run =
            |pace| record(self.zyn.load_native(&program, arguments(pace), Output::captured()).unwrap(), pace);
        exactly.map_or(Ok(()), |expected| same(expected, &run(Pace::Calm)))?;
        self.at_each_pace(way, untimed, run)
    }

    fn compile(&self, way: &str, memory: Memory, optimize: bool) -> Result<VerifiedModule, String> {
        self.compile_if_accepted(way, self.text, memory, optimize)?
    }

    /// The inner error is a refusal, and the outer a fault of the compiler.
    fn compile_if_accepted(
        &self,
        way: &str,
        text: &str,
        memory: Memory,
        optimize: bool,
    ) -> Result<Result<VerifiedModule, String>, String> {
        (self.announce)(way);
        let options = Options { memory, optimize, ..Options::default() };
        match self.zyn.compile("generated.zyn".into(), text.into(), options) {
            (Ok(module), _) => Ok(Ok(module)),
            (Err(Failure::Internal(error)), _) => Err(format!("the verifier refused\n{error}")),
            (Err(_), mut report) => {
                report.diagnostics.retain(Diagnostic::is_error);
                Ok(Err(report.render(false)))
            }
        }
    }

    fn interpret(&self, module: &VerifiedModule, pace: Pace) -> Record {
        record(self.zyn.load(module, arguments(pace), Output::captured()).unwrap(), pace)
    }
}

fn same(expected: &Record, found: &Record) -> Result<(), String> {
    if expected == found || expected.without_stage().is_some_and(|it| Some(it) == found.without_stage()) {
        Ok(())
    } else {
        Err(format!("a difference\n-- expected\n{expected}\n-- found\n{found}"))
    }
}
