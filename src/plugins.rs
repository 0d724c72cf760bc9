//! The plugins of an engine, beyond the standard library.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use zyn_bytecode::{Module, VerifiedModule};
use zyn_compiler::{Failure, PluginSource};
use zyn_loader::{Library, Loader, PluginError};
use zyn_plugin::{Plugin, Registry};
use zyn_runtime::Permission;

use crate::{BUILT_IN, Zyn};

#[derive(Default)]
pub(crate) struct Plugins {
    loader: Mutex<Loader>,
    /// To open a stranger's script in an editor must not run the machine code that came with it.
    pub is_for_editor: bool,
}

impl Zyn {
    /// Adds static plugins, and runs their `on_load`s.
    pub fn with_plugins(plugins: &[&'static Plugin]) -> Result<Zyn, PluginError> {
        let registry = Registry::new(&[&BUILT_IN, plugins].concat()).map_err(|clash| {
            let culprit = plugins.iter().rev().find(|plugin| clash.plugins.contains(&plugin.name));
            PluginError::loading(culprit.map_or(clash.plugins[1], |plugin| plugin.name), &clash)
        })?;
        let zyn = Zyn::of(registry);
        zyn.loader().start(&zyn.registry, plugins)?;
        Ok(zyn)
    }

    /// Loads dynamic plugins for all its programs. That runs their machine code, and needs the permission `plugins`.
    pub fn load_plugins(&self, paths: &[impl AsRef<Path>]) -> Result<(), PluginError> {
        paths.iter().try_for_each(|path| self.permit_loading(path.as_ref().display()))?;
        self.loader().load(&self.registry, paths)
    }

    /// Loads those that a saved program asks for, from `ZYN_PLUGIN_PATH` or beside `file`, where it is saved.
    pub fn load_plugins_of(&self, module: &Module, file: &Path) -> Result<(), PluginError> {
        let mut loader = self.loader();
        loader
            .lacking(&self.registry, module)
            .iter()
            .try_for_each(|need| self.permit_loading(need.plugin))?;
        loader.load_needed(&self.registry, module, file)
    }

    /// Makes a module that is to be saved ask for the plugins that it uses.
    #[doc(hidden)]
    pub fn note_plugins(&self, module: &mut Module) {
        self.loader().note_needs(&self.registry, module);
    }

    pub(crate) fn with_plugins_noted(&self, module: VerifiedModule) -> Result<VerifiedModule, Failure> {
        if self.loader().is_empty() {
            return Ok(module);
        }
        let mut module = module.into_module();
        self.note_plugins(&mut module);
        zyn_bytecode::verify(module).map_err(Failure::Internal)
    }

    /// Runs the `on_unload`s, and gives their failures. Dropping the engine does so too, but tells nothing.
    pub fn unload_plugins(&self) -> Vec<PluginError> {
        self.loader().unload()
    }

    pub(crate) fn loader(&self) -> MutexGuard<'_, Loader> {
        self.plugins.loader.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn permit_loading(&self, plugin: impl std::fmt::Display) -> Result<(), PluginError> {
        if self.permissions().contains(Permission::Plugins) {
            return Ok(());
        }
        Err(PluginError::loading(plugin, Permission::Plugins.refusal("loading it")))
    }

    /// Those that every program sees, or those that `import NAME` brings.
    pub(crate) fn plugin_sources(&self, imported: Option<&str>) -> Vec<PluginSource> {
        let source = |library: &Library| {
            let name = library.added().name;
            Some(PluginSource { name: name.replace('-', "_"), units: self.registry.added_sources(name)? })
        };
        self.loader().visible(imported).into_iter().filter_map(source).collect()
    }

    pub(crate) fn static_plugin(&self, imported: &str) -> Option<&'static Plugin> {
        self.loader().statics().iter().copied().find(|plugin| plugin.name.replace('-', "_") == imported)
    }

    pub(crate) fn discover(&self, importer: &str, name: &str) -> Result<Vec<PluginSource>, PluginError> {
        if self.static_plugin(name).is_some() {
            return Ok(vec![PluginSource { name: name.to_owned(), units: Default::default() }]);
        }
        // Code that is no file has a name such as `<code>`, and what is beside that is in the working directory.
        let script = Path::new(importer);
        let beside = if !importer.starts_with('<') && script.is_file() { &[script][..] } else { &[] };
        let is_given = self.loader().has_given(name);
        if !is_given && let Some(path) = zyn_loader::locate(name, beside) {
            self.permit_loading(name)?;
            if self.plugins.is_for_editor && zyn_loader::locate(name, &[]).is_none() {
                let reason =
                    "an editor loads only the plugins in `ZYN_PLUGIN_PATH`, and those of `zyn lsp --plugin`";
                return Err(PluginError::loading(name, reason));
            }
            let beside = if self.plugins.is_for_editor { &[] } else { beside };
            self.loader().load_found(&self.registry, (name, &path), beside)?;
        }
        Ok(self.plugin_sources(Some(name)))
    }
}
