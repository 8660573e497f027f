use leptos::prelude::*;
use portcullis_core::access::{Reach, Role};
use portcullis_core::store::objects::{Entry, Objects};
use portcullis_core::store::shares::Link;

use super::Place;
use crate::components::{
    Confirm, Empty, Field, FormError, Glyph, Header, Html, MorePages, Rendered, Section, Select,
    ShownOnce, Table, Time, size,
};
use crate::web::{once, with_query};

pub(super) struct Files {
    pub projects: Vec<Reach>,
    pub project: Reach,
    pub place: Place,
    pub listing: Objects,
    pub link: Option<Link>,
    pub error: Option<String>,
}

impl Files {
    pub fn view(self) -> Html {
        let Self { projects, project, place, listing, link, error } = self;
        let at = |cursor| Place { cursor, ..place.clone() }.address("/files");
        let (first, next) = (
            place.cursor.as_ref().map(|_| at(None)),
            listing.next_cursor.map(|cursor| at(Some(cursor))),
        );
        let prefix = place.prefix.clone().unwrap_or_default();
        let list = if !listing.objects.is_empty() {
            let actions =
                ["/files/share", "/files/unshare", "/files/delete"].map(|path| place.address(path));
            let rows = listing
                .objects
                .into_iter()
                .map(|object| row(&actions, &project, object))
                .collect_view();
            view! { <Table headings=vec!["File", "Size", "Updated", ""]>{rows}</Table> }.rendered()
        } else if prefix.is_empty() {
            view! { <Empty glyph=Glyph::File title="No files yet">"What you upload, or an app saves with the store tools, appears here."</Empty> }.rendered()
        } else {
            view! { <Empty glyph=Glyph::File title="No matching files">"No file's name starts with that. Letter case counts."</Empty> }.rendered()
        };
        let options =
            projects.into_iter().map(|project| (project.slug.clone(), project.slug)).collect();
        view! {
            <Header title="Files" lead="Private to the project's members until an owner shares them." />
            <div class="stack">
                <FormError error />
                {link.map(|Link { slug, url, expires_at }| view! {
                    <ShownOnce what="link" secret=url>
                        <p>"Anyone who has it can read " <strong><bdi>{slug}</bdi></strong> ". It expires " <Time at=expires_at /> "."</p>
                    </ShownOnce>
                })}
                <form method="get" action="/files" class="row-form">
                    <Select label="Project" name="project" options selected=project.slug.clone() />
                    <Field label="Starts with" name="prefix" value=prefix placeholder="reports/" optional=true />
                    <button class="button">"Show"</button>
                </form>
                {list}
                <MorePages first next />
            </div>
            {(project.role >= Role::Editor).then(|| upload_form(place.address("/files/upload"), project.slug))}
        }
        .rendered()
    }
}

fn row([share, unshare, delete]: &[String; 3], project: &Reach, object: Entry) -> Html {
    let Entry { slug, title, content_type, size: bytes, updated_at, shared_until } = object;
    let file = || vec![("slug", slug.clone())];
    let share = (project.role == Role::Owner).then(|| {
        view! { <Confirm harmless=true label="Share" action=once(share) subject=&slug consequence="Anyone with the link can read the file, without signing in." fields=file() choice=lifetimes() /> }
    });
    let unshare = (project.role == Role::Owner && shared_until.is_some()).then(|| {
        view! { <Confirm label="Unshare" action=unshare subject=&slug consequence="Every public link to it stops working." fields=file() /> }
    });
    let delete = (project.role >= Role::Editor).then(|| {
        view! { <Confirm label="Delete" action=delete subject=&slug consequence="The file and its public links are gone for good." fields=file() /> }
    });
    let file_name = slug.rsplit('/').next().unwrap_or_default();
    view! {
        <tr>
            <td>
                <a class="font-medium" download=file_name href=with_query("/files/download", &[("project", &project.slug), ("slug", &slug)])><bdi>{slug.as_str()}</bdi></a>
                {shared_until.map(|until| view! { <span class="badge warning ms-2">"shared, ends " <Time at=until /></span> })}
                <span class="hint block"><bdi>{title.unwrap_or(content_type)}</bdi></span>
            </td>
            <td data-label="Size" class="whitespace-nowrap">{size(bytes)}</td>
            <td data-label="Updated"><Time at=updated_at /></td>
            <td class="actions">{share} {unshare} {delete}</td>
        </tr>
    }
    .rendered()
}

/// Not a `Select`, which would be built again for every row.
fn lifetimes() -> Html {
    view! {
        <label class="field">
            <span class="font-medium">"Link lasts"</span>
            <select name="days">
                <option value="1">"1 day"</option>
                <option value="7" selected>"7 days"</option>
                <option value="30">"30 days"</option>
                <option value="365">"1 year"</option>
            </select>
        </label>
    }
    .rendered()
}

fn upload_form(action: String, project: String) -> Html {
    view! {
        <Section id="upload" title="Upload" lead="Up to 1 GiB each.">
            <form method="post" action=action enctype="multipart/form-data" class="card stack p-4">
                <p>"Into the project " <strong>{project}</strong></p>
                <Field label="Folder" name="folder" placeholder="Optional, such as reports" optional=true />
                <label class="check"><input type="checkbox" name="overwrite" /> "Overwrite what has the same name"</label>
                <div class="row-form">
                    <div class="field"><label for="chosen-files">"Files to upload"</label> <input id="chosen-files" type="file" name="file" multiple required /></div>
                    <button class="button primary">"Upload"</button>
                </div>
            </form>
        </Section>
    }
    .rendered()
}
