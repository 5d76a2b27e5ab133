//! Buffer views of `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use std::fmt::Debug;

use bytemuck::Pod;
use optimesh::indexcodec::{decode_index_buffer, decode_index_sequence};
use optimesh::vertexcodec::decode_vertex_buffer;
use optimesh::vertexfilter as filters;

use super::schema::{Meshopt, MeshoptFilter as Filter, MeshoptMode as Mode};
use crate::error::{Error, Result, ensure};
use crate::memory::allocate;

/// The view's size has been charged to the budget, so it does not overflow.
pub(crate) fn decode(view: &Meshopt, packed: &[u8]) -> Result<Vec<u8>> {
    let count = view.count.0;
    let stride = view.byte_stride.0;
    if let Mode::Attributes = view.mode {
        ensure!(
            (4..=256).contains(&stride) && stride.is_multiple_of(4),
            "meshopt attributes cannot have a stride of {stride}"
        );
        let mut bytes = allocate(count * stride)?;
        decode_vertex_buffer(&mut bytes, count, stride, packed).map_err(damaged)?;
        unfilter(&mut bytes, view.filter, stride)?;
        return Ok(bytes);
    }

    ensure!(stride == 2 || stride == 4, "meshopt indices cannot have a stride of {stride}");
    let mut indices = allocate::<u32>(count)?;
    if let Mode::Triangles = view.mode {
        ensure!(count.is_multiple_of(3), "{count} meshopt indices are not whole triangles");
        decode_index_buffer(&mut indices, packed).map_err(damaged)?;
    } else {
        decode_index_sequence(&mut indices, packed).map_err(damaged)?;
    }
    let mut bytes = allocate(count * stride)?;
    for (slot, index) in bytes.chunks_exact_mut(stride).zip(indices) {
        slot.copy_from_slice(&index.to_le_bytes()[..stride]);
    }
    Ok(bytes)
}

fn damaged(cause: impl Debug) -> Error {
    Error::invalid(format_args!("the meshopt data is damaged ({cause:?})"))
}

fn unfilter(bytes: &mut [u8], filter: Filter, stride: usize) -> Result<()> {
    match (filter, stride) {
        (Filter::None, _) => {}
        (Filter::Octahedral, 4) => apply(bytes, filters::decode_filter_oct8),
        (Filter::Octahedral, 8) => apply(bytes, filters::decode_filter_oct16),
        (Filter::Quaternion, 8) => apply(bytes, filters::decode_filter_quat),
        (Filter::Exponential, _) => apply(bytes, filters::decode_filter_exp),
        (Filter::Color, 4) => apply(bytes, filters::decode_filter_color8),
        (Filter::Color, 8) => apply(bytes, filters::decode_filter_color16),
        _ => {
            return Err(Error::invalid(format_args!(
                "the meshopt filter does not fit stride {stride}"
            )));
        }
    }
    Ok(())
}

/// Runs a filter on an aligned copy of each block.
fn apply<T: Pod>(bytes: &mut [u8], filter: fn(&mut [T])) {
    for block in bytes.chunks_mut(1 << 16) {
        let mut words: Vec<T> = bytemuck::pod_collect_to_vec(block);
        filter(&mut words);
        block.copy_from_slice(bytemuck::cast_slice(&words));
    }
}
