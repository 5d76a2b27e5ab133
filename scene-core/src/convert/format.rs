//! Tells the formats apart by the start of a file.

use crate::error::Result;
use crate::files::FileRange;

/// What an OBJ file starts with, after its comments.
const OBJ_OPENINGS: [&str; 9] = ["v", "vt", "vn", "f", "o", "g", "s", "mtllib", "usemtl"];

/// A format that is converted to glTF.
#[derive(Clone, Copy)]
pub(crate) enum Format {
    Obj,
    Ply,
    Stl { is_binary: bool },
    Fbx { is_binary: bool },
}

impl Format {
    /// OBJ and binary STL have no signature, so the file's name settles what its content leaves open.
    pub fn of(file: &FileRange) -> Result<Option<Self>> {
        let head = file.slice(0, 4096).read()?;
        let facets = head.get(80..).and_then(<[u8]>::first_chunk).map(|&it| u32::from_le_bytes(it));
        let ascii = head.iter().filter(|byte| (1..128).contains(*byte));
        let text = String::from_iter(ascii.map(|&byte| char::from(byte.to_ascii_lowercase())));
        let mut words = text.split(['\r', '\n']).filter_map(|line| line.split_whitespace().next());
        let opening = words.find(|word| !word.starts_with('#')).unwrap_or_default();
        let is_named =
            |ending| file.path().extension().is_some_and(|it| it.eq_ignore_ascii_case(ending));
        // The header of a binary STL may start with "solid" too, but no text has three NULs in a row
        // or the small bytes of a float.
        let is_text = !head.iter().any(|byte| (1..9).contains(byte))
            && !head.windows(3).any(|it| it == [0; 3]);

        Ok(Some(match opening {
            _ if head.starts_with(b"Kaydara FBX Binary") => Self::Fbx { is_binary: true },
            _ if facets.is_some_and(|count| 84 + 50 * u64::from(count) == file.len as u64) => {
                Self::Stl { is_binary: true }
            }
            "ply" => Self::Ply,
            _ if opening.starts_with('{') => return Ok(None),
            _ if opening.starts_with("solid") => {
                Self::Stl { is_binary: !is_text && !text.contains("facet") }
            }
            _ if text.starts_with("; fbx") || text.contains("fbxheaderextension") => {
                Self::Fbx { is_binary: false }
            }
            _ if OBJ_OPENINGS.contains(&opening) || is_named("obj") && is_text => Self::Obj,
            _ if is_named("stl") => Self::Stl { is_binary: !is_text },
            _ => return Ok(None),
        }))
    }
}
