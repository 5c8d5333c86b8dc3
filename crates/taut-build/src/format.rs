//! The form that a library's catalogs and code objects take on disk.

use taut_catalog::{Catalog, Predicate, Release};
use taut_isa::{Target, TargetId};
use taut_library::{Kind, Value};
use taut_object::{Bundle, Code, Header};

use crate::code::{self, NamedKernel};
use crate::{Error, Settings};

/// The default is what every rocBLAS since ROCm 5.5 is built to load.
#[derive(Clone, Debug, Default)]
pub struct Format {
    pub catalogs: Catalogs,
    /// YAML in place of MessagePack. A host reads only the one that it was built for.
    pub yaml: bool,
    /// Tensile's long names for the shards.
    pub tensile_names: bool,
    /// Whether each `.co` file is a compressed bundle. By default only those of hipBLASLt and hipSPARSELt are.
    pub compressed: Option<bool>,
    /// By default 5, or 4 before ROCm 6.1. A generic target always has 6.
    pub code_object_version: Option<u8>,
    /// Any text, to be kept in the masters.
    pub version: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Catalogs {
    /// A master for each GPU, and shards that the host loads on first use.
    #[default]
    Lazy,
    /// One catalog and one code object for each GPU.
    Separate,
    /// One catalog for all GPUs, and a code object for each.
    Merged,
}

impl Settings {
    /// Refuses a library that the release could not load.
    pub(crate) fn check_format(&self) -> Result<(), Error> {
        let (release, format) = (self.release, &self.format);
        let too_old = |what: String| Err(Error::TooOld { release, what });
        if format.compressed == Some(true) && !release.inflates_bundles() {
            return too_old("compressed code objects".into());
        }
        for &id in &self.targets {
            let version = self.header(id).version;
            if !release.code_object_versions().contains(&version) {
                return too_old(format!("{id} in code object version {version}"));
            }
        }
        let is_shared = format.catalogs == Catalogs::Merged && !self.has_one_target();
        match self.targets.iter().find(|id| is_shared && !Self::can_merge(release, id.target)) {
            Some(id) => Err(Error::CannotMerge { release, target: id.target.name }),
            None => Ok(()),
        }
    }

    pub fn has_one_target(&self) -> bool {
        self.targets.windows(2).all(|pair| pair[0].target == pair[1].target)
    }

    /// Whether a merged catalog can tell this target's GPUs from others.
    pub fn can_merge(release: Release, target: &Target) -> bool {
        release.knows(&on_gpus_of(target))
    }

    fn header(&self, id: TargetId) -> Header {
        Header::new(id, self.format.code_object_version.unwrap_or(self.release.usual_code_object_version()))
    }

    /// A `.hsaco` file: a bare code object, or under an alias a plain bundle with a copy for each GPU that reads it.
    pub(crate) fn hsaco(&self, id: TargetId, kernels: &[NamedKernel]) -> Result<Vec<u8>, Error> {
        let link = |id| code::link_as(self.header(id), kernels);
        let Some(family) = self.family_of(id.target) else { return link(id) };
        let copy = |id: TargetId| Ok(Code { target: id.to_string(), bytes: link(id)?.into() });
        let copies = family.map(|target| copy(TargetId { target, ..id })).collect::<Result<Vec<_>, Error>>()?;
        Ok(Bundle::plain(&copies)?)
    }

    /// A `.co` file. Like Tensile's, it loads in any mode.
    pub(crate) fn code(&self, target: &Target, kernels: &[NamedKernel]) -> Result<Vec<u8>, Error> {
        let plain = self.hsaco(target.into(), kernels)?;
        let is_lite = self.host.is_some_and(|host| host != Kind::Rocblas);
        Ok(if self.format.compressed.unwrap_or(is_lite) { Bundle::compress(target.into(), &plain)? } else { plain })
    }
}

/// Holds of the GPUs that load this target's code.
pub(crate) fn on_gpus_of(target: &Target) -> Predicate {
    let each = target.gpus().map(|gpu| Predicate::Processor { value: gpu.name.into() });
    let any = match <[_; 1]>::try_from(each.collect::<Vec<_>>()) {
        Ok([only]) => only,
        Err(value) => Predicate::Or { value },
    };
    Predicate::Gpu { value: any.into() }
}

impl Format {
    pub(crate) fn shard_catalog(&self, catalog: &Catalog) -> Vec<u8> {
        self.encode(catalog, None)
    }

    pub(crate) fn master(&self, catalog: &Catalog) -> Vec<u8> {
        self.encode(catalog, self.version.as_deref())
    }

    fn encode(&self, catalog: &Catalog, version: Option<&str>) -> Vec<u8> {
        let packed = catalog.to_bytes();
        if version.is_none() && !self.yaml {
            return packed;
        }
        let mut value = Value::parse(&packed).expect("a catalog of ours reads back");
        if let (Some(version), Value::Map(entries)) = (version, &mut value) {
            entries.push(("version".into(), version.into()));
        }
        if self.yaml { value.to_yaml().into_bytes() } else { value.to_bytes() }
    }
}
