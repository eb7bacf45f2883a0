//! The published SPECpower_ssj2008 figures behind the catalogue, which credits them.

/// A result as plain numbers. The fields are those of a [`Server`](crate::catalogue::Server).
pub(crate) struct Published {
    pub(crate) name: &'static str,
    pub(crate) model: &'static str,
    pub(crate) year: u16,
    pub(crate) cores: u32,
    pub(crate) mhz: u32,
    pub(crate) memory_gib: u32,
    pub(crate) result: &'static str,
    pub(crate) watts: [f64; 11],
}

/// Oldest first.
#[rustfmt::skip]
pub(crate) const RESULTS: &[Published] = &[
    Published {
        name: "hp-ml110-g4", model: "HP ProLiant ML110 G4", year: 2006,
        cores: 2, mhz: 1860, memory_gib: 4, result: "power_ssj2008-20110124-00338",
        watts: [86.0, 89.4, 92.6, 96.0, 99.5, 102.0, 106.0, 108.0, 112.0, 114.0, 117.0],
    },
    Published {
        name: "hp-ml110-g5", model: "HP ProLiant ML110 G5", year: 2008,
        cores: 2, mhz: 2660, memory_gib: 4, result: "power_ssj2008-20110124-00339",
        watts: [93.7, 97.0, 101.0, 105.0, 110.0, 116.0, 121.0, 125.0, 129.0, 133.0, 135.0],
    },
    Published {
        name: "dell-2950-iii", model: "Dell PowerEdge 2950 III", year: 2008,
        cores: 8, mhz: 2833, memory_gib: 16, result: "power_ssj2008-20080212-00036",
        watts: [147.0, 161.0, 177.0, 190.0, 203.0, 214.0, 225.0, 234.0, 242.0, 249.0, 254.0],
    },
    Published {
        name: "hp-dl380-g6", model: "HP ProLiant DL380 G6", year: 2009,
        cores: 8, mhz: 2400, memory_gib: 8, result: "power_ssj2008-20090909-00197",
        watts: [63.7, 95.3, 109.0, 118.0, 125.0, 133.0, 142.0, 153.0, 164.0, 175.0, 187.0],
    },
    Published {
        name: "ibm-x3550-m3", model: "IBM System x3550 M3", year: 2010,
        cores: 12, mhz: 2933, memory_gib: 12, result: "power_ssj2008-20100315-00239",
        watts: [66.0, 107.0, 120.0, 131.0, 143.0, 156.0, 173.0, 191.0, 211.0, 229.0, 247.0],
    },
    Published {
        name: "dell-r720", model: "Dell PowerEdge R720", year: 2012,
        cores: 16, mhz: 2200, memory_gib: 24, result: "power_ssj2008-20121030-00569",
        watts: [53.8, 77.1, 87.4, 98.4, 112.0, 122.0, 140.0, 160.0, 177.0, 199.0, 230.0],
    },
    Published {
        name: "dell-r730", model: "Dell PowerEdge R730", year: 2015,
        cores: 36, mhz: 2300, memory_gib: 64, result: "power_ssj2008-20150203-00686",
        watts: [46.9, 87.8, 107.0, 124.0, 141.0, 156.0, 171.0, 191.0, 215.0, 243.0, 272.0],
    },
    Published {
        name: "fujitsu-rx1330-m3", model: "Fujitsu PRIMERGY RX1330 M3", year: 2017,
        cores: 4, mhz: 3500, memory_gib: 16, result: "power_ssj2008-20170315-00744",
        watts: [13.1, 17.5, 20.5, 23.0, 25.4, 28.2, 31.9, 37.3, 44.5, 51.5, 56.1],
    },
    Published {
        name: "dell-r740-8180", model: "Dell PowerEdge R740 (Xeon 8180)", year: 2017,
        cores: 56, mhz: 2500, memory_gib: 192, result: "power_ssj2008-20170829-00780",
        watts: [52.3, 129.0, 147.0, 170.0, 195.0, 224.0, 255.0, 292.0, 344.0, 408.0, 457.0],
    },
    Published {
        name: "dell-r740-8280", model: "Dell PowerEdge R740 (Xeon 8280)", year: 2019,
        cores: 56, mhz: 2700, memory_gib: 192, result: "power_ssj2008-20190409-00952",
        watts: [49.8, 114.0, 137.0, 159.0, 182.0, 208.0, 240.0, 277.0, 319.0, 376.0, 432.0],
    },
    Published {
        name: "dell-r7525", model: "Dell PowerEdge R7525", year: 2020,
        cores: 128, mhz: 2000, memory_gib: 128, result: "power_ssj2008-20200324-01021",
        watts: [72.3, 181.0, 207.0, 229.0, 250.0, 270.0, 294.0, 321.0, 347.0, 370.0, 393.0],
    },
    Published {
        name: "hpe-dl380-gen10-plus", model: "HPE ProLiant DL380 Gen10 Plus", year: 2021,
        cores: 80, mhz: 2300, memory_gib: 256, result: "power_ssj2008-20210528-01098",
        watts: [143.0, 199.0, 228.0, 256.0, 282.0, 313.0, 350.0, 400.0, 458.0, 577.0, 647.0],
    },
    Published {
        name: "asus-rs700a-e11", model: "ASUS RS700A-E11-RS4U", year: 2022,
        cores: 128, mhz: 2450, memory_gib: 256, result: "power_ssj2008-20220617-01178",
        watts: [94.6, 164.0, 182.0, 199.0, 215.0, 232.0, 250.0, 269.0, 303.0, 350.0, 408.0],
    },
    Published {
        name: "lenovo-sr645-v3", model: "Lenovo ThinkSystem SR645 V3", year: 2025,
        cores: 320, mhz: 2100, memory_gib: 384, result: "power_ssj2008-20241118-01472",
        watts: [121.0, 244.0, 303.0, 357.0, 408.0, 457.0, 503.0, 548.0, 589.0, 633.0, 709.0],
    },
    Published {
        name: "lenovo-sr630-v4", model: "Lenovo ThinkSystem SR630 V4", year: 2026,
        cores: 288, mhz: 2200, memory_gib: 512, result: "power_ssj2008-20260824-01583",
        watts: [184.0, 225.0, 254.0, 280.0, 302.0, 324.0, 361.0, 398.0, 437.0, 488.0, 601.0],
    },
    Published {
        name: "fsas-tx1320-m6", model: "Fsas PRIMERGY TX1320 M6", year: 2026,
        cores: 12, mhz: 3100, memory_gib: 32, result: "power_ssj2008-20261006-01584",
        watts: [18.2, 28.6, 35.5, 42.6, 49.7, 57.0, 64.1, 71.2, 81.1, 97.3, 103.0],
    },
];
