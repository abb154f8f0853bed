//! Bazel's target graph, as `query` prints it.
//!
//! Many scenarios have tests that load and could never pass analysis, such as an `sh_test` with no
//! source. They have no actions, so a digest of the targets below them stands in.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use serde_json::Value as Json;
use xxhash_rust::xxh3::xxh3_64;

use crate::actions::content_digest;
use crate::workspace::Workspace;

/// All that the workspace depends on, but for Bazel's own tools, which no scenario changes.
const QUERY: &str = "let all = deps(//...:*) in $all except filter('^@+bazel_tools', $all)";

/// A target, apart from its dependencies' contents.
struct Node {
    digest: u64,
    inputs: Vec<String>,
}

/// Returns, for each target of the work tree, a digest of all the targets that it reaches.
pub fn transitive_digests(workspace: &Workspace, flags: &[String]) -> BTreeMap<String, u64> {
    let mut arguments = vec![
        "query",
        QUERY,
        "--keep_going",
        "--output=streamed_jsonproto",
        "--order_output=no",
        "--nogenerate_json_trace_profile",
    ];
    arguments.extend(flags.iter().map(String::as_str));
    let mut nodes = HashMap::new();
    for line in workspace.bazel(&arguments).stdout.lines() {
        let target: Json = serde_json::from_str(line).unwrap();
        for kind in ["rule", "sourceFile", "generatedFile", "packageGroup"] {
            if let Some(label) = target[kind]["name"].as_str() {
                nodes.insert(label.to_owned(), Node::new(kind, &target[kind]));
            }
        }
    }
    let labels = nodes.keys().filter(|label| label.starts_with("//"));
    labels
        .map(|label| (label.clone(), transitive_digest(&nodes, label)))
        .collect()
}

fn transitive_digest(nodes: &HashMap<String, Node>, label: &str) -> u64 {
    let mut reached = BTreeSet::new();
    let mut pending = vec![label];
    while let Some(label) = pending.pop() {
        if let Some(node) = nodes.get(label)
            && reached.insert((label, node.digest))
        {
            pending.extend(node.inputs.iter().map(String::as_str));
        }
    }
    xxh3_64(format!("{reached:?}").as_bytes())
}

impl Node {
    fn new(kind: &str, target: &Json) -> Self {
        let mut facts = vec![
            target["ruleClass"].clone(),
            target["includedPackageGroup"].clone(),
        ];
        for attribute in target["attribute"].as_array().into_iter().flatten() {
            // These say only which macro made the rule, and on which line.
            if !attribute["name"]
                .as_str()
                .unwrap()
                .starts_with("generator_")
            {
                let mut attribute = attribute.clone();
                attribute["explicitlySpecified"] = Json::Null;
                facts.push(attribute);
            }
        }
        if kind == "sourceFile" {
            let location = target["location"].as_str().unwrap();
            facts.push(content_digest(Path::new(location.trim_end_matches(":1:1"))).into());
        }
        let rule_inputs = target["ruleInput"].as_array().into_iter().flatten();
        let inputs = rule_inputs
            .chain([&target["generatingRule"]])
            .filter_map(Json::as_str);
        Self {
            digest: xxh3_64(Json::from(facts).to_string().as_bytes()),
            inputs: inputs.map(String::from).collect(),
        }
    }
}
