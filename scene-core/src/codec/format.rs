//! Tells a picture's format by its first bytes, since names and MIME types are often wrong.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Png,
    Jpeg,
    WebP,
    Ktx2,
    OpenExr,
    Radiance,
    /// One that Kiln only copies into a GLB, with its MIME type.
    Other(&'static str),
}

impl Format {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        const SIGNATURES: [(usize, &[u8], Format); 12] = [
            (0, b"\x89PNG\r\n\x1a\n", Format::Png),
            (0, b"\xff\xd8\xff", Format::Jpeg),
            (8, b"WEBP", Format::WebP),
            (0, b"\xabKTX 20", Format::Ktx2),
            (0, b"\x76\x2f\x31\x01", Format::OpenExr),
            (0, b"#?", Format::Radiance),
            (4, b"ftypavif", Format::Other("image/avif")),
            (0, b"DDS ", Format::Other("image/vnd-ms.dds")),
            (0, b"GIF8", Format::Other("image/gif")),
            (0, b"BM", Format::Other("image/bmp")),
            (0, b"II*\0", Format::Other("image/tiff")),
            (0, b"MM\0*", Format::Other("image/tiff")),
        ];
        SIGNATURES.into_iter().find_map(|(offset, signature, format)| {
            bytes.get(offset..)?.starts_with(signature).then_some(format)
        })
    }

    pub fn mime_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
            Self::WebP => "image/webp",
            Self::Ktx2 => "image/ktx2",
            Self::OpenExr => "image/x-exr",
            Self::Radiance => "image/vnd.radiance",
            Self::Other(mime_type) => mime_type,
        }
    }
}
