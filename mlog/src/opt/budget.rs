//! Spends the instructions that a processor has to spare on what saves the most steps.

use super::inline::{CallSite, call_sites, inline_freely, splice};
use super::unroll::{self, Unrolling};
use super::{Stage, optimize};
use crate::ir::{Calls, Program};
use crate::limits::INSTRUCTIONS;

/// Each pass can inline one more level of calls, or write out one more level of loops.
const PASSES: usize = 3;
const TRIES: usize = 3;
/// The jumps there and back, and the address to return to.
const CALL_STEPS: f64 = 3.0;
/// A call that runs less often than this is not worth any room.
const RARE_CALL: f64 = 2.0;

/// `measure` gives the final number of instructions, or `None` if the program cannot be finished.
pub fn spend(program: &mut Program, stage: Stage, measure: impl Fn(&Program) -> Option<usize>) {
    let Some(mut size) = measure(program).filter(|&size| size <= INSTRUCTIONS) else { return };
    for change in [inline, unroll] {
        for _ in 0..PASSES {
            // Growth is only estimated, so a try that turns out too large is made again with less room.
            let grown = (0..TRIES).map_while(|tries| {
                let mut copy = program.clone();
                change(&mut copy, (INSTRUCTIONS - size) >> tries).then(|| {
                    optimize(&mut copy, stage);
                    measure(&copy).filter(|&size| size <= INSTRUCTIONS).map(|size| (copy, size))
                })
            });
            let Some(grown) = grown.flatten().next() else { break };
            (*program, size) = grown;
        }
    }
}

/// The best buys that fit, in their first order.
fn choose<T>(offers: Vec<T>, mut room: usize, terms: impl Fn(&T) -> (f64, usize)) -> Vec<T> {
    let mut offers: Vec<_> =
        offers.into_iter().enumerate().map(|(at, offer)| (terms(&offer), at, offer)).collect();
    let worth = |(saved, growth): (f64, usize)| saved / growth.max(1) as f64;
    offers.sort_by(|a, b| worth(b.0).total_cmp(&worth(a.0)));
    offers.retain(|((_, growth), ..)| room.checked_sub(*growth).map(|left| room = left).is_some());
    offers.sort_by_key(|offer| offer.1);
    offers.into_iter().map(|offer| offer.2).collect()
}

fn inline(program: &mut Program, room: usize) -> bool {
    let calls = Calls::of(program);
    let frequencies = calls.frequencies(program);
    let frequency = |site: &CallSite| frequencies[site.caller][site.block];
    let mut sites = call_sites(program);
    sites.retain(|site| !calls.is_recursive(site.callee) && frequency(site) >= RARE_CALL);
    let sites =
        choose(sites, room, |site| (CALL_STEPS * frequency(site), program.functions[site.callee].size()));
    let bodies = program.functions.clone();
    sites.iter().for_each(|&site| splice(program, site, &bodies[site.callee].blocks));
    super::tidy(program);
    inline_freely(program, 0, |_| false);
    !sites.is_empty()
}

fn unroll(program: &mut Program, room: usize) -> bool {
    let chosen =
        choose(unroll::candidates(program), room, |offer: &Unrolling| (offer.saved_steps, offer.growth));
    chosen.iter().for_each(|unrolling| unrolling.apply(program));
    !chosen.is_empty()
}
