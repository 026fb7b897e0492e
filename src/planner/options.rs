//! `set`: the options that kqlite obeys, and those that it can safely ignore.

use super::Planner;
use super::statement::converts_as_ticks;
use crate::error::{Error, Result, closest};
use crate::formats::ReadOptions;
use crate::parser::ast;
use crate::types::{Scalar, Type, Value};
use crate::workspace::Workspace;

const OBEYED: &str = "dialect display_rows file_dayfirst file_decimal file_timezone geoip_database graph_max_steps \
    max_memory_consumption_per_query_per_node query_bin_auto_at query_bin_auto_size query_now query_optimize \
    query_take_max_records workspace";

/// These tune a cluster or a client, and change no answer that kqlite gives.
const IGNORED: &str = "best_effort client_max_redirect_count client_results_reader_allow_varying_row_widths \
    deferpartialqueryfailures materialized_view_shuffle_query maxmemoryconsumptionperiterator maxoutputcolumns \
    norequesttimeout notruncation push_selection_through_aggregation query_datascope query_distribution_nodes_span \
    query_fanout_nodes_percent query_fanout_threads_percent query_force_row_level_security query_language \
    query_log_query_parameters query_max_entities_in_union query_optimize_fts_at_relop query_python_debug \
    query_results_cache_force_refresh query_results_cache_max_age query_results_cache_per_shard \
    query_results_progressive_row_count query_results_progressive_update_period query_weakconsistency_session_id \
    queryconsistency querytrace request_app_name request_block_row_level_security request_callout_disabled \
    request_description request_external_table_disabled request_impersonation_disabled \
    request_remote_entities_disabled request_sandboxed_execution_disabled request_user \
    results_error_reporting_placement results_progressive_enabled results_v2_fragment_primary_tables \
    results_v2_newlines_between_frames servertimeout truncationmaxrecords truncationmaxsize";

fn known() -> impl Iterator<Item = &'static str> {
    [OBEYED, IGNORED].into_iter().flat_map(str::split_whitespace)
}

impl Planner<'_> {
    pub(super) fn set(&mut self, name: &ast::Name, value: Option<&ast::Expr>) -> Result<()> {
        let value = value.map_or(Ok(Scalar::of(true)), |value| self.word_or_constant(value))?;
        let wrong = |expected: &str| Error::translation(format!("`{}` must be {expected}", name.text));
        match name.text.as_str() {
            "query_now" if value.value().as_str().eq_ignore_ascii_case("latest") => self.use_latest_time(),
            "query_now" => {
                self.clock.is_latest = false;
                let given = Some(value.value()).filter(|given| !converts_as_ticks(*given, Type::Datetime));
                self.settings.now =
                    given.and_then(Value::to_datetime).ok_or_else(|| wrong("a datetime or 'latest'"))?
            }
            "workspace" => {
                let named = Workspace::named(value.value().as_str());
                self.workspace = Some(named.ok_or_else(|| wrong("'sentinel' or 'defender'"))?)
            }
            option if let Some((_, of_file)) = ReadOptions::DEFAULTS.iter().find(|(it, _)| *it == option) => {
                ReadOptions::default().set(of_file, value.value())?
            }
            "dialect" => {
                self.settings.is_adxlite = match value.value().as_str() {
                    "kusto" => false,
                    "adxlite" => true,
                    _ => return Err(wrong("'kusto' or 'adxlite'")),
                }
            }
            "max_memory_consumption_per_query_per_node" => {
                let bytes = value.value().to_long().and_then(|bytes| usize::try_from(bytes).ok());
                self.control.set_memory_budget(bytes.ok_or_else(|| wrong("a number of bytes"))?)
            }
            "display_rows" | "query_take_max_records"
                if value.value().as_long().is_none_or(|rows| rows < 0) =>
            {
                return Err(wrong("a number of rows"));
            }
            option if option.starts_with("query_datetimescope") => {
                return Err(Error::unsupported(format!("`{option}` is not supported"))
                    .hint("filter with `where` instead"));
            }
            option if !known().any(|known| known == option) => {
                let advice = closest(option, known())
                    .map_or("check its spelling, or remove it".into(), |meant| {
                        format!("you may have meant `{meant}`")
                    });
                self.control
                    .notify(format!("The option `{option}` is unknown here and was ignored; {advice}."));
            }
            _ => {}
        }
        self.settings.invalid_options.remove(&name.text);
        self.settings.options.insert(name.text.clone(), value);
        Ok(())
    }
}
