fn count_primes(limit: usize) -> i64 {
    let mut prime = vec![true; limit + 1];
    let mut count = 0;
    for n in 2..=limit {
        if prime[n] {
            count += 1;
            for multiple in (n + n..limit + 1).step_by(n) {
                prime[multiple] = false;
            }
        }
    }
    count
}

fn main() {
    let args: Vec<usize> = std::env::args().skip(1).map(|arg| arg.parse().unwrap()).collect();
    let (limit, rounds) = (args[0], args[1]);
    println!("{}", (0..rounds).map(|round| count_primes(limit + round)).sum::<i64>());
}
