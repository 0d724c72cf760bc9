use serde_json::json;

use crate::{json, sim};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/processor");

#[test]
fn the_sieve_spans_eight_banks() {
    let report = json(EXAMPLES, "sieve.zyn");
    assert_eq!(report["output"], "550 primes, up to 3989\n");
    let array = &report["layout"][0];
    assert_eq!((&array["name"], &array["kind"]), (&json!("composite"), &json!("large")));
    assert_eq!(array["parts"][7], json!({ "block": "bank8", "start": 0, "len": 416 }));
}

#[test]
fn the_consumer_gets_all_that_the_producer_sends() {
    for files in ["producer.zyn consumer.zyn", "consumer.zyn producer.zyn"] {
        for options in ["--processor micro", "--processor hyper", "-O0"] {
            let (stdout, stderr) = sim(EXAMPLES, &format!("--ticks 5000 {options} {files}"), 0);
            assert_eq!(stdout, "50 squares add up to 42925\n");
            assert!(!stderr.contains("warning") && !stderr.contains("running"), "{stderr}");
        }
    }
}

#[test]
fn the_counter_survives_restarts() {
    assert_eq!(sim(EXAMPLES, "--restarts 2 counter.zyn", 0).0, "start 1\nstart 2\nstart 3\n");
}

#[test]
fn the_factory_follows_its_sensors() {
    let sensors = "--sensor vault1.@graphite=100,500,950,600,150 --sensor vault1.@coal=80,80,80,80,80,5";
    let report = json(EXAMPLES, &format!("--ticks 200 factory.zyn {sensors}"));
    let states =
        "Filling at 100 graphite\nFull at 950 graphite\nFilling at 150 graphite\nNoCoal at 150 graphite\n";
    assert_eq!(report["output"], states);
    let orders: Vec<_> = report["actions"].as_array().unwrap().iter().map(|action| &action["text"]).collect();
    assert_eq!(orders, [0, 1, 0, 1, 0].map(|on| json!(format!("control enabled press1 {on}"))).each_ref());
}
