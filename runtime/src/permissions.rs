//! What a program may do to the world outside it.

use std::fmt;
use std::str::FromStr;

/// The numbers are part of the plugins' ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Permission {
    /// Reading and writing files and folders, while compiling too.
    Fs = 0,
    /// Running other programs, which are bound by nothing.
    Process = 1,
    /// Reading environment variables.
    Env = 2,
    /// Loading machine code, which is bound by nothing.
    Plugins = 3,
    /// Reading the process's standard input.
    Stdin = 4,
}

const EACH: [(Permission, &str); 5] = [
    (Permission::Fs, "fs"),
    (Permission::Process, "process"),
    (Permission::Env, "env"),
    (Permission::Plugins, "plugins"),
    (Permission::Stdin, "stdin"),
];

impl Permission {
    /// As `--deny` spells it.
    pub const fn name(self) -> &'static str {
        EACH[self as usize].1
    }

    /// Says that `what` cannot be done without it.
    pub fn refusal(self, what: impl fmt::Display) -> String {
        format!("permission denied: {what} needs the permission `{self}`")
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Permission {
    type Err = String;

    fn from_str(text: &str) -> Result<Permission, String> {
        let known = EACH.iter().find(|(_, name)| name.eq_ignore_ascii_case(text.trim()));
        known
            .map(|&(permission, _)| permission)
            .ok_or_else(|| format!("the permissions are {}", EACH.map(|(_, name)| name).join(", ")))
    }
}

/// A set of [`Permission`]s.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Permissions(u32);

impl Permissions {
    pub const NONE: Permissions = Permissions(0);
    pub const ALL: Permissions = Permissions((1 << EACH.len()) - 1);

    pub const fn bits(self) -> u32 {
        self.0
    }

    /// `None` if a bit stands for a permission that this release does not know.
    pub const fn from_bits(bits: u32) -> Option<Permissions> {
        if bits & !Permissions::ALL.0 == 0 { Some(Permissions(bits)) } else { None }
    }

    #[must_use]
    pub const fn with(self, permission: Permission) -> Permissions {
        Permissions(self.0 | 1 << permission as u32)
    }

    #[must_use]
    pub const fn without(self, permission: Permission) -> Permissions {
        Permissions(self.0 & !(1 << permission as u32))
    }

    #[inline]
    pub const fn contains(self, permission: Permission) -> bool {
        self.0 & 1 << permission as u32 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Permission> {
        EACH.into_iter().map(|(permission, _)| permission).filter(move |&each| self.contains(each))
    }
}

impl From<Permission> for Permissions {
    fn from(permission: Permission) -> Permissions {
        Permissions::NONE.with(permission)
    }
}

impl<const N: usize> From<[Permission; N]> for Permissions {
    fn from(list: [Permission; N]) -> Permissions {
        list.into_iter().collect()
    }
}

impl FromIterator<Permission> for Permissions {
    fn from_iter<I: IntoIterator<Item = Permission>>(list: I) -> Permissions {
        list.into_iter().fold(Permissions::NONE, Permissions::with)
    }
}

impl fmt::Debug for Permissions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
