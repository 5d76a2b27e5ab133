//! Primitives of `KHR_draco_mesh_compression`.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointIndex};

use super::accessor::{Accessor, Component};
use super::schema::{Draco, Int};
use super::source::Source;
use crate::error::{Error, Result, ensure};
use crate::memory::allocate;

pub(crate) struct DracoMesh<'a> {
    extension: &'a Draco,
    mesh: Mesh,
}

impl<'a> DracoMesh<'a> {
    /// `declared` is the count of triangles that the limits were checked against.
    pub fn new(source: &Source, extension: &'a Draco, declared: usize) -> Result<Self> {
        // Encoders are not exact about the counts that they leave in the accessors.
        let faces = 2 * declared as u64 + 1024;
        let limits = DecodeLimits::default()
            .with_max_faces(faces)
            .with_max_points(3 * faces)
            .with_max_decoded_bytes(3 * faces * 256);
        let mut stream =
            DecoderBuffer::new(source.view(extension.buffer_view)?).with_limits(limits);
        let mut mesh = Mesh::new();
        MeshDecoder::new()
            .decode(&mut stream, &mut mesh)
            .map_err(|cause| Error::invalid(format_args!("the Draco data is damaged: {cause}")))?;
        Ok(Self { extension, mesh })
    }

    pub fn vertex_count(&self) -> usize {
        self.mesh.num_points()
    }

    pub fn triangles(&self) -> Vec<[u32; 3]> {
        self.mesh.faces().iter().map(|face| face.map(|point| point.0)).collect()
    }

    /// An attribute, if it is among the compressed ones.
    pub fn attribute(&self, name: &str, normalized: bool) -> Result<Option<Accessor<'static>>> {
        let Some(&Int(id)) = self.extension.attributes.get(name) else { return Ok(None) };
        let attribute = u32::try_from(id).ok().and_then(|id| self.mesh.attribute_by_unique_id(id));
        let attribute =
            attribute.ok_or_else(|| Error::invalid(format_args!("Draco has no attribute {id}")))?;
        let component = match attribute.data_type() {
            DataType::Int8 => Component::I8,
            DataType::Uint8 => Component::U8,
            DataType::Int16 => Component::I16,
            DataType::Uint16 => Component::U16,
            DataType::Uint32 => Component::U32,
            DataType::Float32 => Component::F32,
            other => return Err(Error::invalid(format_args!("glTF has no type {other:?}"))),
        };
        let width = usize::from(attribute.num_components());
        ensure!(width > 0, "Draco attribute {id} has no components");
        let size = width * component.size();
        let mut bytes = allocate(self.mesh.num_points().saturating_mul(size))?;
        for (point, value) in bytes.chunks_exact_mut(size).enumerate() {
            let entry = attribute.mapped_index(PointIndex(point as u32)).0 as usize;
            let offset = entry.saturating_mul(attribute.byte_stride() as usize);
            ensure!(attribute.buffer().try_read(offset, value), "Draco point {point} has no value");
        }
        Ok(Some(Accessor::packed(bytes, component, width, normalized)))
    }
}
