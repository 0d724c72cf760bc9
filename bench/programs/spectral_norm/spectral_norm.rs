fn entry(i: i64, j: i64) -> f64 {
    let diagonal = i + j;
    1.0 / ((diagonal * (diagonal + 1)) as f64 * 0.5 + (i + 1) as f64)
}

fn multiply(matrix: impl Fn(i64, i64) -> f64, vector: &[f64], product: &mut [f64]) {
    for (i, sum) in product.iter_mut().enumerate() {
        *sum = vector.iter().enumerate().map(|(j, x)| x * matrix(i as i64, j as i64)).sum();
    }
}

fn main() {
    let order: usize = std::env::args().nth(1).unwrap().parse().unwrap();
    let (mut u, mut v, mut between) = (vec![1.0; order], vec![0.0; order], vec![0.0; order]);
    let transposed = |i, j| entry(j, i);
    for _ in 0..10 {
        multiply(entry, &u, &mut between);
        multiply(transposed, &between, &mut v);
        multiply(entry, &v, &mut between);
        multiply(transposed, &between, &mut u);
    }
    let uv: f64 = u.iter().zip(&v).map(|(u, v)| u * v).sum();
    let vv: f64 = v.iter().map(|v| v * v).sum();
    println!("{:.9}", (uv / vv).sqrt());
}
