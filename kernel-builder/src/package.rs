//! Kernel crates and their stored PTX.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::tool::{self, INSTALL_RUST};
use crate::{Error, Result, audit, compile, floats, normalise, structs};

#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Member>,
    target_directory: PathBuf,
    workspace_root: PathBuf,
}

impl Workspace {
    fn read(manifest: Option<&Path>) -> Result<Self> {
        let mut cargo = tool::command("CARGO", "cargo");
        cargo.args(["metadata", "--no-deps", "--format-version=1"]);
        if let Some(manifest) = manifest {
            cargo.arg("--manifest-path").arg(manifest);
        }
        let what = "reading the workspace";
        serde_json::from_str(&tool::run(&mut cargo, what, INSTALL_RUST)?.stdout)
            .map_err(|error| Error::Tool { what: what.into(), output: error.to_string() })
    }
}

#[derive(Deserialize)]
struct Member {
    name: String,
    manifest_path: PathBuf,
    metadata: serde_json::Value,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

impl Member {
    fn package(self, ptx: PathBuf, target_directory: &Path) -> Package {
        let is_library = |target: &Target| target.kind.iter().any(|kind| kind.ends_with("lib"));
        Package {
            library: self
                .targets
                .into_iter()
                .find(is_library)
                .map(|lib| lib.name)
                .unwrap_or_default(),
            allows_min_max: self.metadata["kiln"]["allow-min-max"] == true,
            name: self.name,
            manifest: self.manifest_path,
            ptx,
            target_dir: target_directory.join("kernel-builder"),
        }
    }
}

/// A package of kernels.
#[derive(Clone, Debug)]
pub struct Package {
    name: String,
    pub(crate) library: String,
    pub(crate) manifest: PathBuf,
    ptx: PathBuf,
    /// Whether its kernels accept that `min` and `max` of `core` may give a zero of either sign.
    allows_min_max: bool,
    /// Where the PTX is built: apart from the host's build, so that neither locks or invalidates the other.
    pub(crate) target_dir: PathBuf,
}

impl Package {
    /// The kernel packages in the workspace of a `Cargo.toml`, or in that of the current folder.
    pub fn find(manifest: Option<&Path>) -> Result<Vec<Self>> {
        let Workspace { packages, target_directory, .. } = Workspace::read(manifest)?;
        let package = |member: Member| {
            let ptx = member.manifest_path.parent()?.join(member.metadata["kiln"]["ptx"].as_str()?);
            Some(member.package(ptx, &target_directory))
        };
        Ok(packages.into_iter().filter_map(package).collect())
    }

    /// The package in a folder, for a build script that writes to `out_dir`; and the root of its
    /// workspace.
    pub(crate) fn for_script(folder: &Path, out_dir: &Path) -> Result<(Self, PathBuf)> {
        let manifest = folder.join("Cargo.toml");
        let real = fs::canonicalize(&manifest).map_err(Error::file(&manifest))?;
        let Workspace { packages, workspace_root, .. } = Workspace::read(Some(&manifest))?;
        let is_it = |member: &Member| {
            fs::canonicalize(&member.manifest_path).is_ok_and(|path| path == real)
        };
        let member = packages.into_iter().find(is_it).ok_or(Error::NotAPackage(manifest))?;
        // That is TARGET/PROFILE/build/PACKAGE/out. All profiles share one build of `core`.
        let target = out_dir.ancestors().nth(4).unwrap_or(out_dir);
        let ptx = out_dir.join(format!("{}.ptx.gz", member.name));
        Ok((member.package(ptx, target), workspace_root))
    }

    /// The package's name in its `Cargo.toml`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file that its PTX is kept in.
    pub fn ptx_path(&self) -> &Path {
        &self.ptx
    }

    /// Compiles it to the text of a module for sm_75 and later.
    ///
    /// It refuses undefined symbols, and float operations that need not round as the CPU's do.
    pub fn compile(&self) -> Result<String> {
        let compiled = compile::compile(self)?;
        let module = ptx_text::Module::parse(&compiled.ptx);
        audit::audit(self.name(), &module, &floats::faults(&compiled.ir, self.allows_min_max))?;
        Ok(normalise::normalise(&module) + &structs::marks(&compiled.type_sizes))
    }

    /// Whether its file holds this text.
    pub fn holds(&self, text: &str) -> bool {
        let stored = fs::read(&self.ptx).and_then(|gzip| ptx_text::decompress(&gzip));
        stored.is_ok_and(|stored| stored == text)
    }

    /// Replaces its file, whole or not at all.
    pub fn store(&self, text: &str) -> Result<()> {
        let partial = self.ptx.with_added_extension("partial");
        ptx_text::compress(text)
            .and_then(|gzip| fs::write(&partial, gzip))
            .and_then(|()| fs::rename(&partial, &self.ptx))
            .map_err(Error::file(&self.ptx))
    }
}
