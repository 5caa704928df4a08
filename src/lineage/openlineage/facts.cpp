#include "lineage/openlineage/facts.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace weir::lineage {
namespace {

std::string IdentityOf(const Json& thing, std::string_view what) {
  if (!thing["namespace"].is_string() || thing["name"].text().empty()) {
    Fail(ErrorCode::kInvalid, "{} needs a `namespace` and a `name`", what);
  }
  std::string space = thing["namespace"].text();
  const std::string& name = thing["name"].text();
  if (!space.ends_with('/') && !name.starts_with('/')) space += '/';
  return space + name;
}

void AppendSchemaFields(const Json& fields, const std::string& prefix, Json& out) {
  for (const Json& field : fields.items()) {
    out.Push(prefix + field["name"].text());
    AppendSchemaFields(field["fields"], prefix + field["name"].text() + ".", out);
  }
}

bool IsDeleted(const Json& facet) { return facet["_deleted"] == Json(true); }

// Reads both the `columnLineage` facet and the newer `lineage` facet, which differ only in their keys.
Json ColumnsOf(const Json& facet) {
  Json edges = Json::Array();
  bool explained = !facet["dataset"].items().empty();
  const auto add = [&](const Json& inputs, const std::string& column) {
    for (const Json& input : inputs.items()) {
      if (input["type"].text() == "JOB") continue;
      edges.Push(Json::Array({IdentityOf(input, "an input column"), input["field"].text(), column}));
      explained = explained || !input["transformations"].items().empty();
    }
  };
  for (const auto& [column, sources] : facet["fields"].members()) {
    add(sources["inputFields"], column);
    add(sources["inputs"], column);
  }
  add(facet["dataset"], "");
  add(facet["inputs"], "");
  for (const Json& input : facet["inputs"].items()) explained = explained || input["field"].is_string();
  return Json::Object({{"edges", edges}, {"explained", explained}});
}

class EventReader {
 public:
  EventReader(Time at, std::string run) : at_(at), run_(std::move(run)) {}

  std::vector<Fact> Read(const Json& event) {
    if (event["job"].is_null()) {
      const std::string id = ReadDataset(event["dataset"]);
      ReadColumns(id, id, event["dataset"]["facets"]);
      return std::move(facts_);
    }
    const std::string job = "job:" + IdentityOf(event["job"], "`job`");
    Add(job, fact::kExists);
    ReadOwners(job, event["job"]["facets"]["ownership"]);
    for (const Json& input : event["inputs"].items()) Add(job, fact::kReads, ReadDataset(input));
    for (const Json& output : event["outputs"].items()) {
      const std::string id = ReadDataset(output);
      Add(job, fact::kWrites, id);
      ReadColumns(job, id, output["facets"]);
    }
    for (const Json& entry : event["job"]["facets"]["lineage"]["entries"].items()) ReadEntry(job, entry);
    if (event["eventType"].text() == "COMPLETE") Add(job, fact::kCompleted);
    const Json& trouble = event["run"]["facets"]["extractionError"];
    if (trouble.is_object() && trouble["failedTasks"].text() != "0") Add(job, fact::kParseError);
    return std::move(facts_);
  }

 private:
  void Add(const std::string& subject, const char* kind, const std::string& dataset = "", Json body = true) {
    facts_.push_back({subject, kind, dataset, at_, run_, std::move(body)});
  }

  void AddFacet(const std::string& subject, const char* kind, const Json& facet, Json body) {
    if (facet.is_object()) Add(subject, kind, "", IsDeleted(facet) ? Json() : std::move(body));
  }

  void ReadOwners(const std::string& subject, const Json& facet) {
    Json names = Json::Array();
    for (const Json& owner : facet["owners"].items()) names.Push(owner["name"].text());
    AddFacet(subject, fact::kOwners, facet, names);
  }

  std::string ReadDataset(const Json& dataset) {
    std::string id = IdentityOf(dataset, "a dataset");
    const Json& facets = dataset["facets"];
    Add(id, fact::kExists);
    ReadOwners(id, facets["ownership"]);
    Json fields = Json::Array();
    AppendSchemaFields(facets["schema"]["fields"], "", fields);
    AddFacet(id, fact::kSchema, facets["schema"], fields);
    Json aliases = Json::Array();
    for (const Json& other : facets["symlinks"]["identifiers"].items())
      aliases.Push(IdentityOf(other, "a symlink"));
    AddFacet(id, fact::kAliases, facets["symlinks"], aliases);
    return id;
  }

  void ReadColumns(const std::string& subject, const std::string& output, const Json& facets) {
    const Json& facet = facets[facets["lineage"].is_object() ? "lineage" : "columnLineage"];
    if (facet.is_object()) Add(subject, fact::kColumns, output, IsDeleted(facet) ? Json() : ColumnsOf(facet));
  }

  void ReadEntry(const std::string& job, const Json& entry) {
    if (entry["type"].text() == "DATASET") {
      const std::string output = ReadDataset(entry);
      Add(job, fact::kWrites, output);
      Add(job, fact::kColumns, output, ColumnsOf(entry));
      return;
    }
    const std::string reader = entry["name"].is_null() ? job : "job:" + IdentityOf(entry, "a lineage entry");
    for (const Json& input : entry["inputs"].items()) {
      if (input["type"].text() != "JOB") Add(reader, fact::kReads, ReadDataset(input));
    }
  }

  Time at_;
  std::string run_;
  std::vector<Fact> facts_;
};

std::vector<Json> EventsIn(const std::string& text) {
  try {
    Json whole = Json::Parse(text);
    return whole.is_array() ? std::move(whole.items()) : std::vector<Json>(1, whole);
  } catch (const Error&) {
    std::vector<Json> events;
    for (const std::string& line : Split(text, '\n')) {
      if (!Trim(line).empty()) events.push_back(Json::Parse(line));
    }
    return events;
  }
}

void AppendFactsOfPath(const std::string& path, Time now, std::vector<Fact>& facts) {
  FileSystem& files = SystemFiles();
  if (const auto info = files.Stat(path); info && info->is_directory) {
    for (const std::string& name : files.List(path)) {
      if (!name.starts_with('.')) AppendFactsOfPath(JoinPath(path, name), now, facts);
    }
    return;
  }
  const std::string text = ReadFile(files, path);
  try {
    for (const Json& event : EventsIn(text)) {
      for (Fact& found : FactsOf(event, now)) facts.push_back(std::move(found));
    }
  } catch (const Error& error) {
    Fail(ErrorCode::kInvalid, "{}: {}", path, error.what());
  }
}

}  // namespace

std::vector<Fact> FactsOf(const Json& event, Time now) {
  if (!event["job"].is_object() && !event["dataset"].is_object()) {
    Fail(ErrorCode::kInvalid, "an OpenLineage event is an object with a `job` or a `dataset`");
  }
  const auto at = ParseTime(event["eventTime"].text());
  if (!at)
    Fail(ErrorCode::kInvalid, "an OpenLineage event needs an `eventTime` such as 2026-01-05T10:00:00Z");
  // The newest fact wins, so one from a wrong clock would outlast every correction.
  if (*at > now + std::chrono::days(1)) {
    Fail(ErrorCode::kInvalid, "`eventTime` {} is in the future; check the sender's clock", FormatTime(*at));
  }
  for (const char* key : {"inputs", "outputs"}) {
    if (!event[key].is_null() && !event[key].is_array())
      Fail(ErrorCode::kInvalid, "`{}` must be an array", key);
  }
  return EventReader(*at, event["run"]["runId"].text()).Read(event);
}

std::vector<Fact> FactsOfFiles(const std::vector<std::string>& paths, Time now) {
  std::vector<Fact> facts;
  for (const std::string& path : paths) AppendFactsOfPath(path, now, facts);
  return facts;
}

}  // namespace weir::lineage
