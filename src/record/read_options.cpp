#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "record/binary_schema.h"
#include "record/encoding.h"
#include "record/reader.h"

namespace weir::record {
namespace {

template <typename Enum>
Enum ParseNamed(const Setting& setting, std::initializer_list<Enum> values) {
  std::vector<std::string> names;
  for (const Enum value : values) names.emplace_back(Name(value));
  return values.begin()[std::find(names.begin(), names.end(), setting.AsChoice(names)) - names.begin()];
}

char ParseDelimiter(const Setting& setting) {
  const std::string text = setting.AsString();
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() != 1 || std::string_view("\"\r\n\0", 4).find(text[0]) != std::string_view::npos) {
    setting.Refuse("write one character, such as \";\", or `tab`");
  }
  return text[0];
}

std::string ParseWrapper(const Setting& setting) {
  if (setting.AsString().empty() || setting.AsString() == "none") return {};
  const FieldPath path = setting.AsField();
  for (const FieldPath::Step& step : path.steps()) {
    if (step.kind != FieldPath::Step::Kind::kKey)
      setting.Refuse("write the keys that lead to the array, without [] or {}");
  }
  return path.str();
}

std::vector<std::string> ParseColumns(const Setting& setting) {
  std::vector<std::string> columns = setting.AsStrings();
  std::vector<std::string> sorted = columns;
  std::sort(sorted.begin(), sorted.end());
  const auto repeated = std::adjacent_find(sorted.begin(), sorted.end());
  if (repeated != sorted.end()) setting.Refuse("`" + *repeated + "` is listed twice");
  return columns;
}

void ParseSchemaFile(const Setting& file, ReadOptions& options) {
  try {
    options.schema = CompileSchema(schema::ReadSource(SystemFiles(), file.AsPath()), options.message);
  } catch (const Error& error) {
    file.Refuse(error.what());
  }
  if (!options.schema->avro && !options.schema->proto) file.Refuse("name an Avro or Protobuf schema");
  const Format format = options.schema->avro ? Format::kAvro : Format::kProtobuf;
  if (options.format == Format::kConfluent)
    file.Refuse("these messages carry registry ids, so give `schema_id`");
  if (options.format.value_or(format) != format)
    file.Refuse(fmt::format("this is for `format: {}`", Name(format)));
  options.format = format;
}

void ParseSchemaOptions(const Setting& read, ReadOptions& options) {
  if (read["message"]) options.message = read["message"].AsString();
  if (read["schema"]) ParseSchemaFile(read["schema"], options);
  if (const Setting id = read["schema_id"]) {
    options.schema_id = id.AsInt();
    if (options.schema_id < 1 || options.schema_id > INT32_MAX)
      id.Refuse("write the id that the registry gave");
    if (options.format != Format::kConfluent) id.Refuse("this needs `format: confluent`");
  }
  if (options.format == Format::kProtobuf && !options.schema) {
    read["format"].Refuse(
        "add `schema: FILE.proto`, or use `format: confluent` if a registry has the schemas");
  }
  options.resolve = read["resolve"] && read["resolve"].AsBool();
  if (options.resolve && options.schema_id == 0 && !(options.schema && options.schema->avro)) {
    read["resolve"].Refuse("this needs the Avro schema to read as, in `schema` or `schema_id`");
  }
  if (read["framing"]) {
    options.framing = ParseNamed(read["framing"], {Framing::kVarint, Framing::kLength, Framing::kNone});
  }
}

void ParseRowOptions(const Setting& read, ReadOptions& options) {
  if (read["quotes"])
    options.quotes = ParseNamed(read["quotes"], {Quotes::kDoubled, Quotes::kBackslash, Quotes::kNone});
  if (read["totals"]) options.skip_totals = read["totals"].AsChoice({"skip", "keep"}) == "skip";
  if (read["units"]) options.skip_units = read["units"].AsChoice({"skip", "keep"}) == "skip";
  if (!read["header"]) return;
  options.header = read["header"].AsBool();
  if (options.header != options.columns.empty())
    read["header"].Refuse("files have either a header, or their names listed under `columns`");
}

}  // namespace

Encoding ParseEncoding(const Setting& encoding) {
  const std::string name = ToLower(encoding.AsString());
  if (!IsKnownEncoding(name)) encoding.Refuse("write a name that `iconv --list` shows, such as windows-1252");
  return name.c_str();
}

ReadOptions ParseReadOptions(const Setting& read) {
  read.AllowKeys({"format",  "encoding", "delimiter", "decimal", "skip_rows", "columns", "nulls",
                  "wrapper", "header",   "quotes",    "totals",  "units",     "member",  "sheet",
                  "maps",    "schema",   "schema_id", "message", "resolve",   "framing"});
  ReadOptions options;
  if (read["format"])
    options.format =
        ParseNamed(read["format"], {Format::kJsonLines, Format::kJson, Format::kCsv, Format::kAvro,
                                    Format::kProtobuf, Format::kConfluent, Format::kParquet, Format::kArrow});
  if (read["encoding"]) options.encoding = ParseEncoding(read["encoding"]);
  if (read["delimiter"]) options.delimiter = ParseDelimiter(read["delimiter"]);
  if (read["decimal"]) options.decimal_comma = read["decimal"].AsChoice({"point", "comma"}) == "comma";
  if (read["skip_rows"]) {
    if (read["skip_rows"].AsInt() < 0) read["skip_rows"].Refuse("write the number of lines above the header");
    options.skip_rows = read["skip_rows"].AsInt();
  }
  if (read["columns"]) options.columns = ParseColumns(read["columns"]);
  ParseRowOptions(read, options);
  if (read["nulls"]) {
    options.nulls.emplace();
    for (const Setting& spelling : read["nulls"].Items()) {
      if (!spelling) read["nulls"].Refuse("put NULL and null in quotes, or YAML reads them as nothing");
      options.nulls->push_back(spelling.AsString());
    }
  }
  if (read["member"]) options.member = read["member"].AsString();
  if (read["sheet"]) options.sheet = read["sheet"].AsString();
  if (read["wrapper"]) options.wrapper = ParseWrapper(read["wrapper"]);
  for (const Setting& map : read["maps"].Items()) options.maps.push_back(map.AsField());
  ParseSchemaOptions(read, options);
  return options;
}

}  // namespace weir::record
