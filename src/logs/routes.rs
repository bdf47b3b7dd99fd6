//! Paths as routes, with a `*` for whatever could identify a person or a thing.

use std::collections::HashMap;

const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
/// What follows one of these is somebody's name, however much it looks like a word.
const PEOPLE: [&str; 28] = [
    "user",
    "u",
    "account",
    "customer",
    "member",
    "profile",
    "people",
    "person",
    "tenant",
    "org",
    "organization",
    "client",
    "patient",
    "employee",
    "author",
    "student",
    "contact",
    "name",
    "username",
    "token",
    "session",
    "key",
    "search",
    "invite",
    "reset",
    "verify",
    "confirm",
    "activate",
];
const PAGE_TYPES: [&str; 12] =
    ["php", "aspx", "asmx", "ashx", "svc", "do", "action", "jsp", "html", "js", "css", "json"];
const LONGEST_WORD: usize = 24;
const DEEPEST: usize = 6;
/// Further ones are all taken for one.
const MOST_ROUTES: usize = 100_000;

/// Gives each route a number. 0 is for requests whose route is unknown.
pub struct Routes {
    numbers: HashMap<String, u32>,
    latest: String,
}

impl Default for Routes {
    fn default() -> Self {
        Self { numbers: [(String::new(), 0)].into(), latest: String::new() }
    }
}

impl Routes {
    pub fn number(&mut self, method: &str, path: &str) -> u32 {
        let route = &mut self.latest;
        route.clear();
        route.extend(
            METHODS
                .iter()
                .find(|known| known.eq_ignore_ascii_case(method))
                .iter()
                .flat_map(|known| [known, " "]),
        );
        let mut previous = "";
        for (place, segment) in path.split('/').take(DEEPEST + 1).enumerate() {
            let names_one = |part: &str| {
                let part = part.trim_end_matches(['s', 'S']);
                part == "by" || PEOPLE.iter().any(|word| word.eq_ignore_ascii_case(part))
            };
            let is_name = previous.split(['-', '_']).any(names_one);
            let is_safe = segment.is_empty() || !is_name && is_word(segment, !path.contains('/'));
            route.extend([if place > 0 { "/" } else { "" }, if is_safe { segment } else { "*" }]);
            previous = segment;
        }
        match (self.numbers.get(route), self.numbers.len()) {
            (Some(number), _) => *number,
            (None, MOST_ROUTES) => 0,
            (None, next) => *self.numbers.entry(route.clone()).or_insert(next as u32),
        }
    }

    /// By their numbers.
    pub fn into_names(self) -> Vec<String> {
        let mut routes: Vec<_> = self.numbers.into_iter().collect();
        routes.sort_unstable_by_key(|(_, number)| *number);
        routes.into_iter().map(|(name, _)| name).collect()
    }
}

/// A load test's label, unlike a path, may have spaces.
fn is_word(segment: &str, is_label: bool) -> bool {
    let stem = segment
        .rsplit_once('.')
        .filter(|(_, ending)| PAGE_TYPES.contains(ending))
        .map_or(segment, |(stem, _)| stem);
    let is_version = matches!(stem.as_bytes(), [b'v' | b'V', b'0'..=b'9']);
    let is_plain =
        |c: char| c.is_ascii_alphabetic() || matches!(c, '-' | '_') || is_label && c == ' ';
    is_version || stem.len() <= LONGEST_WORD && stem.chars().all(is_plain)
}
