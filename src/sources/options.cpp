#include "sources/options.h"

#include <algorithm>

#include "base/files.h"
#include "sources/cursor.h"

namespace weir::sources {
namespace {

DirectorySourceOptions ParseDirectorySource(const Setting& source) {
  source.AllowKeys({"directory", "every", "pattern", "marker", "settle"});
  DirectorySourceOptions options{.path = AbsolutePath(source.Require("directory").AsPath())};
  if (source["pattern"]) options.pattern = source["pattern"].AsString();
  if (source["marker"]) options.marker = source["marker"].AsString();
  if (source["settle"]) options.settle = AsDuration(source["settle"]);
  return options;
}

BucketSourceOptions ParseBucketSource(const Setting& source) {
  BucketSourceOptions options{.location = net::ParseS3Location(source, {"every", "pattern", "marker"})};
  if (source["pattern"]) options.pattern = source["pattern"].AsString();
  if (source["marker"]) options.marker = source["marker"].AsString();
  return options;
}

PagingOptions ParsePaging(const Setting& paging) {
  using Kind = PagingOptions::Kind;
  PagingOptions options;
  if (!paging) return options;
  if (paging.is_scalar()) {
    paging.AsChoice({"link"});
    options.kind = Kind::kLink;
  } else if (paging.Has("next")) {
    paging.AllowKeys({"next"});
    options = {.kind = Kind::kNext, .field = paging.Require("next").AsField()};
  } else if (paging.Has("token")) {
    paging.AllowKeys({"token", "parameter"});
    options = {Kind::kToken, paging.Require("token").AsField(), paging.Require("parameter").AsString()};
  } else if (paging.Has("page")) {
    paging.AllowKeys({"page", "first"});
    options = {.kind = Kind::kPage, .parameter = paging.Require("page").AsString()};
    if (paging["first"]) options.first = paging["first"].AsInt();
  } else {
    paging.AllowKeys({"next", "token", "page", "offset"});
    options = {.kind = Kind::kOffset, .parameter = paging.Require("offset").AsString(), .first = 0};
  }
  return options;
}

std::optional<CursorOptions> ParseCursor(const Setting& cursor) {
  if (!cursor) return std::nullopt;
  cursor.AllowKeys({"field", "start", "lookback"});
  CursorOptions options{.field = cursor.Require("field").AsField(),
                        .start = cursor.Require("start").AsString()};
  const auto start = CursorValue::Parse(options.start);
  if (!start) cursor["start"].Refuse("expected a whole number, a date or a time, written as the field is");
  if (const Setting lookback = cursor["lookback"]) {
    options.lookback = start->is_time() ? AsDuration(lookback).count() : lookback.AsInt();
    if (options.lookback < 0) lookback.Refuse("must not be negative");
  }
  return options;
}

void ParsePollSource(const Setting& source, SourceOptions& options) {
  source.AllowKeys({"poll", "every", "headers", "ca_file", "timeout", "paging", "max_pages", "cursor"});
  options.poll = net::ParseEndpoint(source.Require("poll"), source, std::chrono::seconds(30));
  options.paging = ParsePaging(source["paging"]);
  if (source["max_pages"]) options.paging.max_pages = source["max_pages"].AsInt();
  if (options.paging.max_pages < 1) source["max_pages"].Refuse("must be at least 1");
  if (source.Has("cursor") != (options.poll.url.find(kCursorPlaceholder) != std::string::npos)) {
    source["poll"].Refuse("{cursor} in the URL and a `cursor:` key go together");
  }
}

net::ProcessOptions ParseCommandSource(const Setting& source) {
  source.AllowKeys({"command", "every", "env", "timeout", "cursor"});
  const Setting command = source.Require("command");
  net::ProcessOptions options{.arguments = command.AsStrings(), .timeout = std::chrono::minutes(10)};
  if (options.arguments.empty()) command.Refuse("needs a program to run");
  if (command.is_scalar()) options.arguments.insert(options.arguments.begin(), {"sh", "-c"});
  for (const Setting& entry : source["env"].Entries()) options.environment[entry.key()] = entry.AsString();
  if (source["timeout"]) options.timeout = net::ParseInterval(source["timeout"]);
  const auto has_placeholder = [](const std::string& word) {
    return word.find(kCursorPlaceholder) != std::string::npos;
  };
  if (!source["cursor"] && std::any_of(options.arguments.begin(), options.arguments.end(), has_placeholder)) {
    command.Refuse("has {cursor}, so the source needs `cursor: {field: NAME, start: VALUE}`");
  }
  return options;
}

}  // namespace

SourceOptions ParseSourceOptions(const Setting& source) {
  using Kind = SourceOptions::Kind;
  SourceOptions options;
  if (!source) return options;
  if (!source.is_map())
    source.Refuse("expected {directory: PATH}, {poll: URL}, {command: [PROGRAM, ...]} or {kafka: TOPIC}");
  if (source.Has("kafka")) return options;  // flow/kafka reads it.
  if (source.Has("directory")) {
    options = {.kind = Kind::kDirectory, .directory = ParseDirectorySource(source)};
  } else if (source.Has("poll")) {
    options = {.kind = Kind::kPoll, .every = std::chrono::minutes(5)};
    ParsePollSource(source, options);
  } else if (source.Has("command")) {
    options = {.kind = Kind::kCommand, .every = std::chrono::hours(1), .command = ParseCommandSource(source)};
  } else if (source.Has("s3")) {
    options = {.kind = Kind::kBucket, .every = std::chrono::minutes(1), .bucket = ParseBucketSource(source)};
  } else {
    source.AllowKeys({"directory", "poll", "command", "s3", "kafka", "every"});
    source.Refuse("needs one of directory, poll, command, s3 and kafka");
  }
  if (source["every"]) options.every = net::ParseInterval(source["every"]);
  options.cursor = ParseCursor(source["cursor"]);
  return options;
}

}  // namespace weir::sources
