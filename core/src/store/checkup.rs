//! Notices a store that does not answer, or that is not the one which this database was used with.

use futures_util::future::try_join_all;
use sea_orm::{EntityTrait, QueryOrder, QuerySelect};

use crate::Core;
use crate::db::Fetch;
use crate::tables::object;

const SAMPLE: u64 = 3;

pub async fn find_problem(core: &Core) -> Option<String> {
    let oldest = object::Entity::find().order_by_asc(object::Column::Id).limit(SAMPLE);
    let oldest = oldest.rows(&core.db).await.ok()?;
    // Asking for a blob that no store has tries the address and the credentials even without objects.
    let keys = oldest.iter().map(|row| row.blob.as_str()).chain(["none"]);
    match try_join_all(keys.map(|key| core.blobs.has(key))).await {
        Err(cause) => Some(format!("the object store does not answer: {cause}")),
        Ok(found) if !oldest.is_empty() && !found.contains(&true) => {
            Some("the object store does not hold this database's files".into())
        }
        Ok(_) => None,
    }
}
