//! The images that the materials ask for: all are measured before any is decoded.

use std::borrow::Cow;
use std::collections::HashMap;

use super::Source;
use super::schema::Document;
use crate::error::{Error, Result, Within, label};
use crate::import::{picture, try_map};
use crate::limits::allocate;
use crate::{Image, Pixels};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Request {
    /// The glTF index.
    image: usize,
    /// If present, the bits of a factor: alpha times it is gloss, and roughness is wanted.
    glossiness: Option<u32>,
}

/// The scene's images to be, each once.
#[derive(Default)]
pub(super) struct Requests {
    list: Vec<Request>,
    indices: HashMap<Request, usize>,
}

impl Requests {
    /// The scene's index for a glTF image.
    pub fn stored(&mut self, image: usize) -> usize {
        self.index_of(Request { image, glossiness: None })
    }

    /// The scene's index for a roughness map made from the gloss in another of its images.
    pub fn roughness_from(&mut self, index: usize, glossiness: f32) -> usize {
        self.index_of(Request { glossiness: Some(glossiness.to_bits()), ..self.list[index] })
    }

    fn index_of(&mut self, request: Request) -> usize {
        *self.indices.entry(request).or_insert_with(|| {
            self.list.push(request);
            self.list.len() - 1
        })
    }
}

/// The files of the images, known to fit the limits.
pub(super) struct Encoded<'a>(Vec<(Request, Cow<'a, [u8]>)>);

impl<'a> Encoded<'a> {
    pub fn read(source: &'a Source, requests: &Requests) -> Result<Self> {
        let read = |request: Request| {
            let json = &source.document.images[request.image];
            let bytes = match (json.buffer_view, &json.uri) {
                (Some(view), _) => Cow::Borrowed(source.view(view)?),
                (None, Some(uri)) => Cow::Owned(source.fetch(uri)?),
                (None, None) => {
                    return Err(Error::invalid("it has neither a URI nor a buffer view"));
                }
            };
            source.budget.charge(picture::decoded_bytes(&bytes)? as usize, 1)?;
            Ok((request, bytes))
        };
        try_map(&requests.list, |&request| read(request).within(|| name(source.document, request)))
            .map(Self)
    }

    pub fn decode(self, source: &Source) -> Result<Vec<Image>> {
        try_map(self.0, |(request, bytes)| {
            picture::decode(&bytes)
                .and_then(|image| match request.glossiness {
                    Some(bits) => roughness_map(&image, f32::from_bits(bits)),
                    None => Ok(image),
                })
                .within(|| name(source.document, request))
        })
    }
}

fn name(document: &Document, request: Request) -> String {
    label("image", request.image, &document.images[request.image].name)
}

fn roughness_map(gloss: &Image, factor: f32) -> Result<Image> {
    fn convert<T: bytemuck::Pod + Into<f32>>(
        texels: &[[T; 4]],
        factor: f32,
        one: T,
        narrow: fn(f32) -> T,
    ) -> Result<Vec<[T; 4]>> {
        let mut converted = allocate(texels.len())?;
        for (rough, &[.., gloss]) in converted.iter_mut().zip(texels) {
            *rough = [one, narrow(one.into() - factor * gloss.into() + 0.5), one, one];
        }
        Ok(converted)
    }
    let pixels = match &gloss.pixels {
        Pixels::Rgba8(texels) => Pixels::Rgba8(convert(texels, factor, u8::MAX, |x| x as u8)?),
        Pixels::Rgba16(texels) => Pixels::Rgba16(convert(texels, factor, u16::MAX, |x| x as u16)?),
    };
    Ok(Image::new(gloss.width, gloss.height, pixels))
}
