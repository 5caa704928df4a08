#include "base/error.h"
#include "base/text.h"
#include "service/operation.h"
#include "service/schemas/compat_report.h"
#include "service/topics/watching.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

std::vector<const config::FeedOptions*> FeedsAskedFor(const Call& call) {
  const config::Options& options = call.workspace.options();
  if (!call.arguments["feed"].is_null()) return {&options.Feed(call.Text("feed"))};
  std::vector<const config::FeedOptions*> feeds;
  feeds.reserve(options.feeds.size());
  for (const config::FeedOptions& feed : options.feeds) feeds.push_back(&feed);
  return feeds;
}

Json UsersOfField(Workspace& workspace, const std::string& feed, const FieldPath& field) {
  Json users = Json::Array();
  for (const config::ProductOptions* product :
       workspace.options().Readers(workspace.options().Feed(feed).name)) {
    const lineage::Impact impact = field.is_root()
                                       ? lineage::Impact{lineage::Verdict::kAffected, "it reads " + feed}
                                       : workspace.lineage().Assess(product->name, feed, field);
    if (impact.verdict == lineage::Verdict::kUnaffected) continue;
    const std::string owner =
        product->owner.empty() ? Join(workspace.lineage().Owners(product->name), ", ") : product->owner;
    users.Push(Json::Object({{"name", product->name},
                             {"owner", owner.empty() ? Json() : Json(owner)},
                             {"certain", impact.verdict == lineage::Verdict::kAffected},
                             {"reason", impact.reason}}));
  }
  const Json undeclared = UndeclaredReaders(workspace, feed);
  for (const Json& reader : undeclared.items()) users.Push(reader);
  return users;
}

Json ListFieldUsers(const Call& call) {
  const FieldPath field = call.Text("field").empty() ? FieldPath() : FieldPath::Parse(call.Text("field"));
  return Json::Object({{"products", UsersOfField(call.workspace, call.Text("feed"), field)}});
}

Json ListFeedsForCompat(const Call& call) {
  Json feeds = Json::Array();
  for (const config::FeedOptions* feed : FeedsAskedFor(call)) {
    const schema::Declared& declared = feed->detect.declared;
    std::vector<std::string> deprecated;
    deprecated.reserve(declared.deprecated.size());
    for (const schema::Deprecation& deprecation : declared.deprecated)
      deprecated.push_back(deprecation.field.str());
    std::vector<std::string> named = deprecated;
    for (const FieldPath& field : feed->detect.used) named.push_back(field.str());
    feeds.Push(Json::Object({{"name", feed->name},
                             {"subject", declared.subject.empty() ? feed->name + "-value" : declared.subject},
                             {"named", named},
                             {"deprecated", deprecated}}));
  }
  return Json::Object({{"feeds", feeds}});
}

Json ListDeprecated(const Call& call) {
  Json listed = Json::Array();
  for (const config::FeedOptions* feed : FeedsAskedFor(call)) {
    for (const auto& [field, note] : feed->detect.declared.deprecated) {
      const Json users = UsersOfField(call.workspace, feed->name, field);
      listed.Push(Json::Object({{"feed", feed->name},
                                {"field", field.str()},
                                {"note", note},
                                {"products", users},
                                {"removable", users.items().empty()}}));
    }
  }
  return Json::Object({{"deprecated", listed}});
}

Json CompareSchemaTexts(const Call& call) {
  std::vector<std::string> texts = call.arguments["old"].AsStrings();
  if (texts.empty()) Fail(ErrorCode::kInvalid, "`old` needs at least one schema");
  texts.push_back(call.Text("new"));
  CompatSources sources{.lineups = {{}}};
  if (!call.Text("mode").empty()) sources.mode = schema::ParseMode(call.Text("mode"));
  const auto language = LanguageArgument(call.arguments["type"]);
  for (size_t i = 0; i < texts.size(); ++i) {
    const std::string name = i + 1 == texts.size() ? "the new schema" : fmt::format("old schema {}", i + 1);
    sources.lineups[0].push_back(
        {language ? *language : schema::GuessLanguage(name, texts[i]), name, texts[i]});
  }
  const auto ask = [&](std::string_view operation, const Json& arguments) {
    return Run(call.workspace, operation, arguments, call.caller);
  };
  return CompatReport({.message = call.Text("message")}, sources,
                      AskFeedReaders(ask, call.arguments["feed"]));
}

const OperationRegistration kCompatOperations{
    {.name = "compat",
     .summary = "Whether a new schema is compatible with old ones, and which products each change hits",
     .role = Role::kRead,
     .route = "POST /v1/compat",
     .parameters = {{"old", "The old schemas' texts, oldest first", Parameter::Type::kList, true},
                    {"new", "The new schema's text", Parameter::Type::kText, true},
                    {"mode", "BACKWARD (the default), FORWARD, FULL, one of those with _TRANSITIVE, or NONE"},
                    {"type", "avro, protobuf or json-schema"},
                    {"message", "Compare only this Protobuf message"},
                    {"feed", "The feed that the schemas describe"}},
     .run = CompareSchemaTexts},
    {.name = "compat.feeds",
     .summary = "Each feed's subject and named fields, by which a schema is matched to it",
     .role = Role::kRead,
     .route = "GET /v1/compat/feeds",
     .parameters = {{"feed", "Only this feed"}},
     .run = ListFeedsForCompat},
    {.name = "compat.users",
     .summary = "The products and owners that a change to a field would hit",
     .role = Role::kRead,
     .route = "GET /v1/compat/feeds/{feed}/users",
     .parameters = {{"feed", "The feed", Parameter::Type::kText, true},
                    {"field", "The field; by default the whole record"}},
     .run = ListFieldUsers},
    {.name = "deprecated",
     .summary = "Deprecated fields, and the products that still use each",
     .role = Role::kRead,
     .route = "GET /v1/deprecated",
     .parameters = {{"feed", "Only this feed's"}},
     .run = ListDeprecated},
};

}  // namespace
}  // namespace weir::service
