//! Catalogs, code objects and containers.
