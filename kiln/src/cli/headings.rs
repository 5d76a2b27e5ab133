//! The order of each command's help: its own flags, those about the picture, and last those about the machine.

use clap::{Command, CommandFactory};

/// The flags that several commands share, by their long names.
const HEADINGS: [(&str, &str); 7] = [
    ("Camera", "camera orbit distance eye look-at fov aperture f-stop focus region"),
    ("Sequences", "turntable frames fps"),
    (
        "Light",
        "env env-color env-rotation env-strength sun sun-angle lamp-radius light-scale bounces \
         shadows-through-glass",
    ),
    ("Scene", "variant time animation shader scene-index allow-outside-files"),
    ("Noise", "denoise noise clamp weights seed"),
    ("Files", "png-bits half quality stats"),
    (
        "Machine",
        "device time-limit checkpoint checkpoint-interval part progress threads kernel memory-limit \
         host-memory dry-run",
    ),
];

/// The parser. Headings come in the order of their first flags, and a flag that is changed moves to the end.
pub fn command() -> Command {
    let mut kiln = crate::Cli::command().mut_subcommands(arrange);
    for (order, id) in (1000..).zip(["quiet", "verbose"]) {
        kiln = kiln.mut_arg(id, |flag| flag.help_heading("Machine").display_order(order));
    }
    kiln
}

fn arrange(mut command: Command) -> Command {
    let id = |command: &Command, long| {
        command
            .get_arguments()
            .find(|it| it.get_long() == Some(long))
            .map(|it| it.get_id().to_string())
    };
    // The plan's --json belongs to --dry-run.
    let json = id(&command, "dry-run").map(|_| ("Machine", "json"));
    let shared = HEADINGS
        .iter()
        .flat_map(|&(heading, flags)| flags.split(' ').map(move |long| (heading, long)));
    for (order, (heading, long)) in shared.chain(json).enumerate() {
        if let Some(id) = id(&command, long) {
            command = command.mut_arg(id, |flag| flag.help_heading(heading).display_order(order));
        }
    }
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn render_has_every_shared_flag_and_each_help_ends_with_the_machine() {
        let mut kiln = command();
        kiln.build();
        let render = kiln.find_subcommand("render").unwrap();
        for long in HEADINGS.iter().flat_map(|(_, flags)| flags.split(' ')) {
            assert!(render.get_arguments().any(|it| it.get_long() == Some(long)), "{long}");
        }
        for name in ["preview", "render", "bake", "lightmap"] {
            let help = kiln.find_subcommand_mut(name).unwrap().render_help().to_string();
            let headings =
                Vec::from_iter(help.lines().filter(|it| it.ends_with(':') && !it.starts_with(' ')));
            assert_eq!(headings[..2], ["Arguments:", "Options:"], "{name}");
            let machine = headings.iter().position(|&it| it == "Machine:").unwrap();
            assert!(headings[machine + 1].starts_with("Examples"), "{name}: {headings:?}");
            assert!(help.find("--size").unwrap() < help.find("--env ").unwrap(), "{name}");
        }
    }
}
