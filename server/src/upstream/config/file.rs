//! Finds the entries in an `mcp.json` of Claude Desktop, Claude Code, Cursor or VS Code.

use std::path::Path;

use jsonc_parser::ast::{Object, ObjectProp};
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, Scanner, ScannerOptions};

use super::{Fault, Reading, Surroundings, entry};

const LISTS: [&str; 2] = ["mcpServers", "servers"];

/// Adds the entries to `reading`. Fails if the file as a whole is unusable; a single bad entry is a [`Fault`].
pub fn parse(
    path: &Path,
    bytes: &[u8],
    surroundings: &Surroundings,
    mut reading: Reading,
) -> Result<Reading, String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let place = |offset: usize| {
        format!(
            "{}, line {}",
            path.display(),
            text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
        )
    };
    if is_malformed {
        return Err(format!(
            "{}: This is not UTF-8. Save the file in that encoding.",
            place(text.find('\u{FFFD}').unwrap_or(0))
        ));
    }
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let root = jsonc_parser::parse_to_ast(&text, &CollectOptions::default(), &options).map_err(
        |error| {
            let offset = error.range().start;
            let server = server_around(&text, offset)
                .map(|name| format!(", server {name:?}"))
                .unwrap_or_default();
            format!("{}{server}: {}.", place(offset), error.kind())
        },
    )?;
    let entries = root.value.as_ref().and_then(|root| entries(root.as_object()?));
    let entries = entries.ok_or_else(|| {
        format!("{}: There is no \"mcpServers\" or \"servers\" object.", place(0))
    })?;

    for (index, property) in entries.iter().enumerate() {
        let name = property.name.as_str();
        let fields = property.value.as_object();
        let read = if entries[..index].iter().any(|earlier| earlier.name.as_str() == name) {
            Err(entry::Mistake::general(
                "An earlier entry has this name. Rename or remove one of the two.",
            ))
        } else {
            entry::read(name, &property.value.clone().into(), workspace(path), surroundings)
        };
        let added = read.and_then(|spec| {
            spec.map_or(Ok(()), |spec| reading.add(spec).map_err(entry::Mistake::general))
        });
        if let Err(entry::Mistake { key, reason }) = added {
            let at = fields.zip(key).and_then(|(fields, key)| fields.get(key)).unwrap_or(property);
            reading.faults.push(Fault {
                server: name.into(),
                place: place(at.name.start()),
                reason,
            });
        }
    }
    Ok(reading)
}

/// VS Code's `settings.json` has its list under `mcp`.
fn entries<'a, 'text>(root: &'a Object<'text>) -> Option<Vec<&'a ObjectProp<'text>>> {
    let holders = [root].into_iter().chain(root.get_object("mcp"));
    let lists = holders
        .flat_map(|holder| &holder.properties)
        .filter(|property| LISTS.contains(&property.name.as_str()));
    let lists: Vec<_> = lists.map(|list| list.value.as_object()).collect::<Option<_>>()?;
    (!lists.is_empty()).then(|| lists.iter().flat_map(|list| &list.properties).collect())
}

/// The folder that relative paths and `${workspaceFolder}` mean.
fn workspace(file: &Path) -> &Path {
    let folder = file.parent().unwrap_or(file);
    folder
        .parent()
        .filter(|_| folder.ends_with(".vscode") || folder.ends_with(".cursor"))
        .unwrap_or(folder)
}

/// The entry that is open at `offset`, in a text that does not parse.
fn server_around(text: &str, offset: usize) -> Option<String> {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let (mut open, mut last_string) = (Vec::new(), String::new());
    while let Some(token) = scanner.scan().ok().flatten().filter(|_| scanner.token_start() < offset)
    {
        match token {
            Token::String(string) => last_string = string.into_owned(),
            Token::OpenBrace => open.push(std::mem::take(&mut last_string)),
            Token::CloseBrace => drop(open.pop()),
            _ => {}
        }
    }
    open.into_iter().skip_while(|key| !LISTS.contains(&key.as_str())).nth(1)
}
