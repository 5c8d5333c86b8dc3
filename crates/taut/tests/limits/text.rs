//! Logic, files of problems and pasted text.
