#include "service/schemas/compat_report.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace weir::service {
namespace {

using SchemaVerdict = schema::Change::Rating;

// How many of the schema's fields the configuration names for this feed.
size_t FieldsInCommon(const FeedReaders& feed, const schema::Comparison& comparison) {
  return std::ranges::count_if(
      comparison.fields, [&](const FieldPath& field) { return std::ranges::count(feed.named, field) > 0; });
}

std::vector<const FeedReaders*> FeedsOfSchema(const std::vector<FeedReaders>& feeds,
                                              const std::string& subject,
                                              const schema::Comparison& comparison) {
  std::vector<const FeedReaders*> chosen;
  size_t best = feeds.size() == 1 ? 0 : 1;
  for (const FeedReaders& feed : feeds) {
    const size_t score = feed.subject == subject ? SIZE_MAX : FieldsInCommon(feed, comparison);
    if (score > best) chosen.clear();
    if (score >= best) chosen.push_back(&feed);
    best = std::max(best, score);
  }
  return chosen;
}

Json UsersIn(const std::vector<const FeedReaders*>& feeds, const FieldPath& field) {
  Json all = Json::Array();
  for (const FeedReaders* feed : feeds) {
    Json users = feed->users(field);
    for (Json& user : users.items()) {
      if (std::ranges::none_of(all.items(), [&](const Json& other) { return other["name"] == user["name"]; }))
        all.Push(std::move(user));
    }
  }
  return all;
}

void RefuseEarlyRemovals(const std::vector<const FeedReaders*>& feeds, schema::Comparison& comparison) {
  std::vector<FieldPath> deprecated = comparison.deprecated;
  for (const FeedReaders* feed : feeds) {
    deprecated.insert(deprecated.end(), feed->deprecated.begin(), feed->deprecated.end());
  }
  std::vector<schema::Change> refusals;
  for (const FieldPath& field : comparison.dropped) {
    const auto covers = [&](const FieldPath& other) { return other.Covers(field); };
    if (std::ranges::none_of(deprecated, covers) ||
        std::ranges::any_of(refusals, covers, &schema::Change::path))
      continue;
    if (UsersIn(feeds, field).items().empty()) continue;
    refusals.push_back({.kind = schema::Change::Kind::kDeprecatedInUse,
                        .verdict = SchemaVerdict::kIncompatible,
                        .path = field,
                        .against = {comparison.compared.back()}});
  }
  comparison.changes.insert(comparison.changes.begin(), refusals.begin(), refusals.end());
}

std::string_view SeverityOfVerdict(SchemaVerdict verdict) {
  if (verdict == SchemaVerdict::kSafe) return "info";
  return verdict == SchemaVerdict::kHazard ? "warning" : "breaking";
}

Json DescribeChange(const schema::Change& change, const schema::Source& next,
                    const std::vector<const FeedReaders*>& feeds) {
  const auto unless_empty = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  std::string message = WhatChanged(change) + ". " + Consequence(change, next.language);
  message[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(message[0])));
  Json json = Json::Object(
      {{"kind", Name(change.kind)},
       {"verdict", Name(change.verdict)},
       {"severity", SeverityOfVerdict(change.verdict)},
       {"direction", change.direction ? Json(Name(*change.direction)) : Json()},
       {"field", unless_empty(change.path.str())},
       {"before", unless_empty(change.before)},
       {"after", unless_empty(change.after)},
       {"message", Trim(message)},
       {"safe_way", unless_empty(SafeWay(change, next.language))},
       {"schema", next.name},
       {"against", change.against},
       {"products", change.verdict == SchemaVerdict::kSafe ? Json::Array() : UsersIn(feeds, change.path)}});
  if (change.to) json.Set("to", change.to->str());
  if (!change.within.empty()) json.Set("within", change.within);
  if (change.example) json.Set("example", *change.example);
  return json;
}

void AddVerdict(SchemaVerdict worst, Json& json) {
  const bool compatible = worst <= SchemaVerdict::kHazard;
  json.Set("compatible", worst == SchemaVerdict::kUndecided ? Json() : Json(compatible));
  json.Set("verdict", compatible ? "compatible" : Name(worst));
}

std::vector<std::string> NotesOnSchema(const schema::Comparison& comparison, const schema::Source& next,
                                       size_t feeds, size_t chosen) {
  std::vector<std::string> notes;
  if (feeds > 1 && chosen == 0) {
    notes.push_back(
        fmt::format("No product names a field of {}; say which feed it describes with --feed.", next.name));
  }
  std::vector<std::string> names;
  names.reserve(comparison.zero_is_unset.size());
  for (const FieldPath& field : comparison.zero_is_unset) names.push_back("`" + field.str() + "`");
  if (!names.empty()) {
    notes.push_back(
        fmt::format("In {}, zero and unset can't be told apart for {}: a proto3 field has no presence unless "
                    "it is `optional`.",
                    next.name, Shorten(ListInWords(names), 200)));
  }
  return notes;
}

}  // namespace

Json CompatReport(const CompatRequest& request, const CompatSources& sources,
                  const std::vector<FeedReaders>& feeds) {
  SchemaVerdict worst = SchemaVerdict::kSafe;
  std::vector<Json> schemas;
  std::vector<Json> changes;
  std::vector<std::string> notes = sources.notes;
  for (const std::vector<schema::Source>& lineup : sources.lineups) {
    const schema::Source& next = lineup.back();
    schema::Comparison comparison =
        Compare({lineup.begin(), lineup.end() - 1}, next, sources.mode, request.message);
    const std::vector<const FeedReaders*> chosen = FeedsOfSchema(feeds, request.subject, comparison);
    RefuseEarlyRemovals(chosen, comparison);
    if (sources.subject_unchecked) {
      comparison.changes.push_back({.kind = schema::Change::Kind::kSubjectUnchecked,
                                    .verdict = SchemaVerdict::kHazard,
                                    .detail = request.subject});
    }
    std::ranges::stable_sort(comparison.changes, std::greater(), &schema::Change::verdict);
    for (const schema::Change& change : comparison.changes)
      changes.push_back(DescribeChange(change, next, chosen));
    std::ranges::move(NotesOnSchema(comparison, next, feeds.size(), chosen.size()),
                      std::back_inserter(notes));

    Json feed_names = Json::Array();
    for (const FeedReaders* feed : chosen) feed_names.Push(feed->feed);
    schemas.push_back(Json::Object({{"name", next.name},
                                    {"language", Name(next.language)},
                                    {"against", comparison.compared},
                                    {"feeds", feed_names}}));
    AddVerdict(comparison.verdict(), schemas.back());
    worst = std::max(worst, comparison.verdict());
  }
  Json report;
  AddVerdict(worst, report);
  report.Set("mode", Name(sources.mode));
  report.Set("guarantee", Guarantee(sources.mode));
  report.Set("schemas", std::move(schemas));
  report.Set("changes", std::move(changes));
  report.Set("notes", notes);
  return report;
}

}  // namespace weir::service
