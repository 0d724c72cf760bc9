//! The plugins that one engine has started, each after those that it requires.

use std::path::{self, Path, PathBuf};
use std::ptr;

use zyn_bytecode::{Module, printable};
use zyn_plugin::added::Need;
use zyn_plugin::{LinkError, Plugin, Registry};

use crate::hooks::Hooks;
use crate::requirement::Requirement;
use crate::search::{PATH_VARIABLE, file_name, locate};
use crate::{Library, Mode, PluginError};

/// Each method takes the engine's registry. Dropping it unloads the plugins, and ignores their failures.
#[derive(Default)]
pub struct Loader {
    /// For those that are loaded from now on.
    pub mode: Mode,
    statics: Vec<&'static Plugin>,
    active: Vec<Active>,
    /// Builds that a reload replaced while values of theirs were alive.
    retired: Vec<&'static Library>,
}

#[derive(Clone)]
struct Active {
    library: &'static Library,
    /// With its links unresolved, as a rebuild may point them elsewhere.
    path: PathBuf,
    /// It was not only found for an import, and so every program sees it.
    is_given: bool,
}

/// What is known while a plugin and those that it requires are admitted.
struct Admission<'a> {
    registry: &'a Registry,
    /// Opened, and perhaps not yet started.
    offered: &'a [Active],
    neighbours: &'a [&'a Path],
    chain: Vec<&'static str>,
}

/// What a reload did with one plugin.
#[non_exhaustive]
pub struct Reloaded {
    pub name: &'static str,
    /// The new build's version, or `None` if the file is as it was. After an error the old build stays.
    pub outcome: Result<Option<&'static str>, PluginError>,
    /// Of the old build's `on_unload`.
    pub warning: Option<PluginError>,
}

/// `import` can only spell the second of `my-plugin` and `my_plugin`, which have one file.
fn is_same_name(a: &str, b: &str) -> bool {
    file_name(a) == file_name(b)
}

fn not_found(plugin: &str, beside: &str) -> String {
    format!("there is no `{}` in `{PATH_VARIABLE}` or beside {beside}", printable(&file_name(plugin)))
}

fn cycle(chain: &[&str], name: &str) -> Result<(), PluginError> {
    let Some(start) = chain.iter().position(|&link| link == name) else { return Ok(()) };
    Err(PluginError::loading(name, format!("it requires itself: {} -> {name}", chain[start..].join(" -> "))))
}

impl Active {
    fn open(path: &Path, mode: Mode, is_given: bool) -> Result<Active, PluginError> {
        let library = Library::open(path, mode)?;
        Ok(Active { library, path: path::absolute(path).unwrap_or_else(|_| path.into()), is_given })
    }

    /// A file that was found by a plugin's name must hold that plugin.
    fn open_as(name: &str, path: &Path, mode: Mode, is_given: bool) -> Result<Active, PluginError> {
        let opened = Active::open(path, mode, is_given)?;
        if is_same_name(opened.name(), name) {
            return Ok(opened);
        }
        Err(PluginError::loading(name, format!("`{}` holds plugin `{}`", path.display(), opened.name())))
    }

    fn name(&self) -> &'static str {
        self.library.added().name
    }
}

impl Loader {
    /// Starts static plugins of the registry.
    pub fn start(&mut self, registry: &Registry, plugins: &[&'static Plugin]) -> Result<(), PluginError> {
        plugins.iter().try_for_each(|plugin| self.start_static(registry, plugins, plugin, &mut Vec::new()))
    }

    fn start_static(
        &mut self,
        registry: &Registry,
        wanted: &[&'static Plugin],
        plugin: &'static Plugin,
        chain: &mut Vec<&'static str>,
    ) -> Result<(), PluginError> {
        let is_among = |plugins: &[&Plugin]| plugins.iter().any(|other| ptr::eq(*other, plugin));
        if is_among(&self.statics) || !is_among(wanted) {
            return Ok(());
        }
        cycle(chain, plugin.name)?;
        chain.push(plugin.name);
        for requirement in plugin.requires.iter().map(|text| Requirement::new(text)) {
            let refuse = |reason| PluginError::loading(plugin.name, reason);
            let other = built_in(registry, requirement.name).ok_or_else(|| {
                refuse(format!("it requires plugin `{}`, which is not built in", requirement.name))
            })?;
            requirement.check(other.version).map_err(refuse)?;
            self.start_static(registry, wanted, other, chain)?;
        }
        chain.pop();
        plugin.start().map(|()| self.statics.push(plugin))
    }

    /// Loads plugins that every program is to see. Their order does not matter.
    pub fn load(&mut self, registry: &Registry, paths: &[impl AsRef<Path>]) -> Result<(), PluginError> {
        let offered = paths.iter().map(|path| Active::open(path.as_ref(), self.mode, true));
        let offered = &offered.collect::<Result<Vec<_>, _>>()?;
        let mut admission = Admission { registry, offered, neighbours: &[], chain: Vec::new() };
        offered.iter().try_for_each(|plugin| self.admit(plugin.clone(), &mut admission))
    }

    /// Whether `import NAME` needs no file.
    pub fn has_given(&self, name: &str) -> bool {
        self.statics.iter().any(|plugin| is_same_name(plugin.name, name))
            || self.find(name).is_some_and(|active| active.is_given)
    }

    /// Loads the file that [`locate`] gave for a name and these neighbours.
    pub fn load_found(
        &mut self,
        registry: &Registry,
        (name, path): (&str, &Path),
        neighbours: &[&Path],
    ) -> Result<(), PluginError> {
        // A rebuilt file waits for a reload.
        if self.find(name).is_some_and(|active| path::absolute(path).is_ok_and(|path| path == active.path)) {
            return Ok(());
        }
        let found = Active::open_as(name, path, self.mode, false)?;
        self.admit(found, &mut Admission { registry, offered: &[], neighbours, chain: Vec::new() })
    }

    /// The plugins that a saved program asks for and that would have to be loaded.
    pub fn lacking<'m>(&self, registry: &Registry, module: &'m Module) -> Vec<Need<'m>> {
        let is_lacking =
            |need: &Need| built_in(registry, need.plugin).is_none() && self.find(need.plugin).is_none();
        module.imports.iter().filter_map(Need::of).filter(is_lacking).collect()
    }

    /// Loads them for the program that is saved in `file`, and checks that they have all that it imports.
    pub fn load_needed(
        &mut self,
        registry: &Registry,
        module: &Module,
        file: &Path,
    ) -> Result<(), PluginError> {
        let usual = self.mode;
        for Need { plugin, is_isolated } in self.lacking(registry, module) {
            let path = locate(plugin, &[file]);
            let path = path.ok_or_else(|| PluginError::loading(plugin, not_found(plugin, "the program")))?;
            self.mode.is_isolated |= is_isolated;
            let loaded = self.load_found(registry, (plugin, &path), &[file]);
            self.mode = usual;
            loaded?;
        }
        let needs: Vec<_> = module.imports.iter().filter_map(Need::of).map(|need| need.plugin).collect();
        match (!needs.is_empty()).then(|| registry.link(module)) {
            Some(Err(error @ LinkError::Mismatch { plugin, .. })) => Err(PluginError::loading(plugin, error)),
            Some(Err(error)) => Err(PluginError::loading(needs.join("` or `"), error)),
            _ => Ok(()),
        }
    }

    /// Makes a module that is to be saved ask for the plugins whose exports it uses, but for the standard ones.
    pub fn note_needs(&self, registry: &Registry, module: &mut Module) {
        let statics = self.statics.iter().map(|plugin| Need { plugin: plugin.name, is_isolated: false });
        let dynamic =
            self.active.iter().map(|it| Need { plugin: it.name(), is_isolated: it.library.is_isolated() });
        statics.chain(dynamic).for_each(|need| need.note(registry, module));
    }

    pub fn is_empty(&self) -> bool {
        self.statics.is_empty() && self.active.is_empty()
    }

    fn find(&self, name: &str) -> Option<&Active> {
        self.active.iter().find(|active| is_same_name(active.name(), name))
    }

    fn admit(&mut self, plugin: Active, admission: &mut Admission) -> Result<(), PluginError> {
        let name = plugin.name();
        let refuse = |reason: &str| Err(PluginError::loading(plugin.path.display(), reason));
        if built_in(admission.registry, name).is_some() {
            return refuse(&format!("a plugin named `{name}` is built in"));
        }
        match self.active.iter_mut().find(|active| is_same_name(active.name(), name)) {
            Some(active) if ptr::eq(active.library, plugin.library) => active.is_given |= plugin.is_given,
            Some(active) => {
                return refuse(&format!(
                    "a plugin named `{name}` is loaded from `{}`",
                    active.path.display()
                ));
            }
            None => {
                self.prepare(&plugin, admission)?;
                admission.registry.add(plugin.library.added());
                self.active.push(plugin);
            }
        }
        Ok(())
    }

    /// Does all that can fail before a plugin joins the registry.
    fn prepare(&mut self, plugin: &Active, admission: &mut Admission) -> Result<(), PluginError> {
        let name = plugin.name();
        cycle(&admission.chain, name)?;
        admission.chain.push(name);
        for requirement in plugin.library.required().iter().map(|text| Requirement::new(text)) {
            let version = self.provide(requirement.name, plugin, admission)?;
            requirement.check(version).map_err(|reason| PluginError::loading(name, reason))?;
        }
        admission.chain.pop();
        let added = plugin.library.added();
        admission.registry.check_addition(added).map_err(|clash| PluginError::loading(name, clash))?;
        plugin.library.start()
    }

    /// Makes sure of a plugin that `user` requires, and gives its version.
    fn provide(
        &mut self,
        name: &str,
        user: &Active,
        admission: &mut Admission,
    ) -> Result<&'static str, PluginError> {
        if let Some(plugin) = built_in(admission.registry, name) {
            return Ok(plugin.version);
        }
        let known = self.find(name).or(admission.offered.iter().find(|it| is_same_name(it.name(), name)));
        let plugin = match known {
            Some(known) => known.clone(),
            None => {
                let path = locate(name, &[&[user.path.as_path()], admission.neighbours].concat());
                let path = path.ok_or_else(|| {
                    let reason =
                        format!("it requires plugin `{}`, and {}", printable(name), not_found(name, "it"));
                    PluginError::loading(user.name(), reason)
                })?;
                let mode = Mode { is_isolated: user.library.is_isolated(), ..self.mode };
                Active::open_as(name, &path, mode, user.is_given)?
            }
        };
        let version = plugin.library.version();
        self.admit(plugin, admission).map(|()| version)
    }

    /// The dynamic plugins that every program sees, or those that `import NAME` brings, in the order of need.
    pub fn visible(&self, imported: Option<&str>) -> Vec<&'static Library> {
        let is_wanted =
            |active: &&Active| imported.map_or(active.is_given, |name| is_same_name(active.name(), name));
        let (mut seen, mut ordered) = (Vec::new(), Vec::new());
        self.active.iter().filter(is_wanted).for_each(|active| self.visit(active, &mut seen, &mut ordered));
        ordered
    }

    fn visit(&self, active: &Active, seen: &mut Vec<&str>, ordered: &mut Vec<&'static Library>) {
        if !seen.contains(&active.name()) {
            seen.push(active.name());
            let required =
                active.library.required().iter().filter_map(|text| self.find(Requirement::new(text).name));
            required.for_each(|other| self.visit(other, seen, ordered));
            ordered.push(active.library);
        }
    }

    /// Those that were given to [`start`](Self::start).
    pub fn statics(&self) -> &[&'static Plugin] {
        &self.statics
    }

    /// Swaps in each plugin whose file has changed. An old build is unloaded at once if it has no values left,
    /// and otherwise at a later reload or with the rest.
    pub fn reload(&mut self, registry: &Registry) -> Vec<Reloaded> {
        let count = self.active.len();
        let reload = |at: usize| {
            let old = self.active[at].clone();
            let outcome = self.replace(registry, at, &old);
            let is_done = |it: &mut &Library| it.added().name == old.name() && !it.has_values();
            let failures = self.retired.extract_if(.., is_done).filter_map(|library| library.stop().err());
            Reloaded { name: old.name(), outcome, warning: failures.last() }
        };
        (0..count).map(reload).collect()
    }

    fn replace(
        &mut self,
        registry: &Registry,
        at: usize,
        old: &Active,
    ) -> Result<Option<&'static str>, PluginError> {
        let mode = Mode { is_isolated: old.library.is_isolated(), is_copied: true };
        let new = Active::open_as(old.name(), &old.path, mode, old.is_given)?;
        if ptr::eq(new.library, old.library) {
            return Ok(None);
        }
        self.prepare(&new, &mut Admission { registry, offered: &[], neighbours: &[], chain: Vec::new() })?;
        registry.add(new.library.added());
        self.retired.push(old.library);
        self.active[at] = new;
        Ok(Some(self.active[at].library.version()))
    }

    /// Unloads the plugins that were found for one program, which the next must not meet.
    pub fn unload_found(&mut self, registry: &Registry) -> Vec<PluginError> {
        let found: Vec<_> = self.active.extract_if(.., |active| !active.is_given).collect();
        found.iter().for_each(|active| registry.remove(active.name()));
        found.iter().rev().filter_map(|active| active.library.stop().err()).collect()
    }

    /// Runs every `on_unload` that is due, the latest plugin's first.
    pub fn unload(&mut self) -> Vec<PluginError> {
        let active = self.active.drain(..).rev().map(|active| active.library);
        let dynamic = self.retired.drain(..).chain(active).map(|library| library.stop());
        dynamic.chain(self.statics.drain(..).rev().map(Hooks::stop)).filter_map(Result::err).collect()
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        self.unload();
    }
}

fn built_in(registry: &Registry, name: &str) -> Option<&'static Plugin> {
    registry.plugins().iter().copied().find(|plugin| is_same_name(plugin.name, name))
}
