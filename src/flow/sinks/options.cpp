#include "flow/sinks/options.h"

#include <algorithm>

namespace weir::flow {
namespace {

std::optional<record::Format> ParseSinkFormat(const Setting& format) {
  if (!format) return std::nullopt;
  const std::string name = format.AsChoice({"jsonl", "json", "csv"});
  if (name == "jsonl") return record::Format::kJsonLines;
  return name == "json" ? record::Format::kJson : record::Format::kCsv;
}

PostgresSinkOptions::Table ParseSinkTable(const Setting& setting, std::string feed) {
  PostgresSinkOptions::Table table{.feed = std::move(feed),
                                   .name = setting.Require("table").AsString(),
                                   .key = setting["key"].AsStrings()};
  for (const Setting& column : setting["columns"].Entries())
    table.columns.emplace_back(column.key(), column.AsField());
  if (setting["record_column"]) table.record_column = setting["record_column"].AsString();
  return table;
}

PostgresSinkOptions ParsePostgresSink(const Setting& sink) {
  PostgresSinkOptions options{.connection = sink.Require("postgres").AsString()};
  if (sink.Has("feeds")) {
    sink.AllowKeys({"postgres", "timeout", "feeds"});
    for (const Setting& feed : sink["feeds"].Entries()) {
      feed.AllowKeys({"table", "key", "columns", "record_column"});
      options.tables.push_back(ParseSinkTable(feed, feed.key()));
    }
  } else {
    sink.AllowKeys({"postgres", "timeout", "feeds", "table", "key", "columns", "record_column"});
    options.tables.push_back(ParseSinkTable(sink, ""));
  }
  if (sink["timeout"]) options.timeout = net::ParseInterval(sink["timeout"]);
  return options;
}

}  // namespace

SinkOptions ParseSinkOptions(const Setting& sink) {
  using Kind = SinkOptions::Kind;
  SinkOptions options;
  if (!sink) return options;
  if (sink.is_scalar() && sink.AsString() == "pull") return {.kind = Kind::kPull};
  if (!sink.is_map()) sink.Refuse("expected {directory: PATH}, {webhook: URL}, {postgres: URL} or pull");

  if (sink.Has("directory")) {
    sink.AllowKeys({"directory", "format"});
    options.kind = Kind::kDirectory;
    options.directory = sink.Require("directory").AsPath();
  } else if (sink.Has("webhook")) {
    sink.AllowKeys({"webhook", "format", "headers", "secret", "ca_file", "timeout", "max_records"});
    options.kind = Kind::kWebhook;
    options.webhook = net::ParseEndpoint(sink.Require("webhook"), sink, std::chrono::seconds(30));
    if (sink["max_records"]) options.max_records = sink["max_records"].AsInt();
    if (options.max_records < 1) sink["max_records"].Refuse("must be at least 1");
  } else if (sink.Has("postgres")) {
    options.kind = Kind::kPostgres;
    options.postgres = ParsePostgresSink(sink);
  } else {
    sink.AllowKeys({"directory", "webhook", "postgres", "format"});
    sink.Refuse("needs one of directory, webhook and postgres; or write `sink: pull`");
  }
  options.format = ParseSinkFormat(sink["format"]);
  return options;
}

std::optional<FallbackOptions> ParseFallbackOptions(const Setting& fallback) {
  if (!fallback) return std::nullopt;
  fallback.AllowKeys({"defaults", "sink", "marker"});
  FallbackOptions options{.sink = ParseSinkOptions(fallback.Require("sink"))};
  if (options.sink.kind == SinkOptions::Kind::kPull) fallback["sink"].Refuse("a fallback cannot be pulled");
  if (fallback["marker"]) options.marker = fallback["marker"].AsString();
  for (const Setting& feed : fallback.Require("defaults").Entries()) {
    if (!feed.is_map())
      feed.Refuse("expected a feed's fields and their defaults, as in orders: {category: unknown}");
    for (const Setting& entry : feed.Entries()) {
      const FieldPath field = Setting::Parse(YamlQuote(entry.key()), "fallback defaults").AsField();
      options.defaults.push_back({feed.key(), field, entry.AsJson()});
    }
  }
  return options;
}

}  // namespace weir::flow
