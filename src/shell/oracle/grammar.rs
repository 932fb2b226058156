//! Random scripts. Each `<name>` in a form is replaced by one of that name's forms.

use crate::base::regex;
use crate::shell::Dialect;

/// The variables that scripts set and the recorder reports. `N` only ever holds a number.
pub const VARIABLES: [&str; 5] = ["A", "B", "C", "L", "N"];
const MAX_DEPTH: usize = 5;

/// The forms of one name, a line each. The first has no deeper nesting. A leading `bash:` keeps a form from dash.
fn forms(name: &str) -> &'static str {
    match name {
        "var" => "A\nB\nC\nL",
        "plain" => "a\nserve\nrun\n/opt/lib\nx.y.z\n/a/b:/c\n-v\nAb-c\n7",
        "digit" => "1\n0\n2\n3",
        "pattern" => {
            "a*\n*.*\n*/\n/*\n*:\n?\n[a-s]*\n[!a]*\nserve\n-*\n*[[:digit:]]\n\"$B\"\n'*'\n.*"
        }
        "path" => PATHS,
        "value" => VALUES,
        "word" => {
            "<plain>\n<value>\n\"<value>\"\n\"<value> <plain>\"\n<plain><value>\n\"<value>:<value>\"\n'q $A'\n\"\"\n~/x"
        }
        "words" => WORDS,
        "number" => {
            "<digit>\n$#\n${#<var>}\n${N:-0}\n$((<number> + <number> * 2))\n$((<number> > 1 ? 4 : <number> % 3))"
        }
        "output" => OUTPUTS,
        "filter" => FILTERS,
        "test" => TESTS,
        "simple" => SIMPLE,
        "command" => COMMANDS,
        "body" => "<simple>\n<command>\n<command>; <command>",
        "unsure" => "mystery <digit> >/dev/null || <simple>",
        "loop" => {
            "<simple>\n<body>\n<test> && break; <simple>\nif <test>; then continue; fi; <simple>"
        }
        "final" => {
            "exec record <words>\nexec record \"$@\"\nexec other <word> <words>\n<var>=<word> exec record <words>"
        }
        _ => panic!("no forms for <{name}>"),
    }
}

const PATHS: &str = r#"app
"$ROOT/app/lib"
"$ROOT/link"
"$ROOT/link/.."
"$ROOT/dangling"
"$ROOT/parts/notes.txt"
"$ROOT/bin/record"
"$ROOT/app/lib/libx.so.1"
"$ROOT/tmp/f"
"$ROOT/tmp/d"
./parts/
missing/x"#;

const VALUES: &str = r#"${A}
${<var>}
${<var>}
$1
${2}
${<var>:-<plain>}
${<var>-<value>}
${<var>:=<plain>}
${<var>:+<value>}
${<var>+set}
${L:+$L:}
${1:-<plain>}
${<var>#<pattern>}
${<var>##<pattern>}
${<var>%<pattern>}
${<var>%%<pattern>}
${1#-}
<number>
$(<output>)
$(<output>)
$(mystery 0 <plain>)
`echo <plain>`
${PWD}
bash:${<var>/<plain>/<plain>}
bash:${<var>//[a:]/_}
bash:${<var>/#\//<plain>}
bash:${<var>:<digit>}
bash:${<var>:<digit>:<digit>}
bash:${<var>: -2}
bash:${<var>^^}
bash:${<var>,}
bash:${!pointer}
bash:${list[<digit>]}
bash:${#list[@]}
bash:${BASH_SOURCE[0]}"#;

const WORDS: &str = r#"<plain>
<word>
<word> <word>
"$@"
$*
"$*"
<word> "$@"
"x$@y"
${1+"$@"}
"$ROOT"/parts/*.sh
"$ROOT"/*/[l1]*
"$ROOT"/tmp/*
bash:"${list[@]}"
bash:"${@:2}"
bash:"${list[@]/a/b}"
bash:x{1..3} {a,b}c
bash:"$ROOT"/parts/*@(.txt|-a.sh)"#;

const OUTPUTS: &str = r#"echo <plain>
echo x <words>
printf '%s:' <words>
printf '%s\n' <words> | <filter>
printf '%3s|%-2s|%d' <plain> <plain> <digit>
cat "$ROOT/parts/notes.txt" | <filter>
cat "$ROOT/app/settings.env" | <filter> | <filter>
cat "$ROOT/tmp/f"
dirname -- <word>
dirname "$0"
basename <path>
readlink -f <path>
readlink <path>
realpath <path>
cd <path> && pwd
cd <path>; pwd -P
command -v record
which other
ls <path>
find "$ROOT/parts" -name '*.sh' -type f | sort
uname
seq <digit>
if <test>; then echo yes; else echo no; fi
show <words>
mystery 0 <plain>
mystery <digit> <plain> <plain>"#;

const FILTERS: &str = r#"cat
head -n 1
tail -n 2
tail -n +2
grep -v '^#'
grep -E 'o|^L='
grep -c e
tr a-z A-Z
tr '\n' ':'
tr -d '[:space:]'
cut -d: -f1
cut -d= -f2-
cut -c2-4
sed 's/[aeo]/<&>/g'
sed -n 's|^\(.\)=|\1 |p'
sed -e '/^$/d'
sort -r
wc -l
paste -sd: -
xargs"#;

const TESTS: &str = r#"true
false
[ -z "<value>" ]
[ -n "<value>" ]
[ "<value>" = <plain> ]
[ "x<value>" != "x<value>" ]
[ $# -eq <digit> ]
[ <number> -gt <digit> ]
[ -e <path> ]
[ -d <path> ]
[ ! -f <path> ]
[ -x <path> ]
[ -L <path> ]
[ -s <path> ]
test -n "$A" -a -d <path> -o "$B" = a
[ $<var> ]
! [ "$1" = serve ]
command -v other >/dev/null
type absent >/dev/null 2>&1
echo "x<value>" | grep -q a
check <word>
mystery <digit> >/dev/null
mystery <digit> >/dev/null
{ <test> && <test>; }
{ <test> || <test>; }
bash:[[ ""<word> == <pattern> ]]
bash:[[ -n <word> && ! -d <path> ]]
bash:[[ ""<word> =~ ^(.)[a-z]+$ || $# -ge 2 ]]
bash:[[ -v <var> ]]
bash:(( <number> < 2 ))"#;

const SIMPLE: &str = r#"A=one
<var>=<word>
<var>=<word>
export <var>="<value>"
export <var>=<plain> <var>
export L="<plain>:$L"
export L="<value>${L:+:$L}"
export N=<number>
N=$((N + 1))
N=$?
unset <var>
: "${<var>:=<plain>}"
set -- <words>
[ $# -eq 0 ] || shift
set -a
set +a
set -e
set -f
cd <path> 2>/dev/null || true
. helper.sh
. "$ROOT/app/settings.env"
export $(grep -v '^[#C]' "$ROOT/app/settings.env" | xargs)
eval "<var>=<plain>"
eval "export <var>=\"\$<var>\""
prepend <word>
<var>=<plain> scoped <words>
echo x <words> > "$ROOT/tmp/f"
echo <plain> >> "$ROOT/tmp/f"
echo <plain> | tee "$ROOT/tmp/g" >/dev/null
mkdir -p "$ROOT/tmp/d/e"
touch "$ROOT/tmp/f"
rm -rf "$ROOT/tmp/f" "$ROOT/tmp/d"
ln -sfn "$ROOT/app" "$ROOT/tmp/link"
read A B < "$ROOT/parts/notes.txt"
IFS=: read -r B C < "$ROOT/tmp/f" || true
mystery <digit> >/dev/null
bash:list=(<words>)
bash:list+=(<word>)
bash:<var>+=<word>
bash:declare -x <var>=<word>
bash:export -n <var>
bash:set -o pipefail
bash:shopt -s nullglob
bash:source "$ROOT/bin/helper.sh" <words>
bash:IFS=: read -ra list <<< "$L"
bash:mapfile -t list < <(<output>)
bash:printf -v <var> '%s-%s' <word> <plain>"#;

const COMMANDS: &str = r#"<simple>
<simple>
<simple>
<simple>
if <test>; then <body>; fi
if <test>; then <body>; else <body>; fi
if <test>; then <body>; elif <test>; then <body>; else <body>; fi
<test> && <simple>
<test> || <simple>
<test> && <simple> || <simple>
case <word> in <pattern>) <body>;; <pattern>|<pattern>) <body>;; *) <simple>;; esac
case "$1" in serve) <final>;; -*) shift;; esac
for <var> in <words>; do <loop>; done
for part in "$ROOT"/parts/*.sh; do [ ! -f "$part" ] || . "$part"; done
for i in 1 2; do for j in a b; do <test> && continue 2; <simple>; done; done
while [ $# -gt 0 ]; do B=$1; shift; <test> && break; done
{ i=0; while [ $i -lt 3 ]; do i=$((i + 1)); <test> && break; C=$C$i; done; }
while read -r A C; do B="$B[$A]"; done < "$ROOT/parts/notes.txt"
{ OPTIND=1; while getopts :abvo: opt; do case $opt in o) A=$OPTARG;; *) B=$B$opt;; esac; done; }
{ IFS=:; for B in $L; do C="$B,$C"; done; unset IFS; }
( <body> )
( <body>; exit <digit> ) || <simple>
{ <body>; }
echo x | { read A; <simple>; }
{ A=back; mystery 0 >/dev/null; } & wait
if <test>; then <final>; fi
<test> || exit <digit>
{ <unsure>; <unsure>; <unsure>; <unsure>; }
for <var> in $(mystery 0 <plain> <plain>); do <loop>; done
{ set -u; <simple>; set +u; }
bash:for ((i = 0; i < 2; i++)); do C=$C$i; done
bash:case <word> in <pattern>) <simple>;& a) <simple>;;& *) <simple>;; esac"#;

const PRELUDE: &str = r#"pointer=L
prepend() { export L="$1${L:+:$L}"; }
scoped() { local A="$1" B=inner; C="$A/$B/$#"; }
show() { printf '<%s>' "$@"; }
check() { [ -n "$1" ] || return 3; case $1 in a*) return;; esac; false; }
"#;

pub struct Grammar {
    random: fastrand::Rng,
    dialect: Dialect,
}

impl Grammar {
    pub fn new(seed: u64, dialect: Dialect) -> Self {
        Self {
            random: fastrand::Rng::with_seed(seed),
            dialect,
        }
    }

    pub fn script(&mut self) -> String {
        let mut script = PRELUDE.to_owned();
        if self.dialect == Dialect::Bash {
            script.push_str("shopt -s extglob\n");
        }
        for _ in 0..self.random.usize(2..9) {
            let heredoc = "cat <<EOF > \"${ROOT}/tmp/f\"\n<value> '<plain>'\n\\$x\nEOF";
            let form = if self.random.u8(..20) == 0 {
                heredoc
            } else {
                "<command>"
            };
            script.push_str(&self.fill(form, 0));
            script.push('\n');
        }
        script + "export A B N\n" + &self.fill("<final>", 0) + "\n"
    }

    fn fill(&mut self, form: &str, depth: usize) -> String {
        regex!("<([a-z]+)>")
            .replace_all(form, |name: &regex::Captures<'_>| {
                self.choose(&name[1], depth)
            })
            .into_owned()
    }

    fn choose(&mut self, name: &str, depth: usize) -> String {
        let is_allowed = |form: &&str| self.dialect == Dialect::Bash || !form.starts_with("bash:");
        let all: Vec<&str> = forms(name).lines().filter(is_allowed).collect();
        let is_leaf = !forms(name).contains('<');
        let form = if depth >= MAX_DEPTH && !is_leaf {
            all[0]
        } else {
            all[self.random.usize(..all.len())]
        };
        self.fill(form.trim_start_matches("bash:"), depth + 1)
    }
}
