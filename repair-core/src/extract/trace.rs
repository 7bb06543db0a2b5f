//! `tracing` spans, with OpenTelemetry's GenAI attribute names. They hold no input and no reply.

use tracing::field::Empty;
use tracing::{Span, info_span};

use crate::client::{ClientError, Mode, Reply, Request};
use crate::observe::Record;

pub(super) fn extraction(id: &str, type_name: &str) -> Span {
    info_span!(
        "extract",
        repair.id = id,
        "repair.type" = type_name,
        repair.outcome = Empty,
        repair.attempts = Empty,
        repair.first_pass = Empty,
    )
}

pub(super) fn close_extraction(span: &Span, record: &Record) {
    span.record("repair.outcome", record.outcome.as_str());
    span.record("repair.attempts", record.attempts);
    span.record("repair.first_pass", record.first_pass);
}

pub(super) fn call(parent: &Span, request: &Request, model: Option<&str>) -> Span {
    info_span!(
        parent: parent,
        "chat",
        otel.kind = "client",
        gen_ai.operation.name = "chat",
        gen_ai.request.model = model,
        gen_ai.request.temperature = request.temperature(),
        gen_ai.request.max_tokens = request.max_output_tokens(),
        "gen_ai.output.type" = if request.mode() == Mode::Text { "text" } else { "json" },
        gen_ai.response.finish_reasons = Empty,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        "error.type" = Empty,
        repair.attempt = request.attempt(),
    )
}

pub(super) fn close_call(span: &Span, result: Result<&Reply, &ClientError>) {
    match result {
        Ok(reply) => {
            span.record("gen_ai.response.finish_reasons", reply.finish().as_str());
            span.record("gen_ai.usage.input_tokens", reply.usage().map(|usage| usage.input_tokens()));
            span.record("gen_ai.usage.output_tokens", reply.usage().map(|usage| usage.output_tokens()));
        }
        Err(error) => drop(span.record("error.type", error.kind().as_str())),
    }
}
