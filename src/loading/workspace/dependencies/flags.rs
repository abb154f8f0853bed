//! Adds the flags, Bazel's release and its launchers to the settings, with all that they name.
//!
//! A flag counts whichever `--config` it is under, and reaches every test. The exceptions are
//! `--extra_toolchains`, whose targets `toolchains.rs` follows, and `--deleted_packages`.

use bstr::ByteSlice;

use crate::bazelrc;
use crate::label::{self, Label, LabelBuf, RepoName, RepoPath, WrittenLabel};
use crate::loading::context::LabelContext;
use crate::loading::values::{Definition, LabelValue};
use crate::loading::workspace::declarations::Declarations;
use crate::loading::workspace::nodes::{NodeEditor, NodesBuilder};
use crate::loading::workspace::rc::{Flag, Scripts, path_in_workspace};
use crate::package::{ImplicitNode, NodeKeyBuf};
use crate::starlark::{Digest, Object, Provenance, budget};

/// The flags whose values name packages or targets that are no input of every test.
const FOLLOWED_ELSEWHERE: [&str; 2] = ["extra_toolchains", "deleted_packages"];

/// Fills the settings node.
pub fn add_flags(nodes: &mut NodesBuilder, declarations: &Declarations) {
    let rc_files = &declarations.rc_files;
    let mut settings = nodes.edit(ImplicitNode::Settings);
    let context = settings.main_context();
    settings.add_digest(rc_files.digest);
    for path in &rc_files.paths {
        settings.add_source(path);
    }

    // Bazel and its launchers read these without being told to.
    add_launchers(&mut settings, &rc_files.scripts, &context);
    settings.watch_anywhere("PROJECT.scl");
    for flag in rc_files.flags_named("platform_mappings") {
        add_platform_mappings(&mut settings, &flag.value, &context);
    }
    add_platform_mappings(&mut settings, "platform_mappings", &context);

    for flag in &rc_files.flags {
        if !FOLLOWED_ELSEWHERE.contains(&flag.name.as_str()) {
            follow_flag(&mut settings, flag, declarations, &context);
        }
    }
}

/// Adds the launchers, such as `tools/bazel`, and all that they use.
fn add_launchers(node: &mut NodeEditor, scripts: &Scripts, context: &LabelContext) {
    for launcher in &scripts.launchers {
        node.watch(launcher);
    }
    for file in &scripts.files {
        node.add_file(file);
    }
    for directory in &scripts.directories {
        node.watch(&directory.join("*"));
    }
    for label in &scripts.labels {
        node.follow_string(label, context);
    }
}

/// Adds a platform mappings file, which lists platforms and the flags that go with each.
fn add_platform_mappings(node: &mut NodeEditor, path: &str, context: &LabelContext) {
    let path = node.root().join(path);
    let text = node.text(&path);
    let text = text.to_str_lossy();
    let words: Vec<String> = text.lines().flat_map(bazelrc::split_words).collect();
    node.add_source(&path);
    node.add_digest(Digest::of(&words));
    for word in &words {
        // Either side of `--//conf:cpu=//cpus:arm` may be a label.
        for part in word.trim_start_matches('-').split('=') {
            node.follow_string(part, context);
        }
    }
}

/// Makes a node depend on the targets and files that a flag may name, in its value or as its name.
fn follow_flag(
    node: &mut NodeEditor,
    flag: &Flag,
    declarations: &Declarations,
    context: &LabelContext,
) {
    let name = match flag.name.strip_prefix("no") {
        // `--no//conf:fast` turns that build setting off.
        Some(setting) if label::looks_like_label(setting) => setting,
        _ => &flag.name,
    };
    // Such flags as `--instrumentation_filter=//a` and `--per_file_copt=//a/.*@-O0` hold regular
    // expressions that match labels, and depend on none.
    let is_filter =
        !label::looks_like_label(name) && (name.contains("filter") || name.contains("per_file"));

    for word in flag.value.split([' ', ',', '=']).chain([name]) {
        if name == "aspects"
            && let Some((file, symbol)) = word.split_once('%')
        {
            add_aspect(node, &aspect_file(file, context), symbol, context);
        } else if word == name && is_in_external_module(word, declarations, context) {
            // A setting such as `--@rules_go//go/config:race` needs no edge. Any change to its
            // module reaches every rule, and what the module's other targets are built from
            // matters only to them.
        } else if !is_filter && label::looks_like_label(word) {
            node.follow_string(word, context);
        } else if !is_filter && is_label_without_slashes(node, name, word) {
            node.follow_string(&format!("//{word}"), context);
        } else {
            watch_path(node, flag, word);
        }
    }
}

/// Watches a word of a flag as a path, as in `--workspace_status_command=tools/status.sh`. The
/// file need not exist, so any word will do.
fn watch_path(node: &mut NodeEditor, flag: &Flag, word: &str) {
    let Some(path) = path_in_workspace(node.root(), without_shell_directory(word)) else {
        return;
    };
    if path == node.root() || path.contains(['*', '?']) {
        return;
    }
    if is_input_directory(flag, word) {
        node.watch(&path.join("**"));
    } else {
        node.watch(&path);
    }
}

/// Whether a word of a flag names a directory of which Bazel may read any file.
fn is_input_directory(flag: &Flag, word: &str) -> bool {
    let name = flag.name.as_str();
    if matches!(name, "vendor_dir" | "registry") {
        return word != name;
    }
    // An override that every run has makes a local repository, whose packages are loaded. One that
    // only some runs have does not, so its directory counts whole.
    let is_override = name.starts_with("override_") || name == "inject_repository";
    is_override && flag.scope.is_conditional() && word.contains('/')
}

/// Drops a start such as `$PWD/` or `$(pwd)/`, which a shell expands in the status command.
fn without_shell_directory(word: &str) -> &str {
    match word.split_once('/') {
        Some((directory, path)) if directory.contains(['$', ')', '`']) => path,
        _ => word,
    }
}

/// Whether a word is a label in a module that is not in the tree.
fn is_in_external_module(word: &str, declarations: &Declarations, context: &LabelContext) -> bool {
    let Ok(label) = context.resolve(word) else {
        return false;
    };
    let Some(repo) = context.repos.external_repo(&label) else {
        return false;
    };
    let files = declarations.module_files.iter();
    files
        .flat_map(|file| file.calls_to("bazel_dep"))
        .filter_map(|call| call.text("name"))
        .any(|module| context.repos.repo_of_module(&module) == repo)
}

/// Whether a word is a label that lacks its `//`, as in `--platforms=tools:linux`.
fn is_label_without_slashes(node: &mut NodeEditor, flag_name: &str, word: &str) -> bool {
    match word.split_once(':') {
        Some((package, _)) => {
            WrittenLabel::parse(package).is_some() && node.is_package(&node.root().join(package))
        }
        // With no colon, only the flag can tell a label from a path.
        None => {
            word != flag_name
                && (flag_name.ends_with("platform") || flag_name.ends_with("platforms"))
        }
    }
}

/// The label of the file in `--aspects=FILE%SYMBOL`, which may be written as a path.
fn aspect_file(written: &str, context: &LabelContext) -> LabelBuf {
    if written.contains(':')
        && let Ok(label) = context.resolve(written)
    {
        return label;
    }
    let path = RepoPath::new(written);
    RepoName::MAIN.label(path.parent(), path.file_name())
}

/// An aspect that a flag applies to every target.
struct Aspect {
    /// The digest of its code, and the unknown symbols in that.
    code: Provenance,
    /// Its tools and toolchains.
    dependencies: Vec<NodeKeyBuf>,
}

/// Adds an aspect by its value, so that an edit elsewhere in its file does not count. One that
/// cannot be evaluated counts with its whole file.
fn add_aspect(node: &mut NodeEditor, file: &Label, symbol: &str, context: &LabelContext) {
    let Some(aspect) = evaluate_aspect(node, file, symbol) else {
        return node.follow_string(&LabelValue::unambiguous(file), context);
    };
    node.add_sources(&node.loader().transitive_loads(vec![file.to_owned()]));
    node.add_digest(aspect.code.digest);
    node.depend_on_symbols(&aspect.code, context);
    for dependency in &aspect.dependencies {
        node.depend_on(dependency);
    }
}

fn evaluate_aspect(node: &NodeEditor, file: &Label, symbol: &str) -> Option<Aspect> {
    let value = node.loader().module(file).ok()??.exported(symbol)?;
    let definition = value.downcast::<Definition>()?;
    budget::with_new_budget(|| {
        let mut digest = Digest::default();
        definition.digest(&mut digest).ok()?;
        let mut dependencies = Vec::new();
        definition.add_dependencies(&mut dependencies).ok()?;
        Some(Aspect {
            code: digest.into_provenance(),
            dependencies,
        })
    })
}
