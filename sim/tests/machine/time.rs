use zyn_sim::{Speed, StillRunning, Value};

use crate::{run, world};

#[test]
fn each_kind_of_processor_has_its_speed() {
    for (speed, ticks) in [(Speed::Micro, 101), (Speed::Logic, 26), (Speed::Hyper, 9)] {
        let mut world = world(&["op add i i 1; jump 0 lessThan i 100; stop"], speed);
        world.run(None).unwrap();
        assert_eq!((world.processors()[0].steps(), world.ticks()), (201, ticks));
    }
}

#[test]
fn a_program_without_stop_starts_again() {
    let mut world = world(&["op add i i 1; write i cell1 0"], Speed::Logic);
    assert_eq!(world.run(Some(10)), Err(StillRunning));
    assert_eq!(world.memory("cell1")[0], Value::Number(40.0));
}

#[test]
fn a_wait_takes_its_ticks_and_saves_up_five() {
    assert_eq!(run("wait 0; print @tick; wait 0.5; print \" \"; print @tick").output(), "1 31");
    let mut world = world(&["wait 0.5; op add i i 1; jump 1 always"], Speed::Logic);
    _ = world.run(Some(31));
    assert_eq!(world.processors()[0].steps(), 40);
}

#[test]
fn a_restart_clears_variables_and_keeps_memory() {
    let text = "print n; read n cell1 0; op add n n 1; write n cell1 0; print n; printflush message1; stop";
    let mut world = world(&[text], Speed::Logic);
    world.set_restarts(2);
    world.run(None).unwrap();
    assert_eq!(world.output(), "null1null2null3");
}

#[test]
fn processors_share_blocks_and_read_each_other() {
    let reader = "read x cell1 0; jump 0 equal x 0; read y processor2 \"y\"; print x; print y; printflush message1; stop";
    let mut world = world(&[reader, "wait 0.1; set y 2; write 4 cell1 0; stop"], Speed::Micro);
    world.run(Some(100)).unwrap();
    assert_eq!(world.output(), "42");
}
