//! pip's options, and the files and variables that stand in for them.

use super::arguments::{Arguments, is_among};
use crate::base::regex;
use crate::install::action::{Extent, Indexes, Install, Reach};
use crate::install::formats::requirements::{ListReader, ListRole, Lister};
use crate::install::view::View;
use crate::package::extra_names;
use crate::scan::Manager;
use std::collections::BTreeMap;

/// The options that take a value, and that are either followed or known to change no verdict.
const VALUED: &str = "-r --requirement -c --constraint -e --editable -i --index-url --extra-index-url -f --find-links \
    -t --target --prefix --root --src --python --trusted-host --timeout --default-timeout --retries --resume-retries \
    --cache-dir --proxy --cert --client-cert --no-binary --only-binary -C --config-settings --global-option \
    --install-option --build-option --upgrade-strategy --progress-bar --root-user-action --use-feature \
    --use-deprecated --log --log-file --exists-action --report --group --keyring-provider --build-constraint -w \
    --wheel-dir -d --dest -o --output-file --extra --resolver --all-releases --only-final --refresh-package \
    --uploaded-prior-to";
/// The same for those that take none.
const SWITCHES: &str = "-U --upgrade -I --ignore-installed --force-reinstall --no-deps --no-dependencies --no-index \
    --dry-run --isolated --user --no-user --pre --prefer-binary --no-build-isolation --use-pep517 --no-use-pep517 \
    --check-build-dependencies --break-system-packages --compile --no-compile --no-warn-script-location \
    --no-warn-conflicts --require-hashes --no-require-hashes --no-clean --debug --require-virtualenv -v --verbose -q \
    --quiet --no-input --no-proxy-env --no-cache-dir --disable-pip-version-check --no-color \
    --no-python-version-warning --ignore-requires-python -y --yes --no-verify --generate-hashes --allow-unsafe \
    --strip-extras --no-header --no-annotate --no-emit-index-url --global --site";
/// These take a value and are not followed, so they raise a doubt as an unknown option does.
const UNFOLLOWED: &str =
    "--platform --python-version --abi --implementation --requirements-from-script --pip-args";

/// The command line alone.
pub fn pip_arguments(words: &[String]) -> Arguments {
    let words: Vec<String> = words.iter().map(|word| unabbreviated(word)).collect();
    Arguments::parse(&words, &format!("{VALUED} {UNFOLLOWED}"))
}

/// The command line, over the settings of pip's files and variables.
pub fn parse(words: &[String], view: &View<'_, '_>) -> Arguments {
    let arguments = pip_arguments(words);
    if arguments.has("--isolated") {
        return arguments;
    }
    let mut defaults = Vec::new();
    for (option, value) in settings(view) {
        if !is_among(VALUED, &option) {
            // Any value at all turns the cache off, but other switches can be set to false.
            if !regex!("(?i)^(0|false|no|off|)$").is_match(&value) {
                defaults.push((option, String::new()));
            }
            continue;
        }
        for one in value.split_whitespace() {
            defaults.push((option.clone(), one.to_owned()));
        }
    }
    arguments.with_defaults(defaults)
}

/// pip takes any start of an option that fits no other, and builds write `--no-cache` and `--force`.
fn unabbreviated(word: &str) -> String {
    let name = word.split('=').next().unwrap_or_default();
    let all = || {
        [VALUED, SWITCHES, UNFOLLOWED]
            .into_iter()
            .flat_map(str::split_whitespace)
    };
    if !name.starts_with("--") || name.len() == 2 || all().any(|option| option == name) {
        return word.into();
    }
    let fitting: Vec<&str> = all().filter(|option| option.starts_with(name)).collect();
    match fitting[..] {
        [only] => word.replacen(name, only, 1),
        _ => word.into(),
    }
}

/// An install with all that the options say, but for the packages that it asks for.
pub fn install(arguments: &Arguments, view: &View<'_, '_>) -> Install {
    let mut install = Install::new(Manager::Pip);
    arguments.note_unknown(&[VALUED, SWITCHES], &mut install);
    let listed = |options: &str| arguments.values(options).map(str::to_owned).collect();
    install.indexes = Indexes {
        main: arguments.value("-i --index-url").map(str::to_owned),
        extra: listed("--extra-index-url"),
        links: listed("-f --find-links"),
        links_only: arguments.has("--no-index"),
        ..Indexes::default()
    };
    install.without_dependencies = arguments.has("--no-deps --no-dependencies");
    if arguments.has("-U --upgrade") {
        let is_eager = arguments.value("--upgrade-strategy") == Some("eager");
        install.upgrades = if is_eager { Extent::All } else { Extent::Named };
    }
    if arguments.has("--force-reinstall -I --ignore-installed") {
        install.reinstalls = Extent::All;
    }
    if arguments.has("--uploaded-prior-to") {
        install.steered_by("--uploaded-prior-to", Reach::Unpinned);
    }
    note_source_builds(arguments, &mut install);
    let mut lister = Lister::new(install, ListReader::Pip, view);
    for file in arguments.values("-c --constraint") {
        lister.read(file, ListRole::Constraints);
    }
    lister.install
}

/// pip reads the setting upside down, so that `PIP_NO_BUILD_ISOLATION=0` turns isolation off. Any value may be meant so.
pub fn isolates_builds(arguments: &Arguments, view: &View<'_, '_>) -> bool {
    !arguments.has("--no-build-isolation") && !settings(view).contains_key("--no-build-isolation")
}

/// A package that is built from its sources is not the wheel that the catalogue tells of.
pub fn note_source_builds(arguments: &Arguments, install: &mut Install) {
    for names in arguments.values("--no-binary --no-binary-package") {
        let reach = match names {
            "" | ":all:" => Reach::All,
            _ => Reach::Named(extra_names(names)),
        };
        install.steered_by("--no-binary", reach);
    }
}

/// What pip's files and variables set, each as an option with its value. A stronger setting replaces a weaker one.
fn settings(view: &View<'_, '_>) -> BTreeMap<String, String> {
    let mut files = vec![
        "/etc/xdg/pip/pip.conf".to_owned(),
        "/etc/pip.conf".to_owned(),
        format!("{}/.pip/pip.conf", view.home()),
        format!("{}/pip/pip.conf", view.config_home()),
    ];
    files.extend(
        view.variable("VIRTUAL_ENV")
            .map(|prefix| format!("{prefix}/pip.conf")),
    );
    files.extend(view.variable("PIP_CONFIG_FILE"));
    let texts: Vec<String> = files
        .iter()
        .filter_map(|file| Some(view.optional(file)?.text))
        .collect();
    let mut settings = BTreeMap::new();
    for section in ["[global]", "[install]"] {
        for text in &texts {
            settings.extend(in_section(text, section));
        }
    }
    for (name, value) in view.tool_variables("PIP_") {
        let option = format!(
            "--{}",
            name["PIP_".len()..].to_ascii_lowercase().replace('_', "-")
        );
        let is_option = [VALUED, SWITCHES, UNFOLLOWED]
            .iter()
            .any(|names| is_among(names, &option));
        if is_option || !is_builds_own_variable(&name) {
            settings.insert(option, value);
        }
    }
    settings
}

/// Builds name their own arguments after a tool, as in `PIP_VERSION` or `UV_ARGS`. The tool does not read those.
pub fn is_builds_own_variable(name: &str) -> bool {
    regex!("_(VERSION|VER|ARGS|OPTS|OPTIONS|FLAGS|HOME|DIR|PATH|FILE|CACHE|BIN|CMD|INSTALL|PACKAGES|MIRROR|INDEX|URL|IMAGE|TAG|VENV|USERNAME|PASSWORD)$").is_match(name)
}

/// A value goes on over the indented lines that follow it.
fn in_section(text: &str, wanted: &str) -> Vec<(String, String)> {
    let mut settings: Vec<(String, String)> = Vec::new();
    let mut is_inside = false;
    for line in text
        .lines()
        .filter(|line| !line.trim_start().starts_with(['#', ';']))
    {
        if line.trim_start().starts_with('[') {
            is_inside = line.trim() == wanted;
        } else if !is_inside {
            continue;
        } else if let Some(found) = regex!(r"^\s*([\w-]+)\s*(?:=|:(?:\s|$))\s*(.*)").captures(line)
        {
            let key = found[1].to_ascii_lowercase().replace('_', "-");
            settings.push((format!("--{key}"), found[2].trim().to_owned()));
        } else if let Some((_, value)) = settings.last_mut() {
            value.extend([" ", line.trim()]);
        }
    }
    settings
}

/// `pip config set`.
pub fn set_config(arguments: &Arguments, view: &mut View<'_, '_>) {
    let Some((section, key)) = arguments.operand(2).split_once('.') else {
        return;
    };
    let file = if arguments.has("--global --site") {
        "/etc/pip.conf".into()
    } else {
        format!("{}/pip/pip.conf", view.config_home())
    };
    view.append(
        &file,
        &format!("[{section}]\n{key} = {}", arguments.operand(3)),
    );
}
