//! Instruction counts under Callgrind, which show changes too small for a clock. `.ci/instructions` runs
//! them, and compares them with their baselines.

use std::path::PathBuf;
use std::sync::LazyLock;

use iai_callgrind::{Command, binary_benchmark, binary_benchmark_group, main};
use zyn_bench::{generate, programs, workspace};

static ZYN: LazyLock<PathBuf> = LazyLock::new(|| workspace::build_zyn().expect("zyn builds"));

fn run_program(name: &str, arguments: &[&str]) -> Command {
    Command::new(&*ZYN).arg(programs::source(name, "zyn")).args(arguments).build()
}

#[binary_benchmark]
#[bench::floats("mandelbrot", &["150"])]
#[bench::arrays("fannkuch", &["8", "40320"])]
#[bench::fields("nbody", &["10000"])]
fn dispatch(name: &str, arguments: &[&str]) -> Command {
    run_program(name, arguments)
}

#[binary_benchmark]
#[bench::direct("fib", &["27"])]
#[bench::dynamic("scheduler", &["50000"])]
#[bench::results("interpreter", &["100", "20"])]
fn calls(name: &str, arguments: &[&str]) -> Command {
    run_program(name, arguments)
}

#[binary_benchmark]
#[bench::instances("binary_trees", &["12"])]
#[bench::strings("word_count", &["2000", "5"])]
fn allocation(name: &str, arguments: &[&str]) -> Command {
    run_program(name, arguments)
}

#[binary_benchmark]
#[bench::by_hand("by_hand")]
#[bench::fused("fused")]
fn pipeline(form: &str) -> Command {
    let script = programs::source("pipeline", "zyn").with_file_name(form).with_extension("zyn");
    Command::new(&*ZYN).arg(script).arg("10000000").build()
}

#[binary_benchmark]
#[bench::hello("hello")]
#[bench::one_line("one_line")]
fn startup(name: &str) -> Command {
    run_program(name, &[])
}

#[binary_benchmark]
#[bench::many_functions("many_functions", generate::many_functions)]
#[bench::long_top_level("long_top_level", generate::long_top_level)]
fn compile(name: &str, script: fn(usize) -> String) -> Command {
    let path = workspace::write_script(name, &script(1_000)).expect("the script can be saved");
    Command::new(&*ZYN).arg(path).build()
}

binary_benchmark_group!(name = interpreter; benchmarks = dispatch, calls, allocation, pipeline);
binary_benchmark_group!(name = compiler; benchmarks = startup, compile);
main!(binary_benchmark_groups = interpreter, compiler);
