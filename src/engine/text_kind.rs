//! What a text looks like, to tell someone who named the wrong file.

use std::path::Path;

use crate::base::regex;

/// Such as "Python source"; `None` if neither its name nor its lines say.
pub fn looks_like(name: &str, text: &str) -> Option<&'static str> {
    let extension = Path::new(name)
        .extension()
        .and_then(|extension| extension.to_str())
        .unwrap_or_default();
    let kind = match extension.to_ascii_lowercase().as_str() {
        "py" => "Python source",
        "md" | "rst" => "a document",
        "sh" | "bash" => "a shell script",
        "yaml" | "yml" => "YAML",
        "json" | "ipynb" => "JSON",
        "toml" | "lock" => "TOML or a lock file",
        "sql" => "SQL",
        "j2" | "jinja" | "tmpl" | "tpl" => "a template",
        _ if regex!(r"(?m)^\s*\{[%{]").is_match(text) => "a template",
        _ if regex!(r"(?m)^(from [\w.]+ import |import \w|def \w+\()").is_match(text) => {
            "Python source"
        }
        _ if text.starts_with("#!") => "a script",
        _ if regex!(r"\A\s*[{\[]\s*[\x22{\[]").is_match(text) => "JSON",
        _ if regex!(r"(?m)^[\w.\[\],-]+ *[=><~]= *[0-9]").is_match(text) => "a requirements file",
        _ if regex!(r"(?m)^```|^[A-Z][a-z]+ (\w+ ){2,}.*\.$").is_match(text) => "a document",
        _ => return None,
    };
    Some(kind)
}
