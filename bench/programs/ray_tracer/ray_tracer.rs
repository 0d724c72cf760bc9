use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy)]
struct Vec3 {
    x: f64,
    y: f64,
    z: f64,
}

fn vec3(x: f64, y: f64, z: f64) -> Vec3 {
    Vec3 { x, y, z }
}

impl Add for Vec3 {
    type Output = Vec3;
    fn add(self, other: Vec3) -> Vec3 {
        vec3(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl Sub for Vec3 {
    type Output = Vec3;
    fn sub(self, other: Vec3) -> Vec3 {
        vec3(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl Mul for Vec3 {
    type Output = Vec3;
    fn mul(self, other: Vec3) -> Vec3 {
        vec3(self.x * other.x, self.y * other.y, self.z * other.z)
    }
}

impl Vec3 {
    fn scale(self, by: f64) -> Vec3 {
        vec3(self.x * by, self.y * by, self.z * by)
    }
    fn dot(self, other: Vec3) -> f64 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }
    fn length(self) -> f64 {
        self.dot(self).sqrt()
    }
    fn unit(self) -> Vec3 {
        self.scale(1.0 / self.length())
    }
}

struct Ray {
    origin: Vec3,
    direction: Vec3,
}

#[derive(Clone, Copy)]
struct Material {
    colour: Vec3,
    mirror: f64,
}

struct Light {
    position: Vec3,
    colour: Vec3,
}

const NEAR: f64 = 0.0001;

trait Shape {
    fn distance(&self, ray: &Ray) -> Option<f64>;
    fn normal(&self, point: Vec3) -> Vec3;
    fn material(&self, point: Vec3) -> Material;
}

struct Sphere {
    centre: Vec3,
    radius: f64,
    surface: Material,
}

impl Shape for Sphere {
    fn distance(&self, ray: &Ray) -> Option<f64> {
        let offset = self.centre - ray.origin;
        let along = offset.dot(ray.direction);
        let square = self.radius * self.radius - offset.dot(offset) + along * along;
        if square < 0.0 {
            return None;
        }
        let distance = along - square.sqrt();
        (distance > NEAR).then_some(distance)
    }
    fn normal(&self, point: Vec3) -> Vec3 {
        (point - self.centre).unit()
    }
    fn material(&self, _point: Vec3) -> Material {
        self.surface
    }
}

struct Floor {
    height: f64,
    light: Material,
    dark: Material,
}

impl Shape for Floor {
    fn distance(&self, ray: &Ray) -> Option<f64> {
        if ray.direction.y >= 0.0 {
            return None;
        }
        let distance = (self.height - ray.origin.y) / ray.direction.y;
        (distance > NEAR).then_some(distance)
    }
    fn normal(&self, _point: Vec3) -> Vec3 {
        vec3(0.0, 1.0, 0.0)
    }
    fn material(&self, point: Vec3) -> Material {
        if (point.x.floor() + point.z.floor()) as i64 % 2 == 0 { self.light } else { self.dark }
    }
}

struct Scene {
    shapes: Vec<Box<dyn Shape>>,
    lights: Vec<Light>,
}

impl Scene {
    fn nearest(&self, ray: &Ray) -> Option<(&dyn Shape, f64)> {
        let mut nearest = None;
        let mut least = f64::INFINITY;
        for shape in &self.shapes {
            if let Some(distance) = shape.distance(ray).filter(|&distance| distance < least) {
                nearest = Some((shape.as_ref(), distance));
                least = distance;
            }
        }
        nearest
    }

    fn is_blocked(&self, ray: &Ray, reach: f64) -> bool {
        self.shapes.iter().any(|shape| shape.distance(ray).is_some_and(|distance| distance < reach))
    }

    fn trace(&self, ray: &Ray, depth: u32) -> Vec3 {
        let Some((shape, distance)) = self.nearest(ray) else {
            return vec3(0.4, 0.6, 0.9).scale(1.0 - ray.direction.y);
        };
        let point = ray.origin + ray.direction.scale(distance);
        let normal = shape.normal(point);
        let material = shape.material(point);
        let bounce = ray.direction - normal.scale(2.0 * ray.direction.dot(normal));
        let mut colour = material.colour.scale(0.1);
        for light in &self.lights {
            let offset = light.position - point;
            let direction = offset.unit();
            let facing = direction.dot(normal);
            if facing <= 0.0 || self.is_blocked(&Ray { origin: point, direction }, offset.length()) {
                continue;
            }
            let glint = direction.dot(bounce).max(0.0);
            let diffuse = (material.colour * light.colour).scale(facing);
            colour = colour + (diffuse + light.colour.scale(glint * glint * glint * glint));
        }
        if depth > 0 && material.mirror > 0.0 {
            colour = colour
                + self.trace(&Ray { origin: point, direction: bounce }, depth - 1).scale(material.mirror);
        }
        colour
    }
}

fn invent_scene() -> Scene {
    let mut seed: i64 = 5;
    let mut random = || {
        seed = seed * 16807 % 2147483647;
        (seed % 1000) as f64 / 1000.0
    };
    let light = Material { colour: vec3(0.9, 0.9, 0.9), mirror: 0.2 };
    let dark = Material { colour: vec3(0.2, 0.2, 0.3), mirror: 0.0 };
    let mut shapes: Vec<Box<dyn Shape>> = vec![Box::new(Floor { height: -1.0, light, dark })];
    for _ in 0..16 {
        let centre = vec3(random() * 8.0 - 4.0, random() * 3.0 - 0.5, random() * 6.0 + 4.0);
        let radius = 0.3 + random() * 0.7;
        let surface = Material { colour: vec3(random(), random(), random()), mirror: random() * 0.6 };
        shapes.push(Box::new(Sphere { centre, radius, surface }));
    }
    let lights = vec![
        Light { position: vec3(-5.0, 6.0, 0.0), colour: vec3(0.6, 0.5, 0.4) },
        Light { position: vec3(4.0, 8.0, 3.0), colour: vec3(0.3, 0.4, 0.5) },
    ];
    Scene { shapes, lights }
}

fn level(channel: f64) -> i64 {
    (channel.clamp(0.0, 1.0) * 255.0) as i64
}

fn main() {
    let side: i64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let scene = invent_scene();
    let mut pixels = Vec::new();
    for row in 0..side {
        for column in 0..side {
            let direction =
                vec3(column as f64 / side as f64 - 0.5, 0.5 - row as f64 / side as f64, 1.0).unit();
            let colour = scene.trace(&Ray { origin: vec3(0.0, 0.5, 0.0), direction }, 4);
            pixels.push(level(colour.x) * 65536 + level(colour.y) * 256 + level(colour.z));
        }
    }
    println!("{} {}", pixels.len(), pixels.iter().fold(0, |sum, pixel| (sum * 31 + pixel) % 1000000007));
}
