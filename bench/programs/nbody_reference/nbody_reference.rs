use std::f64::consts::PI;

const SOLAR_MASS: f64 = 4.0 * PI * PI;
const DAYS: f64 = 365.24;

struct Body {
    x: f64,
    y: f64,
    z: f64,
    vx: f64,
    vy: f64,
    vz: f64,
    mass: f64,
}

fn planet(x: f64, y: f64, z: f64, vx: f64, vy: f64, vz: f64, mass: f64) -> Box<Body> {
    Box::new(Body { x, y, z, vx: vx * DAYS, vy: vy * DAYS, vz: vz * DAYS, mass: mass * SOLAR_MASS })
}

fn step(mut bodies: &mut [Box<Body>], dt: f64) {
    while let [near, rest @ ..] = bodies {
        for far in rest.iter_mut() {
            let (dx, dy, dz) = (near.x - far.x, near.y - far.y, near.z - far.z);
            let square = dx * dx + dy * dy + dz * dz;
            let scale = dt / (square * square.sqrt());
            let inward = far.mass * scale;
            near.vx -= dx * inward;
            near.vy -= dy * inward;
            near.vz -= dz * inward;
            let outward = near.mass * scale;
            far.vx += dx * outward;
            far.vy += dy * outward;
            far.vz += dz * outward;
        }
        near.x += dt * near.vx;
        near.y += dt * near.vy;
        near.z += dt * near.vz;
        bodies = rest;
    }
}

fn energy(bodies: &[Box<Body>]) -> f64 {
    let mut sum = 0.0;
    for (i, near) in bodies.iter().enumerate() {
        sum += 0.5 * near.mass * (near.vx * near.vx + near.vy * near.vy + near.vz * near.vz);
        for far in &bodies[i + 1..] {
            let (dx, dy, dz) = (near.x - far.x, near.y - far.y, near.z - far.z);
            sum -= near.mass * far.mass / (dx * dx + dy * dy + dz * dz).sqrt();
        }
    }
    sum
}

#[rustfmt::skip]
fn solar_system() -> Vec<Box<Body>> {
    vec![
        planet(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0),
        planet(4.841431442464721, -1.1603200440274284, -0.10362204447112311,
            0.001660076642744037, 0.007699011184197404, -0.0000690460016972063, 0.0009547919384243266),
        planet(8.34336671824458, 4.124798564124305, -0.4035234171143214,
            -0.002767425107268624, 0.004998528012349172, 0.00002304172975737639, 0.0002858859806661308),
        planet(12.894369562139131, -15.111151401698631, -0.22330757889265573,
            0.002964601375647616, 0.0023784717395948095, -0.00002965895685402376, 0.00004366244043351563),
        planet(15.379697114850917, -25.919314609987964, 0.17925877295037118,
            0.0026806777249038932, 0.001628241700382423, -0.00009515922545197159, 0.00005151389020466115),
    ]
}

fn main() {
    let steps: i64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let mut bodies = solar_system();
    let (sun, others) = bodies.split_first_mut().unwrap();
    for other in others {
        sun.vx -= other.vx * other.mass / SOLAR_MASS;
        sun.vy -= other.vy * other.mass / SOLAR_MASS;
        sun.vz -= other.vz * other.mass / SOLAR_MASS;
    }
    println!("{:.9}", energy(&bodies));
    for _ in 0..steps {
        step(&mut bodies, 0.01);
    }
    println!("{:.9}", energy(&bodies));
}
