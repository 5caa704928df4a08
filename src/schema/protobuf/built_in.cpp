#include <array>

#include "base/error.h"
#include "schema/protobuf/content.h"

namespace weir::schema {
namespace {

struct BuiltInFile {
  std::string_view path;
  std::string_view package;
  std::string_view body;
};

constexpr std::array<BuiltInFile, 7> kBuiltInFiles = {{
    {"confluent/meta.proto", "confluent", R"(
       import "google/protobuf/descriptor.proto";
       message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; }
       extend google.protobuf.FileOptions { Meta file_meta = 1088; }
       extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
       extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
       extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
       extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; })"},
    {"confluent/type/decimal.proto", "confluent.type",
     "message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"},
    {"google/type/date.proto", "google.type",
     "message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"},
    {"google/type/decimal.proto", "google.type", "message Decimal { string value = 1; }"},
    {"google/type/latlng.proto", "google.type",
     "message LatLng { double latitude = 1; double longitude = 2; }"},
    {"google/type/money.proto", "google.type",
     "message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }"},
    {"google/type/timeofday.proto", "google.type",
     "message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }"},
}};

}  // namespace

std::string BuiltInProto(std::string_view path) {
  for (const BuiltInFile& file : kBuiltInFiles) {
    if (file.path == path) return fmt::format("syntax = \"proto3\"; package {}; {}", file.package, file.body);
  }
  return {};
}

}  // namespace weir::schema
