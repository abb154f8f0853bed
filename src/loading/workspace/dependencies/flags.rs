//! Adds a node for each flag of the rc files, with all that the flag names.
//!
//! A flag's node leads to what the flag can alter. What it names under one config has a node of its
//! own, which a search leaves out unless that config can be in use. Bazel's release and its
//! launchers reach every test.

use bstr::ByteSlice;

use crate::bazelrc::{self, Flag, FlagKind, FlagTable};
use crate::label::{self, Label, LabelBuf, RepoName, RepoPath, WrittenLabel};
use crate::loading::context::LabelContext;
use crate::loading::values::{Definition, LabelValue};
use crate::loading::workspace::declarations::Declarations;
use crate::loading::workspace::nodes::{NodeEditor, NodesBuilder};
use crate::loading::workspace::rc::{RcFiles, Scripts, path_in_workspace};
use crate::package::{ImplicitNode, NodeKeyBuf};
use crate::starlark::{Digest, Object, Provenance, budget};

/// The flags whose values name packages or targets that are no input of every test.
const FOLLOWED_ELSEWHERE: [&str; 3] = ["extra_toolchains", "deleted_packages", "flag_alias"];

/// Adds the nodes of the flags. Returns the flags, with labels as the graph spells them.
pub fn add_flags(nodes: &mut NodesBuilder, declarations: &Declarations) -> Vec<Flag> {
    let context = nodes.edit(ImplicitNode::Settings).main_context();
    add_settings(nodes, declarations, &context);

    let rc_files = &declarations.rc_files;
    let mut flags = rc_files.flags.clone();
    let release = rc_files.major_release();
    for flag in &mut flags {
        // Another release may not know the flag, and would then refuse to start.
        if let Some(listed) = FlagTable::get().narrow.get(flag.name.as_str())
            && release.is_some_and(|major| !listed.releases.contains(&major))
        {
            flag.kind = FlagKind::Global;
        }
        add_flag(nodes, flag, declarations, &context);
    }
    flags
}

/// Fills the settings node with all that reaches every test and is no flag.
fn add_settings(nodes: &mut NodesBuilder, declarations: &Declarations, context: &LabelContext) {
    let rc_files = &declarations.rc_files;
    let mut release = nodes.edit(ImplicitNode::Release);
    release.add_digest(Digest::of(&rc_files.release_lines));
    for name in RcFiles::RELEASE_FILES {
        release.add_source(&rc_files.root.join(name));
    }
    nodes.link(&ImplicitNode::Settings, &ImplicitNode::Release);

    let mut settings = nodes.edit(ImplicitNode::Settings);
    settings.add_digest(rc_files.import_faults);
    for path in &rc_files.paths {
        settings.add_source(path);
    }
    // Bazel and its launchers read these without being told to.
    add_launchers(&mut settings, &rc_files.scripts, context);
    settings.watch_anywhere("PROJECT.scl");
    add_platform_mappings(&mut settings, "platform_mappings", context);

    // A module file can make any flag's name stand for a build setting.
    for file in &declarations.module_files {
        for call in file.calls_to("flag_alias") {
            if let Some(name) = call.text("name") {
                settings.depend_on(&ImplicitNode::Flag(name.to_string()).key());
            }
        }
    }
}

/// Adds the nodes of one flag, and links them to what it can alter.
fn add_flag(
    nodes: &mut NodesBuilder,
    flag: &mut Flag,
    declarations: &Declarations,
    context: &LabelContext,
) {
    if flag.name.is_empty() || flag.kind == FlagKind::Harmless {
        return;
    }
    let written = flag.clone();
    let is_setting_in_tree = add_setting_lookup(nodes, flag, context);
    if flag.kind == FlagKind::BuildSetting && !is_setting_in_tree {
        // Neither the readers of an external setting nor the values that it takes are known.
        flag.kind = FlagKind::Global;
    }

    let inputs = ImplicitNode::inputs_of(flag);
    let mut editor = nodes.edit(inputs.clone());
    if flag.name == "platform_mappings" {
        add_platform_mappings(&mut editor, &flag.value, context);
    }
    if !FOLLOWED_ELSEWHERE.contains(&flag.name.as_str()) {
        follow_value(&mut editor, &written, context);
    }
    // A setting such as `--@rules_go//go/config:race` needs no edge. Any change to its module
    // reaches every rule, and what the module's other targets are built from matters only to them.
    if let Some(label) = written.setting_label()
        && !is_setting_in_tree
        && !is_in_external_module(label, declarations, context)
    {
        editor.follow_string(label, context);
    }

    let node = ImplicitNode::Flag(flag.name.clone());
    nodes.link(&node, &inputs);
    match flag.kind {
        FlagKind::Language(language) => nodes.link(&ImplicitNode::LanguageFlags(language), &node),
        FlagKind::Global if is_setting_in_tree || is_listed(flag) => {
            // Only this use of the flag is in doubt, and its config may not be in use.
            nodes.link(&ImplicitNode::Settings, &inputs);
        }
        FlagKind::Global => nodes.link(&ImplicitNode::Settings, &node),
        // A build setting depends on the flag of its own name.
        FlagKind::BuildSetting | FlagKind::Harmless => {}
    }
}

fn is_listed(flag: &Flag) -> bool {
    FlagTable::get().narrow.contains_key(flag.name.as_str())
}

/// If a flag names a build setting of the tree, spells its label as the graph does, and adds the
/// node by which a setting that Bazel cannot use reaches every test. Returns whether it does.
fn add_setting_lookup(nodes: &mut NodesBuilder, flag: &mut Flag, context: &LabelContext) -> bool {
    let Some(Ok(label)) = flag.setting_label().map(|text| context.resolve(text)) else {
        return false;
    };
    if context.repos.external_repo(&label).is_some() {
        return false;
    }
    flag.set_setting_label(&label);
    let lookup = ImplicitNode::SettingLookup(label.to_string());
    nodes.link(&lookup, &ImplicitNode::Flag(label.to_string()));
    nodes.link(&ImplicitNode::Settings, &lookup);
    nodes.edit(lookup).depend_on(label.key());
    // A `config_setting` can test the setting by its alias.
    if flag.name == "flag_alias"
        && let Some((alias, _)) = flag.value.split_once('=')
    {
        let setting = ImplicitNode::Flag(label.to_string());
        nodes.link(&ImplicitNode::Flag(alias.to_owned()), &setting);
    }
    true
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
        // The file may choose the platform by any flag's value.
        for flag in bazelrc::parse_command_line(std::slice::from_ref(word)) {
            if !flag.name.is_empty() {
                node.depend_on(&ImplicitNode::Flag(flag.name).key());
            }
        }
        // Either side of `--//conf:cpu=//cpus:arm` may be a label.
        for part in word.trim_start_matches('-').split('=') {
            node.follow_string(part, context);
        }
    }
}

/// Makes a node depend on the targets and files that a flag's value may name.
fn follow_value(node: &mut NodeEditor, flag: &Flag, context: &LabelContext) {
    let name = flag.name.as_str();
    for word in flag.words_of_value() {
        if name == "aspects"
            && let Some((file, symbol)) = word.split_once('%')
        {
            add_aspect(node, &aspect_file(file, context), symbol, context);
        } else if !flag.is_filter() && label::looks_like_label(word) {
            node.follow_string(word, context);
        } else if !flag.is_filter() && is_label_without_slashes(node, name, word) {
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
        return true;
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
        None => flag_name.ends_with("platform") || flag_name.ends_with("platforms"),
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
