//! The `images` provider: PNG, JPEG and GIF pictures, by the `image` crate.

#![forbid(unsafe_code)]

pub use images::{Image, provider};

/// Decodes, resizes and encodes PNG, JPEG and GIF pictures.
#[loomvm_sdk::provider(namespace = "images")]
mod images {
    use image::imageops::FilterType;
    use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, RgbaImage};
    use loomvm_sdk::Ref;
    use std::io::Cursor;

    type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

    /// The most pixels of one picture, which then takes 512 MiB.
    const MOST_PIXELS: u64 = 1 << 27;

    /// A picture. It never changes, so any number of threads may use it.
    #[object]
    pub struct Image(RgbaImage);

    /// A failed allocation would end the whole OS process, so sizes are tested first.
    fn require_size(width: u32, height: u32) -> Result<()> {
        if (1..=MOST_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
            return Ok(());
        }
        Err(format!("a picture of {width} by {height} has no pixels, or more than {MOST_PIXELS}").into())
    }

    /// Reads a PNG, JPEG or GIF file, and turns it upright if its metadata says how.
    #[export(dirty_cpu)]
    fn decode(bytes: &[u8]) -> Result<Ref<Image>> {
        let mut decoder = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()?;
        let ((width, height), orientation) = (decoder.dimensions(), decoder.orientation()?);
        require_size(width, height)?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);
        Ok(Ref::new(Image(image.into_rgba8())))
    }

    /// A picture of rows of red, green, blue and alpha bytes, top row first.
    #[export]
    fn from_pixels(width: u32, height: u32, pixels: Vec<u8>) -> Result<Ref<Image>> {
        require_size(width, height)?;
        let (given, wanted) = (pixels.len(), width as usize * height as usize * 4);
        let image = RgbaImage::from_raw(width, height, pixels).filter(|_| given == wanted);
        Ok(Ref::new(Image(
            image.ok_or_else(|| format!("{width} by {height} pixels take {wanted} bytes, not {given}"))?,
        )))
    }

    impl Image {
        /// The width and the height.
        #[export(pure)]
        pub fn size(&self) -> (u32, u32) {
            self.0.dimensions()
        }

        /// A copy of the pixels, as `from_pixels` takes them.
        #[export(pure)]
        pub fn pixels(&self) -> &[u8] {
            self.0.as_raw()
        }

        /// The picture scaled to exactly this size.
        #[export(dirty_cpu)]
        fn resize(&self, width: u32, height: u32) -> Result<Ref<Self>> {
            // The columns are scaled first, into a picture of the old width.
            require_size(width, height).and(require_size(self.0.width(), height))?;
            Ok(Ref::new(Self(image::imageops::resize(&self.0, width, height, FilterType::CatmullRom))))
        }

        /// The bytes of a file whose format is `png`, `jpeg` or `gif`. JPEG has no alpha.
        #[export(dirty_cpu)]
        fn encode(&self, format: &str) -> Result<Vec<u8>> {
            let known = ImageFormat::from_extension(format).filter(ImageFormat::writing_enabled);
            Ok(self.write(known.ok_or_else(|| format!("{format:?} is not png, jpeg or gif"))?)?)
        }

        fn write(&self, format: ImageFormat) -> ImageResult<Vec<u8>> {
            let mut file = Cursor::new(Vec::new());
            match format {
                ImageFormat::Jpeg => {
                    image::buffer::ConvertBuffer::<image::RgbImage>::convert(&self.0).write_to(&mut file, format)
                }
                _ => self.0.write_to(&mut file, format),
            }
            .map(|()| file.into_inner())
        }
    }
}
