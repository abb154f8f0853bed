//! The stages of one analysis, in order.
//!
//! The graphs and the git log are loaded side by side. Then the changed files are weighed, broken
//! build files are reviewed, and the graph is searched. Revisions that span no change are refused.
//! Last, the relevance of the affected tests is measured.

use std::sync::Arc;

use super::analysis::{Analysis, SearchInputs};
use super::faults::Faults;
use super::graphs::ChangeGraphs;
use super::open::Project;
use super::pool::in_pool;
use crate::affected::{always_run, check_configs, check_ignored, platform_label};
use crate::config::Platform;
use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::package::NodeKind;
use crate::risk::{self, FileRisk};

impl Project {
    /// Finds what the requested change affects. `on_package` is called for each package that is
    /// evaluated.
    pub fn analyze(&self, on_package: &(dyn Fn() + Sync)) -> Result<Analysis> {
        let mut loader = self.loader(&self.change_settings.models, on_package);
        let (graphs, log) = in_pool(|| {
            Ok(rayon::join(
                || self.load_request(&mut loader),
                || self.recent_log(),
            ))
        })?;
        let graphs = graphs?;
        let identities = self.repository.identities(&self.head.tree);
        let risks = risk::assess(&graphs.change.paths, &log, identities);
        let mut analysis = in_pool(|| self.search(graphs, risks))?;

        if let Some(warning) = self.check_revisions(&analysis.change, &analysis.idle_paths)? {
            analysis.warnings.push(warning);
        }
        let about_ignored = check_ignored(&analysis.graph, &self.config.ignore);
        analysis.warnings.extend(about_ignored);
        if let Some(warning) = self.facts_warning() {
            analysis.warnings.push(warning);
        }
        if analysis.change.is_named {
            for path in &analysis.idle_paths {
                let warning = format!("{path} reaches no target; check its spelling if it should");
                analysis.warnings.push(warning);
            }
        }
        in_pool(|| {
            self.measure_relevance(&analysis, &log);
            Ok(())
        })?;
        Ok(analysis)
    }

    /// Fails if `--platform` names a label in the tree that is surely no platform.
    pub fn check_platform(&self, graph: &Graph) -> Result<()> {
        let Some(Platform::Label(text)) = &self.run.platform else {
            return Ok(());
        };
        let Some(label) = platform_label(graph, text) else {
            return Ok(());
        };
        let may_be_platform = match graph.find(&label) {
            Some(node) if graph.kind(node) != NodeKind::Missing => {
                let class = graph.rule_info(node).class.as_str();
                matches!(class, "platform" | "alias" | "label_flag" | "label_setting")
            }
            _ => {
                graph.workspace.repos.external_repo(&label).is_some()
                    || graph.is_approximate(label.package())
            }
        };
        if may_be_platform {
            return Ok(());
        }
        Err(Error::request(format!("{text} is not a platform"))
            .hint("--platform takes the label of a `platform` target, host, or OS/CPU"))
    }

    /// Searches the loaded graphs, unless the change breaks a build file.
    fn search(&self, graphs: ChangeGraphs, risks: Vec<FileRisk>) -> Result<Analysis> {
        let changed_paths = graphs.change.paths.len();
        let _span = tracing::info_span!("search the graph", changed_paths).entered();
        let settings = &self.change_settings;
        self.check_platform(&graphs.head)?;
        let modelled = self.search_model_versions(settings, |loader| self.load_request(loader))?;
        let faults = Faults::find(graphs.base(), &graphs.head, &graphs.change, &self.scope);
        if let Some(error) = faults.error {
            return Err(error);
        }
        let run = self.run_under(&settings.config);
        let config_warnings = check_configs(graphs.base(), &graphs.head, &run);
        Ok(Analysis::search(SearchInputs {
            base: self.base_id(),
            head: self.head_id(),
            always: always_run(&graphs.head, &settings.config.always_run_tags),
            base_graph: graphs.base.as_ref(),
            graph: Arc::new(graphs.head),
            change: graphs.change,
            run,
            risks,
            triggers: &settings.config.triggers,
            current_triggers: &self.config.triggers,
            ignore: &settings.config.ignore,
            modelled: &modelled,
            warnings: [&settings.warnings[..], &faults.warnings, &config_warnings].concat(),
        }))
    }
}
