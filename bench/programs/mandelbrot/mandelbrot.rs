fn escape_time(cx: f64, cy: f64) -> i64 {
    let (mut x, mut y) = (0.0, 0.0);
    for turn in 0..100 {
        let (xx, yy) = (x * x, y * y);
        if xx + yy > 4.0 {
            return turn;
        }
        y = 2.0 * x * y + cy;
        x = xx - yy + cx;
    }
    100
}

fn main() {
    let side: i64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let pitch = 2.0 / side as f64;
    let mut total = 0;
    for row in 0..side {
        let cy = row as f64 * pitch - 1.0;
        for column in 0..side {
            total += escape_time(column as f64 * pitch - 1.5, cy);
        }
    }
    println!("{total}");
}
