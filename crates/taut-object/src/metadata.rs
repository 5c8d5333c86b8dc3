//! The MessagePack note from which HIP learns each kernel's name and arguments.
//!
//! Fields are declared in the order of their keys, which is the order that LLVM writes.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use taut_isa::{Feature, WaveSize};

use crate::{Header, NewKernel};

pub const NOTE_OWNER: &[u8] = b"AMDGPU";
pub const NOTE_TYPE: u32 = 32;

/// One argument's place in a kernel's argument buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Parameter {
    #[serde(rename = ".offset")]
    pub offset: u32,
    #[serde(rename = ".size")]
    pub bytes: u32,
    #[serde(rename = ".value_kind")]
    pub kind: ParameterKind,
}

/// Who supplies an argument: the caller for the first two kinds, and the runtime for the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum ParameterKind {
    #[serde(rename = "by_value")]
    Value,
    #[serde(rename = "global_buffer")]
    Pointer,
    #[serde(rename = "hidden_block_count_x")]
    BlockCountX,
    #[serde(rename = "hidden_block_count_y")]
    BlockCountY,
    #[serde(rename = "hidden_block_count_z")]
    BlockCountZ,
    #[serde(rename = "hidden_group_size_x")]
    GroupSizeX,
    #[serde(rename = "hidden_group_size_y")]
    GroupSizeY,
    #[serde(rename = "hidden_group_size_z")]
    GroupSizeZ,
    #[serde(rename = "hidden_grid_dims")]
    GridDimensions,
    #[serde(rename = "hidden_dynamic_lds_size")]
    DynamicLdsBytes,
    /// Zero in a launch of whole workgroups that uses no service of the host.
    #[serde(rename = "hidden_none", other)]
    OtherHidden,
}

impl ParameterKind {
    pub fn is_hidden(self) -> bool {
        !matches!(self, Self::Value | Self::Pointer)
    }
}

impl Serialize for Parameter {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;
        let is_pointer = self.kind == ParameterKind::Pointer;
        let mut map = serializer.serialize_map(Some(3 + usize::from(is_pointer)))?;
        if is_pointer {
            map.serialize_entry(".address_space", "global")?;
        }
        map.serialize_entry(".offset", &self.offset)?;
        map.serialize_entry(".size", &self.bytes)?;
        map.serialize_entry(".value_kind", &self.kind)?;
        map.end()
    }
}

#[derive(Deserialize, Serialize)]
pub struct KernelMetadata<'a> {
    #[serde(rename = ".agpr_count", default, skip_serializing_if = "Option::is_none")]
    pub agprs: Option<u32>,
    #[serde(rename = ".args", default)]
    pub parameters: Cow<'a, [Parameter]>,
    #[serde(rename = ".group_segment_fixed_size")]
    lds_bytes: u32,
    #[serde(rename = ".kernarg_segment_align")]
    kernarg_align: u32,
    #[serde(rename = ".kernarg_segment_size")]
    pub kernarg_bytes: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub max_threads: u32,
    #[serde(rename = ".name")]
    pub name: &'a str,
    #[serde(rename = ".private_segment_fixed_size")]
    scratch_bytes: u32,
    #[serde(rename = ".sgpr_count")]
    pub sgprs: u32,
    /// The descriptor's.
    #[serde(rename = ".symbol")]
    pub symbol: &'a str,
    #[serde(rename = ".vgpr_count")]
    pub vgprs: u32,
    #[serde(rename = ".wavefront_size")]
    wave_lanes: u32,
    /// HIP sizes a kernel's occupancy by this, not by the descriptor's bit.
    #[serde(rename = ".workgroup_processor_mode", skip_deserializing, skip_serializing_if = "Option::is_none")]
    wgp_mode: Option<u32>,
}

impl<'a> KernelMetadata<'a> {
    pub fn new(header: Header, kernel: &'a NewKernel, name: &'a str, symbol: &'a str) -> Self {
        let target = header.id.target;
        let is_rdna = target.wave_size() == WaveSize::Wave32;
        Self {
            agprs: target.has(Feature::Mfma).then_some(kernel.agprs.into()),
            parameters: Cow::Borrowed(&kernel.parameters),
            lds_bytes: kernel.lds_bytes,
            kernarg_align: 8,
            kernarg_bytes: kernel.kernarg_bytes(),
            max_threads: kernel.threads,
            name,
            scratch_bytes: 0,
            sgprs: kernel.allocated_sgprs(target),
            symbol,
            vgprs: kernel.allocated_vgprs(target),
            wave_lanes: if is_rdna { 32 } else { 64 },
            wgp_mode: (is_rdna && header.version >= 5).then_some((!kernel.cu_mode).into()),
        }
    }
}

#[derive(Deserialize, Serialize)]
pub struct Note<'a> {
    #[serde(rename = "amdhsa.kernels", borrow)]
    pub kernels: Vec<KernelMetadata<'a>>,
    #[serde(rename = "amdhsa.target", skip_deserializing)]
    target: String,
    #[serde(rename = "amdhsa.version")]
    pub version: [u32; 2],
}

pub fn encode(header: Header, kernels: Vec<KernelMetadata>) -> Vec<u8> {
    let version = [1, if header.version < 5 { 1 } else { 2 }];
    let note = Note { kernels, target: format!("amdgcn-amd-amdhsa--{}", header.id), version };
    rmp_serde::to_vec_named(&note).expect("every length is known and memory is the only sink")
}
