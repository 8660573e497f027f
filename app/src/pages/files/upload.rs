use axum::extract::multipart::MultipartError;
use axum::extract::{Multipart, Query};
use futures_util::TryStreamExt;
use portcullis_core::store::upload::{self, Destination};
use portcullis_core::{Error, Result};

use super::{Place, finish};
use crate::web::{Reply, Visitor};

const MAX_FOLDER_LENGTH: usize = 1024;

pub(super) async fn upload(
    visitor: Visitor,
    Query(place): Query<Place>,
    mut form: Multipart,
) -> Reply {
    let outcome = store_files(&visitor, &place, &mut form).await;
    // A browser shows no reply until it has sent everything.
    while let Ok(Some(_)) = form.next_field().await {}
    finish(&visitor, Place { cursor: None, ..place }, outcome).await
}

/// Streams each file into the store. The form's other fields come before the files.
async fn store_files(visitor: &Visitor, place: &Place, form: &mut Multipart) -> Result<()> {
    let (mut folder, mut overwrite) = (Vec::new(), false);
    let (mut stored, mut failures) = (0, Vec::new());
    while let Some(mut field) = form.next_field().await.map_err(interrupted)? {
        match (field.name(), field.file_name().filter(|name| !name.is_empty())) {
            (Some("overwrite"), _) => overwrite = true,
            (Some("folder"), _) => {
                while let Some(chunk) = field
                    .chunk()
                    .await
                    .map_err(interrupted)?
                    .filter(|_| folder.len() < MAX_FOLDER_LENGTH)
                {
                    folder.extend(chunk);
                }
            }
            (_, Some(name)) => {
                // The one character that browsers escape in a file's name.
                let name = name.replace("%22", "\"");
                let slug =
                    format!("{}/{name}", String::from_utf8_lossy(&folder).trim().trim_matches('/'));
                let to = Destination {
                    project: place.project.clone(),
                    slug: slug.trim_start_matches('/').into(),
                    overwrite: Some(overwrite),
                    ..Destination::default()
                };
                match upload::upload_stream(&visitor.call(), to, None, field.map_err(interrupted))
                    .await
                {
                    Ok(_) => stored += 1,
                    Err(error) => failures.push((name, error)),
                }
            }
            _ => {}
        }
    }
    match (stored, failures.len()) {
        (0, 0) => Err(Error::invalid("Choose a file to upload.")),
        (_, 0) => Ok(()),
        (0, 1) => Err(failures.remove(0).1),
        _ => {
            let reasons: Vec<_> =
                failures.iter().take(10).map(|(name, error)| format!("{name}: {error}")).collect();
            Err(Error::invalid(format!(
                "{stored} uploaded, {} not. {}",
                failures.len(),
                reasons.join(" ")
            )))
        }
    }
}

fn interrupted(cause: MultipartError) -> Error {
    Error::invalid(format!("The upload was interrupted: {cause}."))
}
