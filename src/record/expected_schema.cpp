#include "record/expected_schema.h"

#include "base/error.h"
#include "base/hash.h"
#include "record/columnar.h"
#include "record/confluent.h"

namespace weir::record {
namespace {

constexpr int kSavedSchemaVersion = 1;

}  // namespace

Json SaveSchema(const Layout& layout) {
  if (!layout.wrapper.empty())
    return Json::Object({{"version", kSavedSchemaVersion}, {"wrapper", layout.wrapper}});
  if (!layout.schema || layout.format == Format::kProtobuf) return {};
  Json saved = Json::Object({{"version", kSavedSchemaVersion}});
  if (layout.format == Format::kAvro) saved.Set("avro", layout.schema->avro_text);
  if (layout.format == Format::kConfluent) saved.Set("prefix", ToBase64(layout.schema->prefix));
  if (layout.columnar()) saved.Set("arrow", ToBase64(SaveColumns(*layout.schema)));
  return saved;
}

bool NamesASchema(const Json& usual) {
  return usual["avro"].is_string() || usual["prefix"].is_string() || usual["arrow"].is_string();
}

ReadOptions WithUsualWrapper(ReadOptions options, const Json& usual) {
  options.usual_wrapper = usual["wrapper"].text();
  return options;
}

Layout UnderExpectedSchema(Layout layout, const ReadOptions& options, const Json& usual) {
  if (usual["version"].IntOr(0) > kSavedSchemaVersion) {
    Fail(ErrorCode::kCorrupt, "the feed's schema was stored by a newer Weir; upgrade this one");
  }
  if (layout.format == Format::kAvro) {
    if (options.schema) {
      layout.expected_schema = options.schema;
    } else if (usual["avro"].is_string()) {
      layout.expected_schema =
          CompileSchema({.name = "the feed's usual schema", .text = usual["avro"].text()}, "");
    }
  } else if (layout.columnar() && usual["arrow"].is_string()) {
    layout.expected_schema = LoadColumns(FromBase64(usual["arrow"].text()));
  } else if (layout.format == Format::kConfluent) {
    ConfluentSchemas schemas(options.registry);
    if (options.schema_id != 0) {
      layout.expected_schema = schemas.Named(options.schema_id, options.message);
    } else if (usual["prefix"].is_string()) {
      layout.expected_schema = schemas.OfPrefix(FromBase64(usual["prefix"].text()));
    }
  }
  return layout;
}

}  // namespace weir::record
