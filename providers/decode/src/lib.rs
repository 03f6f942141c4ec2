//! The `decode` provider: incremental text decoding, by the `encoding_rs` crate.

#![forbid(unsafe_code)]

pub use decode::{Decoder, provider};

/// Turns text in any encoding of the web into UTF-8, a chunk at a time.
#[loomvm_sdk::provider(namespace = "decode")]
mod decode {
    use encoding_rs::Encoding;
    use loomvm_sdk::Ref;

    type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

    /// One stream of text. It remembers a character that a chunk ends in the middle of.
    #[object]
    pub struct Decoder {
        /// None once the stream is finished: another handle may still name it.
        inner: Option<encoding_rs::Decoder>,
        is_clean: bool,
    }

    /// Starts a stream in the encoding of this label, such as `utf-16le` or `shift_jis`.
    /// A byte order mark at its start overrides the label.
    #[export]
    fn open(label: &str) -> Result<Ref<Decoder>> {
        let encoding = Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| format!("{label:?} names no encoding"))?;
        Ok(Ref::new(Decoder { inner: Some(encoding.new_decoder()), is_clean: true }))
    }

    impl Decoder {
        /// Takes the first `length` of `bytes`, and gives the text that is complete by now.
        /// What is malformed becomes U+FFFD.
        #[export]
        fn feed(&mut self, bytes: &[u8], length: usize) -> Result<String> {
            self.decode(
                bytes.get(..length).ok_or_else(|| format!("there are {} bytes, not {length}", bytes.len()))?,
                false,
            )
        }

        /// Ends the stream. Gives the rest of its text, and whether all of it was well formed.
        #[export]
        fn finish(decoder: Ref<Self>) -> Result<(String, bool)> {
            let mut decoder = decoder.borrow_mut()?;
            let rest = decoder.decode(&[], true)?;
            decoder.inner = None;
            Ok((rest, decoder.is_clean))
        }

        fn decode(&mut self, bytes: &[u8], is_last: bool) -> Result<String> {
            let inner = self.inner.as_mut().ok_or("the stream is finished")?;
            let mut text =
                String::with_capacity(inner.max_utf8_buffer_length(bytes.len()).ok_or("the chunk is too long")?);
            let (_, _, had_errors) = inner.decode_to_string(bytes, &mut text, is_last);
            self.is_clean &= !had_errors;
            Ok(text)
        }
    }
}
