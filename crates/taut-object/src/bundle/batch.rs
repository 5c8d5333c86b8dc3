//! Groups files whose bundles are to be open together, so that their hashes are summed side by side.

use std::cmp::Reverse;
use std::path::Path;

use taut_support::read_file;

use super::compressed::{Header, MAGIC};
use super::md5::LANES;

/// The files in batches that inflate to at most `room_bytes`, the largest first. A larger file is a batch by itself.
pub fn batches<T>(files: impl IntoIterator<Item = T>, room_bytes: u64, path: impl Fn(&T) -> &Path) -> Vec<Vec<T>> {
    let weigh = |path: &Path| read_file(path).map_or(0, |image| inflated_bytes(&image).unwrap_or(image.len() as u64));
    let mut files: Vec<_> = files.into_iter().map(|file| (weigh(path(&file)), file)).collect();
    files.sort_by_key(|&(bytes, _)| Reverse(bytes));
    let (mut batches, mut taken_bytes) = (Vec::<Vec<T>>::new(), 0);
    for (bytes, file) in files {
        taken_bytes += bytes;
        match batches.last_mut() {
            Some(batch) if batch.len() < LANES && taken_bytes <= room_bytes => batch.push(file),
            _ => {
                batches.push(vec![file]);
                taken_bytes = bytes;
            }
        }
    }
    batches
}

/// What an image inflates to by its header, if it is a compressed bundle.
pub fn inflated_bytes(mut image: &[u8]) -> Option<u64> {
    image.starts_with(MAGIC).then(|| Header::read(&mut image).ok())?.map(|header| header.inflated_bytes)
}
