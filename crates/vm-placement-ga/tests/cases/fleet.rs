//! Hosts that come from a fleet.

use vm_placement_ga::cloud_types::{Bytes, HostSpec, Mips, Watts};
use vm_placement_ga::read::{self, FleetHost, Instance, ReadError};
use vm_placement_ga::{Objective, Sample};

fn host(name: &str, speed: f64) -> FleetHost {
    let spec = HostSpec::new(8, Mips(speed), Bytes::from_gib(16));
    FleetHost::new(name.into(), spec.with_disk(Bytes(500_000_000_000)))
}

fn on(hosts: &[FleetHost], vm: &str) -> Result<Instance, ReadError> {
    let vms = read::json(&format!(r#"{{"vms": [{{{vm}}}]}}"#))?;
    vms.with_fleet(hosts)?.into_instance()
}

#[test]
fn hosts_take_the_vms_measure() {
    let hosts = [host("a", 2500.0), host("b", 2000.0)];
    let capacity = |vm| {
        on(&hosts, vm).unwrap().problem.hosts()[0]
            .capacity()
            .to_vec()
    };
    assert_eq!(capacity(r#""cpu": 2"#), [8]);
    assert_eq!(
        capacity(r#""cpu": "2 cores", "ram": "1 GiB""#),
        [8, 16 << 30]
    );
    assert_eq!(
        capacity(r#""cpu": "500 MIPS", "storage": "1 GB""#),
        [20_000, 500_000_000_000]
    );

    let instance = on(&hosts, r#""cpu": 2, "host": "b""#).unwrap();
    assert_eq!(instance.current, [Some(1)]);
    assert_eq!(instance.problem.objective(), Objective::HostCount);
    let powered = hosts.map(|host| host.with_power(Watts(50.0), Watts(150.0)));
    let problem = on(&powered, r#""cpu": 2"#).unwrap().problem;
    assert_eq!(
        (problem.objective(), problem.hosts()[1].max_w()),
        (Objective::Power, 150.0)
    );
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let plain = [host("a", 0.0)];
    let mixed = [
        host("a", 0.0),
        host("b", 0.0).with_power(Watts(1.0), Watts(2.0)),
    ];
    let reversed = [host("a", 0.0).with_power(Watts(2.0), Watts(1.0))];
    let cases: [(&[FleetHost], _, _); 8] = [
        (
            &plain,
            r#""cpu": 1, "ram": 512"#,
            "`vms[0]`: `ram` is a plain number",
        ),
        (&plain, r#""cpu": "1 GiB""#, "give cores, or a speed"),
        (
            &plain,
            r#""cpu": "500 MIPS""#,
            "host `a` of the fleet has no core speed",
        ),
        (
            &plain,
            r#""cpu": 1, "core_speed": 9"#,
            "a VM asks for a `core_speed`",
        ),
        (
            &plain,
            r#""cpu": 1, "resources": {"gpu": 1}"#,
            "a fleet has no `gpu`",
        ),
        (&mixed, r#""cpu": 1"#, "host `a` of the fleet has no power"),
        (&reversed, r#""cpu": 1"#, "need 0 <= idle <= max"),
        (&[], r#""cpu": 1"#, "the fleet has 0 hosts"),
    ];
    for (hosts, vm, cause) in cases {
        let message = on(hosts, vm).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let both = read::json(r#"{"hosts": [{"cpu": 1}], "vms": [{"cpu": 1}]}"#).unwrap();
    assert_eq!(both.with_fleet(&plain).unwrap_err().key(), Some("hosts"));
}

#[test]
fn a_sample_keeps_its_vms_and_converts_the_hosts() {
    for (sample, capacity) in [
        (Sample::Paper, [20_000, 16_384, 500_000]),
        (Sample::Catalogue, [8000, 16_384, 500]),
        (Sample::Large, [8000, 16_384, 500]),
    ] {
        let instance = sample.generate_on(&[host("a", 2500.0)], 30, 7).unwrap();
        assert_eq!(
            instance.problem.vms(),
            sample.generate(30, 7).unwrap().vms()
        );
        assert_eq!(instance.problem.hosts()[0].capacity(), capacity);
        assert_eq!(instance.host_name(0), "a");
    }
    for (sample, vms, cause) in [
        (Sample::Vectors, 5, "has no units"),
        (Sample::Paper, 5, "has no core speed"),
        (Sample::Catalogue, usize::MAX, "the limit is"),
    ] {
        let error = sample.generate_on(&[host("a", 0.0)], vms, 7).unwrap_err();
        assert!(error.cause().contains(cause), "{error}");
    }
}
