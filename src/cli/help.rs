//! `sim --help`, which groups the commands by what a person wants to do.

use clap::Subcommand;
use clap::builder::StyledStr;

use super::Command;

const GROUPS: [(&str, &[&str]); 6] = [
    ("See why a pool starves", &["run"]),
    ("Describe your service", &["new", "check", "fit"]),
    ("Decide what to set", &["tune", "capacity", "compare"]),
    ("Check a prediction", &["real"]),
    ("Study controllers", &["sweep", "merge", "arena"]),
    ("Set up your tools", &["schema", "completions"]),
];

const START: &str = "\
To begin, describe a service in three numbers:
  sim run --cores 4 --rate 100 --block 200ms
For the flags of a command, write `sim help COMMAND`.";

pub fn template() -> StyledStr {
    let all = Command::augment_subcommands(clap::Command::new("sim"));
    let (heading, word) = (all.get_styles().get_header(), all.get_styles().get_literal());
    let line = |name: &&str| {
        let about = all.find_subcommand(name)?.get_about()?;
        Some(format!("  {word}{name:12}{word:#} {about}\n"))
    };
    let groups = GROUPS.map(|(title, names)| {
        format!(
            "{heading}{title}:{heading:#}\n{}",
            names.iter().filter_map(line).collect::<String>()
        )
    });
    let (groups, options) = (groups.join("\n"), format!("{heading}Options:{heading:#}"));
    format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{groups}\n{options}\n{{options}}\n\n{START}{{after-help}}"
    )
    .into()
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::super::Cli;

    #[test]
    fn every_command_stands_in_one_group() {
        let help = Cli::command().render_help().to_string();
        for command in Cli::command().get_subcommands() {
            assert_eq!(help.matches(&format!("\n  {} ", command.get_name())).count(), 1, "{help}");
        }
    }
}
