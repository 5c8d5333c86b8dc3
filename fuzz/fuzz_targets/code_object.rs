//! A bare code object: its header, segments, symbols, metadata and descriptors.
#![no_main]

use taut_object::{CodeObject, Extras, Header, Patch, relabelling};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(object) = CodeObject::view(file) else { return };
    for kernel in object.kernels() {
        assert!(object.code(kernel).len() as u64 >= kernel.code_bytes);
        let descriptor = kernel.descriptor;
        _ = (descriptor.vgprs(), descriptor.accum_offset(), descriptor.initial_sgprs(), descriptor.preloaded_words());
    }
    _ = Extras::read(file, &object);
    _ = object.load_at(1 << 40);
    let id = object.header().id;
    if let Ok(copy) = relabelling(file, id).map(|patches| Patch::apply_all(&patches, file)) {
        assert_eq!(Header::read(&copy).unwrap().id.target, id.target);
    }
});
