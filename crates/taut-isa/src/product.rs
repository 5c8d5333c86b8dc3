//! How fast the largest product of each target is, as specified and not as measured. `docs/model.md` has the sources.

use crate::Target;

/// The clock and the memory of one GPU. An integrated one has the fastest memory that its processor is sold with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Product {
    pub name: &'static str,
    /// The boost clock.
    pub clock_mhz: u16,
    pub memory_gb_per_s: u16,
    pub l2_kib: u16,
    /// The slices of L2, each of which has a path of its own to memory.
    pub l2_channels: u8,
    pub infinity_cache_mib: u16,
}

const fn product(
    name: &'static str,
    clock_mhz: u16,
    memory_gb_per_s: u16,
    l2_kib: u16,
    l2_channels: u8,
    infinity_cache_mib: u16,
) -> Product {
    Product { name, clock_mhz, memory_gb_per_s, l2_kib, l2_channels, infinity_cache_mib }
}

static PRODUCTS: [(&str, Product); 32] = [
    ("gfx803", product("Radeon R9 Nano", 1000, 512, 2048, 32, 0)),
    ("gfx900", product("Radeon RX Vega 64", 1546, 484, 4096, 16, 0)),
    ("gfx902", product("Radeon RX Vega 11", 1400, 47, 1024, 4, 0)),
    ("gfx904", product("Radeon Pro Vega 20", 1283, 189, 1024, 4, 0)),
    ("gfx906", product("Instinct MI60", 1800, 1024, 4096, 16, 0)),
    ("gfx908", product("Instinct MI100", 1502, 1229, 8192, 32, 0)),
    ("gfx909", product("Radeon Vega 3", 1200, 38, 512, 2, 0)),
    ("gfx90a", product("Instinct MI250X, one die", 1700, 1638, 8192, 32, 0)),
    ("gfx90c", product("Radeon Vega 8", 2000, 51, 1024, 4, 0)),
    ("gfx942", product("Instinct MI300X", 2100, 5300, 32768, 128, 256)),
    ("gfx950", product("Instinct MI355X", 2400, 8000, 32768, 128, 256)),
    ("gfx1010", product("Radeon RX 5700 XT", 1905, 448, 4096, 16, 0)),
    ("gfx1011", product("Radeon Pro 5600M", 1035, 394, 4096, 16, 0)),
    ("gfx1012", product("Radeon Pro 5500M", 1300, 192, 2048, 8, 0)),
    ("gfx1013", product("BC-250", 2000, 448, 4096, 16, 0)),
    ("gfx1030", product("Radeon RX 6900 XT", 2250, 512, 4096, 16, 128)),
    ("gfx1031", product("Radeon RX 6700 XT", 2581, 384, 3072, 12, 96)),
    ("gfx1032", product("Radeon RX 6600 XT", 2589, 256, 2048, 8, 32)),
    ("gfx1033", product("Steam Deck", 1600, 88, 1024, 4, 0)),
    ("gfx1034", product("Radeon RX 6500 XT", 2815, 144, 1024, 4, 16)),
    ("gfx1035", product("Radeon 680M", 2400, 102, 2048, 4, 0)),
    ("gfx1036", product("Ryzen 7000 graphics", 2200, 83, 256, 2, 0)),
    ("gfx1100", product("Radeon RX 7900 XTX", 2500, 960, 6144, 24, 96)),
    ("gfx1101", product("Radeon RX 7800 XT", 2430, 624, 4096, 16, 64)),
    ("gfx1102", product("Radeon RX 7600", 2655, 288, 2048, 8, 32)),
    ("gfx1103", product("Radeon 780M", 2700, 120, 2048, 4, 0)),
    ("gfx1150", product("Radeon 890M", 2900, 128, 2048, 4, 0)),
    ("gfx1151", product("Radeon 8060S", 2900, 256, 2048, 8, 32)),
    ("gfx1152", product("Radeon 860M", 3000, 128, 1024, 4, 0)),
    ("gfx1153", product("Radeon 840M", 2900, 128, 1024, 2, 0)),
    ("gfx1200", product("Radeon RX 9060 XT", 3130, 320, 4096, 8, 32)),
    ("gfx1201", product("Radeon RX 9070 XT", 2970, 640, 8192, 16, 64)),
];

impl Target {
    /// The product whose compute units [`Target::compute_units`] counts. Each of [`Target::all`] has one.
    pub fn product(&self) -> Option<&'static Product> {
        PRODUCTS.iter().find(|(target, _)| *target == self.name).map(|(_, product)| product)
    }
}
