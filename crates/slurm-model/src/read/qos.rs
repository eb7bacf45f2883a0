//! `qos.txt`: the output of `sacctmgr --parsable2 show qos`.

use cloud_tables::{Error, Field, Layout, Options};

use super::limits::Setting;
use super::unmodelled::Unmodelled;
use crate::Qos;

pub(super) const FILE: &str = "qos.txt";

const LAYOUTS: &[Layout] = &[Layout::new(
    "sacctmgr's QOS",
    &[Field::required("name", &["Name", "QOS"])],
)
.unquoted()];

pub(super) fn read(text: &str, unmodelled: &mut Unmodelled) -> Result<Vec<Qos>, Error> {
    let mut rows = cloud_tables::open(text.as_bytes(), LAYOUTS, &Options::default())?;
    let name = rows.table().field("name").expect("it is required");
    let mut all = Vec::<Qos>::new();
    while let Some(row) = rows.next_row()? {
        let mut qos = Qos::new(row.text(name)?.to_lowercase());
        if all.iter().any(|other| other.name == qos.name) {
            return Err(row.error(name, "is listed twice"));
        }
        let filled = row
            .table()
            .columns()
            .filter_map(|column| row.filled(column));
        for column in filled.filter(|&column| column != name) {
            let mut setting = Setting {
                owner: "a QOS",
                key: row.table().name(column),
                value: row.text(column)?,
                unmodelled,
            };
            (setting.apply_to_qos(&mut qos)).map_err(|problem| row.error(column, problem))?;
        }
        all.push(qos);
    }
    Ok(all)
}
