//! A shop lets its staff write pricing rules, and stays safe from their slips: `cargo run --example embedding`.

use std::collections::HashMap;

use zyn::{Error, Output, Zyn};

const RULES: &str = r#"
let mut orders = 0

pub def total(basket: Array<(str, i64)>, coupon: Option<str>) -> Result<i64, Error> {
    let mut cents = 0
    for (item, count) in basket {
        cents += price(item)? * count
    }
    match coupon ?? "" {
        "HALF" => cents /= 2
        "LOOP" => while cents > 0 { cents = cents.max(1) }
        "PEEK" => print(fs.read("secrets.txt"))
        _ => {}
    }
    orders += 1
    print(f"order {orders}")
    Ok(cents)
}
"#;

fn quotes() -> Result<Vec<String>, Error> {
    let prices = HashMap::from([("tea", 350i64), ("cup", 900)]);
    let mut zyn = Zyn::new();
    zyn.set_fuel(Some(100_000)).set_max_memory(Some(8 << 20));
    zyn.register("price", move |item: String| {
        prices.get(&*item).copied().ok_or(format!("we sell no {item}"))
    })?;

    let mut rules = zyn.instantiate(&zyn.compile_script("rules.zyn", RULES)?, Output::captured())?;
    let total = rules.function::<(Vec<(String, i64)>, Option<String>), Result<i64, String>>("total")?;
    let orders =
        [("tea", None), ("pot", None), ("tea", Some("LOOP")), ("tea", Some("PEEK")), ("cup", Some("HALF"))];
    let quote = |(item, coupon): (&str, _)| match total.call(&mut rules, (&[(item.to_owned(), 2)], coupon)) {
        Ok(Ok(cents)) => Ok(format!("{}: {cents} cents", rules.output().take().trim_end())),
        Ok(Err(reason)) => Ok(format!("declined: {reason}")),
        Err(Error::Limit(_, stop)) => Ok(format!("stopped: {}", stop.message)),
        Err(other) => Err(other),
    };
    orders.into_iter().map(quote).collect()
}

fn main() -> Result<(), Error> {
    quotes().map(|quotes| println!("{}", quotes.join("\n")))
}

#[test]
fn bad_rules_stop_only_their_own_order() {
    let expected = [
        "order 1: 700 cents",
        "declined: we sell no pot",
        "stopped: out of fuel: the limit is 100000",
        "stopped: permission denied: `fs.read` needs the permission `fs`",
        "order 2: 900 cents",
    ];
    assert_eq!(quotes().unwrap(), expected);
}
