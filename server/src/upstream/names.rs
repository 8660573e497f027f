//! The names under which a server's tools and prompts are offered.
//!
//! A name depends on the configuration and on the tool's own name, never on what else happens to
//! be running. So it is the same on every start and replica, and a new tool cannot take over the
//! name that a credential was given for another.

use std::path::Path;

use portcullis_core::operations;

/// Models take 64 characters, of which Claude Code uses 17 for `mcp__portcullis__`.
const MAX_LENGTH: usize = 47;
const MAX_PREFIX_LENGTH: usize = 32;

#[derive(Clone, PartialEq)]
pub struct Namer {
    prefix: String,
    /// Other servers' prefixes that continue this one. Names that start with them are theirs.
    taken: Vec<String>,
}

impl Namer {
    pub fn new(server: &str) -> Self {
        let plain = plain(server.trim());
        let is_usable = plain.len() <= MAX_PREFIX_LENGTH && server.is_ascii();
        Self {
            prefix: format!(
                "{}_",
                if is_usable { plain } else { marked(&plain, server, MAX_PREFIX_LENGTH) }
            ),
            taken: Vec::new(),
        }
    }

    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    pub fn make_way_for(&mut self, servers: &[String]) {
        let prefixes = servers.iter().map(|server| Self::new(server).prefix);
        self.taken = prefixes
            .filter(|other| *other != self.prefix && other.starts_with(&self.prefix))
            .collect();
    }

    /// `<server>_<tool>`, with a checksum at the end if that is too long, has to be respelled or is not this server's to use.
    pub fn name(&self, own: &str) -> String {
        let wanted = format!("{}{own}", self.prefix);
        let name = plain(&wanted);
        let is_taken = operations::find(&name).is_some()
            || name == crate::remote::UPLOAD_TOOL
            || self.taken.iter().any(|other| name.starts_with(other));
        if name == wanted && name.len() <= MAX_LENGTH && !is_taken {
            name
        } else {
            marked(&name, &format!("{} {own}", self.prefix), MAX_LENGTH)
        }
    }
}

fn plain(text: &str) -> String {
    text.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}

fn marked(plain: &str, identity: &str, length: usize) -> String {
    format!("{plain:.*}_{:08x}", length - 9, crc32fast::hash(identity.as_bytes()))
}

/// A name for the server that a command runs: `filesystem` for `npx -y @modelcontextprotocol/server-filesystem`.
pub fn for_command(words: &[String]) -> String {
    const RUNNERS: &str = "bash bun bunx deno dlx docker exec java node npm npx pipx pnpm python python3 run sh tsx uv uvx yarn";
    const FILLERS: [&str; 9] =
        ["", "bin", "build", "dist", "index", "main", "mcp", "server", "src"];
    let is_runner = |word: &str| RUNNERS.split(' ').any(|runner| Path::new(word).ends_with(runner));
    let program = words
        .iter()
        .find(|word| !word.starts_with('-') && !is_runner(word))
        .map_or("", String::as_str);
    let telling = program.rsplit('/').find_map(|part| {
        let stem = part
            .trim_start_matches('@')
            .split(['@', '.', ':', '=', ' '])
            .next()
            .unwrap_or_default();
        let words: Vec<_> = stem.split(['-', '_']).filter(|word| !FILLERS.contains(word)).collect();
        (!words.is_empty()).then(|| words.join("_"))
    });
    telling.unwrap_or_else(|| "server".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_names_are_joined() {
        assert_eq!(Namer::new("everything").name("get-sum"), "everything_get-sum");
        assert_eq!(Namer::new("My Notes").name("search"), "My_Notes_search");
    }

    #[test]
    fn names_that_would_clash_or_overflow_get_a_checksum() {
        let mut short = Namer::new("a");
        short.make_way_for(&["a".into(), "a_b".into()]);
        let names = [
            Namer::new("a_b").name("c"),
            short.name("b_c"),
            short.name("x.y"),
            short.name("x_y"),
            short.name(&"long".repeat(30)),
            short.name(&"long".repeat(31)),
            Namer::new("project").name("list"),
            "project_list".into(),
        ];
        assert_eq!((&*names[0], &*names[3]), ("a_b_c", "a_x_y"));
        assert_eq!(names.iter().collect::<std::collections::HashSet<_>>().len(), names.len());
        assert!(names.iter().all(|name| name.len() <= MAX_LENGTH && *name == plain(name)));
    }

    #[test]
    fn a_command_is_named_for_what_it_runs() {
        for (command, name) in [
            ("npx -y @modelcontextprotocol/server-filesystem@1.2 /srv", "filesystem"),
            ("npx @playwright/mcp@latest", "playwright"),
            ("uvx mcp-server-git", "git"),
            ("/usr/bin/node /opt/weather/dist/index.js", "weather"),
            ("python3 server.py", "server"),
        ] {
            assert_eq!(
                for_command(&command.split(' ').map(String::from).collect::<Vec<_>>()),
                name
            );
        }
    }
}
