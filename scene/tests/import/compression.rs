//! Meshopt and Draco, from their libraries' encoders.

use draco_core::{
    DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh, MeshEncoder,
    PointAttribute, PointIndex,
};
use optimesh::{indexcodec, vertexcodec, vertexfilter};
use scene::Primitive;
use serde_json::json;

use crate::fixture::*;

/// Moves an accessor to a compressed view, over a fallback buffer that does not exist.
fn pack(
    file: &mut Gltf,
    accessor: usize,
    (mode, filter, stride): (&str, &str, usize),
    encode: impl FnOnce(&mut [u8]) -> usize,
) {
    let mut packed = [0; 1024];
    let length = encode(&mut packed);
    let view = file.view(&packed[..length]);
    let mut extension = file.json["bufferViews"][view].take();
    extension["byteStride"] = json!(stride);
    extension["count"] = json!(3);
    extension["mode"] = json!(mode);
    extension["filter"] = json!(filter);
    file.json["bufferViews"][view] = json!({
        "buffer": 1, "byteLength": 3 * stride, "byteStride": stride,
        "extensions": {"EXT_meshopt_compression": extension},
    });
    file.json["accessors"][accessor]["bufferView"] = json!(view);
}

pub fn meshopt(index_mode: &str) -> Gltf {
    let mut file = Gltf::new(&[[0.0; 3]; 3]);
    file.primitive()["attributes"]["NORMAL"] = json!(file.accessor(I8, &[[0i8; 3]; 3]));
    file.json["accessors"][1]["normalized"] = json!(true);
    file.indices(&[0; 3]);

    // A signed byte of exponent over 24 bits of mantissa.
    let positions: [u32; 9] = [0, 0, 0, 0xff00_0003, 0, 0, 0, 0x02ff_ffff, 0];
    pack(&mut file, 0, ("ATTRIBUTES", "EXPONENTIAL", 12), |out| {
        vertexcodec::encode_vertex_buffer(out, bytemuck::cast_slice(&positions), 3, 12)
    });
    let normals: [[i8; 4]; 3] = [[0, 0, 127, 0], [-127, 0, 127, 0], [127, 127, 127, 0]];
    pack(&mut file, 1, ("ATTRIBUTES", "OCTAHEDRAL", 4), |out| {
        vertexcodec::encode_vertex_buffer_level(out, bytemuck::cast_slice(&normals), 3, 4, 2, 0)
    });
    pack(&mut file, 2, (index_mode, "NONE", 2), |out| match index_mode {
        "TRIANGLES" => indexcodec::encode_index_buffer(out, &[0, 2, 1]),
        _ => indexcodec::encode_index_sequence(out, &[0, 2, 1]),
    });

    let mut rotations = [0; 12];
    vertexfilter::encode_filter_quat(&mut rotations, 16, &[0.0, 0.0, -0.6, 0.8].repeat(3));
    let rotation = file.accessor(I16, &[[0i16; 4]; 3]);
    file.json["accessors"][rotation]["normalized"] = json!(true);
    pack(&mut file, rotation, ("ATTRIBUTES", "QUATERNION", 8), |out| {
        vertexcodec::encode_vertex_buffer(out, bytemuck::cast_slice(&rotations), 3, 8)
    });
    file.push("buffers", json!({"byteLength": 64}));
    file.with("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/ROTATION", json!(rotation))
        .with("/extensionsRequired", json!(["EXT_meshopt_compression", "KHR_mesh_quantization"]))
}

#[test]
fn meshopt_modes_and_filters() {
    for mode in ["TRIANGLES", "INDICES"] {
        let scene = meshopt(mode).scene();
        let primitive = &scene.meshes[0].primitives[0];
        assert_eq!(primitive.positions, [[0.0; 3], [1.5, 0.0, 0.0], [0.0, -4.0, 0.0]]);
        assert_eq!(primitive.normals, [[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, 0.0, -1.0]]);
        assert_eq!(primitive.triangles, [[0, 2, 1]]);
        assert_close(&scene.instances[2].transform.x_axis.to_array(), &[0.28, -0.96, 0.0]);
    }
}

pub fn draco() -> Gltf {
    let mut mesh = Mesh::new();
    let mut add = |kind, data_type, bytes: &[u8]| {
        let mut attribute = PointAttribute::new();
        attribute.init(kind, 3, data_type, false, 3);
        attribute.buffer_mut().write(0, bytes);
        mesh.add_attribute(attribute)
    };
    let colors = [255, 0, 0, 0, 255, 0, 0, 0, 51];
    let ids = json!({
        "POSITION": add(GeometryAttributeType::Position, DataType::Float32, bytemuck::cast_slice(&TRIANGLE)),
        "COLOR_0": add(GeometryAttributeType::Color, DataType::Uint8, &colors),
    });
    mesh.add_face([0, 1, 2].map(PointIndex));
    let mut encoder = MeshEncoder::new();
    let mut stream = EncoderBuffer::new();
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut stream).unwrap();

    let mut file = Gltf::triangle();
    file.json["accessors"] = json!([
        {"componentType": F32, "count": 3, "type": "VEC3"},
        {"componentType": U8, "count": 3, "type": "VEC3", "normalized": true},
        {"componentType": U16, "count": 3, "type": "SCALAR"},
    ]);
    let extension = json!({"bufferView": file.view(stream.data()), "attributes": ids});
    *file.primitive() = json!({
        "attributes": {"POSITION": 0, "COLOR_0": 1}, "indices": 2,
        "extensions": {"KHR_draco_mesh_compression": extension},
    });
    file.with("/extensionsRequired", json!(["KHR_draco_mesh_compression"]))
}

#[test]
fn draco_keeps_winding_and_attributes() {
    let Primitive { positions, colors, triangles, .. } = draco().first_primitive();
    let [mut corners] = triangles[..] else { panic!("{triangles:?}") };
    let origin = corners.iter().position(|&v| positions[v as usize] == [0.0; 3]).unwrap();
    corners.rotate_left(origin);
    assert_eq!(corners.map(|v| positions[v as usize]), TRIANGLE);
    let expected = [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 0.2, 1.0]];
    assert_eq!(corners.map(|v| colors[v as usize]), expected);
}

#[test]
fn cut_streams_are_refused() {
    let cut = draco().with("/bufferViews/1/byteLength", json!(20)).refusal();
    assert!(cut.starts_with("mesh 0: primitive 0: the Draco data is damaged"), "{cut}");
    let length = "/bufferViews/3/extensions/EXT_meshopt_compression/byteLength";
    let cut = meshopt("INDICES").with(length, json!(20)).refusal();
    assert!(cut.contains("buffer view 3: the meshopt data is damaged"), "{cut}");
}
