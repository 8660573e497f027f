use leptos::prelude::*;
use portcullis_core::access::{Reach, Role};
use portcullis_core::store::objects::{Object, Objects};
use portcullis_core::store::shares::Link;

use super::Place;
use crate::components::{
    Confirm, Empty, Field, FormError, Glyph, Header, Hidden, Html, MorePages, Rendered, Section,
    Select, ShownOnce, Table, Time, pairs, size,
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
            let rows = listing
                .objects
                .into_iter()
                .map(|object| row(&place, project.role, object))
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

fn row(place: &Place, role: Role, object: Object) -> Html {
    let Object {
        project, slug, title, content_type, size: bytes, updated_at, shared_until, ..
    } = object;
    let file = || {
        let slug = slug.clone();
        ToChildren::to_children(move || view! { <Hidden name="slug" value=slug /> })
    };
    let lifetimes = pairs(&[("1", "1 day"), ("7", "7 days"), ("30", "30 days"), ("365", "1 year")]);
    let share = (role == Role::Owner).then(|| {
        let hidden = slug.clone();
        view! {
            <Confirm harmless=true label="Share" action=once(&place.address("/files/share")) subject=slug.clone() consequence="Anyone with the link can read the file, without signing in.">
                <Hidden name="slug" value=hidden />
                <Select label="Link lasts" name="days" options=lifetimes selected="7" />
            </Confirm>
        }
    });
    let unshare = (role == Role::Owner && shared_until.is_some()).then(|| {
        view! { <Confirm label="Unshare" action=place.address("/files/unshare") subject=slug.clone() consequence="Every public link to it stops working." children=file() /> }
    });
    let delete = (role >= Role::Editor).then(|| {
        view! { <Confirm label="Delete" action=place.address("/files/delete") subject=slug.clone() consequence="The file and its public links are gone for good." children=file() /> }
    });
    let file_name = slug.rsplit('/').next().unwrap_or_default().to_owned();
    view! {
        <tr>
            <td>
                <a class="font-medium" download=file_name href=with_query("/files/download", &[("project", &project), ("slug", &slug)])><bdi>{slug.clone()}</bdi></a>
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
