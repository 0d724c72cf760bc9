//! What a plugin asks of another: a name, and perhaps a version in Cargo's syntax.

use semver::{Version, VersionReq};

pub struct Requirement<'r> {
    pub name: &'r str,
    versions: &'r str,
}

impl Requirement<'_> {
    pub fn new(text: &str) -> Requirement<'_> {
        let (name, versions) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
        Requirement { name, versions: versions.trim() }
    }

    pub fn check(&self, version: &str) -> Result<(), String> {
        let Requirement { name, versions } = self;
        if versions.is_empty() {
            return Ok(());
        }
        let wanted = VersionReq::parse(versions).map_err(|reason| {
            format!("it requires `{name} {versions}`, which is no requirement: {reason}")
        })?;
        if Version::parse(version).is_ok_and(|version| wanted.matches(&version)) {
            return Ok(());
        }
        Err(format!("it requires version {versions} of plugin `{name}`, whose version is {version}"))
    }
}

#[test]
fn versions_follow_cargo() {
    let fits = |text, version| Requirement::new(text).check(version).is_ok();
    assert!(fits("a", "anything") && fits(" a  1.2 ", "1.3.0") && fits("a >=1, <3", "2.0.0"));
    assert!(
        !fits("a 1.2", "1.1.9") && !fits("a 1.2", "2.0.0") && !fits("a 1", "one") && !fits("a b", "1.0.0")
    );
}
