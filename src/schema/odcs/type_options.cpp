#include <cfloat>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "schema/odcs/parse.h"

namespace weir::schema {
namespace {

using FieldType = ContractField::Type;

// Each refuses what is plainly not of its format, and leaves the finer points alone.
std::string_view PatternOfFormat(std::string_view format) {
  if (format == "email") return R"(^[^@\s]+@[^@\s]+$)";
  if (format == "uuid") return "^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$";
  if (format == "uri" || format == "url") return R"(^[A-Za-z][A-Za-z0-9+.-]*:\S*$)";
  if (format == "hostname") return R"(^[A-Za-z0-9-]{1,63}(\.[A-Za-z0-9-]{1,63})*\.?$)";
  if (format == "ipv4") return R"(^((25[0-5]|(2[0-4]|1\d|[1-9])?\d)\.){3}(25[0-5]|(2[0-4]|1\d|[1-9])?\d)$)";
  if (format == "ipv6") return R"(^([[:xdigit:]]{0,4}:){2,7}([[:xdigit:]]{0,4}|\d+(\.\d+){3})$)";
  if (format == "byte") return "^[A-Za-z0-9+/]*={0,2}$";
  return {};
}

void Tighten(ContractField& field, bool lower, NumberBound by) {
  std::optional<NumberBound>& bound = lower ? field.minimum : field.maximum;
  if (!bound || (lower ? by.value > bound->value : by.value < bound->value) ||
      (by.value == bound->value && by.exclusive))
    bound = by;
}

// Each of these reads one option, and returns why it is not enforced, or nothing.

std::string ReadFormat(const std::string& format, ContractField& field) {
  if (field.temporal()) {
    field.date_format = TimeFormat::FromJava(format);
    if (field.date_format) return {};
    field.type = FieldType::kAny;
    return "Weir can't read dates in this pattern, so it checks neither the type nor its options";
  }
  if (field.type == FieldType::kString && !PatternOfFormat(format).empty()) {
    field.format = format;
    field.format_pattern.emplace(std::string(PatternOfFormat(format)));
    return {};
  }
  const bool numeric = field.type == FieldType::kInteger || field.type == FieldType::kNumber;
  const int64_t bits = numeric && !format.empty() ? ParseInt(format.substr(1)).value_or(0) : 0;
  if (bits < 8 || bits > 128 || format.find_first_of("iuf") != 0)
    return fmt::format("Weir does not know the format \"{}\"", format);
  if (format == "f64") return {};
  const long double top =
      format[0] == 'f' ? FLT_MAX : std::ldexp(1.0L, static_cast<int>(format[0] == 'u' ? bits : bits - 1)) - 1;
  Tighten(field, true, {format[0] == 'u' ? 0 : -top - 1});
  Tighten(field, false, {top});
  return {};
}

std::string ReadDefaultZone(const std::string& name, ContractField& field) {
  if (!field.temporal()) return "it does not apply to this type";
  if (name.ends_with("UTC")) return {};
  if (field.type != FieldType::kTimestamp) return "a date or a time of day without a zone is taken as UTC";
  try {
    field.default_zone = Zone(name);
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

std::string ReadBoundOption(const Setting& options, const Setting& option, ContractField& field) {
  const bool lower = option.key().ends_with("inimum");
  const Json value = option.AsJson();
  if (value.is_bool()) return {};  // In 3.0, a flag on the plain bound.
  const bool exclusive = option.key().starts_with("exclusive") ||
                         options[lower ? "exclusiveMinimum" : "exclusiveMaximum"].AsJson().text() == "true";
  if (!field.temporal()) {
    if (!value.is_number()) option.Refuse("must be a number");
    Tighten(field, lower, {NumberOf(value), exclusive});
    return {};
  }
  auto time = field.date_format ? field.date_format->Read(value.text()) : std::nullopt;
  if (!time) time = ReadIsoTime(field, value.text());
  if (!time) return "it is neither in the field's format nor in RFC 3339";
  if (!time->offset) {
    const LocalOffsets offsets = field.default_zone.OffsetsOf(*time);
    if (const std::string doubt = field.default_zone.Doubt(offsets); !doubt.empty()) return "it " + doubt;
    time->offset = offsets.before;
  }
  Tighten(field, lower, {static_cast<long double>(ToMillis(time->instant())), exclusive});
  return {};
}

std::string ReadOption(const Setting& options, const Setting& option, ContractField& field) {
  const std::string& key = option.key();
  const bool numeric = field.type == FieldType::kInteger || field.type == FieldType::kNumber;
  const std::string_view counted = field.type == FieldType::kString   ? "Length"
                                   : field.type == FieldType::kArray  ? "Items"
                                   : field.type == FieldType::kObject ? "Properties"
                                                                      : "?";
  if (key == fmt::format("min{}", counted) || key == fmt::format("max{}", counted)) {
    if (option.AsInt() < 0) option.Refuse("must not be negative");
    (key.starts_with("min") ? field.size.min : field.size.max) = option.AsInt();
  } else if ((numeric || field.temporal()) && (key == "minimum" || key == "maximum" ||
                                               key == "exclusiveMinimum" || key == "exclusiveMaximum")) {
    return ReadBoundOption(options, option, field);
  } else if (numeric && key == "multipleOf") {
    if (option.AsDouble() <= 0) option.Refuse("must be above zero");
    field.multiple_of = option.AsDouble();
  } else if (field.type == FieldType::kString && key == "pattern") {
    Pattern pattern(option.AsString());
    if (!pattern.usable()) return "it is malformed, or needs look-around or back-references";
    field.pattern = std::move(pattern);
  } else if (field.type == FieldType::kArray && key == "uniqueItems") {
    field.unique_items = option.AsBool();
  } else if (field.temporal() && key == "timezone") {
    field.zoned = option.AsBool();
  } else if (field.type != FieldType::kObject || key != "required") {
    return "it does not apply to this type";
  }
  return {};
}

}  // namespace

void ReadTypeOptions(const Setting& options, ContractField& field, Contract& contract) {
  const auto list = [&](const Setting& option, std::string why) {
    if (!why.empty()) ListUnenforced(option, field.path, std::move(why), contract);
  };
  // Bounds are written in the format and the zone, so those go first.
  if (options["format"]) list(options["format"], ReadFormat(options["format"].AsString(), field));
  if (const Setting zone = options["defaultTimezone"]) list(zone, ReadDefaultZone(zone.AsString(), field));
  for (const Setting& option : options.Entries()) {
    if (option && option.key() != "format" && option.key() != "defaultTimezone")
      list(option, ReadOption(options, option, field));
  }
}

}  // namespace weir::schema
