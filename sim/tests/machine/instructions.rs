use zyn_sim::{Event, Speed, Value, World};

use crate::{check, run, world};

fn events(world: &mut World) -> Vec<Event> {
    world.take_notices().into_iter().map(|notice| notice.event).collect()
}

#[test]
fn arithmetic() {
    check(&[
        ("op idiv x -7 2", "-4"),
        ("op mod x -7 2", "-1"),
        ("op emod x -7 2", "1"),
        ("op emod x 7 -2", "-1"),
        ("op div x 1 0", "null"),
        ("op sqrt x -1", "null"),
        ("op add x unset 2", "2"),
        ("op add x \"text\" cell1", "2"),
        ("op and x -1.9 0xff", "255"),
        ("op shl x 1 65", "2"),
        ("op shr x -8 1", "-4"),
        ("op ushr x -1 60", "15"),
        ("op not x 5", "-6"),
        ("op round x -2.5", "-2"),
        ("op sign x 0", "0"),
        ("op land x 2 0.5", "1"),
        ("op sin x 30", "0.49999999999999994"),
        ("op angle x 0 -1", "270"),
        ("op angleDiff x 350 10", "20"),
        ("op len x 3 4", "5"),
        ("op logn x 8 2", "3"),
        ("packcolor c 1 0 0 1; op strictEqual x c %ff0000", "1"),
        ("unpackcolor r x b a %00ff00", "1"),
    ]);
}

#[test]
fn conditions() {
    check(&[
        ("op equal x 1 1.0000001", "1"),
        ("op equal x 1 1.00001", "0"),
        ("op strictEqual x 1 1.0000001", "0"),
        ("op equal x null 0", "1"),
        ("op strictEqual x null 0", "0"),
        ("op equal x \"a\" 1", "1"),
        ("op equal x \"a\" \"b\"", "0"),
        ("op notEqual x cell1 cell2", "1"),
        ("select x lessThanEq 2 2 \"yes\" \"no\"", "yes"),
        ("select x greaterThan 2 2 \"yes\" \"no\"", "no"),
    ]);
}

#[test]
fn numbers_print_as_in_java() {
    check(&[
        ("set x 2.999999", "3"),
        ("set x -0.000001", "0"),
        ("set x 0.001", "0.001"),
        ("set x 0.0005", "5.0E-4"),
        ("set x 12345678.5", "1.23456785E7"),
        ("set x 9007199254740992", "9007199254740992"),
        ("set x 1e20", "1.0E20"),
        ("set x bank1", "memory-bank"),
        ("set x @copper", "copper"),
    ]);
}

#[test]
fn memory() {
    check(&[
        ("read x cell1 63", "0"),
        ("write 5 cell1 64; read x cell1 64", "null"),
        ("write 5 bank1 511; read x bank1 511.9", "5"),
        ("write 5 cell1 -0.5; read x cell1 0", "5"),
        ("read x cell1 -1", "null"),
        ("write bank1 cell1 0; read b cell1 0; write \"deep\" b 9; read x bank1 9", "deep"),
        ("read x \"AB\" 1", "66"),
        ("write 7 cell1 0; getlink b 0; read x b 0", "7"),
        ("set y 3; write 4 @this \"y\"; read x @this \"y\"", "4"),
        ("sensor x bank1 @memoryCapacity", "512"),
    ]);
}

#[test]
fn the_counter_is_the_next_instruction() {
    check(&[
        ("noop; set x @counter", "2"),
        ("set x 1; op add @counter @counter 1; set x 2", "1"),
        ("set @counter null; set x 2", "2"),
        ("op add x x 1; jump 3 equal x 3; end", "3"),
        ("op add x x 1; jump 3 equal x 2; set @counter 900", "2"),
        ("jump -1 always; set x 4", "4"),
        ("set true 5; set x true", "1"),
    ]);
}

#[test]
fn text() {
    assert_eq!(run(r#"print "{1} {0}\n"; format "a"; format 2.5; printchar 65.9"#).output(), "2.5 a\nA");
    assert_eq!(run("print 1; printflush null; print 2").output(), "2");
    let mut full = run("print \"1234567\"; op add i i 1; jump 0 lessThan i 70");
    assert_eq!((full.output().len(), events(&mut full)), (400, vec![Event::TextLost]));
}

#[test]
fn the_world_is_scripted_or_logged() {
    let text = "sensor x vault1 @copper; print x; op add i i 1; jump 0 lessThan i 3
        control enabled gate1 x; sensor x gate1 @enabled; print x
        sensor x vault1 @lead; radar enemy any any distance duo1 1 x; print x; printflush message1; stop";
    let mut world = world(&[text], Speed::Logic);
    world.script("vault1", "copper", [Value::Number(7.0), Value::Number(8.0)]);
    world.run(None).unwrap();
    assert_eq!(world.output(), "7881null");
    let expected = [
        Event::Action("control enabled gate1 8".into()),
        Event::Warning("`vault1.@lead` has no scripted reading, so it reads as 0".into()),
        Event::Action("radar enemy any any distance duo1 1".into()),
        Event::Warning("`radar enemy any any distance` is not simulated, so it gives null".into()),
    ];
    assert_eq!(events(&mut world), expected);
}
