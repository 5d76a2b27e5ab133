//! The images that the materials mention. All are measured before any is decoded, and each is read
//! and decoded once, however many of the file's `images` lead to it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::Hash;
use std::path::PathBuf;

use crate::codec::picture;
use crate::digests::Digests;
use crate::error::{Error, Result, Within, element, label, quoted};
use crate::gltf::source::Source;
use crate::memory::{allocate, try_map};
use crate::{Image, Pixels, Scene, files};

/// Distinct values, numbered in the order of their first appearance.
struct Numbered<T> {
    list: Vec<T>,
    numbers: HashMap<T, usize>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self { list: Vec::new(), numbers: HashMap::new() }
    }
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    fn number(&mut self, value: T) -> usize {
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.list.push(value.clone());
            self.list.len() - 1
        })
    }
}

/// One of the file's images, as a material wants it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Request {
    image: usize,
    /// If present, a roughness map is wanted. Gloss is the image's alpha times the `f32` of these bits.
    glossiness: Option<u32>,
}

/// The file's images that the materials refer to.
#[derive(Default)]
pub(super) struct Mentions(Numbered<Request>);

impl Mentions {
    /// The index of the mention of a glTF image.
    pub fn stored(&mut self, image: usize) -> usize {
        self.0.number(Request { image, glossiness: None })
    }

    /// The index of the mention of a roughness map that is made from the gloss in another mention.
    pub fn roughness_from(&mut self, mention: usize, glossiness: f32) -> usize {
        self.0.number(Request { glossiness: Some(glossiness.to_bits()), ..self.0.list[mention] })
    }
}

/// Where an image's file is stored, whatever the way to it.
#[derive(PartialEq, Eq, Hash)]
enum Storage<'a> {
    Buffer { index: usize, offset: usize, len: usize },
    File(PathBuf),
    DataUri(&'a str),
}

/// The distinct images, which are known to fit the limits.
pub(super) struct Encoded<'a> {
    /// What each of the scene's images is made from. Of equal images, it names the first.
    requests: Vec<Request>,
    /// The scene's image for each mention.
    images_of_mentions: Vec<usize>,
    /// The files, by the index of the first glTF image that has their bytes.
    files: HashMap<usize, Cow<'a, [u8]>>,
}

impl<'a> Encoded<'a> {
    pub fn read(source: &'a Source, Mentions(mentions): &Mentions) -> Result<Self> {
        let mut by_storage = HashMap::new();
        let mut first_in_storage = Vec::new();
        for &Request { image, .. } in &mentions.list {
            let storage = storage(source, image).within(|| name(source, image))?;
            first_in_storage.push(*by_storage.entry(storage).or_insert(image));
        }
        let mut to_read = Numbered::default();
        first_in_storage.iter().for_each(|&image| _ = to_read.number(image));
        let read = try_map(&to_read.list, |&image| {
            let bytes = read_file(source, image).within(|| name(source, image))?;
            let size = picture::decoded_bytes(&bytes).within(|| name(source, image))?;
            Ok((Digests::of(&bytes), size, bytes))
        })?;

        let mut by_content = HashMap::new();
        let mut requests = Numbered::default();
        let mut images_of_mentions = Vec::new();
        for (mention, image) in mentions.list.iter().zip(first_in_storage) {
            let (digest, size, _) = read[to_read.number(image)];
            let image = *by_content.entry(digest).or_insert(image);
            let count = requests.list.len();
            images_of_mentions.push(requests.number(Request { image, ..*mention }));
            if requests.list.len() > count {
                source.budget.charge(size as usize, 1).within(|| name(source, image))?;
            }
        }
        let files = to_read.list.into_iter().zip(read).map(|(image, (.., bytes))| (image, bytes));
        Ok(Self { requests: requests.list, images_of_mentions, files: files.collect() })
    }

    /// Gives the scene its images, and points its materials' textures at them.
    pub fn decode_into(mut self, source: &Source, scene: &mut Scene) -> Result<()> {
        // A roughness map comes after the image that it is made from, which takes the file.
        let files =
            Vec::from_iter(self.requests.iter().map(|it| (it.image, self.files.remove(&it.image))));
        let decoded = try_map(files, |(image, file)| {
            file.map(|bytes| picture::decode(&bytes)).transpose().within(|| name(source, image))
        })?;
        let mut indices = HashMap::new();
        for (&Request { image, glossiness }, decoded) in self.requests.iter().zip(decoded) {
            let index = *indices.entry(image).or_insert(scene.images.len());
            let factor = glossiness.map_or(1.0, f32::from_bits);
            let made = decoded.map_or_else(|| roughness_map(&scene.images[index], factor), Ok);
            scene.images.push(made.within(|| name(source, image))?);
        }
        scene.share_images(self.images_of_mentions);
        Ok(())
    }
}

fn storage<'a>(source: &Source<'a>, image: usize) -> Result<Storage<'a>> {
    let json = &source.document.images[image];
    match (json.buffer_view, &json.uri) {
        (Some(view), _) => {
            let view = element(&source.document.buffer_views, view.0, "buffer view")?;
            let [index, offset, len] =
                [view.buffer, view.byte_offset, view.byte_length].map(|it| it.0);
            Ok(Storage::Buffer { index, offset, len })
        }
        (None, Some(uri)) if files::is_data_uri(uri) => Ok(Storage::DataUri(uri)),
        (None, Some(uri)) => source.folder.resolve(uri).map(Storage::File).within(|| quoted(uri)),
        (None, None) => Err(Error::invalid("it has neither a URI nor a buffer view")),
    }
}

/// For an image whose [`storage`] has been found.
fn read_file<'a>(source: &'a Source, image: usize) -> Result<Cow<'a, [u8]>> {
    let json = &source.document.images[image];
    match json.buffer_view {
        Some(view) => source.view(view).map(Cow::Borrowed),
        None => source.fetch(json.uri.as_deref().unwrap_or_default()).map(Cow::Owned),
    }
}

fn name(source: &Source, image: usize) -> String {
    label("image", image, &source.document.images[image].name)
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
